"""One-to-one matching of points and of labeled groups, and the agreement of partitions."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.core.box import Box

BACKGROUND_LABEL = -1
_CANDIDATE_COUNT = 4
"""The nearest true points that compete for a found point."""


def select_greedy_pairs(first: Ints, second: Ints, costs: AnyArray) -> Ints:
    """Return the indices of the pairs that a one-to-one matching takes in order of `costs`."""
    is_selected = (np.bincount(first)[first] == 1) & (np.bincount(second)[second] == 1)
    contested = np.flatnonzero(~is_selected)
    contested = contested[np.argsort(costs[contested], kind="stable")]
    used_first: set[int] = set()
    used_second: set[int] = set()
    for index, i, j in np.column_stack([contested, first[contested], second[contested]]).tolist():
        if i not in used_first and j not in used_second:
            is_selected[index] = True
            used_first.add(i)
            used_second.add(j)
    return np.flatnonzero(is_selected)


def match_points(
    true_points: Floats, found_points: Floats, tolerance: float, box: Box | None = None
) -> tuple[Ints, Ints, Floats]:
    """Match points of shape (n, 2) and (m, 2) one to one within `tolerance`, nearest first.

    Returns each pair's index in `true_points` and in `found_points`, and found minus true.
    """
    origins = np.arange(len(true_points))
    if np.array_equal(true_points, found_points):
        return origins, origins, np.zeros_like(true_points)
    if box is not None:
        true_points, origins = _add_periodic_images(box.wrap(true_points), box, tolerance)
        found_points = box.wrap(found_points)
    distances, neighbors = _build_tree(true_points).query(
        found_points, _CANDIDATE_COUNT, distance_upper_bound=np.nextafter(tolerance, np.inf)
    )
    found, ranks = np.nonzero(np.isfinite(distances))
    images = np.asarray(neighbors)[found, ranks]
    pairs = select_greedy_pairs(origins[images], found, np.asarray(distances)[found, ranks])
    images, found = images[pairs], found[pairs]
    return origins[images], found, found_points[found] - true_points[images]


def compute_nearest_distances(points: Floats) -> Floats:
    """Return each point's distance to its nearest neighbor, or infinity for a single point."""
    return np.asarray(_build_tree(points).query(points, [2])[0])[:, 0]


def _build_tree(points: Floats) -> KDTree:
    return KDTree(points, balanced_tree=False, compact_nodes=False)


def _add_periodic_images(points: Floats, box: Box, margin: float) -> tuple[Floats, Ints]:
    """Return `points` with their images within `margin` of the box, and each one's index."""
    limits = 0.5 + margin * np.linalg.norm(np.linalg.inv(box.vectors), axis=0)
    centered = box.to_fractional(points) - 0.5
    images, origins = [], []
    for shift in itertools.product(*((0, -1, 1) if flag else (0,) for flag in box.periodic)):
        is_near = (np.abs(centered + shift) <= limits) | np.equal(shift, 0)
        origins.append(np.flatnonzero(is_near.all(axis=1)))
        images.append(points[origins[-1]] + np.array(shift) @ box.vectors)
    return np.concatenate(images), np.concatenate(origins)


def count_overlaps(first: AnyArray, second: AnyArray) -> tuple[Ints, Ints, Ints]:
    """Return the distinct pairs of non-negative labels in two arrays, and each pair's count."""
    is_labeled = (first >= 0) & (second >= 0)
    stride = int(second.max(initial=0)) + 1
    keys, counts = np.unique(
        first[is_labeled].astype(np.int64) * stride + second[is_labeled], return_counts=True
    )
    return keys // stride, keys % stride, counts


def compute_adjusted_rand_index(true_labels: AnyArray, cluster_labels: AnyArray) -> float:
    """Return Hubert and Arabie's adjusted Rand index of two label arrays of shape (n,).

    It is 1 for identical partitions and about 0 for independent ones. The background counts as one
    class.
    """
    first, second, counts = count_overlaps(
        true_labels.astype(np.int64) - BACKGROUND_LABEL,
        cluster_labels.astype(np.int64) - BACKGROUND_LABEL,
    )
    true_pairs, cluster_pairs = (
        _count_pairs(np.bincount(np.unique(labels, return_inverse=True)[1], counts))
        for labels in (first, second)
    )
    expected_index = true_pairs * cluster_pairs / max(_count_pairs(np.array([len(true_labels)])), 1)
    max_index = (true_pairs + cluster_pairs) / 2
    if max_index == expected_index:
        return 1.0
    return (_count_pairs(counts) - expected_index) / (max_index - expected_index)


def _count_pairs(sizes: AnyArray) -> float:
    """Return the number of unordered pairs within groups of `sizes`."""
    return float(sizes @ (sizes - 1) / 2)
