"""Steady states against those of an independent, earlier implementation of the same model."""

import numpy as np
import pytest
from references.hard_spheres import compute_max_overlap

from quasi2d.simulate import Simulation, VibratedBox

OBSERVABLES = (
    "horizontal_temperature",
    "vertical_temperature",
    "pair_collision_rate",
    "plate_collision_rate",
)
REFERENCE_VALUES = {
    (1.875, 2, 0.1): (0.095, 0.187, 3.28, 1.78),
    (1.875, 4, 0.1): (0.203, 0.529, 4.71, 2.55),
    (1.94, 5, 0.1): (0.284, 0.760, 4.83, 2.61),
    (1.94, 5, 0): (0.640, 0.889),
}


@pytest.mark.parametrize(("height", "gamma", "friction"), REFERENCE_VALUES)
@pytest.mark.parametrize("side", [25, pytest.param(100, marks=pytest.mark.slow)])
def test_temperatures_and_collision_rates_match_reference_values(side, height, gamma, friction):
    simulation = Simulation(VibratedBox(gamma=gamma, height=height, friction=friction, side=side))
    simulation.run(100)
    logs = [frame.log for frame in simulation.frames(80, cycles_per_frame=3)]
    for name, expected in zip(OBSERVABLES, REFERENCE_VALUES[height, gamma, friction], strict=False):
        assert np.mean([log[name] for log in logs]) == pytest.approx(expected, rel=0.03), name
    assert compute_max_overlap(simulation.parameters, simulation.state.positions) < 1e-9
