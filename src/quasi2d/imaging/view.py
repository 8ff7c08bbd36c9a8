"""The mapping from a trajectory's coordinates to the pixels of rendered images."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from quasi2d.core.arrays import Bools, Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, Trajectory
from quasi2d.imaging.files.pixels import MAX_PIXEL_COUNT
from quasi2d.imaging.settings import RenderSettings

# Closest neighbors at about this distance from 1 show that lengths are in diameters.
UNIT_TOLERANCE = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """A rectangle of the plane. Rows increase with y, so that angles keep their sign.

    Attributes
    ----------
    origin, size
        Its least (x, y) and its extents, in the source's length unit.
    diameter
        The typical diameter, in that unit.
    scale
        Pixels per unit length.
    """

    origin: Floats
    size: Floats
    diameter: float
    scale: float

    @classmethod
    def from_trajectory(cls, trajectory: Trajectory, settings: RenderSettings) -> Self:
        """Frame the box, or without one, every particle of every frame."""
        if (first := next(filter(len, trajectory), None)) is None:
            raise InputError(f"{trajectory.source.name} has no particles to render.")
        diameter = settings.diameter or _estimate_diameter(first, trajectory.source.is_generated)
        if (box := first.box) is not None:
            origin, size = np.array(box.origin, float), np.array([box.lx, box.ly], float)
        else:
            lows, highs = first.positions.min(axis=0), first.positions.max(axis=0)
            for frame in filter(len, trajectory):
                lows = np.minimum(lows, frame.positions.min(axis=0))
                highs = np.maximum(highs, frame.positions.max(axis=0))
            origin, size = lows - diameter, highs - lows + 2 * diameter
        view = cls(origin, size, diameter, settings.pixels / diameter)
        if (pixel_count := math.prod(size * view.scale + 2)) > MAX_PIXEL_COUNT:
            raise InputError(
                f"pixels={settings.pixels:g} per diameter of {diameter:.3g} gives images of "
                f"{pixel_count:,.0f} pixels, above the limit of {MAX_PIXEL_COUNT:,}. "
                "Lower it, or check `diameter`.",
                "pixels",
            )
        return view

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns, rounded up to the even numbers that video codecs need."""
        width, height = (2 * math.ceil(side * self.scale / 2 - 1e-6) for side in self.size)
        return height, width

    def place_spheres(self, frame: Frame) -> tuple[Ints, Floats, Floats, Bools]:
        """Return the spheres to draw, lowest first, including periodic images at the border.

        The arrays are each one's index in `frame`, its center and radius in pixels, and whether
        the center is in the view.
        """
        diameters = frame.diameters
        radii = np.full(len(frame), self.diameter) if diameters is None else diameters
        radii = radii * self.scale / 2
        indices, positions = np.arange(len(frame)), frame.positions
        if (box := frame.box) is not None and len(frame):
            reach = 1 + math.ceil(abs(box.tilt) / box.lx)
            along_x = range(-reach, reach + 1) if box.periodic[0] else [0]
            shifts = np.array([*product(along_x, (-1, 0, 1) if box.periodic[1] else [0])])
            positions = (box.wrap(positions) + (shifts @ box.vectors)[:, None]).reshape(-1, 2)
            indices = np.tile(indices, len(shifts))
        offsets = (positions - self.origin) * self.scale
        is_inside = ((offsets >= 0) & (offsets < self.size * self.scale)).all(axis=1)
        overshoots = np.maximum(-offsets, offsets - self.shape[::-1]).max(axis=1)
        # A center in the padding of the last row or column would be a second copy of a particle.
        is_drawn = is_inside | ((overshoots >= 0) & (overshoots < radii[indices] + 1))
        selected = np.flatnonzero(is_drawn)
        if frame.z is not None:
            selected = selected[np.argsort(frame.z[indices[selected]], kind="stable")]
        indices = indices[selected]
        return indices, offsets[selected] - 0.5, radii[indices], is_inside[selected]


def _estimate_diameter(frame: Frame, is_generated: bool) -> float:
    """Return the median recorded diameter, or else the distance between the closest neighbors."""
    if frame.diameters is not None:
        return float(np.median(frame.diameters))
    points = frame.positions
    if frame.z is not None:
        points = np.column_stack([points, np.nan_to_num(frame.z)])
    points = np.unique(points, axis=0)
    if is_generated or len(points) < 2:
        return 1.0
    contact = float(np.quantile(KDTree(points).query(points, 2)[0][:, 1], 0.1))
    return 1.0 if abs(contact - 1) < UNIT_TOLERANCE else contact
