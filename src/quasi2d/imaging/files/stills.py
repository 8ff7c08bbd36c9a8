"""PNG, JPEG, BMP, GIF and other formats that Pillow decodes."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.imaging.files.pixels import MAX_PIXEL_COUNT, require_pixel_count

# Pillow would run Ghostscript for some of its other formats.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP")


def count_frames(path: Path) -> int:
    """Return the number of frames, which exceeds 1 in an animation."""
    with _open_image(path) as image:
        return _count_frames(image)


def decode_frames(path: Path) -> Iterator[AnyArray]:
    """Yield each frame, at its own bit depth if it is gray."""
    with _open_image(path) as image:
        for index in range(_count_frames(image)):
            image.seek(index)
            is_deep = image.mode.startswith(("I", "F"))
            yield np.asarray(image if is_deep else image.convert("L"))


def _count_frames(image: Image.Image) -> int:
    # The further images in a camera's JPEG are previews.
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _open_image(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path, formats=FORMATS)
    except Image.DecompressionBombError:
        raise InputError(
            f"{path} exceeds the limit of {MAX_PIXEL_COUNT:,} pixels. Crop or bin the images."
        ) from None
    if image.width * image.height > MAX_PIXEL_COUNT:
        image.close()
    require_pixel_count(image.width, image.height, str(path))
    return image
