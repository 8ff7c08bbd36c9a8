"""The figure of one frame's detections, by which the user checks the locator."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.imaging.search_area import SearchArea

MARKER_COLOR = (255, 64, 0)
EXCLUDED_TINT = (0.45, 0.5, 0.75)
MIN_DIAMETER = 24
MAX_SIDE = 3200
CONTRAST_PERCENTILES = (0.2, 99.8)


def write_preview(
    path: Path, image: AnyArray, centers: Floats, diameter: float | None, area: SearchArea
) -> None:
    """Write `image` as a PNG, with a circle per center and the masked area tinted blue."""
    black, white = np.percentile(image[::2, ::2].astype(float), CONTRAST_PERCENTILES)
    gray = np.clip((image.astype(np.float32) - black) * (255 / (white - black or 1)), 0, 255)
    colors = np.repeat(gray.astype(np.uint8)[..., None], 3, axis=2)
    if area.mask is not None:
        is_excluded = np.ones(image.shape, np.bool_)
        is_excluded[area.rows, area.columns] = ~area.mask
        colors[is_excluded] = colors[is_excluded] * np.array(EXCLUDED_TINT, np.float32)
    diameter = diameter or MIN_DIAMETER
    zoom = max(1, min(round(MIN_DIAMETER / diameter), MAX_SIDE // max(image.shape)))
    size = (zoom * image.shape[1], zoom * image.shape[0])
    figure = Image.fromarray(colors).resize(size, Image.Resampling.NEAREST)
    draw = ImageDraw.Draw(figure)
    radius = max(0.25 * diameter * zoom, 2)
    for x, y in np.rint((centers + 0.5) * zoom - 0.5).tolist():
        draw.circle((x, y), round(radius), outline=MARKER_COLOR, width=max(1, round(radius / 4)))
    figure.save(path, compress_level=1)
