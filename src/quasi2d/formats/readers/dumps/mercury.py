"""The frame header of a MercuryDPM .data file: the count, the time and the domain's corners."""

import re

import numpy as np

from quasi2d.formats.indexed import Cell, project_cell
from quasi2d.formats.readers.dumps.header import DumpFormat, DumpHeader
from quasi2d.formats.readers.dumps.lines import LineCursor, TruncatedFileError
from quasi2d.formats.tables.numbers import is_number

_COLUMNS_2D = ["x", "y", "vx", "vy", "radius", "angle", "omega", "info"]
_COLUMNS_3D = [
    "x",
    "y",
    "z",
    "vx",
    "vy",
    "vz",
    "radius",
    "q1",
    "q2",
    "q3",
    "w1",
    "w2",
    "w3",
    "info",
]
_ROLES = ("x", "y", "z", "vx", "vy", "vz", "radius")


def _is_mercury_data(text: str) -> bool:
    """Return whether a line of a count, a time and two corners precedes a longer line."""
    text = text.lstrip()[:100_000]
    if len(header := text.partition("\n")[0].split()) not in (6, 8):
        return False
    lines = [line.split() for line in text.split("\n", 200)[:200]]
    first_row = next(
        (cells for cells in lines if cells[:1] != ["0"] or len(cells) != len(header)), []
    )
    if first_row == header or len(first_row) == len(header):  # after any empty frames
        header, first_row = first_row, [*lines, []][lines.index(first_row) + 1]
    if not (header[0].isdecimal() and len(first_row) > len(header)):
        return False
    if len(first_row) != len(_COLUMNS_2D) and len(first_row) < len(_COLUMNS_3D):
        return False
    return all(map(is_number, header + first_row[:5]))


def _read_header(cursor: LineCursor) -> DumpHeader:
    expected = "the particle count, the time and the domain's corners"
    count, time, *corners = cursor.parse_floats(cursor.read_line(), (6, 8), expected)
    if count < 0 or not count.is_integer():
        cursor.reject_line(expected)
    padding = [0.0] if len(corners) == 4 else []
    low, high = corners[: len(corners) // 2] + padding, corners[len(corners) // 2 :] + padding
    lx, ly, lz = (stop - start for start, stop in zip(low, high, strict=True))
    edges = np.array([[lx, 0, 0], [0, ly, 0], [0, 0, lz], low])
    first_row = cursor.peek_line()
    if count > 1 and not first_row.endswith("\n"):
        raise TruncatedFileError
    column_count = len(first_row.split())
    columns = _COLUMNS_2D if column_count < len(_COLUMNS_3D) else _COLUMNS_3D
    columns = columns + [str(column + 1) for column in range(len(columns), column_count)]
    roles = {role: columns.index(role) for role in _ROLES if role in columns}
    # The file does not say which boundaries are periodic.
    box = project_cell(edges, (False, False), f"{cursor.source_name}, line {cursor.line_number}")
    return DumpHeader(int(count), time, box, columns, roles, cell=Cell(edges, (False,) * 3))


MERCURY_DATA = DumpFormat(
    "MercuryDPM data",
    _is_mercury_data,
    _read_header,
    re.compile(
        rb"\n[0-9]+(?:[ \t]+[^\s]+){5}(?:(?:[ \t]+[^\s]+){2})?[ \t\r]*\n(?:[^\s]+[ \t]+){13}"
    ),
)
