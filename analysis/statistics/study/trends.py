"""Fits of a quantity against ε = (Γc − Γ)/Γc, within the paper's range of ε.

Each fit is repeated for equally probable values of Γc, which shifts the points and changes which of
them lie in the range. An interval covers 95% of the mixture of those fits.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from quasi2d.analysis.statistics.inference.bootstrap import compute_log_or_nan, divide_or_nan
from quasi2d.analysis.statistics.inference.estimates import (
    NORMAL_95,
    Curve,
    Estimate,
    LinearFit,
    PowerLaw,
)
from quasi2d.analysis.statistics.inference.regression import fit_polynomial, floor_errors
from quasi2d.analysis.statistics.paper import EPSILON_RANGE
from quasi2d.analysis.statistics.run.aggregate import RunStatistics
from quasi2d.core.arrays import Floats

GAMMA_C_SAMPLE_COUNT = 41
SAMPLES_PER_FIT = 200
SINGULAR_EXPONENTS = np.linspace(-4, 4, 800)
MIN_SINGULARITY_POINT_COUNT = 5


@dataclass(frozen=True, slots=True, eq=False)
class EpsilonPoints:
    """The points of a quantity within `EPSILON_RANGE`."""

    epsilon: Floats
    y: Floats
    error: Floats


def compute_epsilon[T: (float, Floats)](gamma: T, gamma_c: float) -> T:
    """Return ε = (Γc − Γ)/Γc, which is positive below the transition."""
    return (gamma_c - gamma) / gamma_c


def is_in_epsilon_range(epsilon: float) -> bool:
    """Return whether `epsilon` is in `EPSILON_RANGE`, allowing for round-off error."""
    minimum, maximum = EPSILON_RANGE
    return minimum <= round(epsilon, 9) <= maximum


def select_epsilon_range(curve: Curve, gamma_c: float) -> EpsilonPoints:
    """Return the points of `curve`, whose x is Γ, that are within `EPSILON_RANGE`."""
    epsilon = compute_epsilon(np.array(curve.x), gamma_c)
    mask = np.array([is_in_epsilon_range(value) for value in epsilon.tolist()], dtype=bool)
    return EpsilonPoints(epsilon[mask], np.array(curve.y)[mask], np.array(curve.error)[mask])


def select_runs_in_range(runs: Sequence[RunStatistics], gamma_c: float) -> list[RunStatistics]:
    """Return the `runs` whose ε is within `EPSILON_RANGE`."""
    return [run for run in runs if is_in_epsilon_range(compute_epsilon(run.gamma or 0.0, gamma_c))]


def _compute_midpoint_probabilities(count: int) -> Floats:
    """Return the midpoints of `count` equal subintervals of [0, 1]."""
    return (np.arange(count) + 0.5) / count


def _compute_quantiles(estimate: Estimate, count: int) -> Floats:
    """Return `count` equally probable values of a split normal with the interval of `estimate`."""
    scores = special.ndtri(_compute_midpoint_probabilities(count)) / NORMAL_95
    value = estimate.value
    return value + scores * np.where(scores > 0, estimate.high - value, value - estimate.low)


def _mix_samples(
    gamma_c: Estimate, fit: Callable[[float], tuple[float, Floats] | None]
) -> Estimate | None:
    """Return the value of `fit` at the best Γc, with an interval that includes the error of Γc.

    `fit(Γc)` returns a point estimate and equally probable samples of its distribution.
    """
    central_fit = fit(gamma_c.value)
    if central_fit is None:
        return None
    trials = _compute_quantiles(gamma_c, GAMMA_C_SAMPLE_COUNT).clip(gamma_c.low, gamma_c.high)
    results = {trial: fit(trial) for trial in set(trials.tolist())}
    samples = [result[1] for trial in trials.tolist() if (result := results[trial])]
    low, sigma_low, sigma_high, high = np.quantile(samples, [0.025, 0.1587, 0.8413, 0.975]).tolist()
    value = central_fit[0]
    return Estimate(value, min(low, value), max(high, value), (sigma_high - sigma_low) / 2)


def mix_over_gamma_c(
    gamma_c: Estimate, estimate_at: Callable[[float], Estimate | None]
) -> Estimate | None:
    """Return `estimate_at(gamma_c.value)`, with an interval that includes the error of Γc."""
    if gamma_c.low == gamma_c.high:
        return estimate_at(gamma_c.value)

    def sample_estimate(trial_gamma_c: float) -> tuple[float, Floats] | None:
        estimate = estimate_at(trial_gamma_c)
        return (estimate.value, _compute_quantiles(estimate, SAMPLES_PER_FIT)) if estimate else None

    return _mix_samples(gamma_c, sample_estimate)


def mix_over_runs(
    runs: Sequence[RunStatistics],
    gamma_c: Estimate,
    estimate_from: Callable[[Sequence[RunStatistics]], Estimate | None],
) -> Estimate | None:
    """Return `estimate_from` the `runs` in the range of ε, including the error of Γc."""

    estimates: dict[tuple[float | None, ...], Estimate | None] = {}

    def estimate_at(trial_gamma_c: float) -> Estimate | None:
        selection = select_runs_in_range(runs, trial_gamma_c)
        if (key := tuple(run.gamma for run in selection)) not in estimates:
            estimates[key] = estimate_from(selection)
        return estimates[key]

    return mix_over_gamma_c(gamma_c, estimate_at)


def _integrate_over_gamma_c(
    curve: Curve, gamma_c: Estimate, fit: Callable[[EpsilonPoints], tuple[float, Floats] | None]
) -> Estimate | None:
    """Return `_mix_samples` of `fit`, applied to the points of `curve` in the range of ε."""
    return _mix_samples(gamma_c, lambda trial: fit(select_epsilon_range(curve, trial)))


def _estimate_leading_coefficient(
    curve: Curve, gamma_c: Estimate, degree: int, log_epsilon: bool
) -> Estimate | None:
    """Return the leading coefficient of a polynomial in ε, or in ln ε if `log_epsilon`."""

    def sample_coefficient(points: EpsilonPoints) -> tuple[float, Floats] | None:
        x = np.log(points.epsilon) if log_epsilon else points.epsilon
        fit = fit_polynomial(x, points.y, points.error, degree)
        if fit is None:
            return None
        value = float(fit.coefficients[-1])
        return value, value + fit.error * _get_t_scores(fit.degrees_of_freedom)

    return _integrate_over_gamma_c(curve, gamma_c, sample_coefficient)


@functools.cache
def _get_t_scores(degrees_of_freedom: int) -> Floats:
    """Return `SAMPLES_PER_FIT` equally probable quantiles of Student's t distribution."""
    return special.stdtrit(degrees_of_freedom, _compute_midpoint_probabilities(SAMPLES_PER_FIT))


