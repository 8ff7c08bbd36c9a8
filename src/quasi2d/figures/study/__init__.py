"""Plots of quantities across the runs of a study."""
