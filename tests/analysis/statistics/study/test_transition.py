import numpy as np
import pytest

from quasi2d.analysis.statistics import Curve, find_transition
from quasi2d.analysis.statistics.study.onset import find_crystal_onset

GAMMA = np.linspace(4.1, 5.6, 16)


def compute_liquid_order(gamma):
    return 0.425 + 0.012 * (gamma - 4.1) + 0.012 * (gamma - 4.1) ** 2


def find_transition_with_noise(order, noise, seed=0, gamma=GAMMA):
    measured = order + noise * np.random.default_rng(seed).normal(size=len(gamma))
    return find_transition(gamma, measured, np.full(len(gamma), noise))


@pytest.mark.parametrize("noise", [0, 1e-5, 2e-3])
@pytest.mark.parametrize(
    "order",
    [
        compute_liquid_order(GAMMA),
        0.41 + 0.02 / (6 - GAMMA),
        0.42 + 0.005 * np.exp(1.7 * (GAMMA - 4.1)),
        0.4 + 0.03 * np.sqrt(GAMMA - 3.9),
        0.42 + 0.03 * (GAMMA - 4.7) ** 3 + 0.01 * GAMMA,
        np.full(16, 0.42),
    ],
)
def test_smooth_order_has_no_transition(order, noise):
    result = find_transition_with_noise(order, noise)
    assert result.gamma_c is None
    assert "holds no transition" in result.reason


@pytest.mark.parametrize("gamma_c", [4.73, 5.0, 5.18])
@pytest.mark.parametrize(("height", "power"), [(0.015, 0), (0.03, 0.5), (0.1, 1)])
def test_interval_covers_gamma_c_for_jump_square_root_or_kink(gamma_c, height, power):
    excess = height * (gamma_c < GAMMA) * np.abs(GAMMA - gamma_c) ** power
    result = find_transition_with_noise(
        compute_liquid_order(np.minimum(GAMMA, gamma_c)) + excess, 3e-4
    ).gamma_c
    assert result.covers(gamma_c)
    assert result.high - result.low < 0.25


def test_drop_in_order_is_not_a_transition():
    assert (
        find_transition_with_noise(compute_liquid_order(GAMMA) - 0.03 * (GAMMA > 5), 1e-4).gamma_c
        is None
    )


def test_replicas_are_pooled_in_any_order():
    gamma = np.random.default_rng(0).permutation(np.tile(GAMMA, 3))
    result = find_transition_with_noise(
        compute_liquid_order(gamma) + 0.015 * (gamma > 5.05), 1e-3, gamma=gamma
    )
    assert result.gamma_c.value == pytest.approx(5.05, abs=0.05)


@pytest.mark.parametrize("count", [0, 1, 5])
def test_transition_is_none_with_too_few_runs(count):
    result = find_transition_with_noise(
        compute_liquid_order(GAMMA[:count]), 1e-4, gamma=GAMMA[:count]
    )
    assert result.gamma_c is None
    assert "not enough data" in result.reason


def test_gap_is_reported_as_bracket_and_model_breaks_at_marker():
    gamma = np.array([*np.linspace(4.2, 4.9, 8), 5.2, 5.4, 5.6])
    order = compute_liquid_order(gamma) + 0.02 * (gamma > 5)
    result = find_transition_with_noise(order, 2e-4, gamma=gamma)
    assert result.bracket == pytest.approx((4.9, 5.2), abs=0.03)
    assert "no run lies between Γ = 4.9 and 5.2" in result.reason
    steepest = np.argmax(np.diff(result.model.y) / np.diff(result.model.x))
    assert result.model.x[steepest] == pytest.approx(result.gamma_c.value)


@pytest.mark.parametrize("gamma_c", [5.03, 5.09, 5.16])
@pytest.mark.parametrize(("height", "power"), [(0.1, 0), (0.3, 0.5), (0.5, 1)])
def test_dense_runs_locate_crystal_onset_within_tolerance(gamma_c, height, power):
    gamma = np.array([*np.linspace(4.2, 4.9, 8), *np.linspace(4.95, 5.25, 7), 5.4, 5.6])
    fraction = 0.01 * np.exp(gamma - 5) + height * (gamma > gamma_c) * abs(gamma - gamma_c) ** power
    noisy = np.random.default_rng(0).normal(fraction, 0.03 * fraction)
    result = find_crystal_onset(Curve.from_arrays(gamma, noisy, 0.03 * fraction)).gamma_c
    assert result.covers(gamma_c)
    assert result.high - result.low < 0.1


@pytest.mark.parametrize(
    ("gamma", "fraction", "bracket"),
    [
        ([*np.linspace(1.5, 5, 8), 6], [0] * 6 + [0.004, 0.03, 0.45], (5, 6)),
        ([2, 6], [0, 0.4], (2, 6)),
        ([1, 2, 3, 4], [0, 0.095, 0.3, 0.4], (1, 3)),
    ],
)
def test_sparse_runs_bracket_crystal_onset(gamma, fraction, bracket):
    result = find_crystal_onset(Curve.from_arrays(gamma, fraction, 0.1 * np.array(fraction)))
    assert result.bracket == (result.gamma_c.low, result.gamma_c.high) == bracket


@pytest.mark.parametrize(
    ("fraction", "reason"),
    [
        ([0] * 5 + [0.025] * 3, "at most 2.5%"),
        ([0.5] * 8, "below Γ = 1"),
        ([0.5] * 3 + [0] * 5, "melts between Γ = 3 and 4"),
    ],
)
def test_missing_crystal_onset_has_true_reason(fraction, reason):
    result = find_crystal_onset(Curve.from_arrays(range(1, 9), fraction, 1e-5))
    assert result.gamma_c is None
    assert reason in result.reason


@pytest.mark.parametrize("seed", range(3))
def test_noisy_continuous_onset_is_not_placed_at_threshold_crossing(seed):
    gamma = np.array([*np.linspace(4.2, 4.9, 8), *np.linspace(4.95, 5.2, 6), 5.4, 5.6])
    fraction = 0.02 * np.exp(gamma - 5) + 0.35 * (gamma - 5.05).clip(0)
    error = np.where(gamma > 4.9, 0.006, 0.0005)
    noisy = np.random.default_rng(seed).normal(fraction, error)
    result = find_crystal_onset(Curve.from_arrays(gamma, noisy, error)).gamma_c
    assert result.value == pytest.approx(5.05, abs=0.06)


def test_breakpoint_above_crystal_runs_is_not_onset():
    fraction = [0, 0.2, 0.2, 0.2, 0.2, 0.5, 0.5, 0.5]
    assert find_crystal_onset(Curve.from_arrays(range(1, 9), fraction, 0.001)).bracket == (1, 2)
