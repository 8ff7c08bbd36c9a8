"""Distinction between frames and particle paths, which are both arrays of shape (n, 2)."""

from collections.abc import Sequence

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.formats.checks.spacing import (
    find_nearest_distances,
    find_neighbor_distances,
    has_excluded_volume,
    select_bounded,
    select_window,
)

SAMPLE_ARRAY_COUNT = 256
"""`are_paths` needs only this many leading arrays."""
_SAMPLE_ROW_COUNT = 256
_MIN_REGULAR_COUNT = 30


def are_paths(arrays: Sequence[Floats]) -> bool:
    """Return whether each of `arrays`, shape (n, 2), is the path of a particle and not a frame."""
    arrays = [array for array in arrays[:SAMPLE_ARRAY_COUNT] if len(array)]
    samples = [
        select_bounded(array[:: 1 + len(array) // _SAMPLE_ROW_COUNT]) for array in arrays[:20]
    ]
    samples = [sample for sample in samples if len(sample) > 2]
    # A few points in a few frames can be disjoint by chance.
    if len(samples) < 3 or max(len(samples), len(samples[0])) < 8:
        return False
    # The bounding boxes of frames overlap; those of short paths do not.
    columns = [np.ascontiguousarray(sample.T) for sample in samples]  # much faster to reduce
    low = np.array([pair.min(axis=1) for pair in columns])
    high = np.array([pair.max(axis=1) for pair in columns])
    if ((low[1:] > high[:-1]) | (high[1:] < low[:-1])).any(axis=1).mean() > 0.5:
        return True
    row_count = min(_SAMPLE_ROW_COUNT, *map(len, arrays[:20]))
    stack = np.array([array[:row_count] for array in arrays[:20]])
    row_step, array_step = (_compute_median_step(stack, axis) for axis in (1, 0))
    if not row_step < 2 * array_step:  # the rows follow particles from array to array
        return False
    first = select_bounded(arrays[0])
    if row_step < array_step / 2 and len(first) > 7:
        return _is_curve(first[:_SAMPLE_ROW_COUNT]) or not has_excluded_volume(first)
    # Paths that are sampled too rarely to be continuous: only frames have an excluded volume.
    last_rows = select_window(select_bounded(np.array([array[-1] for array in arrays])))
    distances = find_nearest_distances(last_rows)
    return bool(
        len(distances) >= _MIN_REGULAR_COUNT
        and distances.min() > 0.7 * np.median(distances)
        and not has_excluded_volume(first)
    )


def _compute_median_step(stack: Floats, axis: int) -> float:
    with np.errstate(all="ignore"):
        differences = np.abs(np.diff(stack, axis=axis))
        steps = differences[..., 0] + differences[..., 1]
    steps = steps[np.isfinite(steps)]
    return float(np.median(steps)) if len(steps) else np.nan


def _is_curve(points: Floats) -> bool:
    """Return whether the sixth neighbor is as far as on a line (3 steps), not a lattice (1.4)."""
    distances = find_neighbor_distances(points, points, 7)
    return bool(np.median(distances[:, 6]) > 2.5 * np.median(distances[:, 1]))
