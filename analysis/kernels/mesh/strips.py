"""The initial triangulation: each row is a cycle, and the strips between rows are triangulated.

A strip is monotone in x, so one sweep triangulates it, and most of its edges are already Delaunay
edges. Edge i joins sorted point i to the next point of its row. The edges across strips follow.
"""

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    compute_cross,
    get_vector,
    set_edge,
    set_triangle,
    to_signed,
)
from quasi2d.analysis.kernels.mesh.rows import Periods, PointRows
from quasi2d.core.arrays import Ints
from quasi2d.runtime.jit import compile_inline, compile_kernel


@compile_kernel
def triangulate_strips(rows: PointRows, periods: Periods, mesh: HalfEdgeMesh, front: Ints) -> None:
    """Fill `mesh`. The work array `front` needs two entries per point, plus one."""
    row_count = len(rows.min_y)
    for row in range(row_count):
        for index in range(to_signed(rows.start[row]), to_signed(rows.start[row + 1])):
            next_index = _get_next_in_row(rows, row, index)
            bond = rows.point[next_index] - rows.point[index] + periods.lx * (next_index <= index)
            set_edge(mesh, index, rows.particle[index], rows.particle[next_index], bond)
    edge = to_signed(rows.start[row_count])
    for row in range(row_count):
        is_top = row == row_count - 1
        shift = complex(periods.tilt, periods.ly) if is_top else 0j
        edge = _triangulate_strip(rows, row, (row + 1) % row_count, shift, mesh, edge, front)


@compile_inline
def _get_next_in_row(rows: PointRows, row: int, index: int) -> int:
    """Return the cyclic successor of `index` in `row`."""
    return index + 1 if index + 1 < rows.start[row + 1] else to_signed(rows.start[row])


@compile_inline
def _triangulate_strip(
    rows: PointRows,
    lower_row: int,
    upper_row: int,
    shift: complex,
    mesh: HalfEdgeMesh,
    edge: int,
    front: Ints,
) -> int:
    """Triangulate one strip with edges numbered from `edge`, and return the next free number."""
    lower, upper = to_signed(rows.start[lower_row]), to_signed(rows.start[upper_row])
    upper_count = rows.start[upper_row + 1] - upper
    point_count = rows.start[lower_row + 1] - lower + upper_count

    # Two points that are consecutive in x, one from each row, are mutually visible.
    diagonal = rows.point[lower] - rows.point[upper] - shift
    while diagonal.real <= 0:
        diagonal += mesh.bond[lower]
        lower = _get_next_in_row(rows, lower_row, lower)
    while diagonal.real > mesh.bond[upper].real:
        diagonal -= mesh.bond[upper]
        upper = _get_next_in_row(rows, upper_row, upper)
    # The periodic sweep ends at this diagonal, so it has the strip's last edge number.
    closing_edge = edge + point_count - 1
    set_edge(mesh, closing_edge, rows.particle[upper], rows.particle[lower], diagonal)

    # The front is a deque of half-edges from the upper row to the lower row.
    top = bottom = upper_count
    front[top] = 2 * closing_edge
    lower_x, upper_x = diagonal.real + mesh.bond[lower].real, mesh.bond[upper].real
    for _ in range(point_count):
        if lower_x <= upper_x:
            half_edge = 2 * lower
            while top <= bottom and _is_left_turn(mesh, front[bottom], half_edge):
                half_edge = _clip_ear(mesh, front[bottom], half_edge, edge)
                edge, bottom = edge + 1, bottom - 1
            bottom += 1
            front[bottom] = half_edge
            lower = _get_next_in_row(rows, lower_row, lower)
            lower_x += mesh.bond[lower].real
        else:
            half_edge = 2 * upper + 1
            while top <= bottom and _is_left_turn(mesh, half_edge, front[top]):
                half_edge = _clip_ear(mesh, half_edge, front[top], edge)
                edge, top = edge + 1, top + 1
            top -= 1
            front[top] = half_edge
            upper = _get_next_in_row(rows, upper_row, upper)
            upper_x += mesh.bond[upper].real
    return edge


@compile_inline
def _clip_ear(mesh: HalfEdgeMesh, first: int, second: int, edge: int) -> int:
    """Close two half-edges into a triangle with `edge`. Return the half-edge that replaces them."""
    bond = get_vector(mesh, first) + get_vector(mesh, second)
    set_edge(mesh, edge, mesh.tail[first], mesh.tail[second ^ 1], bond)
    set_triangle(mesh, first, second, 2 * edge + 1)
    return 2 * edge


@compile_inline
def _is_left_turn(mesh: HalfEdgeMesh, first: int, second: int) -> bool:
    """Return the exact orientation of two consecutive half-edges.

    Rounding preserves the order of two products, and those that round equal differ by under 2⁶³.
    """
    u, v = get_vector(mesh, first), get_vector(mesh, second)
    area = compute_cross(u, v)
    if area != 0:
        return area > 0
    low_bits = _compute_modular_product(u.real, v.imag) - _compute_modular_product(u.imag, v.real)
    return to_signed(low_bits) > 0


@compile_inline
def _compute_modular_product(first: float, second: float) -> np.uint64:
    """Return the product of two integer-valued floats, modulo 2⁶⁴."""
    return np.uint64(np.int64(first)) * np.uint64(np.int64(second))
