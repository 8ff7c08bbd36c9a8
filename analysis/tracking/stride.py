"""The regular interval between frames, which distinguishes consecutive frames from gaps."""

from collections import Counter
from collections.abc import Iterable


def find_stride(intervals: Iterable[int]) -> int:
    """Return the shortest positive interval that recurs, or else the shortest, or else 1.

    Dropped frames lengthen intervals, and a last frame saved off schedule shortens one.
    """
    counts = Counter(interval for interval in intervals if interval > 0)
    recurring = [interval for interval, count in counts.items() if count > 1]
    return min(recurring or counts, default=1)


def is_one_stride(interval: int, stride: int) -> bool:
    """Return whether `interval` is within half of `stride` of it, which allows for clock jitter."""
    return abs(interval - stride) < stride / 2
