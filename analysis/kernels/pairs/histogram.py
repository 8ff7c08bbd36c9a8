"""Sums over pairs of particles, binned by distance."""

import math
from typing import NamedTuple

import numpy as np

from quasi2d.core.arrays import Complexes, Floats, Ints
from quasi2d.runtime.jit import compile_kernel

# In bin widths. A closer pair is a particle with itself or with its duplicate.
MIN_PAIR_DISTANCE = 1e-5


class PairParticles(NamedTuple):
    """Positions in bin widths, and Q. Where Q is undefined, `order` and `defined` are 0."""

    x: Floats
    y: Floats
    order: Complexes
    defined: Floats


class PairSums(NamedTuple):
    """Per bin: the pair count, the count of pairs with both Q defined, and Σ Re(Qn Qm*)."""

    pairs: Floats
    defined_pairs: Floats
    alignment: Floats


@compile_kernel
def accumulate_pairs(
    centers: PairParticles,
    max_distances: Ints,
    partners: PairParticles,
    starts: Ints,
    stops: Ints,
    sums: PairSums,
) -> None:
    """Add to `sums` each pair of a center and a partner closer than the center's `max_distances`.

    `starts` and `stops`, of shape (centers, strips), are the index ranges of candidate partners.
    """
    partner_x, partner_y, partner_orders, partner_defined = partners
    pairs, defined_pairs, alignment = sums
    for center in range(len(max_distances)):
        x, y, order = centers.x[center], centers.y[center], centers.order[center]
        defined, max_distance = centers.defined[center], float(max_distances[center])
        for strip in range(starts.shape[1]):
            # Unsigned, so that numba omits the check for negative indices.
            for partner in range(np.uint64(starts[center, strip]), np.uint64(stops[center, strip])):
                dx, dy = partner_x[partner] - x, partner_y[partner] - y
                distance = math.sqrt(dx * dx + dy * dy)
                if MIN_PAIR_DISTANCE < distance < max_distance:
                    bin_index, other = np.uint32(distance), partner_orders[partner]
                    pairs[bin_index] += 1
                    defined_pairs[bin_index] += defined * partner_defined[partner]
                    alignment[bin_index] += order.real * other.real + order.imag * other.imag
