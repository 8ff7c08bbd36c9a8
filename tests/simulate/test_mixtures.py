"""Presets, mixtures, and the content and phases of frames."""

import shutil
from dataclasses import replace
from pathlib import Path

import gsd.hoomd
import numpy as np
import pytest
from references.hard_spheres import compute_max_overlap

from quasi2d import InputError, Schedule, Simulation, VibratedBox, read, record
from quasi2d.simulate import State
from quasi2d.simulate.model.settings import resolve_parameters

BINARY = ("1:1:0.25", "0.5:0.125:0.75")
MIXTURE = VibratedBox(gamma=5, side=6, particles=40, species=BINARY)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"species": ["2:1:1"]}, "diameter 2 d, does not fit: `height`"),
        ({"species": ["1.5:1:1"], "side": 4}, "does not fit: `side`"),
        ({"polydispersity": 0.2, "height": 1.3}, "does not fit: `height`"),
        ({"species": ["1:1:0.5", "0.5:1:0.4"]}, "sum to 1, got 0.9"),
        ({"species": ["1:1"]}, "DIAMETER:MASS:FRACTION"),
        ({"species": ["1:0:1"]}, "must have a mass"),
        ({"species": ["nan:1:1"]}, "must have a diameter"),
        ({"species": ["1:1:1.5", "1:1:-0.5"]}, "must have a fraction"),
        ({"species": ["1:1:0.99", "0.5:1:0.01"], "particles": 9}, "none of the 9"),
        ({"polydispersity": -0.1}, "polydispersity must be"),
        ({"density": 0}, "density must be"),
        ({"density": 1, "particles": 9}, "Pass only one"),
        ({"restitution_exponent": -0.1}, "restitution_exponent must be"),
        ({"wall_restitution": 1.1}, "wall_restitution must be"),
        ({"wall_friction": -1}, "wall_friction must be"),
        ({"wall_tangential_restitution": 2}, "wall_tangential_restitution must be"),
    ],
)
def test_box_rejects_invalid_options(options, message):
    with pytest.raises(InputError, match=message):
        VibratedBox(gamma=5, **options)


def test_walls_follow_plates_unless_preset_sets_them():
    paper, experiment = (
        resolve_parameters(VibratedBox(gamma=5, preset=preset, plate_friction=0.2))
        for preset in ("paper", "experiment")
    )
    assert (paper.friction, paper.plate_friction, paper.wall_friction) == (0.1, 0.2, 0.2)
    assert (experiment.plate_friction, experiment.wall_friction) == (0.2, 0.05)


@pytest.mark.parametrize("frequency", [None, 100])
def test_experiment_records_ten_frames_per_second(tmp_path, frequency):
    box = VibratedBox(gamma=5, preset="experiment", side=4, frequency=frequency)
    record(tmp_path / "run.gsd", box, Schedule(warmup=0, frames=2))
    for run in (read(tmp_path / "run.gsd"), Simulation(box).frames(2)):
        assert [frame.step / run.source.ticks_per_second for frame in run] == [0.1, 0.2]


def test_polydispersity_is_coefficient_of_variation():
    spheres = Simulation(VibratedBox(gamma=5, side=20, density=0.5, polydispersity=0.1)).spheres
    assert len(spheres.diameters) == 200
    assert (spheres.diameters.mean(), spheres.diameters.std()) == pytest.approx((1, 0.1), rel=1e-4)
    assert spheres.masses == pytest.approx(spheres.diameters**3)


@pytest.mark.parametrize("boundary", ["periodic", "walls"])
@pytest.mark.parametrize("options", [{"species": BINARY, "density": 3.5}, {"polydispersity": 0.2}])
def test_dense_mixture_starts_without_overlap(options, boundary):
    simulation = Simulation(VibratedBox(gamma=5, side=12, boundary=boundary, **options))
    assert compute_max_overlap(simulation.parameters, simulation.state.positions) < 0
    simulation.run(2)
    assert compute_max_overlap(simulation.parameters, simulation.state.positions) < 1e-9


@pytest.mark.parametrize(("density", "reason"), [(9, "volume fraction"), (1.15, "overlaps remain")])
def test_overfull_mixture_is_rejected(density, reason):
    box = VibratedBox(gamma=5, side=5, height=1.15, density=density, polydispersity=0.01)
    with pytest.raises(InputError, match=reason):
        Simulation(box)


