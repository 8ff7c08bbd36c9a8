"""Structure of one frame: bond order, symmetry, correlations and the structure factor."""
