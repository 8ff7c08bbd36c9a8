"""The visible region of a map."""

from dataclasses import dataclass
from typing import Self

from quasi2d.core.arrays import Bools, Floats


@dataclass(frozen=True, slots=True)
class Viewport:
    """An axis-aligned rectangle, in the unit of the positions."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    @classmethod
    def from_points(cls, points: Floats, margin: float) -> Self:
        """Return the bounding rectangle of `points`, padded by `margin`."""
        return cls(*(points.min(axis=0) - margin), *(points.max(axis=0) + margin))

    @property
    def width(self) -> float:
        return self.x_max - self.x_min

    @property
    def height(self) -> float:
        return self.y_max - self.y_min

    @property
    def center(self) -> tuple[float, float]:
        return self.x_min + self.width / 2, self.y_min + self.height / 2

    def contains(self, points: Floats) -> Bools:
        """Return a mask of the `points`, shape (n, 2), that are inside or on the edge."""
        x, y = points[:, 0], points[:, 1]
        return (self.x_min <= x) & (x <= self.x_max) & (self.y_min <= y) & (y <= self.y_max)

    def crop(self, center: tuple[float, float], side: float) -> Viewport:
        """Return the square of length `side` nearest to `center`, clipped to this viewport."""
        width, height = min(side, self.width), min(side, self.height)
        x = min(max(center[0] - width / 2, self.x_min), self.x_max - width)
        y = min(max(center[1] - height / 2, self.y_min), self.y_max - height)
        return Viewport(x, y, x + width, y + height)