def estimate_mean_in_range(curve: Curve, gamma_c: Estimate) -> Estimate | None:
    """Return the mean of `curve` over the range of ε. Variation within it widens the interval."""
    return _estimate_leading_coefficient(curve, gamma_c, 0, log_epsilon=False)


def fit_line_in_epsilon(curve: Curve, gamma_c: Estimate) -> LinearFit | None:
    """Fit a line in ε to `curve`, or return None for fewer than 3 points in the range."""
    points = select_epsilon_range(curve, gamma_c.value)
    fit = fit_polynomial(points.epsilon, points.y, points.error, 1)
    slope = _estimate_leading_coefficient(curve, gamma_c, 1, log_epsilon=False)
    if fit is None or slope is None:
        return None
    return LinearFit(slope, float(fit.coefficients[0]), *_get_epsilon_bounds(points), fit.p_value)


def fit_power_law_in_epsilon(curve: Curve, gamma_c: Estimate) -> PowerLaw | None:
    """Fit y ∝ ε^ζ to a positive quantity. ζ is negative if y grows toward the transition."""
    if (select_epsilon_range(curve, gamma_c.value).y <= 0).any():
        return None
    y = np.array(curve.y)
    log_curve = Curve.from_arrays(curve.x, compute_log_or_nan(y), divide_or_nan(curve.error, y))
    points = select_epsilon_range(log_curve, gamma_c.value)
    fit = fit_polynomial(np.log(points.epsilon), points.y, points.error, 1)
    exponent = _estimate_leading_coefficient(log_curve, gamma_c, 1, log_epsilon=True)
    if fit is None or exponent is None:
        return None
    return PowerLaw(exponent, float(np.exp(fit.coefficients[0])), *_get_epsilon_bounds(points))


def _get_epsilon_bounds(points: EpsilonPoints) -> tuple[float, float]:
    """Return the minimum and maximum ε of `points`."""
    return float(points.epsilon.min()), float(points.epsilon.max())


def compute_slope_in_epsilon(curve: Curve, gamma_c: float) -> Curve:
    """Return the finite differences dy/dε between adjacent Γ below Γc, at their midpoints."""
    epsilon = compute_epsilon(np.array(curve.x), gamma_c)
    epsilon, y, error = np.array([epsilon, curve.y, curve.error])[:, epsilon > 0][:, ::-1]
    step = np.diff(epsilon)
    slope_error = np.hypot(error[:-1], error[1:]) / step
    return Curve.from_arrays(epsilon[:-1] + step / 2, np.diff(y) / step, slope_error, 2)


def fit_singular_exponent(curve: Curve, gamma_c: Estimate) -> Estimate | None:
    """Return the exponent a in dy/dε ∝ ε^−a, from a fit of y = y0 + A·ε^(1 − a).

    It is an effective exponent: any smooth nonlinear function also has one.
    """

    def sample_exponent(points: EpsilonPoints) -> tuple[float, Floats] | None:
        if len(points.y) < MIN_SINGULARITY_POINT_COUNT:
            return None
        powers = (points.epsilon / points.epsilon.mean()) ** (1 - SINGULAR_EXPONENTS[:, None])
        weights = floor_errors(points.error, points.y) ** -2
        powers -= np.average(powers, axis=1, weights=weights)[:, None]
        y = points.y - np.average(points.y, weights=weights)
        amplitude = (powers * y) @ weights / (powers**2 @ weights)
        chi_squared = (y - amplitude[:, None] * powers) ** 2 @ weights
        # The signed root of the profile χ², scaled by the dispersion, is treated as Student's t.
        degrees_of_freedom, best = len(points.y) - 3, chi_squared.argmin()
        dispersion = max(chi_squared[best] / degrees_of_freedom, 1.0)
        signs = np.sign(np.arange(len(chi_squared)) - best)
        scores = np.sqrt((chi_squared - chi_squared[best]) / dispersion) * signs
        scores = np.maximum.accumulate(scores)
        samples = np.interp(_get_t_scores(degrees_of_freedom), scores, SINGULAR_EXPONENTS)
        return float(SINGULAR_EXPONENTS[best]), samples

    exponent = _integrate_over_gamma_c(curve, gamma_c, sample_exponent)
    is_bounded = exponent and max(-exponent.low, exponent.high) < SINGULAR_EXPONENTS[-1]
    return exponent if is_bounded else None
