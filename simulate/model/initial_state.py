"""The default initial state: a stack of lattices with random vacancies and displacements."""

import bisect
import math
from dataclasses import dataclass, replace

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError
from quasi2d.simulate.model.parameters import MAX_PARTICLE_COUNT, ReducedParameters
from quasi2d.simulate.model.relaxation import relax_random_positions, validate_volume_fraction
from quasi2d.simulate.model.spheres import create_sphere_properties
from quasi2d.simulate.model.state import State

INITIAL_TEMPERATURE = 0.3
MIN_INITIAL_GAP = 1e-3
"""Between two spheres, and between a sphere and a wall, in diameters."""


@dataclass(frozen=True, slots=True)
class _LatticeStack:
    """Staggered layers of a rectangular or a triangular lattice."""

    layer_count: int
    is_triangular: bool
    column_count: int
    row_count: int
    spacings: tuple[float, float, float]
    min_distance: float


def _scale_box(parameters: ReducedParameters) -> tuple[float, float, float]:
    """Return the sides, and the extent along z of the centers, in units of the largest diameter."""
    diameter = parameters.max_diameter
    clearance = parameters.height / diameter - 1
    vertical_range = max(clearance - 2 * MIN_INITIAL_GAP, clearance / 2)
    return parameters.lx / diameter, parameters.ly / diameter, vertical_range


def _select_lattice_stack(parameters: ReducedParameters) -> _LatticeStack:
    """Return the stack with the largest `min_distance` that has a site for every sphere."""
    has_walls = parameters.boundary == "walls"
    margin, end_offset = (1 + 2 * MIN_INITIAL_GAP, 0.5) if has_walls else (0.0, 0.0)
    lx, ly, vertical_range = _scale_box(parameters)
    column_counts = np.arange(1, int(2 * lx) + 1)
    stacks = []
    for layer_count in range(1, int(2 * vertical_range) + 3):
        for is_triangular in (False, True):
            row_counts = -(-parameters.particles // (layer_count * column_counts))
            # A periodic triangular lattice needs an even row count.
            row_counts += row_counts % 2 * (is_triangular and not has_walls)
            a = (lx - margin) / (column_counts - end_offset)
            b = (ly - margin) / (row_counts - end_offset)
            c = vertical_range / max(layer_count - 1, 1)
            distances = [a, np.hypot(a / 2, b), 2 * b] if is_triangular else [a, b]
            if layer_count > 1 and is_triangular:
                distances += [np.hypot(np.minimum(np.hypot(a / 2, b / 3), 2 * b / 3), c)]
            elif layer_count > 1:
                distances += [np.hypot(np.hypot(a / 2, b / 2), c)]
            second_layer_distance = 2 * c if layer_count > 2 else math.inf
            min_distances = np.minimum(np.min(distances, axis=0), second_layer_distance)
            best = min_distances.argmax()
            shape = column_counts[best], row_counts[best]
            spacings = a[best], b[best], c
            stacks.append(
                _LatticeStack(layer_count, is_triangular, *shape, spacings, min_distances[best])
            )
    return max(stacks, key=lambda stack: stack.min_distance)


def _is_overfull(parameters: ReducedParameters) -> bool:
    return _select_lattice_stack(parameters).min_distance < 1 + MIN_INITIAL_GAP


def compute_max_particle_count(parameters: ReducedParameters) -> int:
    """Return the largest particle count for which a lattice of the largest sphere fits."""
    volume = parameters.lx * parameters.ly * parameters.height / parameters.max_diameter**3
    upper_bound = min(int(2 * volume), MAX_PARTICLE_COUNT)
    return bisect.bisect_left(
        range(1, upper_bound + 1),
        True,
        key=lambda count: _is_overfull(replace(parameters, particles=count)),
    )


def validate_packing(parameters: ReducedParameters) -> None:
    """Raise `InputError` if no initial state with `parameters.particles` spheres fits."""
    if not _is_overfull(parameters):
        return
    if not parameters.has_unit_spheres:
        validate_volume_fraction(parameters)
    else:
        raise InputError(
            f"{parameters.particles} spheres do not fit in a box of {parameters.lx:g} × "
            f"{parameters.ly:g} × {parameters.height:g} diameters: the densest initial state "
            f"holds {compute_max_particle_count(parameters)}. Reduce `particles` or `density`, "
            "or enlarge the box."
        )


def _place_on_lattice(parameters: ReducedParameters, rng: np.random.Generator) -> Floats:
    """Return positions near random sites of a lattice that fits the largest sphere."""
    stack = _select_lattice_stack(parameters)
    *sides, vertical_range = _scale_box(parameters)
    shape = (stack.row_count, stack.column_count, stack.layer_count)
    sites = np.sort(rng.choice(math.prod(shape), parameters.particles, replace=False))
    row, column, layer = np.unravel_index(sites, shape)
    x = column + (layer + row * stack.is_triangular) % 2 / 2
    y = row + layer % 2 / (3 if stack.is_triangular else 2)
    center = (
        (stack.column_count - 0.5) / 2,
        (stack.row_count - 0.5) / 2,
        (stack.layer_count - 1) / 2,
    )
    positions = (np.column_stack([x, y, layer]) - center) * stack.spacings

    # The jitter separates simultaneous events, and is too small to close a gap.
    jitter = min(stack.min_distance - 1 - MIN_INITIAL_GAP / 2, 1.0) / (2 * math.sqrt(3))
    positions += rng.uniform(-jitter, jitter, positions.shape)
    wall_limits = [(side - 1) / 2 - MIN_INITIAL_GAP for side in sides]
    limits = np.array([*wall_limits, vertical_range / 2])
    confined_axes = slice(0 if parameters.boundary == "walls" else 2, 3)
    reflected = np.minimum(abs(positions), abs(2 * limits - abs(positions))).clip(max=limits)
    positions[:, confined_axes] = np.copysign(reflected, positions)[:, confined_axes]
    return positions * parameters.max_diameter


def create_initial_state(parameters: ReducedParameters) -> State:
    """Return spheres without overlap, with Maxwellian velocities and no spin."""
    validate_packing(parameters)
    rng, spheres = np.random.default_rng(parameters.seed), create_sphere_properties(parameters)
    if parameters.has_unit_spheres:
        positions = _place_on_lattice(parameters, rng)
    elif _is_overfull(parameters):
        positions = relax_random_positions(parameters, rng)
    else:
        positions = rng.permutation(_place_on_lattice(parameters, rng))
    masses = spheres.masses[:, None]
    velocities = rng.normal(0, math.sqrt(INITIAL_TEMPERATURE), positions.shape) / np.sqrt(masses)
    velocities[:, :2] -= (masses * velocities)[:, :2].mean(axis=0) / masses.mean()
    return State(positions, velocities, np.zeros_like(positions))
