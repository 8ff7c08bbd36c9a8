"""`read_table`: assign the columns, load them, and group the rows into frames."""

import re
from typing import Any

import numpy as np

from quasi2d.core.frames import Frame, TrajectoryMetadata
from quasi2d.formats.attributes import (
    are_ids_persistent,
    encode_types,
    sort_type_names,
    unlink_repeated_ids,
)
from quasi2d.formats.indexed import DROPPED_KEY, IndexedTrajectory, add_read_note, add_read_warning
from quasi2d.formats.limits import require_particle_count
from quasi2d.formats.messages import format_count, format_excerpt
from quasi2d.formats.options import COLUMN_ROLES, ReadOptions
from quasi2d.formats.tables.attribute_columns import TRACK_PATTERN
from quasi2d.formats.tables.columns import (
    ColumnRoles,
    assign_column_roles,
    get_pixel_origin,
    has_image_coordinates,
    is_time_header,
    tokenize_header,
)
from quasi2d.formats.tables.grouping import drop_truncated_frame, group_rows, select_run
from quasi2d.formats.tables.headerless import infer_position_roles
from quasi2d.formats.tables.loading import load_columns
from quasi2d.formats.tables.source import ColumnSource
from quasi2d.formats.tables.wide import find_wide_layout, read_wide_table
from quasi2d.formats.units import find_length_unit, parse_length_unit

_BOX_PATTERN = re.compile(r"(?i)(?<![a-z])(?:box(?:[ _]?size)?|periodic|pbc|l_?x)(?![a-z])")
_NUMBERS_PATTERN = re.compile(r"(?=.*[0-9])[-+.,;|\seE0-9]+")


def read_table(table: ColumnSource, options: ReadOptions) -> IndexedTrajectory:
    """Load `table` into memory, and return its frames in order of their numbers."""
    if layout := find_wide_layout(table.headers, options):
        return read_wide_table(table, layout, options)
    roles = assign_column_roles(table.headers, options, table.name)
    roles = infer_position_roles(table, roles, options.decimal)
    columns = load_columns(table, roles, options.decimal)
    positions, z, attributes = columns.positions, columns.z, columns.attributes
    run_name, other_run_count = select_run(table, roles, columns, options)
    groups = group_rows(table, roles, columns, options, has_run=run_name is not None)
    dropped_count = len(positions) - int(groups.offsets[-1]) - other_run_count
    groups, truncation_note = drop_truncated_frame(table, groups, len(positions))
    numbering, particle_counts = groups.numbering, np.diff(groups.offsets)
    require_particle_count(int(particle_counts.max()), table.name)
    code_names = columns.encoders["type"].decode_types() if "type" in roles else []
    type_names = sort_type_names(code_names)
    type_indices = encode_types(np.arange(len(code_names)), code_names, type_names)

    def load_frame(index: int) -> Frame:
        rows = groups.get_rows(index)
        start, stop = groups.offsets[index : index + 2]
        fields: dict[str, Any] = {
            name: values[start:stop].copy() if groups.order is None else values.take(rows, axis=0)
            for name, values in {"positions": positions, "z": z, **attributes}.items()
            if values is not None
        }
        if "ids" in fields:
            fields["ids"] = unlink_repeated_ids(fields["ids"])
        if len(type_names) > 1:
            fields["types"] = type_indices[columns.codes["type"][rows]]
        return Frame(number=int(numbering.numbers[index]), rows=rows, **fields)

    if "id" in roles:
        samples = [load_frame(index) for index in np.flatnonzero(particle_counts)[:2].tolist()]
        if not _are_ids_valid(samples, table.headers[roles["id"]], options):
            del attributes["ids"], roles["id"]
    understood = _describe_table(table, roles, columns.decimal, dropped_count)
    if groups.are_separated:
        understood["format"] += ", with empty lines between frames"
    if run_name is not None:
        understood["run"] = run_name
    x_column = roles["x"]
    metadata = TrajectoryMetadata(
        table.name,
        table.format_name,
        understood,
        ticks_per_second=numbering.frames_per_second,
        snapshots=numbering.are_snapshots,
        y_down=has_image_coordinates(table.headers, roles),
        frame_names=numbering.names,
        row_count=len(positions),
        type_names=type_names,
        length_unit=find_length_unit(table.headers[x_column])
        or parse_length_unit(table.units.get(x_column, "")),
        pixel_origin=get_pixel_origin(table.headers, roles),
    )
    trajectory = IndexedTrajectory(metadata, numbering.numbers, particle_counts, load_frame)
    if truncation_note:
        trajectory = add_read_warning(trajectory, DROPPED_KEY, truncation_note)
    return _note_unused_content(trajectory, table, roles, options)


def _are_ids_valid(frames: list[Frame], header: str, options: ReadOptions) -> bool:
    """Return whether many identities of the first `frames` are unique, and they are persistent."""
    if not frames or frames[0].ids is None:
        return False
    is_track = re.fullmatch(TRACK_PATTERN, "".join(tokenize_header(header))) is not None
    if len(frames) < 2 or is_track or "id" in options.get_column_names():
        # A column of cluster tracks has few unique values.
        return bool(np.mean(frames[0].ids >= 0) > 0.25)
    return are_ids_persistent(*frames)


def _describe_table(
    table: ColumnSource, roles: ColumnRoles, decimal: str | None, dropped_count: int
) -> dict[str, str]:
    """Return the entries of `TrajectoryMetadata.understood` for a table."""
    details = [table.format_name, table.details, "decimal commas" if decimal == "," else ""]
    assignments = [
        f"{role}={table.get_column_name(roles[role])}" for role in COLUMN_ROLES if role in roles
    ]
    understood = {"format": ", ".join(filter(None, details)), "columns": ", ".join(assignments)}
    if dropped_count:
        dropped_rows = format_count(dropped_count, "row")
        understood[DROPPED_KEY] = f"{dropped_rows} with no position or no frame"
    return understood


def _note_unused_content(
    trajectory: IndexedTrajectory, table: ColumnSource, roles: ColumnRoles, options: ReadOptions
) -> IndexedTrajectory:
    """Name the columns and leading lines that look like a clock or a box but are not used."""
    unused = [header for column, header in enumerate(table.headers) if column not in roles.values()]
    if (
        (header := next(filter(is_time_header, unused), None))
        and options.fps is None
        and len(trajectory) > 1
    ):
        note = f"column {format_excerpt(header)} is not used; the frame numbers are the clock"
        trajectory = add_read_note(trajectory, "times", note)
    lines = [line for line in table.preamble[-200:] if len(line) < 1000]
    if numeric_lines := [
        line for line in lines if _NUMBERS_PATTERN.fullmatch(line) and not any(table.headers)
    ]:
        excerpts = ", ".join(format_excerpt(line, 40) for line in numeric_lines[:3])
        note = f"the numbers above the table: {excerpts}"
        trajectory = add_read_note(trajectory, "not read", note)
    box_texts = [text for text in unused + lines if _BOX_PATTERN.search(text)]
    if box_texts and options.periodic is None:
        note = f"{format_excerpt(box_texts[0])} is not used; set periodic if the box is periodic"
        trajectory = add_read_note(trajectory, "box", note)
    return trajectory
