"""Initial positions of a mixture that is too dense for a lattice of its largest spheres."""

import math

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError
from quasi2d.simulate.model.parameters import ReducedParameters
from quasi2d.simulate.model.spheres import create_sphere_properties
from quasi2d.simulate.model.state import find_close_pairs

MAX_VOLUME_FRACTION = 0.55
INFLATION = 1.01
"""Spheres repel out to this multiple of their contact distance, so that the descent terminates."""

MIN_DISTANCE_RATIO = 1.001
MAX_STEP_COUNT = 1000
STEP_SIZE, MOMENTUM = 0.25, 0.9


def validate_volume_fraction(parameters: ReducedParameters) -> None:
    """Raise `InputError` if the spheres fill more than `MAX_VOLUME_FRACTION` of the box."""
    volume = math.pi / 6 * np.sum(create_sphere_properties(parameters).diameters ** 3)
    fraction = volume / (parameters.lx * parameters.ly * parameters.height)
    if fraction > MAX_VOLUME_FRACTION:
        raise _make_packing_error(
            parameters, f"their volume fraction is {fraction:.3g}, above {MAX_VOLUME_FRACTION}"
        )


def relax_random_positions(parameters: ReducedParameters, rng: np.random.Generator) -> Floats:
    """Return positions without overlap, by gradient descent with momentum from random ones."""
    diameters = create_sphere_properties(parameters).diameters
    sides = np.array([parameters.lx, parameters.ly, parameters.height])
    limits = (sides - diameters[:, None]) / 2 * (1 - 1e-4)
    is_periodic = np.array([True, True, False]) & (parameters.boundary == "periodic")
    limits[:, is_periodic] = sides[is_periodic] / 2
    positions, steps = rng.uniform(-limits, limits), np.zeros_like(limits)
    for _ in range(MAX_STEP_COUNT):
        pairs, separations = find_close_pairs(positions, parameters, INFLATION * diameters.max())
        ratios = np.linalg.norm(separations, axis=1) / diameters[pairs].mean(axis=1)
        if ratios.min(initial=math.inf) > MIN_DISTANCE_RATIO:
            # The jitter separates the contacts of spheres that rest against one plate.
            jitter = rng.uniform(0, 1e-4, positions.shape) * np.minimum(limits, diameters.min())
            return np.asarray(positions - np.sign(positions) * jitter)
        forces = (INFLATION / ratios - 1).clip(min=0)[:, None] * separations
        steps *= MOMENTUM
        np.add.at(steps, pairs[:, 0], STEP_SIZE * forces)
        np.subtract.at(steps, pairs[:, 1], STEP_SIZE * forces)
        moved = positions + steps
        confined = moved.clip(-limits, limits)
        steps[(confined != moved) & ~is_periodic] = 0
        positions = np.where(is_periodic, moved - sides * np.rint(moved / sides), confined)
    raise _make_packing_error(parameters, f"overlaps remain after {MAX_STEP_COUNT} steps")


def _make_packing_error(parameters: ReducedParameters, reason: str) -> InputError:
    return InputError(
        f"{parameters.describe_box()} do not fit: {reason}. "
        "Reduce `density` or `particles`, or increase `height`."
    )
