"""The mean squared displacement and the self-intermediate scattering function."""

import functools

import numpy as np
from scipy import special

from quasi2d.analysis.dynamics.gram import GramWindow
from quasi2d.analysis.dynamics.jackknife import (
    TIME_BLOCK_COUNT,
    JackknifeResult,
    get_time_block,
    run_jackknife,
)
from quasi2d.analysis.dynamics.lags import LagBuffer, find_decay_time
from quasi2d.analysis.dynamics.tracks import PHASE_COUNT, TILE_COUNT, UnwrappedFrame, select_phase
from quasi2d.analysis.kernels.dynamics.motion import BESSEL_SAMPLES_PER_UNIT, add_displacements
from quasi2d.analysis.statistics import Estimate
from quasi2d.core.arrays import Floats

BESSEL_TABLE_RANGE = 1024
COUNT, SQUARE, SCATTERING = range(3)


@functools.cache
def _tabulate_bessel() -> Floats:
    samples = np.arange(BESSEL_TABLE_RANGE * BESSEL_SAMPLES_PER_UNIT)
    return special.j0(samples / BESSEL_SAMPLES_PER_UNIT)


class DisplacementSums:
    """Sums over the displacements at the lags of `buffer`, by the phase at the time origin.

    `is_msd_only` promises frames without phases and no scattering function, which is much faster.
    """

    def __init__(
        self, buffer: LagBuffer[UnwrappedFrame], frame_count: int, *, is_msd_only: bool = False
    ) -> None:
        self._is_msd_only = is_msd_only
        self._window: GramWindow | None = None
        self._buffer, self._frame_count = buffer, frame_count
        self.lags = np.array(buffer.lags, float)
        self._sums = np.zeros((TIME_BLOCK_COUNT, len(self.lags), TILE_COUNT * PHASE_COUNT, 3))

    def add(self, clock: int, frame: UnwrappedFrame, wavenumber: float) -> UnwrappedFrame | None:
        """Add the displacements that end in `frame`. Return the origin of lag 1, if there is one.

        A `wavenumber` of 0 skips the scattering function.
        """
        origins, table = self._buffer.add(clock, frame), _tabulate_bessel()
        previous = origins[0][1] if origins and self._buffer.lags[origins[0][0]] == 1 else None
        if self._is_msd_only:
            self._window = self._window or GramWindow(
                frame, self.lags, self._sums, self._frame_count
            )
            origins = self._window.add_frame(frame, origins)
        for lag_index, origin in origins:
            block = get_time_block(origin.index, self._frame_count)
            origin_rows, rows = frame.match_origin(origin)
            add_displacements(
                origin.get_positions(origin_rows),
                frame.get_positions(rows),
                origin.categories[origin_rows],
                wavenumber,
                table,
                self._sums[block, lag_index],
            )
        return previous

    def count_displacements(self, phase: str) -> Floats:
        """Return the number of displacements per lag."""
        return np.asarray(self._select(phase)[..., COUNT].sum(axis=(0, 1)))

    def estimate_mean(self, phase: str, column: int) -> JackknifeResult:
        """Return the mean of `column`, `SQUARE` or `SCATTERING`, per lag."""
        return run_jackknife(self._select(phase), lambda sums: sums[..., column] / sums[..., COUNT])

    def estimate_relaxation_time(self, phase: str) -> Estimate | None:
        """Return the lag at which the scattering function falls to 1/e."""
        has_data = self.count_displacements(phase) > 0
        if not has_data.any():
            return None
        lags = self.lags[has_data]
        return run_jackknife(
            self._select(phase)[:, :, has_data],
            lambda sums: find_decay_time(lags, sums[..., SCATTERING] / sums[..., COUNT]),
        ).to_positive_estimate()

    def _select(self, phase: str) -> Floats:
        """Return the sums of `phase`, shape (time blocks, tiles, lags, 3)."""
        if self._window:
            self._window.flush()
        return select_phase(self._sums.swapaxes(1, 2), phase)
