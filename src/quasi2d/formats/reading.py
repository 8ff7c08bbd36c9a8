"""`read`: conversion of any supported source of positions to a trajectory."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, Trajectory, TrajectoryMetadata
from quasi2d.formats.dispatch import read_file
from quasi2d.formats.indexed import IndexedTrajectory, add_read_note, build_frame_index
from quasi2d.formats.messages import format_names
from quasi2d.formats.numbering import FrameNumbering
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.selection import apply_options
from quasi2d.formats.series import concatenate_frames, find_series_files, infer_file_numbering
from quasi2d.runtime.inputs import register_inputs, track_inputs
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
lazy from quasi2d.formats.readers.memory import read_array, read_columns
lazy from quasi2d.formats.stacks import read_stack

type TrajectoryLike = (
    PathLike | Trajectory | Frame | pd.DataFrame | AnyArray | Mapping[str, Any] | Sequence[Any]
)


def read(
    source: TrajectoryLike,
    options: ReadOptions | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Trajectory:
    """Read particle positions from a file or from memory.

    Parameters
    ----------
    source
        A file; a directory, glob or list of files with one frame each; a DataFrame or a mapping of
        columns; an array of shape (particles, 2) or (frames, particles, 2); a list with an array,
        DataFrame or `Frame` per frame; or a trajectory to apply `options` to.
    options
        Information that the source lacks, and the subset to keep.
    progress
        Called with the completed and total work while a large source is read.

    Returns
    -------
    Trajectory
        Frames in order of their numbers, with positions of shape (particles, 2) in the source's
        length unit times `options.scale`. `source.understood` describes the interpretation.

    Raises
    ------
    InputError
        If the source is missing, corrupt, ambiguous, not quasi-2D or over a size limit, or if
        `options` selects no particles.
    """
    options = options or ReadOptions()
    if isinstance(source, Trajectory) and options == ReadOptions():
        return source
    with track_inputs() as input_files:
        opened = _open_source(source, options, progress)
    trajectory = apply_options(opened, options)
    input_files |= opened.source.input_files
    trajectory.source = replace(trajectory.source, input_files=frozenset(input_files))
    return trajectory


def _open_source(
    source: TrajectoryLike, options: ReadOptions, progress: ProgressCallback
) -> IndexedTrajectory:
    match source:
        case str() if not source:
            raise InputError("The input path is empty; expected a file or a directory.")
        case str() | os.PathLike():
            return _open_path(as_path(source), options, progress)
        case IndexedTrajectory():
            return source
        case Trajectory():
            return build_frame_index(source, source.source)
        case Frame():
            return _open_list([source], options, progress)
        case np.ndarray() if source.dtype != object or source.ndim > 1:
            return read_array(source, "the array", "array", options)
        case Mapping():
            return read_columns(source, "the mapping", "columns", options)
        case list() | tuple() | np.ndarray():
            return _open_list(list(source), options, progress)
        case pd.DataFrame():
            return read_columns(source, "the DataFrame", "DataFrame", options)
    raise InputError(
        "source must be a path, a pandas DataFrame, an array or a list of arrays, "
        f"got {type(source).__name__}."
    )


def _open_path(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    if path.exists() and not path.is_dir():
        return _open_files([path], str(path), options, progress)
    paths, ignored_names = find_series_files(path)
    trajectory = _open_files(paths, str(path), options, progress)
    if ignored_names:
        return add_read_note(trajectory, "not read", format_names(ignored_names))
    return trajectory


def _open_files(
    paths: list[Path], source_name: str, options: ReadOptions, progress: ProgressCallback
) -> IndexedTrajectory:
    register_inputs(*paths)
    if len(paths) == 1:
        return read_file(paths[0], options, progress)
    loaders = [partial(read_file, path, options, ignore_progress) for path in paths]
    return concatenate_frames(loaders, infer_file_numbering(paths), source_name, options, progress)


def _open_list(
    items: list[Any], options: ReadOptions, progress: ProgressCallback
) -> IndexedTrajectory:
    source_name = "the list"
    if not items:
        raise InputError("source is an empty list; expected one array of positions per frame.")
    if all(isinstance(item, Frame) for item in items):
        return _open_frames(items)
    if all(isinstance(item, str | os.PathLike) for item in items):
        return _open_files([as_path(item) for item in items], source_name, options, progress)
    if all(isinstance(item, pd.DataFrame) for item in items):
        loaders = [partial(read_columns, item, source_name, "DataFrame", options) for item in items]
        numbering = FrameNumbering(np.arange(len(items)))
        return concatenate_frames(loaders, numbering, source_name, options, progress)
    try:
        is_single_frame = np.ndim(items[0]) < 2 and np.size(items[0]) > 0
        arrays = [np.asanyarray(item) for item in ([items] if is_single_frame else items)]
    except ValueError as error:
        raise InputError("source has rows of unequal length; expected (x, y) in each.") from error
    if is_single_frame:
        return read_array(arrays[0], source_name, "array", options)
    return read_stack(arrays, source_name, "arrays", options)


def _open_frames(frames: list[Frame]) -> IndexedTrajectory:
    for frame in frames:
        if (shape := np.shape(frame.positions))[1:] != (2,):
            raise InputError(
                f"Frame.positions must have shape (particles, 2), got {shape}. "
                "Pass heights as Frame.z."
            )
    frames = [
        replace(frame, positions=np.ascontiguousarray(frame.positions, float)) for frame in frames
    ]
    if any(np.diff([frame.number for frame in frames]) <= 0):  # for example, all the default 0
        frames = [replace(frame, number=number) for number, frame in enumerate(frames)]
    return build_frame_index(frames, TrajectoryMetadata("frames in memory"))
