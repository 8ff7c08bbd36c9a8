"""Factories of estimators: functions that compute one estimate from the evidence."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from quasi2d.analysis.statistics import (
    EPSILON_RANGE,
    Curve,
    Estimate,
    PowerLaw,
    RunStatistics,
    StudyStatistics,
    mean_of,
)
from quasi2d.analysis.statistics.inference.estimates import NORMAL_95
from quasi2d.analysis.statistics.paper import SIZE_RANGE
from quasi2d.analysis.statistics.study import trends
from quasi2d.analysis.statistics.study.selection import drop_lifespans
from quasi2d.validation.claims.evidence import Evidence
from quasi2d.validation.claims.verdicts import Estimator, subtract_estimates


def build_estimate(value: float, low: float, high: float) -> Estimate:
    """Return an estimate whose standard error is that of a normal 95% interval [`low`, `high`]."""
    return Estimate(float(value), float(low), float(high), float(high - low) / (2 * NORMAL_95))


def make_study_estimator(
    compute: Callable[[StudyStatistics, Estimate], Estimate | None],
) -> Estimator:
    """Return an estimator that calls `compute(study, gamma_c)` if the evidence has both."""

    def estimate_from_study(evidence: Evidence) -> Estimate | None:
        study = evidence.study
        gamma_c = study.transition.gamma_c if study else None
        return compute(study, gamma_c) if study and gamma_c else None

    return estimate_from_study


def select_measurement(name: str) -> Estimator:
    """Return an estimator that looks up `name` in `Evidence.measured`."""
    return lambda evidence: evidence.measured.get(name)


def make_difference_estimator(minuend: Estimator, subtrahend: Estimator) -> Estimator:
    """Return an estimator of `minuend - subtrahend`."""

    def estimate_difference(evidence: Evidence) -> Estimate | None:
        left, right = minuend(evidence), subtrahend(evidence)
        return subtract_estimates(left, right) if left and right else None

    return estimate_difference


def make_ratio_estimator(numerator: Estimator, denominator: Estimator) -> Estimator:
    """Return an estimator of the ratio of two positive quantities, by interval arithmetic."""

    def estimate_ratio(evidence: Evidence) -> Estimate | None:
        left, right = numerator(evidence), denominator(evidence)
        if left is None or right is None or right.low <= 0:
            return None
        return build_estimate(
            left.value / right.value, max(left.low, 0) / right.high, left.high / right.low
        )

    return estimate_ratio


def select_range_mean(quantity: str) -> Estimator:
    """Return an estimator of the mean of `quantity` over `EPSILON_RANGE`."""
    return make_study_estimator(lambda study, _: study.typical.get(quantity))


def select_nearest_to_transition(quantity: str) -> Estimator:
    """Return an estimator of `quantity` at the smallest ε in `EPSILON_RANGE`.

    Its interval also covers the runs that have the smallest ε at the two limits of Γc.
    """

    def estimate_nearest(study: StudyStatistics, gamma_c: Estimate) -> Estimate | None:
        curve = study.steady_points.get(quantity, Curve())
        selections = [
            trends.select_epsilon_range(curve, candidate)
            for candidate in (gamma_c.value, gamma_c.low, gamma_c.high)
        ]
        if not len(selections[0].y):
            return None
        nearest = [(points.y[-1], points.error[-1]) for points in selections if len(points.y)]
        y, error = np.array(nearest).T
        return build_estimate(y[0], (y - NORMAL_95 * error).min(), (y + NORMAL_95 * error).max())

    return make_study_estimator(estimate_nearest)


def select_epsilon_exponent(quantity: str) -> Estimator:
    """Return an estimator of the exponent of `quantity` as a power of ε."""
    return make_study_estimator(
        lambda study, _: fit.exponent if (fit := study.power_laws.get(quantity)) else None
    )


def make_change_estimator(quantity: str) -> Estimator:
    """Return an estimator of the change of the linear fit of `quantity` over `EPSILON_RANGE`."""

    def estimate_change(study: StudyStatistics, _: Estimate) -> Estimate | None:
        fit, span = study.lines.get(quantity), EPSILON_RANGE[1] - EPSILON_RANGE[0]
        if fit is None:
            return None
        return build_estimate(span * fit.slope.value, span * fit.slope.low, span * fit.slope.high)

    return make_study_estimator(estimate_change)


def make_runs_estimator(
    compute: Callable[[Sequence[RunStatistics]], Estimate | None], minimum: float = -math.inf
) -> Estimator:
    """Return an estimator of `compute(runs in EPSILON_RANGE)` that includes the error of Γc."""

    def estimate_from_runs(study: StudyStatistics, gamma_c: Estimate) -> Estimate | None:
        runs = study.steady_runs
        if study.has_mixed_frame_rates:
            runs = list(map(drop_lifespans, runs))
        estimate = trends.mix_over_runs(runs, gamma_c, compute)
        return estimate.clip(minimum) if estimate else None

    return make_study_estimator(estimate_from_runs)


def make_run_mean_estimator(compute: Callable[[RunStatistics], float | None]) -> Estimator:
    """Return an estimator of the mean of the non-negative `compute(run)` in `EPSILON_RANGE`.

    The scatter between the runs determines the interval, so at least 3 values are required.
    """

    def estimate_mean(runs: Sequence[RunStatistics]) -> Estimate | None:
        values = [value for run in runs if (value := compute(run)) is not None]
        return mean_of(values, independent=True) if len(values) > 2 else None

    return make_runs_estimator(estimate_mean, minimum=0)


def _compute_pooled_deviation(curve: Curve, size_range: tuple[float, float]) -> float | None:
    """Return the pooled standard deviation of the bins of `curve` in `size_range`.

    Variances are averaged, because σ is usually 0 in a sparse bin with rare track links.
    """
    sizes, deviations, counts = np.array([curve.x, curve.y, curve.count])
    in_range = (sizes >= size_range[0]) & (sizes <= size_range[1])
    if not in_range.any():
        return None
    return math.sqrt(np.average(deviations[in_range] ** 2, weights=counts[in_range]))


def make_deviation_ratio_estimator(
    field: str, size_range: tuple[float, float], reference_field: str = "lifespans"
) -> Estimator:
    """Return an estimator of the ratio of two standard deviations of the lifespan.

    The numerator is that of `field` over `size_range`, and the denominator that of
    `reference_field` over `SIZE_RANGE`. Both fields name lifespan statistics in `RunStatistics`.
    """

    def compute_ratio(run: RunStatistics) -> float | None:
        lifespans, reference_lifespans = getattr(run, field), getattr(run, reference_field)
        if lifespans is None or reference_lifespans is None:
            return None
        deviation = _compute_pooled_deviation(lifespans.spread, size_range)
        reference = _compute_pooled_deviation(reference_lifespans.spread, SIZE_RANGE)
        return deviation / reference if deviation is not None and reference else None

    return make_run_mean_estimator(compute_ratio)


def _compute_memoryless_mu(fit: PowerLaw) -> float:
    """Return the log-log slope of σ = √(τ(1 + τ)) between the limits of τ in `fit`."""
    slope = math.log((1 + fit.x_max) / (1 + fit.x_min)) / math.log(fit.x_max / fit.x_min)
    return (1 + slope) / 2


def make_memoryless_mu_estimator(prefix: str) -> Estimator:
    """Return an estimator of the μ of memoryless track links, over the measured range of τ.

    `prefix` selects the tracking variant: "" or "loose_".
    """

    def compute_run_mu(run: RunStatistics) -> float | None:
        lifespans = getattr(run, f"{prefix}lifespans")
        return _compute_memoryless_mu(lifespans.mu) if lifespans and lifespans.mu else None

    def estimate_mu(evidence: Evidence) -> Estimate | None:
        if evidence.study and (pooled_fit := evidence.study.pooled.get(f"{prefix}mu")):
            return Estimate.from_error(_compute_memoryless_mu(pooled_fit), 0)
        return make_run_mean_estimator(compute_run_mu)(evidence)

    return estimate_mu


def make_cutoff_ratio_estimator(quantity: str) -> Estimator:
    """Return an estimator of N/n*, where `quantity` names an inverse cutoff 1/n*."""

    def estimate_ratio(study: StudyStatistics, _: Estimate) -> Estimate | None:
        inverse_cutoff = study.typical.get(quantity)
        if inverse_cutoff is None:
            return None
        particle_count = np.mean([run.particles for run in study.runs_in_range])
        values = np.array([inverse_cutoff.value, max(inverse_cutoff.low, 0), inverse_cutoff.high])
        return build_estimate(*particle_count * values)

    return make_study_estimator(estimate_ratio)


def compute_pair_weight_ratio(run: RunStatistics) -> float | None:
    """Return the measured Σw over ordered pairs, divided by the paper's constraint βM⟨|Q*|⟩²."""
    weight = run.means.get("ordered_pair_weight")
    if weight is None or run.entropy is None:
        return None
    return weight.value / (run.entropy.x.value * run.particles * (run.particles - 1) / 2)
