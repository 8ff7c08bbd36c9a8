"""A sample of a gradient field, which bounds the cost of the search on a large image."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from quasi2d.core.arrays import Bools, Floats, Floats32, Ints

TILE_SIDE = 96
TILE_COUNT = 9


@dataclass(frozen=True, slots=True, eq=False)
class Mosaic:
    """The tiles of a gradient field that have the most structure, in a row.

    Attributes
    ----------
    field, mask
        The concatenated tiles.
    origins
        The (x, y) of each tile in the complete field, shape (tiles, 2).
    energy_fraction
        The fraction of the field's structure that the tiles hold.
    median_energy
        The median of |g|² over the complete field.
    """

    field: Floats32
    mask: Bools
    origins: Ints
    energy_fraction: float
    median_energy: float

    @classmethod
    def from_field(cls, field: Floats32, mask: Bools) -> Self:
        """Sample `field` inside `mask`. A small field is a single tile."""
        stride = max(1, min(mask.shape) // 200)
        samples = field[2, ::stride, ::stride][mask[::stride, ::stride]]
        median_energy = float(np.median(samples)) if len(samples) else 0.0
        if mask.size <= 1.5 * TILE_COUNT * TILE_SIDE**2 or min(mask.shape) < TILE_SIDE:
            return cls(field, mask, np.zeros((1, 2), np.int64), 1.0, median_energy)
        # The tiles are spread to reach the last row and column, overlapping if necessary.
        tops, lefts = (
            np.linspace(0, size - TILE_SIDE, -(-size // TILE_SIDE)).astype(np.int64)
            for size in mask.shape
        )
        origins = np.array([(x, y) for y in tops for x in lefts])
        tiles = [np.s_[..., y : y + TILE_SIDE, x : x + TILE_SIDE] for x, y in origins]
        energies = np.array([np.sum(field[2][tile] * mask[tile]) for tile in tiles], float)
        # The quietest tile has only noise, or lies outside the mask.
        excess = energies - 0.9 * energies.min() + 1e-30
        best = np.argsort(-excess)[:TILE_COUNT]
        return cls(
            np.concatenate([field[tiles[index]] for index in best], axis=-1),
            np.concatenate([mask[tiles[index]] for index in best], axis=-1),
            origins[best],
            float(excess[best].sum() / excess.sum()),
            median_energy,
        )

    def to_field_coordinates(self, centers: Floats) -> Floats:
        """Return the (x, y) `centers` of the mosaic as coordinates of the complete field."""
        indices, offsets = np.divmod(centers[:, 0], self.mask.shape[1] // len(self.origins))
        return np.asarray(self.origins[indices.astype(int)] + np.c_[offsets, centers[:, 1]])
