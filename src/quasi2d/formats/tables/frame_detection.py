"""Detection of several frames or runs in rows that would otherwise be read as one frame."""

import numpy as np
import pyarrow as pa

from quasi2d.core.arrays import Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.checks.spacing import has_excluded_volume, select_bounded
from quasi2d.formats.checks.superposition import (
    are_layers,
    are_superimposed,
    cover_same_region,
    find_superposition,
    has_single_spacing,
    split_groups,
)
from quasi2d.formats.indexed import find_finite_rows
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.tables.columns import ColumnRoles
from quasi2d.formats.tables.loading import LoadedColumns
from quasi2d.formats.tables.numbers import as_strings
from quasi2d.formats.tables.source import ArrowArray, ColumnSource

_MAX_TESTED_COLUMNS = 100
_SAMPLE_ROW_COUNT = 300_000
_QUICK_SAMPLE_ROW_COUNT = 5000


def reject_unassigned_labels(
    table: ColumnSource,
    roles: ColumnRoles,
    columns: LoadedColumns,
    rows: Ints,
    *,
    is_only_frame: bool,
) -> None:
    """Raise `InputError` if a column divides the `rows` of one frame into superimposed groups."""
    # An integer z can be the index of an image in a stack.
    has_integer_z = (
        is_only_frame
        and columns.z is not None
        and not np.any(columns.z[:1000] != np.round(columns.z[:1000]))
    )
    tested_roles = ("id", "z") if has_integer_z else ("id",)
    used_columns = {column for role, column in roles.items() if role not in tested_roles}
    free_columns = [
        column
        for column in range(len(table.headers))[:_MAX_TESTED_COLUMNS]
        if column not in used_columns
    ]
    if not free_columns:
        return
    points = columns.positions[rows[:_SAMPLE_ROW_COUNT]]
    if has_single_spacing(points):
        return
    # Random points get here too, and should not cost a second pass over a long table.
    if (
        not is_only_frame
        and find_superposition(select_bounded(points), is_only_frame=False) is None
    ):
        rows = rows[rows < _QUICK_SAMPLE_ROW_COUNT]
    if len(rows := rows[:_SAMPLE_ROW_COUNT]) < 2:
        return
    chunks, start = list[list[ArrowArray]](), 0
    for block in table.iter_blocks(free_columns):
        stop = start + len(block.line_numbers)
        selected = rows[(start <= rows) & (rows < stop)] - start
        chunks.append([cells.take(selected) for cells in block.columns])
        if (start := stop) > rows[-1]:
            break
    for column, column_chunks in zip(free_columns, zip(*chunks, strict=True), strict=True):
        labels = _encode_groups(list(column_chunks))
        groups = (
            split_groups(points[: len(labels)], labels) if 2 * labels.max() < len(labels) else []
        )
        # Without an excluded volume, only the layout of sorted labels reveals frames.
        is_sorted = is_only_frame and (np.diff(labels) >= 0).all()
        has_frame_layout = (
            is_sorted
            and len(groups) > (2 if table.headers[column] else 1)
            and cover_same_region(groups)
        )
        if has_frame_layout or are_superimposed(groups):
            if columns.z is not None and not has_integer_z:
                heights = columns.z[rows[: len(labels)]]
                if are_layers(split_groups(np.c_[points[: len(labels)], heights], labels)):
                    continue
            name = table.get_column_name(column)
            remedy = (
                f"Add frame={name[:60]} to `columns`, or frame=none to read all rows as one frame."
                if is_only_frame
                else f"Add run={name[:60]} to `columns`, and select one run with `dataset`."
            )
            raise InputError(
                f"{table.name} appears to contain several {'frames' if is_only_frame else 'runs'}, "
                f"labeled in column {format_excerpt(name)}. {remedy}"
            )


def detect_separated_frames(
    table: ColumnSource, roles: ColumnRoles, positions: Floats
) -> Ints | None:
    """Return the frame of each row if empty lines delimit frames, or None for a single frame.

    Raise `InputError` if titles or uneven gaps delimit frames.
    """
    # A spreadsheet saves an empty line as a row of empty cells.
    is_finite = find_finite_rows(positions)
    blocks = table.iter_blocks([roles["x"]])
    line_numbers = np.concatenate([block.line_numbers for block in blocks])[is_finite]
    increments, runs = np.diff(line_numbers), _label_runs(line_numbers)
    points, run_lengths = positions[is_finite][:_SAMPLE_ROW_COUNT], np.bincount(runs)
    groups = split_groups(points, runs[:_SAMPLE_ROW_COUNT])
    if len(groups) < 2:
        return None
    is_regular = (
        not np.ptp(increments[increments > 1]) and 2 * run_lengths[:-1].min() >= run_lengths.max()
    )
    has_frame_layout = (
        is_regular
        and table.count_nonblank_lines is not None
        and (len(groups) > 2 or run_lengths[0] == run_lengths[1])
        and cover_same_region(groups)
        and not has_excluded_volume(points)
    )
    if not (has_frame_layout or are_superimposed(groups)):
        return None
    # Titles could imply another frame order, and uneven gaps or blocks another meaning.
    if (
        "frame" in roles
        or not is_regular
        or table.count_nonblank_lines is None
        or table.count_nonblank_lines() != len(positions)
    ):
        raise InputError(
            f"{table.name} appears to contain several frames, separated by titles or uneven gaps. "
            "Add a frame column, save one file per frame, or add frame=none to `columns`."
        )
    frame_numbers = np.zeros(len(positions), np.int64)
    frame_numbers[is_finite] = runs
    return frame_numbers


def reject_repeated_frame(
    table: ColumnSource, positions: Floats, rows: Ints, frame_number: int
) -> None:
    """Raise `InputError` if the `rows` of one frame come from concatenated recordings."""
    if are_superimposed(split_groups(positions[rows], _label_runs(rows))):
        raise InputError(
            f"{table.name} contains frame {frame_number} more than once, as if recordings were "
            "concatenated. Save each to its own file, or add frame=NAME to `columns`."
        )


def _label_runs(indices: Ints) -> Ints:
    """Return a label from 0 for each run of consecutive `indices`."""
    return np.cumsum(np.diff(indices, prepend=indices[:1]) > 1)


def _encode_groups(chunks: list[ArrowArray]) -> Ints:
    """Return an integer code for each cell of the concatenated `chunks`."""
    if not all(
        chunk.type in (pa.float64(), pa.int64()) and chunk.type == chunks[0].type
        for chunk in chunks
    ):
        chunks = [as_strings(chunk) for chunk in chunks]
    return np.asarray(pa.concat_arrays(chunks).dictionary_encode(null_encoding="encode").indices)
