"""Weighted least-squares fits to a few points with error bars, such as one point per Γ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special

from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate
from quasi2d.core.arrays import Floats


def get_t_quantile(degrees_of_freedom: float) -> float:
    """Return the half-width of a 95% Student's t interval, in standard errors."""
    return float(special.stdtrit(degrees_of_freedom, 0.975))


def pool_replicas(x: ArrayLike, y: ArrayLike, error: ArrayLike) -> Curve:
    """Average the points with equal `x`, using the larger of the within and between variances."""
    y, error = np.asarray(y, dtype=float), np.asarray(error, dtype=float)
    distinct_x, groups, counts = np.unique(x, return_inverse=True, return_counts=True)
    group_count = len(distinct_x)
    mean = np.bincount(groups, y, group_count) / counts
    within = np.bincount(groups, error**2, group_count) / counts
    between = np.bincount(groups, (y - mean[groups]) ** 2, group_count) / np.maximum(counts - 1, 1)
    pooled_error = np.sqrt(np.maximum(within, between) / counts)
    return Curve.from_arrays(distinct_x, mean, pooled_error, counts)


def solve_least_squares(designs: Floats, y: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Return the coefficients and χ² for each design matrix of shape (..., points, terms)."""
    weighted_designs, target = designs / error[:, None], y / error
    coefficients = np.linalg.pinv(weighted_designs) @ target
    return coefficients, ((np.matvec(weighted_designs, coefficients) - target) ** 2).sum(axis=-1)


@dataclass(frozen=True, slots=True, eq=False)
class PolynomialFit:
    """Coefficients in order of increasing degree, and the standard error of the last one."""

    coefficients: Floats
    error: float
    degrees_of_freedom: int
    p_value: float

    @property
    def leading_coefficient(self) -> Estimate:
        quantile = get_t_quantile(self.degrees_of_freedom)
        return Estimate.from_error(self.coefficients[-1], self.error, quantile)


def fit_polynomial(x: Floats, y: Floats, error: Floats, degree: int) -> PolynomialFit | None:
    """Fit a polynomial with the DerSimonian-Laird excess variance added to each squared error."""
    degrees_of_freedom = len(x) - degree - 1
    if degrees_of_freedom < 1 or len(x) < 3:
        return None
    design = np.vander(x, degree + 1, increasing=True)

    def solve_weighted(weights: Floats) -> tuple[Floats, Floats]:
        covariance = np.linalg.inv(design.T * weights @ design)
        return covariance @ (weights * y @ design), covariance

    weights = floor_errors(error, y) ** -2
    coefficients, covariance = solve_weighted(weights)
    chi_squared = weights @ (y - design @ coefficients) ** 2
    if chi_squared > degrees_of_freedom:
        leverage = weights * np.vecdot(design @ covariance, design)
        excess_variance = (chi_squared - degrees_of_freedom) / (weights @ (1 - leverage))
        coefficients, covariance = solve_weighted(1 / (1 / weights + excess_variance))
    return PolynomialFit(
        coefficients=coefficients,
        error=float(np.sqrt(covariance[-1, -1])),
        degrees_of_freedom=degrees_of_freedom,
        p_value=float(special.chdtrc(degrees_of_freedom, chi_squared)),
    )


def floor_errors(error: Floats, y: Floats) -> Floats:
    """Return `error` with a small positive lower bound, so that every weight is finite."""
    min_error = max(1e-3 * error.max(), 1e-12 * np.abs(y).max(), 1e-50)
    return np.asarray(np.maximum(error, min_error))
