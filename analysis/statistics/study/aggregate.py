"""All statistics across runs at several Γ, computed from each run's `RunStatistics`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
lazy import pandas as pd

from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate, LinearFit, PowerLaw
from quasi2d.analysis.statistics.inference.regression import fit_polynomial
from quasi2d.analysis.statistics.quantities import QUANTITIES
from quasi2d.analysis.statistics.run.aggregate import RunStatistics
from quasi2d.analysis.statistics.study import trends
from quasi2d.analysis.statistics.study.divergence import estimate_divergence_score
from quasi2d.analysis.statistics.study.onset import find_crystal_onset
from quasi2d.analysis.statistics.study.order_exponent import fit_order_exponent
from quasi2d.analysis.statistics.study.pooled_lifespans import fit_pooled_exponents
from quasi2d.analysis.statistics.study.selection import (
    has_mixed_frame_rates,
    pool_quantities,
    select_steady_runs,
)
from quasi2d.analysis.statistics.study.transition import Transition, find_transition
from quasi2d.core.errors import InputError
from quasi2d.core.validators import require_positive

ORDER_PARAMETERS = ("mean_order", "crystal_fraction")


@dataclass(frozen=True, slots=True)
class StudyStatistics:
    """The transition, and the trend of each quantity in ε = (Γc − Γ)/Γc.

    The mappings have the keys of `QUANTITIES`, except for quantities with too little data.

    Attributes
    ----------
    runs
        The runs, sorted by Γ.
    transition
        Γc, or the reason why there is none. It rests on the crystal fraction, or on ⟨|Q|⟩ if a run
        was analyzed without crystallites.
    order_rise
        Linear fit of ⟨|Q|⟩ against Γ below Γc, or over all runs if there is no transition.
    points
        Each quantity against Γ, with replicas pooled. It has no lifespans, which count frames, if
        the runs differ in frame rate.
    steady_points
        The same without the runs that drift. Every trend is fitted to these.
    typical
        Each quantity's mean over the paper's range of ε.
    pooled
        Lifespan power laws fitted to all runs in that range together, where some run has too few
        track links. Their exponents are those in `typical`.
    power_laws
        Fits of y ∝ ε^ζ over that range.
    lines
        Linear fits of y against ε over that range.
    entropy_slope
        dS/dε against ε.
    specific_heat_exponent
        The effective exponent a in dS/dε ∝ ε^−a. A smooth bend also gives a > 0.
    divergence_score
        The test of a divergence of dS/dε: positive for a divergence, negative for a smooth bend.
    order_exponents
        The exponent β in Δy ∝ (Γ − Γc)^β above Γc, for ⟨|Q|⟩ and the crystal fraction.
    has_mixed_frame_rates
        Whether the runs differ in frame interval, so that their lifespans are not pooled.
    """

    runs: tuple[RunStatistics, ...]
    transition: Transition
    order_rise: LinearFit | None
    points: Mapping[str, Curve]
    steady_points: Mapping[str, Curve] = field(default_factory=dict)
    typical: Mapping[str, Estimate] = field(default_factory=dict)
    pooled: Mapping[str, PowerLaw] = field(default_factory=dict)
    power_laws: Mapping[str, PowerLaw] = field(default_factory=dict)
    lines: Mapping[str, LinearFit] = field(default_factory=dict)
    entropy_slope: Curve = field(default_factory=Curve)
    specific_heat_exponent: Estimate | None = None
    divergence_score: Estimate | None = None
    order_exponents: Mapping[str, Estimate] = field(default_factory=dict)
    has_mixed_frame_rates: bool = False

    def compute_epsilon(self, gamma: float | None) -> float | None:
        """Return ε = (Γc − `gamma`)/Γc, or None if `gamma` or Γc is unknown."""
        gamma_c = self.transition.gamma_c
        if gamma is None or gamma_c is None:
            return None
        return trends.compute_epsilon(gamma, gamma_c.value)

    @property
    def steady_runs(self) -> list[RunStatistics]:
        """The runs that are not found to drift."""
        return select_steady_runs(self.runs)

    @property
    def runs_in_range(self) -> list[RunStatistics]:
        """The `steady_runs` within the paper's range of ε."""
        gamma_c = self.transition.gamma_c
        return trends.select_runs_in_range(self.steady_runs, gamma_c.value) if gamma_c else []

    def to_table(self) -> pd.DataFrame:
        """Return one row per run, with every quantity and its interval; NaN if it is missing."""
        rows = []
        for run in self.runs:
            row: dict[str, object] = {
                "gamma": run.gamma,
                "epsilon": self.compute_epsilon(run.gamma),
                "frames": run.frames,
                "steady": run.steady.verdict,
                "correlation_time": run.correlation_time,
                "cutoff_at_least": fit.cutoff_at_least if (fit := run.sizes.accepted_fit) else None,
            }
            for name, quantity in QUANTITIES.items():
                estimate = quantity.get_estimate(run) or Estimate.from_error(math.nan, math.nan)
                row[name] = estimate.value
                row[f"{name}_low"], row[f"{name}_high"] = estimate.low, estimate.high
            rows.append(row)
        optional_columns = ("epsilon", "correlation_time", "cutoff_at_least")
        return pd.DataFrame(rows).astype(dict.fromkeys(optional_columns, float))


