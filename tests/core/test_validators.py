"""Settings as they come from Python: numpy's types work, and wrong types are named."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from quasi2d import AnalysisSettings, InputError, ReadOptions, Schedule, VibratedBox, read, record
from quasi2d.simulate import Camera, Planting
from quasi2d.simulate.model.settings import resolve_parameters
from quasi2d.sweep import SweepPlan


def test_numpy_scalars_record_the_same_run(tmp_path):
    plain = VibratedBox(gamma=5, side=8, height=1.875, friction=0.125, seed=1)
    typed = VibratedBox(
        gamma=np.int64(5),
        side=np.int32(8),
        height=np.float32(1.875),
        friction=np.float32(0.125),
        seed=np.uint8(1),
    )
    record(tmp_path / "plain.gsd", plain, Schedule(warmup=1, frames=2))
    record(tmp_path / "typed.gsd", typed, Schedule(warmup=np.int64(1), frames=np.int64(2)))
    assert (tmp_path / "typed.gsd").read_bytes() == (tmp_path / "plain.gsd").read_bytes()


@pytest.mark.parametrize(
    ("settings_class", "given", "plain"),
    [
        (AnalysisSettings, {"symmetry": np.int64(6)}, {"symmetry": 6}),
        (Camera, {"field": np.arange(4)}, {"field": (0, 1, 2, 3)}),
        (Planting, {"frames": np.int32(3)}, {"frames": 3}),
        (ReadOptions, {"scale": [np.float32(2), 1]}, {"scale": (2.0, 1)}),
        (SweepPlan, {"gammas": np.linspace(4, 5, 2)}, {"gammas": (4.0, 5.0)}),
    ],
)
def test_settings_from_numpy_are_json_serializable(settings_class, given, plain):
    assert json.dumps(asdict(settings_class(**given))) == json.dumps(
        asdict(settings_class(**plain))
    )


def test_region_accepts_array():
    positions = np.mgrid[:4, :4].reshape(2, -1).T
    assert len(read(positions, ReadOptions(region=np.array([0, 1, 0, 2])))[0]) == 6


@pytest.mark.parametrize(
    ("construct", "name"),
    [
        (lambda: resolve_parameters(VibratedBox(gamma=None)), "gamma"),
        (lambda: resolve_parameters(VibratedBox(gamma=[4, 5])), "gamma must be a number"),
        (lambda: resolve_parameters(VibratedBox(gamma=5, side="30")), "side"),
        (lambda: resolve_parameters(VibratedBox(gamma=5, friction="0.1")), "friction"),
        (lambda: resolve_parameters(VibratedBox(gamma=5, particles=1e3)), "particles"),
        (lambda: resolve_parameters(VibratedBox(gamma=5, preset=["paper"])), "preset"),
        (lambda: Camera(field=5), "field"),
        (lambda: ReadOptions(fps="100"), "fps"),
        (lambda: ReadOptions(region=5), "region"),
        (lambda: ReadOptions(scale=("1", "2")), "scale"),
        (lambda: SweepPlan(gammas=5), "gammas"),
        (lambda: SweepPlan(gammas="4:5:3"), "a list"),
    ],
)
def test_wrong_type_error_names_parameter(construct, name):
    with pytest.raises(InputError, match=name):
        construct()
