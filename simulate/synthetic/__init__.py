"""Synthetic data: planted crystallites with their ground truth, and a camera model."""
