"""Options of the renderer and the locator. Imports no numerical library, for a fast `--help`."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from quasi2d.core.validators import (
    convert_numpy_fields,
    raise_invalid_value,
    require_choice,
    require_in_range,
    require_integer,
    require_positive,
)
from quasi2d.formats.options import FrameSelection, ReadOptions

if TYPE_CHECKING:
    from quasi2d.core.arrays import AnyArray

    type MaskSource = str | PathLike[str] | AnyArray
else:  # The command line derives its parser from the annotation.
    MaskSource = Path

Lighting = Literal["spot", "ring", "backlit"]

MIN_DIAMETER_PIXELS = 3
MAX_DIAMETER_PIXELS = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class RenderSettings:
    """The camera and the lighting of rendered images.

    Parameters
    ----------
    pixels
        The resolution, in pixels per diameter.
    lighting
        spot: dark spheres with a central highlight. ring: dark spheres that reflect a ring light.
        backlit: dark discs on a bright field.
    diameter
        The sphere diameter in the source's length unit. By default it is taken from the source.
    blur
        The standard deviation of the Gaussian point spread function, in pixels.
    unevenness
        The fraction by which the illumination falls from the brightest point to the darkest.
    noise
        The standard deviation of the read noise, as a fraction of full scale.
    shot_noise
        The standard deviation of the shot noise at full scale, as a fraction of full scale.
    bit_depth
        Bits per pixel, 8 or 16.
    seed
        Seed of the noise.

    Raises
    ------
    InputError
        If an argument has the wrong type or range.
    """

    pixels: float = 16
    lighting: Lighting = "spot"
    diameter: float | None = None
    blur: float = 0.8
    unevenness: float = 0.2
    noise: float = 0.02
    shot_noise: float = 0.01
    bit_depth: int = 8
    seed: int = 0

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        require_in_range("pixels", self.pixels, 2, MAX_DIAMETER_PIXELS)
        require_choice("lighting", self.lighting, get_args(Lighting))
        if self.diameter is not None:
            require_positive("diameter", self.diameter)
        require_in_range("blur", self.blur, 0, 100, " pixels")
        for name in ("unevenness", "noise", "shot_noise"):
            require_in_range(name, getattr(self, name), 0, 1)
        if self.bit_depth not in (8, 16):
            raise_invalid_value("bit_depth", self.bit_depth, "8 or 16")
        require_integer("seed", self.seed, 0)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class LocateSettings:
    """Optional knowledge about the images. In Python, `mask` also accepts an array.

    Parameters
    ----------
    diameter
        The diameter of a sphere's outline, in pixels. By default it is measured.
    mask
        An image of the same size that is white where the particles are, and black elsewhere.
    region
        Search only XMIN XMAX YMIN YMAX, in pixels.
    frames
        Frames to search, as START:STOP:STRIDE in frame numbers. STOP is excluded.

    Raises
    ------
    InputError
        If an argument has the wrong type, syntax or range.
    """

    diameter: float | None = None
    mask: MaskSource | None = None
    region: tuple[float, float, float, float] | None = None
    frames: FrameSelection | None = None

    def __post_init__(self) -> None:
        if self.diameter is not None:
            require_in_range(
                "diameter", self.diameter, MIN_DIAMETER_PIXELS, MAX_DIAMETER_PIXELS, " pixels"
            )
        options = ReadOptions(region=self.region, frames=self.frames)
        object.__setattr__(self, "region", options.region)
        object.__setattr__(self, "frames", options.frames)
