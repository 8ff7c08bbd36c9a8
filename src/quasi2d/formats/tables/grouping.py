"""Assignment of the rows of a table to frames."""

from dataclasses import dataclass, replace

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.errors import NoPositionsError
from quasi2d.formats.indexed import are_all_finite, find_finite_rows
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.numbering import FrameNumbering
from quasi2d.formats.options import ReadOptions, select_dataset
from quasi2d.formats.tables.columns import ColumnRoles
from quasi2d.formats.tables.frame_detection import (
    detect_separated_frames,
    reject_repeated_frame,
    reject_unassigned_labels,
)
from quasi2d.formats.tables.loading import LoadedColumns
from quasi2d.formats.tables.source import ColumnSource
from quasi2d.formats.tables.truncation import is_last_frame_truncated, reject_cut_line

_MAX_UNCHECKED_FRAMES = 20
"""With more frames than this, a detected frame column must average two rows per frame."""


@dataclass(frozen=True, slots=True, eq=False)
class RowGroups:
    """The rows of each frame.

    Attributes
    ----------
    numbering
        Its numbers are those of the frames, in increasing order.
    order
        The permutation that sorts the rows by frame, or None if they are sorted.
    offsets
        Where each frame starts in that order, and where the last ends.
    are_separated
        Empty lines delimit the frames.
    """

    numbering: FrameNumbering
    order: Ints | None
    offsets: Ints
    are_separated: bool = False

    def get_rows(self, index: int) -> Ints:
        """Return the rows of the frame at `index`, in increasing order."""
        start, stop = self.offsets[index : index + 2]
        return np.arange(start, stop) if self.order is None else self.order[start:stop].copy()


def select_run(
    table: ColumnSource, roles: ColumnRoles, columns: LoadedColumns, options: ReadOptions
) -> tuple[str | None, int]:
    """Clear the positions of other runs than `options.dataset`. Return its name and their count."""
    names = columns.encoders["run"].decode_types() if "run" in roles else []
    distinct_names = [name for name in dict.fromkeys(names) if name]
    # With a few rows per value, the column is a property of the particles, such as a run length.
    if len(distinct_names) < 2 or 4 * len(distinct_names) > len(columns.positions):
        return None, 0
    column_name = table.get_column_name(roles["run"])
    location = f"{table.name}, column {format_excerpt(column_name)},"
    try:
        name = select_dataset(distinct_names, options, location, "run")
    except InputError as error:
        raise InputError(
            f"{error} If the column labels frames, add frame={column_name[:60]} to `columns`; "
            "to ignore it, add run=none."
        ) from None
    is_other_run = (np.array(names) != name)[columns.codes["run"]]
    columns.positions[is_other_run] = np.nan
    return name, int(is_other_run.sum())


