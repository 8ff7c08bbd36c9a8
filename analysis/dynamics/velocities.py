"""The distribution of the horizontal velocity components, and its kurtosis."""

import numpy as np

from quasi2d.analysis.dynamics.jackknife import TIME_BLOCK_COUNT, run_jackknife
from quasi2d.analysis.dynamics.tracks import PHASE_COUNT, TILE_COUNT, Categories, select_phase
from quasi2d.analysis.kernels.dynamics.motion import (
    SPEED_BIN_COUNT,
    SPEED_BIN_SHIFT,
    add_velocities,
)
from quasi2d.analysis.statistics import Curve, Estimate
from quasi2d.core.arrays import Floats

# In units of the rms velocity.
MIN_BIN_WIDTH = 0.2
MIN_COUNT_PER_BIN = 5


class VelocitySums:
    """Moments and a histogram. Its bins are logarithmic, so the scale need not be known."""

    def __init__(self) -> None:
        shape = (TIME_BLOCK_COUNT, TILE_COUNT * PHASE_COUNT)
        self._moments, self._histogram = np.zeros((*shape, 3)), np.zeros((*shape, SPEED_BIN_COUNT))

    def add(self, time_block: int, velocities: Floats, categories: Categories) -> None:
        """Add `velocities`, shape (n, 2) or (n, 3), relative to their mean."""
        velocities = np.ascontiguousarray(velocities, np.float64)
        add_velocities(
            velocities, categories, self._moments[time_block], self._histogram[time_block]
        )

    def estimate_moments(self, phase: str) -> tuple[Estimate | None, Estimate | None]:
        """Return the rms velocity and the kurtosis."""

        def compute_moments(sums: Floats) -> Floats:
            count, second, fourth = np.moveaxis(sums, -1, 0)
            return np.stack([np.sqrt(second / count), fourth * count / second**2], axis=-1)

        result = run_jackknife(select_phase(self._moments, phase), compute_moments)
        kurtosis = result.to_positive_estimate(1)
        return result.to_positive_estimate(0), kurtosis and kurtosis.clip(1)

    def estimate_distribution(self, phase: str, rms_velocity: float) -> Curve:
        """Return the density of v/σ against |v|/σ, without the sparse bins."""
        occupied = np.flatnonzero(self._histogram.any(axis=(0, 1)))
        bins = np.arange(occupied[0], occupied[-1] + 2, dtype=np.uint32)
        edges = (bins << SPEED_BIN_SHIFT).view(np.float32).astype(float) / rms_velocity
        edges[0] = 0
        starts = [0]
        for index in range(1, len(edges) - 1):
            if edges[index] - edges[starts[-1]] >= MIN_BIN_WIDTH:
                starts.append(index)
        histogram = select_phase(self._histogram[..., bins[0] : bins[-1]], phase)
        histogram = np.add.reduceat(histogram, starts, axis=-1)
        edges = edges[[*starts, -1]]
        result = run_jackknife(
            histogram, lambda sums: sums / sums.sum(axis=-1, keepdims=True) / (2 * np.diff(edges))
        )
        counts = histogram.sum(axis=(0, 1))
        centers = (edges[1:] + edges[:-1]) / 2
        return result.to_curve(centers, np.where(counts >= MIN_COUNT_PER_BIN, counts, np.nan))
