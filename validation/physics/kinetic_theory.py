"""Checks of frictionless spheres without gravity against kinetic theory, for disks and a slit."""

import math
from dataclasses import replace

import numpy as np

from quasi2d.analysis.statistics import Estimate
from quasi2d.core.arrays import Floats
from quasi2d.simulate import Simulation, State, VibratedBox
from quasi2d.validation.physics.sampling import (
    BLOCK_COUNT,
    check_mean,
    compute_temperatures,
    estimate_block_mean,
    extrapolate_to_zero,
    sample_cycles,
)
from quasi2d.validation.result import Check

DISK_DENSITY, DISK_COMPRESSIBILITY = 0.4, 2.1514
"""Z = P/(nT) of hard disks at this n·d², from Kolafa and Rottner's equation of state."""

SLIT_HEIGHT, SLIT_DENSITY, SLIT_DENSITY_RATIO = 1.875, 0.05, 3
SLIT_CURVATURE_ERROR = 0.002
"""Relative error of extrapolating n/(Z − 1) linearly: twice its value for hard disks."""

PROFILE_HEIGHT, PROFILE_DENSITY = 1.98, 0.07

INELASTICITY, INELASTICITY_RATIO = 0.006, 3


def _create_elastic_box(
    particle_count: int, density: float, height: float, period: float
) -> VibratedBox:
    """Return a static, elastic, frictionless box without gravity, whose cycle lasts `period`."""
    return VibratedBox(
        gamma=0,
        gravity=0,
        omega=math.tau / period,
        particles=particle_count,
        side=math.sqrt(particle_count / density),
        height=height,
        restitution=1,
        friction=0,
    )


def _create_equilibrated_disks(
    particle_count: int, period: float
) -> tuple[VibratedBox, Simulation]:
    """Return a box and a simulation of hard disks: spheres that stay in the mid-plane."""
    box = _create_elastic_box(particle_count, DISK_DENSITY, 1.0001, period)
    state = Simulation(box).state
    in_plane_mask = np.array([1, 1, 0])
    simulation = Simulation(
        box, State(state.positions * in_plane_mask, state.velocities * in_plane_mask, state.spins)
    )
    simulation.run(round(200 / period))
    return box, simulation


def _compute_enskog_frequency(temperature: float) -> float:
    """Return Enskog's collision frequency per disk, 4(Z − 1)√(T/π)."""
    return 4 * (DISK_COMPRESSIBILITY - 1) * math.sqrt(temperature / math.pi)


def _compute_horizontal_temperature(simulation: Simulation) -> float:
    """Return the current horizontal temperature of `simulation`."""
    return compute_temperatures(simulation.state)[0]


def check_hard_disks(length_factor: int) -> list[Check]:
    """Check the pressure and the collision frequency in the hard-disk limit H → d.

    Parameters
    ----------
    length_factor
        The run has `128 * length_factor` samples.

    Returns
    -------
    list of Check
        Z = P/(nT), and the collision frequency divided by Enskog's.
    """
    particle_count, period = 4000, 10.0
    _, simulation = _create_equilibrated_disks(particle_count, period)
    temperature = _compute_horizontal_temperature(simulation)
    total_names = ["lateral_virial", "pair_collisions"]
    totals = sample_cycles(
        simulation,
        4 * BLOCK_COUNT * length_factor,
        lambda run: [run.totals[key] for key in total_names],
    )
    virial, collisions = np.diff(totals, axis=0).T / (particle_count * period)
    compressibility = estimate_block_mean(virial / (2 * temperature))
    rate = estimate_block_mean(2 * collisions / _compute_enskog_frequency(temperature))
    return [
        check_mean(
            "Hard disks: Z at n·d² = 0.4", compressibility, DISK_COMPRESSIBILITY, 1 / particle_count
        ),
        check_mean("Hard disks: collision rate over Enskog's", rate, 1, 1 / particle_count),
    ]


def _estimate_inverse_virial(density: float, cycle_count: int) -> Estimate:
    """Estimate n/(Z − 1) in the slit, which is nearly linear in n and tends to 1/B₂."""
    particle_count, period = 2000, 0.2 / density
    simulation = Simulation(_create_elastic_box(particle_count, density, SLIT_HEIGHT, period))
    simulation.run(100)
    virial, horizontal, vertical = sample_cycles(
        simulation,
        cycle_count,
        lambda run: [run.totals["lateral_virial"], *compute_temperatures(run.state)],
    ).T
    # Subtracting the instantaneous kinetic term, instead of its mean, removes most of the noise.
    collisional_virial = np.diff(virial) / (particle_count * period) - (
        horizontal[1:] + horizontal[:-1]
    )
    temperature = (2 * horizontal[0] + vertical[0]) / 3
    excess = estimate_block_mean(collisional_virial / (2 * temperature))
    return Estimate.from_error(density / excess.value, density * excess.error / excess.value**2)


