"""Checks of a dilute elastic gas under gravity: the Maxwell and barometric distributions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.simulate import Simulation, State, VibratedBox
from quasi2d.simulate.model.species import UNIT_SPECIES, Species, format_species
from quasi2d.validation.physics.sampling import (
    check_mean,
    compute_temperatures,
    estimate_block_mean,
    sample_cycles,
)
from quasi2d.validation.result import Check

PARTICLE_COUNT, SIDE, HEIGHT = 500, 100.0, 3.0
DENSITY = PARTICLE_COUNT / SIDE**2
SLICE_COUNT = 4
WARMUP_CYCLES = 60
MIXTURE = (Species(1.0, 0.7, 0.5), Species(0.6, 2.0, 0.5))


def _predict_slice_fractions(temperature: float, species: Sequence[Species]) -> Floats:
    """Return the fraction of centers in each slice of their range, shape (species, slices).

    The profiles are exact to first order in the density.
    """
    grid_size = 100 * SLICE_COUNT
    diameters, masses, abundances = np.repeat(species, grid_size, axis=0).T
    grid = np.tile((np.arange(grid_size) + 0.5) / grid_size - 0.5, len(species))
    heights = grid * (HEIGHT - diameters)
    contact_distances = (diameters[:, None] + diameters) / 2
    excluded_area = np.pi * (contact_distances**2 - (heights[:, None] - heights) ** 2).clip(min=0)
    fractions = np.zeros((len(species), grid_size))
    for _ in range(10):
        exclusion = DENSITY * excluded_area @ (abundances * fractions.ravel())
        fractions = np.exp(-masses * heights / temperature - exclusion).reshape(fractions.shape)
        fractions /= fractions.sum(axis=1, keepdims=True)
    return np.asarray(fractions.reshape(len(species), SLICE_COUNT, -1).sum(axis=2))


def _measure_observables(simulation: Simulation) -> list[float]:
    """Return T, the vertical temperature over T, ⟨v⁴⟩/T² and the fraction in each slice."""
    state = simulation.state
    horizontal, vertical = compute_temperatures(state)
    temperature = (2 * horizontal + vertical) / 3
    kurtosis = np.mean(np.square(state.velocities**2)) / temperature**2
    max_height = (HEIGHT - 1) / 2
    counts, _ = np.histogram(state.positions[:, 2], SLICE_COUNT, (-max_height, max_height))
    return [temperature, vertical / temperature, kurtosis, *(counts / PARTICLE_COUNT)]


def _create_nonequilibrium_state(state: State) -> State:
    """Return `state` with horizontal velocities of equal magnitude."""
    horizontal = state.velocities * [1, 1, 0]
    speeds = np.linalg.norm(horizontal, axis=1, keepdims=True)
    return replace(state, velocities=1.5 * horizontal / speeds)


def _equilibrate_gas(species: Sequence[Species] = ()) -> Simulation:
    """Return an elastic gas that has relaxed from equal horizontal speeds."""
    # With omega=1, samples are about a mean free time apart. Walls leave only energy conserved.
    box = VibratedBox(
        gamma=0,
        omega=1,
        particles=PARTICLE_COUNT,
        side=SIDE,
        height=HEIGHT,
        boundary="walls",
        restitution=1,
        friction=0,
        species=tuple(format_species(species).split()),
    )
    simulation = Simulation(box, _create_nonequilibrium_state(Simulation(box).state))
    simulation.run(WARMUP_CYCLES)
    return simulation


def check_thermal_equilibrium(length_factor: int) -> list[Check]:
    """Check equipartition, the fourth moment of the velocities and the density profile.

    At fixed energy with f degrees of freedom, a velocity component has ⟨v⁴⟩/⟨v²⟩² = 3f/(f + 2).

    Parameters
    ----------
    length_factor
        The run has `1000 * length_factor` samples.

    Returns
    -------
    list of Check
        Equipartition, the fourth moment, and the fraction of spheres in each horizontal slice.
    """
    simulation = _equilibrate_gas()
    temperature, vertical, kurtosis, *fractions = sample_cycles(
        simulation, 1000 * length_factor, _measure_observables
    ).T
    degrees_of_freedom = 3 * PARTICLE_COUNT
    # The theory omits the microcanonical correction and three-body terms.
    theory_error = 1 / PARTICLE_COUNT + DENSITY**2
    return [
        check_mean(
            "Equipartition: vertical over mean temperature", estimate_block_mean(vertical), 1
        ),
        check_mean(
            "Maxwell: ⟨v⁴⟩/⟨v²⟩²",
            estimate_block_mean(kurtosis),
            3 * degrees_of_freedom / (degrees_of_freedom + 2),
        ),
        *(
            check_mean(
                f"Barometric law: share in slice {number} of {SLICE_COUNT}",
                estimate_block_mean(fraction),
                expected,
                theory_error,
            )
            for number, (fraction, expected) in enumerate(
                zip(
                    fractions,
                    _predict_slice_fractions(temperature.mean(), [UNIT_SPECIES])[0],
                    strict=True,
                ),
                start=1,
            )
        ),
    ]


def _measure_species(simulation: Simulation) -> Floats:
    """Return the temperature and the fraction in the lowest slice, shape (2, species)."""
    state, spheres = simulation.state, simulation.spheres
    temperatures = spheres.masses * np.mean(state.velocities**2, axis=1)
    is_lowest = state.positions[:, 2] / (HEIGHT - spheres.diameters) < 1 / SLICE_COUNT - 0.5
    sums = [np.bincount(spheres.types, values) for values in (temperatures, is_lowest)]
    return np.asarray(sums / np.bincount(spheres.types))


def check_mixture_equilibrium(length_factor: int) -> list[Check]:
    """Check that two elastic species reach one temperature, and their own barometric profiles.

    Parameters
    ----------
    length_factor
        The run has `1000 * length_factor` samples.

    Returns
    -------
    list of Check
        The relative temperature difference, and each species' fraction in the lowest slice.
    """
    samples = sample_cycles(_equilibrate_gas(MIXTURE), 1000 * length_factor, _measure_species)
    temperatures, fractions = samples.transpose(1, 2, 0)
    temperature = temperatures.mean()
    expected_fractions = _predict_slice_fractions(temperature, MIXTURE)[:, 0]
    difference = estimate_block_mean((temperatures[1] - temperatures[0]) / temperature)
    return [
        check_mean("Elastic mixture: relative temperature difference", difference, 0),
        *(
            check_mean(
                f"Elastic mixture: fraction of species {name} in the lowest slice",
                estimate_block_mean(series),
                expected,
                1 / PARTICLE_COUNT + DENSITY**2,
            )
            for name, series, expected in zip("AB", fractions, expected_fractions, strict=True)
        ),
    ]
