"""The calibration of the `experiment` preset."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from quasi2d import Schedule
from quasi2d.validation.calibration.__main__ import build_blocks
from quasi2d.validation.calibration.onset import MIN_LASTING_FRACTION, find_onsets, fit_restitution
from quasi2d.validation.calibration.runs import (
    APPARATUS,
    PRESET,
    RUN_GRID,
    build_sweep_plans,
    run_calibration,
    tabulate_runs,
)


def build_runs(onsets, gammas):
    return pd.DataFrame(
        {
            "plate_restitution": restitution,
            "gamma": gamma,
            "lasting_fraction": MIN_LASTING_FRACTION * np.exp(4 * (gamma - onset)),
        }
        for restitution, onset in onsets.items()
        for gamma in gammas
    )


def test_fit_recovers_restitution_and_omits_unbracketed_onsets():
    onsets = find_onsets(build_runs({0.5: 3.0, 0.6: 4.65, 0.8: 5.45, 0.9: 7.0}, [4.5, 5, 5.5]))
    assert onsets["onset"].tolist() == pytest.approx([4.65, 5.45])
    assert fit_restitution(onsets, 5.05) == pytest.approx(0.7)
    assert fit_restitution(onsets[:1], 5.05) is None


def test_crystal_below_a_liquid_run_is_no_onset():
    runs = build_runs({0.7: 5.2}, [4, 4.5, 5, 5.5])
    runs.loc[1, "lasting_fraction"] = 0.5
    assert find_onsets(runs)[["gamma_low", "gamma_high"]].to_numpy().tolist() == [[5, 5.5]]


def test_grid_holds_the_preset_and_a_fifth_of_its_rebound_speed():
    for rebound in (PRESET.least_rebound, PRESET.least_rebound / 5):
        assert (PRESET.plate_restitution, rebound) in RUN_GRID


def test_small_calibration_tabulates_its_runs(tmp_path):
    grid, schedule = {(0.6, 0.005): (2.0, 5.0)}, Schedule(warmup=5, frames=8)
    plans = build_sweep_plans(grid, replace(APPARATUS, side=10), schedule)
    runs = tabulate_runs(run_calibration(plans, tmp_path))
    assert runs[["plate_restitution", "gamma"]].to_numpy().tolist() == [[0.6, 2], [0.6, 5]]
    assert runs["vertical_temperature"].is_monotonic_increasing
    assert "Fewer than two onsets" in build_blocks(runs)["calibration-onsets"]
