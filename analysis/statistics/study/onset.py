"""The onset of crystallization, from the fraction of particles in crystallites against Γ."""

from dataclasses import replace

import numpy as np

from quasi2d.analysis.statistics.inference.estimates import NORMAL_95, Curve, Estimate
from quasi2d.analysis.statistics.study.transition import (
    MIN_POINTS_ABOVE,
    Transition,
    find_transition,
)

# A dense liquid has a few percent of its particles in transient crystallites.
MAX_LIQUID_FRACTION = 0.05
ONSET_CRYSTAL_FRACTION = 0.1
QUANTITY = "crystal_fraction"


def find_crystal_onset(fraction: Curve) -> Transition:
    """Locate Γc on the crystal fraction against Γ, with replicas pooled and Γ ascending.

    Γc is the breakpoint of the curve. A rise through `ONSET_CRYSTAL_FRACTION` establishes that
    there is one. With too few runs to fit it, the runs on both sides of that rise bracket Γc.
    """
    gamma, y = np.array(fraction.x), np.array(fraction.y)
    has_crystal = y >= ONSET_CRYSTAL_FRACTION
    crossings = np.flatnonzero(~has_crystal[:-1] & has_crystal[1:])
    is_established = len(crossings) > 0 and bool(has_crystal.sum() >= MIN_POINTS_ABOVE)
    result = find_transition(
        gamma, y, fraction.error, label="The crystal fraction", is_established=is_established
    )
    # A breakpoint among runs that already contain a crystal is no onset.
    max_gamma = (
        gamma[crossings[-1] + 1] if len(crossings) else min(gamma[has_crystal], default=np.inf)
    )
    if result.gamma_c and result.gamma_c.value < max_gamma and y.max() > MAX_LIQUID_FRACTION:
        model = Curve.from_arrays(result.model.x, np.clip(result.model.y, 0, 1))
        return replace(result, quantity=QUANTITY, model=model)
    if not len(crossings):
        return Transition(None, _describe_missing_onset(fraction), quantity=QUANTITY)
    is_ambiguous = np.abs(y - ONSET_CRYSTAL_FRACTION) < NORMAL_95 * np.array(fraction.error)
    below, above = int(crossings[0]), int(crossings[-1]) + 1
    while below > 0 and is_ambiguous[below]:
        below -= 1
    while above < len(y) - 1 and is_ambiguous[above]:
        above += 1
    low, high = fraction.x[below], fraction.x[above]
    return Transition(
        Estimate((low + high) / 2, low, high, (high - low) / 12**0.5),
        f"A crystal appears between Γ = {low:g} and {high:g}, where the crystal fraction rises "
        f"from {y[below]:.1%} to {y[above]:.1%}. These runs only bracket Γc, and ε uses the "
        "midpoint: add runs in and above the bracket.",
        quantity=QUANTITY,
        bracket=(low, high),
    )


def _describe_missing_onset(fraction: Curve) -> str:
    """Return the reason why `fraction` never rises through `ONSET_CRYSTAL_FRACTION`."""
    gamma, y = fraction.x, fraction.y
    crystal_count = sum(value >= ONSET_CRYSTAL_FRACTION for value in y)
    if not crystal_count:
        return (
            f"This range holds no transition that these runs can resolve: up to Γ = {gamma[-1]:g}, "
            f"at most {max(y):.1%} of the particles are in crystallites."
        )
    if crystal_count == len(y):
        return (
            f"Every run has at least {min(y):.1%} of its particles in crystallites, so an onset "
            f"would lie below Γ = {gamma[0]:g}."
        )
    return (
        f"A crystal melts between Γ = {gamma[crystal_count - 1]:g} and {gamma[crystal_count]:g}, "
        "and none forms as Γ rises."
    )
