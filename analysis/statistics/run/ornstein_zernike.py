"""The correlation length and susceptibility of the bond order, from its structure factor."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.statistics.inference.bootstrap import (
    BlockBootstrap,
    compute_log_or_nan,
    create_block_bootstrap,
)
from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate
from quasi2d.analysis.statistics.inference.time_series import block_length
from quasi2d.core.arrays import Floats

# In inverse spacings. At larger k the positional structure of the particles dominates.
MAX_FIT_WAVENUMBER = 1.0
MIN_SHELL_COUNT = 6
MIN_CORRELATION_LENGTH = 0.3
TRIAL_LENGTH_COUNT = 1000


@dataclass(frozen=True, slots=True)
class OrnsteinZernike:
    """The fitted model S(k) = χ / (1 + (kξ)²) + background.

    Attributes
    ----------
    curve
        The fitted points of S(k), with k in inverse spacings.
    susceptibility
        χ.
    length
        Correlation length ξ, in spacings.
    background
        Each particle's correlation with itself and its nearest neighbors.
    """

    curve: Curve
    susceptibility: Estimate
    length: Estimate
    background: float

    def evaluate(self, wavenumbers: ArrayLike) -> Floats:
        """Return the fitted S(k) at `wavenumbers`, in inverse spacings."""
        scaled = np.asarray(wavenumbers, dtype=np.float64) * self.length.value
        return self.susceptibility.value / (1 + scaled**2) + self.background


def fit_ornstein_zernike(
    wavenumbers: Floats, structure_factor: Floats, *, seed: int = 0
) -> OrnsteinZernike | None:
    """Fit S(k) of shape (frames, wavenumbers). Return None if ξ is unresolved, as in a crystal."""
    counts = (structure_factor > 0).sum(axis=0)
    shells = (wavenumbers > 0) & (wavenumbers <= MAX_FIT_WAVENUMBER) & (counts > 0)
    if shells.sum() < MIN_SHELL_COUNT:
        return None
    k, rows = wavenumbers[shells], structure_factor[:, shells]
    bootstrap = create_block_bootstrap(np.arange(len(rows)), block_length(rows[:, 0]), seed)
    mean = bootstrap.resample_means(rows)

    # At each trial ξ the model is linear in χ and the background. Residuals are relative.
    lengths = np.geomspace(MIN_CORRELATION_LENGTH, 2 * np.pi / k.min(), TRIAL_LENGTH_COUNT)
    weights, lorentzians = mean[0] ** -2, 1 / (1 + np.outer(lengths, k) ** 2)
    offsets = np.average(lorentzians, axis=1, weights=weights)
    lorentzians -= offsets[:, None]
    squared_norms = lorentzians**2 @ weights
    amplitudes = (mean * weights) @ lorentzians.T / squared_norms
    best = (amplitudes**2 * squared_norms).argmax(axis=1)
    amplitude = amplitudes[np.arange(len(best)), best]
    is_valid = (best > 0) & (best < TRIAL_LENGTH_COUNT - 1) & (amplitude > 0)

    susceptibility = _estimate_on_log_scale(np.where(is_valid, amplitude, np.nan), bootstrap)
    length = _estimate_on_log_scale(np.where(is_valid, lengths[best], np.nan), bootstrap)
    if susceptibility is None or length is None:
        return None
    background = float(np.average(mean[0], weights=weights) - amplitude[0] * offsets[best[0]])
    curve = bootstrap.build_curve(k, mean, counts[shells].astype(float))
    return OrnsteinZernike(curve, susceptibility, length, background)


def _estimate_on_log_scale(replicates: Floats, bootstrap: BlockBootstrap) -> Estimate | None:
    """Return an estimate of a positive quantity whose interval is symmetric in its logarithm."""
    log = bootstrap.estimate(compute_log_or_nan(replicates))
    if log is None:
        return None
    value = math.exp(log.value)
    return Estimate(value, math.exp(log.low), math.exp(log.high), value * log.error)
