"""Bias of the fitted α, n* and η, and coverage of their 95% confidence intervals.

Fits to the ground-truth tables test the estimators alone, and are fast enough for hundreds of
seeds. Fits from positions test the complete analysis.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import binom

from quasi2d.analysis.pipeline.analyze import analyze
from quasi2d.analysis.statistics import (
    QUANTITIES,
    Estimate,
    LifespanStatistics,
    SizeFit,
    block_length,
    fit_sizes,
    lifespan_statistics,
)
from quasi2d.core.frames import FrameList
from quasi2d.report.document import ReportTable
from quasi2d.simulate import Planting, plant
from quasi2d.simulate.synthetic.population import draw_population
from quasi2d.validation.recovery.methods import RecoveryMethod, create_method_settings
from quasi2d.validation.result import Check, ValidationResult

type ExponentEstimates = dict[str, Estimate | None]
"""The estimates of one fit, by their keys in `QUANTITIES`."""

# SHORT_RUN is analyzed from positions. Its sizes start below the fit's lower limit of 20, so that
# errors can cross that limit both ways, and its α differs from the liquid's value of about −2.
SHORT_RUN = Planting(frames=120, smallest=10, size_exponent=-1.2, lifespan=1, thermal_noise=0.05)
LONG_RUN = Planting(frames=1000, smallest=20, size_exponent=-2, lifespan=5)

NOMINAL_COVERAGE, MIN_COVERAGE, MAX_COVERAGE = 0.95, 0.90, 0.99
TAIL_PROBABILITY = 0.001
# In standard errors of one run. This bias lowers the coverage of a 95% interval to 92%.
MAX_BIAS = 0.5
CHECKED_SOURCES = ("true tables", "grain angle")


def check_exponent_recovery(*, quick: bool) -> ValidationResult:
    """Fit many seeds of two planted distributions, and compare with the planted values.

    Parameters
    ----------
    quick
        Use 16, 4 and 2 seeds instead of 200, 50 and 6 for the ground-truth tables, the grain angle
        and the default clusters.

    Returns
    -------
    ValidationResult
        The checks of bias and coverage, and the table `planted_exponents`.
    """
    table_seed_count, grain_angle_seed_count, default_seed_count = (
        (16, 4, 2) if quick else (200, 50, 6)
    )
    rows = []
    for planting in (SHORT_RUN, LONG_RUN):
        fits = [_fit_ground_truth(replace(planting, seed=seed)) for seed in range(table_seed_count)]
        rows += summarize_fits("true tables", planting, fits)
    seed_counts: dict[RecoveryMethod, int] = {
        "grain angle": grain_angle_seed_count,
        "default": default_seed_count,
    }
    for method, seed_count in seed_counts.items():
        fits = [_fit_positions(replace(SHORT_RUN, seed=seed), method) for seed in range(seed_count)]
        rows += summarize_fits(method, SHORT_RUN, fits)
    table = pd.DataFrame(rows)
    caption = (
        "Fits of planted crystallites, from the true tables or from positions. `error` is "
        "the standard error of the mean over seeds; `coverage` is the fraction of 95% intervals "
        "that contain the planted value, among the seeds with enough data for a fit."
    )
    return ValidationResult(
        "Planted exponents",
        _format_findings(table),
        check_bias_and_coverage(table[table["source"].isin(CHECKED_SOURCES)]),
        {"planted_exponents": ReportTable(caption, table)},
    )


def extract_estimates(
    sizes: SizeFit | None, lifespans: LifespanStatistics | None
) -> ExponentEstimates:
    """Return the estimates of α, 1/n* and η, with None for each that was not fitted."""
    return {
        "alpha": sizes.alpha if sizes else None,
        "inverse_cutoff": sizes.inverse_cutoff if sizes else None,
        "eta": lifespans.eta.exponent if lifespans and lifespans.eta else None,
    }


def _fit_ground_truth(planting: Planting) -> ExponentEstimates:
    """Return the exponents fitted to the true sizes and tracks of `planting`."""
    population = draw_population(planting, np.random.default_rng(planting.seed))
    sizes = np.array([len(crystallite.body) for crystallite in population.crystallites])[
        population.slots
    ]
    # The number of crystalline particles is a proxy for ⟨|Q|⟩, which increases with it.
    block = block_length(sizes.sum(axis=1))
    frames = np.arange(planting.frames).repeat(sizes.shape[1])
    return extract_estimates(
        fit_sizes(sizes.ravel(), frames, block=block),
        lifespan_statistics(population.build_track_table(), block=block),
    )


def _fit_positions(planting: Planting, method: RecoveryMethod) -> ExponentEstimates:
    """Return the exponents from analyzing the positions of `planting` with `method`."""
    settings = create_method_settings(method, planting.symmetries[0])
    statistics = analyze(FrameList(list(plant(planting))), settings, workers=1).summary.statistics
    return extract_estimates(statistics.sizes.accepted_fit, statistics.lifespans)


def summarize_fits(
    source: str, planting: Planting, fits: Sequence[ExponentEstimates]
) -> list[dict[str, object]]:
    """Return one row per quantity with its mean, standard deviation and coverage over `fits`."""
    planted = {
        "alpha": planting.size_exponent,
        "inverse_cutoff": 1 / planting.size_cutoff,
        "eta": planting.lifespan_exponent,
    }
    rows: list[dict[str, object]] = []
    for quantity, truth in planted.items():
        estimates = [estimate for fit in fits if (estimate := fit[quantity])]
        values = pd.Series([estimate.value for estimate in estimates], dtype=float)
        reported_error = pd.Series([estimate.error for estimate in estimates], dtype=float).mean()
        rows.append(
            {
                "source": source,
                "frames": planting.frames,
                "quantity": QUANTITIES[quantity].symbol,
                "seeds": len(fits),
                "fitted": len(estimates),
                "planted": truth,
                "mean": values.mean(),
                # The standard deviation of a few seeds can underestimate the error.
                "error": np.fmax(values.std(), reported_error) / math.sqrt(max(len(values), 1)),
                "scatter": values.std(),
                "claimed_error": reported_error,
                "coverage": pd.Series(
                    [estimate.covers(truth) for estimate in estimates], dtype=float
                ).mean(),
            }
        )
    return rows


def check_bias_and_coverage(table: pd.DataFrame) -> list[Check]:
    """Check each row's bias and coverage, with bounds that widen for small seed counts."""
    checks = []
    for row in table.to_dict("records"):
        name, fit_count = (
            f"{row['quantity']}: {row['source']}, {row['frames']} frames",
            row["fitted"],
        )
        low_quantile, high_quantile = (
            binom.ppf(probability, fit_count, NOMINAL_COVERAGE) / max(fit_count, 1)
            for probability in (TAIL_PROBABILITY, 1 - TAIL_PROBABILITY)
        )
        max_bias = MAX_BIAS + 3 / math.sqrt(max(fit_count, 1))
        checks += [
            Check(
                f"Bias of {name}",
                (row["mean"] - row["planted"]) / row["claimed_error"],
                -max_bias,
                max_bias,
                f"in one run's standard errors: a half, and three errors of a mean of {fit_count}",
            ),
            Check(
                f"Coverage of {name}",
                row["coverage"],
                min(MIN_COVERAGE, float(low_quantile)),
                max(MAX_COVERAGE, float(high_quantile)),
                f"90 to 99%, or as far as {fit_count} right intervals stray "
                "once in a thousand times",
            ),
        ]
    return checks


def _format_findings(table: pd.DataFrame) -> list[str]:
    """Return findings on the coverage, and on the estimates from positions."""
    true_rows = table[table["source"] == "true tables"]
    findings = [
        f"On the true tables, the 95% intervals of α, 1/n* and η contain the planted value in "
        f"{true_rows['coverage'].min():.0%} to {true_rows['coverage'].max():.0%} of "
        f"{true_rows['seeds'].max()} seeds."
    ]
    for method, description in (
        ("grain angle", "the grain angle, for the paper's clusters"),
        ("default", "the default settings, for the paper's clusters"),
    ):
        findings.append(f"From positions with {description}: {format_estimates(table, method)}.")
    return findings


def format_estimates(table: pd.DataFrame, source: str) -> str:
    """Return the mean and the coverage of each quantity in the rows of `source`."""
    results = [
        f"{row['quantity']} = {row['mean']:.3g} ± {row['error']:.2g} for a planted "
        f"{row['planted']:.3g} (coverage {row['coverage']:.0%} of {row['fitted']})"
        if row["fitted"]
        else f"no accepted fit of {row['quantity']}"
        for row in table[table["source"] == source].to_dict("records")
    ]
    return "; ".join(results).replace("-", "−")
