"""The geometry of a collision, and its effect on a sphere of any diameter and mass."""

import math
from typing import NamedTuple

from quasi2d.runtime.jit import compile_fused, compile_inline
from quasi2d.simulate.engines.physics.contact_law import (
    INERTIA,
    RADIUS,
    ContactCoefficients,
    ContactResult,
    compute_contact_impulse,
)
from quasi2d.simulate.engines.physics.domain import Domain, wrap_displacement
from quasi2d.simulate.engines.physics.plates import Drive, compute_box_motion
from quasi2d.simulate.engines.physics.vectors import (
    Vector,
    combine_vectors,
    compute_cross_product,
    compute_dot_product,
    scale_vector,
    subtract_vectors,
)

PLATE_AXIS = 2
"""The axis of the plates' normal. Those of the side walls are 0 and 1."""


class Sphere(NamedTuple):
    """A sphere in the freely falling frame, where it is at `position` + t·`velocity`."""

    position: Vector
    velocity: Vector
    spin: Vector
    diameter: float
    mass: float


class Collision(NamedTuple):
    """A resolved collision, seen from the sphere that receives `contact.impulse`."""

    normal: Vector
    """Unit vector from the contact point to the center of the sphere."""
    contact: ContactResult
    injected_energy: float
    """The work of a plate or a wall."""
    virial: float
    """Impulse · separation of a pair, in the plane."""


@compile_fused
def resolve_pair_collision(
    coefficients: ContactCoefficients, domain: Domain, a: Sphere, b: Sphere, now: float
) -> Collision:
    """Return the collision of `a` with `b`, which touch at `now`. `b` gets the opposite impulse."""
    velocity = subtract_vectors(a.velocity, b.velocity)
    dx, dy, dz = combine_vectors(1.0, subtract_vectors(a.position, b.position), now, velocity)
    dx = wrap_displacement(dx, domain.lx, domain.inverse_period_x)
    dy = wrap_displacement(dy, domain.ly, domain.inverse_period_y)
    distance = 0.5 * (a.diameter + b.diameter)
    direction = scale_vector(1 / distance, (dx, dy, dz))
    # The length of `direction` is 1 to round-off, so one Newton step normalizes it.
    normal = scale_vector(1.5 - 0.5 * compute_dot_product(direction, direction), direction)
    spin = combine_vectors(a.diameter, a.spin, b.diameter, b.spin)
    reduced_mass = a.mass * b.mass / (a.mass + b.mass)
    contact = compute_contact_impulse(coefficients, reduced_mass, normal, velocity, spin)
    impulse = contact.impulse
    virial = distance * (impulse[0] * normal[0] + impulse[1] * normal[1])
    return Collision(normal, contact, 0.0, virial)


@compile_fused
def resolve_surface_collision(
    coefficients: ContactCoefficients, drive: Drive, sphere: Sphere, axis: int, now: float
) -> Collision:
    """Return the collision with the plate or wall normal to `axis`. Walls move with the plates."""
    box_z, box_vz = compute_box_motion(drive, now)
    (vx, vy, vz), fall_speed = sphere.velocity, drive.gravity * now
    if axis == PLATE_AXIS:
        depth = box_z - sphere.position[2] - (vz - 0.5 * fall_speed) * now
        normal = (0.0, 0.0, math.copysign(1.0, depth))
    elif axis == 0:
        normal = (math.copysign(1.0, -vx), 0.0, 0.0)
    else:
        normal = (0.0, math.copysign(1.0, -vy), 0.0)
    velocity = (vx, vy, vz - fall_speed - box_vz)
    spin = scale_vector(sphere.diameter, sphere.spin)
    contact = compute_contact_impulse(coefficients, sphere.mass, normal, velocity, spin)
    return Collision(normal, contact, contact.impulse[2] * box_vz, 0.0)


@compile_fused
def apply_impulse(sphere: Sphere, sign: float, collision: Collision, now: float) -> Sphere:
    """Return `sphere` after the impulse times `sign`, with its position at `now` unchanged.

    `sign` is 1 for the first sphere of a pair or a sphere on a surface, and −1 for the second.
    """
    change = scale_vector(sign / sphere.mass, collision.contact.impulse)
    moment = compute_cross_product(collision.contact.impulse, collision.normal)
    spin_per_moment = RADIUS / INERTIA / (sphere.mass * sphere.diameter)
    return Sphere(
        combine_vectors(1.0, sphere.position, -now, change),
        combine_vectors(1.0, sphere.velocity, 1.0, change),
        combine_vectors(1.0, sphere.spin, spin_per_moment, moment),
        sphere.diameter,
        sphere.mass,
    )


@compile_fused
def compute_lateral_energy_change(sphere: Sphere, sign: float, collision: Collision) -> float:
    """Return the change of m·(vx² + vy²) that `apply_impulse` causes."""
    dvx, dvy, _ = scale_vector(sign / sphere.mass, collision.contact.impulse)
    vx, vy, _ = sphere.velocity
    return sphere.mass * (dvx * (2 * vx + dvx) + dvy * (2 * vy + dvy))


@compile_inline
def transform_to_laboratory(
    position: Vector, velocity: Vector, gravity: float, time: float
) -> tuple[Vector, Vector]:
    """Return the unwrapped position and the velocity in the laboratory at `time`."""
    (x, y, z), (vx, vy, vz), fall_speed = position, velocity, gravity * time
    height = z + (vz - 0.5 * fall_speed) * time
    return (x + vx * time, y + vy * time, height), (vx, vy, vz - fall_speed)
