"""Track links, merges and splits between the clusters of two frames (Fig. 5 of the paper)."""

import numpy as np

from quasi2d.analysis.tracking.overlaps import Overlaps
from quasi2d.core.arrays import Bools, Floats, Ints

NO_PREDECESSOR = -1


def trim_links(
    overlaps: Overlaps, earlier_sizes: Ints, later_sizes: Ints, threshold: float
) -> tuple[Ints, Ints, Ints]:
    """Return the indices into `overlaps` that remain after the steps of Fig. 5d, e and f.

    A link requires an overlap of more than `threshold` times both sizes. Each later cluster then
    keeps its heaviest backward link, and each earlier cluster its heaviest remaining forward link.
    """
    forward = overlaps.count / earlier_sizes[overlaps.earlier]
    backward = overlaps.count / later_sizes[overlaps.later]
    above_threshold = ((forward > threshold) & (backward > threshold)).nonzero()[0]
    best_backward = _select_heaviest(above_threshold, overlaps.later, backward, forward)
    best_forward = _select_heaviest(best_backward, overlaps.earlier, forward, backward)
    return above_threshold, best_backward, best_forward


def link_clusters(
    overlaps: Overlaps, earlier_sizes: Ints, later_sizes: Ints, threshold: float
) -> Ints:
    """Return the earlier cluster that each later cluster continues, or `NO_PREDECESSOR`."""
    *_, links = trim_links(overlaps, earlier_sizes, later_sizes, threshold)
    predecessors = np.full(len(later_sizes), NO_PREDECESSOR)
    predecessors[overlaps.later[links]] = overlaps.earlier[links]
    return predecessors


def detect_merges_and_splits(
    overlaps: Overlaps, earlier_sizes: Ints, later_sizes: Ints
) -> tuple[Bools, Bools]:
    """Return masks of the `overlaps` that are part of a merge, and of a split.

    In a merge, two or more earlier clusters each overlap one later cluster by more than half their
    size. A split is the reverse. Neither depends on the threshold for track links.
    """
    doubled_counts = 2 * overlaps.count
    return (
        _mask_shared_groups(doubled_counts > earlier_sizes[overlaps.earlier], overlaps.later),
        _mask_shared_groups(doubled_counts > later_sizes[overlaps.later], overlaps.earlier),
    )


def _select_heaviest(links: Ints, groups: Ints, weights: Floats, tie_breakers: Floats) -> Ints:
    """Return the one of `links` with the largest weight in each group."""
    if np.bincount(groups[links]).max(initial=0) <= 1:  # the usual case for crystallites
        return links
    links = links[np.lexsort((-tie_breakers[links], -weights[links], groups[links]))]
    sorted_groups = groups[links]
    is_first = np.ones(len(links), np.bool_)
    is_first[1:] = sorted_groups[1:] != sorted_groups[:-1]
    return links[is_first]


def _mask_shared_groups(is_candidate: Bools, groups: Ints) -> Bools:
    """Return a mask of the candidates whose group contains at least two candidates."""
    return is_candidate & (np.bincount(groups, is_candidate)[groups] > 1)
