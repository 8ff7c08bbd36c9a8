"""Settings of the camera model. Importing this loads no numerical library."""

import math
from dataclasses import dataclass

from quasi2d.core.validators import (
    are_numbers,
    convert_numpy_fields,
    raise_invalid_value,
    require_in_range,
    require_integer,
)


@dataclass(frozen=True, kw_only=True)
class Camera:
    """The errors that imaging and particle detection add to positions. The default adds none.

    Parameters
    ----------
    noise
        Localization error: the standard deviation per axis, in the source's length unit.
    missed
        Probability that a particle is not detected.
    spurious
        False detections per true particle, distributed uniformly over the field.
    field
        Crop to XMIN XMAX YMIN YMAX, in the source's length unit.
    pixels
        Pixels per unit length. Positions are then in pixels from the corner of the field.
    every
        Keep one frame in this many. Frames keep their numbers.
    dropped
        Probability that a frame after the first is dropped.
    shuffle
        Permute each frame's rows randomly.

    Raises
    ------
    InputError
        If a value is outside its range.
    """

    noise: float = 0.0
    missed: float = 0.0
    spurious: float = 0.0
    field: tuple[float, float, float, float] | None = None
    pixels: float | None = None
    every: int = 1
    dropped: float = 0.0
    shuffle: bool = False

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        require_in_range("noise", self.noise, 0, 1e12)
        require_in_range("missed", self.missed, 0, 0.99)
        require_in_range("spurious", self.spurious, 0, 10)
        require_in_range("dropped", self.dropped, 0, 0.99)
        require_integer("every", self.every, 1, 10**9)
        if self.pixels is not None:
            require_in_range("pixels", self.pixels, 1e-12, 1e12)
        if (field := self.field) is not None and not (
            are_numbers(field, 4)
            and all(map(math.isfinite, field))
            and field[0] < field[1]
            and field[2] < field[3]
        ):
            expected = "finite (xmin, xmax, ymin, ymax) with xmin < xmax and ymin < ymax"
            raise_invalid_value("field", field, expected)

    @property
    def keeps_box(self) -> bool:
        """Whether frames keep their box. With `field` or `pixels` they have open boundaries."""
        return self.field is None and self.pixels is None
