"""Nearest-neighbor distances of small samples. Real particles have an excluded volume."""

import numpy as np
lazy from scipy.spatial import KDTree

from quasi2d.core.arrays import Floats, Ints
from quasi2d.core.frames import Frame

WINDOW_SIZE = 256
"""Number of adjacent particles on which a frame is tested."""
MAX_CLOSE_FRACTION = 0.05
"""Largest `compute_close_fraction` with an excluded volume. Random points have 0.16."""
_MAX_DENSE_PAIRS = 100_000
_CHUNK_PAIR_COUNT = 8000
"""Larger temporary arrays cost more in page faults than in arithmetic."""


def get_points(frame: Frame) -> Floats:
    """Return the positions, with z as a third column if every particle has one."""
    if frame.z is None or not np.isfinite(frame.z).all():
        return select_bounded(frame.positions)
    return select_bounded(np.column_stack([frame.positions, frame.z]))


def select_bounded(points: Floats) -> Floats:
    """Return the `points` whose coordinates are finite even when squared."""
    if not points.size or (points.min() > -1e150 and points.max() < 1e150):
        return points
    return points[(np.abs(points) < 1e150).all(axis=1)]


def select_window(points: Floats, count: int = WINDOW_SIZE) -> Floats:
    """Return the distinct ones of the `count` points nearest to the middle row, in row order.

    The analysis itself excludes exact duplicates.
    """
    if len(points) > count:
        x, y = points[len(points) // 2, :2]
        distances = (points[:, 0] - x) ** 2 + (points[:, 1] - y) ** 2
        points = points[np.sort(np.argpartition(distances, count)[:count])]
    return points[_find_distinct_rows(points)]


def _find_distinct_rows(points: Floats) -> Ints:
    return np.sort(np.unique(points[:, 0] + 1j * points[:, 1], return_index=True)[1])


def find_neighbor_distances(points: Floats, queries: Floats, count: int) -> Floats:
    """Return the sorted distances from each query to its `count` nearest `points`."""
    if len(points) * len(queries) > _MAX_DENSE_PAIRS:
        return np.reshape(KDTree(points).query(queries, count)[0], (-1, count))
    # For small samples this is as fast as a tree, and it avoids importing SciPy.
    coordinates = np.ascontiguousarray(points.T)
    result = np.empty((len(queries), min(count, len(points))))
    step = 1 + _CHUNK_PAIR_COUNT // max(len(points), 1)
    for start in range(0, len(queries), step):
        differences = np.subtract(
            queries[start : start + step].T[:, :, None], coordinates[:, None], order="C"
        )
        squares, *other_squares = np.square(differences, out=differences)
        for other in other_squares:
            squares += other
        squares.sort(axis=1)
        result[start : start + step] = squares[:, :count]
    return np.sqrt(result, out=result)


def find_nearest_distances(points: Floats) -> Floats:
    """Return each point's distance to its nearest neighbor; empty for fewer than two points."""
    return find_neighbor_distances(points, points, 2)[:, 1] if len(points) > 1 else np.empty(0)


def compute_close_fraction(nearest_distances: Floats) -> float:
    """Return the fraction of `nearest_distances` that are at most half their median."""
    if not len(nearest_distances):
        return 0.0
    return float(np.mean(nearest_distances <= np.median(nearest_distances) / 2))


def has_excluded_volume(points: Floats, window_size: int = WINDOW_SIZE) -> bool:
    """Return whether a window of `points` has almost no close pairs."""
    distances = find_nearest_distances(select_window(select_bounded(points), window_size))
    return compute_close_fraction(distances) <= MAX_CLOSE_FRACTION
