"""The contact law: Walton's normal restitution, Coulomb friction and tangential restitution.

To add or change a contact law:

1. Change `compute_contact_impulse`, which serves pairs, plates and walls in every engine.
2. Add each new coefficient to `ContactCoefficients`, and under the same name to `Apparatus`,
   `Preset` and `ReducedParameters` in `quasi2d.simulate.model`. One that differs between contacts
   also has `plate_NAME` and `wall_NAME` fields, and an entry in `COEFFICIENT_RANGES`.
3. Include it in `ReducedParameters.is_elastic`, which disables the minimum rebound speed.
4. Checkpoints and `sweep.json` store the parameters: add the value of the previous behavior to
   `upgrade_simulation_parameters`, and give each format a migration that calls it.
5. Implement the law independently in `tests/references/hard_spheres.py`.
"""

import math
from typing import NamedTuple

from quasi2d.runtime.jit import compile_fused
from quasi2d.simulate.engines.physics.vectors import (
    Vector,
    combine_vectors,
    compute_cross_product,
    compute_dot_product,
)

RADIUS = 0.5
"""Of a sphere, in its own diameters."""

INERTIA = 0.1
"""Moment of inertia of a solid sphere, in its own mass × diameter²."""

TANGENTIAL_MASS_RATIO = 1 / (1 + RADIUS**2 / INERTIA)
"""Effective mass of a contact in the tangential direction over that in the normal one: 2/7."""


class ContactCoefficients(NamedTuple):
    """Walton's coefficients e, μ and β₀, the minimum rebound speed, and p of e(v) = e^(v^p)."""

    restitution: float
    friction: float
    tangential_restitution: float
    least_rebound: float
    restitution_exponent: float = 0.0


class ContactResult(NamedTuple):
    """The impulse on a sphere, and the terms of the collision's energy balance."""

    impulse: Vector
    dissipated_energy: float
    is_guarded: bool
    """Whether the rebound was raised to `least_rebound`."""
    guard_energy: float
    """The energy that this added. Valid only if `is_guarded`."""


@compile_fused
def compute_restitution(coefficients: ContactCoefficients, approach_speed: float) -> float:
    """Return e(v) = e^(v^p). For p = 1/5, 1 − e(v) grows as for viscoelastic spheres."""
    if coefficients.restitution_exponent == 0:
        return coefficients.restitution
    exponent = math.pow(max(approach_speed, 0.0), coefficients.restitution_exponent)
    return math.pow(coefficients.restitution, exponent)


@compile_fused
def compute_contact_impulse(
    coefficients: ContactCoefficients,
    reduced_mass: float,
    normal: Vector,
    velocity: Vector,
    spin: Vector,
) -> ContactResult:
    """Return the impulse on a sphere, and the energy balance of the collision.

    With approach speed u and slip velocity vt, the normal impulse is
    Jn = m·(u + max(e(u)·u, least_rebound)), and the tangential impulse has the magnitude
    min(μ·Jn, (2/7)(1 + β₀)·m·|vt|).

    Parameters
    ----------
    coefficients
        The coefficients of the two surfaces in contact.
    reduced_mass
        m: m₁m₂/(m₁ + m₂) for a pair, and the sphere's mass for a plate or a wall.
    normal
        Unit vector from the contact point to the center of the sphere.
    velocity
        Velocity of the sphere relative to the other body.
    spin
        Sum over both bodies of the diameter times the angular velocity.
    """
    approach_speed = -compute_dot_product(velocity, normal)
    restitution = compute_restitution(coefficients, approach_speed)
    unguarded_speed = max(restitution * approach_speed, -approach_speed)
    rebound_speed, guard_energy = unguarded_speed, 0.0
    is_guarded = unguarded_speed < coefficients.least_rebound
    if is_guarded:
        rebound_speed = coefficients.least_rebound
        guard_energy = (
            0.5 * reduced_mass * (rebound_speed * rebound_speed - unguarded_speed * unguarded_speed)
        )
    normal_impulse = reduced_mass * (approach_speed + rebound_speed)

    tangential_velocity = combine_vectors(1.0, velocity, approach_speed, normal)
    slip = combine_vectors(1.0, tangential_velocity, RADIUS, compute_cross_product(normal, spin))
    slip_squared = compute_dot_product(slip, slip)
    # `drag` is the tangential impulse per unit slip speed: the smaller of sliding and sticking.
    tangential_mass = TANGENTIAL_MASS_RATIO * reduced_mass
    sliding_drag = coefficients.friction * normal_impulse / math.sqrt(slip_squared + 1e-300)
    drag = min(sliding_drag, tangential_mass * (1 + coefficients.tangential_restitution))
    normal_loss = (
        0.5 * reduced_mass * (approach_speed * approach_speed - unguarded_speed * unguarded_speed)
    )
    friction_loss = drag * slip_squared * (1 - drag * (0.5 / tangential_mass))
    impulse = combine_vectors(normal_impulse, normal, -drag, slip)
    return ContactResult(impulse, normal_loss + friction_loss, is_guarded, guard_energy)
