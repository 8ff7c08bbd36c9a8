import gsd.hoomd
import numpy as np
import pandas as pd
import pytest

from quasi2d import read
from quasi2d.simulate import Planting, plant

SMALL_OPTIONS = ["--frames", 3, "--side", 30, "--sizes", 40, 60, "--symmetry", 6]


@pytest.fixture(scope="module")
def ground_truth():
    return plant(Planting(frames=3, side=30, sizes=(40, 60), symmetry=6))


def test_gsd_contains_frames_and_ground_truth(run_cli, tmp_path, ground_truth):
    assert run_cli("synthesize", "--out", tmp_path / "run.gsd", *SMALL_OPTIONS)[0] == 0
    with gsd.hoomd.open(tmp_path / "run.gsd") as file:
        assert file[2].particles.position[:, :2] == pytest.approx(
            ground_truth[2].positions, abs=1e-5
        )
    stored = read(tmp_path / "run.gsd")
    assert stored.source.symmetry == 6
    assert np.array_equal(stored[2].labels["true_track"], ground_truth[2].labels["true_track"])
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "run.tracks.csv"), ground_truth.tracks)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "run.clusters.csv"), ground_truth.clusters)


def test_filmed_csv_matches_labels_row_by_row(run_cli, tmp_path, ground_truth):
    run_cli("synthesize", "--out", tmp_path / "run.gsd", *SMALL_OPTIONS)
    camera = ["--field", -10, 10, -5, 15, "--pixels", 8, "--shuffle", "--every", 2]
    status, *_ = run_cli(
        "synthesize",
        "--source",
        tmp_path / "run.gsd",
        "--out",
        tmp_path / "detections.csv",
        *camera,
    )
    assert status == 0
    detections, labels = (
        pd.read_csv(tmp_path / "detections.csv"),
        pd.read_csv(tmp_path / "detections.labels.csv"),
    )
    assert detections.columns.tolist() == ["frame", "x", "y"]
    assert detections.frame.unique().tolist() == [0, 2]
    is_last_frame = detections.frame == 2
    rows = labels.source_row[is_last_frame]
    expected = (ground_truth[2].positions[rows] + [10, 5]) * 8
    assert detections.loc[is_last_frame, ["x", "y"]].to_numpy() == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(
        labels.true_track[is_last_frame], ground_truth[2].labels["true_track"][rows]
    )


def test_existing_data_set_requires_overwrite(run_cli, tmp_path):
    command = ("synthesize", "--out", tmp_path / "run.csv", *SMALL_OPTIONS)
    assert run_cli(*command)[0] == 0
    status, _, error = run_cli(*command)
    assert (status, "--overwrite" in error) == (1, True)
    assert run_cli(*command, "--overwrite")[0] == 0


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("run.txt", [], "neither .gsd nor .csv"),
        ("run.gsd", ["--pixels", 10], "run.csv"),
        ("run.csv", ["--field", 100, 200, 100, 200], "No particle is detected. Set --field"),
        ("run.csv", ["--source", "other.gsd"], "--source cannot be combined"),
    ],
)
def test_invalid_request_writes_no_files(run_cli, tmp_path, name, options, message):
    status, _, error = run_cli("synthesize", "--out", tmp_path / name, *SMALL_OPTIONS, *options)
    assert (status, message in error) == (1, True)
    assert not list(tmp_path.iterdir())
