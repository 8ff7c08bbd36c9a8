"""Voronoi cells and neighbors of one frame, periodic or open."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse import coo_array, csgraph

from quasi2d.analysis.geometry.delaunay import (
    Triangulation,
    create_empty_triangulation,
    triangulate_points,
)
from quasi2d.analysis.geometry.positions import as_complex, as_pairs, validate_positions
from quasi2d.analysis.geometry.torus import OPEN_BOX, Torus, build_torus, validate_box
from quasi2d.analysis.kernels.mesh.cells import (
    VoronoiCells,
    VoronoiRidges,
    are_collinear,
    measure_cells,
    select_neighbors,
)
from quasi2d.analysis.kernels.mesh.half_edge import HalfEdgeMesh, Indices
from quasi2d.analysis.kernels.mesh.point_location import locate_points
from quasi2d.core.arrays import Bools, Complexes, Floats, Ints, Ints32
from quasi2d.core.box import Box

# Lengths are in particle spacings. Shorter ridges are ignored, and closer particles are merged.
LENGTH_TOLERANCE = 1e-6
MAX_CELL_RADIUS = 1.5
MAX_LINK_LENGTH = 2 * MAX_CELL_RADIUS
# Cells that meet only beyond this are not neighbors, so that an outlier cannot change the spacing.
MAX_NEIGHBOR_DISTANCE = 10.0
MAX_SPACING_ITERATIONS = 8


@dataclass(frozen=True, slots=True, eq=False)
class Tessellation:
    """The Voronoi cells of a frame. Particles keep their input order, and lengths their unit.

    Attributes
    ----------
    positions
        The input positions, shape (n, 2).
    box
        The input box, or None.
    spacing
        The median distance a between neighbors; NaN if there are no neighbors.
    is_defined
        Whether each cell is closed, with no vertex farther than 1.5 a, shape (n,).
    areas
        The cell areas, shape (n,); NaN where the cell is undefined.
    duplicates
        One row per particle that was excluded for lying within 1e-6 a of an earlier one: its index
        and the index of the earlier particle. Shape (d, 2).
    torus
        The map from positions to the integer grid of the kernels.
    triangulation
        The Delaunay triangulation on that grid.
    ridge_lengths
        The ridge length of each mesh edge in grid steps; 0 if its endpoints are not neighbors.
    outgoing_half_edges
        One half-edge of the mesh that starts at each particle.
    """

    positions: Floats
    box: Box | None
    spacing: float
    is_defined: Bools
    areas: Floats
    duplicates: Ints
    torus: Torus
    triangulation: Triangulation
    ridge_lengths: Floats
    outgoing_half_edges: Indices

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def mesh(self) -> HalfEdgeMesh:
        """The half-edge mesh of the Delaunay triangulation."""
        return self.triangulation.mesh

    @property
    def undefined_count(self) -> int:
        """The number of particles whose cell, and therefore bond order, is undefined."""
        return len(self) - int(np.count_nonzero(self.is_defined))

    @property
    def pair_count(self) -> int:
        """The number m of neighbor pairs."""
        return int(np.count_nonzero(self.ridge_lengths > 0))

    @property
    def pairs(self) -> Ints32:
        """Neighbor pairs, shape (m, 2). In a very small periodic box, one row per image."""
        return self.mesh.tail.view(np.int32).reshape(-1, 2).compress(self.ridge_lengths > 0, axis=0)

    @property
    def bonds(self) -> Floats:
        """The vector from the first particle of each pair to the second, shape (m, 2)."""
        return as_pairs(self.mesh.bond[self.ridge_lengths > 0]) / self.torus.scale

    @property
    def edge_lengths(self) -> Floats:
        """The length of each pair's Voronoi edge, shape (m,); very large if it is unbounded."""
        return self.ridge_lengths[self.ridge_lengths > 0] / self.torus.scale

    def find_nearest(self, points: ArrayLike) -> Ints:
        """Find the particle whose cell contains each point.

        Parameters
        ----------
        points
            Query points, shape (q, 2), in the unit of the positions.

        Returns
        -------
        numpy.ndarray
            Particle indices, shape (q,); −1 if the frame has no cells. A point far outside an
            open frame gets an arbitrary boundary particle.

        Raises
        ------
        InputError
            If `points` has the wrong shape or a non-finite coordinate.
        """
        points = validate_positions(points)
        nearest = np.full(len(points), -1)
        rows = self.triangulation.rows
        if len(rows.point):
            grid_points = self.torus.to_grid(points)
            locate_points(self.mesh, rows, self.outgoing_half_edges, grid_points, nearest)
        return nearest


