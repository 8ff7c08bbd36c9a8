"""The choice of lags and time origins, and the buffer that pairs each frame with its origins."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from quasi2d.core.arrays import Floats

# The deviation from a whole number of strides, in strides, that still counts as clock jitter.
MAX_JITTER = 0.25
# Keeps the sum of a tick and a lag within int64.
MAX_LAG = 2**60
DECAY_THRESHOLD = 1 / math.e


def select_sparse_lags(frame_count: int) -> list[int]:
    """Return 1, 2, 3, 4, 6, 8, 12, 16, … below `frame_count`."""
    lags = {factor << power for factor in (1, 3) for power in range(frame_count.bit_length())}
    return sorted(lag for lag in lags if lag < frame_count)


class LagBuffer[T]:
    """Keeps each item until the last lag of which it is a time origin (a multiple-tau scheme).

    Every frame is an origin of the lags up to `capacity`. For a longer lag, the origins are spaced
    by the smallest power of two that keeps at most `capacity` of them in memory.
    """

    def __init__(self, lags: Sequence[int], stride: int, capacity: int) -> None:
        self.lags, self._stride = lags, stride
        self._lags = np.array(lags, np.int64)
        self._origin_spacings = np.array(
            [1 << ((lag - 1) // capacity).bit_length() for lag in lags], np.int64
        )
        self._items_by_tick: dict[int, T] = {}
        self._ticks_by_expiry: defaultdict[int, list[int]] = defaultdict(list)
        self._clock: int | None = None
        self._tick = 0

    def add(self, clock: int, item: T) -> list[tuple[int, T]]:
        """Store the `item` of time `clock`, and return its origins, each with its lag's index."""
        self._advance(clock)
        items, origin_ticks = self._items_by_tick, self._tick - self._lags
        indices = np.flatnonzero((origin_ticks >= 0) & (origin_ticks % self._origin_spacings == 0))
        origins = [
            (index, items[tick])
            for index, tick in zip(indices.tolist(), origin_ticks[indices].tolist(), strict=True)
            if tick in items
        ]
        self._release_items(self._tick)
        if lifetime := int(self._lags[self._tick % self._origin_spacings == 0].max(initial=0)):
            items[self._tick] = item
            self._ticks_by_expiry[self._tick + lifetime].append(self._tick)
        return origins

    def _release_items(self, expiry: int) -> None:
        for tick in self._ticks_by_expiry.pop(expiry, []):
            del self._items_by_tick[tick]

    def _advance(self, clock: int) -> None:
        """Count the strides up to `clock`. Restart if they are not a positive whole number."""
        strides = 0 if self._clock is None else (clock - self._clock) / self._stride
        self._clock, tick_count = clock, round(strides)
        if (
            tick_count < 1
            or abs(strides - tick_count) > MAX_JITTER
            or self._tick + strides > MAX_LAG
        ):
            self._items_by_tick.clear()
            self._ticks_by_expiry.clear()
            self._tick = 0
            return
        self._tick += tick_count
        if tick_count > 1:
            for expiry in [tick for tick in self._ticks_by_expiry if tick < self._tick]:
                self._release_items(expiry)


def find_decay_time(lags: Floats, correlation: Floats) -> Floats:
    """Return the lag at which `correlation`, shape (..., lags), first falls below 1/e.

    The result is NaN if it does so before the first lag, or never. The interpolation is linear in
    the logarithm of the correlation, which is exact for an exponential.
    """
    after = (correlation < DECAY_THRESHOLD).argmax(axis=-1)
    before = np.maximum(after - 1, 0)
    upper, lower = (
        np.log(np.maximum(np.take_along_axis(correlation, index[..., None], -1)[..., 0], 0.01))
        for index in (before, after)
    )
    fraction = (upper + 1) / np.where(after > 0, upper - lower, np.nan)
    return np.asarray(lags[before] + fraction * (lags[after] - lags[before]))
