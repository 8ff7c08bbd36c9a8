"""Kaplan-Meier estimates of cluster lifespans, in track links (the paper's Fig. 6)."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from quasi2d.analysis.statistics.inference.bootstrap import (
    BlockBootstrap,
    RowSelector,
    compute_log_or_nan,
    create_block_bootstrap,
    divide_or_nan,
    select_leading_bins,
)
from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate, PowerLaw
from quasi2d.analysis.statistics.paper import LIFESPAN_BIN_HALF_WIDTH, SIZE_RANGE
from quasi2d.core.arrays import Bools, Floats, Ints, Ints32

MIN_TRACK_COUNT = 10
# If a larger fraction outlives the recording, the mean is only a lower bound.
MAX_SURVIVING_FRACTION = 0.05
# σ against τ is fitted only if ln τ varies between bins by this many standard errors.
MIN_LIFESPAN_CONTRAST = 2.0
SURVIVAL_POINT_COUNT = 60


@dataclass(frozen=True, slots=True)
class LifespanStatistics:
    """Kaplan-Meier lifespans of the tracks with an observed birth, binned by mean size.

    Attributes
    ----------
    tracks
        Number of tracks with an observed birth.
    mean
        Mean lifespan τ(n), in track links.
    spread
        Standard deviation σ(n) of the lifespan, in the same bins.
    survival
        Fraction of tracks that reach each number of links.
    linked_share
        Fraction of new tracks of size 50 to 500 that reach a second frame. A persistent cluster
        counts once here, and once per frame in `Analysis.linked_share`.
    eta
        Fit of τ ∝ n^η on sizes 50 to 500.
    mu
        Fit of σ ∝ τ^μ on the same bins.
    """

    tracks: int
    mean: Curve
    spread: Curve
    survival: Curve
    linked_share: Estimate | None
    eta: PowerLaw | None
    mu: PowerLaw | None


@dataclass(frozen=True, slots=True, eq=False)
class _CensoredLifespans:
    """The link count of each track, which is right-censored unless `death_seen`."""

    links: Ints32
    death_seen: Bools
    bootstrap: BlockBootstrap

    def estimate_survival(self, rows: RowSelector) -> tuple[Ints, Floats]:
        """Return the distinct lifespans of `rows`, and replicates of the survival function.

        A track censored after k links is at risk up to k − 1, since link k + 1 was never tested.
        """
        links = np.flatnonzero(np.bincount(self.links[rows]))
        categories = 2 * np.searchsorted(links, self.links[rows]) + self.death_seen[rows]
        block_sums = self.bootstrap.sum_by_block(categories, 2 * len(links), rows=rows)
        totals = self.bootstrap.resample(block_sums)
        censored, deaths = totals[:, ::2], totals[:, 1::2]
        at_risk = (censored + deaths)[:, ::-1].cumsum(axis=1)[:, ::-1] - censored
        return links, np.cumprod(1 - deaths / at_risk.clip(1), axis=1)

    def estimate_moments(self, rows: Bools) -> tuple[Floats, Floats]:
        """Return replicates of the mean and standard deviation; NaN if too many tracks survive."""
        links, survival = self.estimate_survival(rows)
        mean = links[0] + survival[:, :-1] @ np.diff(links)
        mean_square = links[0] ** 2 + survival[:, :-1] @ np.diff(links**2)
        if survival[0, -1] > MAX_SURVIVING_FRACTION:
            mean[:] = np.nan
        count = np.count_nonzero(rows)
        return mean, np.sqrt((mean_square - mean**2).clip(0) * count / (count - 1))

    def estimate_linked_fraction(self, rows: Ints) -> Estimate | None:
        """Return the fraction of `rows` with a link, excluding tracks censored at birth."""
        rows = rows[self.death_seen[rows] | (self.links[rows] > 0)]
        if len(rows) < MIN_TRACK_COUNT:
            return None
        block_sums = self.bootstrap.sum_by_block((self.links[rows] > 0).astype(int), 2, rows=rows)
        totals = self.bootstrap.resample(block_sums)
        fraction = self.bootstrap.estimate(divide_or_nan(totals[:, 1], totals.sum(axis=1)))
        if fraction is None:
            return None
        # The bootstrap variance is zero at a fraction of 0 or 1, so apply the rule of three.
        error = max(fraction.error, 3 / len(rows) / self.bootstrap.quantile)
        fraction = Estimate.from_error(fraction.value, error, self.bootstrap.quantile)
        return fraction.clip(0, 1)

    def build_survival_curve(self) -> Curve:
        """Return the fraction of tracks that reach each link count, at log-spaced points."""
        if len(self.links) < MIN_TRACK_COUNT:
            return Curve()
        links, survival = self.estimate_survival(slice(None))
        at_least = np.hstack([np.ones((len(survival), 1)), survival[:, :-1]])
        counts = np.bincount(self.links)[::-1].cumsum()[::-1][links].astype(float)
        ranks = np.geomspace(1, len(links), SURVIVAL_POINT_COUNT).round().astype(int)
        indices = np.unique(ranks - 1)
        return self.bootstrap.build_curve(links[indices], at_least[:, indices], counts[indices])


def compute_size_bin(sizes: Floats) -> Ints32:
    """Return the index of each size's bin of n ± 20, where bin 0 starts at 50."""
    return ((sizes - SIZE_RANGE[0]) // (2 * LIFESPAN_BIN_HALF_WIDTH)).astype(np.int32)


def lifespan_statistics(
    tracks: pd.DataFrame, *, block: int | None = 1, seed: int = 0
) -> LifespanStatistics:
    """Estimate the lifespan against cluster size, and fit τ ∝ n^η and σ ∝ τ^μ.

    Parameters
    ----------
    tracks
        One row per track, with columns `first_frame`, `links`, `mean_size`, `birth_seen` and
        `death_seen`. Tracks without `birth_seen` are ignored.
    block
        Bootstrap block length in frames; None if the correlation is unknown.
    seed
        Seed of the bootstrap.

    Returns
    -------
    LifespanStatistics
        The curves and fits. A fit is None if there is too little data.
    """
    birth_seen = tracks["birth_seen"].to_numpy(dtype=bool)
    bootstrap = create_block_bootstrap(tracks["first_frame"].to_numpy()[birth_seen], block, seed)
    lifespans = _CensoredLifespans(
        tracks["links"].to_numpy(np.int32)[birth_seen],
        tracks["death_seen"].to_numpy(dtype=bool)[birth_seen],
        bootstrap,
    )
    survival = lifespans.build_survival_curve()

    min_size, max_size = SIZE_RANGE
    sizes = tracks["mean_size"].to_numpy(dtype=float)[birth_seen]
    track_bins = compute_size_bin(sizes)
    bins, track_counts = np.unique_counts(track_bins)
    has_enough_tracks = track_counts >= MIN_TRACK_COUNT
    bins, counts = bins[has_enough_tracks], track_counts[has_enough_tracks].astype(float)
    centers, linked_counts = np.empty((2, len(bins)))
    mean, deviation = np.empty((2, len(bootstrap.multiplicities), len(bins)))
    for index, size_bin in enumerate(bins):
        rows = track_bins == size_bin
        centers[index] = sizes[rows].mean()
        linked_counts[index] = np.count_nonzero(lifespans.links[rows])
        mean[:, index], deviation[:, index] = lifespans.estimate_moments(rows)

    fitted = np.flatnonzero((centers >= min_size) & (centers <= max_size) & np.isfinite(mean[0]))
    fitted = fitted[select_leading_bins(linked_counts[fitted] >= MIN_TRACK_COUNT)]
    rows_in_range = np.flatnonzero((sizes >= min_size) & (sizes <= max_size))
    return LifespanStatistics(
        tracks=len(sizes),
        mean=bootstrap.build_curve(centers, mean, counts),
        spread=bootstrap.build_curve(centers, deviation, counts),
        survival=survival,
        linked_share=lifespans.estimate_linked_fraction(rows_in_range),
        eta=bootstrap.fit_power_law(centers[fitted], mean[:, fitted]),
        mu=_fit_deviation_power_law(mean[:, fitted], deviation[:, fitted], bootstrap),
    )


def _fit_deviation_power_law(
    mean: Floats, deviation: Floats, bootstrap: BlockBootstrap
) -> PowerLaw | None:
    """Fit σ ∝ τ^μ, or return None if τ does not vary significantly between bins."""
    power_law, log_mean = bootstrap.fit_power_law(mean, deviation), compute_log_or_nan(mean)
    if power_law is None:
        return None
    noise = np.median(bootstrap.compute_error(log_mean))
    return None if log_mean[0].std(ddof=1) < MIN_LIFESPAN_CONTRAST * noise else power_law
