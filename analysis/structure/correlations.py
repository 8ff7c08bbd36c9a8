"""The pair correlation g(r) and the orientational correlation of one frame."""

from dataclasses import dataclass
from itertools import product

import numpy as np
lazy from scipy import spatial

from quasi2d.analysis.geometry.voronoi import Tessellation, wrap_positions
from quasi2d.analysis.kernels.pairs.histogram import PairParticles, PairSums, accumulate_pairs
from quasi2d.analysis.structure.order import BondOrder
from quasi2d.core.arrays import Floats, Ints
from quasi2d.core.box import Box

BINS_PER_SPACING = 20
BIN_COUNT = 12 * BINS_PER_SPACING
DISTANCES = (np.arange(BIN_COUNT) + 0.5) / BINS_PER_SPACING
"""The center of each bin, in spacings."""

MAX_CENTER_COUNT = 1000
STRIP_HEIGHT = BIN_COUNT // 4


@dataclass(frozen=True, slots=True, eq=False)
class Correlations:
    """Functions of `DISTANCES`; NaN at distances that the frame does not contain.

    Attributes
    ----------
    pair
        g(r): the density at distance r from a particle, divided by the mean density.
    orientational
        ⟨Re(Qn Qm*)⟩ over the pairs at distance r.
    """

    pair: Floats
    orientational: Floats


@dataclass(frozen=True, slots=True, eq=False)
class _PairDomain:
    """Candidate centers, each valid up to `max_radius`, and partners including periodic images.

    Lengths are in bin widths.
    """

    positions: Floats
    max_radius: Floats
    density: float
    partner_indices: Ints
    partner_positions: Floats


def compute_correlations(tessellation: Tessellation, order: BondOrder) -> Correlations:
    """Return the correlations up to 12 spacings, averaged over up to 1000 center particles.

    To avoid boundary bias, a center counts only up to half a periodic box, or to the convex hull of
    the particles with a defined order.
    """
    domain = _build_domain(tessellation)
    if domain is None:
        return Correlations(*np.full((2, BIN_COUNT), np.nan))
    indices = _select_centers(domain, order)
    bin_limits = np.minimum(domain.max_radius[indices], BIN_COUNT).astype(np.int64)
    sort_order, starts, stops = _find_candidate_ranges(
        domain.positions[indices], domain.partner_positions
    )
    sums = PairSums(*np.zeros((3, BIN_COUNT)))
    centers = _pack_points(domain.positions[indices], indices, order)
    partners = _pack_points(
        domain.partner_positions[sort_order], domain.partner_indices[sort_order], order
    )
    accumulate_pairs(centers, bin_limits, partners, starts, stops, sums)

    center_counts = (
        len(bin_limits) - np.bincount(bin_limits, minlength=BIN_COUNT).cumsum()[:BIN_COUNT]
    )
    expected_counts = center_counts * domain.density * np.pi * (2 * np.arange(BIN_COUNT) + 1)
    with np.errstate(invalid="ignore"):
        return Correlations(sums.pairs / expected_counts, sums.alignment / sums.defined_pairs)


def _build_domain(tessellation: Tessellation) -> _PairDomain | None:
    """Return the domain, or None if the particles with a defined order span no area."""
    box, is_defined = tessellation.box, tessellation.is_defined
    if is_defined.sum() < 3:
        return None
    bin_width = tessellation.spacing / BINS_PER_SPACING
    if box is not None and all(box.periodic):
        return _build_periodic_domain(tessellation.positions, box, bin_width)
    positions = tessellation.positions
    if box is not None:
        positions = wrap_positions(positions, box)
    positions = (positions - positions[is_defined].mean(axis=0)) / bin_width
    try:
        hull = spatial.ConvexHull(positions[is_defined])
    except spatial.QhullError:  # the points are collinear
        return None
    depth = np.full(len(positions), np.inf)
    for normal_x, normal_y, offset in hull.equations:
        height = positions[:, 0] * normal_x + positions[:, 1] * normal_y + offset
        depth = np.minimum(depth, -height)
    # The hull passes through particles, each of which counts as half inside.
    interior_count = np.clip(0.5 + depth / BINS_PER_SPACING, 0, 1).sum()
    indices = np.flatnonzero(depth > -1)
    return _PairDomain(positions, depth, interior_count / hull.volume, indices, positions[indices])


