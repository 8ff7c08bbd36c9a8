"""Recording, interruption and bit-identical resumption of runs."""

import errno
import json
import random
import signal
import subprocess
import sys
import time
from contextvars import Context
from dataclasses import replace

import gsd.hoomd
import numpy as np
import pytest

from quasi2d import InputError, Quasi2DError, read
from quasi2d.runtime.locks import lock_output
from quasi2d.runtime.output import get_lock_name
from quasi2d.simulate import Schedule, Simulation, VibratedBox, record
from quasi2d.simulate.recording import recorder
from quasi2d.simulate.recording.checkpoint import get_checkpoint_path

BOX = VibratedBox(gamma=5, side=10, seed=3)
SCHEDULE = Schedule(warmup=20, frames=12, cycles_per_frame=5)


def read_contents(path):
    """Return the step, particle data and log of each frame, read with the gsd library."""
    with gsd.hoomd.open(path) as file:
        return [
            (
                int(frame.configuration.step),
                b"".join(
                    getattr(frame.particles, name).tobytes()
                    for name in ("position", "image", "velocity", "diameter")
                ),
                {name: v.tobytes() for name, v in frame.log.items() if "metadata" not in name},
            )
            for frame in file
        ]


def make_interrupter(cycle):
    def raise_interrupt(completed, total):
        if completed == cycle:
            raise KeyboardInterrupt

    return raise_interrupt


@pytest.fixture(scope="module")
def expected_frames(tmp_path_factory):
    path = tmp_path_factory.mktemp("complete") / "run.gsd"
    record(path, BOX, SCHEDULE)
    return read_contents(path)


def test_recorded_frames_equal_simulated_frames(tmp_path):
    record(tmp_path / "run.gsd", BOX, SCHEDULE)
    simulation = Simulation(BOX)
    simulation.run(20)
    stored = read(tmp_path / "run.gsd")
    for simulated, actual in zip(simulation.frames(12, 5), stored, strict=True):
        assert (simulated.number, simulated.step, simulated.box) == (
            actual.number,
            actual.step,
            actual.box,
        )
        assert simulated.log == actual.log
        np.testing.assert_array_equal(simulated.positions, actual.positions)
    assert [frame.step for frame in stored] == list(range(25, 81, 5))
    assert (stored.source.gamma, stored.source.ticks_per_second) == (5, 100)
    assert {path.name for path in tmp_path.iterdir()} == {"run.gsd", "run.gsd.checkpoint.npz"}


def test_trajectory_is_independent_of_frame_interval(tmp_path, expected_frames):
    record(tmp_path / "run.gsd", BOX, Schedule(warmup=0, frames=4, cycles_per_frame=20))
    assert read_contents(tmp_path / "run.gsd")[1:] == expected_frames[3::4]


def test_trajectory_depends_on_seed(tmp_path, expected_frames):
    record(tmp_path / "run.gsd", replace(BOX, seed=4), SCHEDULE)
    assert read_contents(tmp_path / "run.gsd")[0] != expected_frames[0]


@pytest.mark.parametrize("checkpoint_interval", [0, 1000])
def test_interrupted_run_resumes_bit_identically(
    tmp_path, monkeypatch, expected_frames, checkpoint_interval
):
    monkeypatch.setattr(recorder, "CHECKPOINT_INTERVAL_SECONDS", checkpoint_interval)
    path = tmp_path / "run.gsd"
    for cycle, frames in [(7, 0), (25, 1), (52, 6)]:
        with pytest.raises(KeyboardInterrupt):
            record(path, BOX, SCHEDULE, resume=True, progress=make_interrupter(cycle))
        assert read_contents(path) == expected_frames[:frames]
    record(path, BOX, SCHEDULE, resume=True)
    assert read_contents(path) == expected_frames


def test_resume_extends_finished_run(tmp_path, expected_frames):
    record(tmp_path / "run.gsd", BOX, replace(SCHEDULE, frames=5))
    record(tmp_path / "run.gsd", BOX, SCHEDULE, resume=True)
    assert read_contents(tmp_path / "run.gsd") == expected_frames


