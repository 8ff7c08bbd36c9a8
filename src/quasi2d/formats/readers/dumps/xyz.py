"""The frame header of an XYZ or extended XYZ file.

chemfiles 0.10 is unsuitable: it reads the wrong columns unless the species column is first.
"""

import re

import numpy as np

from quasi2d.formats.indexed import Cell, project_cell
from quasi2d.formats.limits import MAX_LENGTH
from quasi2d.formats.readers.dumps.header import DumpFormat, DumpHeader
from quasi2d.formats.readers.dumps.lines import LineCursor, TruncatedFileError
from quasi2d.formats.tables.columns import ColumnRoles, tokenize_header
from quasi2d.formats.tables.numbers import is_number

_KEY_VALUE_PATTERN = re.compile(r"""(?<!\w)(\w+)\s*=\s*("[^"]*"|'[^']*'|\[[^=]*\]|[^\s"']+)""")
_STEP_PATTERN = re.compile(r"(?i)\b(?:time_?)?step ?[=:]? ?([0-9]{1,18})(?![.0-9])")
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TIME_PATTERN = re.compile(
    rf"(?i:\btime\s*[=:]?|\bstep\s*[=:]?)\s*({_NUMBER})|\bt\s*[=:]\s*({_NUMBER})"
)
_SIDES_PATTERNS = [
    re.compile(rf"(?i)\bl_?x\s*[=:]?\s*({_NUMBER})[\s,;]+l_?y\s*[=:]?\s*({_NUMBER})"),
    re.compile(rf"(?i)\b(?:box|cell)(?:[ _]?size)?[\s=:\"(\[]+({_NUMBER})(?:[\s,x×]+({_NUMBER}))?"),
    re.compile(rf"\bL\s*[=:]\s*({_NUMBER})()"),
    re.compile(rf"^({_NUMBER})[\s,]+({_NUMBER})(?:[\s,]+{_NUMBER})?$"),  # as in .sph files
    re.compile(rf"^({_NUMBER})(?:\s+0\.?0*){{3}}\s+({_NUMBER})(?:\s+0\.?0*){{3}}\s+{_NUMBER}$"),
]
_PROPERTY_PATTERN = re.compile(r"([^:]+):[SRILsril]:([0-9]{1,3})(?::|$)")


def _is_xyz(text: str) -> bool:
    """Return whether `text` starts with a count, a comment and a particle, unlike a table."""
    count, comment, first_row, *_ = [*text.lstrip().split("\n", 3), "", ""]
    if not count.strip().isdecimal():
        return False
    if "properties" in _parse_comment(comment):
        return True
    cells = first_row.split()
    names = [" ".join(tokenize_header(token)) for token in comment.split()[:50]]
    if "x" in names and "y" in names and len(names) == len(cells):  # possibly a table header
        return names[1:] in (["x", "y"], ["x", "y", "z"])
    if len(cells) < 3 or not (is_number(cells[1]) and is_number(cells[2])):
        return False
    return not is_number(cells[0]) or (cells[0].isdecimal() and len(cells) > 3)


def _parse_comment(comment: str) -> dict[str, str]:
    """Return the key=value fields of `comment`, with lowercase keys and unquoted values."""
    return {
        key.lower(): re.sub(r"""["'\[\],]""", " ", value)
        for key, value in _KEY_VALUE_PATTERN.findall(comment)
    }


def _read_header(cursor: LineCursor) -> DumpHeader:
    particle_count = cursor.read_integer("the number of particles")
    comment = cursor.read_line()
    fields = _parse_comment(comment)
    cell = _parse_cell(fields, cursor)
    location = f"{cursor.source_name}, line {cursor.line_number}"
    box = (
        None
        if cell is None
        else project_cell(cell.edges, (cell.periodic[0], cell.periodic[1]), location)
    )
    sides = None if "lattice" in fields else _parse_sides(comment[:1000])
    if "properties" in fields:
        columns, roles = _parse_properties(fields["properties"], cursor)
    else:
        first_row = cursor.peek_line()
        if particle_count > 1 and not first_row.endswith("\n"):
            raise TruncatedFileError
        column_count = max(len(first_row.split()), 3) if particle_count else 3
        columns = [str(column + 1) for column in range(column_count)]
        roles = {"x": 1, "y": 2, **({"z": 3} if column_count > 3 else {}), "type": 0}
        if column_count == 5 and sides and is_number(comment.split()[0]):  # .sph
            roles["radius"] = 4
    return DumpHeader(
        particle_count,
        _parse_time(comment[:1000]),
        box,
        columns,
        roles,
        cell=cell,
        possible_sides=sides,
    )


def _parse_time(comment: str) -> float | None:
    if match := _STEP_PATTERN.search(comment):
        return int(match[1])
    return float(match[1] or match[2]) if (match := _TIME_PATTERN.search(comment)) else None


def _parse_sides(comment: str) -> tuple[float, float] | None:
    """Return the two numbers of `comment` that may be the sides of a box."""
    for pattern in _SIDES_PATTERNS:
        if match := pattern.search(comment):
            sides = float(match[1]), float(match[2] or match[1])
            return sides if all(1 / MAX_LENGTH < side < MAX_LENGTH for side in sides) else None
    return None


def _parse_properties(properties: str, cursor: LineCursor) -> tuple[list[str], ColumnRoles]:
    """Return the column names and roles that the Properties field declares."""
    columns: list[str] = []
    roles: ColumnRoles = {}
    for name, digits in _PROPERTY_PATTERN.findall(properties.strip()[:5000]):
        width = int(digits)
        if name.lower() in ("pos", "position", "positions") and width in (2, 3):
            roles = {axis: len(columns) + index for index, axis in enumerate("xyz"[:width])} | roles
        elif name.lower() in ("species", "type", "element") and width == 1:
            roles.setdefault("type", len(columns))
        elif name.lower() in ("id", "radius", "diameter") and width == 1:
            roles[name.lower()] = len(columns)
        elif name.lower() in ("vel", "velo", "velocity", "velocities") and width in (2, 3):
            roles |= {f"v{axis}": len(columns) + index for index, axis in enumerate("xyz"[:width])}
        columns += [name] if width == 1 else [f"{name}[{index + 1}]" for index in range(width)]
    if "x" not in roles:
        cursor.reject_line("Properties with pos:R:3")
    return columns, roles


def _parse_cell(fields: dict[str, str], cursor: LineCursor) -> Cell | None:
    if "lattice" not in fields:
        return None
    cell = np.zeros((4, 3))
    edges = cursor.parse_floats(fields["lattice"], (4, 9), "a Lattice of nine numbers")
    dimension = 2 if len(edges) == 4 else 3
    cell[:dimension, :dimension] = np.reshape(edges, (dimension, dimension))
    cell[3] = [*cursor.parse_floats(fields.get("origin", "0 0"), (2, 3), "an Origin"), 0][:3]
    flags = [flag[0] in "Tt1" for flag in fields.get("pbc", "T").split()] or [True]
    periodic = tuple((flags * 3)[:3])
    # A non-periodic lattice is the padding around a molecule, not a set of walls.
    if not any(periodic[:2]) or not cell[:2].any():
        return None
    return Cell(cell, periodic)


XYZ = DumpFormat("XYZ", _is_xyz, _read_header, re.compile(rb"\n[ \t]*[0-9]+[ \t\r]*\n"))
