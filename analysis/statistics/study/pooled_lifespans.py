"""η and μ fitted to several runs together, for track links too rare to fit each run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from quasi2d.analysis.statistics.inference.bootstrap import (
    MIN_BIN_COUNT,
    build_power_law,
    compute_log_or_nan,
    fit_slopes,
    select_leading_bins,
)
from quasi2d.analysis.statistics.inference.estimates import Estimate, PowerLaw
from quasi2d.analysis.statistics.inference.regression import get_t_quantile
from quasi2d.analysis.statistics.paper import SIZE_RANGE
from quasi2d.analysis.statistics.run.aggregate import RunStatistics
from quasi2d.analysis.statistics.run.lifespans import (
    MIN_LIFESPAN_CONTRAST,
    MIN_TRACK_COUNT,
    LifespanStatistics,
    compute_size_bin,
)
from quasi2d.analysis.statistics.study import trends
from quasi2d.core.arrays import Floats

MIN_POOLED_RUN_COUNT = 3
# The lifespan statistics of a run, by the prefix of their keys in `QUANTITIES`.
LIFESPAN_GETTERS: frozendict[str, Callable[[RunStatistics], LifespanStatistics | None]] = (
    frozendict(
        {
            "": lambda run: run.lifespans,
            "shuffled_": lambda run: run.shuffled_lifespans,
            "loose_": lambda run: run.loose_lifespans,
            "loose_shuffled_": lambda run: run.loose_shuffled_lifespans,
            "crystallite_": lambda run: run.crystallites.lifespans if run.crystallites else None,
        }
    )
)


def fit_pooled_exponents(
    steady_runs: Sequence[RunStatistics], gamma_c: Estimate
) -> dict[str, PowerLaw]:
    """Return the pooled fit of each lifespan exponent that is missing from a run in range.

    A mean over only the runs that have the exponent would be biased toward those with many links.
    """

    def estimate_exponent(prefix: str, name: str, runs: Sequence[RunStatistics]) -> Estimate | None:
        fit = fit_pooled_lifespans(_select_lifespans(runs, prefix)).get(name)
        return fit.exponent if fit else None

    fits, runs_in_range = {}, trends.select_runs_in_range(steady_runs, gamma_c.value)
    for prefix in LIFESPAN_GETTERS:
        lifespans = _select_lifespans(runs_in_range, prefix)
        for name, fit in fit_pooled_lifespans(lifespans).items():
            if not all(getattr(value, name) for value in lifespans):
                estimate_from = partial(estimate_exponent, prefix, name)
                exponent = trends.mix_over_runs(steady_runs, gamma_c, estimate_from)
                fits[prefix + name] = replace(fit, exponent=exponent or fit.exponent)
    return fits


def _select_lifespans(runs: Sequence[RunStatistics], prefix: str) -> list[LifespanStatistics]:
    return [lifespans for run in runs if (lifespans := LIFESPAN_GETTERS[prefix](run))]


def fit_pooled_lifespans(runs: Sequence[LifespanStatistics]) -> dict[str, PowerLaw]:
    """Return the fits "eta" and "mu" to τ(n) and σ²(n) averaged over `runs`, given enough data.

    Runs have equal weight in every bin, so runs that differ by a constant factor keep their
    exponents. The intervals are a jackknife over runs.
    """
    if len(runs) < MIN_POOLED_RUN_COUNT:
        return {}
    size, mean, variance, links = np.stack([_tabulate_size_bins(run) for run in runs], axis=1)
    # A bin that is missing from any run sums to NaN, and the jackknife needs two nonzero runs.
    fitted_bins = select_leading_bins(
        (links.sum(axis=0) >= MIN_TRACK_COUNT) & ((mean > 0).sum(axis=0) > 1)
    )
    if fitted_bins.stop < MIN_BIN_COUNT:
        return {}
    log_size, log_mean, log_variance = (
        _compute_jackknife_log_means(values[:, fitted_bins]) for values in (size, mean, variance)
    )
    fits = {"eta": _fit_power_law(log_size, log_mean)}
    noise = np.median(_compute_jackknife_error(log_mean))
    if log_mean[0].std(ddof=1) >= MIN_LIFESPAN_CONTRAST * noise:
        fits["mu"] = _fit_power_law(log_mean, log_variance / 2)
    return {name: fit for name, fit in fits.items() if fit}


def _tabulate_size_bins(run: LifespanStatistics) -> Floats:
    """Return rows of n, τ, σ² and the link count per size bin from 50 to 500; NaN if missing."""
    size, mean, count = np.array([run.mean.x, run.mean.y, run.mean.count])
    deviations = dict(zip(run.spread.x, run.spread.y, strict=True))
    variance = np.array([deviations.get(n, math.nan) for n in run.mean.x]) ** 2
    in_range = (size >= SIZE_RANGE[0]) & (size <= SIZE_RANGE[1])
    values = np.array([size, mean, variance, mean * count])
    rows = np.full((4, compute_size_bin(np.array(SIZE_RANGE))[-1] + 1), np.nan)
    rows[:, compute_size_bin(size[in_range])] = values[:, in_range]
    return rows


def _compute_jackknife_log_means(values: Floats) -> Floats:
    """Return the log of the mean over all runs, followed by the leave-one-out replicates."""
    total, run_count = values.sum(axis=0), len(values)
    return compute_log_or_nan(np.vstack([total / run_count, (total - values) / (run_count - 1)]))


def _compute_jackknife_error(replicates: Floats) -> Floats:
    """Return the standard error from the leave-one-out rows, `replicates[1:]`."""
    return np.asarray(replicates[1:].std(axis=0) * math.sqrt(len(replicates) - 2))


def _fit_power_law(log_x: Floats, log_y: Floats) -> PowerLaw | None:
    """Fit a power law to jackknife replicates, or return None if any has no finite slope."""
    slopes = fit_slopes(log_x, log_y)
    if not np.isfinite(slopes).all():
        return None
    error, degrees_of_freedom = float(_compute_jackknife_error(slopes)), len(slopes) - 2
    exponent = Estimate.from_error(slopes[0], error, get_t_quantile(degrees_of_freedom))
    return build_power_law(np.exp(log_x[0]), log_y[0], exponent)
