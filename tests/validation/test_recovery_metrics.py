import igraph
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quasi2d import Frame
from quasi2d.scoring.matching import compute_adjusted_rand_index
from quasi2d.validation.recovery.metrics import match_crystallites


@given(st.integers(0, 999), st.floats(0, 1))
def test_adjusted_rand_index_matches_igraph(seed, random_fraction):
    rng = np.random.default_rng(seed)
    true_labels = rng.integers(-1, 5, 60)
    cluster_labels = np.where(
        rng.random(60) < random_fraction, rng.integers(-1, 9, 60), true_labels
    )
    expected = igraph.compare_communities(
        list(true_labels + 1), list(cluster_labels + 1), "adjusted_rand"
    )
    assert compute_adjusted_rand_index(true_labels, cluster_labels) == pytest.approx(expected)


def test_adjusted_rand_index_is_one_for_background_only():
    assert compute_adjusted_rand_index(np.full(5, -1), np.full(5, -1)) == 1


def test_match_crystallites_gives_expected_scores():
    labels = {
        "true_track": np.array([7, 7, 7, 7, 7, 9, 9, -1, -1, -1]),
        "true_interior": np.array([1, 1, 1, 0, 0, 1, 0, 0, 0, 0], np.uint8),
    }
    cluster_labels = np.array([1, 1, -1, -1, -1, -1, -1, 1, 1, 0])
    table = match_crystallites(Frame(np.zeros((10, 2)), labels=labels), cluster_labels)
    assert table.to_numpy() == pytest.approx(
        np.array([[7, 5, 1, 2 / 3, 2 / 5, 2 / 4], [9, 2, -1, 0, 0, 0]])
    )
