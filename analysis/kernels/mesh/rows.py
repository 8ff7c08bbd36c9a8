"""Rounding of positions to the integer grid of a torus, and sorting into horizontal rows."""

from typing import NamedTuple

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import Indices, to_signed
from quasi2d.core.arrays import Complexes, Floats, Ints
from quasi2d.runtime.jit import compile_inline, compile_kernel


class Periods(NamedTuple):
    """The lattice vectors (lx, 0) and (tilt, ly) of a torus."""

    lx: float
    ly: float
    tilt: float


class PointRows(NamedTuple):
    """Distinct points, sorted by row from the bottom, then by x, then by y.

    Attributes
    ----------
    min_y
        The lowest y of each row.
    start
        The index of the first point of each row, followed by the point count.
    point
        The sorted points.
    particle
        The particle index of each sorted point.
    """

    min_y: Floats
    start: Indices
    point: Complexes
    particle: Indices


@compile_kernel
def round_to_grid(
    positions: Complexes, origin: complex, periods: Periods, scale: float, points: Complexes
) -> None:
    """Wrap `positions` into the lx × ly rectangle at `origin`, scale, and round into `points`."""
    max_x, max_y = np.rint(periods.lx * scale) - 1, np.rint(periods.ly * scale) - 1
    for particle in range(len(positions)):
        offset = positions[particle] - origin
        image_y = np.floor(offset.imag / periods.ly)
        x, y = offset.real - image_y * periods.tilt, offset.imag - image_y * periods.ly
        x -= np.floor(x / periods.lx) * periods.lx
        points[particle] = complex(
            _round_and_clamp(x * scale, max_x), _round_and_clamp(y * scale, max_y)
        )


@compile_inline
def _round_and_clamp(value: float, maximum: float) -> float:
    """Return the nearest integer in [0, maximum], also for a NaN or infinite `value`."""
    value = np.rint(value) if value > 0 else 0.0
    return value if value < maximum else maximum


@compile_inline
def bisect_batch(
    values: Floats, keys: Floats, span: int, indices: Indices, max_indices: Indices
) -> None:
    """Advance each of `indices` to the last of the sorted `values` that is at most its key.

    An index advances by less than `span`, and at most to its entry in `max_indices`. All searches
    halve their step together, so the loop is branch-free.
    """
    step = 1
    while 2 * step < span:
        step *= 2
    while step:
        for query in range(len(keys)):
            candidate = np.uint32(min(indices[query] + step, max_indices[query]))
            indices[query] += (candidate - indices[query]) * (values[candidate] <= keys[query])
        step //= 2


@compile_inline
def find_rows(rows: PointRows, points: Complexes, row_indices: Indices, buffer: Indices) -> None:
    """Write the row of each of `points` to `row_indices`. `buffer` is overwritten."""
    for index in range(len(points)):
        row_indices[index], buffer[index] = 0, len(rows.min_y) - 1
    bisect_batch(rows.min_y, points.imag, len(rows.min_y), row_indices, buffer)


@compile_kernel
def fill_rows(points: Complexes, x_order: Ints, rows: PointRows, original: Indices) -> None:
    """Distribute `points` into `rows`. Of equal points one is kept, and named in `original`."""
    row_count = len(rows.min_y)
    row_indices, row_ends = np.empty(len(points), np.uint32), np.empty(len(points), np.uint32)
    find_rows(rows, points, row_indices, row_ends)
    for row in range(row_count):
        row_ends[row] = rows.start[row]
    for particle in x_order:
        row = row_indices[particle]
        rows.point[row_ends[row]] = points[particle]
        rows.particle[row_ends[row]] = particle
        row_ends[row] += 1
    distinct_count = to_signed(0)
    for row in range(row_count):
        start, rows.start[row] = rows.start[row], distinct_count
        for index in range(to_signed(start), to_signed(row_ends[row])):
            distinct_count = _insert_point(rows, rows.start[row], distinct_count, index, original)
    rows.start[row_count] = distinct_count


@compile_inline
def _insert_point(rows: PointRows, start: int, end: int, source: int, original: Indices) -> int:
    """Insert the point at `source` into the sorted range [start, end), and return the new end."""
    point, particle = rows.point[source], rows.particle[source]
    index = end
    while index > start and rows.point[index - 1].real == point.real:
        if rows.point[index - 1].imag < point.imag:
            break
        index -= 1
        if rows.point[index].imag == point.imag:
            original[particle] = rows.particle[index]
            return end
    for target in range(end, index, -1):
        rows.point[target] = rows.point[target - 1]
        rows.particle[target] = rows.particle[target - 1]
    rows.point[index], rows.particle[index] = point, particle
    return end + 1
