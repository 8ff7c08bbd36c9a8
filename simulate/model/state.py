"""The state of the spheres between two cycles."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.spatial import KDTree

from quasi2d.core.arrays import Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.simulate.model.parameters import ReducedParameters
from quasi2d.simulate.model.spheres import create_sphere_properties

OVERLAP_TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """The spheres at the start of a cycle, when the plates are at rest at their highest position.

    Parameters
    ----------
    positions
        Centers relative to the center of the box, in diameters, shape (n, 3).
    velocities
        Velocities in √(g·d), shape (n, 3).
    spins
        Angular velocities in √(g/d), shape (n, 3).
    images
        The periods to add to x and y to unwrap them, shape (n, 2). A run starts them at 0.
    """

    positions: Floats
    velocities: Floats
    spins: Floats
    images: Ints | None = None


def validate_state(state: State, parameters: ReducedParameters) -> None:
    """Raise `InputError` unless `state`, the `start` of a run, is finite and fits in the box."""
    expected_shape = (parameters.particles, 3)
    for name in ("positions", "velocities", "spins"):
        values = np.asarray(getattr(state, name), float)
        if values.shape != expected_shape:
            raise InputError(
                f"start has {name} of shape {values.shape}; expected shape {expected_shape}, "
                "one row per particle.",
                "start",
            )
        if nonfinite_count := np.count_nonzero(~np.isfinite(values)):
            raise InputError(
                f"start must have finite {name}, got {nonfinite_count} NaN or infinite values.",
                "start",
            )
    positions = np.asarray(state.positions, float)
    sides = np.array([parameters.lx, parameters.ly, parameters.height])
    is_periodic = np.array([True, True, False]) & (parameters.boundary == "periodic")
    diameters = create_sphere_properties(parameters).diameters
    penetration = (abs(positions) - (sides - diameters[:, None]) / 2)[:, ~is_periodic].max()
    if penetration > OVERLAP_TOLERANCE:
        raise InputError(
            f"start has spheres up to {penetration:.6g} diameters beyond the plates or walls. "
            "Use a larger box.",
            "start",
        )
    # Coincident centers are found first, because all pairs of them would not fit in memory.
    if len(np.unique(positions, axis=0)) < len(positions):
        raise InputError(
            "start has overlapping spheres: minimum distance 0, "
            f"expected at least {diameters.min():.10g}.",
            "start",
        )
    pairs, separations = find_close_pairs(positions, parameters, parameters.max_diameter)
    distances, contact_distances = np.linalg.norm(separations, axis=1), diameters[pairs].mean(1)
    overlaps = contact_distances - distances
    if overlaps.max(initial=0) > OVERLAP_TOLERANCE:
        worst = overlaps.argmax()
        raise InputError(
            f"start has overlapping spheres: minimum distance {distances[worst]:.10g}, "
            f"expected at least {contact_distances[worst]:.10g}.",
            "start",
        )


def find_close_pairs(
    positions: Floats, parameters: ReducedParameters, cutoff: float
) -> tuple[Ints, Floats]:
    """Return the index pairs within `cutoff`, shape (k, 2), and their separations, (k, 3)."""
    sides = np.array([parameters.lx, parameters.ly, parameters.height])
    is_periodic = np.array([True, True, False]) & (parameters.boundary == "periodic")
    periods = np.where(is_periodic, sides, 4 * sides)
    # The first remainder of a tiny negative number rounds up to the period.
    tree = KDTree(positions % periods % periods, boxsize=periods)
    pairs = tree.query_pairs(cutoff, output_type="ndarray")
    separations = positions[pairs[:, 0]] - positions[pairs[:, 1]]
    return pairs, separations - periods * np.rint(separations / periods)
