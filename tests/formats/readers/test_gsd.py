import subprocess
import sys
from dataclasses import replace

import gsd.hoomd
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from quasi2d import Box, Frame, InputError, ReadOptions, read
from quasi2d.core.frames import TrajectoryMetadata
from quasi2d.formats.gsd_schema import GSD_METADATA_FORMAT
from quasi2d.formats.writers.gsd import append_frame, open_gsd

POSITIONS = np.array([[0.0, 1], [2, -1], [-3, 2], [1, 1]])


def write_with_hoomd(path, box, positions, frame_count=2):
    with gsd.hoomd.open(path, "w") as file:
        for index in range(frame_count):
            frame = gsd.hoomd.Frame()
            frame.configuration.box, frame.configuration.step = box, 100 * index
            frame.particles.N, frame.particles.position = len(positions), positions
            frame.particles.types = ["big", "B"]
            frame.particles.typeid = np.arange(len(positions)) % 2
            file.append(frame)
    return path


@pytest.mark.parametrize("lz", [0, 1])
def test_gsd_provides_box_and_types_with_defaults_from_first_frame(lz, tmp_path):
    path = write_with_hoomd(tmp_path / "run", [10, 8, lz, 0.25, 0, 0], np.c_[POSITIONS, [0] * 4])
    frame = read(path)[1]
    assert (frame.step, frame.box) == (100, Box(10, 8, 2, (-6, -4)))
    assert_array_equal(frame.positions, POSITIONS)
    assert_array_equal(read(path, ReadOptions(types="B"))[1].positions, POSITIONS[1::2])
    with pytest.raises(InputError, match=r"no type 'C'\. Choose `types` from B, big"):
        read(path, ReadOptions(types="C"))


@pytest.mark.parametrize("layer_count", [1, 2, 3, 6, 10])
def test_read_projects_only_thin_systems(layer_count, tmp_path):
    positions = np.mgrid[:10, :10, :layer_count].reshape(3, -1).T - 4.5
    path = write_with_hoomd(tmp_path / "run.gsd", [10, 10, 10, 0, 0, 0], positions)
    if layer_count > 3:
        with pytest.raises(InputError, match="not quasi-2D"):
            read(path)
    options = ReadOptions(columns="z=none" if layer_count > 3 else None)
    assert len(read(path, options)[0]) == 100 * layer_count


def write_with_quasi2d(path):
    source = TrajectoryMetadata(
        "", gamma=5.0, ticks_per_second=100.0, symmetry=4, parameters={"frames": 3}
    )
    box = Box(10, 8, origin=(-5, -4), periodic=(False, False))
    with open_gsd(path, "w") as file:
        for step in (10, 20):
            log, labels = {"energy": step / 4}, {"truth": np.arange(4, dtype=np.int32) + step}
            append_frame(file, Frame(POSITIONS, 0, step, box, log=log, labels=labels), source, 2)
    return path


def test_gsd_round_trips_metadata_log_and_labels(tmp_path):
    trajectory = read(write_with_quasi2d(tmp_path / "run.gsd"))
    source, frame = trajectory.source, trajectory[1]
    assert (source.gamma, source.ticks_per_second, source.symmetry) == (5, 100, 4)
    assert source.understood["unfinished"].startswith("2 of 3 frames")
    assert (frame.number, frame.step, frame.log) == (1, 20, {"energy": 5})
    assert frame.box.periodic == (False, False)
    assert frame.labels["truth"].tolist() == [20, 21, 22, 23]


def test_gsd_rejects_newer_format_version(tmp_path, monkeypatch):
    newer_format = replace(GSD_METADATA_FORMAT, migrations=(*GSD_METADATA_FORMAT.migrations, dict))
    monkeypatch.setattr("quasi2d.formats.writers.gsd.GSD_METADATA_FORMAT", newer_format)
    path = write_with_quasi2d(tmp_path / "run.gsd")
    with pytest.raises(InputError, match="newer quasi2d"):
        read(path)


@pytest.mark.parametrize(
    ("count", "message"), [(4 * 10**9, "exceeds the limit"), (5, "expected 5 positions")]
)
def test_gsd_rejects_wrong_particle_count(count, message, tmp_path):
    with open_gsd(tmp_path / "run.gsd", "w") as file:
        file.write_chunk("particles/N", np.array([count], np.uint32))
        file.write_chunk("particles/position", np.zeros((4, 3), np.float32))
        file.end_frame()
    with pytest.raises(InputError, match=message):
        read(tmp_path / "run.gsd")


def test_open_gsd_file_prints_nothing_at_exit(tmp_path):
    path = write_with_hoomd(tmp_path / "run", [10, 8, 0, 0, 0, 0], np.c_[POSITIONS, [0] * 4])
    # An attribute of `os` outlives the gsd module at shutdown.
    script = "import os, sys, quasi2d; os.kept = quasi2d.read(sys.argv[1])"
    process = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")


def test_gsd_metadata_is_migrated_from_older_version(tmp_path, monkeypatch):
    path = write_with_quasi2d(tmp_path / "run.gsd")
    migrations = (*GSD_METADATA_FORMAT.migrations, lambda document: document | {"gamma": 6.0})
    newer_format = replace(GSD_METADATA_FORMAT, migrations=migrations)
    monkeypatch.setattr("quasi2d.formats.readers.gsd.GSD_METADATA_FORMAT", newer_format)
    assert read(path).source.gamma == 6


def test_gsd_box_can_change_between_frames(tmp_path):
    boxes = [Box.from_center(side, 8) for side in (10, 10, 12, 10)]
    with open_gsd(tmp_path / "run.gsd", "w") as file:
        for number, box in enumerate(boxes):
            append_frame(file, Frame(POSITIONS, number, box=box), TrajectoryMetadata(""))
    assert [frame.box for frame in read(tmp_path / "run.gsd")] == boxes
