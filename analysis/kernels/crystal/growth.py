"""The extension of each region to the particles that occupy the adjacent sites of its lattice.

A particle on the surface of a crystallite has a low bond order, because some of its neighbors are
liquid. Its position relative to the crystallite still identifies it.
"""

import math

import numpy as np

from quasi2d.analysis.kernels.crystal.cores import CoreGraph, add_coherent_bond
from quasi2d.analysis.kernels.crystal.lattices import Lattices
from quasi2d.analysis.kernels.crystal.regions import NO_LABEL
from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_dot,
    compute_product,
    compute_squared_norm,
    get_next_outgoing,
    get_vector,
    scale_vector,
    to_signed,
)
from quasi2d.core.arrays import Complexes, Floats, Ints32
from quasi2d.runtime.jit import compile_inline, compile_kernel

ROW_HEIGHT = math.sqrt(3) / 2
# Lengths are in lattice constants.
MAX_BOND_LENGTH = 1.9
MAX_BOND_RESIDUAL = 0.45
MIN_BOND_COUNT = 2
MIN_ENCLOSED_FRACTION = 0.7
# Within this phase of its region's mean Q, a particle uses the mean, which is less noisy.
MAX_PHASE_DEVIATION = 0.35


@compile_kernel
def extend_regions(
    mesh: HalfEdgeMesh,
    ridge_lengths: Floats,
    outgoing: Indices,
    graph: CoreGraph,
    lattices: Lattices,
    labels: Ints32,
    max_deviation: float,
) -> None:
    """Add the particles on the lattice sites next to each region, layer by layer.

    They join `graph` with the orientation of the lattice that they continue.
    """
    count = len(labels)
    for particle in range(count):
        is_member = labels[particle] != NO_LABEL
        graph.symmetry[particle] *= is_member
        graph.degree[particle] *= is_member
    # The factor that maps a member's bonds to a lattice of unit constant along the x axis.
    frames, region_frames = np.zeros(count, np.complex128), np.empty_like(lattices.order)
    for region in range(len(region_frames)):
        region_frames[region] = _compute_frame(lattices, region, lattices.order[region])
    layer, accepted = np.empty(count + 1, np.uint32), np.empty(count, np.uint32)
    accepted_labels, is_queued = np.empty(count, np.int32), np.zeros(count, np.bool_)
    # Only a particle with several adjacent members can qualify.
    layer_size, member_counts = 0, np.zeros(count, np.int32)
    for edge in range(len(mesh.bond)):
        tail, head = mesh.tail[2 * edge], mesh.tail[2 * edge + 1]
        if (labels[tail] == NO_LABEL) != (labels[head] == NO_LABEL):
            member, other = (head, tail) if labels[tail] == NO_LABEL else (tail, head)
            member_counts[other] += 1
            layer[layer_size] = other
            layer_size += member_counts[other] == MIN_BOND_COUNT
            if frames[member] == 0:
                frames[member] = _get_local_frame(
                    graph, lattices, region_frames, labels[member], member
                )
    while layer_size:
        accepted_count = 0
        for particle in layer[:layer_size]:
            is_queued[particle] = False
            member = _find_anchor(
                mesh, to_signed(outgoing[particle]), lattices, labels, frames, max_deviation
            )
            if member != NO_LABEL:
                accepted[accepted_count], accepted_labels[accepted_count] = particle, labels[member]
                frames[particle], accepted_count = frames[member], accepted_count + 1
        for index in range(accepted_count):
            labels[accepted[index]] = accepted_labels[index]
        layer_size = 0
        for particle in accepted[:accepted_count]:
            symmetry = lattices.symmetry[labels[particle]]
            graph.symmetry[particle] = symmetry
            graph.order[particle] = _compute_order(frames[particle], symmetry)
            half_edge = to_signed(outgoing[particle])
            while True:
                other = mesh.tail[half_edge ^ 1]
                if graph.symmetry[other] == symmetry:
                    add_coherent_bond(graph, particle, other, ridge_lengths[half_edge >> 1])
                member_counts[other] += 1
                is_candidate = (labels[other] == NO_LABEL) & (
                    member_counts[other] >= MIN_BOND_COUNT
                )
                layer[layer_size] = other
                layer_size += is_candidate & (not is_queued[other])
                is_queued[other] |= is_candidate
                half_edge = get_next_outgoing(mesh, half_edge)
                if half_edge == outgoing[particle]:
                    break


