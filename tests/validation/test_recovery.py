import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from quasi2d.analysis.statistics import Estimate
from quasi2d.core.frames import FrameList
from quasi2d.simulate import Camera, Planting, film, plant
from quasi2d.validation import recovery
from quasi2d.validation.recovery.camera_tolerances import find_highest_passing_level
from quasi2d.validation.recovery.exponents import check_bias_and_coverage, summarize_fits
from quasi2d.validation.recovery.false_clusters import compute_critical_size
from quasi2d.validation.recovery.methods import create_method_settings
from quasi2d.validation.recovery.trial import run_trial

PLANTING = Planting(frames=12, side=45, sizes=(100, 120), lifespan=2)
GRAIN_ANGLE_SETTINGS = create_method_settings("grain angle", 4)


def compute_trial_scores(planting, settings=GRAIN_ANGLE_SETTINGS, camera=Camera()):  # noqa: B008
    truth = plant(planting)
    return run_trial(truth, film(truth, camera), settings).compute_scores()


def test_trial_finds_and_tracks_noise_free_crystallites():
    scores = compute_trial_scores(PLANTING, camera=Camera(shuffle=True))
    perfect = ("found", "links_found", "whole_tracks", "lifespan_ratio")
    assert [scores[name] for name in perfect] == [1, 1, 1, 1]
    assert scores["false_links"] == 0
    assert scores["size_ratio"] == pytest.approx(1, abs=0.1)


def test_trial_finds_no_crystallites_at_high_thermal_noise():
    assert compute_trial_scores(replace(PLANTING, thermal_noise=0.3))["found"] == 0


def test_trial_loses_track_links_at_large_drift():
    scores = compute_trial_scores(
        replace(PLANTING, drift=6, sizes=(100,), lifespan=math.inf), camera=Camera(every=2)
    )
    assert (scores["found"], scores["links_found"], scores["whole_tracks"]) == (1, 0, 0)


def test_trial_penalizes_cluster_that_covers_frame():
    single_cluster_settings = replace(
        GRAIN_ANGLE_SETTINGS, grain_angle=None, threshold=0.01, resolution=1e-6
    )
    scores = compute_trial_scores(replace(PLANTING, lifespan=0), single_cluster_settings)
    assert scores["precision"] == pytest.approx(110 / (0.9 * 45**2), rel=0.05)
    assert scores["false_links"] == 1
    assert abs(scores["rand_index"]) < 0.05


@pytest.mark.parametrize("kind", ["merges", "splits"])
def test_match_events_requires_event_in_same_frame(kind):
    truth = plant(replace(PLANTING, frames=6, sizes=(150,), lifespan=math.inf, **{kind: 1}))
    assert run_trial(truth, truth, GRAIN_ANGLE_SETTINGS).match_events() == [True]
    static_frames = FrameList(
        [
            replace(
                frame,
                positions=truth[0].positions[:1500],
                labels={name: values[:1500] for name, values in frame.labels.items()},
            )
            for frame in truth
        ]
    )
    assert run_trial(truth, static_frames, GRAIN_ANGLE_SETTINGS).match_events() == [False]


@pytest.mark.parametrize(
    ("shift", "reported_error", "expected_failures"),
    [(0, 1, set()), (1, 1, {"Bias", "Coverage"}), (0, 0.6, {"Coverage"}), (0, 3, {"Coverage"})],
)
def test_check_bias_and_coverage_detects_bias_and_wrong_errors(
    shift, reported_error, expected_failures
):
    values = np.random.default_rng(0).normal(PLANTING.size_exponent + shift, 1, 400)
    fits = [
        {"alpha": Estimate.from_error(value, reported_error), "inverse_cutoff": None, "eta": None}
        for value in values
    ]
    alpha, _, unfitted = (
        check_bias_and_coverage(pd.DataFrame([row])) for row in summarize_fits("", PLANTING, fits)
    )
    assert {check.name.split()[0] for check in alpha if not check.holds} == expected_failures
    assert not any(check.holds for check in unfitted)


def test_find_highest_passing_level_stops_at_first_failure():
    levels = pd.Series([1, 2, 3, 4.0])
    assert find_highest_passing_level(levels, pd.Series([True, True, False, True])) == 2
    assert math.isnan(find_highest_passing_level(levels, pd.Series([False, True, True, True])))


def test_critical_size_is_exceeded_once_per_twenty_frames():
    assert compute_critical_size(np.arange(2, 101), frame_count=60) == 97
    assert compute_critical_size(np.array([], int), frame_count=60) == 1


@pytest.mark.slow
def test_quick_sections_pass_checks_and_draw_after_pickling():
    results = pickle.loads(pickle.dumps(recovery.sections(quick=True)))
    checks = [check for result in results for check in result.checks]
    assert checks
    assert [check for check in checks if not check.holds] == []
    for table in (table for result in results for table in result.tables.values()):
        assert len(table.rows)
        if table.draw:
            table.draw(table.rows, ax := Figure().subplots())
            assert ax.lines
