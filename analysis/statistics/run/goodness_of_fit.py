"""The goodness-of-fit test of a fitted size distribution.

With millions of clusters, an exact test rejects every model. This one rejects only deviations that
are significant, large, and affect a substantial fraction of the particles.
"""

from dataclasses import dataclass

import numpy as np

from quasi2d.analysis.statistics.inference.estimates import Curve
from quasi2d.analysis.statistics.run.size_fit import SizeFit
from quasi2d.core.arrays import Floats, Ints

MIN_CLUSTERS_PER_BIN = 5
# A bin is an outlier if it differs from the fitted model by more than both of these.
OUTLIER_FACTOR = 2
OUTLIER_STANDARD_ERRORS = 3
MAX_OUTLIER_PARTICLE_FRACTION = 0.05


@dataclass(frozen=True, slots=True)
class GoodnessOfFit:
    """The comparison of a `SizeFit` with the binned distribution.

    Attributes
    ----------
    outlier_count, bin_count
        Number of outlier bins, and of tested bins.
    outlier_particle_fraction
        Fraction of the fitted particles in outlier bins. Each bin counts with the larger of its
        observed and expected number of particles.
    """

    outlier_count: int
    bin_count: int
    outlier_particle_fraction: float

    @property
    def is_rejected(self) -> bool:
        """Whether the outlier bins contain more than 5% of the fitted particles."""
        return self.outlier_particle_fraction > MAX_OUTLIER_PARTICLE_FRACTION


def assess_size_fit(fit: SizeFit, distribution: Curve, cluster_count: int) -> GoodnessOfFit:
    """Compare `fit` with the `distribution` of `cluster_count` clusters, including empty bins."""
    edges, observed, error = _restore_bins(distribution, cluster_count)
    first = int(np.searchsorted(edges, fit.lower_limit))
    edges, observed, error = edges[first:], observed[first:], error[first:]
    if not len(observed):
        return GoodnessOfFit(0, 0, 0.0)
    sizes = np.arange(edges[0], edges[-1])
    expected = cluster_count * np.add.reduceat(fit.compute_density(sizes), edges[:-1] - edges[0])
    # A sparse bin's own error is too small, so the Poisson error of the model is a lower bound.
    is_occupied = observed > 0
    design_effect = max(float(np.median(error[is_occupied] ** 2 / observed[is_occupied])), 1.0)
    error = np.maximum(error, np.sqrt(design_effect * expected))
    larger, smaller = np.maximum(observed, expected), np.minimum(observed, expected)
    is_tested = larger >= MIN_CLUSTERS_PER_BIN
    is_outlier = (
        is_tested
        & (larger > OUTLIER_FACTOR * smaller)
        & (larger - smaller > OUTLIER_STANDARD_ERRORS * error)
    )
    particle_counts = larger * np.sqrt(edges[:-1] * (edges[1:] - 1))
    fraction = float(particle_counts[is_outlier].sum() / particle_counts.sum())
    return GoodnessOfFit(int(is_outlier.sum()), int(is_tested.sum()), fraction)


def _restore_bins(distribution: Curve, cluster_count: int) -> tuple[Ints, Floats, Floats]:
    """Return the bin edges, counts and count errors. Each gap between bins is one empty bin."""
    if not len(distribution):
        return np.empty(0, dtype=np.int64), np.empty(0), np.empty(0)
    center, density, density_error, count = np.array(
        [distribution.x, distribution.y, distribution.error, distribution.count]
    )
    width = np.rint(count / (density * cluster_count))
    # The center is √(low · (low + width − 1)).
    low = np.rint(np.hypot(center, (width - 1) / 2) - (width - 1) / 2)
    edges = np.union1d(low, low + width).astype(np.int64)
    observed, error = np.zeros((2, len(edges) - 1))
    indices = np.searchsorted(edges, low)
    observed[indices], error[indices] = count, density_error * width * cluster_count
    return edges, observed, error
