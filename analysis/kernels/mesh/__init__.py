"""Geometry kernels: the Delaunay triangulation of a torus, and quantities derived from it.

Points are complex numbers with integer parts below 2⁵⁰, so their sums and differences are exact.
Each edge stores its vector, so kernels that traverse the mesh need no periodic wrapping.
"""
