"""Two grains that touch, and one lattice that bends, in the open plane with unit spacing."""

import math

import numpy as np

from quasi2d.analysis.geometry.positions import as_pairs
from quasi2d.core.arrays import Complexes, Floats, Ints
from quasi2d.simulate.synthetic.lattice_patches import SECOND_AXIS

MIN_SEPARATION = 0.6


def generate_bicrystal(
    symmetry: int, angle: float, side: float, noise: float, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Return the positions and grains of a square whose halves differ by `angle` degrees."""
    orientation = rng.uniform(0, 2 * math.pi)
    left = _generate_sites(symmetry, orientation, side, rng)
    right = _generate_sites(symmetry, orientation + math.radians(angle), side, rng)
    left, right = left[left.real < 0], right[right.real >= 0]
    right = right[np.abs(right[:, None] - left[left.real > -1]).min(axis=1) > MIN_SEPARATION]
    positions = as_pairs(np.concatenate([left, right]))
    return rng.normal(positions, noise), np.repeat([0, 1], [len(left), len(right)])


def generate_bent_lattice(
    symmetry: int, angle: float, side: float, noise: float, rng: np.random.Generator
) -> Floats:
    """Return a square of one lattice, bent along an arc so that its ends differ by `angle`°."""
    sites = _generate_sites(symmetry, rng.uniform(0, 2 * math.pi), side, rng)
    radius = side / math.radians(angle)
    bent = np.asarray((radius + sites.imag) * np.exp(-1j * sites.real / radius), np.complex128)
    return rng.normal(as_pairs(bent), noise)


def _generate_sites(
    symmetry: int, orientation: float, side: float, rng: np.random.Generator
) -> Complexes:
    """Return the sites of a randomly shifted lattice in a square centered on the origin."""
    steps = np.arange(-math.ceil(side) - 1, math.ceil(side) + 1)
    sites = (steps[:, None] + rng.random() + (steps + rng.random()) * SECOND_AXIS[symmetry]).ravel()
    rotated: Complexes = sites * np.exp(1j * orientation)
    return rotated[np.maximum(abs(rotated.real), abs(rotated.imag)) < side / 2]
