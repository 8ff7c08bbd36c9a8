import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from quasi2d import Box, Frame, InputError, ReadOptions, read


def split_frames(table):
    return [rows[["x", "y"]] for _, rows in table.groupby("frame")]


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.set_index("frame"),
        lambda table: table.set_index("frame", drop=False),
        lambda table: table.astype(str),
        lambda table: table.astype({"frame": "category", "x": object, "y": "Float64"}),
        lambda table: table.assign(
            frame=None, time=pd.to_datetime(table.frame * 40, unit="ms")
        ).iloc[:, 1:],
        lambda table: table.to_dict("list"),
        lambda table: table.to_records(),
        split_frames,
        lambda table: np.array(split_frames(table)),
        lambda table: np.array(split_frames(table)).tolist(),
        lambda table: [Frame(rows.to_numpy()) for rows in split_frames(table)],
    ],
    ids=itertools.count(),
)
def test_read_accepts_in_memory_containers(convert, lattice_table, tabulate_trajectory):
    assert_array_equal(tabulate_trajectory(read(convert(lattice_table))), lattice_table)


def test_read_accepts_single_frame_in_memory(lattice_table):
    positions = split_frames(lattice_table)[0].to_numpy()
    for source in (positions, positions.T, positions.tolist(), pd.DataFrame(positions)):
        (frame,) = read(source)
        assert_array_equal(frame.positions, positions)
        assert frame.positions.flags.c_contiguous


def test_read_drops_missing_values_from_ragged_frames():
    trajectory = read(
        [np.array([[np.nan, 1], [2, 3]]), [], np.ma.masked_equal([[4, 5], [0, 1]], 0)]
    )
    assert [frame.positions.tolist() for frame in trajectory] == [[[2, 3]], [], [[4, 5]]]
    assert trajectory.source.understood["left out"].startswith("2 rows")


@pytest.mark.parametrize(
    "source",
    [None, 3, [], {}, [[1, 2], [3]], np.zeros(4), np.zeros((0, 2)), np.zeros((2, 2, 2, 2)),
     np.ones((4, 2), complex), np.ones((2, 4, 5)), pd.DataFrame(), {"x": [1], "y": [1, 2]},
     pd.DataFrame({"x": [1, "a"], "y": [1, 2]}), pd.DataFrame({"x": [[1], [2]], "y": [1, 2]}),
     Frame(np.zeros((3, 3))), "no such file", "no such *.csv", ""],
)  # fmt: skip
def test_read_rejects_source_without_positions(source):
    with pytest.raises(InputError):
        read(source)


def test_file_series_is_read_in_numeric_order(lattice_table, tabulate_trajectory, tmp_path):
    for number, rows in zip((2, 10, 11), split_frames(lattice_table), strict=True):
        rows.to_csv(tmp_path / f"f{number}.csv", index=False)
    (tmp_path / "f12.csv").write_text("x,y\n")
    for other in ("README", "f2.png", ".DS_Store", "notes.txt"):
        (tmp_path / other).write_text("not positions")
    expected = lattice_table.assign(frame=np.repeat([2, 10, 11], 36))
    for source in (tmp_path, str(tmp_path / "f*.csv"), sorted(tmp_path.glob("*.csv"))):
        trajectory = read(source)
        assert_array_equal(tabulate_trajectory(trajectory), expected)
        assert (len(trajectory), trajectory.source.snapshots) == (4, False)
        assert trajectory.source.understood["empty"] == "f12.csv"
    assert read(tmp_path).source.understood["not read"] == "notes.txt"
    assert [frame.number for frame in read(tmp_path, ReadOptions(frames="10:12"))] == [10, 11]


def test_files_without_common_sequence_are_snapshots(lattice_table, tmp_path):
    for name, rows in zip(("hex10", "hex9", "square1"), split_frames(lattice_table), strict=True):
        np.save(tmp_path / name, rows)
    source = read(tmp_path).source
    assert source.snapshots
    assert list(source.frame_names.values()) == ["hex9.npy", "hex10.npy", "square1.npy"]
    assert not read(tmp_path, ReadOptions(snapshots=False)).source.snapshots


