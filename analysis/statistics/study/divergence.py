"""A test of whether dy/dε diverges at Γc, against the alternative of a smooth bend.

Over one decade of ε, any convex curve has a positive effective exponent. So the best model of
each of two families is fitted to y(ε), and their χ² are compared:

- Divergent: dy/dε ∝ ε^−a with a ≥ 0.1, plus a constant that does not exceed it at ε = 0.02.
- Smooth: a line plus a parabola, an exponential, or a power whose pole lies beyond Γc.
"""

import math

import numpy as np

from quasi2d.analysis.statistics.inference.bootstrap import divide_or_nan
from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate
from quasi2d.analysis.statistics.inference.regression import floor_errors
from quasi2d.analysis.statistics.paper import EPSILON_RANGE
from quasi2d.analysis.statistics.study import trends
from quasi2d.core.arrays import Floats

MIN_DIVERGENCE_POINT_COUNT = 6
SMOOTH_PARAMETER_COUNT = 4
# The grid avoids a = 1, where the integral of ε^−a is a logarithm.
EXPONENTS = np.arange(0.1, 3, 0.0199)[:, None]
POLE_DISTANCES = np.geomspace(0.03, 0.3, 5)[:, None, None]
DECAY_LENGTHS = np.geomspace(EPSILON_RANGE[0], 1, 80)[:, None]


def estimate_divergence_score(curve: Curve, gamma_c: Estimate) -> Estimate | None:
    """Return the signed root of χ²(smooth) − χ²(divergent), with a standard error of 1.

    A positive interval favors a divergence of dy/dε and a negative one a smooth bend. The interval
    includes the uncertainty of `gamma_c`. The result is None for fewer than 6 points in range.
    """

    def estimate_score(trial_gamma_c: float) -> Estimate | None:
        points = trends.select_epsilon_range(curve, trial_gamma_c)
        if len(points.y) < MIN_DIVERGENCE_POINT_COUNT:
            return None
        epsilon = points.epsilon
        divergent = _fit_divergent_family(points)
        smooth = _compute_min_chi_squared(points, _build_smooth_shapes(epsilon), 1)
        dispersion = max(min(smooth, divergent) / (len(epsilon) - SMOOTH_PARAMETER_COUNT), 1)
        difference = (smooth - divergent) / dispersion
        return Estimate.from_error(math.copysign(math.sqrt(abs(difference)), difference), 1)

    return trends.mix_over_gamma_c(gamma_c, estimate_score)


def _fit_divergent_family(points: trends.EpsilonPoints) -> float:
    """Return the least χ² of y = y0 + A·s(x) + B·x, with ds/dx = x^−a, x = ε/0.02, |B| ≤ |A|."""
    x = points.epsilon / EPSILON_RANGE[0]
    singular = x ** (1 - EXPONENTS) / (1 - EXPONENTS)
    shapes = np.vstack([singular, x])
    rows = _remove_polynomial(points, shapes, 1)
    amplitudes = rows[1:-1] @ rows[0] / np.vecdot(rows[1:-1], rows[1:-1])
    rows = _remove_polynomial(points, shapes, 0)
    slopes = (rows[0] - amplitudes[:, None] * rows[1:-1]) @ rows[-1] / (rows[-1] @ rows[-1])
    # The optimum is the unconstrained one, or has B = ±A.
    ratios = divide_or_nan(slopes, amplitudes)[:, None]
    ratios = np.nan_to_num(ratios).clip(-1, 1)
    return _compute_min_chi_squared(
        points, np.vstack([singular + ratios * x, singular + x, singular - x]), 0
    )


def _build_smooth_shapes(epsilon: Floats) -> Floats:
    """Return the nonlinear terms of the smooth models of y(ε), shape (models, points)."""
    shifted_powers = ((epsilon + POLE_DISTANCES) ** (1 - EXPONENTS[::3])).reshape(-1, len(epsilon))
    return np.vstack([epsilon**2, np.exp(-epsilon / DECAY_LENGTHS), shifted_powers])


def _remove_polynomial(points: trends.EpsilonPoints, shapes: Floats, degree: int) -> Floats:
    """Return y followed by `shapes`, in standard errors, minus their fitted polynomials in ε."""
    error = floor_errors(points.error, points.y)
    basis = np.linalg.qr(np.vander(points.epsilon, degree + 1) / error[:, None]).Q
    rows = np.vstack([points.y, shapes]) / error
    return np.asarray(rows - rows @ basis @ basis.T)


def _compute_min_chi_squared(points: trends.EpsilonPoints, shapes: Floats, degree: int) -> float:
    """Return the least χ² of a polynomial of `degree` plus a multiple of one of `shapes`."""
    rows = _remove_polynomial(points, shapes, degree)
    y, shapes = rows[0], rows[1:]
    residuals = y - (shapes @ y / np.vecdot(shapes, shapes))[:, None] * shapes
    return float(np.vecdot(residuals, residuals).min())
