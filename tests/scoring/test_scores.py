import json
import math

import igraph
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quasi2d import (
    Box,
    Frame,
    InputError,
    score_clusters,
    score_positions,
    score_result,
    score_tracks,
)

TRUE_LABELS = [7, 7, 7, 7, 9, 9, 9, -1, -1, -1]
FOUND_LABELS = [0, 0, 0, 1, 2, 2, -1, 2, -1, -1]


def create_table(frame_count=1, **columns):
    """Return ten particles per frame, 2 apart along x."""
    frames = np.repeat(np.arange(frame_count), 10)
    x = np.tile(np.arange(10) * 2.0, frame_count) + 0.25
    return pd.DataFrame({"frame": frames, "x": x, "y": 1.5, **columns})


def test_position_scores_match_hand_calculation():
    truth = create_table()
    found = pd.concat([truth[:8], truth[:1].assign(y=9.0)]).assign(x=lambda t: t["x"] + 0.3)
    scores = score_positions(truth, found.iloc[::-1])
    assert (scores.precision, scores["recall"], scores.tolerance) == (8 / 9, 0.8, 1)
    assert (scores.rms_error, scores.mean_offset_x) == pytest.approx((0.3, 0.3))


@given(st.integers(0, 999))
def test_position_matching_equals_exhaustive_greedy_matching(seed):
    rng = np.random.default_rng(seed)
    truth, found = rng.random((12, 2)) * 6, rng.random((15, 2)) * 6
    distances = np.linalg.norm(truth[:, None] - found, axis=2)
    expected = []
    while distances.min() <= 0.5:
        expected.append(distances.min())
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        distances[row] = distances[:, column] = np.inf
    scores = score_positions(truth, found, tolerance=0.5)
    assert scores.matched_count == len(expected)
    if expected:
        assert scores.rms_error == pytest.approx(np.sqrt(np.mean(np.square(expected))))


def test_positions_match_across_periodic_boundary():
    positions = np.array([[0.02, 0.02], [2.0, 2.0], [3.0, 3.98]])
    box = Box(4, 4, tilt=1)
    scores = score_positions(Frame(positions, box=box), box.wrap(positions - 0.05))
    assert (scores.recall, scores.rms_error) == pytest.approx((1, math.hypot(0.05, 0.05)))


def test_missing_frames_lower_recall_unless_frames_are_selected():
    truth = create_table(4)
    assert score_positions(truth, truth[:20]).recall == 0.5
    assert score_positions(truth, truth[:20], frames=":2").recall == 1


def test_frames_counted_from_one_are_paired_in_order():
    truth = create_table(3).assign(y=lambda table: table["frame"] * 5.0)
    assert score_positions(truth, truth.assign(frame=truth["frame"] + 1)).recall == 1


def test_named_frames_are_paired_by_name():
    truth = create_table(3).assign(y=lambda table: table["frame"] * 5.0)
    truth["frame"] = np.array(["a.png", "b.png", "c.png"])[truth["frame"]]
    scores = score_positions(truth, truth[10:])
    assert (scores.precision, scores.recall) == (1, 2 / 3)


@pytest.mark.parametrize(
    "result",
    [
        FOUND_LABELS,
        [np.array(FOUND_LABELS)],
        pd.DataFrame({"cluster": FOUND_LABELS}),
        create_table(label=FOUND_LABELS).sample(frac=1, random_state=0),
        create_table(label=FOUND_LABELS).query("label >= 0"),
        create_table(**{"Cluster ID": [*"aaabcc", None, "c", "liquid", "NA"]}),
        create_table(grain=[1.0, 1, 1, 2, 3, 3, np.nan, 3, np.nan, np.nan]),
    ],
)
def test_cluster_scores_match_hand_calculation(result):
    scores = score_clusters(create_table(true_track=TRUE_LABELS), result)
    assert (scores.precision, scores.recall) == (5 / 7, 5 / 7)
    assert (scores.membership_precision, scores.membership_recall) == (6 / 7, 6 / 7)
    expected = igraph.compare_communities(
        [label + 1 for label in TRUE_LABELS], [label + 1 for label in FOUND_LABELS], "adjusted_rand"
    )
    assert scores.adjusted_rand_index == pytest.approx(expected)