def test_read_rejects_directory_of_multi_frame_files(lattice_table, tmp_path):
    for name in ("run1.csv", "run2.csv"):
        lattice_table.to_csv(tmp_path / name)
    with pytest.raises(InputError, match=r"run1\.csv has 3 frames"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("frames", "numbers"), [("2:7", [2, 3, 6]), ("::2", [0, 2, 6, 8]), ("3", [3]), ("4::2", [6, 8])]
)
def test_frames_option_selects_by_frame_number(frames, numbers):
    table = {"frame": [0, 1, 2, 3, 6, 7, 8], "x": range(7), "y": range(7)}
    assert [frame.number for frame in read(table, ReadOptions(frames=frames))] == numbers


def test_region_is_applied_before_scale(lattice_table):
    options = ReadOptions(region=(-100, 900, 300, 1300), scale=(2, 0.5))
    frame = read(lattice_table, options)[1]
    inside = lattice_table.query("frame == 1 and -100 < x < 900 and 300 < y < 1300")
    assert frame.rows.tolist() == inside.index.tolist()
    assert_array_equal(frame.positions, inside[["x", "y"]] * [2, 0.5])


def test_region_wraps_periodic_box_and_has_open_boundaries():
    frame = Frame(np.array([[31.0, 1], [4, 9], [8, 1]]), box=Box(10, 8, tilt=2))
    cropped = read(frame, ReadOptions(region=(0, 5, 0, 5)))[0]
    assert_allclose(cropped.positions, [[1, 1], [2, 1]])
    assert cropped.box is None


def test_scale_applies_to_periodic_option(lattice_table):
    frame = read(lattice_table, ReadOptions(periodic=(2400, 2400), scale=(1, 2)))[0]
    assert (frame.box.lx, frame.box.ly, frame.box.periodic) == (2400, 4800, (True, True))


def test_types_option_filters_table_rows(lattice_table):
    frame = read(lattice_table.assign(type=[1.0, 2.0] * 54), ReadOptions(types="2"))[0]
    assert frame.rows.tolist() == list(range(1, 36, 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ReadOptions(frames="7:"), "range from 0 to 2"),
        (ReadOptions(region=(1e5, 2e5, 0, 1)), "contains no particle"),
        (ReadOptions(types="A"), "no particle types"),
        (ReadOptions(columns="x=u"), "no column 'u'"),
        (ReadOptions(columns="x=y,y=y"), "two roles"),
    ],
)
def test_read_rejects_options_that_select_nothing(options, message, lattice_table):
    with pytest.raises(InputError, match=message):
        read(lattice_table, options)


def test_understood_describes_table(lattice_table):
    table = lattice_table.assign(
        frame=lattice_table.frame.map({0: 0, 1: 10, 2: 30}),
        x=lattice_table.x.where(lattice_table.index > 0),
    )
    assert read(table).source.understood == {
        "format": "DataFrame",
        "columns": "x=x, y=y, frame=frame",
        "frames": "3, numbered 0 to 30 in strides of 10, with 1 gap",
        "particles": "35 to 36 per frame",
        "boundary": "open",
        "left out": "1 row with no position or no frame",
    }


@pytest.mark.parametrize("axes", [(1, 0, 2), (0, 2, 1)])
def test_read_rejects_stack_with_swapped_axes(axes):
    lattice = np.mgrid[:6, :6].reshape(2, -1).T
    stack = lattice + np.random.default_rng(0).normal(0, 0.05, (10, 36, 2))
    assert len(read(stack)) == 10
    with pytest.raises(InputError, match="Transpose it"):
        read(stack.transpose(axes))


def test_trajectory_supports_slicing(lattice_table, tabulate_trajectory):
    assert_array_equal(
        tabulate_trajectory(read(lattice_table)[::2]), lattice_table[lattice_table.frame != 1]
    )
