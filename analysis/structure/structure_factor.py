"""The structure factor of |Q| in one frame: S4(k) for fourfold order."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from quasi2d.analysis.geometry.voronoi import Tessellation, wrap_positions
from quasi2d.analysis.structure.order import BondOrder
from quasi2d.core.arrays import Floats

SHELL_EDGES = np.geomspace(0.002, 2, 61)
"""In units of k·a, where a is the spacing."""

SHELL_COUNT = len(SHELL_EDGES) - 1
CELLS_PER_SPACING = 2
# Widely separated patches would need a grid that is almost entirely empty.
MAX_AREA_PER_PARTICLE = 50


@dataclass(frozen=True, slots=True, eq=False)
class StructureFactor:
    """The means of k·a and of S over the wave vectors in each shell; NaN for an empty shell."""

    wavenumber: Floats
    power: Floats


def compute_structure_factor(tessellation: Tessellation, order: BondOrder) -> StructureFactor:
    """Return S(k) = |Σ (|Qn| − ⟨|Q|⟩) exp(ik·rn)|² / N over the N particles with a defined order.

    The wave vectors are those of the periodic box, or else of the particles' bounding rectangle.
    Subtracting the mean removes the density fluctuations and the shape of the field of view.
    """
    undefined = StructureFactor(*np.full((2, SHELL_COUNT), np.nan))
    particle_count = int(tessellation.is_defined.sum())
    if particle_count < 3:
        return undefined
    positions, cell_vectors = _compute_unit_cell(tessellation)
    if cell_vectors[0, 0] * cell_vectors[1, 1] > MAX_AREA_PER_PARTICLE * particle_count:
        return undefined
    inverse = np.linalg.inv(cell_vectors)
    lengths = np.hypot(*cell_vectors.T)
    row_count, column_count = (
        16 * math.ceil(CELLS_PER_SPACING * length / 16) for length in lengths
    )
    fluctuations = order.magnitude[tessellation.is_defined] - order.mean
    spectrum = np.fft.rfft2(
        _interpolate_to_grid(positions @ inverse, fluctuations, row_count, column_count)
    )

    max_i, max_j = (SHELL_EDGES[-1] * lengths / (2 * np.pi)).astype(np.int64)
    i, j = np.ogrid[-max_i : max_i + 1, : max_j + 1]
    window = (np.sinc(i / row_count) * np.sinc(j / column_count)) ** 2
    power = (np.abs(spectrum[i, j]) / window) ** 2 / particle_count
    k = 2 * np.pi * np.hypot(*(inverse[axis, 0] * i + inverse[axis, 1] * j for axis in (0, 1)))
    # The half plane j > 0 also represents −k; the line j = 0 contains both signs.
    weight = np.broadcast_to(np.where(j == 0, 1.0, 2.0), k.shape)
    shell = np.searchsorted(SHELL_EDGES, k.ravel())
    mode_counts, k_sum, power_sum = (
        np.bincount(shell, (weight * values).ravel(), SHELL_COUNT + 2)[1:-1]
        for values in (1, k, power)
    )
    with np.errstate(invalid="ignore"):
        return StructureFactor(k_sum / mode_counts, power_sum / mode_counts)


def _compute_unit_cell(tessellation: Tessellation) -> tuple[Floats, Floats]:
    """Return the positions relative to the cell's origin, and its two vectors, in spacings."""
    box, spacing = tessellation.box, tessellation.spacing
    positions = tessellation.positions.compress(tessellation.is_defined, axis=0)
    if box is not None and all(box.periodic):
        cell_vectors = box.vectors
        return (positions - box.origin) / spacing, cell_vectors / spacing
    if box is not None:
        positions = wrap_positions(positions, box)
    positions = (positions - [axis.min() for axis in positions.T]) / spacing
    return positions, np.diag([axis.max() + 1 for axis in positions.T])


def _interpolate_to_grid(
    fractional: Floats, values: Floats, row_count: int, column_count: int
) -> Floats:
    """Distribute each value over the four nearest grid points (cloud in cell)."""
    stencils = []
    for coordinates, size in zip(fractional.T, (row_count, column_count), strict=True):
        scaled = (coordinates - np.floor(coordinates)) * size
        lower = scaled.astype(np.int64)
        stencils.append([(lower % size, lower + 1 - scaled), ((lower + 1) % size, scaled - lower)])
    grid = np.zeros(row_count * column_count)
    for (row, row_weight), (column, column_weight) in product(*stencils):
        np.add.at(grid, row * column_count + column, values * row_weight * column_weight)
    return grid.reshape(row_count, column_count)
