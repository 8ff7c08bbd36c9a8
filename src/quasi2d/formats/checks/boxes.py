"""Placement of a box that is known only by its sides, and tests of whether it fits the data."""

from dataclasses import replace

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame
from quasi2d.formats.checks.spacing import (
    MAX_CLOSE_FRACTION,
    compute_close_fraction,
    find_nearest_distances,
    get_points,
    select_bounded,
    select_window,
)

_WINDOW_SIZE = 20_000
_MIN_GAUSSIAN_KURTOSIS = 2.4
"""Between that of a uniform field of view, 1.8, and that of diffusing particles, 3."""


def build_aligned_box(frame: Frame, lx: float, ly: float, tilt: float = 0.0) -> Box:
    """Return a periodic box whose origin is a multiple of half a cell vector.

    The multiple follows the particles, so both [0, L) and [−L/2, L/2) coordinates fit.
    """
    box = Box(float(lx), float(ly), float(tilt))
    if not len(positions := select_bounded(frame.positions)):
        return box
    with np.errstate(all="ignore"):
        center = np.median(box.to_fractional(positions), axis=0)
        x, y = np.nan_to_num((np.round(2 * center) - 1) / 2 @ box.vectors).tolist()
    return replace(box, origin=(x, y))


def compute_box_span(frame: Frame, box: Box) -> Floats:
    """Return the extent of the particles along each cell vector, in units of that vector."""
    if not len(positions := select_bounded(frame.positions)):
        return np.zeros(2)
    with np.errstate(all="ignore"):
        return np.asarray(np.ptp(box.to_fractional(positions), axis=0))


def is_plausible_box(frame: Frame, box: Box) -> bool:
    """Return whether the particles fit in `box`, or are unwrapped coordinates of it.

    Wrapping into the true box restores the excluded volume; wrapping into another destroys it.
    """
    if (span := compute_box_span(frame, box).max()) <= 1.02:
        return True
    if not span < 1e9:
        return False
    points = get_points(frame)
    wrapped = np.column_stack([box.wrap(points[:, :2]), points[:, 2:]])
    before = find_nearest_distances(select_window(points, _WINDOW_SIZE))
    window = select_window(wrapped, _WINDOW_SIZE)
    after = find_nearest_distances(window)
    if len(after) < 0.9 * len(before):  # folded exactly onto each other
        return False
    if len(after) < 10:
        return True
    if compute_close_fraction(before) <= MAX_CLOSE_FRACTION / 2:
        return bool(np.mean(after < 0.6 * np.quantile(before, 0.05)) <= 0.02)
    if compute_close_fraction(after) <= MAX_CLOSE_FRACTION or span < 1.1:
        return True
    # Without an excluded volume, only the diffusive spread distinguishes unwrapped coordinates.
    offsets = (points[:, :2] - points[:, :2].mean(axis=0)) / (span * max(box.lx, box.ly))
    second, fourth = (np.mean(offsets**power, axis=0) for power in (2, 4))
    return bool((fourth >= _MIN_GAUSSIAN_KURTOSIS * second**2).any())


def build_periodic_box(frame: Frame, sides: tuple[float, float], source_name: str) -> Box:
    """Return the box of the option `periodic`. Raise `InputError` if `frame` contradicts it."""
    own_box, text = frame.box, "periodic {:g} {:g}".format(*sides)
    if own_box is not None and np.allclose((own_box.lx, own_box.ly), sides, rtol=1e-3, atol=0):
        return replace(own_box, periodic=(True, True))
    if own_box is not None and is_plausible_box(frame, own_box):
        raise InputError(
            f"{text} contradicts the box of {source_name}, which is {own_box.lx:g} × "
            f"{own_box.ly:g}. Omit `periodic`, or give those sides.",
            "periodic",
        )
    box = build_aligned_box(frame, *sides)
    if not is_plausible_box(frame, box):
        width, length = np.ptp(select_bounded(frame.positions), axis=0)
        raise InputError(
            f"{text} would fold the particles of {source_name} onto each other: they span "
            f"{width:.4g} × {length:.4g}. Give the sides in the source's length unit, or omit "
            "`periodic`.",
            "periodic",
        )
    return box
