"""Which runs and quantities of a study are comparable, and their pooling by Γ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quasi2d.analysis.statistics.inference.estimates import Curve
from quasi2d.analysis.statistics.inference.regression import pool_replicas
from quasi2d.analysis.statistics.quantities import QUANTITIES, Quantity
from quasi2d.analysis.statistics.run.aggregate import RunStatistics

MAX_FRAME_INTERVAL_RATIO = 1.01


def has_mixed_frame_rates(runs: Sequence[RunStatistics], strides: Sequence[int] = ()) -> bool:
    """Return whether the frame intervals of `runs` differ by more than 1%.

    If an interval is unknown, unequal `strides` count too, as for one camera's frames.
    """
    intervals = [run.seconds_per_frame for run in runs if run.seconds_per_frame]
    if len(intervals) < len(runs) and len(set(strides)) > 1:
        return True
    return bool(intervals) and max(intervals) > MAX_FRAME_INTERVAL_RATIO * min(intervals)


def select_steady_runs(runs: Sequence[RunStatistics]) -> list[RunStatistics]:
    """Return the runs that do not drift. Snapshots, which have no lifespans, have no time order."""
    return [run for run in runs if run.steady.verdict != "drifting" or run.lifespans is None]


def drop_lifespans(run: RunStatistics) -> RunStatistics:
    """Return `run` without the lifespans of its clusters and of their controls."""
    return replace(
        run,
        lifespans=None,
        shuffled_lifespans=None,
        loose_lifespans=None,
        loose_shuffled_lifespans=None,
    )


def pool_quantities(runs: Sequence[RunStatistics], *, has_lifespans: bool) -> dict[str, Curve]:
    """Return each quantity of `runs` against Γ, and the lifespans only if `has_lifespans`."""
    # Without crystallites, the solid fraction is that of |Q| ≥ 0.7, which is another quantity.
    crystallite_runs = [run for run in runs if run.crystallites] or runs
    return {
        name: curve
        for name, quantity in QUANTITIES.items()
        if (has_lifespans or "lifespans" not in quantity.path)
        and (
            curve := _pool_quantity(
                quantity, crystallite_runs if name == "solid_fraction" else runs
            )
        )
    }


def _pool_quantity(quantity: Quantity, runs: Sequence[RunStatistics]) -> Curve:
    """Return `quantity` against Γ, with replicas pooled."""
    rows = [
        (run.gamma, estimate.value, estimate.error)
        for run in runs
        if (estimate := quantity.get_estimate(run))
    ]
    return pool_replicas(*np.array(rows, dtype=float).T) if rows else Curve()
