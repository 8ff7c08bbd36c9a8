"""Conservation laws and symmetries in randomly generated boxes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references.hard_spheres import INERTIA, compute_max_overlap

from quasi2d.simulate import Simulation, State, VibratedBox

boxes = st.builds(
    VibratedBox,
    gamma=st.floats(0, 8),
    particles=st.integers(1, 9),
    side=st.floats(4, 12),
    side_y=st.floats(4, 12),
    height=st.floats(1.3, 3),
    boundary=st.sampled_from(["periodic", "walls"]),
    restitution=st.floats(0.7, 1),
    friction=st.floats(0, 1),
    tangential_restitution=st.floats(0, 1),
    plate_restitution=st.floats(0.7, 1),
    seed=st.integers(0, 1000),
)


def simulate_state(box, start=None, cycles=1):
    simulation = Simulation(box, start)
    simulation.run(cycles)
    return simulation.state


def compute_energy(state):
    kinetic = np.sum(state.velocities**2 + INERTIA * state.spins**2) / 2
    return kinetic + state.positions[:, 2].sum()


def assert_same_motion(actual, expected):
    assert actual.velocities == pytest.approx(expected.velocities, abs=1e-7)
    assert actual.spins == pytest.approx(expected.spins, abs=1e-7)


@given(boxes)
def test_engine_prevents_overlap_and_balances_energy(box):
    simulation = Simulation(box)
    initial_energy = compute_energy(simulation.state)
    simulation.run(10)
    state, totals = simulation.state, simulation.totals
    energy_gain = totals["injected_energy"] + totals["guard_energy"] - totals["dissipated_energy"]
    assert compute_max_overlap(simulation.parameters, state.positions) < 1e-9
    assert compute_energy(state) - initial_energy == pytest.approx(energy_gain, abs=1e-9)
    assert simulation.get_frame().log["energy"] == pytest.approx(compute_energy(state))
    assert totals["dissipated_energy"] > -1e-12


@given(boxes)
def test_frictionless_plates_conserve_horizontal_momentum(box):
    state = simulate_state(replace(box, boundary="periodic", plate_friction=0), cycles=10)
    assert state.velocities[:, :2].sum(axis=0) == pytest.approx(0, abs=1e-10)


@given(boxes)
def test_elastic_dynamics_is_time_reversible(box):
    box = replace(box, restitution=1, plate_restitution=1, friction=0)
    start, end = Simulation(box).state, simulate_state(box)
    reversed_end = simulate_state(box, replace(end, velocities=-end.velocities))
    assert_same_motion(reversed_end, replace(start, velocities=-start.velocities))


@given(boxes)
def test_dynamics_is_invariant_under_permutation(box):
    def permute_spheres(state):
        return State(state.positions[::-1], state.velocities[::-1], state.spins[::-1])

    assert_same_motion(
        simulate_state(box, permute_spheres(Simulation(box).state)),
        permute_spheres(simulate_state(box)),
    )


@given(boxes)
def test_dynamics_is_invariant_under_reflection(box):
    def reflect_state(state):
        swap = [1, 0, 2]
        return State(state.positions[:, swap], state.velocities[:, swap], -state.spins[:, swap])

    transposed = replace(box, side=box.side_y, side_y=box.side)
    assert_same_motion(
        simulate_state(transposed, reflect_state(Simulation(box).state)),
        reflect_state(simulate_state(box)),
    )


@given(boxes, st.floats(-30, 30), st.floats(-30, 30))
def test_periodic_dynamics_is_invariant_under_translation(box, x, y):
    box = replace(box, boundary="periodic")
    start = Simulation(box).state
    shifted = replace(start, positions=start.positions + np.array([x, y, 0]))
    assert_same_motion(simulate_state(box, shifted), simulate_state(box))


def test_single_sphere_has_ideal_gas_pressures():
    """One sphere crosses the gap in (H − d)/v, and gives each plate 2v at every second crossing."""
    box = VibratedBox(
        gamma=0, gravity=0, omega=np.pi, side=4, height=2, particles=1, restitution=1, friction=0
    )
    simulation = Simulation(box, State(np.zeros((1, 3)), np.array([[1.0, 2, 3]]), np.zeros((1, 3))))
    simulation.run(1)
    log = simulation.get_frame().log
    assert log["plate_pressure"] == pytest.approx(3**2 / 16)
    assert log["lateral_pressure"] == pytest.approx((1 + 2**2) / 2 / 16)
