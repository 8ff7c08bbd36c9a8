"""Bond-order sums for each particle, and the selection of network links among the bonds."""

import math

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_product,
    compute_squared_norm,
    get_next_outgoing,
    get_vector,
    scale_vector,
)
from quasi2d.core.arrays import Bools, Complexes, Floats, Ints32
from quasi2d.runtime.jit import compile_inline, compile_kernel

# Squared distances within this relative difference are equal.
DISTANCE_TOLERANCE = 1e-6
# Bonds per vectorized block. A block fits in the L1 cache.
BOND_BLOCK_SIZE = 256


@compile_inline
def _compute_phases(bonds: Complexes, start: int, count: int, symmetry: int, block: Floats) -> None:
    """Write cos kθ and sin kθ of `bonds[start : start + count]` to rows 0 and 1 of `block`."""
    cos, sin, unit_x, unit_y = block[0], block[1], block[2], block[3]
    for index in range(count):
        bond = bonds[np.uint32(start) + np.uint32(index)]
        unit = scale_vector(bond, 1 / math.sqrt(compute_squared_norm(bond)))
        cos[index] = unit_x[index] = unit.real
        sin[index] = unit_y[index] = unit.imag
    for _ in range(symmetry - 1):
        for index in range(count):
            phase = compute_product(
                complex(cos[index], sin[index]), complex(unit_x[index], unit_y[index])
            )
            cos[index], sin[index] = phase.real, phase.imag


@compile_kernel
def sum_over_ridges(
    mesh: HalfEdgeMesh, weights: Floats, symmetry: int, phase_sums: Complexes, weight_sums: Floats
) -> None:
    """Add the weighted phase and the weight of each edge to the sums of both its endpoints."""
    reversal_sign = -1.0 if symmetry & 1 else 1.0
    block = np.empty((4, BOND_BLOCK_SIZE))
    for start in range(0, len(weights), BOND_BLOCK_SIZE):
        count = min(BOND_BLOCK_SIZE, len(weights) - start)
        _compute_phases(mesh.bond, start, count, symmetry, block)
        for index in range(count):
            edge = np.uint32(start + index)
            term = scale_vector(complex(block[0, index], block[1, index]), weights[edge])
            tail, head = mesh.tail[2 * edge], mesh.tail[2 * edge + 1]
            phase_sums[tail] += term
            phase_sums[head] += scale_vector(term, reversal_sign)
            weight_sums[tail] += weights[edge]
            weight_sums[head] += weights[edge]


@compile_kernel
def sum_over_nearest(
    mesh: HalfEdgeMesh,
    outgoing_half_edges: Indices,
    is_defined: Bools,
    symmetry: int,
    max_distance: float,
    phase_sums: Complexes,
    weight_sums: Floats,
) -> None:
    """Sum the phases of the k = `symmetry` nearest neighbors within `max_distance`.

    Neighbors tied at the k-th distance divide the remaining weight equally.
    """
    offsets = np.empty(BOND_BLOCK_SIZE, np.complex128)
    half_edges = np.empty(BOND_BLOCK_SIZE, np.uint32)
    block = np.empty((4, BOND_BLOCK_SIZE))
    for particle in range(len(phase_sums)):
        if not is_defined[particle]:
            continue
        count = _list_nearest(
            mesh, outgoing_half_edges[particle], symmetry, max_distance, offsets, half_edges
        )
        total_weight, untied_count = min(symmetry, count), 0
        min_tied = compute_squared_norm(offsets[total_weight]) * (1 - DISTANCE_TOLERANCE)
        while compute_squared_norm(offsets[untied_count + 1]) < min_tied:
            untied_count += 1
        tied_weight = (total_weight - untied_count) / (count - untied_count)
        _compute_phases(offsets, 1, count, symmetry, block)
        for rank in range(count):
            phase = complex(block[0, rank], block[1, rank])
            phase_sums[particle] += (
                phase if rank < untied_count else scale_vector(phase, tied_weight)
            )
        weight_sums[particle] = total_weight


@compile_inline
def _list_nearest(
    mesh: HalfEdgeMesh,
    start: int,
    requested_count: int,
    max_distance: float,
    offsets: Complexes,
    half_edges: Indices,
) -> int:
    """Sort the nearest particles into `offsets[1:]` and return their count, including ties.

    The next nearest particle is a Delaunay neighbor of the center or of a listed particle.
    """
    offsets[0], half_edges[0] = 0j, start
    listed_count, candidate_count = 0, 1
    while True:
        half_edge = half_edges[listed_count]
        while True:
            offset = offsets[listed_count] + get_vector(mesh, half_edge)
            candidate_count = _insert_by_distance(
                offset, half_edge ^ 1, offsets, half_edges, candidate_count
            )
            half_edge = get_next_outgoing(mesh, half_edge)
            if half_edge == half_edges[listed_count]:
                break
        squared_limit = (
            compute_squared_norm(offsets[requested_count]) * (1 + DISTANCE_TOLERANCE)
            if listed_count >= requested_count
            else max_distance * max_distance
        )
        if (
            listed_count + 1 == candidate_count
            or compute_squared_norm(offsets[listed_count + 1]) > squared_limit
        ):
            return listed_count
        listed_count += 1


@compile_inline
def _insert_by_distance(
    offset: complex, half_edge: int, offsets: Complexes, half_edges: Indices, count: int
) -> int:
    """Insert a new `offset` in sorted order and return the count. Overflow drops the farthest."""
    index = count
    while compute_squared_norm(offsets[index - 1]) > compute_squared_norm(offset):
        index -= 1
    for earlier in range(index - 1, -1, -1):
        if offsets[earlier] == offset:
            return count
        if compute_squared_norm(offsets[earlier]) < compute_squared_norm(offset):
            break
    for target in range(count, index, -1):
        offsets[target], half_edges[target] = offsets[target - 1], half_edges[target - 1]
    offsets[index], half_edges[index] = offset, half_edge
    return min(count + 1, len(offsets) - 1)


@compile_kernel
def normalize_bond_sums(
    phase_sums: Complexes, weight_sums: Floats, is_defined: Bools, magnitude: Floats
) -> tuple[float, int]:
    """Convert `phase_sums` to Q in place. Return the sum and the count of the defined |Q|."""
    magnitude_sum, defined_count = 0.0, 0
    for particle in range(len(phase_sums)):
        factor = 1 / weight_sums[particle] if is_defined[particle] else math.nan
        value = scale_vector(phase_sums[particle], factor)
        phase_sums[particle] = value
        magnitude[particle] = math.sqrt(compute_squared_norm(value))
        if is_defined[particle]:
            magnitude_sum, defined_count = magnitude_sum + magnitude[particle], defined_count + 1
    return magnitude_sum, defined_count


@compile_kernel
def select_links(
    mesh: HalfEdgeMesh, ridge_lengths: Floats, is_ordered: Bools, links: Ints32
) -> int:
    """Write the pairs of ordered particles that share a ridge to `links`. Return their count."""
    count = 0
    for edge in range(len(ridge_lengths)):
        tail, head = mesh.tail[2 * edge], mesh.tail[2 * edge + 1]
        links[np.uint32(count), 0], links[np.uint32(count), 1] = tail, head
        count += is_ordered[tail] & is_ordered[head] & (ridge_lengths[edge] > 0) & (tail != head)
    return count
