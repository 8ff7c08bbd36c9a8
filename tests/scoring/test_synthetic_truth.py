import numpy as np
import pandas as pd
import pytest

from quasi2d import InputError, analyze, read, score_clusters, score_result, score_tracks
from quasi2d.core.frames import Frame, FrameList
from quasi2d.simulate import Camera, Planting, film, plant, write_synthetic

PLANTING = Planting(frames=3, side=40, sizes=(60, 100), lifespan=np.inf, seed=2)


@pytest.mark.parametrize("field", [None, (-19, 19, -18, 20)])
def test_true_centers_are_in_pixels_of_positions(tmp_path, field):
    write_synthetic(tmp_path / "a.csv", plant(PLANTING), Camera(pixels=10, field=field))
    particles = pd.read_csv(tmp_path / "a.csv").join(
        pd.read_csv(tmp_path / "a.labels.csv")["true_track"]
    )
    for center in pd.read_csv(tmp_path / "a.clusters.csv").itertuples():
        members = particles.query("frame == @center.frame and true_track == @center.track")
        assert np.hypot(members["x"] - center.x, members["y"] - center.y).min() < 10


def test_film_discards_identities_of_missed_particles():
    frame = Frame(np.random.default_rng(0).random((50, 2)), ids=np.arange(50))
    assert film(FrameList([frame]), Camera(missed=0.5))[0].ids is None


@pytest.mark.parametrize("truth_name", ["a.csv", "a.labels.csv"])
def test_scaled_analysis_is_scored_against_exported_truth(run_cli, tmp_path, truth_name):
    write_synthetic(tmp_path / "a.csv", plant(PLANTING), Camera(pixels=10, shuffle=True))
    options = ["--scale", 0.1, 0.1, "--no-report", "--per-particle", "--out", tmp_path / "result"]
    assert run_cli("analyze", tmp_path / "a.csv", *options)[0] == 0
    scores = score_result(tmp_path / truth_name, tmp_path / "result")
    assert (scores.positions.recall, scores.tracks.link_recall) == (1, 1)
    assert scores.clusters.result_column == "crystallite"
    assert scores.clusters.membership_recall > 0.7


def test_selected_cluster_column_selects_its_track_column():
    truth = plant(PLANTING)
    analysis = analyze(truth)
    assert score_tracks(truth, analysis).result_column == "crystallite_track"
    assert score_tracks(truth, analysis, result_columns="cluster=cluster").result_column == "track"


def test_long_analysis_without_particle_table_is_rejected():
    truth = plant(Planting(frames=21, side=15, coverage=0))
    with pytest.raises(InputError, match="--per-particle"):
        score_clusters(truth, analyze(read(truth)))
