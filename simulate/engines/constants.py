"""The constants of the shared physics for a box, and the totals that every engine accumulates."""

import math
from typing import Literal

import numpy as np

from quasi2d.simulate.engines.physics.contact_law import ContactCoefficients
from quasi2d.simulate.engines.physics.domain import Domain
from quasi2d.simulate.engines.physics.plates import Drive
from quasi2d.simulate.model.parameters import COEFFICIENT_RANGES, ReducedParameters

MEAN_SPHERES_IN_RANGE = 12.0
"""Including the sphere itself. Most neighbor lists then fit in one block of SIMD lanes."""

TOTALS_DTYPE = np.dtype(
    [
        ("pair_collisions", "i8"),
        ("plate_collisions", "i8"),
        ("wall_collisions", "i8"),
        ("guarded_collisions", "i8"),
        ("injected_energy", "f8"),
        ("dissipated_energy", "f8"),
        ("guard_energy", "f8"),
        ("plate_impulse", "f8"),
        ("lateral_virial", "f8"),
    ],
    align=True,
)
"""Cumulative sums. The field names are stored in checkpoints and GSD files.

`lateral_virial` is ∫ Σ m·(vx² + vy²) dt + Σ impulse · separation, in the plane.
"""


def build_drive(parameters: ReducedParameters, gamma: float) -> Drive:
    """Return the motion of the box at the acceleration `gamma`."""
    omega, gravity = float(parameters.omega), float(parameters.gravity)
    return Drive(gamma / omega**2, omega, parameters.period, gravity, parameters.height / 2)


def build_coefficients(
    parameters: ReducedParameters, contact: Literal["pair", "plate", "wall"]
) -> ContactCoefficients:
    """Return the coefficients of one kind of contact."""
    prefix = "" if contact == "pair" else f"{contact}_"
    return ContactCoefficients(
        *(
            float(getattr(parameters, prefix * (name in COEFFICIENT_RANGES) + name))
            for name in ContactCoefficients._fields
        )
    )


def build_domain(parameters: ReducedParameters, skin: float | None = None) -> Domain:
    """Return the domain. By default the skin follows the density; a small box limits it."""
    lx, ly, diameter = float(parameters.lx), float(parameters.ly), parameters.max_diameter
    area_per_sphere = lx * ly / parameters.particles
    if skin is None:
        list_range = math.sqrt(MEAN_SPHERES_IN_RANGE * area_per_sphere / math.pi)
        skin = max((list_range - diameter) / 2, 0.25 * diameter)
    # In a small box, only the minimum image of a pair may be able to collide.
    skin = min(skin, (min(lx, ly) / 2 - 1.01 * diameter) / 4)
    cell_size = max(1.01 * diameter + 2 * skin, math.sqrt(area_per_sphere))
    cell_counts = max(int(lx / cell_size), 1), max(int(ly / cell_size), 1)
    is_periodic = parameters.boundary == "periodic"
    list_range = diameter + 2 * skin + 1e-9
    return Domain(lx, ly, is_periodic / lx, is_periodic / ly, skin, list_range, *cell_counts)
