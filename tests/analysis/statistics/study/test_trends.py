import numpy as np
import pytest

from quasi2d.analysis.statistics import Curve, Estimate
from quasi2d.analysis.statistics.inference.regression import fit_polynomial, pool_replicas
from quasi2d.analysis.statistics.study import trends
from quasi2d.analysis.statistics.study.divergence import estimate_divergence_score
from quasi2d.analysis.statistics.study.order_exponent import fit_order_exponent

GAMMA = np.linspace(4.05, 4.85, 9)
EPSILON = (5 - GAMMA) / 5
EXACT_GAMMA_C = Estimate.from_error(5, 0)


def test_fit_polynomial_matches_numpy_weighted_fit():
    x, error = np.arange(6.0), np.array([1, 2, 1, 3, 1, 2.0])
    y = 2 * x + np.array([0.3, -0.5, 0.1, 1, -0.2, 0])
    expected, covariance = np.polyfit(x, y, 1, w=1 / error, cov="unscaled")
    fit = fit_polynomial(x, y, error, 1)
    assert fit.coefficients == pytest.approx(expected[::-1])
    assert fit.error == pytest.approx(np.sqrt(covariance[0, 0]))


def test_pool_replicas_increases_error_when_replicas_disagree():
    assert pool_replicas([1, 1, 2, 2], [0, 4, 3, 3], [0.1] * 4).error == pytest.approx(
        (2, 0.1 / np.sqrt(2))
    )


def test_power_law_has_signed_exponent_and_uses_only_epsilon_range():
    curve = Curve.from_arrays([3, *GAMMA, 5.5], [1, *(7 * EPSILON**-0.23), 1], 1e-3)
    power_law = trends.fit_power_law_in_epsilon(curve, EXACT_GAMMA_C)
    assert (power_law.exponent.value, power_law.amplitude) == pytest.approx((-0.23, 7))
    assert (power_law.x_min, power_law.x_max) == pytest.approx((0.03, 0.19))


def test_exponent_interval_includes_uncertainty_of_gamma_c():
    rng, y = np.random.default_rng(0), EPSILON**-0.5
    covered_with_error, covered_without_error = [], []
    for _ in range(60):
        curve = Curve.from_arrays(GAMMA, y * rng.normal(1, 0.005, 9), 0.005 * y)
        gamma_c = rng.normal(5, 0.04)
        for covered, error in ((covered_with_error, 0.04), (covered_without_error, 0)):
            power_law = trends.fit_power_law_in_epsilon(curve, Estimate.from_error(gamma_c, error))
            covered.append(power_law.exponent.covers(-0.5))
    assert np.mean(covered_with_error) >= 0.9
    assert np.mean(covered_without_error) < 0.6


@pytest.mark.parametrize("exponent", [-0.5, 0, 0.3, 1.5])
def test_singular_exponent_recovers_planted_value(exponent):
    curve = Curve.from_arrays(GAMMA, 40 - EPSILON ** (1 - exponent), 1e-5)
    assert trends.fit_singular_exponent(curve, EXACT_GAMMA_C).value == pytest.approx(
        exponent, abs=0.011
    )


def test_singular_exponent_is_none_for_pure_noise():
    curve = Curve.from_arrays(GAMMA, np.random.default_rng(0).normal(size=9), 1)
    assert trends.fit_singular_exponent(curve, EXACT_GAMMA_C) is None


def test_slope_is_derivative_with_respect_to_epsilon():
    slope = trends.compute_slope_in_epsilon(Curve.from_arrays(GAMMA, EPSILON**2, 0.1), 5)
    assert slope.y == pytest.approx(2 * np.array(slope.x))


def test_trend_fits_are_none_for_two_points():
    curve = Curve.from_arrays(GAMMA[:2], [1, 2], 0.1)
    fits = (
        trends.estimate_mean_in_range,
        trends.fit_line_in_epsilon,
        trends.fit_power_law_in_epsilon,
    )
    assert [fit(curve, EXACT_GAMMA_C) for fit in fits] == [None] * 3


def score_divergence(y, noise, gamma_c=EXACT_GAMMA_C):
    noisy = np.random.default_rng(0).normal(y / np.ptp(y), noise)
    return estimate_divergence_score(Curve.from_arrays(GAMMA, noisy, noise), gamma_c)


@pytest.mark.parametrize("y", [EPSILON, np.exp(-EPSILON / 0.1), 1 / (EPSILON + 0.08), EPSILON**2])
def test_divergence_score_is_negative_for_smooth_curve(y):
    assert score_divergence(y, 3e-4).high < 0


@pytest.mark.parametrize("y", [EPSILON**0.5, EPSILON**-0.5, np.log(EPSILON) + 10 * EPSILON])
def test_divergence_score_is_positive_only_for_precise_divergent_curve(y):
    assert score_divergence(y, 1e-4).low > 0
    assert score_divergence(y, 0.03).covers(0)
    assert score_divergence(y, 1e-4, Estimate.from_error(5, 0.06)).covers(0)


@pytest.mark.parametrize("exponent", [0.5, 1])
def test_order_exponent_recovers_planted_value_above_liquid_trend(exponent):
    gamma = np.array([*GAMMA, 5.1, 5.2, 5.3, 5.4, 5.6])
    curve = Curve.from_arrays(gamma, 0.02 * gamma + 0.05 * (gamma - 5).clip(0) ** exponent, 1e-4)
    exact = fit_order_exponent(curve, EXACT_GAMMA_C)
    uncertain = fit_order_exponent(curve, Estimate.from_error(5.01, 0.015))
    assert exact.value == pytest.approx(exponent)
    assert uncertain.covers(exponent)
    assert not uncertain.covers(1.5 - exponent)
    assert uncertain.error > 2 * exact.error
