"""The branches and the loop of a ramp, against exact loops."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, special

from quasi2d.analysis.statistics.run.ramp import find_first_crossing, measure_ramp

UP = np.linspace(2, 6, 301)
GAMMA = np.concatenate([UP[1:], UP[-2::-1]])
IS_RISING = np.arange(600) < 300


def make_order(rising_onset, falling_onset):
    """Return steps of height 0.4, which enclose 0.4 × (`rising_onset` − `falling_onset`)."""
    return 0.4 * special.expit((GAMMA - np.where(IS_RISING, rising_onset, falling_onset)) / 0.2)


def measure_loop(gamma, order):
    return measure_ramp(gamma, {"mean_order": np.asarray(order, float)}).loops["mean_order"]


@pytest.mark.parametrize("gamma", [[], [4], [4] * 30, [4, np.nan, 5]])
def test_constant_or_unknown_gamma_is_no_ramp(gamma):
    assert measure_ramp(gamma, {"mean_order": np.ones(len(gamma))}) is None


@pytest.mark.parametrize("width", [-0.5, 0, 1])
def test_loop_has_exact_area_and_crossings(width):
    loop = measure_loop(GAMMA, make_order(4 + width / 2, 4 - width / 2))
    assert loop.area.value == pytest.approx(0.4 * width, abs=0.002)
    crossings = [
        find_first_crossing(loop.rising, 0.2, is_rising=True),
        find_first_crossing(loop.falling, 0.2, is_rising=False),
    ]
    assert crossings == pytest.approx([4 + width / 2, 4 - width / 2], abs=0.01)
    assert find_first_crossing(loop.rising, 0.5, is_rising=True) is None


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_area_interval_covers_closed_loop_and_resolves_open_one(correlation):
    rng = np.random.default_rng(0)
    noise = signal.lfilter([0.02], [1, -correlation], rng.normal(size=(200, 600)))
    areas = [measure_loop(GAMMA, make_order(4, 4) + row).area for row in noise]
    assert np.mean([area.covers(0) for area in areas]) > 0.9
    assert all(measure_loop(GAMMA, make_order(4.5, 3.5) + row).area.low > 0 for row in noise[:20])


def test_steps_keep_their_values_and_direction():
    gamma = np.repeat([2, 3, 4, 3, 2], 10)
    ramp = measure_ramp(gamma, {"mean_order": np.repeat([0.1, 0.2, 0.5, 0.4, 0.1], 10)})
    loop = ramp.loops["mean_order"]
    assert ramp.turning_points == (2, 4, 2)
    assert (loop.rising.x, loop.falling.x) == ((2, 3, 4), (2, 3))
    assert loop.falling.y == pytest.approx((0.1, 0.4))
    assert loop.area.value == pytest.approx(0.1)


def test_single_branch_has_no_loop():
    loop = measure_loop(UP[::-1], UP[::-1])
    assert (len(loop.rising), loop.area) == (0, None)
    assert loop.falling.y == pytest.approx(loop.falling.x)


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.integers(0, 30), min_size=2, max_size=80).filter(np.ptp))
def test_linear_response_encloses_no_area(steps):
    gamma = np.array(steps) / 5
    loop = measure_loop(gamma, 0.1 * gamma)
    assert sum(loop.rising.count) + sum(loop.falling.count) == len(gamma)
    assert loop.area is None or loop.area.value == pytest.approx(0, abs=1e-9)
