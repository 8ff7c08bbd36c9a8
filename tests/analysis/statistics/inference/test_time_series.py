from collections import Counter

import numpy as np
import pytest
from scipy import signal

from quasi2d.analysis.statistics import Estimate, correlation_time, mean_of, steady_state


def draw_ar1_series(seed, frame_count, decay_time):
    """Return a stationary series with unit variance and correlation exp(−lag/`decay_time`)."""
    coefficient, innovations = (
        np.exp(-1 / decay_time),
        np.random.default_rng(seed).normal(size=frame_count),
    )
    innovations[1:] *= np.sqrt(1 - coefficient**2)
    return signal.lfilter([1], [1, -coefficient], innovations)


@pytest.mark.parametrize("decay_time", [0.01, 2, 30])
def test_correlation_time_matches_exact_ar1_value(decay_time):
    expected = 0.5 / np.tanh(0.5 / decay_time)
    assert correlation_time(draw_ar1_series(0, 200_000, decay_time)) == pytest.approx(
        expected, rel=0.1
    )


def test_correlation_time_includes_slow_component_under_fast_noise():
    series = 0.3 * draw_ar1_series(0, 200_000, 50) + draw_ar1_series(1, 200_000, 0.01)
    assert correlation_time(series) == pytest.approx(0.5 + 50 * 0.09 / 1.09, rel=0.25)


@pytest.mark.parametrize(
    ("frame_count", "decay_time"), [(3, 0.01), (40, 0.01), (1000, 10), (1000, 100)]
)
def test_mean_interval_covers_true_mean(frame_count, decay_time):
    covered = [
        mean_of(draw_ar1_series(seed, frame_count, decay_time)).covers(0) for seed in range(150)
    ]
    assert np.mean(covered) >= 0.9
    assert frame_count < 6 or np.mean(covered) < 1


def test_mean_is_none_for_fewer_than_two_values():
    assert mean_of([]) is mean_of([1.0]) is mean_of([np.nan, 2.0]) is None


def count_verdicts(frame_count, decay_time, trend=0.0):
    series = (draw_ar1_series(seed, frame_count, decay_time) + trend for seed in range(100))
    return Counter(steady_state(values).verdict for values in series)


def test_steady_state_is_steady_for_long_stationary_run():
    assert count_verdicts(3000, 10)["steady"] >= 95


def test_steady_state_is_too_short_for_few_correlation_times():
    assert count_verdicts(1000, 200)["too short"] >= 80
    assert count_verdicts(1000, 200)["steady"] <= 3


@pytest.mark.parametrize("trend", [np.linspace(0, 4, 3000), -5 * np.exp(-np.arange(3000) / 500)])
def test_steady_state_is_drifting_with_trend(trend):
    assert count_verdicts(3000, 10, trend)["drifting"] >= 95


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate.from_error(-2.01234, 0.04), "−2.012 [−2.091, −1.934]"),
        (Estimate(1534, 812, 3190, 500), "1500 [800, 3200]"),
        (Estimate(2e-5, 0, 9e-5, 3e-5), "2.0e−05 [0, 9.0e−05]"),
        (Estimate.from_error(1, 0), "1 [1, 1]"),
    ],
)
def test_estimate_formats_significant_digits(estimate, text):
    assert str(estimate) == text
