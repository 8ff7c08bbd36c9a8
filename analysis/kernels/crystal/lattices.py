"""The lattice of each region: its symmetry, orientation, constant and thermal noise."""

import math
from typing import NamedTuple

import numpy as np

from quasi2d.analysis.kernels.crystal.cores import CoreGraph
from quasi2d.analysis.kernels.crystal.regions import NO_LABEL
from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    compute_squared_norm,
)
from quasi2d.core.arrays import Complexes, Floats, Ints32
from quasi2d.runtime.jit import compile_kernel

# In lattice constants.
MIN_NOISE, MAX_NOISE = 0.025, 0.1
# With a larger tolerance, the small ordered patches of a dense liquid would grow.
MAX_NOISE_OF_SMALL_REGION = 0.05
MIN_LARGE_CORE_COUNT = 20


class Lattices(NamedTuple):
    """Arrays with one entry per region.

    Attributes
    ----------
    core_count
        The number of core particles.
    symmetry
        4 or 6.
    order
        The sum of Q over the core particles.
    constant
        The distance between nearest neighbors, in grid steps.
    noise
        The standard deviation of a coordinate about its site, in lattice constants.
    """

    core_count: Ints32
    symmetry: Ints32
    order: Complexes
    constant: Floats
    noise: Floats


@compile_kernel
def fit_lattices(
    mesh: HalfEdgeMesh, ridge_lengths: Floats, graph: CoreGraph, labels: Ints32, lattices: Lattices
) -> None:
    """Fill the zeroed `lattices` from the bonds between the labeled particles."""
    moments = np.zeros((len(lattices.order), 3))
    for particle in range(len(labels)):
        region = labels[particle]
        if region != NO_LABEL:
            lattices.symmetry[region] = graph.symmetry[particle]
            lattices.core_count[region] += 1
            lattices.order[region] += graph.order[particle]
    for edge in range(len(ridge_lengths)):
        label = labels[mesh.tail[2 * edge]]
        if (label != NO_LABEL) & (label == labels[mesh.tail[2 * edge + 1]]):
            row = np.uint32(label)
            squared_length = compute_squared_norm(mesh.bond[edge])
            length = math.sqrt(squared_length)
            # The diagonals of a square or honeycomb lattice have short ridges.
            weight = ridge_lengths[edge] > 0.4 * length
            moments[row, 0] += weight
            moments[row, 1] += weight * length
            moments[row, 2] += weight * squared_length
    for region in range(len(moments)):
        count = moments[region, 0]
        if count:
            mean = moments[region, 1] / count
            variance = max(moments[region, 2] / count / mean**2 - 1, 0.0)
            lattices.constant[region] = mean
            is_large = lattices.core_count[region] >= MIN_LARGE_CORE_COUNT
            max_noise = MAX_NOISE if is_large else MAX_NOISE_OF_SMALL_REGION
            lattices.noise[region] = min(max(math.sqrt(variance / 2), MIN_NOISE), max_noise)