def test_gsd_holds_types_diameters_masses_and_velocities(tmp_path):
    path = tmp_path / "run.gsd"
    state = record(path, MIXTURE, Schedule(warmup=0, frames=3, velocities=True)).state
    with gsd.hoomd.open(path) as file:
        particles, log = file[-1].particles, read(path)[-1].log
    assert particles.types == ["A", "B"]
    assert particles.typeid.tolist() == [0] * 10 + [1] * 30
    assert particles.diameter.tolist() == [1] * 10 + [0.5] * 30
    assert particles.mass.tolist() == [1] * 10 + [0.125] * 30
    assert np.array_equal(particles.velocity, state.velocities.astype(np.float32))
    assert np.array_equal(particles.image[:, :2], state.images)
    expected = 0.125 * np.mean(state.velocities[10:, 2] ** 2)
    assert log["vertical_temperature_B"] == pytest.approx(expected)


def test_images_and_phases_match_free_flight(tmp_path):
    """The sphere crosses the box several times per cycle, while the plates move around it."""
    box = VibratedBox(gamma=0.1, gravity=0, omega=1, side=4, height=3, particles=1)
    velocity = np.array([[3.0, -2.0, 0.0]])
    start = State(np.zeros((1, 3)), velocity, np.zeros((1, 3)))
    schedule = Schedule(warmup=0, frames=7, frames_per_cycle=3)
    record(tmp_path / "run.gsd", box, schedule, start=start)
    frames = list(read(tmp_path / "run.gsd"))
    assert [frame.step for frame in frames] == list(range(1, 8))
    for frame in frames:
        time = frame.step * np.pi * 2 / 3
        assert frame.positions + 4 * frame.images == pytest.approx(velocity[:, :2] * time, abs=1e-6)
        assert frame.z == pytest.approx(0.1 * (1 - np.cos(time)), abs=1e-6)


@pytest.mark.parametrize("box", [MIXTURE, VibratedBox(gamma=5, side=8, preset="experiment")])
def test_frames_per_cycle_changes_no_event(box):
    sampled, plain = Simulation(box), Simulation(box)
    frames = list(sampled.frames(20 * 7, frames_per_cycle=7))
    plain.run(20)
    assert np.array_equal(sampled.state.positions, plain.state.positions)
    assert sampled.totals == plain.totals
    for frame in frames:
        positions = np.column_stack([frame.positions, frame.z])
        assert compute_max_overlap(plain.parameters, positions) < 1e-6


def test_extension_completes_partly_recorded_cycle(tmp_path):
    schedule = Schedule(warmup=2, frames=11, frames_per_cycle=4)
    record(tmp_path / "expected.gsd", MIXTURE, schedule)
    for frame_count in (2, 6, 7, 11):
        record(tmp_path / "run.gsd", MIXTURE, replace(schedule, frames=frame_count), resume=True)
    actual, expected = read(tmp_path / "run.gsd"), read(tmp_path / "expected.gsd")
    for first, second in zip(actual, expected, strict=True):
        assert np.array_equal(first.positions, second.positions)
        assert np.array_equal(first.images, second.images)


def test_schedule_rejects_two_intervals():
    with pytest.raises(InputError, match="Pass only one"):
        Schedule(cycles_per_frame=2, frames_per_cycle=2)


def test_start_rejects_run_of_other_spheres(tmp_path):
    record(tmp_path / "run.gsd", MIXTURE, Schedule(warmup=0, frames=1))
    with pytest.raises(InputError, match="Use the same spheres"):
        Simulation(replace(MIXTURE, species=("0.5:1:1",)), tmp_path / "run.gsd")


def test_extended_version_1_run_gets_no_images(tmp_path):
    for path in (Path(__file__).parents[1] / "data/v1").glob("run.gsd*"):
        shutil.copy(path, tmp_path)
    stored = read(tmp_path / "run.gsd").source.parameters
    box = VibratedBox(
        side=stored["lx"], **{name: stored[name] for name in ("gamma", "height", "seed")}
    )
    frame_count = stored["frames"] + 2
    schedule = Schedule(
        warmup=stored["warmup"], frames=frame_count, cycles_per_frame=stored["cycles_per_frame"]
    )
    record(tmp_path / "run.gsd", box, schedule, resume=True)
    assert [frame.images for frame in read(tmp_path / "run.gsd")] == [None] * frame_count
