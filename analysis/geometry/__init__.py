"""The Voronoi tessellation of one frame, in a periodic box or the open plane.

`voronoi.tessellate` maps the positions to a torus (`torus`) and triangulates them (`delaunay`).
"""