def _build_periodic_domain(positions: Floats, box: Box, bin_width: float) -> _PairDomain:
    """Return the domain of a fully periodic `box`, with the images within range as partners."""
    cell_vectors = box.vectors / bin_width
    area = cell_vectors[0, 0] * cell_vectors[1, 1]
    widths = area / np.hypot(*cell_vectors[::-1].T)
    max_radius = min(widths.min() / 2, BIN_COUNT)
    fractional = (positions - box.origin) / bin_width @ np.linalg.inv(cell_vectors)
    fractional -= np.floor(fractional)
    has_image = [
        {
            -1: coordinates > 1 - margin,
            0: np.ones(len(coordinates), np.bool_),
            1: coordinates < margin,
        }
        for coordinates, margin in zip(fractional.T, max_radius / widths, strict=True)
    ]
    images = {
        (i, j): np.flatnonzero(has_image[0][i] & has_image[1][j])
        for i, j in product((-1, 0, 1), repeat=2)
    }
    positions = (fractional - 0.5) @ cell_vectors
    shifted = [
        positions.take(indices, axis=0) + shift @ cell_vectors for shift, indices in images.items()
    ]
    return _PairDomain(
        positions,
        np.full(len(positions), max_radius),
        len(positions) / area,
        np.concatenate(list(images.values())),
        np.concatenate(shifted),
    )


def _select_centers(domain: _PairDomain, order: BondOrder) -> Ints:
    """Return particles at evenly spaced ranks of |Q|: a sample independent of the row order."""
    indices = np.flatnonzero(domain.max_radius >= 1)
    if len(indices) <= MAX_CENTER_COUNT:
        return indices
    sort_keys = order.magnitude[indices]
    is_undefined = np.isnan(sort_keys)
    sort_keys[is_undefined] = 2 + np.hypot(*domain.positions[indices[is_undefined]].T)
    ranks = (np.arange(MAX_CENTER_COUNT) + 0.5) * len(indices) / MAX_CENTER_COUNT
    return indices[np.argsort(sort_keys)[ranks.astype(np.int64)]]


def _find_candidate_ranges(centers: Floats, partners: Floats) -> tuple[Ints, Ints, Ints]:
    """Sort `partners` by horizontal strip and x; return the order and each center's ranges."""
    key_period = 2 * (np.abs(partners[:, 0]).max() + BIN_COUNT + 1)
    keys = np.floor(partners[:, 1] / STRIP_HEIGHT) * key_period + partners[:, 0]
    sort_order = np.argsort(keys)
    strips = np.floor(centers[:, 1:] / STRIP_HEIGHT) + np.arange(
        -BIN_COUNT // STRIP_HEIGHT, BIN_COUNT // STRIP_HEIGHT + 1
    )
    offsets = np.abs((strips + 0.5) * STRIP_HEIGHT - centers[:, 1:])
    strip_distance = np.maximum(offsets - STRIP_HEIGHT / 2, 0)
    half_chord = np.sqrt(np.maximum(BIN_COUNT**2 - strip_distance**2, 0))
    center_keys = strips * key_period + centers[:, :1]
    starts, stops = np.searchsorted(
        keys[sort_order], [center_keys - half_chord, center_keys + half_chord]
    )
    return sort_order, starts, stops


def _pack_points(positions: Floats, indices: Ints, order: BondOrder) -> PairParticles:
    """Return the particles at `indices` in the kernel's layout, with Q = 0 where undefined."""
    is_defined = ~np.isnan(order.magnitude[indices])
    x, y = np.ascontiguousarray(positions.T)
    return PairParticles(
        x, y, np.where(is_defined, order.values[indices], 0), is_defined.astype(np.float64)
    )
