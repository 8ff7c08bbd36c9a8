"""`quasi2d locate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from quasi2d.cli.options import Flag
from quasi2d.imaging.settings import LocateSettings
lazy from quasi2d.cli.findings import print_labeled_lines
lazy from quasi2d.cli.progress import show_progress
lazy from quasi2d.imaging.locate import write_positions

DEFAULT_SETTINGS = LocateSettings()


def locate(
    images: Annotated[str, Parameter(name="IMAGES")],
    /,
    *,
    out: Path,
    settings: Annotated[LocateSettings, Parameter(name="*")] = DEFAULT_SETTINGS,
    workers: int | None = None,
    overwrite: Flag = False,
) -> None:
    """Find the particles' centers in images or a video, to a fraction of a pixel.

    Parameters
    ----------
    images
        An image, a TIFF stack or a video, or a directory or quoted glob with one image per frame.
    out
        NAME.csv or NAME.parquet, for frame, x, y and score. NAME.detections.png goes beside it.
    workers
        The number of threads; by default one per core. The result does not depend on it.
    overwrite
        Replace an existing result.
    """
    with show_progress("Locating") as progress:
        located = write_positions(
            out, images, settings, overwrite=overwrite, workers=workers, progress=progress
        )
    print_labeled_lines(f"Read {images}", located.understood)
    print(f"Wrote {located.path}. Check the detections in {located.preview_path}")
