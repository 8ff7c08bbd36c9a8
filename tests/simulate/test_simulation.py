"""The simulation object, its settings and its command."""

import math
from functools import partial

import numpy as np
import pytest

from quasi2d import InputError, read
from quasi2d.simulate import Apparatus, Simulation, State, VibratedBox
from quasi2d.simulate.engines.cpu import engine
from quasi2d.simulate.model.settings import resolve_parameters

BOX = VibratedBox(gamma=5, side=12, seed=1)


def run_simulation(cycles, box=BOX):
    simulation = Simulation(box)
    simulation.run(cycles)
    return simulation


def test_presets_match_experiment():
    default, paper = (
        resolve_parameters(VibratedBox(gamma=5)),
        resolve_parameters(VibratedBox(gamma=5, preset="paper")),
    )
    assert (default.particles, default.lx, default.ly) == (11504, 100, 100)
    assert default.omega == pytest.approx(2 * math.pi * 100 * math.sqrt(1e-3 / 9.81))
    assert (paper.height, paper.boundary, default.boundary) == (1.94, "walls", "periodic")
    assert resolve_parameters(VibratedBox(gamma=5, side=50, side_y=20)).particles == 1150


def test_physical_units_convert_to_reduced_units():
    physical = resolve_parameters(
        VibratedBox(gamma=5, units="mm", diameter=4, side=80, height=7.52, frequency=50)
    )
    reduced = resolve_parameters(VibratedBox(gamma=5, side=20))
    assert (physical.lx, physical.height, physical.particles) == (20, 1.88, reduced.particles)
    assert (physical.omega, physical.frequency_hz) == (pytest.approx(reduced.omega), 50)


def test_plate_coefficients_default_to_pair_coefficients():
    actual = resolve_parameters(
        VibratedBox(gamma=5, restitution=0.8, friction=0.3, plate_friction=0)
    )
    assert (actual.plate_restitution, actual.friction, actual.plate_friction) == (0.8, 0.3, 0)


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("restitution", 7),
        ("plate_friction", -1),
        ("side_y", 2),
        ("least_rebound", 0),
        ("units", "m"),
    ],
)
def test_construction_rejects_invalid_value(parameter, value):
    for create_box in (Apparatus, partial(VibratedBox, gamma=5)):
        with pytest.raises(InputError, match=f"^{parameter} must be .*, got {value!r}") as caught:
            create_box(**{parameter: value})
        assert caught.value.parameter == parameter


def test_trajectory_is_independent_of_events_per_call(monkeypatch):
    expected = run_simulation(10)
    monkeypatch.setattr(engine, "EVENTS_PER_CALL", 37)
    actual = run_simulation(10)
    np.testing.assert_array_equal(actual.state.positions, expected.state.positions)
    assert actual.totals == expected.totals


def test_simulation_continues_after_interruption_within_cycle(monkeypatch):
    expected, interrupted = run_simulation(10), run_simulation(3)

    advance_engine_state = engine.advance_engine_state

    def advance_and_interrupt(engine_state):
        advance_engine_state(engine_state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(engine, "EVENTS_PER_CALL", 200)
        patch.setattr(engine, "advance_engine_state", advance_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            interrupted.run(5)
    interrupted.run(10 - interrupted.cycle)
    np.testing.assert_array_equal(interrupted.state.positions, expected.state.positions)


def test_frame_log_matches_state():
    simulation = run_simulation(9)
    previous_totals = simulation.totals
    simulation.run(1)
    log, state = simulation.get_frame().log, simulation.state
    vx, vy, vz = state.velocities.T
    assert log["horizontal_temperature"] == pytest.approx(np.mean(vx**2 + vy**2) / 2)
    assert log["vertical_temperature"] == pytest.approx(np.mean(vz**2))
    assert log["spin_temperature"] == pytest.approx(np.sum(state.spins**2) / (30 * len(vx)))
    pair_count = log["pair_collisions"] - previous_totals["pair_collisions"]
    assert log["pair_collision_rate"] == pair_count / len(vx) > 1


def test_large_guarded_fraction_warns_once(caplog):
    run_simulation(20)
    assert "minimum rebound speed" not in caplog.text
    run_simulation(2, VibratedBox(gamma=1.5, side=5, restitution=0.3)).run(2)
    assert caplog.text.count("minimum rebound speed") == 1


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ([[0, 0, 0], [0.9, 0, 0]], "overlap"),
        ([[-5.9, 0, 0], [5.9, 0, 0]], "overlap"),
        ([[0, 0, 0.5], [3, 0, 0]], "beyond the plates"),
        ([[0, 0, np.nan], [3, 0, 0]], "finite positions"),
        ([[0, 0, 0]], r"shape \(2, 3\)"),
    ],
)
def test_simulation_rejects_invalid_start(positions, message):
    start = State(np.array(positions, float), np.zeros((2, 3)), np.zeros((2, 3)))
    with pytest.raises(InputError, match=message):
        Simulation(VibratedBox(gamma=5, side=12, particles=2), start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--gamma", "-1"], "--gamma must be in [0, 100]"),
        (["--gamma", "nan"], "--gamma must be in [0, 100]"),
        (["--gamma", "5", "--height", "0.9"], "--height must be in [1.0001"),
        (["--gamma", "5", "--restitution", "1.2"], "--restitution must be in [0, 1], got 1.2"),
        (["--gamma", "5", "--particles", "30000"], "do not fit"),
        (["--gamma", "5", "--frames", "0"], "--frames must be an integer"),
        (["--gamma", "5", "--frequency", "0"], "--frequency must be in"),
        (["--gamma", "5", "--ramp", "6", "500"], "--ramp must be in [0, 100], got 500"),
        (["--gamma", "5", "--start-from", "absent.gsd"], "is missing"),
        (["--gamma", "5", "--side-y", "2"], "--side-y must be in [3, 10000]"),
        (["--gamma", "5", "--resume", "--overwrite"], "--resume keeps a run and --overwrite"),
        (["--gamma", "5", "--boundary", "open"], "periodic"),
    ],
)
def test_command_rejects_invalid_options(run_cli, tmp_path, options, message):
    status, _, error = run_cli("simulate", "--out", tmp_path / "run.gsd", *options)
    assert (status, error.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert message in error


def test_command_line_overrides_config_file(run_cli, tmp_path):
    config = tmp_path / "box.toml"
    config.write_text(
        "[simulate]\ngamma = 3\nside = 8\nwarmup = 2\ncycles-per-frame = 4\nframes = 9"
    )
    status, *_ = run_cli("simulate", "--config", config, "--frames", 2, "--out", tmp_path / "a.gsd")
    run = read(tmp_path / "a.gsd")
    assert (status, run.source.gamma, [frame.step for frame in run]) == (0, 3, [6, 10])
