"""The distribution of cluster sizes (the paper's Fig. 4)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.statistics.inference.bootstrap import divide_or_nan, select_leading_bins
from quasi2d.analysis.statistics.inference.estimates import (
    NOT_ENOUGH_DATA,
    Curve,
    Estimate,
    PowerLaw,
)
from quasi2d.analysis.statistics.paper import SIZE_DECADE, SIZE_RANGE
from quasi2d.analysis.statistics.run.goodness_of_fit import (
    MIN_CLUSTERS_PER_BIN,
    GoodnessOfFit,
    assess_size_fit,
)
from quasi2d.analysis.statistics.run.size_fit import (
    MIN_CLUSTER_COUNT,
    ModelScore,
    SizeFit,
    SizeHistogram,
    compare_models,
    fit_histogram,
)
from quasi2d.core.arrays import Floats

LOWER_LIMITS = (2, 5, 10, 20, 50, 100)
BINS_PER_DECADE = 8


@dataclass(frozen=True, slots=True)
class SizeStatistics:
    """Statistics of cluster sizes. A fit or moment is None if there is too little data.

    Attributes
    ----------
    clusters
        Number of clusters.
    distribution
        ρ(n) in logarithmic bins, normalized over all clusters.
    fit
        Maximum-likelihood fit from `lower_limit` up. Quote `accepted_fit` instead.
    fits_by_lower_limit
        The same fit for each of `LOWER_LIMITS` that has enough data.
    slope_20_200, slope_50_500
        The paper's least-squares fits to the binned distribution.
    models
        Model comparison on n ≥ `lower_limit`, best first.
    mean_square
        The paper's n̄ = ⟨n²⟩.
    weighted_mean
        ⟨n²⟩/⟨n⟩, the mean size of the cluster that contains a clustered particle.
    fit_rejected
        Whether `fit` fails the goodness-of-fit test, so that its parameters are meaningless.
    lower_limit
        The smallest size in `fit`: the paper's 20 for clusters, and 40 for crystallites.
    """

    clusters: int
    distribution: Curve
    fit: SizeFit | None
    fits_by_lower_limit: tuple[SizeFit, ...]
    slope_20_200: PowerLaw | None
    slope_50_500: PowerLaw | None
    models: tuple[ModelScore, ...]
    mean_square: Estimate | None
    weighted_mean: Estimate | None
    fit_rejected: bool = False
    lower_limit: int = SIZE_DECADE[0]

    def __post_init__(self) -> None:
        # Derived from the other fields, so that summaries stored without it are tested too.
        is_rejected = self.fit is not None and self.assess_fit(self.fit).is_rejected
        object.__setattr__(self, "fit_rejected", is_rejected)

    @property
    def accepted_fit(self) -> SizeFit | None:
        """`fit` if it passes the goodness-of-fit test, otherwise None."""
        return None if self.fit_rejected else self.fit

    @property
    def accepted_fits_by_lower_limit(self) -> list[SizeFit]:
        """The `fits_by_lower_limit` that pass the goodness-of-fit test."""
        return [fit for fit in self.fits_by_lower_limit if not self.assess_fit(fit).is_rejected]

    def assess_fit(self, fit: SizeFit) -> GoodnessOfFit:
        """Return the goodness-of-fit test of `fit` against `distribution`."""
        return assess_size_fit(fit, self.distribution, self.clusters)

    def describe_missing_fit(self) -> str:
        """Return the reason why `accepted_fit` is None."""
        if self.fit is None:
            return f"{NOT_ENOUGH_DATA} to fit the distribution for n ≥ {self.lower_limit}"
        result = self.assess_fit(self.fit)
        return (
            "no exponent: a power law with a cut-off fails the goodness-of-fit test "
            f"({result.outlier_count} of {result.bin_count} bins deviate by over a factor of two)"
        )


def compute_log_bin_edges(min_size: float, max_size: float) -> Floats:
    """Return the integer edges of half-open logarithmic bins that cover [min_size, max_size]."""
    bin_count = max(round(BINS_PER_DECADE * math.log10((max_size + 1) / min_size)), 1)
    return np.unique(np.geomspace(min_size, max_size + 1, bin_count + 1).round())


def size_statistics(
    sizes: ArrayLike,
    frames: ArrayLike | None = None,
    *,
    block: int | None = 1,
    seed: int = 0,
    lower_limit: int = SIZE_DECADE[0],
) -> SizeStatistics:
    """Estimate the distribution of cluster sizes, with its fits and moments.

    Parameters
    ----------
    sizes
        Particle count of each cluster, shape (clusters,).
    frames
        Frame number of each cluster, shape (clusters,). By default clusters are independent.
    block
        Bootstrap block length in frames; None if the correlation is unknown.
    seed
        Seed of the bootstrap.
    lower_limit
        The smallest size in the main fit and the model comparison.

    Returns
    -------
    SizeStatistics
        The binned distribution, fits, model comparison and moments.

    Raises
    ------
    InputError
        If `sizes` are not positive integers, or `frames` has another shape.
    """
    histogram = SizeHistogram.from_sizes(sizes, frames, block, seed)
    bootstrap, n = histogram.bootstrap, histogram.sizes
    count, size_sum, square_sum = histogram.resample_totals(np.vander(n, 3, increasing=True)).T
    has_moments = count[0] >= MIN_CLUSTER_COUNT * bootstrap.max_duplicates and len(n) > 1
    # A limit above the paper's marks the smaller sizes as incomplete, so no fit includes them.
    min_limit = lower_limit if lower_limit > SIZE_DECADE[0] else 1
    limits = sorted({lower_limit, *(limit for limit in LOWER_LIMITS if limit >= min_limit)})
    fits = {limit: fit for limit in limits if (fit := fit_histogram(histogram, limit))}
    distribution = bootstrap.build_curve(*_bin_sizes(histogram, n[0], n[-1])) if len(n) else Curve()

    def estimate_ratio(denominator: Floats) -> Estimate | None:
        return bootstrap.estimate(divide_or_nan(square_sum, denominator)) if has_moments else None

    return SizeStatistics(
        clusters=int(count[0]),
        distribution=distribution,
        fit=fits.get(lower_limit),
        fits_by_lower_limit=tuple(fits.values()),
        slope_20_200=_fit_binned_slope(histogram, *SIZE_DECADE),
        slope_50_500=_fit_binned_slope(histogram, *SIZE_RANGE),
        models=compare_models(histogram, lower_limit),
        lower_limit=lower_limit,
        mean_square=estimate_ratio(count),
        weighted_mean=estimate_ratio(size_sum),
    )


def _bin_sizes(
    histogram: SizeHistogram, min_size: float, max_size: float
) -> tuple[Floats, Floats, Floats]:
    """Return each logarithmic bin's center, replicates of its density, and its count."""
    edges, sizes = compute_log_bin_edges(min_size, max_size), histogram.sizes[:, None]
    counts = histogram.resample_totals(((sizes >= edges[:-1]) & (sizes < edges[1:])).astype(float))
    totals = histogram.resample_totals(np.ones_like(sizes))
    # The floor of 0.5 keeps the logarithm finite in replicates where a sparse bin is empty.
    density = divide_or_nan(counts.clip(0.5), totals * np.diff(edges))
    return np.sqrt(edges[:-1] * (edges[1:] - 1)), density, counts[0]


def _fit_binned_slope(histogram: SizeHistogram, min_size: int, max_size: int) -> PowerLaw | None:
    """Fit a power law to the binned density on [min_size, max_size]."""
    centers, density, counts = _bin_sizes(histogram, min_size, max_size)
    bootstrap = histogram.bootstrap
    fitted_bins = select_leading_bins(counts >= MIN_CLUSTERS_PER_BIN * bootstrap.max_duplicates)
    return bootstrap.fit_power_law(centers[fitted_bins], density[:, fitted_bins])