def check_slit_virial(length_factor: int) -> list[Check]:
    """Check the second virial coefficient of the lateral pressure between elastic plates.

    The exact value is B₂ = (π/2)[1 − (H − 1)²/6].

    Parameters
    ----------
    length_factor
        Each run has `1000 * length_factor` samples.

    Returns
    -------
    list of Check
        B₂, extrapolated from two densities.
    """
    near, far = (
        _estimate_inverse_virial(SLIT_DENSITY * factor, 1000 * length_factor)
        for factor in (1, SLIT_DENSITY_RATIO)
    )
    inverse = extrapolate_to_zero(near, far, SLIT_DENSITY_RATIO)
    measured = Estimate.from_error(1 / inverse.value, inverse.error / inverse.value**2)
    expected = math.pi / 2 * (1 - (SLIT_HEIGHT - 1) ** 2 / 6)
    return [
        check_mean(f"Slit: B₂ at H = {SLIT_HEIGHT} d", measured, expected, SLIT_CURVATURE_ERROR)
    ]


def check_slit_profile(length_factor: int) -> list[Check]:
    """Check the density profile n(z) ∝ exp(c·z²) between elastic plates, with c = πn to order n.

    Parameters
    ----------
    length_factor
        The run has `1000 * length_factor` samples.

    Returns
    -------
    list of Check
        c/(πn), from ⟨z²⟩ = h²/3 + c·4h⁴/45 with h = (H − 1)/2.
    """
    density, half_range = PROFILE_DENSITY, (PROFILE_HEIGHT - 1) / 2
    simulation = Simulation(_create_elastic_box(2000, density, PROFILE_HEIGHT, period=2.0))
    simulation.run(50)
    squares = sample_cycles(
        simulation, 1000 * length_factor, lambda run: np.mean(run.state.positions[:, 2] ** 2)
    )
    curvatures = (squares - half_range**2 / 3) / (4 * half_range**4 / 45)
    ratio = estimate_block_mean(curvatures / (math.pi * density))
    # The pair correlation at contact, 1 + 1.2·n for hard disks, multiplies c.
    return [check_mean("Slit: curvature of the density profile over πn", ratio, 1, 1.5 * density)]


def _measure_cooling_slopes(box: VibratedBox, start: State, cycle_count: int) -> Floats:
    """Return the slope of (T₀/T)^((1 + p)/2) against time, over the theory's, in two stages."""
    simulation = Simulation(box, start)
    temperatures = [_compute_horizontal_temperature(simulation)]
    for _ in range(2):
        simulation.run(cycle_count)
        temperatures.append(_compute_horizontal_temperature(simulation))
    parameters = simulation.parameters
    exponent, temperature = parameters.restitution_exponent, temperatures[0]
    # The Maxwellian average of v^p over collisions, weighted by their energy loss.
    speed_factor = (4 * temperature) ** (exponent / 2) * math.gamma(2 + exponent / 2)
    loss_per_collision = (1 - parameters.restitution**2) / 2 * speed_factor
    power = (1 + exponent) / 2
    expected_slope = power * loss_per_collision * _compute_enskog_frequency(temperature)
    linearized = (temperature / np.array(temperatures)) ** power
    return np.asarray(np.diff(linearized) / (cycle_count * parameters.period * expected_slope))


def check_free_cooling(length_factor: int) -> list[Check]:
    """Check Haff's law, T = T₀/(1 + t/t₀)², with t₀ from Enskog's frequency, down to about T₀/4.

    Enskog's theory omits correlations of order 1 − e, so two restitutions are extrapolated to 1.

    Parameters
    ----------
    length_factor
        Each restitution has `32 * length_factor` cooling runs.

    Returns
    -------
    list of Check
        The cooling rate divided by Haff's, in the early and the late stage.
    """
    return _check_cooling(length_factor, 0.0, "Free cooling, {}: rate over Haff's")


def check_viscoelastic_cooling(length_factor: int) -> list[Check]:
    """Check T = T₀/(1 + t/τ)^(5/3) for e(v) with p = 1/5, as `check_free_cooling` does for p = 0.

    Parameters
    ----------
    length_factor
        Each restitution has `32 * length_factor` cooling runs.

    Returns
    -------
    list of Check
        The cooling rate divided by kinetic theory's, in the early and the late stage.
    """
    return _check_cooling(length_factor, 0.2, "Cooling with e(v), {}: rate over the 5/3 law's")


def _check_cooling(length_factor: int, exponent: float, name_template: str) -> list[Check]:
    """Check both stages of the cooling with a `restitution_exponent` of `exponent`."""
    particle_count = 1000
    elastic_box, equilibrium = _create_equilibrated_disks(particle_count, period=20.0)

    def estimate_stage_rates(inelasticity: float, cycle_count: int) -> list[Estimate]:
        """Return the mean cooling slope of each stage at restitution 1 − `inelasticity`."""
        box = replace(
            elastic_box,
            restitution=1 - inelasticity,
            restitution_exponent=exponent,
            least_rebound=1e-6,
        )
        slopes = []
        for _ in range(BLOCK_COUNT * length_factor):
            equilibrium.run(1)
            slopes.append(_measure_cooling_slopes(box, equilibrium.state, cycle_count))
        return [estimate_block_mean(series) for series in np.transpose(slopes)]

    near = estimate_stage_rates(INELASTICITY, 2 * INELASTICITY_RATIO)
    far = estimate_stage_rates(INELASTICITY * INELASTICITY_RATIO, 2)
    rates = (extrapolate_to_zero(*pair, INELASTICITY_RATIO) for pair in zip(near, far, strict=True))
    return [
        check_mean(name_template.format(stage), rate, 1, 1 / particle_count)
        for stage, rate in zip(("early", "late"), rates, strict=True)
    ]
