"""Spatial overlaps between the clusters of two frames (Fig. 5b of the paper)."""

from dataclasses import dataclass

import numpy as np

from quasi2d.analysis.clustering.clusters import ParticleGroups
from quasi2d.analysis.geometry.voronoi import Tessellation
from quasi2d.analysis.kernels.mesh.half_edge import Indices
from quasi2d.core.arrays import Bools, Ints

type CellMatches = tuple[Indices, Ints]
"""Particles of a later frame, and the particle of an earlier frame whose cell contains each."""


@dataclass(frozen=True, slots=True, eq=False)
class Overlaps:
    """The m pairs of overlapping clusters, sorted by `later` and then by `earlier`.

    Attributes
    ----------
    earlier
        The cluster in the earlier frame, shape (m,).
    later
        The cluster in the later frame, shape (m,).
    count
        The number of particles of `later` in the Voronoi cells of `earlier`, shape (m,).
    """

    earlier: Ints
    later: Ints
    count: Ints


def cluster_overlaps(earlier: ParticleGroups, later: ParticleGroups) -> Overlaps:
    """Count the particles of each later cluster in the Voronoi cells of each earlier cluster.

    No particle identities are needed. Periodic boundaries are taken into account.

    Parameters
    ----------
    earlier, later
        The clusters or the crystallites of two frames, with positions in the same unit.

    Returns
    -------
    Overlaps
        The pairs with a nonzero count.
    """
    matches = match_cells(earlier.tessellation, later.tessellation, later.labels >= 0)
    return count_overlaps(earlier, later, matches)


def match_cells(earlier: Tessellation, later: Tessellation, is_selected: Bools) -> CellMatches:
    """Return the selected particles of `later`, and the cell of `earlier` that contains each."""
    # In the triangulation's spatial order, each search starts near its target and hits the cache.
    spatial_order = later.triangulation.rows.particle
    particles = spatial_order.compress(is_selected.take(spatial_order))
    return particles, earlier.find_nearest(later.positions.take(particles, axis=0))


def count_overlaps(
    earlier: ParticleGroups, later: ParticleGroups, matches: CellMatches
) -> Overlaps:
    """Return the overlaps, from `matches` that include every member of `later`."""
    if not (len(earlier) and len(later)):
        return Overlaps(*np.empty((3, 0), np.int64))
    later_labels, earlier_labels = later.labels.take(matches[0]), earlier.labels.take(matches[1])
    pair_keys = later_labels * np.int64(len(earlier)) + earlier_labels
    is_overlap = (earlier_labels | later_labels) >= 0
    pair_keys = pair_keys.compress(is_overlap)
    if len(earlier) * len(later) <= len(later_labels):  # counting is then faster than sorting
        counts = np.bincount(pair_keys)
        pair_keys = counts.nonzero()[0]
        counts = counts[pair_keys]
    else:
        pair_keys, counts = np.unique(pair_keys, return_counts=True)
    return Overlaps(pair_keys % len(earlier), pair_keys // len(earlier), counts)
