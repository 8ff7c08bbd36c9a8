"""The lattice sites of a crystallite. A point in the plane is the complex number x + iy."""

import math
from dataclasses import dataclass, replace

import numpy as np

from quasi2d.core.arrays import Bools, Complexes, Floats
from quasi2d.simulate.synthetic.settings import Planting

# The lattice index a + ib, with integer a and b, is at a + b·SECOND_AXIS. Diagonals are neighbors
# on the square lattice, because any noise makes them Voronoi neighbors.
SECOND_AXIS = frozendict({4: 1j, 6: complex(0.5, math.sqrt(3) / 2)})
NEIGHBOR_OFFSETS = frozendict(
    {
        4: (1, -1, 1j, -1j, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j),
        6: (1, -1, 1j, -1j, 1 - 1j, -1 + 1j),
    }
)
BLOB_HARMONICS = np.array([2, 3, 4, 5])
BLOB_AMPLITUDE = 0.3
MIN_DUMBBELL_GAP = 3


@dataclass(frozen=True, slots=True, eq=False)
class LatticePatch:
    """A crystallite's sites before rotation and translation, and which have all their neighbors."""

    sites: Complexes
    is_interior: Bools

    def __len__(self) -> int:
        return len(self.sites)


@dataclass(frozen=True, slots=True, eq=False)
class Dumbbell:
    """A body and a smaller fragment on one lattice, and the two joined by a neck."""

    body: LatticePatch
    fragment: LatticePatch
    joined: LatticePatch


def build_patch(planting: Planting, symmetry: int, size: int, variant: int) -> LatticePatch:
    """Return exactly `size` sites in `planting.shape`. `variant` seeds the shape of a blob."""
    return _create_patch(_select_innermost_sites(planting, symmetry, size, variant), symmetry)


def build_dumbbell(planting: Planting, symmetry: int, size: int, variant: int) -> Dumbbell:
    """Return a body of `size` sites, and a fragment of a third of that size one margin away."""
    body = _select_innermost_sites(planting, symmetry, size, variant)
    disc_planting = replace(planting, shape="disc", aspect=1)
    fragment = _select_innermost_sites(disc_planting, symmetry, size // 3, variant)
    fragment_radius = np.abs(_to_cartesian(fragment, symmetry)).max()
    gap = max(planting.margin, MIN_DUMBBELL_GAP)
    distance = math.ceil(_to_cartesian(body, symmetry).real.max() + gap + fragment_radius)
    candidates = _enumerate_sites(distance)
    points = _to_cartesian(candidates, symmetry)
    neck = candidates[
        (points.real > 0) & (points.real < distance) & (abs(points.imag) < 0.75 * fragment_radius)
    ]
    joined = np.unique(np.concatenate([body, neck, fragment + distance]))
    x = _to_cartesian(joined, symmetry).real
    center = round((x.min() + x.max()) / 2)
    return Dumbbell(
        *(_create_patch(part - center, symmetry) for part in (body, fragment + distance, joined))
    )


def _to_cartesian(indices: Complexes, symmetry: int) -> Complexes:
    """Return the positions of lattice `indices`."""
    return np.asarray(indices.real + indices.imag * SECOND_AXIS[symmetry])


def _enumerate_sites(radius: float) -> Complexes:
    """Return lattice indices that include all sites of either lattice within `radius`."""
    max_index = math.ceil(radius * 2 / math.sqrt(3)) + 1
    steps = np.arange(-max_index, max_index + 1)
    return np.asarray(steps[:, None] + 1j * steps).ravel()


def _select_innermost_sites(
    planting: Planting, symmetry: int, size: int, variant: int
) -> Complexes:
    """Return the lattice indices of the `size` sites with the smallest gauge."""
    indices = _enumerate_sites(math.sqrt(size * planting.aspect))
    # The center is off the lattice's symmetry points, so that no sites tie in distance.
    points = _to_cartesian(indices, symmetry) - (0.13 + 0.29j)
    gauge = _evaluate_gauge(planting, points.real / planting.aspect + 1j * points.imag, variant)
    return indices[np.argsort(gauge, kind="stable")[:size]]


def _evaluate_gauge(planting: Planting, points: Complexes, variant: int) -> Floats:
    """Return a distance from the center whose contours have `planting.shape`."""
    match planting.shape:
        case "disc":
            return np.abs(points)
        case "square":
            return np.maximum(np.abs(points.real), np.abs(points.imag))
        case "blob":
            rng = np.random.default_rng(variant)
            phases = rng.uniform(0, 2 * np.pi, len(BLOB_HARMONICS))
            harmonics = np.cos(np.angle(points)[:, None] * BLOB_HARMONICS + phases)
            return np.asarray(np.abs(points) / (1 + harmonics @ (BLOB_AMPLITUDE / BLOB_HARMONICS)))


def _create_patch(indices: Complexes, symmetry: int) -> LatticePatch:
    """Return the patch with the lattice `indices`."""
    sorted_indices = np.sort(indices)
    neighbors = indices[:, None] + np.array(NEIGHBOR_OFFSETS[symmetry])
    matches = sorted_indices[np.searchsorted(sorted_indices, neighbors) % len(sorted_indices)]
    is_interior = np.asarray((matches == neighbors).all(axis=1))
    return LatticePatch(_to_cartesian(indices, symmetry), is_interior)
