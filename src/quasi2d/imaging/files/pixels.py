"""The common form of decoded images: one gray value per pixel, within a size limit."""

import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError

MAX_PIXEL_COUNT = 80_000_000
LUMA_WEIGHTS = (0.299, 0.587, 0.114)  # ITU-R BT.601, as in JPEG and most video


def require_pixel_count(width: int, height: int, source_name: str) -> None:
    """Raise `InputError` if a frame of `width` × `height` exceeds `MAX_PIXEL_COUNT`."""
    if width * height > MAX_PIXEL_COUNT:
        raise InputError(
            f"{source_name}: a frame of {width:,} × {height:,} pixels exceeds the limit of "
            f"{MAX_PIXEL_COUNT:,} pixels. Crop or bin the images."
        )


def convert_to_gray(pixels: AnyArray, source_name: str) -> AnyArray:
    """Return `pixels`, shape (rows, columns) or (rows, columns, channels), as a gray image.

    An alpha channel is ignored, and non-finite values become the median.
    """
    is_color = pixels.ndim == 3 and pixels.shape[2] <= 4
    if pixels.dtype.kind not in "biuf" or not (pixels.ndim == 2 or is_color) or not pixels.size:
        raise InputError(
            f"{source_name} has shape {pixels.shape} and type {pixels.dtype}; expected numbers of "
            "shape (rows, columns) or (rows, columns, 3)."
        )
    require_pixel_count(pixels.shape[1], pixels.shape[0], source_name)
    if pixels.dtype.kind == "b":
        pixels = pixels.astype(np.uint8) * 255
    if is_color and pixels.shape[2] >= 3:
        luma = pixels[..., :3] @ np.array(LUMA_WEIGHTS, np.float32)
        pixels = luma if pixels.dtype.kind == "f" else np.rint(luma).astype(pixels.dtype)
    elif is_color:
        pixels = pixels[..., 0]
    if pixels.dtype.kind == "f" and not (is_finite := np.isfinite(pixels)).all():
        pixels = np.where(is_finite, pixels, np.median(pixels[is_finite]) if is_finite.any() else 0)
    return pixels