@compile_inline
def _compute_frame(lattices: Lattices, region: int, order: complex) -> complex:
    angle = math.atan2(order.imag, order.real) / lattices.symmetry[region]
    return scale_vector(complex(math.cos(angle), -math.sin(angle)), 1 / lattices.constant[region])


@compile_inline
def _compute_order(frame: complex, symmetry: int) -> complex:
    """Return the Q of a perfect lattice with `frame`."""
    twofold = scale_vector(compute_product(frame, frame), 1 / compute_squared_norm(frame))
    fourfold = compute_product(twofold, twofold)
    return (fourfold if symmetry == 4 else compute_product(fourfold, twofold)).conjugate()


@compile_inline
def _get_local_frame(
    graph: CoreGraph, lattices: Lattices, region_frames: Complexes, region: int, particle: int
) -> complex:
    """Return the region's frame, or that of `particle`'s neighborhood where the lattice is bent."""
    local, mean = graph.order[particle], lattices.order[region]
    for slot in range(graph.degree[particle]):
        local += graph.order[graph.neighbors[particle, slot]]
    norm = math.sqrt(compute_squared_norm(local) * compute_squared_norm(mean))
    if compute_dot(local, mean) > math.cos(MAX_PHASE_DEVIATION) * norm:
        return complex(region_frames[region])
    return _compute_frame(lattices, region, local)


@compile_inline
def _find_anchor(
    mesh: HalfEdgeMesh,
    start: int,
    lattices: Lattices,
    labels: Ints32,
    frames: Complexes,
    max_deviation: float,
) -> int:
    """Return a neighbor in the region that best fits the tail of `start`, or `NO_LABEL`."""
    best, best_score, previous_region = NO_LABEL, 1.0, NO_LABEL
    half_edge = start
    while True:
        member = to_signed(mesh.tail[half_edge ^ 1])
        region = labels[member]
        if region != NO_LABEL and region != previous_region:
            score = _score_site(mesh, start, region, lattices, labels, frames, max_deviation)
            if score < best_score:
                best, best_score = member, score
            previous_region = region
        half_edge = get_next_outgoing(mesh, half_edge)
        if half_edge == start:
            return best


@compile_inline
def _score_site(
    mesh: HalfEdgeMesh,
    start: int,
    region: int,
    lattices: Lattices,
    labels: Ints32,
    frames: Complexes,
    max_deviation: float,
) -> float:
    """Return the squared distance of the tail of `start` from a site, over the squared limit."""
    total, neighbor_count, member_count, bond_count, misfit_count = 0j, 0, 0, 0, 0
    half_edge = start
    while True:
        member, neighbor_count = mesh.tail[half_edge ^ 1], neighbor_count + 1
        if labels[member] != NO_LABEL:
            bond = compute_product(get_vector(mesh, half_edge), frames[member])
            is_near = compute_squared_norm(bond) < MAX_BOND_LENGTH**2
            member_count += is_near & (
                lattices.symmetry[labels[member]] == lattices.symmetry[region]
            )
            if is_near and labels[member] == region:
                site = _round_to_lattice(bond, lattices.symmetry[region])
                if site != 0 and compute_squared_norm(bond - site) < MAX_BOND_RESIDUAL**2:
                    # The frames of two members can differ by a rotation of the point group.
                    total += compute_product(bond - site, frames[member].conjugate())
                    bond_count += 1
                else:
                    misfit_count += 1
        half_edge = get_next_outgoing(mesh, half_edge)
        if half_edge == start:
            break
    # An enclosed particle is a member even off a site. It joins the region with the most bonds.
    is_enclosed = member_count >= MIN_ENCLOSED_FRACTION * neighbor_count
    max_score = 1 - 1e-3 * (1 + bond_count) if is_enclosed else math.inf
    if bond_count < MIN_BOND_COUNT or misfit_count:
        return max_score
    squared_offset = compute_squared_norm(total) * (lattices.constant[region] / bond_count) ** 2
    tolerance = lattices.noise[region] * max_deviation
    return min(float(squared_offset / (tolerance**2 * (1 + 1 / bond_count))), max_score)


@compile_inline
def _round_to_lattice(point: complex, symmetry: int) -> complex:
    """Return the nearest site of the unit lattice, if `point` is within 0.43 of one."""
    if symmetry == 4:
        return complex(np.rint(point.real), np.rint(point.imag))
    row = np.rint(point.imag / ROW_HEIGHT)
    return complex(np.rint(point.real - row / 2) + row / 2, row * ROW_HEIGHT)
