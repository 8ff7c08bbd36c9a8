"""The map from a frame to a torus, so that one triangulation handles periodic and open data.

An open axis is padded with an empty margin much wider than the particle spacing. Wider gaps, such
as the one to an outlier, are shortened: they affect no defined cell and would reduce precision.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from quasi2d.analysis.geometry.positions import MAX_COORDINATE, as_complex
from quasi2d.analysis.kernels.mesh.rows import Periods, round_to_grid
from quasi2d.core.arrays import Complexes, Floats
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError

GRID_BITS = 50
MARGIN_IN_WIDTHS = 64
MAX_BOX_ASPECT_RATIO = 1e6
OPEN_BOX = Box(1.0, 1.0, periodic=(False, False))


@dataclass(frozen=True, slots=True, eq=False)
class _OpenAxis:
    """A piecewise linear map of one coordinate. Its knots bound the padded occupied intervals."""

    input_knots: Floats
    output_knots: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Torus:
    """A map from the positions of a frame to points with integer coordinates.

    Attributes
    ----------
    box
        The frame's periodic box, or `OPEN_BOX`.
    open_axes
        The padding of x and y; None for a periodic axis.
    periods
        The lattice vectors, in the unit of the positions.
    scale
        Grid steps per unit length.
    margin
        The empty width on each side of an open axis; infinite if both axes are periodic.
    """

    box: Box
    open_axes: tuple[_OpenAxis | None, ...]
    periods: Periods
    scale: float
    margin: float

    @property
    def grid_periods(self) -> Periods:
        """The lattice vectors in grid steps."""
        lx, ly, tilt = (float(round(length * self.scale)) for length in self.periods)
        return Periods(lx, ly, tilt % lx)

    def to_grid(self, positions: Floats) -> Complexes:
        """Return the grid point of each of `positions`, shape (n, 2)."""
        origin = list(self.box.origin)
        if any(self.open_axes):
            positions = _wrap_if_tilted(positions, self.box).copy()
        for index, axis in enumerate(self.open_axes):
            if axis:
                positions[:, index] = np.interp(
                    positions[:, index], axis.input_knots, axis.output_knots
                )
                origin[index] = 0.0
        points = np.empty(len(positions), np.complex128)
        round_to_grid(as_complex(positions), complex(*origin), self.periods, self.scale, points)
        return points


def build_torus(positions: Floats, box: Box) -> Torus:
    """Return the torus for `positions`, which must not all coincide."""
    lengths, margin = [float(box.lx), float(box.ly)], math.inf
    axes: list[_OpenAxis | None] = [None, None]
    if not all(box.periodic):
        values = [np.unique(axis) for axis in _wrap_if_tilted(positions, box).T]
        widths = [
            lengths[index] if box.periodic[index] else _compute_interquartile_range(values[index])
            for index in (0, 1)
        ]
        margin = MARGIN_IN_WIDTHS * (max(widths) or max(float(np.ptp(axis)) for axis in values))
        for index in (0, 1):
            if not box.periodic[index]:
                axes[index] = axis = _build_open_axis(values[index], margin)
                lengths[index] = float(axis.output_knots[-1])
    tilt = float(box.tilt) if box.periodic[1] else 0.0
    scale = 2.0 ** (GRID_BITS - math.frexp(max(lengths))[1])
    return Torus(box, tuple(axes), Periods(lengths[0], lengths[1], tilt), scale, margin)


def compute_min_period(box: Box) -> float:
    """Return the minimum distance between opposite periodic sides; infinite for an open box."""
    widths = (box.lx * box.ly / math.hypot(box.tilt, box.ly), box.ly)
    return min(
        width if is_periodic else math.inf
        for width, is_periodic in zip(widths, box.periodic, strict=True)
    )


def validate_box(box: Box | None) -> Box:
    """Return `box` if it is periodic, else `OPEN_BOX`. Raise `InputError` if it is degenerate."""
    if box is None or not any(box.periodic):
        return OPEN_BOX
    is_in_range = all(abs(x) < MAX_COORDINATE for x in (box.lx, box.ly, box.tilt, *box.origin))
    max_length = max(box.lx, box.ly, abs(box.tilt))
    if not (is_in_range and MAX_BOX_ASPECT_RATIO * min(box.lx, box.ly) > max_length):
        raise InputError(
            f"box must have an aspect ratio below {MAX_BOX_ASPECT_RATIO:g} and coordinates within "
            f"±{MAX_COORDINATE:g}, got {box}."
        )
    return box


def _wrap_if_tilted(positions: Floats, box: Box) -> Floats:
    """Wrap `positions` if the period in y also shifts x. This must precede the padding of x."""
    return box.wrap(positions) if box.periodic[1] and box.tilt else positions


def _compute_interquartile_range(sorted_values: Floats) -> float:
    """Return a width of `sorted_values` that is robust to outliers."""
    last = len(sorted_values) - 1
    return float(sorted_values[3 * last // 4] - sorted_values[last // 4])


def _build_open_axis(sorted_values: Floats, margin: float) -> _OpenAxis:
    """Return the map that pads `sorted_values` by `margin` and limits gaps to 2 · `margin`."""
    gaps = (sorted_values[1:] - sorted_values[:-1] > 2 * margin).nonzero()[0].tolist()
    input_knots, output_knots, end = [], [], 0.0
    for previous, last in pairwise([-1, *gaps, len(sorted_values) - 1]):
        low, high = sorted_values[previous + 1], sorted_values[last]
        input_knots += [low - margin, high + margin]
        output_knots += [end, end := end + (high - low) + 2 * margin]
    return _OpenAxis(np.array(input_knots), np.array(output_knots))
