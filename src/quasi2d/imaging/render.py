"""`render_frames` and `write_images`: what a camera above the layer would record."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from quasi2d.analysis import find_crystallites
from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Trajectory
from quasi2d.core.validators import raise_invalid_value
from quasi2d.formats.reading import TrajectoryLike, read
from quasi2d.imaging.files import writing
from quasi2d.imaging.files.detection import VIDEO_SUFFIXES
from quasi2d.imaging.files.table import open_table
from quasi2d.imaging.settings import RenderSettings
from quasi2d.imaging.shading import draw_spheres, expose_image
from quasi2d.imaging.threads import map_frames
from quasi2d.imaging.view import View
from quasi2d.runtime.output import get_lock_name, open_output
from quasi2d.runtime.ownership import OutputSpec
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.progress import ProgressCallback, ignore_progress

DEFAULT_SETTINGS = RenderSettings()


@dataclass(frozen=True, slots=True, eq=False)
class RenderedFrame:
    """An image and its ground truth. NumPy converts it to its `image`.

    Attributes
    ----------
    image
        Gray levels of type uint8 or uint16, shape (rows, columns).
    positions
        A row per sphere. `frame` is the image's index; `x` and `y` are in pixels, with the center
        of the first pixel at (0, 0); `particle` is its identity, or its row if the source has none;
        `visible_fraction` is the part of its disc that no higher sphere covers; `crystallite` and
        `symmetry` are from `find_crystallites`. Planted data adds its `true_` labels.
    """

    image: AnyArray
    positions: pd.DataFrame

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> AnyArray:
        return np.array(self.image, dtype, copy=copy)


def render_frames(
    source: TrajectoryLike,
    settings: RenderSettings = DEFAULT_SETTINGS,
    *,
    workers: int | None = None,
) -> Iterator[RenderedFrame]:
    """Render each frame of a trajectory, seen from above.

    Parameters
    ----------
    source
        Anything that `read` accepts. Spheres of greater z occlude the others.
    settings
        The resolution, lighting, optics and noise.
    workers
        The number of threads; by default one per core. The result does not depend on it.

    Returns
    -------
    iterator of RenderedFrame
        The frames, which are rendered as they are consumed.

    Raises
    ------
    InputError
        If `source` cannot be read or has no particles, or the images would exceed the size limit.
    """
    trajectory = read(source)
    return _render_view(trajectory, View.from_trajectory(trajectory, settings), settings, workers)


def write_images(
    out: PathLike,
    source: TrajectoryLike,
    settings: RenderSettings = DEFAULT_SETTINGS,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> tuple[Path, View]:
    """Write the frames of `render_frames` to `out`, and their truth to NAME.positions.csv.

    Parameters
    ----------
    out
        NAME.tif for a stack; NAME.mp4 or .mov for H.264; NAME.mkv or .avi for lossless video; NAME
        for a directory of PNG files; NAME.png for one image, or NAME-00000.png and so on.
    source, settings, workers
        As in `render_frames`.
    overwrite
        Replace an earlier rendering.
    progress
        Called with the number of completed frames and their total.

    Returns
    -------
    tuple of Path and View
        The path of the ground truth, and the mapping from the source's coordinates to pixels.

    Raises
    ------
    InputError
        As `render_frames` does, or if `out` exists or has an unknown suffix.
    """
    path = as_path(out).absolute()
    suffix = "" if path.is_dir() or path.suffix[1:].isdigit() else path.suffix.lower()
    if suffix not in ("", ".png", *writing.TIFF_SUFFIXES, *VIDEO_SUFFIXES):
        raise_invalid_value(
            "out", str(out), "a .tif, .png, .mp4, .mov, .mkv or .avi file, or a directory"
        )
    if suffix in writing.LOSSY_SUFFIXES and settings.bit_depth != 8:
        raise InputError(
            f"bit_depth must be 8 for {suffix}, got 16. Write .mkv or .tif.", "bit_depth"
        )
    trajectory = read(source)
    view = View.from_trajectory(trajectory, settings)
    truth_name = f"{path.stem if suffix else path.name}.positions.csv"
    if not suffix or (suffix == ".png" and len(trajectory) > 1):
        prefix = path.stem if suffix else f"{path.name}/frame"
        names = [f"{prefix}-{index:05}.png" for index in range(len(trajectory))]
        spec = OutputSpec(truth_name, tuple(names))
    else:
        names, spec = [path.name], OutputSpec(path.name, (truth_name,))
    lock_name, inputs = get_lock_name(path), trajectory.source.input_files
    with (
        open_output(
            path.parent, spec, overwrite=overwrite, inputs=inputs, lock_name=lock_name
        ) as staging,
        open_table(staging / truth_name) as append_columns,
    ):

        def generate_images() -> Iterator[AnyArray]:
            for count, frame in enumerate(_render_view(trajectory, view, settings, workers), 1):
                append_columns(
                    {str(name): column.to_numpy() for name, column in frame.positions.items()}
                )
                yield frame.image
                progress(count, len(trajectory))

        if suffix in writing.TIFF_SUFFIXES:
            byte_count = len(trajectory) * (
                view.shape[0] * view.shape[1] * settings.bit_depth // 8 + 512
            )
            writing.write_stack(staging / path.name, generate_images(), byte_count)
        elif suffix in VIDEO_SUFFIXES:
            writing.write_video(
                staging / path.name, generate_images(), view.shape, settings.bit_depth
            )
        else:
            writing.write_sequence((staging / name for name in names), generate_images())
    return as_path(out).parent / truth_name, view


def _render_view(
    trajectory: Trajectory, view: View, settings: RenderSettings, workers: int | None
) -> Iterator[RenderedFrame]:
    render_frame = partial(_render_frame, trajectory, view, settings)
    return map_frames(render_frame, range(len(trajectory)), view.shape, workers)


def _render_frame(
    trajectory: Trajectory, view: View, settings: RenderSettings, index: int
) -> RenderedFrame:
    frame = trajectory[index]
    indices, centers, radii, is_inside = view.place_spheres(frame)
    image, visible_fractions = draw_spheres(view.shape, centers, radii, settings)
    selected = np.flatnonzero(is_inside)[np.argsort(indices[is_inside])]
    rows = indices[selected]
    crystallites = find_crystallites(frame)
    columns = {
        "frame": np.full(len(rows), index),
        "x": centers[selected, 0],
        "y": centers[selected, 1],
        "particle": rows if frame.ids is None else frame.ids[rows],
        "visible_fraction": visible_fractions[selected],
        "crystallite": crystallites.labels[rows].astype(np.int64),
        "symmetry": crystallites.particle_symmetries[rows].astype(np.int64),
        **{
            name: values[rows].astype(np.int64)
            for name, values in frame.labels.items()
            if name.startswith("true_") and values.dtype.kind in "biu"
        },
    }
    rng = np.random.default_rng([settings.seed, index])
    return RenderedFrame(expose_image(image, settings, rng), pd.DataFrame(columns))
