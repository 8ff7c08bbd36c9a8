"""The bond-orientational order of each particle (Eq. 1 of the paper)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from quasi2d.analysis.geometry.voronoi import MAX_NEIGHBOR_DISTANCE, Tessellation
from quasi2d.analysis.kernels.mesh.bonds import (
    normalize_bond_sums,
    sum_over_nearest,
    sum_over_ridges,
)
from quasi2d.analysis.settings import MAX_SYMMETRY, NeighborRule
from quasi2d.core.arrays import Complexes, Floats, Ints32
from quasi2d.core.validators import raise_invalid_value, require_integer


@dataclass(frozen=True, slots=True, eq=False)
class BondOrder:
    """The bond-orientational order Q of n particles; NaN where it is undefined.

    Attributes
    ----------
    values
        The complex Q, shape (n,).
    magnitude
        |Q|, from 0 to 1, shape (n,).
    mean
        ⟨|Q|⟩ over the particles with a defined order; NaN if there are none.
    symmetry
        The k of exp(ikθ).
    neighbors
        The rule that selected and weighted the bonds.
    """

    values: Complexes
    magnitude: Floats
    mean: float
    symmetry: int
    neighbors: NeighborRule

    @property
    def orientation(self) -> Floats:
        """The lattice angle to the x axis in degrees, in [0, 360/k), shape (n,)."""
        return compute_lattice_angle(self.values, self.symmetry)

    def shuffle(self, rng: np.random.Generator) -> Self:
        """Return a copy with Q randomly permuted among the particles with a defined order."""
        # Sorting by |Q| makes the result independent of the row order.
        defined = np.argsort(self.magnitude)[: np.count_nonzero(~np.isnan(self.magnitude))]
        permutation = np.arange(len(self.values))
        permutation[defined] = rng.permutation(defined)
        return replace(self, values=self.values[permutation], magnitude=self.magnitude[permutation])


def bond_order(
    tessellation: Tessellation, symmetry: int = 4, neighbors: NeighborRule = "weighted"
) -> BondOrder:
    """Compute the k-fold bond-orientational order of each particle.

    Q = Σ w exp(ikθ) / Σ w over the particle's bonds, where θ is a bond's angle to the x axis.

    Parameters
    ----------
    tessellation
        The Voronoi tessellation of the frame.
    symmetry
        k, from 2 to 24: 4 for square order and 6 for hexagonal order.
    neighbors
        The weights w. `weighted`: the length of the shared Voronoi edge (Mickel et al., 2013).
        `voronoi`: 1 for each Voronoi neighbor, as in Eq. 1 of the paper. `nearest`: 1 for each of
        the k nearest particles; particles tied at the k-th distance divide the remaining weight.

    Returns
    -------
    BondOrder
        Q per particle. Under every rule it is NaN where the Voronoi cell is undefined.

    Raises
    ------
    InputError
        If `symmetry` or `neighbors` is invalid.
    """
    require_integer("symmetry", symmetry, 2, MAX_SYMMETRY)
    symmetry, count = int(symmetry), len(tessellation)
    mesh, is_defined = tessellation.mesh, tessellation.is_defined
    values, weight_sums, magnitude = (
        np.zeros(count, np.complex128),
        np.zeros(count),
        np.empty(count),
    )
    match neighbors:
        case "weighted":
            sum_over_ridges(mesh, tessellation.ridge_lengths, symmetry, values, weight_sums)
        case "voronoi":
            sum_over_ridges(
                mesh, np.sign(tessellation.ridge_lengths), symmetry, values, weight_sums
            )
        case "nearest":
            max_distance = MAX_NEIGHBOR_DISTANCE * tessellation.spacing * tessellation.torus.scale
            outgoing = tessellation.outgoing_half_edges
            sum_over_nearest(
                mesh, outgoing, is_defined, symmetry, max_distance, values, weight_sums
            )
        case _:
            raise_invalid_value("neighbors", neighbors, "one of weighted, voronoi, nearest")
    magnitude_sum, defined_count = normalize_bond_sums(values, weight_sums, is_defined, magnitude)
    mean = magnitude_sum / defined_count if defined_count else math.nan
    return BondOrder(values, magnitude, mean, symmetry, neighbors)


def compute_lattice_angle(order: Complexes, symmetry: int | Ints32) -> Floats:
    """Return arg(`order`)/`symmetry` in degrees, in [0, 360/`symmetry`)."""
    # Rounding first gives an axis-aligned lattice 0° instead of 89.999…°.
    degrees: Floats = np.angle(order, deg=True).round(6) % 360 / symmetry
    return degrees
