"""The time correlation of the long-wavelength Fourier modes of |Q|, and its relaxation time."""

import numpy as np

from quasi2d.analysis.dynamics.fourier import get_cell_vectors
from quasi2d.analysis.dynamics.jackknife import (
    TIME_BLOCK_COUNT,
    JackknifeResult,
    get_time_block,
    run_jackknife,
)
from quasi2d.analysis.dynamics.lags import LagBuffer, find_decay_time, select_sparse_lags
from quasi2d.analysis.dynamics.summary import OrderRelaxation
from quasi2d.analysis.kernels.dynamics.fourier import bin_values
from quasi2d.analysis.structure.order import BondOrder
from quasi2d.core.arrays import Floats
from quasi2d.core.frames import Frame

# Shell n holds the wave vectors nearest to n·2π/L, where L is the cell's longer side.
SHELL_COUNT = 6
# Rounding positions to this grid adds under 1% of uncorrelated power to the highest shell.
GRID_SIZE = 128
BUFFER_CAPACITY = 8
MIN_FRAME_COUNT = 8
MIN_RUN_IN_RELAXATION_TIMES = 20
MIN_RUN_IN_LAGS = 4
# A smaller variance of a mode is rounding noise.
MIN_VARIANCE = 1e-8


class OrderModeSums:
    """Sums for C(t) = 1 − ⟨|a(t₀ + t) − a(t₀)|²⟩ / (2 Var a) of the modes a in the cell of `frame`.

    A static pattern, such as the lower order along a wall, contributes to neither term.
    """

    def __init__(self, frame: Frame, spacing: float, frame_count: int, stride: int) -> None:
        self._frame_count = frame_count
        self._inverse = np.linalg.inv(get_cell_vectors(frame.positions, frame.box, spacing))
        i, j = np.mgrid[-SHELL_COUNT : SHELL_COUNT + 1, : SHELL_COUNT + 1]
        waves = np.stack([i, j], axis=-1) @ self._inverse.T
        # So few modes are faster as two matrix products than as an FFT.
        self._row_waves = np.exp(-2j * np.pi * i[:, :1] * np.arange(GRID_SIZE) / GRID_SIZE)
        self._column_waves = self._row_waves[SHELL_COUNT:].T.copy().view(np.float64)
        magnitudes = np.linalg.norm(waves, axis=-1)
        shells = np.rint(magnitudes / magnitudes[magnitudes > 0].min())
        self._is_used = ((j > 0) | (i > 0)) & (shells <= SHELL_COUNT)
        is_member = shells[self._is_used, None] == np.arange(1, SHELL_COUNT + 1)
        self._shell_weights = is_member / is_member.sum(axis=0)
        self._wavenumbers = 2 * np.pi * spacing * magnitudes[self._is_used] @ self._shell_weights

        lags = select_sparse_lags(frame_count // MIN_RUN_IN_LAGS + 1)
        self._buffer = LagBuffer[tuple[int, Floats]](lags, stride, BUFFER_CAPACITY)
        mode_count = len(is_member)
        self._frame_counts = np.zeros(TIME_BLOCK_COUNT)
        self._mode_sums, self._square_sums = np.zeros((2, TIME_BLOCK_COUNT, 2, mode_count))
        self._pair_counts = np.zeros((TIME_BLOCK_COUNT, len(lags)))
        self._difference_sums = np.zeros((TIME_BLOCK_COUNT, len(lags), 2, mode_count))

    def add(self, index: int, frame: Frame, order: BondOrder) -> None:
        """Add the modes of |Q| − ⟨|Q|⟩ in the frame at `index`."""
        positions = np.ascontiguousarray(frame.positions, np.float64)
        grid = bin_values(positions, self._inverse, order.magnitude - order.mean, GRID_SIZE)
        modes = (self._row_waves @ (grid @ self._column_waves).view(np.complex128))[self._is_used]
        parts = np.array([modes.real, modes.imag], np.float64)
        block = get_time_block(index, self._frame_count)
        self._frame_counts[block] += 1
        self._mode_sums[block] += parts
        self._square_sums[block] += parts**2
        for lag_index, (origin_block, origin) in self._buffer.add(frame.clock, (block, parts)):
            self._pair_counts[origin_block, lag_index] += 1
            self._difference_sums[origin_block, lag_index] += np.square(origin - parts)

    def summarize(self) -> OrderRelaxation | None:
        """Return the correlation and the relaxation times, or None without a correlation."""
        has_pairs = self._pair_counts.any(axis=0)
        if not has_pairs.any():
            return None
        lags = np.array(self._buffer.lags, float)[has_pairs]
        # Each block's indicator is its "sum", so that a statistic receives the blocks to include.
        blocks = np.eye(TIME_BLOCK_COUNT)[:, None]
        correlation = run_jackknife(
            blocks, lambda weights: self._compute_correlation(weights)[..., 0, has_pairs]
        )
        curve = correlation.to_curve(lags, self._pair_counts.sum(axis=0)[has_pairs])
        times = run_jackknife(
            blocks,
            lambda weights: find_decay_time(
                lags, self._compute_correlation(weights)[..., has_pairs]
            ),
        )
        frame_count = self._frame_counts.sum()
        is_resolved = times.values <= frame_count / MIN_RUN_IN_RELAXATION_TIMES
        times = JackknifeResult(
            np.where(is_resolved, times.values, np.nan), times.errors, times.half_widths
        )
        if not len(curve):
            return None
        return OrderRelaxation(
            wavenumber=float(self._wavenumbers[0]),
            correlation=curve,
            time=times.to_positive_estimate(0),
            times=times.to_curve(self._wavenumbers, frame_count),
        )

    def _compute_correlation(self, weights: Floats) -> Floats:
        """Return C, shape (..., shells, lags), over the blocks in `weights`, (..., blocks)."""

        def sum_blocks(sums: Floats) -> Floats:
            return np.tensordot(weights, sums, axes=1)

        counts = self._frame_counts[:, None, None]
        # Products of different blocks estimate the squared mean without the bias of its variance.
        squared_mean = (sum_blocks(self._mode_sums) ** 2 - sum_blocks(self._mode_sums**2)) / (
            sum_blocks(counts) ** 2 - sum_blocks(counts**2)
        )
        variance = sum_blocks(self._square_sums) / sum_blocks(counts) - squared_mean
        variance = variance.sum(axis=-2) @ self._shell_weights
        variance[variance < MIN_VARIANCE] = np.nan
        differences = sum_blocks(self._difference_sums).sum(axis=-2) @ self._shell_weights
        differences /= sum_blocks(self._pair_counts)[..., None]
        return np.asarray(1 - differences.swapaxes(-1, -2) / (2 * variance[..., None]))
