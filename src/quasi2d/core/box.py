"""The simulation cell in the plane, and periodic boundary conditions."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.validators import (
    are_numbers,
    convert_numpy_fields,
    raise_invalid_value,
    require_positive,
)


@dataclass(frozen=True, slots=True)
class Box:
    """A cell in the plane, spanned by the vectors (`lx`, 0) and (`tilt`, `ly`) from `origin`.

    Parameters
    ----------
    lx, ly
        The extents along x and y, in the unit of the positions.
    tilt
        The x component of the second cell vector.
    origin
        The coordinates of the lower left corner.
    periodic
        Whether the cell is periodic along each cell vector.

    Raises
    ------
    InputError
        If an extent is not positive, or a value is not finite.
    """

    lx: float
    ly: float
    tilt: float = 0.0
    origin: tuple[float, float] = (0.0, 0.0)
    periodic: tuple[bool, bool] = (True, True)

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        require_positive("lx", self.lx)
        require_positive("ly", self.ly)
        if not (are_numbers((self.tilt,), 1) and math.isfinite(self.tilt)):
            raise_invalid_value("tilt", self.tilt, "a finite number")
        if not (are_numbers(self.origin, 2) and all(map(math.isfinite, self.origin))):
            raise_invalid_value("origin", self.origin, "two finite numbers")
        if not are_numbers(self.periodic, 2):
            raise_invalid_value("periodic", self.periodic, "two booleans")

    @classmethod
    def from_center(cls, lx: float, ly: float, periodic: tuple[bool, bool] = (True, True)) -> Self:
        """Return the `lx` × `ly` rectangle that is centered on (0, 0)."""
        return cls(lx, ly, origin=(-lx / 2, -ly / 2), periodic=periodic)

    @property
    def vectors(self) -> Floats:
        """The two cell vectors as rows, shape (2, 2)."""
        return np.array([[self.lx, 0.0], [self.tilt, self.ly]])

    def to_fractional(self, positions: Floats) -> Floats:
        """Return coordinates along the cell vectors, in [0, 1) inside the box. Shapes: (n, 2)."""
        fractional = np.subtract(positions, self.origin, dtype=np.float64)
        fractional[:, 1] /= self.ly
        fractional[:, 0] = (fractional[:, 0] - self.tilt * fractional[:, 1]) / self.lx
        return fractional

    def to_wrapped_fractional(self, positions: Floats) -> Floats:
        """Return `to_fractional(positions)` modulo 1 along the periodic cell vectors."""
        fractional = self.to_fractional(positions)
        fractional -= np.floor(fractional) * self.periodic
        return fractional

    def wrap(self, positions: Floats) -> Floats:
        """Return `positions`, shape (n, 2), translated into the box along its periodic vectors."""
        images = np.floor(self.to_fractional(positions)) * self.periodic
        return np.asarray(positions - images @ self.vectors)

    def to_minimum_image(self, displacements: Floats) -> Floats:
        """Return the images of `displacements`, shape (..., 2), within half a period of zero."""
        along_x, along_y = self.periodic
        inverse = [
            [along_x / self.lx, 0.0],
            [-along_x * self.tilt / (self.lx * self.ly), along_y / self.ly],
        ]
        return np.asarray(displacements - np.rint(displacements @ inverse) @ self.vectors)


def wrap_centered(coordinates: Floats, period: float | Floats) -> Floats:
    """Return `coordinates` of any shape wrapped into [−`period`/2, `period`/2]."""
    return (coordinates + period / 2) % period - period / 2
