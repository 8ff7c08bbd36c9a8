"""The order of a neighbor list, which a checkpoint does not store, affects no result."""

import numpy as np

from quasi2d import Simulation, VibratedBox
from quasi2d.simulate.engines.cpu.kernels.simd import LANE_COUNT


def test_restore_is_bit_identical_with_lists_of_several_blocks():
    box = VibratedBox(gamma=5, side=12, height=4, particles=400)
    original, restored = Simulation(box), Simulation(box)
    original.run(20)
    anchors = original.engine.engine_state.lists.anchors
    assert anchors["neighbor_count"].max() > LANE_COUNT
    restored.engine.restore(
        original.cycle, original.state, original.engine.anchors, original.totals
    )
    original.run(5)
    restored.run(5)
    np.testing.assert_array_equal(restored.state.positions, original.state.positions)
