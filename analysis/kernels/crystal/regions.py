"""The partition of the core particles into regions of nearly constant orientation."""

import math

import numpy as np

from quasi2d.analysis.kernels.crystal.cores import CoreGraph
from quasi2d.analysis.kernels.mesh.half_edge import (
    Indices,
    compute_dot,
    compute_squared_norm,
    scale_vector,
    to_signed,
)
from quasi2d.core.arrays import Ints32
from quasi2d.runtime.jit import compile_inline, compile_kernel

NO_LABEL = -1
# A region's members deviate from its mean by at most this fraction of the minimum misorientation.
REGION_TOLERANCE = 0.6
MIN_REGION_SIZE = 10
# A smaller connected component of core particles is not extended.
MIN_CORE_COUNT = 5


@compile_kernel
def grow_regions(graph: CoreGraph, cores: Indices, min_angle: float, labels: Ints32) -> int:
    """Write the region of each of `cores` to `labels`, and return the number of regions."""
    phases, alignments = np.empty(len(labels), np.complex128), np.empty(len(cores))
    for index, particle in enumerate(cores):
        total = graph.order[particle]
        for slot in range(graph.degree[particle]):
            total += graph.order[graph.neighbors[particle, slot]]
        norm = math.sqrt(compute_squared_norm(total))
        phases[particle], alignments[index] = scale_vector(total, 1 / norm), norm
    queue, is_visited = np.empty(len(cores), np.uint32), np.zeros(len(labels), np.bool_)
    min_cosines = np.cos(np.arange(7) * min(REGION_TOLERANCE * min_angle, math.pi / 12))
    region_count, queue_size = 0, to_signed(0)
    # A seed on a grain boundary would grow into both grains, so well-aligned seeds come first.
    for min_alignment in (alignments.mean(), 0.0):
        for index, seed in enumerate(cores):
            if is_visited[seed] or alignments[index] < min_alignment:
                continue
            start = cursor = queue_size
            queue[start], is_visited[seed], queue_size = seed, True, start + 1
            total, min_cosine = phases[seed], min_cosines[graph.symmetry[seed]]
            while cursor < queue_size:
                particle, cursor = queue[cursor], cursor + 1
                mean, min_dot = total, min_cosine * math.sqrt(compute_squared_norm(total))
                for slot in range(graph.degree[particle]):
                    other = graph.neighbors[particle, slot]
                    if not is_visited[other] and compute_dot(phases[other], mean) > min_dot:
                        queue[queue_size], is_visited[other] = other, True
                        queue_size, total = queue_size + 1, total + phases[other]
            if queue_size - start < MIN_REGION_SIZE:
                queue_size = start
                continue
            for member in range(start, queue_size):
                labels[queue[member]] = region_count
            region_count += 1
    # The remaining particles join the nearest region, or else form one per connected component.
    if queue_size < len(cores):
        _flood_unlabeled(graph, queue, queue_size, labels)
    is_visited[:] = False
    for seed in cores:
        if labels[seed] == NO_LABEL and not is_visited[seed]:
            queue[0], labels[seed] = seed, region_count
            size = _flood_unlabeled(graph, queue, to_signed(1), labels)
            if size >= MIN_CORE_COUNT:
                region_count += 1
                continue
            for member in range(size):
                labels[queue[member]], is_visited[queue[member]] = NO_LABEL, True
    return region_count


@compile_inline
def _flood_unlabeled(graph: CoreGraph, queue: Indices, queue_size: int, labels: Ints32) -> int:
    """Spread the labels of `queue[:queue_size]` breadth first, and return the final queue size."""
    cursor = 0
    while cursor < queue_size:
        particle, cursor = queue[cursor], cursor + 1
        for slot in range(graph.degree[particle]):
            other = graph.neighbors[particle, slot]
            if labels[other] == NO_LABEL:
                queue[queue_size], labels[other] = other, labels[particle]
                queue_size += 1
    return queue_size