def group_rows(
    table: ColumnSource,
    roles: ColumnRoles,
    columns: LoadedColumns,
    options: ReadOptions,
    *,
    has_run: bool,
) -> RowGroups:
    """Return the rows of each frame. Raise `InputError` if a frame is really several."""
    positions = columns.positions
    if "frame" in roles:
        row_codes = columns.codes["frame"]
        frame_codes, numbering = columns.encoders["frame"].decode_frames(columns.decimal)
    else:
        row_codes, frame_codes = np.zeros(len(positions), np.int32), [0]
        numbering = FrameNumbering(np.zeros(1, np.int64))
    groups = _sort_rows(positions, row_codes, np.array(frame_codes, np.int64), numbering)
    if not groups.offsets[-1]:
        reject_cut_line(table.ending, table.name)
        raise NoPositionsError(f"{table.name} has no row with a position. Check the export.")
    if has_run:  # the other runs' frames
        is_kept = np.diff(groups.offsets) > 0
        numbering = replace(numbering, numbers=groups.numbering.numbers[is_kept])
        groups = RowGroups(numbering, groups.order, groups.offsets[np.r_[True, is_kept]])
    numbers, counts = groups.numbering.numbers, np.diff(groups.offsets)
    is_detected = "frame" not in options.get_column_names()
    if is_detected and len(numbers) > _MAX_UNCHECKED_FRAMES and counts.sum() < 2 * len(numbers):
        raise InputError(
            f"{table.name}: column {format_excerpt(table.get_column_name(roles['frame']))} is "
            "named like a frame column but differs from row to row. Add frame=NAME or frame=none "
            "to `columns`."
        )
    if options.accepts_overlap():
        return groups
    rows = groups.get_rows(largest := int(counts.argmax()))
    reject_unassigned_labels(table, roles, columns, rows, is_only_frame=len(numbers) == 1)
    if len(numbers) > 1:
        if groups.order is not None:
            reject_repeated_frame(table, positions, rows, numbers[largest])
    elif is_detected and (columns.has_skipped_lines or len(rows) < len(positions)):
        row_frames = detect_separated_frames(table, roles, positions)
        if row_frames is not None:
            numbers = np.arange(row_frames.max() + 1)
            groups = _sort_rows(positions, row_frames, numbers, FrameNumbering(numbers))
            return replace(groups, are_separated=True)
    return groups


def drop_truncated_frame(
    table: ColumnSource, groups: RowGroups, row_count: int
) -> tuple[RowGroups, str | None]:
    """Return `groups` without a frame that the end of the text cuts, and what was dropped."""
    if (ending := table.ending) is None:
        return groups, None
    numbers, counts = groups.numbering.numbers, np.diff(groups.offsets)
    last_rows = groups.get_rows(len(numbers) - 1)
    # Only if the file ends with the last frame are the other frames complete.
    if (
        len(numbers) < 2
        or groups.numbering.are_snapshots
        or not len(last_rows)
        or last_rows[0] < row_count - 2 * len(last_rows) - 1
        or last_rows[0] < counts[:-1].sum() - 1
    ):
        reject_cut_line(ending, table.name)
        return groups, None
    if not is_last_frame_truncated(counts, ending):
        line_number = ending.cut_line_number
        return groups, None if line_number is None else f"line {line_number}, which is truncated"
    note = f"frame {numbers[-1]}, which is truncated at {counts[-1]:,} of {counts[-2]:,} rows"
    numbering = replace(groups.numbering, numbers=numbers[:-1])
    return replace(groups, numbering=numbering, offsets=groups.offsets[:-1]), note


def _sort_rows(
    positions: Floats, row_codes: AnyArray, frame_codes: AnyArray, numbering: FrameNumbering
) -> RowGroups:
    """Group the rows by the number of their code, dropping those without a position."""
    frame_numbers, frame_ranks = np.unique(numbering.numbers, return_inverse=True)
    frame_count = len(frame_numbers)
    # Dropped rows rank after the last frame. NumPy sorts small integer types in linear time.
    code_ranks = np.full(
        int(row_codes.max(initial=0)) + 1, frame_count, np.min_scalar_type(frame_count)
    )
    code_ranks[frame_codes] = frame_ranks
    has_missing = not are_all_finite(positions)
    # If the frames appear in order, which is usual, the codes equal the ranks.
    is_identity = np.array_equal(code_ranks, np.arange(len(code_ranks)))
    row_ranks = row_codes if is_identity and not has_missing else code_ranks[row_codes]
    if has_missing:
        row_ranks[~find_finite_rows(positions)] = frame_count
    is_sorted = bool(np.all(row_ranks[1:] >= row_ranks[:-1]))
    order = None if is_sorted else np.argsort(row_ranks, kind="stable")
    ranks = np.arange(frame_count + 1, dtype=row_ranks.dtype)
    return RowGroups(
        replace(numbering, numbers=frame_numbers),
        order,
        np.searchsorted(row_ranks, ranks, sorter=order),
    )
