"""One pass of the locator over a source of images."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.core.errors import InputError
from quasi2d.formats.messages import format_count
from quasi2d.formats.options import ReadOptions
from quasi2d.imaging.files.reading import ImageSource, open_images
from quasi2d.imaging.locator.calibration import calibrate_detector
from quasi2d.imaging.locator.detector import Detector
from quasi2d.imaging.search_area import SearchArea
from quasi2d.imaging.settings import LocateSettings
from quasi2d.imaging.threads import map_frames
from quasi2d.runtime.progress import ProgressCallback


@dataclass(frozen=True, slots=True, eq=False)
class LocatedFrame:
    """An image, and the (x, y) centers and the scores of its particles."""

    number: int
    image: AnyArray
    centers: Floats
    scores: Floats

    def to_columns(self) -> dict[str, AnyArray]:
        """Return the frame's rows of the table of positions."""
        x, y = self.centers.T
        return {"frame": np.full(len(x), self.number), "x": x, "y": y, "score": self.scores}


class LocationRun:
    """Calibrates on the first frame that shows particles, and then locates them in parallel.

    Attributes
    ----------
    first_frame
        The first frame that has particles, or else the first frame.
    error
        The reason why the frames ended early, if they did.
    """

    def __init__(
        self, source: ImageSource, settings: LocateSettings, progress: ProgressCallback
    ) -> None:
        if not isinstance(settings, LocateSettings):
            raise InputError(f"settings must be a LocateSettings, got {settings!r}.", "settings")
        self.stream, self.settings, self._progress = open_images(source), settings, progress
        self.error: InputError | None = None
        self.detector: Detector | None = None
        self.frame_count = self.empty_count = self.particle_count = 0
        self._images = self._generate_images()
        if (first := next(self._images, None)) is None:
            hint = "" if settings.frames is None else f" in `frames={settings.frames}`"
            raise self.error or InputError(f"{self.stream.name} has no frames{hint}.")
        self.area = SearchArea.from_settings(settings, first[1].shape)
        self.first_frame = self._locate_frame(first)

    def generate_frames(self, workers: int | None) -> Iterator[LocatedFrame]:
        """Yield the frames in order. Call it once, and check `error` afterwards."""
        images = chain([(self.first_frame.number, self.first_frame.image)], self._images)
        for number, image in images:
            crop = image[self.area.rows, self.area.columns]
            mask = np.ones(crop.shape, np.bool_) if self.area.mask is None else self.area.mask
            self.detector = calibrate_detector(crop, mask, self.settings.diameter)
            if self.detector is None:
                yield self._count_frame(self._locate_frame((number, image)))
                continue
            remaining = chain([(number, image)], images)
            frames = map_frames(self._locate_frame, remaining, image.shape, workers)
            yield from map(self._count_frame, frames)

    def describe_run(self) -> dict[str, str]:
        """Return what was read, chosen and found, as labeled phrases for the user."""
        height, width = self.first_frame.image.shape
        frames = format_count(self.frame_count, "frame")
        phrases = {"images": f"{self.stream.format}, {frames} of {width} × {height} pixels"}
        if (detector := self.detector) is None:
            return phrases | {"located": "no particles: nothing round stands out from the noise"}
        origin = "measured" if self.settings.diameter is None else "as given"
        separation = detector.separation * detector.bin_factor
        located = f"{self.particle_count / self.frame_count:,.0f} particles per frame"
        if self.empty_count:
            located += f"; none in {format_count(self.empty_count, 'frame')}"
        return phrases | {
            "diameter": f"{detector.diameter:.1f} px, {origin}",
            "separation": f"centers at least {separation:.1f} px apart",
            "contrast": detector.describe_contrast(),
            "threshold": f"a score of {detector.threshold:.2f}, where a typical particle has 1",
            "located": located,
        }

    def _generate_images(self) -> Iterator[tuple[int, AnyArray]]:
        """Yield the selected frames. An error ends them, so that those in flight are completed."""
        start, stop, stride = ReadOptions(frames=self.settings.frames).get_frame_range()
        shape, in_range_count = None, 0
        try:
            for count, (number, image) in enumerate(self.stream.frames, 1):
                if number >= (math.inf if stop is None else stop):
                    return
                if number >= (start or 0):
                    if image.shape != (shape := shape or image.shape):
                        raise InputError(
                            f"{self.stream.name}: frame {number} is {image.shape[1]} × "
                            f"{image.shape[0]} pixels, but the earlier frames are {shape[1]} × "
                            f"{shape[0]}. All frames must have the same size."
                        )
                    if in_range_count % stride == 0:
                        yield number, image
                    in_range_count += 1
                self._progress(count, max(count, self.stream.count))
        except InputError as error:
            self.error = error

    def _locate_frame(self, numbered_image: tuple[int, AnyArray]) -> LocatedFrame:
        number, image = numbered_image
        if self.detector is None:
            return LocatedFrame(number, image, np.empty((0, 2)), np.empty(0))
        rows, columns = self.area.rows, self.area.columns
        centers, scores = self.detector.detect_particles(image[rows, columns], self.area.mask)
        return LocatedFrame(number, image, np.add(centers, (columns.start, rows.start)), scores)

    def _count_frame(self, frame: LocatedFrame) -> LocatedFrame:
        if len(frame.scores) and not self.particle_count:
            self.first_frame = frame
        self.frame_count += 1
        self.empty_count += not len(frame.scores)
        self.particle_count += len(frame.scores)
        return frame
