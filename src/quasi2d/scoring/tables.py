"""Loading of the frames, positions and labels of a table."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from quasi2d.core.arrays import Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.tables.categories import CategoryEncoder
from quasi2d.formats.tables.columns import assign_column_roles
from quasi2d.formats.tables.numbers import as_strings, detect_decimal_separator
from quasi2d.formats.tables.reader import read_table
from quasi2d.formats.tables.source import ArrowArray, ColumnSource
from quasi2d.scoring.labels import (
    IDENTITY_NAMES,
    LABEL_NAMES,
    encode_labels,
    get_label_stem,
    select_background,
)
from quasi2d.scoring.particles import ParticleTable


def load_table(
    table: ColumnSource, options: ReadOptions, selected: Mapping[str, str], background: int | None
) -> ParticleTable:
    """Return the rows of `table` that have a frame and, if it has x and y, a position."""
    names = [table.get_column_name(column) for column in range(len(table.headers))]
    roles = assign_column_roles(table.headers, options, table.name)
    if len(names) == 1 and not roles.keys() & {"frame", "x", "y"}:
        names = [selected.get("cluster") or "label"]
    label_columns = [
        column
        for column, name in enumerate(names)
        if get_label_stem(name) in LABEL_NAMES or name in selected.values()
    ]
    cells = dict(zip(label_columns, _read_cells(table, label_columns), strict=True))
    labels = {
        names[column]: encode_labels(
            values,
            detect_decimal_separator([values], table),
            select_background(names[column], selected, background),
            f"{table.name}: column {format_excerpt(names[column])}",
        )
        for column, values in cells.items()
    }
    positions = None
    frame_names: dict[int, str] = {}
    if labels and not roles.keys() & {"x", "y"}:
        rows = np.arange(len(cells[label_columns[0]]))
        numbers = np.zeros_like(rows)
        if "frame" in roles:
            rows, numbers, frame_names = _read_frame_column(table, roles["frame"])
    else:
        trajectory = read_table(table, options)
        frames = [trajectory.load_frame(index) for index in range(len(trajectory))]
        rows = np.concatenate([frame.rows for frame in frames if frame.rows is not None])
        order = np.argsort(rows, kind="stable")
        numbers = np.repeat([frame.number for frame in frames], list(map(len, frames)))[order]
        positions = np.concatenate([frame.positions for frame in frames])[order]
        rows, frame_names = rows[order], dict(trajectory.source.frame_names)
    identities = (
        values.to_numpy(zero_copy_only=False)[rows]
        for column, values in cells.items()
        if get_label_stem(names[column]) in IDENTITY_NAMES
    )
    labels = {name: values[rows] for name, values in labels.items()}
    return ParticleTable(
        table.name, numbers, positions, labels, next(identities, None), frame_names=frame_names
    )


def _read_frame_column(table: ColumnSource, column: int) -> tuple[Ints, Ints, dict[int, str]]:
    """Return the rows that have a frame, their frame numbers, and the names of those."""
    encoder = CategoryEncoder(table, column)
    row_codes = encoder.encode(_read_cells(table, [column])[0])
    codes, numbering = encoder.decode_frames(None)
    indices = pd.Index(codes).get_indexer(pd.Index(row_codes))
    rows = np.flatnonzero(indices >= 0)
    return rows, numbering.numbers[indices[rows]], numbering.names


def _read_cells(table: ColumnSource, columns: Sequence[int]) -> list[ArrowArray]:
    """Return each of `columns` as one array."""
    blocks = [block.columns for block in table.iter_blocks(columns)] if columns else []
    if columns and not sum(len(block[0]) for block in blocks):
        raise InputError(f"{table.name} has a header and no rows. Check the export.")
    return [
        pa.concat_arrays(
            parts if len({part.type for part in parts}) == 1 else list(map(as_strings, parts))
        )
        for parts in zip(*blocks, strict=True)
    ]
