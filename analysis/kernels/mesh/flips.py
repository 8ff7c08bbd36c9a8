"""Lawson's flip algorithm, which converts any triangulation of a torus to the Delaunay one."""

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_opposite_angle,
    compute_product,
    compute_squared_norm,
    get_vector,
    set_edge,
    set_triangle,
    to_signed,
)
from quasi2d.core.arrays import Bools
from quasi2d.runtime.jit import compile_inline, compile_kernel

# Well above the rounding error of the sine in `_is_illegal`. Every flip is then a strict
# improvement, so the mesh stays valid and the algorithm terminates, even for cocircular points.
SINE_TOLERANCE = 1e-14


@compile_kernel
def flip_until_delaunay(
    mesh: HalfEdgeMesh, queue: Indices, illegal_edges: Indices, is_queued: Bools
) -> None:
    """Flip illegal edges until none remains. Edges are tested in branch-free batches.

    `queue` and `illegal_edges` need one entry per edge plus one; `is_queued` one per edge.
    """
    queued_count = len(mesh.bond)
    for edge in range(queued_count):
        queue[edge] = edge
    while queued_count:
        illegal_count = 0
        for index in range(queued_count):
            edge = queue[index]
            is_queued[edge] = False
            illegal_edges[np.uint32(illegal_count)] = edge
            illegal_count += _is_illegal(mesh, edge)
        queued_count = 0
        for index in range(illegal_count):
            edge = to_signed(illegal_edges[index])
            # An edge whose triangles changed after its test is retested in the next batch.
            if not is_queued[edge]:
                for side in _flip_edge(mesh, edge):
                    queue[np.uint32(queued_count)] = side >> 1
                    queued_count += not is_queued[side >> 1]
                    is_queued[side >> 1] = True


@compile_inline
def _is_illegal(mesh: HalfEdgeMesh, edge: int) -> bool:
    """Return whether the angles opposite `edge` sum to more than 180°, beyond rounding error."""
    angle_sum = compute_product(
        compute_opposite_angle(mesh, 2 * edge), compute_opposite_angle(mesh, 2 * edge + 1)
    )
    signed_square = angle_sum.imag * abs(angle_sum.imag)
    return signed_square < -(SINE_TOLERANCE**2) * compute_squared_norm(angle_sum)


@compile_inline
def _flip_edge(mesh: HalfEdgeMesh, edge: int) -> tuple[int, int, int, int]:
    """Replace `edge` with the other diagonal of its quadrilateral, and return the four sides."""
    to_left, to_right = to_signed(mesh.successor[2 * edge]), to_signed(mesh.successor[2 * edge + 1])
    from_left, from_right = to_signed(mesh.successor[to_left]), to_signed(mesh.successor[to_right])
    bond = get_vector(mesh, from_right) + get_vector(mesh, to_left)
    set_edge(mesh, edge, mesh.tail[from_right], mesh.tail[from_left], bond)
    set_triangle(mesh, 2 * edge, from_left, to_right)
    set_triangle(mesh, 2 * edge + 1, from_right, to_left)
    return to_left, from_left, to_right, from_right
