"""Measurements on the intensities around each center: a robust fit, and extremes."""

import math

import numpy as np

from quasi2d.core.arrays import Floats, Floats32, Ints
from quasi2d.runtime.jit import compile_inline, compile_kernel, compile_vectorized

MAX_ITERATION_COUNT = 8
CONVERGENCE_SHIFT = 0.03
RECENTER_SHIFT = 0.7
# A residual of 1/√0.1 ≈ 3 standard deviations keeps a quarter of its weight.
OUTLIER_SCALE = 0.1


@compile_inline
def _get_span(center: float, half_width: float, size: int) -> tuple[int, int]:
    """Return the range of the indices below `size` that are within `half_width` of `center`."""
    return max(math.ceil(center - half_width), 0), min(math.ceil(center + half_width), size)


@compile_vectorized
def _compute_step(
    patch: Floats32, table: Floats32, offset: float, gain: float, outlier_scale: float
) -> tuple[float, float, float, float]:
    """Return the Gauss–Newton step of x, y, `offset` and `gain` in the model offset + gain × m.

    The rows of `patch` are the intensities, and 1 or 0 for inside or outside the image.
    """
    a, b, scale = np.float32(offset), np.float32(gain), np.float32(outlier_scale)
    # Weighted sums of products of 1, the model m, its derivatives u and v, and the residual e.
    w = wm = wu = wv = we = mm = mu = mv = me = uu = uv = ue = vv = ve = np.float32(0)
    for pixel in range(patch.shape[1]):
        m, u, v = table[0, pixel], table[1, pixel], table[2, pixel]
        e = patch[0, pixel] - a - b * m
        damping = np.float32(1) + e * e * table[3, pixel] * scale
        weight = table[3, pixel] * patch[1, pixel] / (damping * damping)
        m_weight, u_weight, v_weight = weight * m, weight * u, weight * v
        w, wm, wu, wv = w + weight, wm + m_weight, wu + u_weight, wv + v_weight
        mm, mu, mv = mm + m_weight * m, mu + m_weight * u, mv + m_weight * v
        uu, uv, vv = uu + u_weight * u, uv + u_weight * v, vv + v_weight * v
        we, me, ue, ve = we + weight * e, me + m_weight * e, ue + u_weight * e, ve + v_weight * e
    # Gaussian elimination of the offset, then of the gain.
    mm, mu, mv, me = mm - wm * wm / w, mu - wm * wu / w, mv - wm * wv / w, me - wm * we / w
    uu, uv = uu - wu * wu / w - mu * mu / mm, uv - wu * wv / w - mu * mv / mm
    vv = vv - wv * wv / w - mv * mv / mm
    ue, ve = ue - wu * we / w - mu * me / mm, ve - wv * we / w - mv * me / mm
    determinant = uu * vv - uv * uv
    along_x, along_y = (vv * ue - uv * ve) / determinant, (uu * ve - uv * ue) / determinant
    gain_step = (me - mu * along_x - mv * along_y) / mm
    offset_step = (we - wm * gain_step - wu * along_x - wv * along_y) / w
    gain += float(gain_step)
    return float(along_x) / gain, float(along_y) / gain, float(offset_step), float(gain_step)


@compile_inline
def _gather_patch(
    image: Floats32,
    row: int,
    column: int,
    offsets: Ints,
    level: float,
    scale: float,
    patch: Floats32,
) -> None:
    """Fill `patch` with the pixels at `offsets`, less `level` and divided by `scale`."""
    row_count, column_count = image.shape
    factor = np.float32(1 / scale)
    for pixel in range(len(offsets)):
        # Negative indices wrap around to large unsigned ones.
        x, y = np.uint64(column + offsets[pixel, 0]), np.uint64(row + offsets[pixel, 1])
        is_inside = (x < np.uint64(column_count)) & (y < np.uint64(row_count))
        patch[0, pixel] = (image[y, x] - level) * factor if is_inside else 0
        patch[1, pixel] = is_inside


@compile_kernel
def fit_centers(
    image: Floats32,
    centers: Floats,
    offsets: Ints,
    tables: Floats32,
    scale: float,
    max_shift: float,
) -> Floats:
    """Return `centers` after a robust fit of a + b m(r) to the pixels at the (x, y) `offsets`.

    `tables` has shape (k, k, 4, pixels). For k × k centers within ±1 of the nearest pixel, it
    holds m, ∂m/∂x, ∂m/∂y and the inverse variance, with intensities in units of `scale`. A fit that
    moves beyond `max_shift` is discarded.
    """
    fitted = centers.copy()
    patch = np.empty((2, len(offsets)), np.float32)
    k = len(tables)
    for index in range(len(centers)):
        x, y, offset, gain = centers[index, 0], centers[index, 1], 0.0, 1.0
        row, column = round(y), round(x)
        # Single precision needs intensities near 0.
        level = image[min(row, image.shape[0] - 1), min(column, image.shape[1] - 1)]
        _gather_patch(image, row, column, offsets, level, scale, patch)
        for iteration in range(MAX_ITERATION_COUNT):
            if max(abs(x - column), abs(y - row)) > RECENTER_SHIFT:
                row, column = round(y), round(x)
                _gather_patch(image, row, column, offsets, level, scale, patch)
            i, j = math.floor((y - row + 1) * k / 2), math.floor((x - column + 1) * k / 2)
            i, j = min(max(i, 0), k - 1), min(max(j, 0), k - 1)
            # The first step has no offset and gain yet by which to recognize outliers.
            outlier_scale = OUTLIER_SCALE / gain**2 if iteration else 0.0
            step = _compute_step(patch, tables[i, j], offset, gain, outlier_scale)
            offset, gain = offset + step[2], gain + step[3]
            dx = column + (2 * j + 1) / k - 1 + step[0] - x
            dy = row + (2 * i + 1) / k - 1 + step[1] - y
            x, y = x + dx, y + dy
            shift = math.sqrt((x - centers[index, 0]) ** 2 + (y - centers[index, 1]) ** 2)
            if not (shift < max_shift and gain > 0):
                x, y = centers[index, 0], centers[index, 1]
                break
            if iteration and abs(dx) + abs(dy) < CONVERGENCE_SHIFT:
                break
        fitted[index, 0], fitted[index, 1] = x, y
    return fitted


@compile_kernel
def find_maxima(image: Floats32, centers: Floats, radius: float, sign: float) -> Floats:
    """Return the maximum of `sign` × `image` within `radius` ≥ 1 of each (x, y) of `centers`."""
    maxima = np.empty(len(centers))
    for index in range(len(centers)):
        x, y = centers[index, 0], centers[index, 1]
        maximum = -math.inf
        top, bottom = _get_span(y, radius, image.shape[0])
        for row in range(top, bottom):
            half_width = math.sqrt(max(radius**2 - (row - y) ** 2, 0.0))
            left, right = _get_span(x, half_width, image.shape[1])
            for column in range(left, right):
                maximum = max(maximum, sign * image[np.uint64(row), np.uint64(column)])
        maxima[index] = maximum
    return maxima
