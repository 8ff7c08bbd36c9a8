"""Local maxima of a correlation, to a fraction of a pixel."""

import numpy as np

from quasi2d.core.arrays import Floats, Floats32
from quasi2d.runtime.jit import compile_inline, compile_kernel


@compile_inline
def _interpolate_peak(before: float, peak: float, after: float) -> tuple[float, float]:
    """Return the offset and the added height of the vertex of the parabola through the values."""
    offset = 0.5 * (after - before) / (2 * peak - before - after)
    return offset, 0.25 * (after - before) * offset


@compile_kernel
def find_peaks(response: Floats32, row_count: int, column_count: int, minimum: float) -> Floats:
    """Return (x, y, height) of the 3 × 3 maxima above `minimum`, shape (peaks, 3).

    The search covers the interior of the first `row_count` rows and `column_count` columns.
    """
    peaks = np.empty(((row_count // 2 + 1) * (column_count // 2 + 1), 3))
    is_peak = np.zeros(column_count, np.bool_)
    floor = np.float32(minimum)
    count = 0
    for row in range(1, row_count - 1):
        above, middle, below = response[row - 1], response[row], response[row + 1]
        # Branch-free, so that it is vectorized. Of two equal values, the first is the maximum.
        for left in range(column_count - 2):
            value = middle[left + 1]
            is_peak[left] = (
                (value > floor)
                & (value > middle[left])
                & (value >= middle[left + 2])
                & (value > above[left])
                & (value > above[left + 1])
                & (value > above[left + 2])
                & (value >= below[left])
                & (value >= below[left + 1])
                & (value >= below[left + 2])
            )
        for left in range(column_count - 2):
            if is_peak[left]:
                height = float(middle[left + 1])
                dx, gain_x = _interpolate_peak(middle[left], height, middle[left + 2])
                dy, gain_y = _interpolate_peak(above[left + 1], height, below[left + 1])
                peaks[count, 0], peaks[count, 1] = left + 1 + dx, row + dy
                peaks[count, 2] = height + gain_x + gain_y
                count += 1
    return peaks[:count].copy()
