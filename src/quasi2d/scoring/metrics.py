"""The scores of aligned tables."""

import math
from typing import SupportsFloat

import numpy as np

from quasi2d.core.arrays import Bools, Floats, Ints
from quasi2d.scoring.alignment import Alignment
from quasi2d.scoring.matching import (
    BACKGROUND_LABEL,
    compute_adjusted_rand_index,
    count_overlaps,
    select_greedy_pairs,
)
from quasi2d.scoring.particles import ParticleTable
from quasi2d.scoring.scores import ClusterScores, PositionScores, TrackScores


class _GroupMatch:
    """The one-to-one matching of the labeled groups of each frame, by decreasing overlap."""

    def __init__(self, alignment: Alignment, columns: tuple[str, str], min_size: int) -> None:
        self.true_groups = alignment.truth.index_groups(columns[0])
        self.found_groups = alignment.result.index_groups(columns[1])
        self.true_sizes, self.found_sizes = (
            np.bincount(groups[groups >= 0]) for groups in (self.true_groups, self.found_groups)
        )
        self.is_true_scored = self.true_sizes >= min_size
        self.is_found_scored = self.found_sizes >= min_size
        self.overlaps = count_overlaps(
            self.true_groups[alignment.true_rows], self.found_groups[alignment.found_rows]
        )
        true, found, counts = self.overlaps
        pairs = select_greedy_pairs(true, found, -counts)
        self.matches = true[pairs], found[pairs], counts[pairs]

    def compute_ratios(self, pairs: tuple[Ints, Ints, Ints]) -> dict[str, float]:
        """Return the precision, recall and F1 if the particles of `pairs` are correct."""
        true, found, counts = pairs
        precision = _compute_ratio(
            counts[self.is_found_scored[found]].sum(), self.found_sizes[self.is_found_scored].sum()
        )
        recall = _compute_ratio(
            counts[self.is_true_scored[true]].sum(), self.true_sizes[self.is_true_scored].sum()
        )
        return _combine_ratios(precision, recall)


def compute_position_scores(alignment: Alignment, offsets: Floats) -> PositionScores:
    """Return the scores of rows that were matched by position, with `offsets`."""
    count, true_count, found_count = len(offsets), len(alignment.truth), len(alignment.result)
    return PositionScores(
        **_combine_ratios(_compute_ratio(count, found_count), _compute_ratio(count, true_count)),
        rms_error=math.sqrt(_compute_ratio(np.square(offsets).sum(), count)),
        mean_offset_x=_compute_ratio(offsets[:, 0].sum(), count),
        mean_offset_y=_compute_ratio(offsets[:, 1].sum(), count),
        tolerance=float(alignment.tolerance),
        true_count=true_count,
        found_count=found_count,
        matched_count=count,
    )


def compute_cluster_scores(
    alignment: Alignment, columns: tuple[str, str], min_size: int
) -> ClusterScores:
    """Return the scores of the cluster labels in `columns` of the truth and of the result."""
    match = _GroupMatch(alignment, columns, min_size)
    membership = match.compute_ratios(match.overlaps)
    return ClusterScores(
        **match.compute_ratios(match.matches),
        adjusted_rand_index=_compute_mean_rand_index(alignment, match),
        membership_precision=membership["precision"],
        membership_recall=membership["recall"],
        true_count=int(match.is_true_scored.sum()),
        found_count=int(match.is_found_scored.sum()),
        truth_column=columns[0],
        result_column=columns[1],
    )


def compute_track_scores(
    alignment: Alignment, columns: tuple[str, str], min_size: int
) -> TrackScores:
    """Return the scores of the tracks in `columns` of the truth and of the result."""
    match = _GroupMatch(alignment, columns, min_size)
    true, found, _ = match.matches
    true_groups = _tabulate_groups(alignment.truth, columns[0], match.true_groups)
    found_groups = _tabulate_groups(alignment.result, columns[1], match.found_groups)
    true_groups["matched_track"][true] = found_groups["track"][found]
    found_groups["matched_track"][found] = true_groups["track"][true]
    recovered_count, true_count = _count_links(true_groups, match.is_true_scored)
    correct_count, found_count = _count_links(found_groups, match.is_found_scored)
    return TrackScores(
        **match.compute_ratios(match.matches),
        link_precision=_compute_ratio(correct_count, found_count),
        link_recall=_compute_ratio(recovered_count, true_count),
        true_link_count=true_count,
        found_link_count=found_count,
        truth_column=columns[0],
        result_column=columns[1],
    )


def _tabulate_groups(table: ParticleTable, column: str, groups: Ints) -> dict[str, Ints]:
    """Return the frame and the track of each group, none of which is matched yet."""
    labeled_rows = np.flatnonzero(groups >= 0)
    rows = np.empty(groups.max(initial=-1) + 1, np.int64)
    rows[groups[labeled_rows]] = labeled_rows
    columns = {"frame": table.frames[rows], "track": table.labels[column][rows]}
    return columns | {"matched_track": np.full(len(rows), BACKGROUND_LABEL)}


def _count_links(groups: dict[str, Ints], is_scored: Bools) -> tuple[int, int]:
    """Return the number of links between scored groups that keep their matched track, and all."""
    order = np.lexsort((groups["frame"], groups["track"]))
    tracks, matched = groups["track"][order], groups["matched_track"][order]
    is_scored = is_scored[order]
    is_link = (tracks[1:] == tracks[:-1]) & is_scored[1:] & is_scored[:-1]
    is_kept = (matched[1:] == matched[:-1]) & (matched[1:] != BACKGROUND_LABEL)
    return int(np.count_nonzero(is_link & is_kept)), int(np.count_nonzero(is_link))


def _compute_mean_rand_index(alignment: Alignment, match: _GroupMatch) -> float:
    """Return the mean over frames. A row of only one table is background in the other."""
    true_labels, found_labels = (
        np.where(np.append(is_scored, False)[groups], groups, BACKGROUND_LABEL)
        for groups, is_scored in (
            (match.true_groups, match.is_true_scored),
            (match.found_groups, match.is_found_scored),
        )
    )
    matched_labels = np.full(len(true_labels), BACKGROUND_LABEL)
    matched_labels[alignment.true_rows] = found_labels[alignment.found_rows]
    is_extra = np.ones(len(found_labels), bool)
    is_extra[alignment.found_rows] = False
    frames = np.concatenate([alignment.truth.frames, alignment.result.frames[is_extra]])
    true_labels = np.append(true_labels, np.full(is_extra.sum(), BACKGROUND_LABEL))
    found_labels = np.append(matched_labels, found_labels[is_extra])
    frame_rows = ParticleTable("", frames, None, {}).rows_by_frame.values()
    return float(
        np.mean([compute_adjusted_rand_index(true_labels[r], found_labels[r]) for r in frame_rows])
    )


def _combine_ratios(precision: float, recall: float) -> dict[str, float]:
    f1 = 0.0 if 0 in (precision, recall) else 2 * precision * recall / (precision + recall)
    return {"precision": precision, "recall": recall, "f1": f1}


def _compute_ratio(numerator: SupportsFloat, denominator: SupportsFloat) -> float:
    return float(numerator) / float(denominator) if denominator else math.nan
