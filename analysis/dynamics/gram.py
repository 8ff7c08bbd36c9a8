"""Squared displacements of a fixed set of particles at many lags, by matrix products."""

from bisect import bisect_right
from itertools import pairwise

import numpy as np

from quasi2d.analysis.dynamics.jackknife import TIME_BLOCK_COUNT
from quasi2d.analysis.dynamics.tracks import UnwrappedFrame
from quasi2d.core.arrays import Floats, Ints

type Origins = list[tuple[int, UnwrappedFrame]]

BATCH_SIZE = 64
MAX_WINDOW_PARTICLES = 20_000_000
# A product costs about this many times less per pair of frames than a loop over the particles.
PRODUCT_SPEEDUP = 10


class GramWindow:
    """Adds Σ|a − b|² = Σ|a|² + Σ|b|² − 2 Σ a·b to `sums`, a batch of frames at a time.

    It accepts the frames that have the particles of `first`, whose categories must not change.
    `sums` has the shape (time blocks, lags, categories, ≥ 2), with the count and Σ|a − b|² first.
    """

    def __init__(self, first: UnwrappedFrame, lags: Floats, sums: Floats, frame_count: int) -> None:
        self._ids, self._sums, self._frame_count = first.ids, sums, frame_count
        self._order = np.argsort(first.categories, kind="stable")
        self._bounds = np.searchsorted(first.categories[self._order], range(sums.shape[2] + 1))
        # Positions relative to the first frame limit the cancellation.
        self._reference = first.get_positions(self._order)
        is_worthwhile = lags <= PRODUCT_SPEEDUP * np.arange(1, len(lags) + 1)
        fits = (lags + BATCH_SIZE) * len(first.ids) <= MAX_WINDOW_PARTICLES
        self._max_lag = int(lags[is_worthwhile & fits].max(initial=0))
        batch_count = -(-self._max_lag // BATCH_SIZE) + 1 if self._max_lag else 0
        self._window = np.zeros((batch_count * BATCH_SIZE, len(first.ids), 2))
        self._norms = np.zeros((sums.shape[2], len(self._window)))
        self._batch = 0
        self._pairs: list[Ints] = []

    def add_frame(self, frame: UnwrappedFrame, origins: Origins) -> Origins:
        """Queue the displacements from `origins`, and return the origins outside the window."""
        if frame.ids is not self._ids or not self._max_lag:
            return origins
        if frame.index // BATCH_SIZE != self._batch:
            self.flush()
            self._batch = frame.index // BATCH_SIZE
        row = self._window[frame.index % len(self._window)]
        frame.positions.take(self._order, 0, out=row, mode="clip")  # "raise" copies `out`
        row -= self._reference
        origin_indices = [origin.index for _, origin in origins]
        count = bisect_right(origin_indices, self._max_lag, key=lambda index: frame.index - index)
        lag_indices = [lag_index for lag_index, _ in origins[:count]]
        self._pairs.append(
            np.array([origin_indices[:count], [frame.index] * count, lag_indices], np.int64)
        )
        return origins[count:]

    def flush(self) -> None:
        """Add the queued displacements to the sums."""
        if not self._pairs:
            return
        origins, frames, lag_indices = np.hstack(self._pairs)
        self._pairs.clear()
        _, lag_count, _, _ = self._sums.shape
        bins = origins * TIME_BLOCK_COUNT // self._frame_count * lag_count + lag_indices

        def sum_by_bin(weights: Floats | None) -> Floats:
            totals = np.bincount(bins, weights, TIME_BLOCK_COUNT * lag_count)
            return totals.reshape(TIME_BLOCK_COUNT, lag_count).astype(np.float64)

        size = len(self._window)
        origins, frames, start = origins % size, frames % size, self._batch * BATCH_SIZE % size
        stop = frames.max(initial=start) + 1
        window = self._window[: max(origins.max(initial=0) + 1, stop)]
        pair_counts = sum_by_bin(None)
        for category, (low, high) in enumerate(pairwise(self._bounds)):
            if low == high:
                continue
            rows, norms = window[:, low:high].reshape(len(window), -1), self._norms[category]
            products = rows @ rows[start:stop].T
            norms[start:stop] = products[start:stop].diagonal()
            squares = norms[origins] + norms[frames] - 2 * products[origins, frames - start]
            self._sums[:, :, category, 0] += (high - low) * pair_counts
            self._sums[:, :, category, 1] += sum_by_bin(squares.clip(0))
