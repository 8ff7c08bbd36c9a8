"""Inference of frame numbers from times or names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from quasi2d.core.arrays import Floats, Ints

_MIN_ROUNDED_INTERVALS = 4
_NUMBER_PATTERN = re.compile(r"([0-9]{1,15}(?:\.[0-9]+(?![0-9]|\.[0-9]))?)")


@dataclass(frozen=True, slots=True, eq=False)
class FrameNumbering:
    """The frame numbers assigned to a sequence of labels.

    Attributes
    ----------
    numbers
        Frame number of each label, shape (labels,).
    names
        Label of each frame number, if the labels are text.
    are_snapshots
        The labels have no common numeric sequence.
    frames_per_second
        The increase of the numbers per second, if the labels are times with a unit.
    """

    numbers: Ints
    names: dict[int, str] = field(default_factory=dict)
    are_snapshots: bool = False
    frames_per_second: float | None = None


def are_integers(values: Floats) -> bool:
    """Return whether all `values` are exactly representable integers."""
    return bool(np.all((values == np.round(values)) & (np.abs(values) < 2**53)))


def infer_numbers_from_times(times: Floats) -> Ints:
    """Return frame numbers from 0, in units of the median interval between `times`."""
    unique_times, inverse = np.unique(times, return_inverse=True)
    half_intervals = np.diff(unique_times / 2)  # halved to avoid overflow
    if _are_uniform_before_rounding(unique_times):
        return inverse.astype(np.int64)
    if are_integers(unique_times) and (len(unique_times) < 2 or half_intervals.min() == 0.5):
        return times.astype(np.int64)  # already frame numbers
    median = np.quantile(half_intervals, 0.5, method="lower") if len(half_intervals) else 1.0
    with np.errstate(all="ignore"):
        # Rounded times alternate between two intervals, as in 2, 3, 2, 3 for 2.5.
        ratios = half_intervals / median
        single_ratios = ratios[(ratios > 0.65) & (ratios < 1.55)]
        ratios /= single_ratios.mean() if len(single_ratios) else 1
        increments = np.fmin(np.fmax(np.round(ratios), 1), 2**31)
    return np.concatenate([[0], np.cumsum(increments)]).astype(np.int64)[inverse]


def _are_uniform_before_rounding(times: Floats) -> bool:
    """Return whether sorted `times` have two intervals, yet stay within one tick of a line.

    That tells 1, 2, 1, 1, 2, … (700 frames per second in milliseconds) from dropped frames.
    """
    if len(times) < 2 * _MIN_ROUNDED_INTERVALS or not np.abs(times).max() < 1e150:
        return False
    intervals = np.diff(times)
    tick = np.ptp(intervals)
    is_long = intervals > intervals.min() + tick / 2
    if (
        tick > 1.01 * intervals.min()
        or min(is_long.sum(), (~is_long).sum()) < _MIN_ROUNDED_INTERVALS
    ):
        return False
    offsets = np.arange(len(times)) - (len(times) - 1) / 2
    slope = offsets @ (times - times[0]) / (offsets @ offsets)
    return bool(np.ptp(times - times[0] - slope * offsets) <= 1.1 * tick)


def infer_numbers_from_sequence(values: Floats) -> Ints:
    """Return `values` if they are plausible frame numbers, otherwise treat them as times."""
    if are_integers(values) and not _are_uniform_before_rounding(np.unique(values)):
        intervals = np.diff(np.unique(values))
        # Large uneven intervals are rounded times (0, 33, 67 ms); small ones are dropped frames.
        if not len(intervals) or intervals.min() < 8 or not np.any(intervals % intervals.min()):
            return values.astype(np.int64)
    return infer_numbers_from_times(values)


def infer_numbering_from_names(names: Sequence[str]) -> FrameNumbering:
    """Number distinct `names` by the one number that varies, otherwise in natural sort order."""
    token_lists = [_NUMBER_PATTERN.split(name) for name in names]  # odd tokens are numbers
    templates = {tuple(text.casefold() for text in tokens[::2]) for tokens in token_lists}
    if len(templates) == 1 and len(token_lists[0]) > 1:
        values = np.array([[float(digits) for digits in tokens[1::2]] for tokens in token_lists])
        varying_fields = np.flatnonzero(np.any(values != values[0], axis=0))
        sequence = values[:, varying_fields[0] if len(varying_fields) else -1]
        if len(varying_fields) <= 1 and len(np.unique(sequence)) == len(names):
            numbers = infer_numbers_from_sequence(sequence)
            return FrameNumbering(numbers, dict(zip(numbers.tolist(), names, strict=True)))
    sort_keys = [
        [float(token) if index % 2 else token.casefold() for index, token in enumerate(tokens)]
        for tokens in token_lists
    ]
    order = sorted(range(len(names)), key=lambda index: (sort_keys[index], names[index]))
    sorted_names = dict(enumerate(names[index] for index in order))
    return FrameNumbering(np.argsort(order), sorted_names, are_snapshots=len(names) > 1)
