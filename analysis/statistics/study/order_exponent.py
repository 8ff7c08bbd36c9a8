"""The exponent β of an order parameter above the transition: Δy ∝ (Γ − Γc)^β."""

import numpy as np

from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate
from quasi2d.analysis.statistics.inference.regression import fit_polynomial
from quasi2d.analysis.statistics.study import trends


def fit_order_exponent(curve: Curve, gamma_c: Estimate) -> Estimate | None:
    """Return β, where Δy is the excess of `curve` over the liquid's linear trend.

    The trend is fitted over the paper's range of ε, and β to the points above the interval of
    `gamma_c`. The result is None for fewer than 3 points in either set, or a negative excess.
    """
    columns = np.array([curve.x, curve.y, curve.error])
    gamma, y, error = columns[:, columns[0] > gamma_c.high]

    def estimate_exponent(trial_gamma_c: float) -> Estimate | None:
        liquid = trends.select_epsilon_range(curve, trial_gamma_c)
        line = fit_polynomial(liquid.epsilon, liquid.y, liquid.error, 1)
        if line is None:
            return None
        baseline = np.polynomial.Polynomial(line.coefficients)
        epsilon = trends.compute_epsilon(gamma, trial_gamma_c)
        excess = y - baseline(epsilon)
        if (excess <= 0).any() or (epsilon >= 0).any():
            return None
        baseline_error = np.hypot(
            np.std(liquid.y - baseline(liquid.epsilon)),
            line.error * (liquid.epsilon.mean() - epsilon),
        )
        log_error = np.hypot(error, baseline_error) / excess
        fit = fit_polynomial(np.log(-epsilon), np.log(excess), log_error, 1)
        return fit.leading_coefficient if fit else None

    return trends.mix_over_gamma_c(gamma_c, estimate_exponent)
