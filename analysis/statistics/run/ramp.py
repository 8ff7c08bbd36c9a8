"""A run in which Γ changes: the order on its rising and falling branches, and the loop between."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate
from quasi2d.analysis.statistics.inference.regression import get_t_quantile
from quasi2d.analysis.statistics.inference.time_series import correlation_time
from quasi2d.core.arrays import Bools, Floats, Ints

RAMP_COLUMNS = ("crystal_fraction", "mean_order")
MAX_BIN_COUNT = 20
MIN_FRAMES_PER_BIN = 5
MIN_RESIDUAL_COUNT = 6


@dataclass(frozen=True, slots=True)
class HysteresisLoop:
    """An order parameter m against Γ, averaged in bins of Γ.

    Attributes
    ----------
    rising, falling
        The branches. One is empty if Γ never moves in that direction.
    area
        ∫(m_falling − m_rising) dΓ over the range of both branches, which is positive if the order
        lags behind Γ. Its interval covers the noise along this run, but not the variation of
        nucleation between runs. None without two branches, or with too few frames.
    """

    rising: Curve
    falling: Curve
    area: Estimate | None


@dataclass(frozen=True, slots=True)
class RampStatistics:
    """The statistics of a run in which Γ changes.

    Attributes
    ----------
    turning_points
        Γ in the first frame, at each change of direction, and in the last frame.
    loops
        The branches of `crystal_fraction` and `mean_order`, by column name.
    """

    turning_points: tuple[float, ...]
    loops: dict[str, HysteresisLoop]


def measure_ramp(gamma: ArrayLike, series: Mapping[str, Floats]) -> RampStatistics | None:
    """Split a run into its rising and falling branches.

    A frame belongs to the direction of the latest change of Γ. Repeated passes are averaged.

    Parameters
    ----------
    gamma
        Γ in each frame, shape (frames,).
    series
        Values per frame by column name. Those in `RAMP_COLUMNS` are measured.

    Returns
    -------
    RampStatistics or None
        None if `gamma` is constant, or unknown in any frame.
    """
    gamma = np.asarray(gamma, dtype=float)
    changes = np.flatnonzero(np.diff(gamma)) + 1
    if not len(changes) or not np.isfinite(gamma).all():
        return None
    is_increase = gamma[changes] > gamma[changes - 1]
    latest_changes = (np.searchsorted(changes, np.arange(len(gamma)), side="right") - 1).clip(0)
    is_rising = is_increase[latest_changes]
    turns = np.flatnonzero(np.diff(is_rising))
    loops = {
        name: _measure_loop(gamma, series[name], is_rising)
        for name in RAMP_COLUMNS
        if name in series
    }
    return RampStatistics(tuple(gamma[[0, *turns, -1]].tolist()), loops)


def find_first_crossing(branch: Curve, level: float, *, is_rising: bool) -> float | None:
    """Return the interpolated Γ at which `branch` first crosses `level`, or None.

    A rising branch must cross upward as Γ rises, and a falling one downward as Γ falls.
    """
    x, y = np.array(branch.x), np.array(branch.y)
    crossings = np.flatnonzero((y[:-1] < level) & (y[1:] >= level))
    if not len(crossings):
        return None
    index = crossings[0 if is_rising else -1]
    return float(np.interp(level, y[index : index + 2], x[index : index + 2]))


def _measure_loop(gamma: Floats, order: Floats, is_rising: Bools) -> HysteresisLoop:
    is_finite = np.isfinite(order)
    (rising, rising_samples), (falling, falling_samples) = (
        _compute_branch(gamma[mask], order[mask])
        for mask in (is_rising & is_finite, ~is_rising & is_finite)
    )
    if not (rising_samples and falling_samples):
        return HysteresisLoop(rising, falling, None)
    low, high = max(rising.x[0], falling.x[0]), min(rising.x[-1], falling.x[-1])
    if low >= high:
        return HysteresisLoop(rising, falling, None)
    area = variance = 0.0
    for sign, branch in ((-1, rising), (1, falling)):
        weights = _compute_integration_weights(np.array(branch.x), low, high)
        area += sign * float(weights @ branch.y)
        variance += float(weights**2 @ np.square(branch.error))
    quantile = get_t_quantile(max(min(rising_samples, falling_samples) / 2, 1))
    return HysteresisLoop(rising, falling, Estimate.from_error(area, variance**0.5, quantile))


def _compute_branch(gamma: Floats, order: Floats) -> tuple[Curve, float]:
    """Return the binned branch, and its number of independent frames; 0 if that is unknown."""
    if not len(gamma):
        return Curve(), 0.0
    bins = _assign_bins(gamma)
    counts = np.bincount(bins)
    x, y = np.bincount(bins, gamma) / counts, np.bincount(bins, order) / counts
    degrees_of_freedom = len(gamma) - len(x)
    if degrees_of_freedom < MIN_RESIDUAL_COUNT or len(x) < 2:
        return Curve.from_arrays(x, y, 0.0, counts), 0.0
    residuals = order - y[bins] - np.gradient(y, x)[bins] * (gamma - x[bins])
    # Subtracting the bins' means hides slow noise, so the correlation time is that about a trend
    # through every third bin. A sharp onset makes this conservative.
    coarse_indices = np.unique([*range(0, len(x), 3), len(x) - 1])
    trend = np.interp(gamma, x[coarse_indices], y[coarse_indices])
    frames_per_sample = 2 * (correlation_time(order - trend) or 0.5)
    squares = np.bincount(bins, residuals**2)
    variances = np.where(counts > 1, squares / (counts - 1).clip(1), squares.sum() / len(gamma))
    errors = np.sqrt(variances * frames_per_sample / counts)
    return Curve.from_arrays(x, y, errors, counts), degrees_of_freedom / frames_per_sample


def _assign_bins(gamma: Floats) -> Ints:
    """Return each frame's bin: one per value if Γ changes in steps, or else of equal widths."""
    values, bins = np.unique(gamma, return_inverse=True)
    bin_count = min(max(len(gamma) // MIN_FRAMES_PER_BIN, MIN_FRAMES_PER_BIN), MAX_BIN_COUNT)
    if len(values) <= bin_count:
        return bins
    edges = np.linspace(values[0], values[-1], bin_count + 1)[1:-1]
    return np.unique(np.digitize(gamma, edges), return_inverse=True)[1]


def _compute_integration_weights(x: Floats, low: float, high: float) -> Floats:
    """Return w such that w·y is the integral of the polyline (x, y) from `low` to `high`."""
    nodes = np.unique(x.clip(low, high))
    return np.array([np.trapezoid(np.interp(nodes, x, unit), nodes) for unit in np.eye(len(x))])
