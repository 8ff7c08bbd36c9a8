"""The maximum-likelihood fit of ρ(n) ∝ n^α exp(−n/n*), and its comparison with other models."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.statistics.inference.bootstrap import BlockBootstrap, create_block_bootstrap
from quasi2d.analysis.statistics.inference.estimates import Estimate, format_estimate
from quasi2d.analysis.statistics.inference.likelihood import (
    LikelihoodSolution,
    SizeDistributionFamily,
)
from quasi2d.analysis.statistics.paper import SIZE_DECADE
from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError
from quasi2d.core.validators import raise_invalid_value

MIN_CLUSTER_COUNT = 50
MIN_DISTINCT_SIZE_COUNT = 8


@dataclass(frozen=True, slots=True)
class SizeFit:
    """The model ρ(n) ∝ n^α exp(−n/n*), fitted to the clusters with n ≥ `lower_limit`.

    Attributes
    ----------
    lower_limit
        Minimum fitted size, in particles.
    clusters
        Number of fitted clusters.
    alpha
        Exponent α.
    inverse_cutoff
        1/n*, which is non-negative.
    cutoff
        n* in particles, if a cutoff is detected.
    cutoff_at_least
        Otherwise a lower bound on n*, at most the largest observed size.
    log_amplitude
        Log of the factor that normalizes the model over all clusters.
    """

    lower_limit: int
    clusters: int
    alpha: Estimate
    inverse_cutoff: Estimate
    cutoff: Estimate | None
    cutoff_at_least: float | None
    log_amplitude: float

    def compute_density(self, sizes: ArrayLike) -> Floats:
        """Return the fitted probability of each of `sizes`."""
        n = np.asarray(sizes, dtype=float)
        exponent = self.alpha.value * np.log(n) - self.inverse_cutoff.value * n
        return np.asarray(np.exp(self.log_amplitude + exponent))

    def describe_cutoff(self) -> str:
        """Return n* with its interval, or "above N" if there is only a lower bound."""
        bound = self.cutoff_at_least
        return format_estimate(self.cutoff) if bound is None else f"above {math.floor(bound)}"


@dataclass(frozen=True, slots=True)
class ModelScore:
    """The goodness of fit of one model of the size distribution.

    Attributes
    ----------
    name, parameters
        The model and its fitted parameters.
    excess_aic
        Akaike's information criterion minus the best model's, using the effective sample size.
    log_likelihood_gap
        Log-likelihood per cluster of the power law with a cutoff, minus this model's. This model is
        significantly worse if the entire interval is positive.
    """

    name: str
    parameters: dict[str, float]
    excess_aic: float
    log_likelihood_gap: Estimate


@dataclass(frozen=True, slots=True, eq=False)
class SizeHistogram:
    """The distinct `sizes`, and their `counts` per bootstrap block, shape (blocks, sizes)."""

    sizes: Floats
    counts: Floats
    bootstrap: BlockBootstrap

    @classmethod
    def from_sizes(
        cls, sizes: ArrayLike, frames: ArrayLike | None, block: int | None, seed: int
    ) -> Self:
        """Validate `sizes` and `frames`, and return their histogram."""
        sizes = np.asarray(sizes, dtype=float)
        frames = np.zeros(sizes.shape, dtype=int) if frames is None else np.asarray(frames)
        if sizes.ndim != 1:
            raise InputError(
                f"sizes must be a 1-D array of positive integers, got shape {sizes.shape}.", "sizes"
            )
        distinct_sizes = np.unique(sizes)
        for size in distinct_sizes.tolist():
            if not (size >= 1 and size.is_integer()):
                raise_invalid_value("sizes", size, "positive integers")
        if frames.shape != sizes.shape:
            raise InputError(
                f"frames has shape {frames.shape}; expected {sizes.shape}, as in `sizes`.", "frames"
            )
        bootstrap = create_block_bootstrap(frames, block, seed)
        size_indices = np.searchsorted(distinct_sizes, sizes)
        counts = bootstrap.sum_by_block(size_indices, len(distinct_sizes))
        return cls(distinct_sizes, counts, bootstrap)

    def resample_totals(self, features: Floats) -> Floats:
        """Return replicates of the sum over clusters of `features`, which has a row per size."""
        return self.bootstrap.resample(self.counts @ features)


@dataclass(frozen=True, slots=True, eq=False)
class _SizeTail:
    """The clusters at or above a lower limit, and their effective sample size."""

    histogram: SizeHistogram
    cluster_count: int
    effective_sample_size: float

    def resample_means(self, features: Floats) -> Floats:
        """Return replicates of the mean over clusters of `features`."""
        count = self.histogram.resample_totals(np.ones((len(features), 1)))
        return self.histogram.resample_totals(features) / count

    def fit(self, family: SizeDistributionFamily) -> tuple[LikelihoodSolution, LikelihoodSolution]:
        """Return replicates of the fits of `family` without and with its cutoff term."""
        return family.fit(self.resample_means(family.compute_features(self.histogram.sizes)))


def _select_tail(histogram: SizeHistogram, lower_limit: int) -> _SizeTail | None:
    """Return the clusters with n ≥ `lower_limit`, or None if there are too few to fit."""
    in_tail, bootstrap = histogram.sizes >= lower_limit, histogram.bootstrap
    tail = SizeHistogram(histogram.sizes[in_tail], histogram.counts[:, in_tail], bootstrap)
    counts = tail.counts.sum(axis=0)
    cluster_count = int(counts.sum())
    if (
        cluster_count < MIN_CLUSTER_COUNT * bootstrap.max_duplicates
        or len(counts) < MIN_DISTINCT_SIZE_COUNT
    ):
        return None
    # Clusters concentrated in a few blocks leave some replicates empty or degenerate.
    if (tail.resample_totals(tail.sizes - tail.sizes[0]) == 0).any():
        return None
    logs = np.log(tail.sizes)
    mean_logs = tail.resample_totals(logs) / tail.resample_totals(np.ones_like(logs))
    error = bootstrap.compute_error(mean_logs)
    variance = np.average((logs - np.average(logs, weights=counts)) ** 2, weights=counts)
    return _SizeTail(tail, cluster_count, float(variance / max(error**2, variance / cluster_count)))


def _create_cutoff_family(lower_limit: int) -> SizeDistributionFamily:
    """Return the power laws with an exponential cutoff."""
    return SizeDistributionFamily(lower_limit, lambda sizes: sizes)


def fit_sizes(
    sizes: ArrayLike,
    frames: ArrayLike | None = None,
    *,
    lower_limit: int = SIZE_DECADE[0],
    block: int | None = 1,
    seed: int = 0,
) -> SizeFit | None:
    """Fit ρ(n) ∝ n^α exp(−n/n*) to cluster sizes by discrete maximum likelihood.

    Parameters
    ----------
    sizes
        Particle count of each cluster, shape (clusters,).
    frames
        Frame number of each cluster, shape (clusters,). By default clusters are independent.
    lower_limit
        Minimum fitted size.
    block
        Bootstrap block length in frames; None if the correlation is unknown.
    seed
        Seed of the bootstrap.

    Returns
    -------
    SizeFit or None
        None for fewer than 50 clusters or 8 distinct sizes, or for a single narrow peak.

    Raises
    ------
    InputError
        If `sizes` are not positive integers, `frames` has another shape, or `lower_limit` < 1.
    """
    if lower_limit < 1:
        raise_invalid_value("lower_limit", lower_limit, "at least 1")
    return fit_histogram(SizeHistogram.from_sizes(sizes, frames, block, seed), lower_limit)


def fit_histogram(histogram: SizeHistogram, lower_limit: int) -> SizeFit | None:
    """Return the fit to the sizes from `lower_limit` up, or None if there is too little data."""
    tail, bootstrap = _select_tail(histogram, lower_limit), histogram.bootstrap
    if tail is None:
        return None
    family = _create_cutoff_family(lower_limit)
    pure, full = tail.fit(family)
    # The square root of 1/n* is much closer to normally distributed than 1/n*.
    alpha, sqrt_decay = bootstrap.estimate(full.alpha), bootstrap.estimate(np.sqrt(full.decay))
    if alpha is None or sqrt_decay is None:
        return None
    error, quantile = float(bootstrap.compute_error(full.decay)), bootstrap.quantile
    # Resampling cannot add large clusters, so a cutoff must also pass a likelihood-ratio test.
    deviance = 2 * tail.effective_sample_size * (full.log_likelihood[0] - pure.log_likelihood[0])
    has_cutoff = deviance > quantile**2
    if has_cutoff:
        counts = tail.histogram.counts.sum(axis=0)
        inflation = family.compute_error_inflation(full, tail.histogram.sizes, counts)
        alpha_factor, decay_factor = inflation.tolist()
        alpha = Estimate.from_error(alpha.value, alpha_factor * alpha.error, quantile)
        sqrt_decay = Estimate.from_error(
            sqrt_decay.value, decay_factor * sqrt_decay.error, quantile
        )
        error *= decay_factor
    decay, high = sqrt_decay.value**2, sqrt_decay.high**2
    if has_cutoff and sqrt_decay.low > 0:
        inverse = Estimate(decay, sqrt_decay.low**2, high, error)
        cutoff, bound = Estimate(1 / decay, 1 / high, 1 / inverse.low, error / decay**2), None
    else:
        inverse = Estimate(decay, 0.0, max(high, 1 / float(histogram.sizes[-1])), error)
        cutoff, bound = None, 1 / inverse.high
    log_amplitude = math.log(tail.cluster_count / histogram.counts.sum()) - float(full.log_sum[0])
    return SizeFit(lower_limit, tail.cluster_count, alpha, inverse, cutoff, bound, log_amplitude)


def compare_models(histogram: SizeHistogram, lower_limit: int) -> tuple[ModelScore, ...]:
    """Return the scores of four models on the sizes from `lower_limit` up, best first."""
    tail = _select_tail(histogram, lower_limit)
    if tail is None:
        return ()
    pure, with_cutoff = tail.fit(_create_cutoff_family(lower_limit))
    _, log_normal = tail.fit(SizeDistributionFamily(lower_limit, lambda sizes: np.log(sizes) ** 2))
    mean_excess = tail.resample_means(tail.histogram.sizes[:, None])[:, 0] - lower_limit
    rate = np.log1p(1 / mean_excess)
    models = {
        "power law with cut-off": (
            {"alpha": with_cutoff.alpha, "inverse_cutoff": with_cutoff.decay},
            with_cutoff.log_likelihood,
        ),
        "power law": ({"alpha": pure.alpha}, pure.log_likelihood),
        "exponential": ({"rate": rate}, -np.log1p(mean_excess) - rate * mean_excess),
        "log-normal": (
            {"alpha": log_normal.alpha, "curvature": log_normal.decay},
            log_normal.log_likelihood,
        ),
    }
    aic = {
        name: 2 * len(parameters) - 2 * tail.effective_sample_size * float(log_likelihood[0])
        for name, (parameters, log_likelihood) in models.items()
    }
    min_aic = min(filter(math.isfinite, aic.values()))
    scores = [
        ModelScore(
            name,
            {key: float(replicates[0]) for key, replicates in parameters.items()},
            aic[name] - min_aic,
            gap,
        )
        for name, (parameters, log_likelihood) in models.items()
        if (gap := histogram.bootstrap.estimate(with_cutoff.log_likelihood - log_likelihood))
    ]
    return tuple(sorted(scores, key=lambda score: score.excess_aic))
