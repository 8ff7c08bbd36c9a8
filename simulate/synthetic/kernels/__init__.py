"""Compiled kernels that generate the synthetic liquid."""
