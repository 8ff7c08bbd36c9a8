"""The entropy of the paper's network ensemble (Appendix A)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from quasi2d.analysis.statistics.inference.estimates import Estimate
from quasi2d.analysis.statistics.inference.time_series import mean_of
from quasi2d.core.arrays import Floats


@dataclass(frozen=True, slots=True)
class Entropy:
    """Ensemble entropy in nats, averaged over the frames that have ordered particles.

    Attributes
    ----------
    x
        Mean weight of a pair, β⟨|Q*|⟩², where Q* is the bond order of the ordered particles.
    multiplier
        Lagrange multiplier Λ.
    entropy
        S = ΛL + ln Z.
    printed_entropy
        −ΛL + ln Z, as the paper prints it.
    per_pair
        S divided by the number of pairs, to compare runs with different particle counts.
    """

    x: Estimate
    multiplier: Estimate
    entropy: Estimate
    printed_entropy: Estimate
    per_pair: Estimate


def compute_lagrange_multiplier(x: ArrayLike) -> Floats:
    """Return the Λ at which a pair's mean weight is `x`: e^−Λ = x/(1 + x) (Eq. 13)."""
    return np.log1p(1 / np.asarray(x, dtype=np.float64))


def compute_log_partition(x: ArrayLike, pairs: ArrayLike, neighbor_pairs: ArrayLike) -> Floats:
    """Return ln Z of both network layers (Eqs. 10 and 11), given the two pair counts."""
    return np.asarray(np.multiply(pairs, np.log1p(x)) + np.multiply(neighbor_pairs, math.log(2)))


def compute_ensemble_entropy(x: ArrayLike, pairs: ArrayLike, neighbor_pairs: ArrayLike) -> Floats:
    """Return S = ΛL + ln Z = `pairs`·[(1 + x) ln(1 + x) − x ln x] + `neighbor_pairs`·ln 2."""
    log_partition = compute_log_partition(x, pairs, neighbor_pairs)
    return compute_lagrange_multiplier(x) * np.multiply(x, pairs) + log_partition


def estimate_entropy(frames: pd.DataFrame, *, seed: int = 0) -> Entropy | None:
    """Return the mean entropy over the `frames` table, or None for fewer than 2 valid rows."""
    columns = ["particles", "ordered_fraction", "ordered_mean_order", "neighbor_pairs"]
    values = frames.reindex(columns=columns).to_numpy(dtype=float)
    particle_count, fraction, order, neighbor_pairs = values[(values > 0).all(axis=1)].T
    x, pairs = fraction * order**2, particle_count * (particle_count - 1) / 2
    entropy = compute_ensemble_entropy(x, pairs, neighbor_pairs)
    printed_entropy = 2 * compute_log_partition(x, pairs, neighbor_pairs) - entropy
    series = (x, compute_lagrange_multiplier(x), entropy, printed_entropy, entropy / pairs)
    means = [mean for values in series if (mean := mean_of(values, seed=seed))]
    return Entropy(*means) if len(means) == len(series) else None
