"""Findings and tables on the assumptions of Appendix A, evaluated for a study."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import optimize

from quasi2d.analysis.statistics import (
    QUANTITIES,
    Curve,
    Estimate,
    StudyStatistics,
    format_estimate,
)
from quasi2d.analysis.statistics.run.entropy import compute_lagrange_multiplier
from quasi2d.analysis.statistics.study import trends
from quasi2d.report.document import ReportTable
from quasi2d.validation.claims.estimators import compute_pair_weight_ratio
from quasi2d.validation.claims.verdicts import subtract_estimates
from quasi2d.validation.entropy.ensembles import compute_link_probability

FLUCTUATION_QUANTITIES = (
    "order_variance",
    "energy_variance",
    "temperature_variance",
    "susceptibility",
)
ZERO = Estimate.from_error(0, 0)
ENTROPY_CAPTIONS = {"entropy": "The entropy ΛL + ln Z", "printed_entropy": "The printed −ΛL + ln Z"}


def solve_bounded_multiplier(x: float) -> float:
    """Return the Λ for which continuous weights on [0, 1] have mean `x`."""

    def compute_residual(multiplier: float) -> float:
        """Return the mean weight at Λ = `multiplier`, minus `x`."""
        return (
            0.5 - x
            if abs(multiplier) < 1e-6
            else 1 / multiplier - 1 / math.expm1(min(multiplier, 700)) - x
        )

    return float(optimize.brentq(compute_residual, -2 / (1 - x), 2 / x))


def format_entropy_findings(study: StudyStatistics) -> Iterator[str]:
    """Yield findings from the means over the paper's range of ε, or over all runs without Γc."""
    runs = [run for run in study.runs_in_range or study.runs if run.entropy]
    if not runs:
        yield "The study has too little data to estimate its entropy."
        return

    def compute_run_mean(name: str) -> float:
        """Return the mean over `runs` of the quantity `name`."""
        return float(
            np.mean(
                [estimate.value for run in runs if (estimate := QUANTITIES[name].get_estimate(run))]
            )
        )

    x, beta, order = (
        compute_run_mean("x"),
        compute_run_mean("ordered_fraction"),
        compute_run_mean("mean_order"),
    )
    main_text_x, per_pair = beta * order**2, compute_run_mean("entropy_per_pair")
    printed = per_pair * compute_run_mean("printed_entropy") / compute_run_mean("entropy")
    yield (
        f"Sign: at the study's x = {x:.3f}, S = ΛL + ln Z is {per_pair:.3f} per pair. The "
        f"printed −ΛL + ln Z is {printed:.3f}.".replace("-", "−")
    )
    bounded_multiplier = solve_bounded_multiplier(x)
    yield (
        f"Support of the weights: on [0, 1] instead of the integers, Λ is {bounded_multiplier:.2f} "
        f"instead of {compute_lagrange_multiplier(x):.2f}, and every pair has a positive weight, "
        "so the edge probability of Eq. 16 is 1/2 instead of "
        f"{compute_link_probability(x):.3f}. The expected weight of neighbors is x/2 = {x / 2:.3f} "
        "for any distribution of weights, and the null model depends on nothing else."
    )
    if ratios := [ratio for run in runs if (ratio := compute_pair_weight_ratio(run))]:
        yield (
            f"Weight constraint: the measured Σw is {np.mean(ratios):.3f} of βM⟨|Q*|⟩², where "
            f"β = {beta:.3f}. Ordered pairs are a fraction β² of all pairs, not β."
        )
    yield (
        f"Mean order: ⟨|Q*|⟩ over the ordered particles is {math.sqrt(x / beta):.3f}, and the "
        f"main text's ⟨|Q|⟩ over all is {order:.3f}. So the null model that is used has x = "
        f"{main_text_x:.3f}, and the one that is derived {x:.3f}."
    )
    yield (
        f"Approximation: β = {beta:.2f}, and the relative error of x/(1 + x) ≈ x is {x:.0%} "
        f"({main_text_x:.0%} with the main text's x)."
    )
    yield f"Specific heat: {describe_divergence(study.divergence_score)}."
    exponents = "; ".join(
        f"{label}, {format_estimate(exponent)}"
        for label, exponent in get_fluctuation_exponents(study).items()
    )
    yield (
        "Fluctuations: in equilibrium, a specific heat is the variance of the energy. These grow "
        f"toward Γc as ε^−a with the effective exponents: {exponents}."
    )


def describe_divergence(score: Estimate | None) -> str:
    """Return the outcome of the divergence test of dS/dε."""
    if score is None:
        return "too few runs lie in the range of ε to test dS/dε for a divergence"
    outcome = "the data do not distinguish a divergence of dS/dε from a smooth bend"
    if score.low > 0:
        outcome = "a divergence of dS/dε fits better than a smooth bend"
    elif score.high < 0:
        outcome = "a smooth bend of dS/dε fits better than a divergence"
    return f"{outcome} (score {score})"


def get_fluctuation_exponents(study: StudyStatistics) -> dict[str, Estimate | None]:
    """Return the effective a in y ∝ ε^−a for dS/dε and for each fluctuation, by label."""
    exponents = {"dS/dε": study.specific_heat_exponent}
    for name in FLUCTUATION_QUANTITIES:
        fit = study.power_laws.get(name)
        exponents[QUANTITIES[name].label] = subtract_estimates(ZERO, fit.exponent) if fit else None
    return exponents


def tabulate_entropy(study: StudyStatistics, gamma_c: float) -> dict[str, ReportTable]:
    """Return tables of S and dS/dε against ε, in the corrected and the printed form."""
    tables = {}
    for name, caption in ENTROPY_CAPTIONS.items():
        curve = study.points.get(name, Curve())
        entropies = curve.table("ε", "S")
        entropies["ε"] = trends.compute_epsilon(np.array(curve.x), gamma_c)
        slopes = trends.compute_slope_in_epsilon(curve, gamma_c).table("ε", "dS/dε")
        if len(slopes):
            tables[name] = ReportTable(
                f"{caption}, with standard errors.", entropies[entropies["ε"] > 0], _draw_curve
            )
            tables[f"{name}_slope"] = ReportTable(
                "Its slope between consecutive values of Γ.", slopes, _draw_curve
            )
    return tables


def _draw_curve(rows: pd.DataFrame, ax: Axes) -> None:
    """Draw the second column of `rows` against the first, with error bars."""
    x, y = rows.columns[:2]
    ax.errorbar(rows[x], rows[y], rows["error"], fmt="o-")
    ax.set(xlabel=x, ylabel=y)
