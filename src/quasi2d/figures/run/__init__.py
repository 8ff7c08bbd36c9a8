"""Plots of the distributions and correlations of one run, or of the runs of a study."""
