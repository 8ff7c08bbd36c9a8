"""Parsing of the particle lines of frames."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame
from quasi2d.formats.attributes import build_attributes
from quasi2d.formats.readers.dumps.header import DumpHeader
from quasi2d.formats.tables.columns import ColumnRoles
from quasi2d.formats.tables.delimited import parse_block
from quasi2d.formats.tables.dialect import TableDialect
from quasi2d.formats.tables.numbers import parse_numbers, parse_numeric_column
from quasi2d.formats.tables.source import ColumnBlock, ColumnSource

_UNWRAPPED_COLUMNS = ("xu", "xsu", "yu", "ysu")


@dataclass(frozen=True, slots=True, eq=False)
class IndexEntry:
    """The header of a frame and the location of its particle lines."""

    header: DumpHeader
    first_line_number: int
    start_offset: int
    stop_offset: int


def select_roles(header: DumpHeader, skipped_roles: Collection[str]) -> ColumnRoles:
    """Return the roles of `header` that are not in `skipped_roles`."""
    return {role: column for role, column in header.roles.items() if role not in skipped_roles}


def build_frame(
    block: ColumnBlock, header: DumpHeader, roles: ColumnRoles, index: int, source_name: str
) -> tuple[Frame, list[str]]:
    """Return the frame without its step, and the names that its types index."""
    cells = dict(zip(roles, block.columns, strict=True))
    table = ColumnSource(source_name, "", header.columns, lambda _: iter([block]), "line")
    coordinates = [
        parse_numeric_column(cells.pop(axis), block.line_numbers, table, roles[axis], ".")
        for axis in "xyz"
        if axis in roles
    ]
    if (cell := header.fractional_cell) is not None:
        with np.errstate(all="ignore"):  # non-finite positions are dropped later
            cartesian = np.column_stack(coordinates) @ cell[: len(coordinates)] + cell[3]
        coordinates = list(cartesian.T[: len(coordinates)].copy())
    z = coordinates[2] if len(coordinates) > 2 and coordinates[2].any() else None
    type_cells = cells.pop("type", None)
    columns = {role: parse_numbers(values, ".")[0] for role, values in cells.items()}
    for axis in "xy":
        if header.columns[roles[axis]] in _UNWRAPPED_COLUMNS:
            columns[f"i{axis}"] = np.zeros(header.particle_count)
    positions = np.column_stack(coordinates[:2])
    if "xu" in columns and header.box is not None:
        with np.errstate(all="ignore"):  # non-finite images are dropped
            offsets = np.column_stack([columns["xu"], columns["yu"]]) - positions
            columns["ix"], columns["iy"] = np.rint(offsets @ np.linalg.inv(header.box.vectors)).T
    attributes, type_names = build_attributes(columns), []
    if type_cells is not None:
        encoded = type_cells.fill_null("").dictionary_encode()
        attributes["types"], type_names = (
            np.asarray(encoded.indices),
            encoded.dictionary.to_pylist(),
        )
    return Frame(positions, index, box=header.box, z=z, **attributes), type_names


def parse_particle_lines(
    text: str, entries: Sequence[IndexEntry], roles: ColumnRoles, index: int, source_name: str
) -> list[ColumnBlock]:
    """Return the columns in `roles` for each of `entries`, requiring one particle per line.

    `text` is the concatenation of their particle lines, and `index` is that of the first entry.
    """
    counts = [entry.header.particle_count for entry in entries]
    line_numbers = np.concatenate(
        [
            np.arange(entry.first_line_number, entry.first_line_number + count)
            for entry, count in zip(entries, counts, strict=True)
        ]
    )
    if "\r" in text:
        text = text.replace("\r", "")
    if not text.endswith("\n"):
        text += "\n"
    dialect = TableDialect(
        " ",
        entries[0].header.columns,
        header_line=None,
        preamble_length=0,
        has_comments=False,
        column_types={
            column: "int64" if role == "id" else "double"
            for role, column in roles.items()
            if role != "type"
        },
    )
    block = parse_block(text, line_numbers, dialect, list(roles.values()), source_name)
    if block is not None and len(block.line_numbers) == len(line_numbers):
        return [
            ColumnBlock([cells[start:stop] for cells in block.columns], line_numbers[start:stop])
            for start, stop in pairwise(accumulate(counts, initial=0))
        ]
    raise InputError(
        f"{source_name}, frame {index}: expected one particle on each of lines {line_numbers[0]} "
        f"to {line_numbers[-1]}. Delete the empty lines among them."
    )
