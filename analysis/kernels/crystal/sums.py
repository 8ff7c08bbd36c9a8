"""Sums over the members of each grain, and the coordination number of each particle."""

import math
from typing import NamedTuple

import numpy as np

from quasi2d.analysis.kernels.crystal.lattices import MIN_LARGE_CORE_COUNT, Lattices
from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_product,
    compute_squared_norm,
    get_next_outgoing,
    get_vector,
    scale_vector,
    to_signed,
)
from quasi2d.core.arrays import Bools, Complexes, Floats, Ints, Ints32
from quasi2d.runtime.jit import compile_kernel

# Midway between the first two neighbor shells of a square lattice, in lattice constants.
FIRST_SHELL_RADIUS = 1.21
# The cell area in squared lattice constants is 0.87 if triangular, and 1.30 in a honeycomb.
MIN_HONEYCOMB_AREA = 1.08


class GrainSums(NamedTuple):
    """Arrays with one entry per grain.

    Attributes
    ----------
    size, core_count
        The numbers of members and of core particles.
    representative
        The index of one member.
    cell_area
        The mean cell area of the core particles.
    alignment
        |⟨exp(ikθ)⟩| over the bonds between members, if `core_count` < `MIN_LARGE_CORE_COUNT`.
    """

    size: Ints
    core_count: Ints
    representative: Ints
    cell_area: Floats
    alignment: Floats


@compile_kernel
def sum_grains(
    mesh: HalfEdgeMesh,
    outgoing: Indices,
    members: Indices,
    labels: Ints32,
    is_core: Bools,
    areas: Floats,
    lattices: Lattices,
    sums: GrainSums,
) -> None:
    """Fill the zeroed `sums`."""
    for particle in members:
        grain = np.uint32(labels[particle])
        sums.size[grain] += 1
        if is_core[particle]:
            sums.core_count[grain] += 1
            sums.cell_area[grain] += areas[particle]
            sums.representative[grain] = particle
    phases, bond_counts = np.zeros(len(sums.size), np.complex128), np.zeros(len(sums.size))
    for particle in members:
        grain = np.uint32(labels[particle])
        if sums.core_count[grain] >= MIN_LARGE_CORE_COUNT:
            continue
        half_edge = to_signed(outgoing[particle])
        while True:
            bond = get_vector(mesh, half_edge)
            squared_length = compute_squared_norm(bond)
            is_short = squared_length < (FIRST_SHELL_RADIUS * lattices.constant[grain]) ** 2
            if is_short and labels[mesh.tail[half_edge ^ 1]] == grain:
                twofold = scale_vector(compute_product(bond, bond), 1 / squared_length)
                phase = compute_product(twofold, twofold)
                is_square = lattices.symmetry[grain] == 4
                phases[grain] += phase if is_square else compute_product(phase, twofold)
                bond_counts[grain] += 1
            half_edge = get_next_outgoing(mesh, half_edge)
            if half_edge == outgoing[particle]:
                break
    for index in range(len(sums.size)):
        sums.cell_area[index] /= max(sums.core_count[index], 1)
        norm = math.sqrt(compute_squared_norm(phases[index]))
        sums.alignment[index] = norm / max(bond_counts[index], 1.0)


@compile_kernel
def measure_coordination(
    mesh: HalfEdgeMesh,
    ridge_lengths: Floats,
    is_defined: Bools,
    labels: Ints32,
    symmetries: Ints32,
    constants: Floats,
    cell_areas: Floats,
    coordination: Ints32,
    is_defect: Bools,
) -> None:
    """Fill the zeroed `coordination` and `is_defect`. Lengths and areas are in grid steps."""
    # Entry 0 is for the particles in no crystallite.
    expected = np.full(len(symmetries) + 1, 6, np.int32)
    squared_limits = np.full(len(symmetries) + 1, np.inf)
    for index in range(len(symmetries)):
        is_square = symmetries[index] == 4
        if is_square or cell_areas[index] > MIN_HONEYCOMB_AREA * constants[index] ** 2:
            expected[index + 1] = 4 if is_square else 3
            squared_limits[index + 1] = (FIRST_SHELL_RADIUS * constants[index]) ** 2
    for edge in range(len(ridge_lengths)):
        squared_length, has_ridge = compute_squared_norm(mesh.bond[edge]), ridge_lengths[edge] > 0
        tail, head = mesh.tail[2 * edge], mesh.tail[2 * edge + 1]
        tail_limit = squared_limits[np.uint32(labels[tail] + 1)]
        head_limit = squared_limits[np.uint32(labels[head] + 1)]
        coordination[tail] += has_ridge & (squared_length < tail_limit)
        coordination[head] += has_ridge & (squared_length < head_limit)
    for index in range(len(labels)):
        is_regular = coordination[index] == expected[np.uint32(labels[index] + 1)]
        coordination[index] *= is_defined[index]
        is_defect[index] = is_defined[index] & (not is_regular)


@compile_kernel
def sum_phases(
    labels: Ints32,
    symmetries: Ints32,
    orders: Complexes,
    areas: Floats,
    is_boundary: Bools,
    order: Complexes,
    magnitude: Floats,
    sums: Floats,
) -> None:
    """Select each member's `order` from `orders`, and fill `magnitude` and the zeroed `sums`.

    The rows of `sums` are the liquid, square and hexagonal phases. Its columns are the number of
    particles off the boundary, and the number and total area of the defined cells.
    """
    for particle in range(len(labels)):
        phase = 0 if labels[particle] < 0 else symmetries[labels[particle]] // 2 - 1
        order[particle] = orders[particle, phase - 1] if phase else 0j
        magnitude[particle] = math.sqrt(compute_squared_norm(order[particle]))
        is_defined = areas[particle] > 0
        sums[phase, 0] += not is_boundary[particle]
        sums[phase, 1] += is_defined
        sums[phase, 2] += areas[particle] if is_defined else 0.0
