"""The compressed gradient of an image, and its sums over windows and rings."""

import math

import numpy as np

from quasi2d.core.arrays import Floats, Floats32
from quasi2d.runtime.jit import compile_kernel


@compile_kernel
def compute_gradient(image: Floats32) -> Floats32:
    """Return g = ∇I / √|∇I| as (g_x, g_y, |g|²), shape (3, rows, columns); 0 on the border.

    ∇I is Scharr's operator, which is nearly isotropic.
    """
    row_count, column_count = image.shape
    field = np.zeros((3, row_count, column_count), np.float32)
    outer, inner, epsilon = np.float32(3 / 32), np.float32(10 / 32), np.float32(1e-18)
    for row in range(1, row_count - 1):
        above, middle, below = image[row - 1], image[row], image[row + 1]
        along_x, along_y, energy = field[0, row, 1:], field[1, row, 1:], field[2, row, 1:]
        for left in range(column_count - 2):
            falling, rising = below[left + 2] - above[left], above[left + 2] - below[left]
            along_x[left] = outer * (falling + rising) + inner * (middle[left + 2] - middle[left])
            along_y[left] = outer * (falling - rising) + inner * (below[left + 1] - above[left + 1])
        # A separate loop has few enough arrays for LLVM to vectorize it.
        for column in range(column_count - 2):
            magnitude = np.sqrt(
                along_x[column] * along_x[column] + along_y[column] * along_y[column]
            )
            factor = np.float32(1) / np.sqrt(magnitude + epsilon)
            along_x[column] *= factor
            along_y[column] *= factor
            energy[column] = magnitude
    return field


@compile_kernel
def compute_convergence(field: Floats32, convergence: Floats32) -> None:
    """Write −∇·g into the top left corner of `convergence`, except on the border of `field`."""
    for row in range(1, field.shape[1] - 1):
        along_x, above, below = field[0, row], field[1, row - 1, 1:], field[1, row + 1, 1:]
        output = convergence[row, 1:]
        for left in range(field.shape[2] - 2):
            output[left] = np.float32(0.5) * (
                along_x[left] - along_x[left + 2] + above[left] - below[left]
            )


@compile_kernel
def sum_windows(energy: Floats32, centers: Floats, weights: Floats32) -> Floats:
    """Return the sum of `energy` times the odd square `weights` around each (x, y) of `centers`."""
    size = len(weights)
    sums = np.empty(len(centers))
    column_sums = np.empty(size, np.float32)
    for index in range(len(centers)):
        left = int(centers[index, 0] + 0.5) - size // 2
        top = int(centers[index, 1] + 0.5) - size // 2
        start, stop = max(-left, 0), min(size, energy.shape[1] - left)
        column_sums[:] = 0
        for row in range(max(-top, 0), min(size, energy.shape[0] - top)):
            for offset in range(np.uint64(stop - start)):
                column_sums[offset] += (
                    energy[np.uint64(top + row), np.uint64(left + start) + offset]
                    * weights[np.uint64(row), np.uint64(start) + offset]
                )
        sums[index] = column_sums.sum()
    return sums


@compile_kernel
def sum_rings(field: Floats32, centers: Floats, ring_count: int, ring_width: float) -> Floats:
    """Return the sums of g·r̂, of |g|² and of 1 over rings, shape (3, centers, `ring_count`).

    Ring k holds the pixels whose distance from the center is in [k, k + 1) × `ring_width`.
    """
    sums = np.zeros((3, len(centers), ring_count))
    extent = ring_count * ring_width
    for index in range(len(centers)):
        x, y = centers[index, 0], centers[index, 1]
        for row in range(max(math.ceil(y - extent), 0), min(math.ceil(y + extent), field.shape[1])):
            half_width = math.sqrt(max(extent * extent - (row - y) ** 2, 0.0))
            stop = min(math.ceil(x + half_width), field.shape[2])
            for column in range(max(math.ceil(x - half_width), 0), stop):
                distance = math.sqrt((column - x) ** 2 + (row - y) ** 2) + 1e-9
                ring = min(int(distance / ring_width), ring_count - 1)
                radial = field[0, row, column] * (column - x) + field[1, row, column] * (row - y)
                sums[0, index, ring] += radial / distance
                sums[1, index, ring] += field[2, row, column]
                sums[2, index, ring] += 1
    return sums


@compile_kernel
def compute_asymmetries(field: Floats32, centers: Floats, weights: Floats32) -> Floats:
    """Return |Σ p r̂| / Σ p around each (x, y) of `centers`, with p = `weights` × g·r̂.

    It is 0 for a round feature and above 0.5 for an edge. Where the border of `field` truncates
    the odd square `weights`, the asymmetry of the remaining weights is subtracted.
    """
    half_size = len(weights) // 2
    asymmetries = np.empty(len(centers))
    for index in range(len(centers)):
        x, y = int(centers[index, 0] + 0.5), int(centers[index, 1] + 0.5)
        total, dipole, weight_total, weight_dipole = 1e-30, 0j, 1e-30, 0j
        for row in range(max(y - half_size, 1), min(y + half_size + 1, field.shape[1] - 1)):
            for column in range(max(x - half_size, 1), min(x + half_size + 1, field.shape[2] - 1)):
                dx, dy = column - x, row - y
                unit = complex(dx, dy) * (1 / math.sqrt(dx * dx + dy * dy + 1e-9))
                weight = weights[half_size + dy, half_size + dx]
                radial = field[0, row, column] * unit.real + field[1, row, column] * unit.imag
                total += weight * radial
                dipole += weight * radial * unit
                weight_total += weight * weight
                weight_dipole += weight * weight * unit
        difference = dipole * (1 / max(total, 1e-30)) - weight_dipole * (1 / weight_total)
        asymmetries[index] = abs(difference)
    return asymmetries
