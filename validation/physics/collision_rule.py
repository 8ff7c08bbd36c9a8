"""Checks of the collision rule on random collisions of pairs, and on plates and walls."""

from dataclasses import dataclass, replace

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.simulate import Simulation, State, VibratedBox
from quasi2d.simulate.model.settings import resolve_parameters
from quasi2d.simulate.model.spheres import create_sphere_properties
from quasi2d.validation.physics.sampling import check_residuals
from quasi2d.validation.result import Check

INERTIA = 0.1
SITES_PER_SIDE, SITE_SPACING = 12, 5.0
"""Collisions run concurrently on a grid, too far apart to interact within one cycle."""

OMEGA = 100.0
MIN_APPROACH_SPEED = 0.01
"""Keeps the rebound above `least_rebound` at the lowest sampled restitution."""


@dataclass(frozen=True, slots=True, eq=False)
class _CollisionBatch:
    """The states of many independent collisions, all just before or all just after contact.

    Each array has shape (bodies, collisions, 3), with 2 bodies for a pair and 1 for a sphere on a
    surface. `lever_arms` point from the centers to the contact point. `masses` has a last axis
    of length 1.
    """

    lever_arms: Floats
    velocities: Floats
    spins: Floats
    masses: Floats

    @property
    def radii(self) -> Floats:
        return np.asarray(np.linalg.norm(self.lever_arms, axis=-1, keepdims=True))

    @property
    def inertias(self) -> Floats:
        return INERTIA * self.masses * (2 * self.radii) ** 2

    @property
    def energy(self) -> Floats:
        """The kinetic energy, including rotation, of each collision."""
        return np.asarray(
            (self.masses * self.velocities**2 + self.inertias * self.spins**2).sum(axis=(0, 2)) / 2
        )

    @property
    def angular_momenta(self) -> Floats:
        """The angular momentum of each sphere about the contact point, which is conserved."""
        return self.inertias * self.spins - self.masses * np.cross(self.lever_arms, self.velocities)

    def compute_approach_and_slip(self) -> tuple[Floats, Floats]:
        """Return the normal speed, shape (n, 1), and the slip velocity, (n, 3), at contact."""
        surface_velocities = self.velocities + np.cross(self.spins, self.lever_arms)
        relative_velocity = surface_velocities[0] - surface_velocities[1:].sum(axis=0)
        normal = self.lever_arms[0] / self.radii[0]
        approach = np.vecdot(relative_velocity, normal)[:, None]
        return approach, relative_velocity - approach * normal


def _generate_collisions(
    rng: np.random.Generator, box: VibratedBox, directions: Floats
) -> _CollisionBatch:
    """Return approaching bodies with random velocities and contact points along `directions`."""
    spheres, shape = create_sphere_properties(resolve_parameters(box)), (len(directions), -1, 1)
    normals = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    lever_arms, masses = (
        spheres.diameters.reshape(shape) / 2 * normals,
        spheres.masses.reshape(shape),
    )
    velocities, spins = rng.normal(size=(2, *lever_arms.shape))
    approach, _ = _CollisionBatch(lever_arms, velocities, spins, masses).compute_approach_and_slip()
    velocities[0] += (abs(approach) + MIN_APPROACH_SPEED - approach) * normals[0]
    return _CollisionBatch(lever_arms, velocities, spins, masses)


def _simulate_collisions(
    box: VibratedBox, before: _CollisionBatch, contact_points: Floats
) -> _CollisionBatch:
    """Run one cycle that has the contacts at its midpoint, and return the states after it."""
    positions = contact_points - before.lever_arms - before.velocities * np.pi / OMEGA
    start = State(
        positions.reshape(-1, 3), before.velocities.reshape(-1, 3), before.spins.reshape(-1, 3)
    )
    simulation = Simulation(box, start)
    simulation.run(1)
    end, shape = simulation.state, before.lever_arms.shape
    return replace(before, velocities=end.velocities.reshape(shape), spins=end.spins.reshape(shape))


def _compute_residuals(
    before: _CollisionBatch, after: _CollisionBatch, coefficients: Floats, exponent: float
) -> dict[str, Floats]:
    """Return the residual of each conservation law and of the collision rule, by name."""
    restitution, friction, tangential_restitution = coefficients
    (approach, slip), (new_approach, new_slip) = (
        batch.compute_approach_and_slip() for batch in (before, after)
    )
    restitution = restitution ** (approach**exponent)
    slip_speed = np.linalg.norm(slip, axis=1, keepdims=True)
    # Walton's rule as a tangential restitution: a formulation independent of the engine's.
    sliding_restitution = 3.5 * friction * (1 + restitution) * approach / slip_speed - 1
    return {
        "change of angular momentum": after.angular_momenta - before.angular_momenta,
        "gain of energy": (after.energy - before.energy).clip(min=0),
        "error in the rebound": new_approach + restitution * approach,
        "error in the slip": new_slip
        + np.minimum(sliding_restitution, tangential_restitution) * slip,
    }


