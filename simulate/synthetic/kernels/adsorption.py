"""Random sequential adsorption of hard discs in a periodic square. A point is x + iy."""

import math

import numpy as np

from quasi2d.core.arrays import Complexes
from quasi2d.runtime.jit import compile_inline, compile_kernel

# A cell holds at most one center, so overlapping discs are at most two cells apart.
GHOST_CELL_COUNT = 2


@compile_inline
def _insert_center(grid: Complexes, point: complex, side: float) -> None:
    """Store `point` in its cell, and its periodic images in the ghost cells."""
    cell_count = len(grid) - 2 * GHOST_CELL_COUNT
    base_column = int(point.real * (cell_count / side)) + GHOST_CELL_COUNT
    base_row = int(point.imag * (cell_count / side)) + GHOST_CELL_COUNT
    for image_x in range(-1, 2):
        for image_y in range(-1, 2):
            column, row = base_column + image_x * cell_count, base_row + image_y * cell_count
            if 0 <= column < len(grid) and 0 <= row < len(grid):
                grid[column, row] = point + complex(image_x * side, image_y * side)


@compile_inline
def _has_overlap(
    grid: Complexes, point: complex, side: float, diameter: float, cell_radius: int
) -> bool:
    """Return whether a disc at `point` overlaps one within `cell_radius` cells of its own."""
    scale = (len(grid) - 2 * GHOST_CELL_COUNT) / side
    first_column = int(point.real * scale) + GHOST_CELL_COUNT - cell_radius
    first_row = int(point.imag * scale) + GHOST_CELL_COUNT - cell_radius
    # Unsigned indices and the absence of an early exit keep this loop branch-free.
    overlaps = False
    for column in range(2 * cell_radius + 1):
        for row in range(2 * cell_radius + 1):
            delta = grid[np.uint64(first_column + column), np.uint64(first_row + row)] - point
            overlaps |= delta.real * delta.real + delta.imag * delta.imag < diameter * diameter
    return overlaps


@compile_kernel
def filter_overlapping_trials(
    trials: Complexes, obstacles: Complexes, grid: Complexes, side: float, diameter: float
) -> int:
    """Move the accepted `trials` to the front of the array, and return their count.

    A trial is accepted if it overlaps no obstacle and no previously accepted trial. Coordinates
    must be in [0, `side`), and `obstacles` at least `diameter` apart.
    """
    for obstacle in obstacles:
        _insert_center(grid, obstacle, side)
    accepted_count = 0
    for trial in trials:
        # Testing the adjacent cells first rejects most trials cheaply.
        if not (
            _has_overlap(grid, trial, side, diameter, 1)
            or _has_overlap(grid, trial, side, diameter, GHOST_CELL_COUNT)
        ):
            _insert_center(grid, trial, side)
            trials[accepted_count] = trial
            accepted_count += 1
    return accepted_count


def create_empty_grid(side: float, diameter: float) -> Complexes:
    """Return the cell list for `filter_overlapping_trials`, with infinity in empty cells."""
    cell_count = math.ceil(side * math.sqrt(2) / diameter) + 2 * GHOST_CELL_COUNT
    return np.full((cell_count, cell_count), complex(np.inf))
