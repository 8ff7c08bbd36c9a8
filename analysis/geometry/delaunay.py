"""The Delaunay triangulation of points with integer coordinates on a torus."""

import math
from dataclasses import dataclass

import numpy as np

from quasi2d.analysis.kernels.mesh.flips import flip_until_delaunay
from quasi2d.analysis.kernels.mesh.half_edge import HalfEdgeMesh, Indices
from quasi2d.analysis.kernels.mesh.rows import Periods, PointRows, fill_rows
from quasi2d.analysis.kernels.mesh.strips import triangulate_strips
from quasi2d.core.arrays import Complexes, Floats, Ints

# A row height of about one particle spacing minimizes the number of flips.
ROWS_PER_SPACING = 1.0


@dataclass(frozen=True, slots=True, eq=False)
class Triangulation:
    """A Delaunay triangulation with its spatial index.

    Attributes
    ----------
    mesh
        The half-edge mesh of the distinct points.
    rows
        The distinct points, sorted for point location.
    original
        For each particle, the first particle at the same point. Only that one is in the mesh.
    """

    mesh: HalfEdgeMesh
    rows: PointRows
    original: Indices


def triangulate_points(points: Complexes, periods: Periods) -> Triangulation:
    """Sort `points` into rows, triangulate the strips between rows, and flip illegal edges."""
    original = np.arange(len(points), dtype=np.uint32)
    rows = _sort_into_rows(points, original)
    vertex_count = len(rows.point)
    edge_count = 3 * vertex_count
    mesh = HalfEdgeMesh(
        np.empty(edge_count, np.complex128), *np.empty((2, 2 * edge_count), np.uint32)
    )
    triangulate_strips(rows, periods, mesh, np.empty(2 * vertex_count + 1, np.int64))
    queue, illegal_edges = np.empty((2, edge_count + 1), np.uint32)
    flip_until_delaunay(mesh, queue, illegal_edges, np.empty(edge_count, np.bool_))
    return Triangulation(mesh, rows, original)


def create_empty_triangulation(particle_count: int) -> Triangulation:
    """Return the triangulation of a frame that has no cells."""
    no_points, no_indices = np.empty(0, np.complex128), np.empty(0, np.uint32)
    return Triangulation(
        HalfEdgeMesh(no_points, no_indices, no_indices),
        PointRows(np.empty(0), no_indices, no_points, no_indices),
        np.arange(particle_count, dtype=np.uint32),
    )


def _sort_into_rows(points: Complexes, original: Indices) -> PointRows:
    """Return rows with equal point counts, and record duplicates in `original`."""
    count = len(points)
    x_order, y = points.real.argsort(), np.sort(points.imag)
    octiles = np.arange(9) * (count - 1) // 8
    aspect = _compute_median_step(y[octiles]) / _compute_median_step(points.real[x_order[octiles]])
    row_count = min(max(round(ROWS_PER_SPACING * math.sqrt(count * aspect)), 1), count)
    min_y = np.unique(y[np.arange(row_count) * count // row_count])
    start: Ints = np.append(y.searchsorted(min_y), count)
    rows = PointRows(min_y, start.astype(np.uint32), np.empty_like(points), np.empty_like(original))
    fill_rows(points, x_order, rows, original)
    distinct_count = rows.start[-1]
    if distinct_count < count:
        _select_first_duplicates(rows, original)
    return PointRows(min_y, rows.start, rows.point[:distinct_count], rows.particle[:distinct_count])


def _select_first_duplicates(rows: PointRows, original: Indices) -> None:
    """Represent each set of equal points by its lowest index; the sort kept an arbitrary one."""
    first_indices = np.unique(original, return_index=True)[1]
    replacement = np.empty_like(original)
    replacement[original[first_indices]] = first_indices
    particles = rows.particle[: rows.start[-1]]
    particles[:], original[:] = replacement[particles], replacement[original]


def _compute_median_step(quantiles: Floats) -> float:
    """Return the median difference of `quantiles`, at least 1. It is robust to empty regions."""
    steps = sorted((quantiles[1:] - quantiles[:-1]).tolist())
    return max(float(steps[len(steps) // 2]), 1.0)
