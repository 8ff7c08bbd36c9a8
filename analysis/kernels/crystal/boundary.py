"""The particles on the boundary of the field."""

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_opposite_angle,
    compute_product,
    get_next_outgoing,
    get_vector,
    to_signed,
)
from quasi2d.core.arrays import Bools, Complexes
from quasi2d.runtime.jit import compile_kernel


@compile_kernel
def select_boundary_cells(
    mesh: HalfEdgeMesh,
    outgoing: Indices,
    positions: Complexes,
    scale: float,
    is_periodic: tuple[bool, bool],
    is_selected: Bools,
) -> None:
    """Deselect the cells that lie inside the bounding box of `positions` on every open axis."""
    min_x = min_y = np.inf
    max_x = max_y = -np.inf
    for position in positions:
        x, y = position.real, position.imag
        if (x < min_x) | (x > max_x) | (y < min_y) | (y > max_y):  # rare, and faster than min
            min_x, max_x, min_y, max_y = min(min_x, x), max(max_x, x), min(min_y, y), max(max_y, y)
    for particle in range(len(positions)):
        half_edge = to_signed(outgoing[particle])
        if not is_selected[particle] or mesh.tail[half_edge] != particle:  # the latter: a duplicate
            continue
        is_outside = False
        while True:
            angle = compute_opposite_angle(mesh, half_edge)
            factor = complex(0.5 / scale, 0.5 / scale * angle.real / angle.imag)
            vertex = positions[particle] + compute_product(get_vector(mesh, half_edge), factor)
            is_outside |= not (is_periodic[0] or min_x <= vertex.real <= max_x)
            is_outside |= not (is_periodic[1] or min_y <= vertex.imag <= max_y)
            half_edge = get_next_outgoing(mesh, half_edge)
            if half_edge == outgoing[particle]:
                break
        is_selected[particle] = is_outside