def study_statistics(
    runs: Sequence[RunStatistics], gamma_c: float | None = None, *, strides: Sequence[int] = ()
) -> StudyStatistics:
    """Locate the transition, and fit each quantity's trend in ε = (Γc − Γ)/Γc.

    Parameters
    ----------
    runs
        Each run's `Summary.statistics`, in any order. Runs with equal Γ are replicas.
    gamma_c
        An exact Γc to use instead of the estimate.
    strides
        Each run's `Summary.stride`, to compare the frame intervals if a frame rate is unknown.

    Returns
    -------
    StudyStatistics
        The transition and the trends. There are no trends in ε without a Γc.

    Raises
    ------
    InputError
        If `runs` is empty, a run has no Γ, or `gamma_c` is not positive.
    """
    if not runs:
        raise InputError("runs must contain at least one run, got none.", "runs")
    if missing_count := sum(run.gamma is None for run in runs):
        raise InputError(
            f"{missing_count} of {len(runs)} runs have no Γ. Analyze them again with `gamma`."
        )
    sorted_runs = tuple(sorted(runs, key=lambda run: run.gamma or 0.0))
    is_mixed = has_mixed_frame_rates(runs, strides)
    points = pool_quantities(sorted_runs, has_lifespans=not is_mixed)
    steady_points = pool_quantities(select_steady_runs(sorted_runs), has_lifespans=not is_mixed)
    order = points.get("mean_order", Curve())
    fraction = points.get("crystal_fraction", Curve())
    has_crystallites = len(fraction) > 0 and fraction.x == order.x
    if gamma_c is not None:
        require_positive("gamma_c", gamma_c)
        transition = Transition(
            Estimate.from_error(gamma_c, 0),
            f"Γc = {gamma_c:g} was given.",
            given=True,
            quantity="crystal_fraction" if has_crystallites else "mean_order",
        )
    elif has_crystallites:
        transition = find_crystal_onset(fraction)
    else:
        transition = find_transition(order.x, order.y, order.error)
    critical_gamma = transition.gamma_c
    order_rise = _fit_order_rise(steady_points.get("mean_order", Curve()), critical_gamma)
    study = StudyStatistics(
        sorted_runs, transition, order_rise, points, steady_points, has_mixed_frame_rates=is_mixed
    )
    if critical_gamma is None:
        return study

    def fit_quantities[T](fit: Callable[[Curve, Estimate], T | None]) -> dict[str, T]:
        return {
            name: result
            for name, curve in steady_points.items()
            if (result := fit(curve, critical_gamma))
        }

    # S is rescaled to the mean particle count, since the detected count varies between runs.
    particle_count = float(np.mean([run.particles for run in sorted_runs]))
    pair_count = particle_count * (particle_count - 1) / 2
    per_pair = steady_points.get("entropy_per_pair", Curve())
    entropy = Curve.from_arrays(per_pair.x, *(pair_count * np.array([per_pair.y, per_pair.error])))
    pooled = {} if is_mixed else fit_pooled_exponents(study.steady_runs, critical_gamma)
    means = fit_quantities(trends.estimate_mean_in_range)
    return replace(
        study,
        typical={name: mean.clip(*QUANTITIES[name].bounds) for name, mean in means.items()}
        | {name: power_law.exponent for name, power_law in pooled.items()},
        pooled=pooled,
        power_laws=fit_quantities(trends.fit_power_law_in_epsilon),
        lines=fit_quantities(trends.fit_line_in_epsilon),
        entropy_slope=trends.compute_slope_in_epsilon(entropy, critical_gamma.value),
        specific_heat_exponent=trends.fit_singular_exponent(entropy, critical_gamma),
        divergence_score=estimate_divergence_score(entropy, critical_gamma),
        order_exponents={
            name: exponent
            for name in ORDER_PARAMETERS
            if name in steady_points
            and (exponent := fit_order_exponent(steady_points[name], critical_gamma))
        },
    )


def _fit_order_rise(order: Curve, gamma_c: Estimate | None) -> LinearFit | None:
    """Fit a line to ⟨|Q|⟩ against Γ, below `gamma_c` if there is one."""
    is_liquid = np.array(order.x) < (gamma_c.value if gamma_c else math.inf)
    gamma, mean, error = np.array([order.x, order.y, order.error])[:, is_liquid]
    fit = fit_polynomial(gamma, mean, error, 1)
    if fit is None:
        return None
    slope, intercept = fit.leading_coefficient, float(fit.coefficients[0])
    return LinearFit(slope, intercept, float(gamma[0]), float(gamma[-1]), fit.p_value)
