"""Point location: the Voronoi cell that contains a query point."""

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_squared_norm,
    get_next_outgoing,
    get_vector,
    to_signed,
)
from quasi2d.analysis.kernels.mesh.rows import PointRows, bisect_batch, find_rows
from quasi2d.core.arrays import Complexes, Ints
from quasi2d.runtime.jit import compile_inline, compile_kernel


@compile_kernel
def locate_points(
    mesh: HalfEdgeMesh,
    rows: PointRows,
    outgoing_half_edges: Indices,
    points: Complexes,
    nearest: Ints,
) -> None:
    """Write the nearest particle of each of `points` to `nearest`.

    A greedy walk starts at the closer of the two particles adjacent to the point in its row.
    """
    indices, max_indices = np.empty(len(points), np.uint32), np.empty(len(points), np.uint32)
    find_rows(rows, points, indices, max_indices)
    max_row_length = len(rows.point) // len(rows.min_y)
    for query in range(len(points)):
        start, end = rows.start[indices[query]], rows.start[indices[query] + 1]
        indices[query], max_indices[query] = start, end - 1
        max_row_length = max(max_row_length, to_signed(end) - to_signed(start))
    bisect_batch(rows.point.real, points.real, max_row_length, indices, max_indices)
    for query in range(len(points)):
        left, right = indices[query], np.uint32(min(indices[query] + 1, max_indices[query]))
        from_left, from_right = points[query] - rows.point[left], points[query] - rows.point[right]
        indices[query] += compute_squared_norm(from_right) < compute_squared_norm(from_left)
    for query in range(len(points)):
        half_edge = to_signed(outgoing_half_edges[rows.particle[indices[query]]])
        offset = points[query] - rows.point[indices[query]]
        nearest[query] = _find_nearest_particle(mesh, half_edge, offset)


@compile_inline
def _find_nearest_particle(mesh: HalfEdgeMesh, start: int, offset: complex) -> int:
    """Return the particle nearest to the point at `offset` from the tail of half-edge `start`.

    In a Delaunay mesh, only the nearest particle has no neighbor that is nearer to the point.
    """
    half_edge = start
    while True:
        neighbor_offset = offset - get_vector(mesh, half_edge)
        if compute_squared_norm(neighbor_offset) < compute_squared_norm(offset):
            offset, start = neighbor_offset, half_edge ^ 1
            half_edge = start
        half_edge = get_next_outgoing(mesh, half_edge)
        if half_edge == start:
            return int(mesh.tail[start])
