"""Checks of energy conservation in an elastic box, and of the energy budget in a driven one."""

from dataclasses import replace

import numpy as np

from quasi2d.simulate import Simulation, VibratedBox
from quasi2d.validation.physics.collision_rule import INERTIA
from quasi2d.validation.physics.sampling import (
    check_residuals,
    sample_cycles,
    suppress_collapse_warning,
)
from quasi2d.validation.result import Check


def _compute_energy(simulation: Simulation) -> float:
    """Return the total energy from the state, independently of the engine's logged values."""
    state, parameters = simulation.state, simulation.parameters
    masses, diameters = simulation.spheres.masses, simulation.spheres.diameters[:, None]
    kinetic = np.sum(masses @ (state.velocities**2 + INERTIA * (diameters * state.spins) ** 2)) / 2
    heights = state.positions[:, 2] + parameters.height / 2
    return float(kinetic + parameters.gravity * masses @ heights)


def _compute_energy_balance(simulation: Simulation) -> float:
    """Return the total energy minus the accumulated net input, which must be constant."""
    totals = simulation.totals
    net_input = totals["injected_energy"] + totals["guard_energy"] - totals["dissipated_energy"]
    return _compute_energy(simulation) - net_input


def check_energy_conservation(length_factor: int) -> list[Check]:
    """Check that elastic, frictionless spheres between static plates conserve energy.

    Parameters
    ----------
    length_factor
        The run has `300 * length_factor` cycles.

    Returns
    -------
    list of Check
        The largest relative change of the kinetic plus gravitational energy.
    """
    box = VibratedBox(gamma=0, side=15, restitution=1, friction=0)
    energies = sample_cycles(Simulation(box), 300 * length_factor, _compute_energy)
    return [check_residuals("Elastic box: relative change of energy", energies / energies[0] - 1)]


@suppress_collapse_warning()
def check_energy_budget(length_factor: int) -> list[Check]:
    """Check that the change in energy equals the injected work minus the dissipation.

    The work includes that of the plates and that of the minimum rebound speed.

    Parameters
    ----------
    length_factor
        Each run has `100 * length_factor` cycles.

    Returns
    -------
    list of Check
        The largest relative residual per cycle, in a periodic box, one with walls, and a mixture.
    """
    default_box = VibratedBox(gamma=5, side=15)
    boxes = {
        "default preset": default_box,
        "walls, guard at work": replace(
            default_box, preset="paper", side=6, gamma=2, restitution=0.5, least_rebound=0.02
        ),
        "mixture with e(v)": replace(
            default_box, preset="experiment", side=8, species=("1:1:0.5", "0.5:0.125:0.5")
        ),
    }
    checks = []
    for name, box in boxes.items():
        simulation = Simulation(box)
        balance = sample_cycles(simulation, 100 * length_factor, _compute_energy_balance)
        residuals = np.diff(balance) / _compute_energy(simulation)
        checks.append(
            check_residuals(f"Energy budget of a cycle, {name}: relative residual", residuals)
        )
    return checks
