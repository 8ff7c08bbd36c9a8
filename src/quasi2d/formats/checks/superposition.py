"""Detection of a frame that is really several frames, or several detections of each particle."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from quasi2d.core.arrays import Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame
from quasi2d.formats.checks.spacing import (
    MAX_CLOSE_FRACTION,
    WINDOW_SIZE,
    compute_close_fraction,
    find_nearest_distances,
    find_neighbor_distances,
    get_points,
    select_bounded,
    select_window,
)

_MIN_POINT_COUNT = 16
_MIN_OVERLAP_COUNT = 8
_MIN_PREFIX_LENGTH = 100
"""Random points are as regular as `_has_regular_prefix` requires with a probability of 1e-6."""
_MAX_TESTED_ROWS = 100_000
_MAX_TESTED_GROUPS = 40


def reject_superposition(frame: Frame, source_name: str, *, is_only_frame: bool) -> None:
    """Raise `InputError` if `frame` contains its particles several times."""
    if evidence := find_superposition(get_points(frame), is_only_frame=is_only_frame):
        raise InputError(
            f"{source_name}, frame {frame.number}: {evidence}. It appears to contain double "
            "detections of its particles, or several frames or runs. Remove the duplicates, or "
            "label the frames and set `columns` to frame=NAME. If the particles really overlap, "
            "pass `allow_overlap=True`."
        )


def find_superposition(points: Floats, *, is_only_frame: bool) -> str | None:
    """Return the evidence that `points` contain their particles several times, or None.

    A source with a single frame can hide any number of frames, so it is tested on more rows.
    """
    window = select_window(points)
    if len(window) < _MIN_POINT_COUNT:
        return None
    distances = find_neighbor_distances(window, window, len(window) // 4 + 1)[:, 1:]
    # Larger groups with an excluded volume are real aggregates.
    is_irregular = compute_close_fraction(distances[:, 0]) > MAX_CLOSE_FRACTION
    if evidence := _find_tight_groups(distances if is_irregular else distances[:, :3]):
        return evidence
    if not is_irregular:
        return None
    if is_only_frame and len(points) > WINDOW_SIZE:
        rows = np.random.default_rng(0).choice(len(points), min(len(points), 300), replace=False)
        sample = select_window(points[rows], len(rows))
        if len(sample) >= _MIN_POINT_COUNT and (
            evidence := _find_tight_groups(
                find_neighbor_distances(sample, sample, len(sample) // 4 + 1)[:, 1:]
            )
        ):
            return evidence
        if _has_regular_prefix(points[:_MAX_TESTED_ROWS]):
            return "the later rows overlap the first rows, which do not overlap each other"
    if _has_regular_prefix(window):
        return "the later rows overlap the first rows, which do not overlap each other"
    if is_only_frame and (period := _find_row_period(points)):
        return f"the positions nearly repeat every {period} rows"
    return None


def _find_tight_groups(distances: Floats) -> str | None:
    """Describe the points whose sorted neighbor `distances` jump, if there are too many.

    For random points, a jump by 4 has a probability of 7%, and one by 10 of 1%.
    """
    jumps = distances[:, 1:] / np.maximum(distances[:, :-1], 1e-150)
    largest_jumps = jumps.max(axis=1)
    if not (
        np.mean(largest_jumps >= 4) > 0.5
        or (len(jumps) >= 3 * _MIN_POINT_COUNT and np.mean(largest_jumps >= 10) > 0.2)
    ):
        return None
    rows = np.flatnonzero(largest_jumps >= 4)
    ranks = jumps[rows].argmax(axis=1)
    return (
        f"{len(rows) / len(jumps):.0%} of the positions form groups "
        f"{np.median(distances[rows, ranks]):.2g} wide and "
        f"{np.median(distances[rows, ranks + 1]):.2g} apart"
    )


def _has_regular_prefix(points: Floats) -> bool:
    """Return whether some leading rows have an excluded volume that the other rows enter."""
    length = _MIN_PREFIX_LENGTH
    while 2 * length <= len(points):
        prefix = select_window(points[:length])
        distances = find_nearest_distances(prefix)
        spacing = np.median(distances) if len(prefix) >= _MIN_PREFIX_LENGTH else 0
        if spacing and np.mean(distances < 0.7 * spacing) <= 0.02:
            nearest = find_neighbor_distances(points[length:], prefix, 1)
            if np.mean((nearest > 0) & (nearest < 0.4 * spacing)) > 0.25:
                return True
        length += length // 2 if length < 400 else length
    return False


def _find_row_period(points: Floats) -> int | None:
    """Return the row count of superimposed frames too small for `_has_regular_prefix`."""
    rows = points[: 4 * _MIN_PREFIX_LENGTH]
    lags = range(1, min(_MIN_PREFIX_LENGTH, len(rows) // 2) + 1)
    distances = np.array([np.abs(rows[lag:] - rows[:-lag]).mean() for lag in lags])
    period = int(distances.argmin()) + 1
    return period if period > 2 and distances.min() < 0.3 * distances[: period - 1].min() else None


def has_single_spacing(points: Floats) -> bool:
    """Return whether the three nearest neighbors are about equally far, as in one dense frame."""
    if len(window := select_window(select_bounded(points))) < 4:
        return True
    distances = find_neighbor_distances(window, window, 4)
    return compute_close_fraction(distances[:, 1]) <= MAX_CLOSE_FRACTION and bool(
        np.median(distances[:, 1]) > 0.65 * np.median(distances[:, 3])
    )


def split_groups(points: Floats, labels: Ints) -> list[Floats]:
    """Return the bounded `points` of each of the first labels that has at least two."""
    first_labels = np.flatnonzero(np.bincount(labels) > 1)[:_MAX_TESTED_GROUPS]
    groups = (select_bounded(points[labels == label]) for label in first_labels)
    return [group for group in groups if len(group) > 1]


def are_superimposed(groups: Sequence[Floats]) -> bool:
    """Return whether consecutive `groups` overlap each other far more than themselves.

    Groups within one frame, such as particle types, overlap equally often within and between.
    """
    within_count = between_count = point_count = 0.0
    for first, second in pairwise(groups):
        first, second = select_window(first, 20_000), select_window(second, 20_000)
        if min(len(first), len(second)) < 2:
            continue
        distances = np.concatenate([find_nearest_distances(first), find_nearest_distances(second)])
        cutoff = np.median(distances) / 2
        within_count += np.sum(distances < cutoff) / 2
        between_count += np.sum(find_neighbor_distances(first, second, 1) < cutoff)
        if (point_count := point_count + min(len(first), len(second))) > WINDOW_SIZE:
            break
    return between_count > max(_MIN_OVERLAP_COUNT * (within_count + 1), 0.3 * point_count)


def are_layers(groups: Sequence[Floats]) -> bool:
    """Return whether `groups`, each of shape (n, 3), are stacked about one spacing apart in z."""
    if len(groups) < 2:
        return False
    spacing = find_nearest_distances(select_window(groups[0][:, :2]))
    quantiles = np.array([np.quantile(group[:, 2], [0.1, 0.5, 0.9]) for group in groups])
    low, median, high = quantiles[quantiles[:, 1].argsort()].T
    if not (len(spacing) and (low[1:] > high[:-1]).all()):
        return False
    gaps = np.diff(median) / np.median(spacing)
    return bool(((gaps > 0.4) & (gaps < 1.5)).all())


def cover_same_region(groups: Sequence[Floats]) -> bool:
    """Return whether most consecutive `groups` have similar sizes and bounding boxes."""
    if len(groups) < 2:
        return False
    low = np.array([group[:, :2].min(axis=0) for group in groups])
    high = np.array([group[:, :2].max(axis=0) for group in groups])
    shared = np.minimum(high[1:], high[:-1]) - np.maximum(low[1:], low[:-1])
    total = np.maximum(high[1:], high[:-1]) - np.minimum(low[1:], low[:-1])
    sizes = np.array([len(group) for group in groups])
    has_similar_size = np.abs(np.diff(sizes)) <= 0.2 * sizes[1:]
    return bool(np.mean((shared > 0.4 * total).all(axis=1) & has_similar_size) > 0.5)
