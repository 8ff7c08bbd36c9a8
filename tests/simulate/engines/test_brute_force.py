"""The engine against the brute-force reference, collision by collision."""

import numpy as np
import pytest
from references.hard_spheres import BruteForceSimulation, compute_max_overlap

from quasi2d.simulate import Simulation, VibratedBox
from quasi2d.simulate.engines.cpu.kernels.records import COLLISION_DTYPE, EventKind

TOLERANCE = 1e-8
KINDS = {
    EventKind.PAIR: "pair",
    EventKind.PLATE: "plate",
    EventKind.WALL_X: "wall",
    EventKind.WALL_Y: "wall",
}


def read_collision_log(engine_state):
    entries = engine_state.collision_log[: engine_state.clock["log_count"][0]]
    return [
        (time, KINDS[kind], (sphere,) if partner < 0 else tuple(sorted((sphere, partner))))
        for time, kind, sphere, partner in entries.tolist()
    ]


def compare_with_reference(box, cycles):
    """Compare each cycle of one run, restarting the reference because the motion is chaotic."""
    simulation = Simulation(box)
    parameters = simulation.parameters
    engine, collision_log = simulation.engine, np.zeros(100_000, COLLISION_DTYPE)
    engine.engine_state = engine.engine_state._replace(collision_log=collision_log)
    periods = np.array([parameters.lx, parameters.ly]) * (parameters.boundary == "periodic")
    observed_kinds = set()
    for _ in range(cycles):
        expected, end = BruteForceSimulation(parameters, simulation.state).run_cycle()
        simulation.run(1)
        actual, state = read_collision_log(engine.engine_state), simulation.state
        # Lossy plates lock separate spheres to one phase, and round-off orders their collisions.
        actual, expected = (sorted(log, key=lambda event: event[2]) for log in (actual, expected))
        assert [event[1:] for event in actual] == [event[1:] for event in expected]
        shift = state.positions - end.positions
        shift[:, :2] += periods * (state.images - end.images)
        differences = {
            "time": np.subtract([event[0] for event in actual], [event.time for event in expected]),
            "position": shift,
            "velocity": state.velocities - end.velocities,
            "spin": state.spins - end.spins,
        }
        for name, difference in differences.items():
            assert abs(difference).max(initial=0) < TOLERANCE, name
        assert compute_max_overlap(parameters, state.positions) < 1e-9
        observed_kinds |= {event.kind for event in expected}
    assert observed_kinds == {"pair", "plate", *["wall"] * (parameters.boundary == "walls")}
    return simulation.totals


@pytest.mark.parametrize(
    ("preset", "count"), [("transition", 10), ("paper", 10), ("experiment", 6)]
)
def test_preset_matches_reference_for_100_cycles(preset, count):
    """A denser `experiment` forms clusters that amplify round-off beyond `TOLERANCE` in a cycle."""
    compare_with_reference(
        VibratedBox(preset=preset, gamma=4, side=3.2, particles=count), cycles=100
    )


VARIANTS = {
    "many cells": {"side": 9, "side_y": 8.3, "particles": 70, "gamma": 2},
    "many cells, walls": {"side": 9, "side_y": 8.3, "boundary": "walls", "gamma": 2},
    "a narrow channel": {"side": 3, "side_y": 11},
    "plates of another material": {
        "boundary": "walls",
        "plate_restitution": 0.7,
        "plate_friction": 0.6,
        "plate_tangential_restitution": 0.1,
    },
    "sticking contacts": {"friction": 2, "tangential_restitution": 0.8},
    "elastic and smooth": {"restitution": 1, "friction": 0, "gamma": 2},
    "weightless": {"gravity": 0},
    "heavy": {"gravity": 2, "gamma": 7},
    "dilute": {"side": 14, "particles": 40},
    "slow drive": {"frequency": 60, "particles": 6, "gamma": 3},
    "tall, with long lists": {"height": 3, "particles": 36},
    "speed-dependent restitution": {"restitution": 0.8, "restitution_exponent": 0.5},
    "walls of another material": {
        "boundary": "walls",
        "wall_restitution": 0.6,
        "wall_friction": 0.7,
        "wall_tangential_restitution": 0.9,
    },
    "binary mixture": {"species": ("1:1:0.5", "0.5:0.125:0.5"), "side": 6},
    "polydisperse": {"polydispersity": 0.15, "density": 0.6, "side": 6},
    "ternary mixture in the experiment": {
        "preset": "experiment",
        "species": ("1.3:0.7:0.2", "0.9:3:0.3", "0.6:0.5:0.5"),
        "polydispersity": 0.03,
        "particles": 14,
        "side": 6,
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("cycles", [2, pytest.param(20, marks=pytest.mark.slow)])
def test_variant_matches_reference(variant, cycles):
    compare_with_reference(VibratedBox(**{"gamma": 4, "side": 4, **VARIANTS[variant]}), cycles)


def test_guarded_collisions_match_reference():
    box = VibratedBox(gamma=1.2, side=4, particles=8, restitution=0.5, least_rebound=0.05)
    assert compare_with_reference(box, cycles=10)["guarded_collisions"] > 50
