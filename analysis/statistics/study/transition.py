"""The transition Γc, as the breakpoint of an order parameter against Γ.

A liquid's order is convex in Γ, so two straight lines would find a breakpoint in any liquid.
Instead, a piecewise model must fit significantly better than the best smooth model.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.statistics.inference.estimates import (
    NORMAL_95,
    NOT_ENOUGH_DATA,
    Curve,
    Estimate,
)
from quasi2d.analysis.statistics.inference.regression import (
    floor_errors,
    pool_replicas,
    solve_least_squares,
)
from quasi2d.core.arrays import Floats

MIN_POINTS_BELOW = 3
MIN_POINTS_ABOVE = 2
PIECEWISE_PARAMETER_COUNT = 6
# Neither model is exact, so this fraction of the range of the order is added to each error.
MODEL_ERROR_FRACTION = 0.01
# The 99.9th percentile of χ² with 3 degrees of freedom, for the 3 additional parameters.
MIN_CHI_SQUARED_REDUCTION = 16.3
# Exponents of the optional onset term above Γc: a jump, or a square root.
ONSET_POWERS = (0.0, 0.5)
TRIAL_BREAKPOINT_COUNT = 500
# Γc is only bracketed if its interval covers this fraction of the gap between two runs.
MIN_BRACKETED_GAP_FRACTION = 0.8


@dataclass(frozen=True, slots=True)
class Transition:
    """The result of the search for a transition.

    Attributes
    ----------
    gamma_c
        Γc, with zero error if it was `given`; None if no transition was found.
    reason
        Explanation for the user.
    given
        Whether the user supplied Γc.
    model
        The best-fitting model of `quantity` against Γ. Its breakpoint is `gamma_c.value`.
    quantity
        The key in `QUANTITIES` of the order parameter that locates Γc.
    bracket
        The limits of Γc if the runs do not locate it inside a gap between them, otherwise None.
    """

    gamma_c: Estimate | None
    reason: str
    given: bool = False
    model: Curve = field(default_factory=Curve)
    quantity: str = "mean_order"
    bracket: tuple[float, float] | None = None


def find_transition(
    gamma: ArrayLike,
    order: ArrayLike,
    error: ArrayLike,
    *,
    label: str = "⟨|Q|⟩",
    is_established: bool = False,
) -> Transition:
    """Estimate Γc by comparing piecewise and smooth models of the order against Γ.

    Parameters
    ----------
    gamma
        Γ of each run, shape (runs,). Runs with equal Γ are pooled as replicas.
    order, error
        The order parameter of each run and its standard error, shape (runs,).
    label
        The name of the order parameter, which starts `Transition.reason`.
    is_established
        Whether other evidence shows that there is a transition, so that it is only located.

    Returns
    -------
    Transition
        Γc with its profile-likelihood interval. `gamma_c` is None for fewer than 6 values of Γ, or
        if the piecewise model does not fit significantly better.
    """
    points = pool_replicas(gamma, order, error)
    if len(points) < PIECEWISE_PARAMETER_COUNT:
        return Transition(
            None,
            f"There is {NOT_ENOUGH_DATA} to locate a transition: that requires "
            f"{PIECEWISE_PARAMETER_COUNT} values of Γ, with {MIN_POINTS_BELOW} below it and "
            f"{MIN_POINTS_ABOVE} above.",
        )
    min_gamma, span = points.x[0], points.x[-1] - points.x[0]
    x, y = (np.array(points.x) - min_gamma) / span, np.array(points.y)
    sigma = floor_errors(np.hypot(points.error, MODEL_ERROR_FRACTION * np.ptp(y)), y)
    grid = np.linspace(0, 1, 201)

    smooth_coefficients, smooth_chi_squared = solve_least_squares(
        _build_smooth_designs(x), y, sigma
    )
    # A cubic whose slope has a maximum describes a rounded transition, not a liquid.
    if smooth_coefficients[0, -1] < 0:
        smooth_chi_squared[0] = np.inf
    best_smooth = smooth_chi_squared.argmin()

    breakpoints = np.linspace(
        x[MIN_POINTS_BELOW - 1], x[-1], TRIAL_BREAKPOINT_COUNT, endpoint=False
    )
    coefficients, chi_squared = _fit_breakpoints(x, y, sigma, breakpoints)
    profile = chi_squared.min(axis=0)
    dispersion = max(profile.min() / max(len(x) - PIECEWISE_PARAMETER_COUNT, 1), 1.0)
    # One outlying run is no transition, but the interval of Γc may extend to the last gap.
    piecewise_chi_squared = profile[breakpoints < x[-MIN_POINTS_ABOVE]].min()
    reduction = float(smooth_chi_squared[best_smooth]) - float(piecewise_chi_squared)
    is_significant = is_established or reduction >= MIN_CHI_SQUARED_REDUCTION * dispersion
    if not (is_significant and np.isfinite(profile.min())):
        model = _build_smooth_designs(grid)[best_smooth] @ smooth_coefficients[best_smooth]
        return Transition(
            None,
            f"This range holds no transition that these runs can resolve: from Γ = {min_gamma:g} "
            f"to {points.x[-1]:g}, a smooth model fits the order about as well as a piecewise one. "
            "If the order does rise steeply somewhere, add runs there: the test requires "
            f"{MIN_POINTS_BELOW} values of Γ below a transition and {MIN_POINTS_ABOVE} above.",
            model=Curve.from_arrays(min_gamma + span * grid, model),
        )

    deviance = (profile - profile.min()) / dispersion
    gamma_c, index = _estimate_from_profile(min_gamma + span * breakpoints, deviance)
    onset = chi_squared[:, index].argmin()
    grid = np.union1d(grid, breakpoints[index] + np.array([0, 1e-9]))
    design = _build_piecewise_designs(grid, breakpoints[[index]])[onset, 0]
    model = Curve.from_arrays(min_gamma + span * grid, design @ coefficients[onset, index])
    reason = f"{label} breaks away from the liquid's branch at Γc = {gamma_c}."
    bracket = None
    if gap := _find_unresolved_gap(points.x, gamma_c):
        bracket = (gamma_c.low, gamma_c.high)
        reason += (
            f" That interval is a bracket: no run lies between Γ = {gap[0]:g} and {gap[1]:g}, "
            "and the data do not locate Γc within it."
        )
    if profile[0] < profile.min() + NORMAL_95**2 * dispersion:
        reason += " It may lie lower still: add runs at lower Γ."
    if gamma_c.high > points.x[-MIN_POINTS_ABOVE]:
        reason += " Few runs lie above it: add runs at higher Γ."
    return Transition(gamma_c, reason, model=model, bracket=bracket)


def _find_unresolved_gap(gamma: Sequence[float], gamma_c: Estimate) -> tuple[float, float] | None:
    """Return the widest gap between adjacent `gamma` that the interval of Γc nearly covers."""
    gaps = [
        (low, high)
        for low, high in itertools.pairwise(gamma)
        if min(high, gamma_c.high) - max(low, gamma_c.low)
        >= max(MIN_BRACKETED_GAP_FRACTION * (high - low), (gamma_c.high - gamma_c.low) / 2)
    ]
    return max(gaps, key=lambda gap: gap[1] - gap[0], default=None)


def _build_smooth_designs(x: Floats) -> Floats:
    """Return the design matrices of a cubic, then of a line plus an exponential at many rates."""
    rates = np.sinh(np.linspace(-3.2, 3.2, 80))
    exponentials = np.exp(rates[:, None] * x - np.maximum(rates, 0)[:, None])
    designs = np.stack(np.broadcast_arrays(1.0, x, 0.0, exponentials), axis=-1)
    return np.concatenate([np.vander(x, 4, increasing=True)[None], designs])


def _build_piecewise_designs(x: Floats, breakpoints: Floats) -> Floats:
    """Return the design matrices of a parabola below each breakpoint and a line plus onset above.

    The shape is (onsets, breakpoints, points, terms).
    """
    distance = x - breakpoints[:, None]
    below, above = np.minimum(distance, 0), np.maximum(distance, 0)
    onsets = [np.zeros_like(above), *((above > 0) * above**power for power in ONSET_POWERS)]
    terms = np.broadcast_arrays(1.0, distance, below**2, above, np.array(onsets))
    return np.stack(terms, axis=-1)


def _fit_breakpoints(
    x: Floats, y: Floats, sigma: Floats, breakpoints: Floats
) -> tuple[Floats, Floats]:
    """Return the coefficients and χ², which is infinite unless `y` rises above the tangent."""
    designs = _build_piecewise_designs(x, breakpoints)
    coefficients, chi_squared = solve_least_squares(designs, y, sigma)
    excess = np.matvec(designs[..., -2:], coefficients[..., -2:])
    test_indices = np.searchsorted(x, breakpoints, side="right") + MIN_POINTS_ABOVE - 1
    test_indices = test_indices.clip(max=len(x) - 1)
    is_rising = excess[:, np.arange(len(breakpoints)), test_indices] > 0
    return coefficients, np.where(is_rising & (coefficients[..., -1] > -1e-12), chi_squared, np.inf)


def _estimate_from_profile(breakpoints: Floats, deviance: Floats) -> tuple[Estimate, int]:
    """Return the median of the profile likelihood, and its index in `breakpoints`.

    The maximum is no estimate, because the likelihood can be flat between two runs.
    """
    weights = np.exp(-deviance / 2)
    weights /= weights.sum()
    step = breakpoints[1] - breakpoints[0]
    accepted = np.flatnonzero(deviance <= NORMAL_95**2)
    low, high = float(breakpoints[accepted[0]] - step), float(breakpoints[accepted[-1]] + step)
    index = int(accepted[np.abs(accepted - np.searchsorted(weights.cumsum(), 0.5)).argmin()])
    median = float(breakpoints[index])
    error = float(np.sqrt(weights @ (breakpoints - median) ** 2 + step**2))
    return Estimate(median, low, high, error), index
