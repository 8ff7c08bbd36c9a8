"""The onset of a lasting crystal, and the plate restitution that puts it at a given Γ."""

import math

import numpy as np
import pandas as pd

MIN_LASTING_FRACTION = 0.02
"""A run has a lasting crystal if its `lasting_fraction` reaches this."""


def find_onsets(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the onset for each plate restitution whose runs bracket one.

    `gamma_high` is the lowest Γ from which on every run has a lasting crystal, and `gamma_low` that
    of the run before it. `onset` interpolates the logarithm of `lasting_fraction` between them.
    """
    rows = []
    for restitution, group in runs.sort_values("gamma").groupby("plate_restitution"):
        gamma, fraction = group["gamma"].to_numpy(), group["lasting_fraction"].to_numpy()
        liquids = np.flatnonzero(fraction < MIN_LASTING_FRACTION)
        if len(liquids) and liquids[-1] < len(group) - 1:
            bracket = slice(liquids[-1], liquids[-1] + 2)
            logarithms = np.log(np.maximum(fraction[bracket], 1e-4))
            onset = np.interp(math.log(MIN_LASTING_FRACTION), logarithms, gamma[bracket])
            rows.append((restitution, *gamma[bracket], onset))
    return pd.DataFrame(rows, columns=["plate_restitution", "gamma_low", "gamma_high", "onset"])


def fit_restitution(onsets: pd.DataFrame, gamma_c: float) -> float | None:
    """Return where a line through `onsets` reaches `gamma_c`, or None with fewer than two."""
    if len(onsets) < 2:
        return None
    slope, intercept = np.polyfit(onsets["plate_restitution"], onsets["onset"], 1)
    return float((gamma_c - intercept) / slope)
