"""Displacements, velocities and time correlations, accumulated in one streaming pass."""
