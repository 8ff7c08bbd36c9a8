"""One sphere on the vibrating plate: the range of Γ in which the period-1 orbit is stable."""

import math

import numpy as np
from scipy.optimize import bisect

from quasi2d.core.arrays import Floats
from quasi2d.simulate import Simulation, State, VibratedBox
from quasi2d.validation.physics.sampling import (
    ROUND_OFF_TOLERANCE,
    sample_cycles,
    suppress_collapse_warning,
)
from quasi2d.validation.result import Check

RESTITUTION, OMEGA, HEIGHT = 0.5, 6.0, 3.0
ONSET_GAMMA = math.pi * (1 - RESTITUTION) / (1 + RESTITUTION)
DOUBLING_GAMMA = math.hypot(ONSET_GAMMA, 2 * (1 + RESTITUTION**2) / (1 + RESTITUTION) ** 2)
VELOCITY_PERTURBATION = 1e-7
BISECTION_TOLERANCE = 1e-5
TRANSIENT_CYCLES = 40
"""Cycles in which the faster mode of the perturbation decays."""


@suppress_collapse_warning()
def _simulate_orbit(gamma: float, cycle_count: int) -> Floats:
    """Return the height and vertical velocity at each cycle, shape (`cycle_count` + 1, 2).

    The sphere starts on the period-1 orbit, or below `ONSET_GAMMA` on its limit, and its velocity
    is perturbed by `VELOCITY_PERTURBATION`.
    """
    phase = math.asin(min(ONSET_GAMMA / gamma, 1))
    takeoff_speed, flight_time = math.pi / OMEGA, phase / OMEGA
    takeoff_height = gamma / OMEGA**2 * (math.cos(phase) - 1) - (HEIGHT - 1) / 2
    position = [0, 0, takeoff_height + takeoff_speed * flight_time - flight_time**2 / 2]
    velocity = [0, 0, takeoff_speed - flight_time + VELOCITY_PERTURBATION]
    box = VibratedBox(
        gamma=gamma, omega=OMEGA, particles=1, side=3, height=HEIGHT, restitution=RESTITUTION
    )
    simulation = Simulation(
        box, State(np.array([position]), np.array([velocity]), np.zeros((1, 3)))
    )
    return sample_cycles(
        simulation, cycle_count, lambda run: [run.state.positions[0, 2], run.state.velocities[0, 2]]
    )


def _classify_stability(gamma: float) -> float:
    """Return 1 if the sphere converges to the period-1 orbit at `gamma`, otherwise −1."""
    orbit = _simulate_orbit(gamma, 2 * TRANSIENT_CYCLES)
    step_distances = np.linalg.norm(np.diff(orbit, axis=0), axis=1)
    # A sphere at rest on the plate is periodic too, but far from the period-1 orbit.
    is_near_orbit = abs(orbit[-1, 1] - orbit[0, 1]) < 0.1
    is_converging = step_distances[-1] < max(
        step_distances[TRANSIENT_CYCLES - 1], ROUND_OFF_TOLERANCE
    )
    return 1 if is_near_orbit and is_converging else -1


def _check_stability_boundary(name: str, expected: float, unstable_gamma: float) -> Check:
    """Bisect between `unstable_gamma` and a stable Γ, and compare the boundary with `expected`."""
    stable_gamma = (ONSET_GAMMA + DOUBLING_GAMMA) / 2
    is_bracketed = _classify_stability(stable_gamma) > _classify_stability(unstable_gamma)
    boundary = (
        bisect(_classify_stability, stable_gamma, unstable_gamma, xtol=BISECTION_TOLERANCE)
        if is_bracketed
        else math.nan
    )
    basis = f"{expected:.5f} ± the last interval of the bisection"
    return Check(
        name, boundary, expected - BISECTION_TOLERANCE, expected + BISECTION_TOLERANCE, basis
    )


def check_bouncing_sphere(length_factor: int) -> list[Check]:
    """Check the stability range of the period-1 orbit, and the period doubling above it.

    For restitution e, the orbit exists from Γ₁ = π(1 − e)/(1 + e), and it is stable up to
    Γ₂ = √(Γ₁² + 4(1 + e²)²/(1 + e)⁴).

    Parameters
    ----------
    length_factor
        The period is measured after `1000 * length_factor` cycles.

    Returns
    -------
    list of Check
        Γ₁, Γ₂ and the period at 1.02 Γ₂.
    """
    orbit = _simulate_orbit(1.02 * DOUBLING_GAMMA, 1000 * length_factor)
    is_recurrence = np.linalg.norm(orbit[-1] - orbit[-2::-1], axis=1) < ROUND_OFF_TOLERANCE
    period = is_recurrence.argmax() + 1 if is_recurrence.any() else math.inf
    return [
        _check_stability_boundary(
            "Bouncing sphere: Γ at the onset of period 1", ONSET_GAMMA, unstable_gamma=0.9
        ),
        _check_stability_boundary(
            "Bouncing sphere: Γ at period doubling", DOUBLING_GAMMA, unstable_gamma=1.6
        ),
        Check("Bouncing sphere: period 2% above that Γ", float(period), 2, 2, "exact"),
    ]
