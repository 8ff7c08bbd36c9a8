"""The merging of regions into grains.

Adjacent regions are merged unless the orientation jumps at their common boundary, so that a lattice
that only bends remains one grain.
"""

import math

import numpy as np

from quasi2d.analysis.kernels.crystal.cores import CoreGraph
from quasi2d.analysis.kernels.crystal.regions import NO_LABEL
from quasi2d.analysis.kernels.mesh.half_edge import (
    Indices,
    compute_product,
    scale_vector,
    to_signed,
)
from quasi2d.core.arrays import Complexes, Ints32
from quasi2d.runtime.jit import compile_inline, compile_kernel

# Orientations are compared between a near and a far band of this many rows on each side.
BAND_DEPTH = 2
# The weight of the preceding rows in a band, which they replace where a region is thin.
FALLBACK_WEIGHT = 0.25
# The fraction of the estimated bend that is subtracted. With 1, noise merges some small grains.
BEND_CORRECTION = 0.75
# Far bands that differ by this many minimum misorientations are never a bend. A relaxed grain
# boundary spreads its jump over several rows.
MAX_FAR_RATIO = 2.0


@compile_kernel
def merge_regions(
    graph: CoreGraph, members: Indices, min_angle: float, region_count: int, labels: Ints32
) -> None:
    """Merge adjacent regions until the orientation jumps by over `min_angle` at every boundary.

    In each round a region joins at most one larger neighbor. Merging all similar pairs at once
    would join two grains through a strip of intermediate orientation.
    """
    queue, origins = np.empty(len(members), np.uint32), np.empty(len(labels), np.int32)
    bands, following = np.empty((len(labels), 2), np.complex128), np.empty(len(labels), np.int32)
    sizes, targets = np.zeros(region_count, np.int32), np.empty(region_count, np.int32)
    first, adjacent = np.empty(region_count, np.int32), np.empty(region_count + 1, np.int32)
    jumps, is_changed = np.zeros((region_count, 2), np.complex128), np.empty(region_count, np.bool_)
    for index, particle in enumerate(members):
        queue[index], origins[particle] = particle, NO_LABEL
        sizes[labels[particle]] += 1
    boundary_count = len(members)
    while True:
        boundary_count = _select_boundary(graph, labels, queue, boundary_count)
        _sum_bands(graph, queue, boundary_count, origins, bands)
        for region in range(region_count):
            first[region], targets[region], is_changed[region] = NO_LABEL, region, False
        for particle in queue[:boundary_count]:  # a linked list of each region's boundary
            following[particle], first[labels[particle]] = first[labels[particle]], particle
        for region in range(region_count):
            if is_changed[region] or first[region] == NO_LABEL:
                continue
            head = to_signed(first[region])
            adjacent_count = _sum_jumps(graph, labels, head, following, bands, jumps, adjacent)
            best, best_angle = NO_LABEL, min_angle * graph.symmetry[head]
            for other in adjacent[:adjacent_count]:
                angle = _extrapolate_jump(jumps[other, 0], jumps[other, 1])
                is_larger = (sizes[other], other) > (sizes[region], region)
                if is_larger and angle < best_angle:
                    best, best_angle = other, angle
                jumps[other, 0] = jumps[other, 1] = 0
            if best != NO_LABEL and targets[best] == best:
                targets[region], is_changed[region], is_changed[best] = best, True, True
                sizes[best] += sizes[region]
        if not is_changed.any():
            return
        for particle in members:
            labels[particle] = targets[labels[particle]]


@compile_inline
def _extrapolate_jump(near: complex, far: complex) -> float:
    """Return the phase difference at a boundary, without the part that a uniform bend explains.

    The far bands are twice as far apart as the near ones.
    """
    near_angle = math.atan2(near.imag, near.real)
    change = compute_product(far, near.conjugate())
    increase = math.atan2(change.imag, change.real) * math.copysign(1.0, near_angle)
    jump = abs(near_angle) - BEND_CORRECTION * max(increase, 0.0)
    return max(jump, (abs(near_angle) + increase) / MAX_FAR_RATIO)


@compile_inline
def _select_boundary(graph: CoreGraph, labels: Ints32, queue: Indices, count: int) -> int:
    """Keep those of `queue[:count]` that are bonded to another region. Return their count."""
    boundary_count = 0
    for index in range(count):
        particle, is_boundary = queue[index], False
        for slot in range(graph.degree[particle]):
            is_boundary |= labels[graph.neighbors[particle, slot]] != labels[particle]
        queue[boundary_count] = particle
        boundary_count += is_boundary
    return boundary_count


@compile_inline
def _sum_bands(
    graph: CoreGraph, queue: Indices, boundary_count: int, origins: Ints32, bands: Complexes
) -> None:
    """Write to `bands` the sums of Q in the near and far band behind each boundary particle."""
    for index in range(boundary_count):
        particle = queue[index]
        origins[particle] = particle
        bands[particle, 0] = scale_vector(graph.order[particle], FALLBACK_WEIGHT)
        bands[particle, 1] = 0
    start, queue_size = 0, boundary_count
    for depth in range(2 * BAND_DEPTH):
        start, row = queue_size, range(start, queue_size)
        for index in row:
            particle = queue[index]
            for slot in range(graph.degree[particle]):
                other = graph.neighbors[particle, slot]
                if origins[other] == NO_LABEL:
                    queue[queue_size], origins[other] = other, origins[particle]
                    bands[origins[particle], depth // BAND_DEPTH] += graph.order[other]
                    queue_size += 1
    for index in range(boundary_count):
        bands[queue[index], 1] += scale_vector(bands[queue[index], 0], FALLBACK_WEIGHT)
    for index in range(queue_size):
        origins[queue[index]] = NO_LABEL


@compile_inline
def _sum_jumps(
    graph: CoreGraph,
    labels: Ints32,
    particle: int,
    following: Ints32,
    bands: Complexes,
    jumps: Complexes,
    adjacent: Ints32,
) -> int:
    """Sum the relative phase of the bands along one region's boundary, by adjacent region.

    List those regions in `adjacent`, and return their count.
    """
    adjacent_count = 0
    while particle != NO_LABEL:
        for slot in range(graph.degree[particle]):
            other = graph.neighbors[particle, slot]
            region = labels[other]
            if region != labels[particle]:
                adjacent[adjacent_count] = region
                adjacent_count += jumps[region, 0] == 0
                for band in range(2):
                    opposite = bands[other, band].conjugate()
                    jumps[region, band] += compute_product(bands[particle, band], opposite)
        particle = following[particle]
    return adjacent_count