RECORDER_SCRIPT = """
import sys
from quasi2d.simulate import Schedule, VibratedBox, record
from quasi2d.simulate.recording import recorder
recorder.CHECKPOINT_INTERVAL_SECONDS = 0.01
record(
    sys.argv[1], {box!r}, {schedule!r},
    resume=True, progress=lambda done, total: print(done, flush=True),
)
"""


PLAIN_RUN = VibratedBox(gamma=5, side=10), Schedule(warmup=300, cycles_per_frame=2)
MIXTURE_RUN = (
    VibratedBox(
        gamma=5,
        side=8,
        preset="experiment",
        boundary="periodic",
        species=("1:1:0.5", "0.6:0.3:0.5"),
        polydispersity=0.02,
    ),
    Schedule(warmup=300, frames_per_cycle=2, velocities=True),
)


def start_recorder(path, frames, run=PLAIN_RUN):
    script = RECORDER_SCRIPT.format(box=run[0], schedule=replace(run[1], frames=frames))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", script, path], text=True, **pipes)


def record_in_process(path, frames, run=PLAIN_RUN):
    record(path, run[0], replace(run[1], frames=frames), resume=True)
    return read_contents(path)


@pytest.mark.parametrize("kill_count", [3, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.parametrize("run", [PLAIN_RUN, MIXTURE_RUN], ids=["plain", "mixture"])
def test_killed_run_keeps_frames_and_resumes_bit_identically(tmp_path, kill_count, run):
    frames, path, rng = 150 * kill_count, tmp_path / "killed.gsd", random.Random(0)
    expected = record_in_process(tmp_path / "complete.gsd", frames, run)
    schedule = replace(run[1], frames=frames)
    for target in sorted(rng.sample(range(200, schedule.cycles - 60), kill_count)):
        with start_recorder(path, frames, run) as process:
            cycle = next(cycle for cycle in map(int, process.stdout) if cycle >= target)
            time.sleep(rng.uniform(0, 0.004))
            process.kill()
        actual = read_contents(path)
        assert len(actual) >= schedule.count_frames(cycle)
        assert actual == expected[: len(actual)]
    assert record_in_process(path, frames, run) == expected
    assert not list(tmp_path.glob(".*"))


def test_full_disk_raises_and_keeps_written_frames(tmp_path):
    resource = pytest.importorskip("resource")
    schedule, original_limits = (
        Schedule(warmup=0, frames=45, cycles_per_frame=1),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    record(tmp_path / "complete.gsd", BOX, schedule)
    expected, kept_frame_counts = read_contents(tmp_path / "complete.gsd"), set()
    # The limits fall within frames, and at doublings of the file's index.
    for limit in range(20_000, 150_000, 9_000):
        path = tmp_path / f"{limit}.gsd"
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, original_limits[1]))
        try:
            with pytest.raises(Quasi2DError, match="no space left"):
                record(path, BOX, schedule)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
        actual = read_contents(path)
        assert actual == expected[: len(actual)]
        kept_frame_counts.add(len(actual))
        record(path, BOX, schedule, resume=True)
        assert read_contents(path) == expected
    assert len(kept_frame_counts) > 5


def test_full_disk_keeps_previous_checkpoint(tmp_path, monkeypatch, expected_frames):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    record(tmp_path / "run.gsd", BOX, replace(SCHEDULE, frames=5))
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", raise_disk_full)
        with pytest.raises(Quasi2DError, match="no space left"):
            record(tmp_path / "run.gsd", BOX, SCHEDULE, resume=True)
    record(tmp_path / "run.gsd", BOX, SCHEDULE, resume=True)
    assert read_contents(tmp_path / "run.gsd") == expected_frames


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_sigint_stops_command_and_keeps_frames(tmp_path):
    path = tmp_path / "run.gsd"
    options = ["--gamma", "5", "--side", "10", "--warmup", "0", "--frames", "1000000"]
    command = [sys.executable, "-m", "quasi2d", "simulate", "--out", path, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (path.exists() and path.stat().st_size > 50_000):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith("quasi2d: interrupted.\n")
    steps = [step for step, *_ in read_contents(path)]
    assert (process.returncode, steps[-1]) == (130, 10 * len(steps))


def test_ramp_interpolates_gamma(tmp_path):
    schedule = Schedule(warmup=10, frames=4, cycles_per_frame=40)
    record(tmp_path / "run.gsd", VibratedBox(gamma=2, side=20), schedule, ramp=[8, 4])
    run = read(tmp_path / "run.gsd")
    assert [frame.log["gamma"] for frame in run] == [5, 8, 6, 4]
    assert np.argsort([frame.log["vertical_temperature"] for frame in run]).tolist() == [3, 0, 2, 1]
    assert run.source.gamma is None


def test_start_uses_final_state_of_recorded_run(tmp_path):
    earlier = record(tmp_path / "run.gsd", BOX, SCHEDULE)
    later = Simulation(replace(BOX, gamma=4), start=tmp_path / "run.gsd")
    for name in ("positions", "velocities", "spins"):
        np.testing.assert_array_equal(getattr(later.state, name), getattr(earlier.state, name))
    with pytest.raises(InputError, match="same particle count, sides and boundary"):
        Simulation(replace(BOX, side=12), start=tmp_path / "run.gsd")
    with pytest.raises(InputError, match="beyond the plates"):
        Simulation(replace(BOX, height=1.7), start=tmp_path / "run.gsd")


def test_record_protects_existing_run(tmp_path, expected_frames):
    path = tmp_path / "run.gsd"
    record(path, BOX, SCHEDULE)
    with pytest.raises(InputError, match="exists"):
        record(path, BOX, SCHEDULE)
    with pytest.raises(InputError, match=r"`friction` 0\.1, not 0\.2"):
        record(path, replace(BOX, friction=0.2), SCHEDULE, resume=True)
    with pytest.raises(InputError, match="`frames` 12, not 3"):
        record(path, BOX, replace(SCHEDULE, frames=3), resume=True)
    with pytest.raises(InputError, match="do not fit"):
        record(path, replace(BOX, particles=1000), SCHEDULE, overwrite=True)
    with (
        lock_output(path.with_name(get_lock_name(path))),
        pytest.raises(InputError, match="Another process"),
    ):
        Context().run(record, path, BOX, SCHEDULE, overwrite=True)  # the lock is reentrant
    assert read_contents(path) == expected_frames
    record(path, BOX, replace(SCHEDULE, frames=2), overwrite=True)
    assert read_contents(path) == expected_frames[:2]


def replace_header(path, header):
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | {"header": json.dumps(header)})


@pytest.mark.parametrize(
    ("get_path", "damage", "message"),
    [
        (get_checkpoint_path, lambda path: path.unlink(), "is missing"),
        (
            get_checkpoint_path,
            lambda path: path.write_bytes(path.read_bytes()[:900]),
            "damaged. Restore",
        ),
        (get_checkpoint_path, lambda path: path.write_bytes(b""), "npz is damaged"),
        (
            get_checkpoint_path,
            lambda path: replace_header(path, {"format_version": 99}),
            "newer quasi2d",
        ),
        (
            get_checkpoint_path,
            lambda path: replace_header(path, {"format_version": 1}),
            "is damaged",
        ),
        (get_checkpoint_path, lambda path: replace_header(path, []), "not a quasi2d checkpoint"),
        (lambda path: path, lambda path: path.unlink(), "lacks frames"),
        (lambda path: path, lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
    ],
)
def test_resume_rejects_damaged_run(tmp_path, get_path, damage, message):
    record(tmp_path / "run.gsd", BOX, SCHEDULE)
    damage(get_path(tmp_path / "run.gsd"))
    with pytest.raises(InputError, match=message):
        record(tmp_path / "run.gsd", BOX, SCHEDULE, resume=True)
