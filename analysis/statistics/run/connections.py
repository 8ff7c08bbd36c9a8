"""Edge counts and degrees of the cluster network (the paper's Appendix B)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd
lazy from scipy import special

from quasi2d.analysis.statistics.inference.bootstrap import (
    BlockBootstrap,
    create_block_bootstrap,
    divide_or_nan,
    select_leading_bins,
)
from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate, PowerLaw
from quasi2d.analysis.statistics.inference.time_series import block_length, mean_of
from quasi2d.analysis.statistics.paper import DEGREE_TAIL_START, SIZE_DECADE, SIZE_RANGE
from quasi2d.analysis.statistics.run.goodness_of_fit import MIN_CLUSTERS_PER_BIN
from quasi2d.analysis.statistics.run.size_fit import MIN_CLUSTER_COUNT
from quasi2d.analysis.statistics.run.sizes import compute_log_bin_edges
from quasi2d.core.arrays import Floats, Ints

MIN_CHI_SQUARED_FRAME_COUNT = 30
MIN_DISTINCT_VALUE_COUNT = 4
MAX_EDGE_COUNT_BINS = 25
MAX_DEGREE_BINS = 100


@dataclass(frozen=True, slots=True)
class ChiSquared:
    """A scaled chi-squared distribution with the mean and variance of the edge count κ.

    Attributes
    ----------
    degrees_of_freedom, scale
        Parameters of the model κ/scale ~ χ²(degrees_of_freedom).
    distance
        Kolmogorov distance between the empirical and the fitted cumulative distributions.
    distance_noise
        95th percentile of the sampling noise in `distance`.
    """

    degrees_of_freedom: Estimate
    scale: float
    distance: float
    distance_noise: float

    def compute_density(self, contacts: ArrayLike) -> Floats:
        """Return the fitted probability density at the edge counts `contacts`."""
        shape, gamma_scale = self.degrees_of_freedom.value / 2, 2 * self.scale
        z = np.asarray(contacts, dtype=float) / gamma_scale
        log_density = special.xlogy(shape - 1, z) - z - math.lgamma(shape)
        return np.asarray(np.exp(log_density) / gamma_scale)


@dataclass(frozen=True, slots=True)
class ExponentialTail:
    """The fitted degree distribution ρ(k) = amplitude · exp(−decay · k), for k > 4.

    Attributes
    ----------
    decay, amplitude
        Parameters of the model, normalized over all clusters.
    distance, distance_noise
        As in `ChiSquared`.
    """

    decay: Estimate
    amplitude: float
    distance: float
    distance_noise: float

    def compute_density(self, degrees: ArrayLike) -> Floats:
        """Return the fitted probability of each of `degrees`."""
        return self.amplitude * np.exp(-self.decay.value * np.asarray(degrees, dtype=np.float64))


@dataclass(frozen=True, slots=True)
class ConnectionStatistics:
    """Statistics of the cluster network. A fit is None if there is too little data.

    Attributes
    ----------
    total_distribution, mean_total, chi_squared
        Distribution ρ(κ) of the edge count per frame, its mean, and its fitted model.
    degree_distribution, tail
        Distribution ρ(k) of the cluster degree, and the fit to its tail.
    degree_by_size, degree_law
        Mean degree k(n) in logarithmic size bins, and its power law on sizes 20 to 500.
    """

    total_distribution: Curve
    mean_total: Estimate | None
    chi_squared: ChiSquared | None
    degree_distribution: Curve
    tail: ExponentialTail | None
    degree_by_size: Curve
    degree_law: PowerLaw | None


def connection_statistics(
    contacts: ArrayLike, clusters: pd.DataFrame, *, block: int | None = 1, seed: int = 0
) -> ConnectionStatistics:
    """Estimate the distributions of the cluster network's edge count and degree.

    Parameters
    ----------
    contacts
        Edge count κ per frame, shape (frames,).
    clusters
        One row per cluster, with columns `frame`, `size` and `degree`.
    block
        Bootstrap block length for `clusters`, in frames; None if the correlation is unknown.
    seed
        Seed of the bootstrap.

    Returns
    -------
    ConnectionStatistics
        The distributions and their fits, including ζk in k ∝ n^ζk.
    """
    contacts = np.asarray(contacts, dtype=int)
    frame_bootstrap = create_block_bootstrap(np.arange(len(contacts)), block_length(contacts), seed)
    bootstrap = create_block_bootstrap(clusters["frame"].to_numpy(), block, seed)
    sizes, degrees = clusters["size"].to_numpy(dtype=int), clusters["degree"].to_numpy(dtype=int)
    degree_by_size, degree_law = Curve(), None
    if len(sizes):
        degree_by_size = bootstrap.build_curve(
            *_bin_degree_by_size(sizes, degrees, bootstrap, sizes.min(), sizes.max())
        )
        centers, mean_degrees, counts = _bin_degree_by_size(
            sizes, degrees, bootstrap, SIZE_DECADE[0], SIZE_RANGE[1]
        )
        fitted_bins = select_leading_bins(counts >= MIN_CLUSTERS_PER_BIN * bootstrap.max_duplicates)
        degree_law = bootstrap.fit_power_law(centers[fitted_bins], mean_degrees[:, fitted_bins])
    return ConnectionStatistics(
        total_distribution=_estimate_distribution(contacts, frame_bootstrap, MAX_EDGE_COUNT_BINS),
        mean_total=mean_of(contacts, seed=seed),
        chi_squared=_fit_chi_squared(contacts, frame_bootstrap),
        degree_distribution=_estimate_distribution(degrees, bootstrap, MAX_DEGREE_BINS),
        tail=_fit_tail(degrees, bootstrap),
        degree_by_size=degree_by_size,
        degree_law=degree_law,
    )


def _estimate_distribution(values: Ints, bootstrap: BlockBootstrap, max_bin_count: int) -> Curve:
    """Return the normalized histogram of `values`, in bins of equal integer width."""
    if not len(values):
        return Curve()
    minimum, width = values.min(), np.ptp(values) // max_bin_count + 1
    counts = bootstrap.resample(bootstrap.sum_by_block((values - minimum) // width, max_bin_count))
    centers = minimum + width * np.arange(max_bin_count) + (width - 1) / 2
    density = divide_or_nan(counts, counts.sum(axis=1, keepdims=True) * width)
    return bootstrap.build_curve(centers, density, counts[0])


def _fit_chi_squared(contacts: Ints, bootstrap: BlockBootstrap) -> ChiSquared | None:
    """Fit a scaled chi-squared distribution to `contacts` by the method of moments."""
    if (
        len(contacts) < MIN_CHI_SQUARED_FRAME_COUNT
        or len(np.unique(contacts)) < MIN_DISTINCT_VALUE_COUNT
    ):
        return None
    powers = np.stack([contacts, contacts**2], axis=1).astype(float)
    mean, mean_square = bootstrap.resample_means(powers).T
    degrees_of_freedom = bootstrap.estimate(divide_or_nan(2 * mean**2, mean_square - mean**2))
    if degrees_of_freedom is None:
        return None
    scale = float(mean[0]) / degrees_of_freedom.value
    values = np.arange(max(int(contacts.min()) - 1, 0), contacts.max() + 1)
    fitted_cdf = special.chdtr(degrees_of_freedom.value, (values + 0.5) / scale)
    totals = bootstrap.resample(bootstrap.sum_by_block(contacts - values[0], len(values)))
    distance, noise = _compute_kolmogorov_distance(totals, fitted_cdf, bootstrap)
    return ChiSquared(degrees_of_freedom, scale, distance, noise)


def _fit_tail(degrees: Ints, bootstrap: BlockBootstrap) -> ExponentialTail | None:
    """Fit a geometric distribution to the tail of `degrees`, by closed-form maximum likelihood."""
    rows = np.flatnonzero(degrees >= DEGREE_TAIL_START)
    excess = degrees[rows] - DEGREE_TAIL_START
    counts = np.bincount(excess)
    if (
        len(rows) < MIN_CLUSTER_COUNT * bootstrap.max_duplicates
        or np.count_nonzero(counts) < MIN_DISTINCT_VALUE_COUNT
    ):
        return None
    totals = bootstrap.resample(bootstrap.sum_by_block(excess, len(counts), rows=rows))
    excess_values = np.arange(len(counts))
    decay = bootstrap.estimate(np.log1p(divide_or_nan(totals.sum(axis=1), totals @ excess_values)))
    if decay is None:
        return None
    fitted_cdf = -np.expm1(-decay.value * (excess_values + 1))
    amplitude = len(rows) / len(degrees) * fitted_cdf[0] * math.exp(decay.value * DEGREE_TAIL_START)
    distance, noise = _compute_kolmogorov_distance(totals, fitted_cdf, bootstrap)
    return ExponentialTail(decay, float(amplitude), distance, noise)


def _compute_kolmogorov_distance(
    counts: Floats, fitted_cdf: Floats, bootstrap: BlockBootstrap
) -> tuple[float, float]:
    """Return the Kolmogorov distance of `counts` from `fitted_cdf`, and its sampling noise."""
    cdf = divide_or_nan(counts.cumsum(axis=1), counts.sum(axis=1, keepdims=True))
    noise = np.nanquantile(np.abs(cdf[1:] - cdf[0]).max(axis=1), 0.95)
    return float(np.abs(cdf[0] - fitted_cdf).max()), float(bootstrap.error_inflation * noise)


def _bin_degree_by_size(
    sizes: Ints, degrees: Ints, bootstrap: BlockBootstrap, min_size: int, max_size: int
) -> tuple[Floats, Floats, Floats]:
    """Return each logarithmic bin's mean size, replicates of its mean degree, and its count."""
    edges = compute_log_bin_edges(min_size, max_size)
    bin_indices = np.searchsorted(edges, np.arange(sizes.max() + 1), side="right")[sizes]
    counts, size_sums, degree_sums = (
        bootstrap.resample(bootstrap.sum_by_block(bin_indices, len(edges) + 1, weights))[:, 1:-1]
        for weights in (None, sizes, degrees)
    )
    return divide_or_nan(size_sums[0], counts[0]), divide_or_nan(degree_sums, counts), counts[0]
