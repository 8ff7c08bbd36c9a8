"""The values logged with each frame, in units of d = g = m = 1."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from quasi2d.simulate.engines.physics.contact_law import INERTIA
from quasi2d.simulate.model.parameters import ReducedParameters
from quasi2d.simulate.model.spheres import SphereProperties
from quasi2d.simulate.model.state import State

logger = logging.getLogger(__name__)

MAX_GUARDED_FRACTION = 0.01
COLLISION_TOTALS = ("pair_collisions", "plate_collisions", "wall_collisions")


def compute_guarded_fraction(totals: Mapping[Any, float]) -> float:
    """Return the fraction of collisions that were raised to the minimum rebound speed."""
    return totals["guarded_collisions"] / max(sum(totals[name] for name in COLLISION_TOTALS), 1)


def warn_if_rebound_limited(totals: Mapping[Any, float], gamma: float) -> bool:
    """Warn if the guarded fraction exceeds `MAX_GUARDED_FRACTION`, and return whether it does."""
    fraction = compute_guarded_fraction(totals)
    if is_exceeded := fraction > MAX_GUARDED_FRACTION:
        logger.warning(
            "At Γ = %g the minimum rebound speed applied to %.1f%% of the collisions, so results "
            "may depend on it. Compare a run with a smaller `least_rebound`.",
            gamma,
            100 * fraction,
        )
    return is_exceeded


def _compute_temperatures(
    spheres: SphereProperties, state: State, rows: slice = slice(None)
) -> dict[str, float]:
    """Return twice the mean kinetic energy per degree of freedom of the spheres in `rows`."""
    masses = spheres.masses[rows]
    tx, ty, tz = (float((masses * column**2).mean()) for column in state.velocities[rows].T)
    inertias = (masses * spheres.diameters[rows] ** 2)[:, None]
    return {
        "horizontal_temperature": (tx + ty) / 2,
        "vertical_temperature": tz,
        "spin_temperature": INERTIA * float((inertias * state.spins[rows] ** 2).mean()),
    }


def compute_observables(
    parameters: ReducedParameters,
    spheres: SphereProperties,
    state: State,
    totals: Mapping[str, float],
    previous_totals: Mapping[str, float],
) -> dict[str, float]:
    """Return the temperatures and energy of `state`, the latest cycle's rates, and `totals`.

    A mixture also has each temperature per species, with the type name as a suffix.
    """
    count, area, period = len(state.positions), parameters.lx * parameters.ly, parameters.period
    increments = {name: total - previous_totals[name] for name, total in totals.items()}
    temperatures = _compute_temperatures(spheres, state)
    horizontal, vertical, spin = temperatures.values()
    potential_energy = parameters.gravity * float((spheres.masses * state.positions[:, 2]).mean())
    if len(spheres.type_names) > 1:
        for index, type_name in enumerate(spheres.type_names):
            rows = slice(*np.searchsorted(spheres.types, [index, index + 1]))
            for name, value in _compute_temperatures(spheres, state, rows).items():
                temperatures[f"{name}_{type_name}"] = value
    return {
        **temperatures,
        "energy": count * ((2 * horizontal + vertical + 3 * spin) / 2 + potential_energy),
        "pair_collision_rate": increments["pair_collisions"] / count,
        "plate_collision_rate": increments["plate_collisions"] / count,
        "lateral_pressure": increments["lateral_virial"] / (2 * area * period),
        "plate_pressure": increments["plate_impulse"] / (2 * area * period),
        "injected_power": increments["injected_energy"] / (count * period),
        "dissipated_power": increments["dissipated_energy"] / (count * period),
        **totals,
    }
