import json
import math
from dataclasses import replace

import pytest

from quasi2d import AnalysisSettings, analyze
from quasi2d.core.frames import FrameList
from quasi2d.simulate import Planting, plant

SETTINGS = AnalysisSettings(sampled_frames=1)
PLANTING = Planting(frames=24, side=40, sizes=(60,), lifespan=math.inf)


@pytest.mark.parametrize(
    ("changes", "expected_state"),
    [
        ({}, "crystal"),
        ({"lifespan": 1.5}, "transient"),
        ({"sizes": (30,), "lifespan": 0}, "transient"),
        ({"sizes": (30,), "frames": 4}, "small"),
        ({"frames": 1}, "crystal"),
        ({"sizes": (), "coverage": 0, "frames": 4}, "none"),
    ],
)
def test_state_distinguishes_crystal_from_transient_patches(changes, expected_state, tmp_path):
    crystal = analyze(plant(replace(PLANTING, **changes)), SETTINGS, out=tmp_path).summary.crystal
    assert crystal.is_present == (expected_state == "crystal")
    assert json.loads((tmp_path / "summary.json").read_text())["crystal"]["state"] == expected_state


def test_gaps_do_not_lower_persistence():
    frames = [frame for frame in plant(PLANTING) if frame.number % 4]
    assert analyze(FrameList(frames), SETTINGS).summary.crystal.persistence > 0.95
