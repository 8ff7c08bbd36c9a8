"""Files written by other programs, compared with reference readers."""

import chemfiles
import gsd.hoomd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from quasi2d import InputError, ReadOptions, read


@pytest.mark.parametrize(
    ("name", "x", "y", "frame", "count"),
    [
        ("colloid-clusters/positions.csv", "x", "y", "frame", 16),
        ("hydrogel/tracks.csv", "x", "y", "frame", 50),
        ("colloid-square-hex/features_1.csv", "center_x", "center_y", "image_name", 5),
    ],
)
def test_experimental_tables_match_pandas(name, x, y, frame, count, reference_data_directory):
    trajectory, table = (
        read(reference_data_directory / name),
        pd.read_csv(reference_data_directory / name),
    )
    assert (len(trajectory), trajectory.source.snapshots) == (count, frame == "image_name")
    assert trajectory.source.y_down
    for actual in trajectory:
        label = trajectory.source.frame_names.get(actual.number, actual.number)
        assert_array_equal(actual.positions, table.loc[table[frame] == label, [x, y]])


def test_headerless_tables_match_numpy(reference_data_directory):
    path = reference_data_directory / "crystal-cluster/granular-cryst-cluster.txt"
    assert_array_equal(read(path)[0].positions, np.loadtxt(path))
    path = reference_data_directory / "colloid-clusters/tracks.dat"
    with pytest.raises(InputError, match="no header"):
        read(path)
    with pytest.raises(InputError, match="frame=3"):
        read(path, ReadOptions(columns="x=1,y=2"))
    rows, frame = np.loadtxt(path), read(path, ReadOptions(columns="x=1,y=2,frame=3"))[7]
    assert_array_equal(frame.positions, rows[rows[:, 2] == 7, :2])


@pytest.mark.parametrize("name", ["dump_2D.atom", "2ddump.u.atom", "2d_triclinic.atom"])
def test_lammps_dumps_match_chemfiles(name, reference_data_directory):
    path = reference_data_directory / "lammps-2d" / name
    with chemfiles.Trajectory(str(path), "r", "LAMMPS") as reference:
        for actual, expected in zip(read(path), reference, strict=True):
            assert actual.step == expected.step
            assert_allclose(
                np.sort(actual.positions, axis=0), np.sort(expected.positions[:, :2], 0)
            )
            assert actual.box.lx == pytest.approx(expected.cell.lengths[1])  # each box is square


def test_gsd_files_match_gsd_hoomd(reference_data_directory):
    for path in reference_data_directory.glob("*/*.gsd"):
        with gsd.hoomd.open(path) as reference:
            for actual, expected in zip(read(path), reference, strict=True):
                assert_array_equal(actual.positions, expected.particles.position[:, :2])
                assert [actual.box.lx, actual.box.ly] == expected.configuration.box[:2].tolist()


def test_read_rejects_3d_sample(reference_data_directory):
    with pytest.raises(InputError, match="not quasi-2D"):
        read(reference_data_directory / "extended-xyz/extended.xyz")
