"""Kernels for displacements, velocities and Fourier modes."""
