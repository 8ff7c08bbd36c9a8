"""Voronoi cells, derived from the Delaunay mesh. A ridge is the side that two cells share."""

import math
from typing import NamedTuple

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_cross,
    compute_opposite_angle,
    compute_squared_norm,
)
from quasi2d.core.arrays import Complexes, Floats
from quasi2d.runtime.jit import compile_kernel


class VoronoiRidges(NamedTuple):
    """Arrays with one entry per mesh edge.

    Attributes
    ----------
    length
        The length of the ridge.
    bond_length
        The distance between the two particles.
    min_squared_distance
        The squared distance from either particle to the nearest point of the ridge.
    """

    length: Floats
    bond_length: Floats
    min_squared_distance: Floats


class VoronoiCells(NamedTuple):
    """Arrays with one entry per particle, which is 0 for a particle that is not in the mesh.

    Attributes
    ----------
    area
        The area of the cell.
    squared_radius
        The squared distance from the particle to the farthest vertex of its cell.
    outgoing_half_edge
        A half-edge whose tail is the particle.
    """

    area: Floats
    squared_radius: Floats
    outgoing_half_edge: Indices


@compile_kernel
def are_collinear(positions: Complexes, tolerance: float) -> bool:
    """Return whether all `positions` lie on one line, within `tolerance` radians."""
    direction = 0j
    for position in positions:
        offset = position - positions[0]
        if offset != 0:
            offset /= abs(offset)
            if abs(compute_cross(direction, offset)) > tolerance:
                return False
            direction = offset if direction == 0 else direction
    return True


@compile_kernel
def measure_cells(mesh: HalfEdgeMesh, ridges: VoronoiRidges, cells: VoronoiCells) -> None:
    """Fill `ridges` and `cells`.

    A ridge extends bond length · cot(opposite angle) / 2 to each side of the bond's midpoint.
    """
    for edge in range(len(mesh.bond)):
        left = compute_opposite_angle(mesh, 2 * edge)
        right = compute_opposite_angle(mesh, 2 * edge + 1)
        left_cot, right_cot = left.real / left.imag, right.real / right.imag
        half_bond_squared = compute_squared_norm(mesh.bond[edge]) / 4
        bond_length = 2 * math.sqrt(half_bond_squared)
        ridges.bond_length[edge] = bond_length
        ridges.length[edge] = bond_length * (left_cot + right_cot) / 2
        ridges.min_squared_distance[edge] = half_bond_squared * (
            1 + min(left_cot, right_cot, 0.0) ** 2
        )
        # Each vertex of a cell lies to the left of one outgoing half-edge of its particle.
        for half_edge, cotangent in ((2 * edge, left_cot), (2 * edge + 1, right_cot)):
            particle = mesh.tail[half_edge]
            cells.area[particle] += half_bond_squared * (left_cot + right_cot) / 2
            cells.squared_radius[particle] = max(
                cells.squared_radius[particle], half_bond_squared * (1 + cotangent**2)
            )
            cells.outgoing_half_edge[particle] = half_edge


@compile_kernel
def select_neighbors(
    ridges: VoronoiRidges,
    min_length: float,
    max_distance: float,
    ridge_lengths: Floats,
    bond_lengths: Floats,
) -> int:
    """Select the ridges of at least `min_length` within `max_distance`, and return their count.

    `ridge_lengths` is 0 for each rejected ridge. `bond_lengths` lists only the selected ones.
    """
    count = 0
    for edge in range(len(ridge_lengths)):
        is_selected = (ridges.length[edge] >= min_length) & (
            ridges.min_squared_distance[edge] <= max_distance * max_distance
        )
        ridge_lengths[edge] = ridges.length[edge] if is_selected else 0.0
        bond_lengths[np.uint32(count)] = ridges.bond_length[edge]
        count += is_selected
    return count