def tessellate(positions: ArrayLike, box: Box | None = None) -> Tessellation:
    """Compute the Voronoi cells of a set of particles.

    Parameters
    ----------
    positions
        Coordinates, shape (n, 2), in any unit. They may lie outside a periodic box.
    box
        The periodic box, or None for the open plane.

    Returns
    -------
    Tessellation
        The cells and neighbors. There are none for fewer than 3 or for collinear particles.

    Raises
    ------
    InputError
        If `positions` has the wrong shape or a non-finite coordinate, or `box` is degenerate.
    """
    positions, domain = validate_positions(positions), validate_box(box)
    if are_collinear(as_complex(positions), LENGTH_TOLERANCE):
        return _create_empty_tessellation(positions, box)
    torus = build_torus(positions, domain)
    points = torus.to_grid(positions)
    while True:
        triangulation = triangulate_points(points, torus.grid_periods)
        ridges, cells = _measure_mesh(triangulation.mesh, len(points))
        # Only cells on opposite sides of an open axis's margin meet beyond this distance.
        spacing, ridge_lengths = _find_neighbors(ridges, cutoff=torus.margin * torus.scale / 4)
        min_distance = LENGTH_TOLERANCE * spacing
        if not ridges.bond_length.min() < min_distance:
            break
        points = _merge_points(points, triangulation, ridges.bond_length < min_distance)

    # Integer pixel data can put a vertex exactly on the limit, so the limit has a tolerance.
    max_radius = MAX_CELL_RADIUS * spacing * (1 + LENGTH_TOLERANCE)
    is_defined = (cells.squared_radius > 0) & (cells.squared_radius <= max_radius**2)
    return Tessellation(
        positions=positions,
        box=box,
        spacing=spacing / torus.scale,
        is_defined=is_defined,
        areas=np.where(is_defined, cells.area / torus.scale / torus.scale, np.nan),
        duplicates=_list_duplicates(triangulation),
        torus=torus,
        triangulation=triangulation,
        ridge_lengths=ridge_lengths,
        outgoing_half_edges=cells.outgoing_half_edge,
    )


def wrap_positions(positions: ArrayLike, box: Box | None) -> Floats:
    """Validate `positions` and return them wrapped into `box`, or unchanged if it is None."""
    positions = validate_positions(positions)
    return positions if box is None else box.wrap(positions)


def _create_empty_tessellation(positions: Floats, box: Box | None) -> Tessellation:
    """Return a tessellation in which every cell is undefined."""
    particle_count = len(positions)
    return Tessellation(
        positions=positions,
        box=box,
        spacing=math.nan,
        is_defined=np.zeros(particle_count, np.bool_),
        areas=np.full(particle_count, np.nan),
        duplicates=np.empty((0, 2), np.int64),
        torus=build_torus(np.eye(2), OPEN_BOX),
        triangulation=create_empty_triangulation(particle_count),
        ridge_lengths=np.empty(0),
        outgoing_half_edges=np.zeros(particle_count, np.uint32),
    )


def _measure_mesh(mesh: HalfEdgeMesh, particle_count: int) -> tuple[VoronoiRidges, VoronoiCells]:
    """Return the ridges and cells that are dual to `mesh`."""
    ridges = VoronoiRidges(*np.empty((3, len(mesh.bond))))
    cells = VoronoiCells(
        np.zeros(particle_count), np.zeros(particle_count), np.zeros(particle_count, np.uint32)
    )
    measure_cells(mesh, ridges, cells)
    return ridges, cells


def _find_neighbors(ridges: VoronoiRidges, cutoff: float) -> tuple[float, Floats]:
    """Return the spacing and the neighbors' ridge lengths, by fixed-point iteration."""
    ridge_lengths, bond_lengths = np.empty_like(ridges.length), np.empty_like(ridges.length)
    spacing, min_length, max_distance, previous_count = math.nan, -math.inf, cutoff, 0
    for _ in range(MAX_SPACING_ITERATIONS):
        count = select_neighbors(ridges, min_length, max_distance, ridge_lengths, bond_lengths)
        if count in (previous_count, 0):
            break
        spacing, previous_count = _compute_median(bond_lengths[:count]), count
        min_length = LENGTH_TOLERANCE * spacing
        max_distance = min(MAX_NEIGHBOR_DISTANCE * spacing, cutoff)
    return spacing, ridge_lengths


def _compute_median(values: Floats) -> float:
    """Return the median, reordering `values`. `np.median` selects several ranks and is slower."""
    middle = len(values) // 2
    values.partition(middle)
    lower = values[middle] if len(values) % 2 else values[:middle].max()
    return float(lower + values[middle]) / 2


def _merge_points(points: Complexes, triangulation: Triangulation, is_short: Bools) -> Complexes:
    """Return `points` with each component of the short edges moved to its leftmost point."""
    tails, heads = triangulation.mesh.tail.reshape(-1, 2)[is_short].T
    graph = coo_array((np.ones(len(tails)), (tails, heads)), shape=(len(points), len(points)))
    components = csgraph.connected_components(graph, directed=False)[1][triangulation.original]
    leftmost = np.full(len(points), complex(math.inf))
    np.minimum.at(leftmost, components, points)
    return leftmost[components]


def _list_duplicates(triangulation: Triangulation) -> Ints:
    """Return one row (duplicate, original) per particle that is not in the mesh."""
    original = triangulation.original
    duplicates = np.flatnonzero(original != np.arange(len(original), dtype=np.uint32))
    return np.column_stack([duplicates, original[duplicates]])
