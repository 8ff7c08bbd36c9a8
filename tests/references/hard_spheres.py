"""A brute-force implementation of the vibrated box, independent of the engines.

All quantities are in the laboratory frame. All spheres move at every event, and all pairs are
tested with all their periodic images.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import KDTree

from quasi2d.simulate.model.spheres import create_sphere_properties
from quasi2d.simulate.model.state import State

INERTIA = 0.1
UP = np.array([0.0, 0.0, 1.0])


class Collision(NamedTuple):
    time: float
    kind: str
    spheres: tuple[int, ...]


def compute_walton_impulse(box, prefix, reduced_mass, normal, contact_velocity):
    """Return the impulse on the body that `normal` points into."""
    names = "restitution", "friction", "tangential_restitution"
    restitution, friction, tangential_restitution = (getattr(box, prefix + name) for name in names)
    approach = -contact_velocity @ normal
    restitution **= abs(approach) ** box.restitution_exponent
    normal_impulse = reduced_mass * (approach + max(restitution * approach, box.least_rebound))
    slip = contact_velocity + approach * normal
    speed = math.hypot(*slip)
    if speed == 0:
        return normal_impulse * normal
    sticking_impulse = 2 / 7 * (1 + tangential_restitution) * reduced_mass * speed
    return normal_impulse * normal - min(friction * normal_impulse, sticking_impulse) * slip / speed


def find_root(function, low, high):
    return brentq(function, low, high, xtol=1e-16, rtol=1e-15)


def find_first_crossing(gap, slope, edges):
    """Return the first downward zero crossing of `gap`. `slope` is monotonic between `edges`."""
    for low, high in itertools.pairwise(edges):
        extrema = [find_root(slope, low, high)] if slope(low) * slope(high) < 0 else []
        for start, end in itertools.pairwise([low, *extrema, high]):
            if slope((start + end) / 2) < 0 and gap(end) < 0:
                return find_root(gap, start, end) if gap(start) > 0 else start
    return math.inf


class BruteForceSimulation:
    def __init__(self, parameters, state):
        self.box = box = parameters
        self.amplitude = box.gamma / box.omega**2
        self.time = 0.0
        spheres = create_sphere_properties(parameters)
        self.radii, self.masses = spheres.diameters / 2, spheres.masses
        self.crossings = state.images.copy()
        self.positions = state.positions + (box.height / 2 + self.amplitude) * UP
        self.velocities, self.spins = state.velocities.copy(), state.spins.copy()
        self.sides = np.array([box.lx, box.ly])
        self.pairs = np.triu_indices(box.particles, 1)
        shifts = (-1, 0, 1) if box.boundary == "periodic" else (0,)
        self.images = np.array([(i * box.lx, j * box.ly, 0) for i in shifts for j in shifts])
        self.plate_contacts = [
            self.predict_plate_contact(sphere) for sphere in range(box.particles)
        ]

    def compute_plate_height(self, time):
        return self.amplitude * math.cos(self.box.omega * time)

    def compute_plate_velocity(self, time):
        return -self.amplitude * self.box.omega * math.sin(self.box.omega * time)

    def predict_plate_contact(self, sphere):
        """Return the time of a sphere's next contact with a plate, and that plate's normal."""
        box, now = self.box, self.time
        z, vz = float(self.positions[sphere, 2]), float(self.velocities[sphere, 2])

        def compute_height(time):
            return (
                z
                + vz * (time - now)
                - box.gravity * (time - now) ** 2 / 2
                - self.compute_plate_height(time)
            )

        def compute_height_rate(time):
            return vz - box.gravity * (time - now) - self.compute_plate_velocity(time)

        # The relative acceleration, Γ cos ωt − g, changes sign at most twice in a cycle.
        inflection = (
            math.acos(box.gravity / box.gamma) / box.omega if box.gamma > box.gravity else 0.0
        )
        edges = [
            now,
            *(time for time in (inflection, box.period - inflection, box.period) if time > now),
        ]
        bottom = find_first_crossing(
            lambda t: compute_height(t) - self.radii[sphere], compute_height_rate, edges
        )
        top = find_first_crossing(
            lambda t: box.height - self.radii[sphere] - compute_height(t),
            lambda t: -compute_height_rate(t),
            edges,
        )
        return (bottom, UP) if bottom < top else (top, -UP)

    def predict_wall_contact(self):
        if self.box.boundary == "periodic":
            return math.inf, None, None
        velocities = self.velocities[:, :2]
        distances = (
            self.sides / 2 - self.radii[:, None] - np.sign(velocities) * self.positions[:, :2]
        )
        with np.errstate(divide="ignore"):
            delays = distances.clip(min=0) / abs(velocities)
        sphere, axis = np.unravel_index(delays.argmin(), delays.shape)
        normal = -np.sign(velocities[sphere, axis]) * np.eye(3)[axis]
        return self.time + delays.min(), int(sphere), normal

    def predict_pair_contact(self):
        first, second = self.pairs
        separation = (self.positions[first] - self.positions[second])[:, None] + self.images
        velocity = (self.velocities[first] - self.velocities[second])[:, None]
        a, b, c = (
            (velocity**2).sum(-1),
            (separation * velocity).sum(-1),
            (separation**2).sum(-1) - (self.radii[first] + self.radii[second])[:, None] ** 2,
        )
        will_collide = (b < 0) & (b * b > a * c)
        if not will_collide.any():
            return math.inf, None, None
        with np.errstate(invalid="ignore", divide="ignore"):
            delays = np.where(will_collide, c.clip(min=0) / (np.sqrt(b * b - a * c) - b), np.inf)
        pair, image = np.unravel_index(delays.argmin(), delays.shape)
        normal = separation[pair, image] + velocity[pair, 0] * delays.min()
        spheres = int(first[pair]), int(second[pair])
        return self.time + delays.min(), spheres, normal / math.hypot(*normal)

    def advance_to(self, time):
        delay, self.time = time - self.time, time
        self.positions += self.velocities * delay - self.box.gravity * delay**2 / 2 * UP
        self.velocities -= self.box.gravity * delay * UP
        if self.box.boundary == "periodic":
            shifts = np.round(self.positions[:, :2] / self.sides).astype(int)
            self.positions[:, :2] -= self.sides * shifts
            self.crossings += shifts

    def compute_surface_velocity(self, sphere, arm):
        return self.velocities[sphere] + np.cross(self.spins[sphere], arm)

    def apply_impulse(self, sphere, arm, impulse):
        self.velocities[sphere] += impulse / self.masses[sphere]
        self.spins[sphere] += np.cross(arm, impulse) / (
            0.4 * self.masses[sphere] * self.radii[sphere] ** 2
        )
        self.plate_contacts[sphere] = self.predict_plate_contact(sphere)

    def collide_pair(self, first, second, normal):
        arm, other_arm = -self.radii[first] * normal, self.radii[second] * normal
        velocity = self.compute_surface_velocity(first, arm)
        velocity -= self.compute_surface_velocity(second, other_arm)
        reduced_mass = 1 / (1 / self.masses[first] + 1 / self.masses[second])
        impulse = compute_walton_impulse(self.box, "", reduced_mass, normal, velocity)
        self.apply_impulse(first, arm, impulse)
        self.apply_impulse(second, other_arm, -impulse)

    def collide_with_box(self, sphere, normal):
        arm, prefix = -self.radii[sphere] * normal, "plate_" if normal[2] else "wall_"
        velocity = self.compute_surface_velocity(sphere, arm)
        velocity -= self.compute_plate_velocity(self.time) * UP
        impulse = compute_walton_impulse(self.box, prefix, self.masses[sphere], normal, velocity)
        self.apply_impulse(sphere, arm, impulse)

    def run_cycle(self):
        """Return the cycle's collisions, and the state at its end."""
        box, collisions = self.box, []
        while self.time < box.period:
            pair_time, pair, pair_normal = self.predict_pair_contact()
            wall_time, wall_sphere, wall_normal = self.predict_wall_contact()
            plate_sphere = min(
                range(box.particles), key=lambda sphere: self.plate_contacts[sphere][0]
            )
            plate_time, plate_normal = self.plate_contacts[plate_sphere]
            # Nine images suffice only while no sphere moves more than a quarter of a side.
            max_time = self.time + self.sides.min() / 4 / max(abs(self.velocities).max(), 1e-9)
            self.advance_to(time := min(pair_time, wall_time, plate_time, max_time, box.period))
            if time == pair_time:
                self.collide_pair(*pair, pair_normal)
                collisions.append(Collision(time, "pair", pair))
            elif time == wall_time:
                self.collide_with_box(wall_sphere, wall_normal)
                collisions.append(Collision(time, "wall", (wall_sphere,)))
            elif time == plate_time:
                self.collide_with_box(plate_sphere, plate_normal)
                collisions.append(Collision(time, "plate", (plate_sphere,)))
        positions = self.positions - (box.height / 2 + self.amplitude) * UP
        return collisions, State(positions, self.velocities, self.spins, self.crossings)


def compute_max_overlap(parameters, positions):
    """Return the largest overlap of a sphere with another, a plate or a wall; inf for NaN."""
    if not np.isfinite(positions).all():
        return math.inf
    sides = np.array([parameters.lx, parameters.ly, parameters.height])
    is_periodic = parameters.boundary == "periodic"
    radii = create_sphere_properties(parameters).diameters / 2
    outside = (abs(positions) + radii[:, None] - sides / 2)[:, 2 if is_periodic else 0 :]
    cell = sides * [1, 1, 3] if is_periodic else 3 * sides
    # The first remainder of a tiny negative coordinate rounds up to the period.
    tree = KDTree(positions % cell % cell, boxsize=cell)
    pairs = tree.sparse_distance_matrix(tree, 2 * radii.max(), output_type="ndarray")
    overlaps = radii[pairs["i"]] + radii[pairs["j"]] - pairs["v"]
    return overlaps[pairs["i"] != pairs["j"]].max(initial=outside.max())
