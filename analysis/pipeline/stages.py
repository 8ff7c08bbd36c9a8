"""The two stages of the frame loop that run in threads: measuring a frame, and linking two."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quasi2d.analysis.clustering.clusters import Clusters
from quasi2d.analysis.clustering.properties import (
    ClusterProperties,
    measure_clusters,
    measure_crystallites,
)
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics import LOOSE_OVERLAP
from quasi2d.analysis.structure.crystallites import Crystallites, find_crystallites
from quasi2d.analysis.tracking.links import NO_PREDECESSOR, detect_merges_and_splits, link_clusters
from quasi2d.analysis.tracking.overlaps import CellMatches, Overlaps, count_overlaps, match_cells
from quasi2d.core.arrays import AnyArray, Bools, Ints
from quasi2d.core.frames import Frame

MIN_HIGH_ORDER = 0.7

type FrameClusterer = Callable[[Frame, AnalysisSettings], Clusters]
"""Finds the clusters of a frame: `cluster_frame`, `Plugins.cluster_frame` or a surrogate."""


@dataclass(frozen=True, slots=True, eq=False)
class FrameResult:
    """A frame, its clusters and crystallites, their properties, and its row of `frames.csv`."""

    frame: Frame
    clusters: Clusters
    properties: ClusterProperties
    crystallites: Crystallites | None
    crystallite_properties: dict[str, AnyArray]
    totals: dict[str, float]

    @property
    def is_blank(self) -> bool:
        """Whether no particle has a defined order, so that no cluster could be observed."""
        return self.totals["undefined"] == len(self.frame)


@dataclass(frozen=True, slots=True, eq=False)
class FrameLinks:
    """The track links, merges and splits between two consecutive frames.

    Attributes
    ----------
    predecessors
        For each later cluster, the earlier cluster that it continues, or −1.
    loose_predecessors
        The same at the threshold `LOOSE_OVERLAP`.
    overlaps
        The pairs of overlapping clusters.
    is_merge, is_split
        For each pair in `overlaps`, whether it is part of a merge or of a split.
    crystallite_predecessors
        For each later crystallite, the earlier one of the same symmetry that it continues, or −1.
    """

    predecessors: Ints
    loose_predecessors: Ints
    overlaps: Overlaps
    is_merge: Bools
    is_split: Bools
    crystallite_predecessors: Ints


def measure_frame(
    frame: Frame, settings: AnalysisSettings, clusterer: FrameClusterer, *, with_crystallites: bool
) -> FrameResult:
    """Find and measure the clusters of `frame`, and its crystallites if `with_crystallites`."""
    clusters = clusterer(frame, settings)
    properties = measure_clusters(clusters, settings.contact)
    totals = _compute_frame_totals(clusters, properties)
    if not with_crystallites:
        return FrameResult(frame, clusters, properties, None, {}, totals)
    crystallites = find_crystallites(clusters.tessellation, misorientation=settings.misorientation)
    totals |= _compute_crystal_totals(crystallites)
    return FrameResult(
        frame, clusters, properties, crystallites, measure_crystallites(crystallites), totals
    )


def link_frames(earlier: FrameResult, later: FrameResult, overlap_threshold: float) -> FrameLinks:
    """Link the clusters and the crystallites of `later` to those of `earlier`."""
    is_member = later.clusters.labels >= 0
    if later.crystallites:
        is_member |= later.crystallites.labels >= 0
    matches = match_cells(earlier.clusters.tessellation, later.clusters.tessellation, is_member)
    overlaps = count_overlaps(earlier.clusters, later.clusters, matches)
    sizes = earlier.clusters.sizes, later.clusters.sizes
    return FrameLinks(
        link_clusters(overlaps, *sizes, overlap_threshold),
        link_clusters(overlaps, *sizes, LOOSE_OVERLAP),
        overlaps,
        *detect_merges_and_splits(overlaps, *sizes),
        _link_crystallites(earlier.crystallites, later.crystallites, matches, overlap_threshold),
    )


def _link_crystallites(
    earlier: Crystallites | None, later: Crystallites | None, matches: CellMatches, threshold: float
) -> Ints:
    """Return the predecessor of each crystallite of `later`. A change of symmetry ends a track."""
    if not (earlier and later):
        return np.full(len(later or ()), NO_PREDECESSOR)
    overlaps = count_overlaps(earlier, later, matches)
    is_alike = earlier.symmetries[overlaps.earlier] == later.symmetries[overlaps.later]
    overlaps = Overlaps(overlaps.earlier, overlaps.later, overlaps.count * is_alike)
    return link_clusters(overlaps, earlier.sizes, later.sizes, threshold)


def _compute_crystal_totals(crystallites: Crystallites) -> dict[str, float]:
    """Return the columns of `frames.csv` that describe the crystallites."""
    return {
        "solid_fraction": crystallites.solid_fraction,
        "square_fraction": crystallites.square_fraction,
        "hexagonal_fraction": crystallites.hexagonal_fraction,
        "crystallites": len(crystallites),
        "largest_crystallite": crystallites.largest,
        "boundary": int(np.count_nonzero(crystallites.is_boundary)),
        "defect_fraction": crystallites.defect_fraction,
        "crystal_density": crystallites.crystal_density,
        "liquid_density": crystallites.liquid_density,
    }


def _compute_frame_totals(clusters: Clusters, properties: ClusterProperties) -> dict[str, float]:
    """Return the frame's values by their column names in `frames.csv`."""
    network, tessellation = clusters.network, clusters.tessellation
    magnitude, values = network.order.magnitude, network.order.values
    undefined_count = tessellation.undefined_count
    if undefined_count:
        magnitude, values = magnitude[tessellation.is_defined], values[tessellation.is_defined]
    ordered = network.order.magnitude.compress(network.is_ordered)
    ordered_sum = float(ordered.sum())
    defined_count = len(magnitude) or math.nan
    return {
        "particles": len(tessellation),
        "mean_order": network.order.mean,
        "ordered_fraction": network.ordered_fraction,
        "clusters": len(clusters),
        "largest": clusters.largest,
        "singletons": clusters.singleton_count,
        "undefined": undefined_count,
        "duplicates": len(tessellation.duplicates),
        "spacing": tessellation.spacing,
        "threshold": network.threshold,
        "ordered_mean_order": ordered_sum / (len(ordered) or math.nan),
        "order_variance": float(np.square(magnitude - network.order.mean).sum()) / defined_count,
        "high_order_fraction": int(np.count_nonzero(magnitude >= MIN_HIGH_ORDER)) / defined_count,
        "global_order": float(abs(values.sum())) / defined_count,
        "neighbor_pairs": tessellation.pair_count,
        "links": len(network.links),
        "ordered_pair_weight": (ordered_sum**2 - float(np.square(ordered).sum())) / 2,
        "contacts": len(properties.contacts),
        "modularity": clusters.communities.modularity,
        "agreement": clusters.communities.agreement,
        "symmetry": network.order.symmetry,
    }
