"""Tables with a row per frame and a pair of columns per particle."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quasi2d.core.errors import InputError
from quasi2d.formats.indexed import DROPPED_KEY, IndexedTrajectory, add_read_warning
from quasi2d.formats.limits import require_row_count
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.stacks import read_stack, set_frame_numbers
from quasi2d.formats.tables.categories import CategoryEncoder
from quasi2d.formats.tables.columns import assign_column_roles
from quasi2d.formats.tables.numbers import detect_decimal_separator, parse_numeric_column
from quasi2d.formats.tables.source import ColumnSource
from quasi2d.formats.units import find_length_unit

type WideLayout = list[list[int]]
"""The columns of x, of y and possibly of z, with one entry per particle in each."""

_MIN_PAIR_COUNT = 3
"""Two pairs are more often the corners of a bounding box."""
_AXIS_PATTERN = re.compile(r"(?<![a-z])[xyz](?![a-z])")
_VELOCITY_PATTERN = re.compile(r"(?<![a-z])(?:v|vel|velocity|acc|err|error|force)(?![a-z])")


def find_wide_layout(headers: Sequence[str], options: ReadOptions) -> WideLayout | None:
    """Return the coordinate columns if names such as x1, y1, x2, y2 or x, y, x, y repeat."""
    if len(headers) < 2 * _MIN_PAIR_COUNT or options.get_column_names().keys() & {"x", "y"}:
        return None
    axes: dict[str, dict[tuple[str, int], int]] = defaultdict(dict)
    repetitions: Counter[str] = Counter()
    for column, header in enumerate(headers):
        name = header[:200].lower()
        if (match := _AXIS_PATTERN.search(name)) and not _VELOCITY_PATTERN.search(name):
            stem = name[: match.start()] + name[match.end() :]
            axes[match[0]][stem, repetitions[name]] = column
            repetitions[name] += 1
    keys = [key for key in axes["x"] if key in axes["y"]]
    stems = {stem for stem, _ in keys}
    # pandas renames repeated headers to x.1, x.2, …; beside a plain x, x1 is another quantity.
    is_long = "" in stems and any(stem and not stem.startswith(".") for stem in stems)
    templates = {re.sub(r"\.?[0-9]+", "", stem) for stem in stems}
    if len(keys) < _MIN_PAIR_COUNT or is_long or len(templates) > 1:
        return None
    has_z = all(key in axes["z"] for key in keys) and not options.is_role_disabled("z")
    return [[axes[axis][key] for key in keys] for axis in "xyz"[: 2 + has_z]]


def read_wide_table(
    table: ColumnSource, layout: WideLayout, options: ReadOptions
) -> IndexedTrajectory:
    """Read each row as a frame. A particle's identity is the index of its columns."""
    coordinate_columns = [column for columns in layout for column in columns]
    frame_column = _find_frame_column(table, coordinate_columns, options)
    encoder = None if frame_column is None else CategoryEncoder(table, frame_column)
    stacks, codes, decimal, cell_count = [], [], options.decimal, 0
    for block in table.iter_blocks(coordinate_columns + ([encoder.column] if encoder else [])):
        decimal = decimal or detect_decimal_separator(block.columns[: len(layout[0])][:50], table)
        values = np.array(
            [
                parse_numeric_column(cells, block.line_numbers, table, column, decimal)
                for column, cells in zip(coordinate_columns, block.columns, strict=False)
            ]
        )
        stack = values.reshape(len(layout), len(layout[0]), -1).T
        # A second header row numbers the particles, equally under x and y.
        is_data = (np.isfinite(stack[..., 0]) & (stack[..., 0] != stack[..., 1])).any(axis=1)
        stacks.append(stack[is_data])
        require_row_count(cell_count := cell_count + stack[..., 0].size, table.name)
        if encoder:
            codes.append(encoder.encode(block.columns[-1].filter(is_data)))
    stack = np.concatenate(stacks) if stacks else np.empty((0, 0, 2))
    trajectory = read_stack(
        stack, table.name, table.format_name, replace(options, columns=None), has_row_ids=True
    )
    first_x, first_y = (table.headers[columns[0]] for columns in layout[:2])
    understood = {
        **trajectory.source.understood,
        "format": ", ".join(filter(None, [table.format_name, table.details, "a row per frame"])),
        "columns": f"{len(layout[0]):,} pairs from x={first_x}, y={first_y}",
    }
    metadata = replace(
        trajectory.source, understood=understood, length_unit=find_length_unit(first_x)
    )
    trajectory = replace(trajectory, source=metadata)
    if table.ending is not None and (line_number := table.ending.cut_line_number):
        trajectory = add_read_warning(
            trajectory, DROPPED_KEY, f"line {line_number}, which is truncated"
        )
    if encoder is None:
        return trajectory
    frame_codes, numbering = encoder.decode_frames(decimal)
    name = table.get_column_name(encoder.column)
    if len(np.unique(numbering.numbers)) != len(stack) or len(frame_codes) != len(stack):
        raise InputError(
            f"{table.name} has a pair of columns per particle, but column {format_excerpt(name)} "
            "does not give each row its own frame. Set `columns` to frame=NAME or x=NAME,y=NAME."
        )
    understood["columns"] += f", frame={name}"
    return set_frame_numbers(trajectory, numbering)


def _find_frame_column(
    table: ColumnSource, coordinate_columns: list[int], options: ReadOptions
) -> int | None:
    """Return the column named like a frame column, or else an unnamed first column."""
    headers = list(table.headers)
    for column in coordinate_columns:
        headers[column] = ""
    is_unnamed = not table.headers[0] and not options.is_role_disabled("frame")
    return assign_column_roles(headers, options, table.name).get("frame", 0 if is_unnamed else None)
