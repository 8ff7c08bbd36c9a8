"""Sums over the displacements and velocities of particles, by category."""

import math

import numpy as np
from numpy.typing import NDArray

from quasi2d.core.arrays import Floats, Ints
from quasi2d.runtime.jit import compile_inline, compile_kernel

BESSEL_SAMPLES_PER_UNIT = 64
SUM_COPY_COUNT = 4
# A speed's bin is the exponent and the first 3 mantissa bits of its float32: 8 bins per octave.
SPEED_BIN_SHIFT = 20
SPEED_BIN_COUNT = 1 << (31 - SPEED_BIN_SHIFT)


@compile_kernel
def match_sorted_ids(earlier: Ints, later: Ints) -> tuple[Ints, Ints]:
    """Return the indices in two increasing arrays of the values that both contain."""
    indices = np.empty((2, min(len(earlier), len(later))), np.int64)
    i = j = count = 0
    while i < len(earlier) and j < len(later):
        first, second = earlier[i], later[j]
        indices[0, count], indices[1, count] = i, j
        count += first == second
        i += first <= second
        j += second <= first
    return indices[0, :count], indices[1, :count]


@compile_kernel
def find_grid_cells(positions: Floats, size: int) -> NDArray[np.uint8]:
    """Return each point's cell in a `size` × `size` grid over their bounding rectangle."""
    left = bottom = math.inf
    right = top = -math.inf
    for i in range(len(positions)):
        left, right = min(left, positions[i, 0]), max(right, positions[i, 0])
        bottom, top = min(bottom, positions[i, 1]), max(top, positions[i, 1])
    x_scale = size / (right - left) if right > left else 0.0
    y_scale = size / (top - bottom) if top > bottom else 0.0
    cells = np.empty(len(positions), np.uint8)
    for i in range(len(positions)):
        column = min(max(int((positions[i, 0] - left) * x_scale), 0), size - 1)
        cells[i] = column * size + min(max(int((positions[i, 1] - bottom) * y_scale), 0), size - 1)
    return cells


@compile_inline
def _evaluate_bessel(x: float, table: Floats) -> float:
    """Return J0(`x`), interpolated in `table` or, beyond it, from the asymptotic form."""
    scaled = x * BESSEL_SAMPLES_PER_UNIT
    if not scaled < len(table) - 1:
        return math.sqrt(2 / (math.pi * x)) * math.cos(x - math.pi / 4)
    index = np.uint32(scaled)
    return table[index] + (scaled - index) * (table[index + 1] - table[index])  # type: ignore[no-any-return]


@compile_kernel
def add_displacements(
    earlier: Floats,
    later: Floats,
    categories: NDArray[np.uint8],
    wavenumber: float,
    bessel_table: Floats,
    sums: Floats,
) -> None:
    """Add 1, Δr² and, unless `wavenumber` is 0, J0(kΔr) to `sums`, shape (categories, 3)."""
    # The first loop is vectorized. In the second, adjacent particles add to different copies of
    # the sums, so that no addition waits for the previous one.
    distances = np.empty(len(earlier))
    flat_earlier, flat_later = earlier.reshape(-1), later.reshape(-1)
    for i in range(len(distances)):
        dx = flat_later[2 * i] - flat_earlier[2 * i]
        dy = flat_later[2 * i + 1] - flat_earlier[2 * i + 1]
        distances[i] = math.sqrt(dx * dx + dy * dy)
    copies = np.zeros((SUM_COPY_COUNT, len(sums), 4))
    for i in range(len(distances)):
        copy, category, distance = i & (SUM_COPY_COUNT - 1), categories[i], distances[i]
        copies[copy, category, 0] += 1
        copies[copy, category, 1] += distance * distance
        if wavenumber:
            copies[copy, category, 2] += _evaluate_bessel(wavenumber * distance, bessel_table)
    for copy in range(SUM_COPY_COUNT):
        for index in range(len(sums)):
            for column in range(3):
                sums[index, column] += copies[copy, index, column]


@compile_kernel
def add_velocities(
    velocities: Floats, categories: NDArray[np.uint8], moments: Floats, histogram: Floats
) -> None:
    """Add the x and y components, relative to their means over the finite rows of `velocities`.

    `moments`, shape (categories, 3), sums 1, v² and v⁴. `histogram`, shape (categories,
    `SPEED_BIN_COUNT`), counts |v|.
    """
    count = sum_x = sum_y = 0.0
    for i in range(len(velocities)):
        if math.isfinite(velocities[i, 0] + velocities[i, 1]):
            count += 1
            sum_x += velocities[i, 0]
            sum_y += velocities[i, 1]
    mean_x, mean_y = sum_x / count, sum_y / count
    for i in range(len(velocities)):
        vx, vy, category = velocities[i, 0] - mean_x, velocities[i, 1] - mean_y, categories[i]
        if math.isfinite(vx + vy):
            moments[category, 0] += 2
            moments[category, 1] += vx**2 + vy**2
            moments[category, 2] += vx**4 + vy**4
            histogram[category, np.float32(abs(vx)).view(np.uint32) >> SPEED_BIN_SHIFT] += 1
            histogram[category, np.float32(abs(vy)).view(np.uint32) >> SPEED_BIN_SHIFT] += 1
