"""Export of synthetic positions, with their ground truth in separate files."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, FrameStream, Trajectory, TrajectoryMetadata
from quasi2d.formats.gsd_schema import is_quasi2d_gsd
from quasi2d.formats.writers.gsd import append_frame, open_gsd
from quasi2d.runtime.output import open_output_file
from quasi2d.runtime.ownership import read_signature
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
from quasi2d.simulate.synthetic.camera import film, to_camera_coordinates
from quasi2d.simulate.synthetic.camera_settings import Camera
from quasi2d.simulate.synthetic.trajectory import SyntheticTrajectory
lazy from quasi2d.formats.writers.csv import write_csv

# Only these are exported. Other labels come from user files and could be spreadsheet formulas.
TRUTH_LABELS = ("source_row", "true_track", "true_interior")
# How each ground truth file starts.
TRUTH_SIGNATURES = frozendict(
    labels=b"frame,source_row",
    tracks=b"track,first_frame,last_frame,",
    clusters=b"frame,track,size,",
)


def write_synthetic(
    path: PathLike,
    scene: Trajectory | FrameStream,
    camera: Camera | None = None,
    *,
    seed: int = 0,
    overwrite: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> list[Path]:
    """Apply a camera model to a trajectory, and write the positions and their ground truth.

    NAME.csv has only `frame`, `x` and `y`, as from an experiment; NAME.labels.csv matches it row by
    row. The true tracks and clusters of a planted `scene` go to NAME.tracks.csv and
    NAME.clusters.csv, whose centers are in the coordinates of the positions.

    Parameters
    ----------
    path
        NAME.gsd or NAME.csv.
    scene
        The true positions.
    camera
        The errors to apply. None by default.
    seed
        Random seed of the camera model.
    overwrite
        Replace an earlier data set at `path`, with all of its ground truth.
    progress
        Called with the number of frames written and the total.

    Returns
    -------
    list of pathlib.Path
        The files written, with the positions first.

    Raises
    ------
    InputError
        If `path` has another suffix, a file exists, no particle is detected, or a GSD is requested
        for anything but planted frames with their box.
    """
    path, camera = as_path(path), camera or Camera()
    suffix = path.suffix.lower()
    if suffix not in (".gsd", ".csv"):
        raise InputError(f"{path} is neither .gsd nor .csv. Use one of those suffixes.")
    is_planted = isinstance(scene, SyntheticTrajectory)
    if suffix == ".gsd" and not (is_planted and camera.keeps_box):
        raise InputError(
            f"Only complete planted frames can be written as GSD. Write {path.with_suffix('.csv')} "
            "for another trajectory, or with `field` or `pixels`."
        )
    filmed = film(scene, camera, seed)
    truth_names = ["labels"] * (suffix == ".csv") + ["tracks", "clusters"] * is_planted
    paths = {"positions": path} | {name: path.with_suffix(f".{name}.csv") for name in truth_names}

    def iter_frames() -> Iterator[Frame]:
        detection_count = 0
        for written_count, frame in enumerate(filmed, 1):
            detection_count += len(frame)
            yield frame
            progress(written_count, len(filmed))
        if not detection_count:
            raise InputError("No particle is detected. Set `field` to a region with particles.")

    _require_no_other_truth(path)
    with open_output_file(
        path,
        overwrite=overwrite,
        inputs=scene.source.input_files,
        companions=[paths[name].name for name in truth_names],
        find_unlisted=_find_data_set_files,
    ) as staged_path:
        temporary_paths = {name: staged_path.with_name(file.name) for name, file in paths.items()}
        if suffix == ".gsd":
            _write_gsd(temporary_paths["positions"], iter_frames(), filmed.source)
        else:
            _write_tables(temporary_paths["positions"], temporary_paths["labels"], iter_frames())
        if isinstance(scene, SyntheticTrajectory):
            write_csv(scene.tracks, temporary_paths["tracks"])
            centers = scene.clusters[["x", "y"]].to_numpy()
            x, y = to_camera_coordinates(centers, scene[0].box, camera).T
            write_csv(scene.clusters.assign(x=x, y=y), temporary_paths["clusters"])
    return list(paths.values())


def _find_truth_files(path: Path) -> dict[str, Path]:
    """Return the ground truth files with the stem of `path`, by their kind."""
    paths = {name: path.with_suffix(f".{name}.csv") for name in TRUTH_SIGNATURES}
    return {
        name: file
        for name, file in paths.items()
        if read_signature(file).startswith(TRUTH_SIGNATURES[name])
    }


def _find_data_set_files(path: Path) -> list[Path]:
    """Return the positions at `path` and their ground truth, if they have no manifest."""
    truth = _find_truth_files(path)
    if path.suffix.lower() == ".gsd":
        return [path, *truth.values()] if is_quasi2d_gsd(path) else []
    is_own = "labels" in truth and read_signature(path).startswith(b"frame,x,y\n")
    return [path, *truth.values()] if is_own else []


def _require_no_other_truth(path: Path) -> None:
    """Raise `InputError` if the stem of `path` has the ground truth of a file of the other type."""
    other_path = path.with_suffix(".csv" if path.suffix.lower() == ".gsd" else ".gsd")
    truth = _find_truth_files(path)
    # Only a CSV has a labels file, which shows the owner if both files exist.
    if truth and other_path.exists() and ("labels" in truth) == (other_path.suffix == ".csv"):
        raise InputError(
            f"{next(iter(truth.values()))} is the ground truth of {other_path}, and would appear "
            f"to describe {path}. Choose another name."
        )


def _write_gsd(path: Path, frames: Iterator[Frame], source: TrajectoryMetadata) -> None:
    """Write `frames` to a new GSD file."""
    with open_gsd(path, "w") as file:
        for frame in frames:
            append_frame(file, frame, source)


def _write_tables(positions_path: Path, labels_path: Path, frames: Iterator[Frame]) -> None:
    """Stream the positions and `TRUTH_LABELS` of `frames` to two CSV files with matching rows."""
    options = csv.WriteOptions(quoting_header="none")
    writers: dict[Path, csv.CSVWriter] = {}
    with ExitStack() as stack:
        for frame in frames:
            x, y = frame.positions.T
            truth = {name: frame.labels[name] for name in TRUTH_LABELS if name in frame.labels}
            tables: Mapping[Path, Mapping[str, AnyArray]] = {
                positions_path: {"x": x, "y": y},
                labels_path: truth,
            }
            for path, columns in tables.items():
                table = pa.table({"frame": np.full(len(frame), frame.number), **columns})
                if path not in writers:
                    writer = csv.CSVWriter(str(path), table.schema, write_options=options)
                    writers[path] = stack.enter_context(writer)
                writers[path].write_table(table)