def test_rows_without_positions_are_matched_by_particle():
    truth = pd.DataFrame({"particle": range(10), "cluster": TRUE_LABELS})
    assert score_clusters(truth, truth.iloc[::-1]).f1 == 1


def test_min_size_and_background_select_scored_clusters():
    scores = score_clusters(TRUE_LABELS, np.add(FOUND_LABELS, 1), background=0, min_size=3)
    assert (scores.precision, scores.recall, scores.found_count) == (5 / 6, 5 / 7, 2)


def test_background_keeps_particle_zero():
    truth = create_table(3, particle=np.tile(np.arange(10), 3))
    tracks = score_result(truth, truth.assign(particle=truth["particle"] + 1), background=0).tracks
    assert (tracks.true_link_count, tracks.link_precision) == (20, 1)


def test_empty_result_has_undefined_precision():
    scores = score_result(TRUE_LABELS, [-1] * 10).to_dict()
    assert (scores["precision"], scores["recall"], scores["f1"]) == (None, 0, 0)


def test_swap_and_gap_lower_link_scores_of_particle_tracks():
    truth = create_table(3, particle=np.tile(np.arange(10), 3))
    result = truth.assign(particle=truth["particle"] + 100)
    result.loc[[20, 21], "particle"] = [101, 100]
    scores = score_tracks(truth, result.drop(15))
    assert (scores.link_recall, scores.link_precision) == (16 / 20, 17 / 19)


def test_broken_cluster_track_lowers_link_recall():
    truth = create_table(3, true_track=TRUE_LABELS * 3)
    tracks = np.array(FOUND_LABELS * 3)
    tracks[20:23] = 5
    scores = score_tracks(truth, create_table(3, particle=np.arange(30) % 10, track=tracks))
    assert (scores.result_column, scores.link_recall, scores.link_precision) == ("track", 0.75, 0.6)


@pytest.mark.parametrize(
    ("result", "options", "message"),
    [
        (FOUND_LABELS[1:], {}, "10 rows in the truth and 9"),
        (create_table(label=[*"123456789", "(1)"]), {}, "mixes numbers with text"),
        (create_table(), {}, "Expected cluster labels"),
        (create_table(), {"result_columns": "cluster=mine"}, "result_columns names 'mine'"),
        (FOUND_LABELS, {"tolerance": -1}, "tolerance must be positive"),
        (create_table(2, label=1).assign(frame=lambda t: t["frame"] + 5), {}, "no frame number"),
    ],
)
def test_invalid_input_is_rejected(result, options, message):
    with pytest.raises(InputError, match=message):
        score_clusters(create_table(cluster=TRUE_LABELS), result, **options)


@pytest.mark.parametrize("name", ["found.csv", "found.parquet", "found.txt", "found.npy"])
def test_command_scores_files(run_cli, tmp_path, name):
    create_table(cluster=TRUE_LABELS).to_csv(tmp_path / "truth.csv", index=False)
    path, result = tmp_path / name, create_table(label=FOUND_LABELS)
    {
        ".csv": lambda: result.to_csv(path, sep=";", decimal=","),
        ".parquet": lambda: result.to_parquet(path),
        ".txt": lambda: np.savetxt(path, FOUND_LABELS),
        ".npy": lambda: np.save(path, FOUND_LABELS),
    }[path.suffix]()
    status, stdout, _ = run_cli("score", tmp_path / "truth.csv", path, "--out", tmp_path / "s.json")
    assert status == 0
    assert "recall       0.7143" in stdout
    assert json.loads((tmp_path / "s.json").read_text())["precision"] == 5 / 7


def test_cluster_labels_are_scored_as_tracks_only_on_request():
    truth, result = (
        create_table(2, true_track=TRUE_LABELS * 2),
        create_table(2, label=FOUND_LABELS * 2),
    )
    assert score_tracks(truth, result).link_recall == 1
    assert score_result(truth, result).tracks is None


def test_label_table_keeps_first_row_that_resembles_default_header(tmp_path):
    table = pd.DataFrame({"frame": [0, 0, 0, 1, 1, 1], "cluster": [1, 1, -1, 1, 1, -1]})
    table.to_csv(tmp_path / "labels.csv", index=False)
    assert score_clusters(table, tmp_path / "labels.csv").f1 == 1
