"""The part of each image in which particles are located."""

import math
import os
from dataclasses import dataclass
from typing import Self

import numpy as np

from quasi2d.core.arrays import Bools
from quasi2d.core.errors import InputError
from quasi2d.imaging.files.reading import open_images
from quasi2d.imaging.settings import LocateSettings

# Pixels beyond the mask that are still processed, so that particles on its edge are complete.
MARGIN = 64


@dataclass(frozen=True, slots=True, eq=False)
class SearchArea:
    """A crop of the image, and the mask of the admissible centers in it, or None for all."""

    rows: slice
    columns: slice
    mask: Bools | None

    @classmethod
    def from_settings(cls, settings: LocateSettings, shape: tuple[int, ...]) -> Self:
        """Combine the mask and the region of `settings` for images of `shape`."""
        if settings.mask is None and settings.region is None:
            return cls(slice(0, None), slice(0, None), None)
        mask = _read_mask(settings, shape)
        if settings.region is not None:
            x_min, x_max, y_min, y_max = settings.region
            y, x = np.ogrid[: shape[0], : shape[1]]
            mask &= (x >= x_min) & (x <= x_max) & (y >= y_min) & (y <= y_max)
            if not mask.any():
                raise InputError(
                    f"region {settings.region} contains no unmasked pixel of the {shape[1]} × "
                    f"{shape[0]} images. Specify XMIN XMAX YMIN YMAX in pixels.",
                    "region",
                )
        margin = max(MARGIN, math.ceil(settings.diameter or 0))
        rows, columns = (
            slice(max(int(indices[0]) - margin, 0), int(indices[-1]) + margin + 1)
            for indices in (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
        )
        return cls(rows, columns, mask[rows, columns])


def _read_mask(settings: LocateSettings, shape: tuple[int, ...]) -> Bools:
    if (source := settings.mask) is None:
        return np.ones(shape, np.bool_)
    stream = open_images(source if isinstance(source, str | os.PathLike) else np.asarray(source))
    _, pixels = next(stream.frames)
    if pixels.shape != shape:
        raise InputError(
            f"mask is {pixels.shape[1]} × {pixels.shape[0]} pixels; expected {shape[1]} × "
            f"{shape[0]}, as the images are.",
            "mask",
        )
    # Half the maximum suits 0/1 and 0/255 alike, and ignores the artifacts of JPEG.
    if not (mask := pixels > max(float(pixels.max()), 0) / 2).any():
        raise InputError("mask is entirely black; expected white where the particles are.", "mask")
    return np.asarray(mask)
