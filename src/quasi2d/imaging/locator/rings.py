"""Radial statistics of the gradient around candidate centers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from quasi2d.core.arrays import Floats, Floats32
from quasi2d.imaging.kernels.gradients import sum_rings
from quasi2d.imaging.locator.correlation import RING_WIDTH

EPSILON = 1e-30


@dataclass(frozen=True, slots=True, eq=False)
class RingSums:
    """Sums over concentric rings, each of shape (candidates, rings).

    Attributes
    ----------
    radial
        The sum of the outward component of the compressed gradient g.
    energy
        The sum of |g|².
    area
        The number of pixels.
    """

    radial: Floats
    energy: Floats
    area: Floats

    @classmethod
    def from_field(cls, field: Floats32, centers: Floats, ring_count: int) -> Self:
        """Sum `field`, from `compute_gradient`, around each (x, y) of `centers`."""
        return cls(*sum_rings(field, np.ascontiguousarray(centers), ring_count, RING_WIDTH))

    def compute_mean_profile(self) -> Floats:
        """Return the mean outward gradient in each ring."""
        return np.asarray(self.radial.sum(axis=0) / np.maximum(self.area.sum(axis=0), 1))

    def compute_mean_energy(self) -> Floats:
        """Return the mean of |g|² in each ring."""
        return np.asarray(self.energy.sum(axis=0) / np.maximum(self.area.sum(axis=0), 1) + EPSILON)

    def compute_correlations(self, profile: Floats) -> Floats:
        """Return the cosine between each candidate's gradient and the outward `profile`."""
        norms = np.sqrt(self.energy.sum(axis=1) * (self.area @ profile**2))
        return np.asarray(self.radial @ profile / (norms + EPSILON))
