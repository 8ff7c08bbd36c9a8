"""Kernels that label crystallites, in the order `cores`, `regions`, `growth`, `merging`, `sums`."""
