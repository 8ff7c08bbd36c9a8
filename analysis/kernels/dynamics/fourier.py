"""The steps before and after the FFT that gives the Fourier modes of a set of points."""

import math

import numpy as np
from numpy.typing import NDArray

from quasi2d.core.arrays import Floats
from quasi2d.runtime.jit import compile_inline, compile_kernel

SPLINE_ORDER = 4


@compile_inline
def _compute_spline_weights(t: float) -> tuple[float, float, float, float]:
    """Return the cubic B-spline at the 4 grid points around the offset `t` in [0, 1)."""
    u = 1 - t
    return u**3 / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - u * u * (1 - u / 2), t**3 / 6


@compile_inline
def _to_wrapped_fractional(x: float, y: float, inverse: Floats) -> tuple[float, float]:
    u, v = x * inverse[0, 0] + y * inverse[1, 0], x * inverse[0, 1] + y * inverse[1, 1]
    return u - np.floor(u), v - np.floor(v)


@compile_kernel
def bin_values(positions: Floats, inverse: Floats, values: Floats, size: int) -> Floats:
    """Return the sum of the finite `values` in each cell of a periodic `size` × `size` grid."""
    grid = np.zeros((size, size))
    for index in range(len(positions)):
        if math.isfinite(values[index]):
            u, v = _to_wrapped_fractional(positions[index, 0], positions[index, 1], inverse)
            row, column = min(int(u * size), size - 1), min(int(v * size), size - 1)
            grid[np.uint32(row), np.uint32(column)] += values[index]
    return grid


@compile_kernel
def spread_to_grid(
    positions: Floats, inverse: Floats, row_count: int, column_count: int
) -> NDArray[np.float32]:
    """Return the density on a periodic grid, with each point spread by cubic B-splines.

    `positions @ inverse` are the fractional coordinates. The grid is shifted by one cell.
    """
    padded = np.zeros((row_count + SPLINE_ORDER, column_count + SPLINE_ORDER), np.float32)
    for index in range(len(positions)):
        u, v = _to_wrapped_fractional(positions[index, 0], positions[index, 1], inverse)
        u, v = u * row_count, v * column_count
        row, column = np.uint32(u), np.uint32(v)
        row_weights = _compute_spline_weights(u - row)
        a, b, c, d = _compute_spline_weights(v - column)
        for offset in range(SPLINE_ORDER):
            weight, i = row_weights[offset], np.uint32(row + offset)
            padded[i, column] += np.float32(weight * a)
            padded[i, column + 1] += np.float32(weight * b)
            padded[i, column + 2] += np.float32(weight * c)
            padded[i, column + 3] += np.float32(weight * d)
    for offset in range(SPLINE_ORDER):
        for j in range(column_count + SPLINE_ORDER):
            padded[offset, j] += padded[row_count + offset, j]
    for k in range(row_count):
        for offset in range(SPLINE_ORDER):
            padded[k, offset] += padded[k, column_count + offset]
    return padded[:row_count, :column_count]


@compile_kernel
def sum_power_by_shell(
    modes: NDArray[np.complex64], reciprocal: Floats, shell_width: float, shell_count: int
) -> Floats:
    """Return the number of wave vectors, Σk and Σ|mode|² per shell, shape (`shell_count`, 3).

    `modes[i, j]` has the wave vector (i − rows // 2, j) @ `reciprocal`. One of each ±k is counted.
    """
    sums = np.zeros((shell_count, 3))
    for row in range(modes.shape[0]):
        i = row - modes.shape[0] // 2
        for j in range(int(i <= 0), modes.shape[1]):
            kx = i * reciprocal[0, 0] + j * reciprocal[1, 0]
            ky = i * reciprocal[0, 1] + j * reciprocal[1, 1]
            k = math.sqrt(kx * kx + ky * ky)
            shell = int(k / shell_width)
            if shell < shell_count:
                sums[shell, 0] += 1
                sums[shell, 1] += k
                sums[shell, 2] += modes[row, j].real ** 2 + modes[row, j].imag ** 2
    return sums
