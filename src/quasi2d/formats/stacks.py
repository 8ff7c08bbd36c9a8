"""Trajectories stored as one array per frame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, TrajectoryMetadata
from quasi2d.formats.attributes import are_ids_persistent, build_attributes
from quasi2d.formats.checks.axes import SAMPLE_ARRAY_COUNT, are_paths
from quasi2d.formats.indexed import (
    DROPPED_KEY,
    IndexedTrajectory,
    are_all_finite,
    find_finite_rows,
    select_particles,
)
from quasi2d.formats.limits import require_frame_count, require_particle_count
from quasi2d.formats.messages import format_count
from quasi2d.formats.numbering import FrameNumbering
from quasi2d.formats.options import ATTRIBUTE_ROLES, ReadOptions
from quasi2d.formats.tables.columns import ColumnRoles, assign_column_roles

_CHUNK_ROW_COUNT = 1 << 18
_MAX_SAMPLE_ROWS = 2000


def read_stack(
    arrays: Sequence[Any] | AnyArray,
    source_name: str,
    format_name: str,
    options: ReadOptions,
    *,
    has_row_ids: bool = False,
    companions: Mapping[str, AnyArray] | None = None,
) -> IndexedTrajectory:
    """Read one (particles, columns) array per frame. A memory-mapped stack stays on disk.

    `companions` are attributes by role, each of shape (frames, particles).
    """
    require_frame_count(len(arrays), source_name)
    is_regular = isinstance(arrays, np.ndarray) and arrays.ndim == 3
    shapes = {np.shape(array) for array in (arrays[:1] if is_regular else arrays)}
    row_shapes = {shape[1:] for shape in shapes if 0 not in shape}
    if not row_shapes and len(arrays) != 1:
        raise InputError(f"{source_name} has no positions. Check the export.")
    if len(row_shapes) > 1 or len(row_shape := next(iter(row_shapes), (2,))) != 1:
        raise InputError(f"{source_name} must have one array of shape (particles, 2) per frame.")
    require_particle_count(max(shape[0] for shape in shapes), source_name)
    (column_count,) = row_shape
    roles = _assign_roles(column_count, source_name, options)
    xy_columns = [roles["x"], roles["y"]]

    def load_rows(array: Any) -> Floats:  # noqa: ANN401
        return as_floats(array, source_name).reshape(-1, column_count)

    def get_positions(values: Floats) -> Floats:
        return (
            values.copy()
            if (xy_columns, column_count) == ([0, 1], 2) and values.flags.c_contiguous
            else np.column_stack([values[:, column] for column in xy_columns])
        )

    def load_frame(index: int) -> Frame:
        values = load_rows(arrays[index])
        columns = {role: values[:, roles[role]].copy() for role in ATTRIBUTE_ROLES if role in roles}
        columns |= {
            role: as_floats(stack[index], source_name) for role, stack in (companions or {}).items()
        }
        attributes = build_attributes(columns)
        if has_row_ids or is_testing_ids:
            attributes.setdefault("ids", np.arange(len(values)))
        z = values[:, roles["z"]].copy() if "z" in roles else None
        frame = Frame(get_positions(values), index, z=z, **attributes)
        return (
            frame
            if counts[index] == len(values)
            else select_particles(frame, find_finite_rows(frame.positions))
        )

    def count_finite(array: Any, frame_count: int) -> Ints:  # noqa: ANN401
        values = as_floats(array, source_name)  # reshaping would copy MATLAB's column order
        if are_all_finite(values):
            return np.full(frame_count, values.size // (column_count * frame_count))
        is_finite = find_finite_rows(get_positions(load_rows(values)))
        return np.asarray(is_finite.reshape(frame_count, -1).sum(axis=1))

    step = 1 + _CHUNK_ROW_COUNT // max(len(arrays[0]), 1) if is_regular else 1
    chunks = (
        arrays[start : start + step] if is_regular else arrays[start]
        for start in range(0, len(arrays), step)
    )
    counts = np.concatenate(
        [count_finite(chunk, len(chunk) if is_regular else 1) for chunk in chunks]
    )
    is_testing_ids = len(shapes) == 1 and len(arrays) > 1
    has_row_ids = has_row_ids or (
        is_testing_ids and are_ids_persistent(load_frame(0), load_frame(1))
    )
    is_testing_ids = False
    # The leading rows suffice, and keep the test cheap for large frames.
    samples = [
        get_positions(load_rows(array[:_MAX_SAMPLE_ROWS])) for array in arrays[:SAMPLE_ARRAY_COUNT]
    ]
    if not options.snapshots and are_paths(samples):
        raise InputError(
            f"{source_name} appears to have particles on its frame axis. Transpose it to "
            "(frames, particles, 2), or pass `snapshots=True` if its frames show different regions."
        )
    understood = {"columns": ", ".join(f"{role}={column + 1}" for role, column in roles.items())}
    row_count = (np.size(arrays) if is_regular else sum(map(np.size, arrays))) // column_count
    if dropped_count := row_count - int(counts.sum()):
        understood[DROPPED_KEY] = f"{format_count(dropped_count, 'row')} with no position"
    metadata = TrajectoryMetadata(source_name, format_name, understood)
    return IndexedTrajectory(metadata, np.arange(len(arrays)), counts, load_frame)


def _assign_roles(column_count: int, source_name: str, options: ReadOptions) -> ColumnRoles:
    roles = assign_column_roles([""] * min(column_count, 1000), options, source_name)
    if column_count in (2, 3) and not roles:
        return {axis: column for column, axis in enumerate("xyz"[:column_count])}
    if not {"x", "y"} <= roles.keys():
        raise InputError(
            f"{source_name} has {format_count(column_count, 'column')} per particle. "
            "Set `columns` to their 1-based positions, as in x=1,y=2."
        )
    return roles


def set_frame_numbers(
    trajectory: IndexedTrajectory, numbering: FrameNumbering
) -> IndexedTrajectory:
    """Return the frames with the distinct numbers of `numbering`, in order of those numbers."""
    order = np.argsort(numbering.numbers)
    numbers = numbering.numbers[order]
    metadata = replace(
        trajectory.source,
        frame_names=numbering.names,
        snapshots=numbering.are_snapshots,
        ticks_per_second=numbering.frames_per_second,
    )

    def load_frame(index: int) -> Frame:
        return replace(trajectory.load_frame(int(order[index])), number=int(numbers[index]))

    return IndexedTrajectory(metadata, numbers, trajectory.particle_counts[order], load_frame)


def as_floats(values: Any, source_name: str) -> Floats:  # noqa: ANN401
    """Return `values` as float64, with NaN for masked entries."""
    array = np.asanyarray(values)
    if array.dtype.kind not in "iuf":
        raise InputError(f"{source_name} has dtype {array.dtype.name}; expected real numbers.")
    return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
