import gsd.hoomd
import numpy as np
import pytest
from numpy.testing import assert_allclose

from quasi2d import Box, Frame, Quasi2DError, read
from quasi2d.core.frames import TrajectoryMetadata
from quasi2d.formats.writers.annotated_gsd import open_annotated_gsd
from quasi2d.formats.writers.gsd import open_gsd

POSITIONS = np.array([[0.0, 1], [2, -1], [-3, 2], [1, 1]])


@pytest.mark.parametrize("box", [None, Box(10, 8, 2, (1e7 - 5, 1e7 - 4))])
def test_annotated_gsd_is_readable_by_gsd_hoomd(box, tmp_path):
    offset_positions = POSITIONS + 1e7
    frames = [
        Frame(offset_positions[:0], -1, box=box),
        Frame(offset_positions, 0, box=box),
        Frame(offset_positions[:3], 4, box=box),
    ]
    with open_annotated_gsd(tmp_path / "out.gsd", TrajectoryMetadata("")) as append:
        for frame in frames:
            append(frame, {"order": np.full(len(frame), 0.5), "track": np.arange(len(frame)) - 1})
    with gsd.hoomd.open(tmp_path / "out.gsd") as file:
        for frame, stored in zip(frames[1:], list(file)[1:], strict=True):
            shift = np.r_[stored.log["quasi2d/shift_x"], stored.log["quasi2d/shift_y"]]
            positions = stored.particles.position[:, :2]
            assert_allclose(positions + shift, frame.positions, rtol=0, atol=1e-5)
            assert (np.abs(positions) < stored.configuration.box[:2] / 2).all()
            assert stored.log["particles/quasi2d/track"].tolist() == [-1, 0, 1, 2][: len(frame)]
            assert stored.log["quasi2d/frame"] == frame.number
    trajectory = read(tmp_path / "out.gsd")
    assert [frame.clock for frame in trajectory] == [0, 1, 5]
    assert (trajectory[1].box is None) == (box is None)


def test_open_gsd_rejects_newer_file_layer(tmp_path, monkeypatch):
    monkeypatch.setattr("quasi2d.formats.writers.gsd.FILE_LAYER_MAJOR_VERSION", 1)
    with pytest.raises(Quasi2DError, match="GSD file layer 2"):
        open_gsd(tmp_path / "run.gsd", "w")
