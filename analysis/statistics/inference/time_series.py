"""Statistics of a series with one value per frame: correlation time, mean and stationarity."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.statistics.inference.bootstrap import (
    BLOCK_IN_CORRELATION_TIMES,
    MIN_BLOCK_COUNT,
    create_block_bootstrap,
)
from quasi2d.analysis.statistics.inference.estimates import Estimate
from quasi2d.analysis.statistics.inference.regression import get_t_quantile
from quasi2d.core.arrays import Floats

MIN_STEADY_STATE_FRAME_COUNT = 20
STEADY_CORRELATION_TIMES = 40
# In 95% half-widths. A sweep tests many runs, so the false-positive rate must be low.
DRIFT_MARGIN = 2.0


@dataclass(frozen=True, slots=True)
class SteadyState:
    """The result of the stationarity test.

    Attributes
    ----------
    verdict
        "steady", "drifting", "too short", or "ramp" if Γ changes during the run.
    reason
        Explanation for the user.
    """

    verdict: Literal["steady", "drifting", "too short", "ramp"]
    reason: str


def _select_finite(series: ArrayLike) -> Floats:
    """Return the finite values of `series`."""
    values = np.asarray(series, dtype=float)
    return values[np.isfinite(values)]


def compute_autocorrelation(series: ArrayLike) -> Floats:
    """Return the normalized autocorrelation per lag; empty for a constant or very short series."""
    values = _select_finite(series)
    if len(values) < MIN_BLOCK_COUNT or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return np.empty(0)
    power = np.abs(np.fft.rfft(values - values.mean(), 2 * len(values))) ** 2
    covariance = np.fft.irfft(power)[: len(values)]
    return np.asarray(covariance / covariance[0])


def correlation_time(series: ArrayLike) -> float | None:
    """Estimate the integrated autocorrelation time, τ = ½ + Σρ(lag).

    2τ frames are equivalent to one independent frame. The sum is truncated by Geyer's initial
    monotone sequence, which retains a slowly decaying component under fast noise.

    Parameters
    ----------
    series
        One value per frame, shape (frames,). Non-finite values are ignored.

    Returns
    -------
    float or None
        τ in frames, at least ½, or None for a constant series or fewer than 6 finite values.
    """
    correlation = compute_autocorrelation(series)
    if not len(correlation):
        return None
    pair_sums = correlation[: len(correlation) // 2 * 2].reshape(-1, 2).sum(axis=1)
    return max(float(np.minimum.accumulate(pair_sums).clip(0).sum()) - 0.5, 0.5)


def block_length(series: ArrayLike) -> int | None:
    """Choose the bootstrap block length, 1 + 10(τ − ½), from the correlation time τ.

    Parameters
    ----------
    series
        One value per frame, shape (frames,). Non-finite values are ignored.

    Returns
    -------
    int or None
        Frames per block, or None if `correlation_time(series)` is None.
    """
    time = correlation_time(series)
    return None if time is None else 1 + round(BLOCK_IN_CORRELATION_TIMES * (time - 0.5))


def mean_of(series: ArrayLike, *, independent: bool = False, seed: int = 0) -> Estimate | None:
    """Estimate the mean of `series` with a block bootstrap.

    Parameters
    ----------
    series
        One value per frame, shape (frames,). Non-finite values are ignored.
    independent
        Use a block length of 1 instead of `block_length(series)`.
    seed
        Seed of the bootstrap.

    Returns
    -------
    Estimate or None
        The mean and its 95% confidence interval, or None for fewer than 2 finite values.
    """
    values = _select_finite(series)
    if len(values) < 2:
        return None
    block = 1 if independent else block_length(values)
    bootstrap = create_block_bootstrap(np.arange(len(values)), block, seed)
    count, total = (
        bootstrap.resample(np.bincount(bootstrap.block_indices, weights))
        for weights in (np.ones_like(values), values)
    )
    return bootstrap.estimate(total / count)


def steady_state(order: ArrayLike) -> SteadyState:
    """Test a run for drift, by comparing the mean of its first quarter and its second half.

    The noise is estimated from the detrended second half, so that a drift does not inflate its own
    threshold.

    Parameters
    ----------
    order
        ⟨|Q|⟩ per frame, shape (frames,). Non-finite values are ignored.

    Returns
    -------
    SteadyState
        "drifting" if the means differ by more than twice the 95% half-width. "too short" for fewer
        than 20 frames, or for no drift in fewer than 40 correlation times. Otherwise "steady".
    """
    values = _select_finite(order)
    frame_count = len(values)
    if frame_count < MIN_STEADY_STATE_FRAME_COUNT:
        return SteadyState(
            "too short",
            f"It takes {MIN_STEADY_STATE_FRAME_COUNT} frames to judge whether a run is steady.",
        )
    time = correlation_time(values)
    if time is None:
        return SteadyState("steady", "⟨|Q|⟩ is the same in every frame.")
    early, late = values[: frame_count // 4], values[frame_count // 2 :]
    indices = np.arange(len(late))
    noise = late - np.polyval(np.polyfit(indices, late, 1), indices)
    frames_per_sample = 2 * (correlation_time(noise) or 0.5)
    error = noise.std(ddof=2) * math.sqrt(frames_per_sample * (1 / len(early) + 1 / len(late)))
    limit = DRIFT_MARGIN * get_t_quantile(max(len(late) / frames_per_sample / 2 - 2, 1)) * error
    shift = late.mean() - early.mean()
    if abs(shift) > limit:
        return SteadyState(
            "drifting",
            f"⟨|Q|⟩ {'rose' if shift > 0 else 'fell'} by {abs(shift):.2g} from the first quarter "
            f"to the second half, where noise explains {limit:.2g}. Leave out more early frames, "
            "or warm up for longer.",
        )
    if frame_count < STEADY_CORRELATION_TIMES * time:
        return SteadyState(
            "too short",
            f"The run spans about {frame_count / time:.0f} correlation times of ⟨|Q|⟩, too few to "
            "tell a drift from slow noise, and its intervals may be too narrow. Record for longer.",
        )
    return SteadyState(
        "steady",
        f"⟨|Q|⟩ shifts by less than {limit:.2g} in {frame_count / time:.0f} correlation times.",
    )
