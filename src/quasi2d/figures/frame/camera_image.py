"""A camera image of a frame, as the background of a map."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from PIL import Image

from quasi2d.core.arrays import Floats32
from quasi2d.core.errors import InputError
from quasi2d.core.frames import TrajectoryMetadata
from quasi2d.core.validators import require_positive
from quasi2d.runtime.inputs import register_inputs
from quasi2d.runtime.paths import PathLike, as_path

# Percentiles keep hot pixels from setting the contrast.
CONTRAST_PERCENTILES = (0.2, 99.8)
# Light, for contrast with the colored discs.
LIGHT_GRAYS = LinearSegmentedColormap.from_list("light grays", ["#8A8A8A", "#FFFFFF"])


@dataclass(frozen=True, slots=True, eq=False)
class CameraImage:
    """A grayscale image. The center of the top left pixel is at x = y = 0.

    Attributes
    ----------
    pixels
        The intensities, shape (rows, columns), top row first.
    pixel_size
        The side length of a pixel, in the length unit of the position file.
    name
        The file name without its extension.
    """

    pixels: Floats32
    pixel_size: float = 1.0
    name: str = ""

    def get_extent(self, source: TrajectoryMetadata) -> tuple[float, float, float, float]:
        """Return the left, right, bottom and top edges, in the coordinates of `source`."""
        row_count, column_count = self.pixels.shape
        width, height = (self.pixel_size * factor for factor in source.scale)
        edge = source.pixel_origin - 0.5
        return (
            edge * width,
            (column_count + edge) * width,
            (row_count + edge) * height,
            edge * height,
        )

    def draw(self, ax: Axes, source: TrajectoryMetadata) -> None:
        """Draw the image in the coordinates of `source`."""
        black, white = np.nanpercentile(self.pixels, CONTRAST_PERCENTILES)
        ax.imshow(
            self.pixels,
            LIGHT_GRAYS,
            vmin=black,
            vmax=white,
            origin="upper",
            extent=self.get_extent(source),
        )


def read_image(path: PathLike, pixel_size: float = 1.0) -> CameraImage:
    """Read an image as grayscale. From a stack, read the first page.

    Parameters
    ----------
    path
        A PNG, TIFF or JPEG file.
    pixel_size
        The side length of a pixel, in the length unit of the position file.

    Returns
    -------
    CameraImage
        The image, named by the stem of `path`.

    Raises
    ------
    InputError
        If the file cannot be read as an image, or `pixel_size` is not positive.
    """
    require_positive("pixel_size", pixel_size)
    register_inputs(path)
    try:
        with Image.open(as_path(path)) as image:
            return CameraImage(np.asarray(image.convert("F")), pixel_size, Path(path).stem)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path} cannot be read as an image ({error}); expected a PNG, TIFF or JPEG file."
        ) from error
