"""`quasi2d render`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from quasi2d.cli.options import Flag
from quasi2d.formats.options import ReadOptions
from quasi2d.imaging.settings import RenderSettings
lazy from quasi2d.cli.progress import show_progress
lazy from quasi2d.formats.messages import format_count
lazy from quasi2d.formats.reading import read
lazy from quasi2d.imaging.render import write_images

DEFAULT_SETTINGS, DEFAULT_READING = RenderSettings(), ReadOptions()


def render(
    source: Annotated[str, Parameter(name="SOURCE")],
    /,
    *,
    out: Path,
    workers: int | None = None,
    overwrite: Flag = False,
    settings: Annotated[RenderSettings, Parameter(name="*", group="Camera")] = DEFAULT_SETTINGS,
    reading: Annotated[ReadOptions, Parameter(name="*", group="Reading")] = DEFAULT_READING,
) -> None:
    """Render a trajectory as a camera above it would see it, and write the ground truth.

    Parameters
    ----------
    source
        A file of positions, or a directory or quoted glob with one file per frame.
    out
        NAME.tif for a stack, NAME.mp4 for a video, NAME.mkv for a lossless one, or NAME for a
        directory of PNG files. NAME.positions.csv goes beside it.
    workers
        The number of threads; by default one per core. The result does not depend on it.
    overwrite
        Replace an existing rendering.
    """
    with show_progress("Reading") as progress:
        trajectory = read(source, reading, progress)
    with show_progress("Rendering") as progress:
        truth_path, view = write_images(
            out, trajectory, settings, overwrite=overwrite, workers=workers, progress=progress
        )
    height, width = view.shape
    print(
        f"Images: {out}, {format_count(len(trajectory), 'frame')} of {width} × {height} pixels, "
        f"at {settings.pixels:g} pixels per diameter of {view.diameter:.4g}"
    )
    print(f"Ground truth: {truth_path}")
