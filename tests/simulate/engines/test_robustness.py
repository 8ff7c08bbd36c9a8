"""Absence of overlaps across the parameter ranges, and the effect of the minimum rebound speed."""

import math
from dataclasses import replace

import numpy as np
import pytest
from references.hard_spheres import compute_max_overlap

from quasi2d.simulate import Simulation, VibratedBox
from quasi2d.simulate.model.initial_state import compute_max_particle_count
from quasi2d.simulate.model.settings import resolve_parameters
from quasi2d.validation.physics.sampling import (
    MAX_STANDARD_ERRORS,
    compute_temperatures,
    estimate_block_mean,
    sample_cycles,
)

slow = pytest.mark.slow


def fill_box(box, fraction):
    max_count = compute_max_particle_count(resolve_parameters(replace(box, particles=1)))
    return replace(box, particles=math.ceil(fraction * max_count))


def make_random_box(seed):
    """Return a box with log-uniform Γ. A quarter have the maximum density, an eighth e = 1."""
    rng = np.random.default_rng(seed)
    box = VibratedBox(
        gamma=20 ** rng.random(),
        side=rng.uniform(3, 7),
        side_y=rng.uniform(3, 7),
        height=rng.uniform(1.02, 3),
        boundary=("periodic", "walls")[seed % 2],
        restitution=min(rng.uniform(0.3, 1.1), 1),
        friction=max(rng.uniform(-0.2, 0.8), 0),
        tangential_restitution=rng.random(),
        seed=seed,
    )
    return fill_box(box, min(rng.uniform(0, 4 / 3), 1))


def make_random_mixture(seed):
    """Return `make_random_box(seed)` with random spheres, side walls and e(v)."""
    box, rng = make_random_box(seed), np.random.default_rng([seed, 1])
    box = replace(
        box,
        particles=4,
        species=[(rng.uniform(0.3, 0.85), 10 ** rng.uniform(-1, 1), 0.5) for _ in range(2)],
        polydispersity=max(rng.uniform(-0.05, 0.1), 0),
        restitution_exponent=max(rng.uniform(-0.2, 1), 0),
        wall_restitution=rng.uniform(0.3, 1),
        wall_friction=rng.random(),
        wall_tangential_restitution=rng.random(),
        least_rebound=0.01,
    )
    max_count = compute_max_particle_count(resolve_parameters(box))
    return replace(box, particles=int(rng.integers(2, min(max_count, 100) + 1)))


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[slow] * (n >= 6)) for n in range(100)])
def test_random_mixture_has_no_overlap(seed):
    assert_no_overlap(make_random_mixture(seed))


def assert_no_overlap(box, cycles=100):
    simulation = Simulation(box)
    overlaps = sample_cycles(
        simulation, cycles, lambda run: compute_max_overlap(run.parameters, run.state.positions)
    )
    assert overlaps.max() < 1e-9
    assert simulation.totals["plate_collisions"] > 0


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[slow] * (n >= 6)) for n in range(200)])
def test_random_box_has_no_overlap(seed):
    assert_no_overlap(make_random_box(seed))


@slow
@pytest.mark.parametrize("boundary", ["periodic", "walls"])
@pytest.mark.parametrize("height", [1.02, 3])
@pytest.mark.parametrize("restitution", [0.3, 1])
@pytest.mark.parametrize("gamma", [1.0001, 20])
def test_densest_box_has_no_overlap_at_range_limits(gamma, restitution, height, boundary):
    box = VibratedBox(
        gamma=gamma, restitution=restitution, height=height, boundary=boundary, side=4
    )
    assert_no_overlap(fill_box(box, 1))


def test_engine_advances_when_friction_stops_elastic_spheres():
    assert_no_overlap(VibratedBox(gamma=1.0001, restitution=1, height=3, side=4, particles=36))


@pytest.mark.parametrize("gamma", [1.5, 5, 20])
def test_guarded_fraction_is_small_in_default_preset(gamma):
    simulation = Simulation(VibratedBox(gamma=gamma, side=15))
    simulation.run(100)
    assert simulation.guarded_fraction < 0.01


def measure_steady_temperatures(box, cycles):
    simulation = Simulation(box)
    simulation.run(200)
    series = sample_cycles(simulation, cycles, lambda run: compute_temperatures(run.state))
    return [estimate_block_mean(column) for column in series.T], simulation.guarded_fraction


@slow
@pytest.mark.parametrize(("gamma", "restitution"), [(2, 0.9), (5, 0.87), (20, 0.92)])
def test_smaller_least_rebound_keeps_temperatures_below_warning_threshold(gamma, restitution):
    box = VibratedBox(gamma=gamma, restitution=restitution, side=15)
    default, fraction = measure_steady_temperatures(box, 4000)
    reduced, _ = measure_steady_temperatures(
        replace(box, least_rebound=box.least_rebound / 10), 4000
    )
    assert fraction == pytest.approx(0.007, abs=0.004)
    for first, second in zip(default, reduced, strict=True):
        assert abs(first.value - second.value) < MAX_STANDARD_ERRORS * math.hypot(
            first.error, second.error
        )
