"""`quasi2d synthesize`: planted crystallites or any trajectory, through the camera model."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from quasi2d.cli.options import Flag
from quasi2d.core.errors import InputError
from quasi2d.simulate.synthetic.camera_settings import Camera
from quasi2d.simulate.synthetic.settings import Planting
lazy from quasi2d.cli.progress import show_progress
lazy from quasi2d.formats import read
lazy from quasi2d.simulate.synthetic.export import write_synthetic
lazy from quasi2d.simulate.synthetic.trajectory import plant


def synthesize(
    *,
    out: Path,
    source: Path | None = None,
    overwrite: Flag = False,
    planting: Annotated[
        Planting | None, Parameter(name="*", group="Planting", consume_multiple=True)
    ] = None,
    camera: Annotated[Camera | None, Parameter(name="*", group="Camera", negative=())] = None,
) -> None:
    """Generate crystallites in a liquid, with their ground truth.

    Parameters
    ----------
    out
        NAME.gsd, or NAME.csv for a table of positions as from an experiment.
    source
        Apply the camera model to this trajectory instead of generating one.
    overwrite
        Replace existing files.
    """
    planting = planting or Planting()
    if source is not None and planting != Planting(seed=planting.seed):
        raise InputError("source cannot be combined with planting options.", "source")
    scene = plant(planting) if source is None else read(source)
    with show_progress("Synthesizing") as progress:
        paths = write_synthetic(
            out, scene, camera, seed=planting.seed, overwrite=overwrite, progress=progress
        )
    print(f"Positions: {paths[0]}")
    print(f"Ground truth: {', '.join(map(str, paths[1:]))}")
