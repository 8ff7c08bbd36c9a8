"""The statistical power to detect a divergence of dS/dε, from fits to planted singular x(ε)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from quasi2d.analysis.statistics import Curve, Estimate, StudyStatistics
from quasi2d.analysis.statistics.inference.estimates import NORMAL_95
from quasi2d.analysis.statistics.run.entropy import (
    compute_ensemble_entropy,
    compute_lagrange_multiplier,
)
from quasi2d.analysis.statistics.study import trends
from quasi2d.analysis.statistics.study.divergence import (
    MIN_DIVERGENCE_POINT_COUNT,
    estimate_divergence_score,
)
from quasi2d.core.arrays import Floats
from quasi2d.validation.result import Check

PLANTED_EXPONENTS = (0.25, 0.5, 1.5)
# The range of ε over which dx/dε changes by a factor of e, similar to the liquid's.
SMOOTH_SCALE = 0.1
COVERAGE_TRIAL_COUNT = 60
MIN_POWER = 0.8
SMOOTH_BEND = "a smooth bend"

type EntropyFit = Callable[[Curve, Estimate], Estimate | None]


@dataclass(frozen=True, slots=True, eq=False)
class StudyDesign:
    """The sampling and the uncertainties of a study, for generating synthetic x(ε).

    Attributes
    ----------
    gamma
        The values of Γ, shape (n,).
    x_far, x_near
        The mean weight x at the Γ farthest from and nearest to Γc.
    error
        The standard error of x at each Γ, shape (n,).
    gamma_c
        The estimate of Γc.
    """

    gamma: Floats
    x_far: float
    x_near: float
    error: Floats
    gamma_c: Estimate

    @classmethod
    def from_study(cls, study: StudyStatistics) -> Self | None:
        """Return the design of `study`, or None if it has no Γc or too few points to fit."""
        gamma_c = study.transition.gamma_c
        if gamma_c is None:
            return None
        points = trends.select_epsilon_range(study.steady_points.get("x", Curve()), gamma_c.value)
        if len(points.y) < MIN_DIVERGENCE_POINT_COUNT:
            return None
        gamma = gamma_c.value * (1 - points.epsilon)
        return cls(gamma, float(points.y[0]), float(points.y[-1]), points.error, gamma_c)

    @property
    def epsilon(self) -> Floats:
        """The reduced distance ε = (Γc − Γ)/Γc of each Γ."""
        return trends.compute_epsilon(self.gamma, self.gamma_c.value)

    def fit_planted(
        self, profile: Floats, trial_count: int, fit: EntropyFit
    ) -> list[Estimate | None]:
        """Return the result of `fit` in each trial, with resampled errors in x and Γc.

        `profile`, shape (n,), is rescaled linearly to run from `x_far` to `x_near`.
        """
        rng, gamma_c = np.random.default_rng(0), self.gamma_c
        x = self.x_far + (self.x_near - self.x_far) * (profile - profile[0]) / (
            profile[-1] - profile[0]
        )
        fits = []
        for _ in range(trial_count):
            entropy = compute_ensemble_entropy(np.abs(rng.normal(x, self.error)), 1, 0)
            shift = rng.normal(0, (gamma_c.high - gamma_c.low) / 2 / NORMAL_95)
            shifted_gamma_c = Estimate(
                gamma_c.value + shift, gamma_c.low + shift, gamma_c.high + shift, gamma_c.error
            )
            curve = Curve.from_arrays(
                self.gamma, entropy, compute_lagrange_multiplier(x) * self.error
            )
            fits.append(fit(curve, shifted_gamma_c))
        return fits


def estimate_detection_power(design: StudyDesign, trial_count: int) -> pd.DataFrame:
    """Tabulate how often the test finds and excludes a divergence, for each planted x(ε)."""
    profiles = {
        **{f"dx/dε ∝ ε^−{a:g}": (a, design.epsilon ** (1 - a)) for a in PLANTED_EXPONENTS},
        "a straight line": (np.nan, design.epsilon),
        SMOOTH_BEND: (np.nan, np.exp(-design.epsilon / SMOOTH_SCALE)),
    }
    rows = []
    for name, (exponent, profile) in profiles.items():
        scores = list(
            filter(None, design.fit_planted(profile, trial_count, estimate_divergence_score))
        )
        rows.append(
            {
                "planted": name,
                "exponent": exponent,
                "divergence found": sum(score.low > 0 for score in scores) / trial_count,
                "divergence excluded": sum(score.high < 0 for score in scores) / trial_count,
            }
        )
    return pd.DataFrame(rows)


def format_power_finding(power: pd.DataFrame) -> str:
    """Return a finding with the power of the test in both directions, and its error rates."""
    divergent, smooth = power[power["exponent"].notna()], power[power["exponent"].isna()]
    found, excluded = divergent["divergence found"], smooth["divergence excluded"]
    finding = (
        f"Statistical power: with this study's noise and uncertainty in Γc, the test finds a "
        f"planted divergence in at most {found.max():.0%} of trials, and excludes one "
        f"for a smooth curve in at most {excluded.max():.0%}. It wrongly finds one "
        f"in at most {smooth['divergence found'].max():.0%}, and wrongly excludes one in at most "
        f"{divergent['divergence excluded'].max():.0%}."
    )
    if found.max() < MIN_POWER:
        finding += " So the absence of a detected divergence is no evidence against one."
    return finding


def check_planted_singularities() -> list[Check]:
    """Check the coverage and the power of the fit on a fixed design, independent of any study."""
    gamma = np.linspace(4.1, 4.8, 8)
    design = StudyDesign(
        gamma, 0.18, 0.185, np.full(len(gamma), 2e-5), Estimate.from_error(5, 0.02)
    )
    checks = []
    for planted in (0, 0.5):
        fits = design.fit_planted(
            design.epsilon ** (1 - planted), COVERAGE_TRIAL_COUNT, trends.fit_singular_exponent
        )
        coverage = sum(fit.covers(planted) for fit in fits if fit) / COVERAGE_TRIAL_COUNT
        positive_fraction = sum(fit.low > 0 for fit in fits if fit) / COVERAGE_TRIAL_COUNT
        low, high = (0.9, 1) if planted else (0, 0.1)
        basis = f"fraction of {COVERAGE_TRIAL_COUNT} trials"
        checks += [
            Check(f"Intervals that cover a planted a = {planted}", coverage, 0.85, 1, basis),
            Check(
                f"Fits that find a > 0 for a planted a = {planted}",
                positive_fraction,
                low,
                high,
                basis,
            ),
        ]
    precise = replace(design, error=design.error / 20, gamma_c=Estimate.from_error(5, 0))
    power = estimate_detection_power(precise, COVERAGE_TRIAL_COUNT).set_index("planted")
    for name, outcome, low, high in (
        (SMOOTH_BEND, "divergence found", 0, 0.1),
        ("dx/dε ∝ ε^−1.5", "divergence found", 0.8, 1),
        ("dx/dε ∝ ε^−0.5", "divergence excluded", 0, 0.1),
        ("a straight line", "divergence excluded", 0.8, 1),
    ):
        checks.append(
            Check(
                f"{outcome.capitalize()} for {name}", float(power[outcome][name]), low, high, basis
            )
        )
    return checks
