"""Compare the frictionless driven box with LAMMPS, extrapolated to the hard-sphere limit."""

import math
from dataclasses import replace

import numpy as np

from quasi2d.analysis.statistics import Estimate
from quasi2d.simulate import Simulation, VibratedBox
from quasi2d.validation.physics.lammps import run_lammps
from quasi2d.validation.physics.sampling import (
    check_mean,
    estimate_block_mean,
    extrapolate_to_zero,
)
from quasi2d.validation.result import Check

BOX = VibratedBox(gamma=5, height=1.94, side=8, friction=0)
MIXTURE_BOX = replace(BOX, species=("1:1:0.5", "0.7:0.343:0.5"))
WARMUP_CYCLES = 20
AXES = ("horizontal", "vertical")
STEPS_PER_CONTACT = 12
"""Resolves the energy loss of a collision to about 0.1%."""

SOFT_STEPS_PER_CYCLE, OVERLAP_RATIO = 800, 3
"""Time steps per cycle of the softer spheres, and their overlap relative to the harder ones."""


def _estimate_lammps_temperatures(
    box: VibratedBox, steps_per_cycle: int, cycle_count: int
) -> list[Estimate]:
    """Return the mean horizontal and vertical temperature of each species in a LAMMPS run."""
    run = run_lammps(box, WARMUP_CYCLES + cycle_count, steps_per_cycle, STEPS_PER_CONTACT)
    return [
        estimate_block_mean(series[WARMUP_CYCLES:])
        for series in np.concatenate(run.species_temperatures)
    ]


def check_lammps_temperatures(length_factor: int) -> list[Check]:
    """Check the engine's temperatures against those of LAMMPS, extrapolated to zero overlap.

    Parameters
    ----------
    length_factor
        Each LAMMPS run has `480 * length_factor` cycles, and the engine's 5 times as many.

    Returns
    -------
    list of Check
        The horizontal and the vertical temperature.

    Raises
    ------
    Quasi2DError
        If LAMMPS is not installed or does not finish.
    """
    names = {f"{axis}_temperature": f"LAMMPS: {axis} temperature" for axis in AXES}
    return _compare_temperatures(BOX, names, length_factor)


def check_lammps_mixture(length_factor: int) -> list[Check]:
    """Check the temperatures of each species of a mixture, as `check_lammps_temperatures` does."""
    names = {
        f"{axis}_temperature_{species}": f"LAMMPS, mixture: {axis} temperature of species {species}"
        for species in "AB"
        for axis in AXES
    }
    return _compare_temperatures(MIXTURE_BOX, names, length_factor)


def _compare_temperatures(
    box: VibratedBox, names: dict[str, str], length_factor: int
) -> list[Check]:
    """Return a check per item of `names`, which maps logged temperatures to check names."""
    cycle_count = 480 * length_factor
    hard = _estimate_lammps_temperatures(box, SOFT_STEPS_PER_CYCLE * OVERLAP_RATIO, cycle_count)
    soft = _estimate_lammps_temperatures(box, SOFT_STEPS_PER_CYCLE, cycle_count)
    simulation = Simulation(box)
    simulation.run(WARMUP_CYCLES)
    logs = [frame.log for frame in simulation.frames(5 * cycle_count, cycles_per_frame=1)]
    engine_series = [[log[key] for log in logs] for key in names]
    checks = []
    for name, near, far, series in zip(names.values(), hard, soft, engine_series, strict=True):
        lammps_mean, engine_mean = (
            extrapolate_to_zero(near, far, OVERLAP_RATIO),
            estimate_block_mean(series),
        )
        compared = Estimate.from_error(
            engine_mean.value, math.hypot(engine_mean.error, lammps_mean.error)
        )
        check = check_mean(name, compared, lammps_mean.value)
        basis_suffix = f"; extrapolated from {far.value:.4f} and {near.value:.4f}"
        checks.append(replace(check, basis=check.basis + basis_suffix))
    return checks
