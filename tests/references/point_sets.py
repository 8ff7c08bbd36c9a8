"""Lattices and liquids, and a reference Voronoi tessellation computed with Qhull."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import Voronoi

from quasi2d.core.box import Box


def make_square_lattice(columns=20, rows=20):
    return np.array(list(product(range(columns), range(rows))), float)


def make_hexagonal_lattice(columns=20, rows=20):
    x, y = make_square_lattice(columns, rows).T
    return np.column_stack([x + y % 2 / 2, y * np.sqrt(3) / 2])


def add_jitter(points, noise, seed=0):
    return points + np.random.default_rng(seed).normal(0, noise, points.shape)


def make_liquid(side=20, seed=0):
    """Return points in a `side` × `side` box, disordered enough to form many small clusters."""
    return add_jitter(make_square_lattice(side, side), 0.25, seed)


def rotate_points(points, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ [[cos, sin], [-sin, cos]]


def add_periodic_images(points, box, image_range=1):
    """Return the wrapped `points`, followed by their images up to `image_range` periods away."""
    if box is None:
        return points
    cell_vectors = np.array([[box.lx, 0], [box.tilt, box.ly]])
    points = (
        points
        - np.floor((points - box.origin) @ np.linalg.inv(cell_vectors))
        * box.periodic
        @ cell_vectors
    )
    images = product(
        *(
            sorted(range(-image_range * is_periodic, image_range * is_periodic + 1), key=abs)
            for is_periodic in box.periodic
        )
    )
    return np.concatenate([points + np.array(image) @ cell_vectors for image in images])


@dataclass
class QhullCells:
    """One entry per directed neighbor pair, except `cell_radius`, which is per particle."""

    particle: np.ndarray
    neighbor: np.ndarray
    bond: np.ndarray
    length: np.ndarray
    ridge_distance: np.ndarray
    cell_radius: np.ndarray

    def compute_order(self, symmetry, weighted=True):
        weights = self.length if weighted else np.ones(len(self.length))
        sums, totals = np.zeros(len(self.cell_radius), complex), np.zeros(len(self.cell_radius))
        np.add.at(sums, self.particle, weights * np.exp(1j * symmetry * np.angle(self.bond)))
        np.add.at(totals, self.particle, weights)
        return sums / totals


def compute_qhull_cells(points, box: Box | None = None, image_range=1):
    count, all_points = len(points), add_periodic_images(points, box, image_range)
    all_points = all_points - all_points.mean(axis=0)
    # Four distant points close every cell.
    bounding_points = (
        30 * np.ptp(all_points, axis=0).max() * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    )
    diagram = Voronoi(np.concatenate([all_points, bounding_points]))
    pairs, vertex_indices = diagram.ridge_points, np.array(diagram.ridge_vertices)
    pairs, vertex_indices = (
        np.concatenate([pairs, pairs[:, ::-1]]),
        np.concatenate([vertex_indices, vertex_indices]),
    )
    pairs, vertex_indices = pairs[pairs[:, 0] < count], vertex_indices[pairs[:, 0] < count]
    sites, vertices = diagram.points @ [1, 1j], (diagram.vertices @ [1, 1j])[vertex_indices]
    cell_radius = np.zeros(count)
    np.maximum.at(cell_radius, pairs[:, 0], abs(vertices - sites[pairs[:, :1]]).max(axis=1))
    bond, length = sites[pairs[:, 1]] - sites[pairs[:, 0]], abs(vertices[:, 0] - vertices[:, 1])
    is_neighbor = (length > 1e-6 * np.median(abs(bond))) & (pairs[:, 1] < len(all_points))
    start, direction = (
        vertices[is_neighbor, 0] - sites[pairs[is_neighbor, 0]],
        np.diff(vertices[is_neighbor])[:, 0],
    )
    ridge_distance = abs(start + direction * np.clip(-(start / direction).real, 0, 1))
    particle, neighbor = pairs[is_neighbor].T
    return QhullCells(
        particle,
        neighbor % count,
        bond[is_neighbor],
        length[is_neighbor],
        ridge_distance,
        cell_radius,
    )


def group_by_label(labels):
    """Return the clusters as a set of index sets, which is independent of their numbering."""
    return {
        frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels.tolist()) - {-1}
    }
