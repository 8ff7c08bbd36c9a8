"""Particle centers from images or a video: as a table, a trajectory or a file."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy import pandas as pd

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Trajectory
from quasi2d.core.validators import raise_invalid_value
from quasi2d.formats.messages import format_count
from quasi2d.formats.options import ReadOptions
from quasi2d.imaging.files.detection import PREVIEW_SUFFIX
from quasi2d.imaging.files.reading import ImageSource
from quasi2d.imaging.location_run import LocationRun
from quasi2d.imaging.settings import LocateSettings
from quasi2d.runtime.inputs import identify_files
from quasi2d.runtime.output import open_output_file
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
lazy from quasi2d.imaging.files.table import TABLE_SUFFIXES, open_table
lazy from quasi2d.imaging.preview import write_preview
lazy from quasi2d.imaging.trajectory import build_trajectory

DEFAULT_SETTINGS = LocateSettings()


class IncompleteImagesError(InputError):
    """The images ended early. `positions` is the table of the frames before the fault."""

    def __init__(self, message: str, positions: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.positions = positions


@dataclass(frozen=True, slots=True, eq=False)
class PositionFile:
    """A table that `write_positions` wrote.

    Attributes
    ----------
    path, preview_path
        The table, and the figure of the detections in its first frame.
    understood
        What the locator read, chose and found, as labeled phrases.
    first_image
        The gray image of the table's first frame.
    """

    path: Path
    preview_path: Path
    understood: dict[str, str]
    first_image: AnyArray
    _run: LocationRun

    def read_trajectory(self, options: ReadOptions | None = None) -> Trajectory:
        """Return the positions for `analyze`, marked as image coordinates in pixels.

        Raises
        ------
        InputError
            If no particle was located.
        """
        return build_trajectory(self._run, self.path, options, f"; see {self.preview_path}")


def locate_particles(
    images: ImageSource,
    settings: LocateSettings = DEFAULT_SETTINGS,
    *,
    workers: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> pd.DataFrame:
    """Find the centers of round particles of one size, to a fraction of a pixel.

    The size, the contrast and the threshold are learned from the first frame that has particles.

    Parameters
    ----------
    images
        An image, TIFF stack or video; a directory, glob or list of images; an array of shape
        (rows, columns) or (frames, rows, columns), with or without a last axis of colors; or an
        iterable of images, such as `render_frames` returns.
    settings
        The diameter, mask, region and frames, each of which is optional.
    workers
        The number of threads; by default one per core. The result does not depend on it.
    progress
        Called with the number of frames read and their total.

    Returns
    -------
    pandas.DataFrame
        A row per particle, as `trackpy.link` and `analyze` take it: `frame`; `x` and `y` in pixels,
        with the center of the first pixel at (0, 0); and `score`, 1 for a typical particle.
        `attrs["understood"]` describes the locator's choices.

    Raises
    ------
    InputError
        If the images or the mask cannot be read. If a later frame is damaged or has another size,
        the error is an `IncompleteImagesError`, whose `positions` holds the earlier frames.
    """
    return _collect_table(LocationRun(images, settings, progress), workers)


def read_images(
    images: ImageSource,
    settings: LocateSettings = DEFAULT_SETTINGS,
    options: ReadOptions | None = None,
    *,
    workers: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Trajectory:
    """Locate the particles, and return the trajectory that `quasi2d analyze` uses for `images`.

    Parameters
    ----------
    images, settings, workers, progress
        As in `locate_particles`.
    options
        Applied to the located positions, as in `read`: `fps` and `scale`, for example.

    Returns
    -------
    Trajectory
        The positions in memory, marked as image coordinates in pixels.

    Raises
    ------
    InputError
        As `locate_particles`, and if no particle is located.
    """
    run = LocationRun(images, settings, progress)
    return build_trajectory(run, _collect_table(run, workers), options)


def write_positions(
    out: PathLike,
    images: ImageSource,
    settings: LocateSettings = DEFAULT_SETTINGS,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> PositionFile:
    """Stream the table of `locate_particles` to `out`, and draw NAME.detections.png beside it.

    Parameters
    ----------
    out
        NAME.csv or NAME.parquet.
    images, settings, workers, progress
        As in `locate_particles`.
    overwrite
        Replace an earlier table and its figure.

    Returns
    -------
    PositionFile
        The paths, and the locator's choices.

    Raises
    ------
    InputError
        If `out` exists, or the images or the mask cannot be read. If a later frame is damaged or
        has another size, the earlier frames are written before `IncompleteImagesError` is raised.
    """
    path = as_path(out)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise_invalid_value("out", str(out), "a .csv or .parquet file")
    preview_path = path.with_suffix(PREVIEW_SUFFIX)
    run = LocationRun(images, settings, progress)
    mask_paths = [settings.mask] if isinstance(settings.mask, str | os.PathLike) else []
    inputs = identify_files(*run.stream.paths, *mask_paths)
    with open_output_file(
        path, overwrite=overwrite, inputs=inputs, companions=[preview_path.name]
    ) as staged_path:
        with open_table(staged_path) as append_columns:
            for frame in run.generate_frames(workers):
                append_columns(frame.to_columns())
        first, diameter = run.first_frame, run.detector.diameter if run.detector else None
        write_preview(
            staged_path.with_name(preview_path.name), first.image, first.centers, diameter, run.area
        )
    if run.error:
        raise IncompleteImagesError(_format_error(run, str(path)))
    return PositionFile(path, preview_path, run.describe_run(), first.image, run)


def _format_error(run: LocationRun, destination: str) -> str:
    frames = format_count(run.frame_count, "complete frame")
    return f"{run.error} Kept the {frames} before the fault in {destination}."


def _collect_table(run: LocationRun, workers: int | None) -> pd.DataFrame:
    parts = [frame.to_columns() for frame in run.generate_frames(workers)]
    table = pd.DataFrame(
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    )
    table.attrs["understood"] = run.describe_run()
    if run.error:
        raise IncompleteImagesError(_format_error(run, "this error's positions"), table)
    return table
