import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from quasi2d.analysis.tracking.links import (
    detect_merges_and_splits,
    link_clusters,
)
from quasi2d.analysis.tracking.overlaps import Overlaps


def make_overlaps(matrix):
    """Return the overlaps in a count matrix of shape (earlier clusters, later clusters)."""
    later, earlier = np.nonzero(np.transpose(matrix))
    return Overlaps(earlier, later, np.array(matrix)[earlier, later])


def link_from_matrix(matrix, earlier_sizes, later_sizes, threshold=0.5):
    sizes = np.array(earlier_sizes), np.array(later_sizes)
    return link_clusters(make_overlaps(matrix), *sizes, threshold).tolist()


def test_link_requires_overlap_above_threshold_of_both_sizes():
    assert link_from_matrix([[6]], [10], [10]) == [0]
    assert link_from_matrix([[5]], [10], [9]) == [-1]
    assert link_from_matrix([[5]], [9], [10]) == [-1]


def test_links_are_trimmed_backward_then_forward():
    # Both later clusters choose the first; the rejected one gets no second link.
    assert link_from_matrix([[9, 5], [0, 4]], [14, 4], [9, 9], threshold=0.1) == [0, -1]


@given(st.integers(0, 2**32), st.sampled_from([0, 0.1, 0.3, 0.5]))
def test_links_match_reference_implementation(seed, threshold):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(0, 12, (5, 6)) * (rng.random((5, 6)) < 0.4)
    earlier_sizes = rng.integers(8, 20, 5)
    later_sizes = matrix.sum(axis=0) + rng.integers(2, 5, 6)
    links = [
        (a, b)
        for a, b in np.ndindex(matrix.shape)
        if matrix[a, b] > threshold * max(earlier_sizes[a], later_sizes[b]) + 1e-9
    ]
    backward_links = {}
    for b in range(6):
        if candidates := [a for a, end in links if end == b]:
            backward_links[b] = max(candidates, key=lambda a: (matrix[a, b], -earlier_sizes[a]))
    expected = [-1] * 6
    for a in range(5):
        if candidates := [b for b in backward_links if backward_links[b] == a]:
            expected[max(candidates, key=lambda b: (matrix[a, b], -later_sizes[b]))] = a
    assert link_from_matrix(matrix, earlier_sizes, later_sizes, threshold) == expected


def test_merge_and_split_require_two_majority_overlaps():
    matrix = [[40, 0, 0, 0], [8, 0, 0, 0], [2, 0, 0, 0], [0, 20, 9, 1]]
    overlaps = make_overlaps(matrix)
    merge, split = detect_merges_and_splits(
        overlaps, np.array([40, 10, 9, 31]), np.array([50, 20, 10, 5])
    )
    pairs = np.column_stack([overlaps.earlier, overlaps.later])
    assert pairs[merge].tolist() == [[0, 0], [1, 0]]
    assert pairs[split].tolist() == [[3, 1], [3, 2]]