def _locate_wall_contacts() -> tuple[Floats, Floats]:
    """Return 2·`SITES_PER_SIDE`² points on the four side walls, and the outward normals."""
    wall, column, row = np.indices((4, SITES_PER_SIDE**2 // 8, 4)).reshape(3, -1)
    normals = np.array([[1.0, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])[wall]
    points = SITES_PER_SIDE * SITE_SPACING / 2 * normals
    points += 3 * (column - column.mean())[:, None] * np.cross(normals, [0, 0, 1])
    points[:, 2] = 2.4 * (row - row.mean())
    return points, normals


def _sample_residuals(rng: np.random.Generator, index: int) -> list[tuple[str, Floats]]:
    """Return the named residuals of collisions with random coefficients.

    Successive values of `index` cover equal spheres and mixtures, with constant e and with e(v).
    """
    pair_coefficients, plate_coefficients, wall_coefficients = rng.uniform([0.05, 0, 0], 1, (3, 3))
    exponent, is_mixture = rng.uniform(0, 0.5) * (index % 2), index % 4 >= 2
    species = tuple(f"{rng.uniform(0.5, 1.1)}:{rng.uniform(0.3, 3)}:0.5" for _ in range(2))
    site_count = SITES_PER_SIDE**2
    box = VibratedBox(
        gamma=0,
        gravity=0,
        omega=OMEGA,
        side=SITES_PER_SIDE * SITE_SPACING,
        height=2 * SITE_SPACING,
        particles=2 * site_count,
        restitution=pair_coefficients[0],
        friction=pair_coefficients[1],
        tangential_restitution=pair_coefficients[2],
        plate_restitution=plate_coefficients[0],
        plate_friction=plate_coefficients[1],
        plate_tangential_restitution=plate_coefficients[2],
        wall_restitution=wall_coefficients[0],
        wall_friction=wall_coefficients[1],
        wall_tangential_restitution=wall_coefficients[2],
        restitution_exponent=exponent,
        least_rebound=1e-6,
        boundary="walls",
        species=species * is_mixture,
        polydispersity=0.05 * is_mixture,
    )
    grid = (np.indices((SITES_PER_SIDE, SITES_PER_SIDE)).reshape(2, -1).T + 0.5) * SITE_SPACING
    sites = np.pad(grid - SITES_PER_SIDE * SITE_SPACING / 2, ((0, 0), (0, 1)))

    normals = rng.normal(size=(site_count, 3))
    pairs_before = _generate_collisions(rng, box, np.array([normals, -normals]))
    pairs_after = _simulate_collisions(box, pairs_before, sites)
    plate_normals = np.repeat([[0, 0, -1.0], [0, 0, 1.0]], site_count, axis=0)
    plates_before = _generate_collisions(rng, box, plate_normals[None])
    plates_after = _simulate_collisions(
        box, plates_before, np.tile(sites, (2, 1)) + SITE_SPACING * plate_normals
    )
    wall_points, wall_normals = _locate_wall_contacts()
    walls_before = _generate_collisions(rng, box, wall_normals[None])
    walls_after = _simulate_collisions(box, walls_before, wall_points)
    impulses = pairs_before.masses * (pairs_after.velocities - pairs_before.velocities)
    return [
        ("change of momentum", impulses.sum(axis=0)),
        *_compute_residuals(walls_before, walls_after, wall_coefficients, exponent).items(),
        *_compute_residuals(pairs_before, pairs_after, pair_coefficients, exponent).items(),
        *_compute_residuals(plates_before, plates_after, plate_coefficients, exponent).items(),
    ]


def check_single_collisions(length_factor: int) -> list[Check]:
    """Check the conservation laws and Walton's collision rule on random collisions.

    Parameters
    ----------
    length_factor
        `10 * length_factor` random sets of contact coefficients are tested.

    Returns
    -------
    list of Check
        The largest residual of momentum, angular momentum, energy, rebound and slip.
    """
    rng = np.random.default_rng(0)
    max_residuals: dict[str, list[float]] = {}
    for name, residuals in (*_sample_residuals(rng, index) for index in range(10 * length_factor)):
        max_residuals.setdefault(name, []).append(abs(residuals).max())
    return [
        check_residuals(f"One collision: {name}", values) for name, values in max_residuals.items()
    ]
