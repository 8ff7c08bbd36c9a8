"""The frame header of a LAMMPS dump.

chemfiles 0.10 is unsuitable: it takes the bounds of a tilted box for its sides, drops the origin
and the walls, and fails unless the atom ids are 1 to N.
"""

import re

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError
from quasi2d.formats.indexed import Cell, project_cell
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.readers.dumps.header import DumpFormat, DumpHeader
from quasi2d.formats.readers.dumps.lines import LineCursor

_COORDINATE_SUFFIXES = ("", "u", "s", "su")
"""In order of precedence: u is unwrapped, and s is scaled to fractional coordinates."""
_TYPE_COLUMNS = ("type", "typelabel", "element")
_ATTRIBUTE_COLUMNS = ("id", "ix", "iy", "vx", "vy", "vz", "radius", "diameter")
_LENGTH_UNITS = {"si": "m", "cgs": "cm", "micro": "µm", "nano": "nm", "real": "Å", "metal": "Å"}


def _is_lammps_dump(text: str) -> bool:
    return text.lstrip().startswith("ITEM: ")


def _read_header(cursor: LineCursor) -> DumpHeader:
    step = time = particle_count = cell = length_unit = None
    boundary_flags: list[str] = []
    while True:
        cursor.skip_blank_lines()
        match cursor.read_line().split():
            case ["ITEM:", "TIMESTEP"]:
                step = cursor.read_time()
            case ["ITEM:", "NUMBER", "OF", "ATOMS"]:
                particle_count = cursor.read_integer("the number of atoms")
            case ["ITEM:", "UNITS"]:
                length_unit = _LENGTH_UNITS.get(cursor.read_line())
            case ["ITEM:", "TIME"]:
                time = cursor.read_time()
            case ["ITEM:", "BOX", "BOUNDS", *tokens]:
                boundary_flags = [token for token in tokens if re.fullmatch("[pfsm]{2}", token)]
                if "abc" in tokens:
                    cell = _read_general_cell(cursor)
                else:
                    cell = _read_restricted_cell(cursor, is_tilted="xy" in tokens)
            case ["ITEM:", "ATOMS", *columns] if particle_count is not None and cell is not None:
                break
            case _:
                cursor.reject_line("the next ITEM of an atom dump")
    x_flags, y_flags, z_flags = [*boundary_flags, "pp", "pp", "pp"][:3]
    location = f"{cursor.source_name}, above line {cursor.line_number}"
    # A shrink-wrapped boundary follows the particles, so it is not a wall.
    is_open = set(x_flags + y_flags) <= set("sm")
    periodic = (x_flags == "pp", y_flags == "pp", z_flags == "pp")
    box = None if is_open else project_cell(cell, periodic[:2], location)
    names = _select_coordinates(columns)
    if not {"x", "y"} <= names.keys():
        raise InputError(
            f"{cursor.source_name} has no coordinates among its columns "
            f"{format_excerpt(' '.join(columns))}. Dump x y, xs ys or xu yu."
        )
    fractional_cell = _get_fractional_cell(cell, names, location)
    names["type"] = next((name for name in _TYPE_COLUMNS if name in columns), "")
    names |= {name: name for name in _ATTRIBUTE_COLUMNS}
    if {"xu", "yu"} <= set(columns) and "xu" not in names.values() and "ix" not in columns:
        names |= {"xu": "xu", "yu": "yu"}
    return DumpHeader(
        particle_count,
        time if step is None else step,
        box,
        columns,
        {role: columns.index(name) for role, name in names.items() if name in columns},
        fractional_cell,
        length_unit,
        None if is_open else Cell(cell, periodic),
    )


def _select_coordinates(columns: list[str]) -> dict[str, str]:
    """Return the column of each axis, preferring a suffix that x and y share."""
    suffixes = sorted(
        _COORDINATE_SUFFIXES, key=lambda suffix: not {f"x{suffix}", f"y{suffix}"} <= set(columns)
    )
    names = {
        axis: [axis + suffix for suffix in suffixes if axis + suffix in columns] for axis in "xyz"
    }
    return {axis: candidates[0] for axis, candidates in names.items() if candidates}


def _get_fractional_cell(cell: Floats, names: dict[str, str], location: str) -> Floats | None:
    """Return the affine map from the columns `names` to Cartesian coordinates, if one is needed."""
    cartesian_axes = ["xyz".index(axis) for axis, name in names.items() if "s" not in name]
    if len(cartesian_axes) == len(names):
        return None
    if cartesian_axes and np.any(cell[:3] != np.diag(np.diag(cell[:3]))):
        raise InputError(
            f"{location}: a tilted box has both scaled and unscaled columns. Dump x y z."
        )
    cell = cell.copy()
    cell[cartesian_axes, cartesian_axes], cell[3, cartesian_axes] = 1, 0
    return cell


def _read_restricted_cell(cursor: LineCursor, *, is_tilted: bool) -> Floats:
    """Return the three edges and the origin. A tilted box is stored as its bounding box."""
    rows = [[0.0, 0.0, 0.0] for _ in "xyz"]
    value_count = 3 if is_tilted else 2
    for axis, row in zip("xyz", rows, strict=True):
        if axis != "z" or not cursor.peek_line().startswith("ITEM"):
            line = cursor.read_line()
            row[:value_count] = cursor.parse_floats(line, (value_count,), f"the bounds of {axis}")
    (x_min, x_max, xy), (y_min, y_max, xz), (z_min, z_max, yz) = rows
    x_min, x_max = x_min - min(0, xy, xz, xy + xz), x_max - max(0, xy, xz, xy + xz)
    y_min, y_max = y_min - min(0, yz), y_max - max(0, yz)
    return np.array(
        [
            [x_max - x_min, 0, 0],
            [xy, y_max - y_min, 0],
            [xz, yz, z_max - z_min],
            [x_min, y_min, z_min],
        ]
    )


def _read_general_cell(cursor: LineCursor) -> Floats:
    """Return the three edges and the origin of a general triclinic box."""
    rows = np.array(
        [cursor.parse_floats(cursor.read_line(), (4,), "an edge and the origin") for _ in "abc"]
    )
    return np.vstack([rows[:, :3], rows[:, 3]])


LAMMPS_DUMP = DumpFormat("LAMMPS dump", _is_lammps_dump, _read_header, re.compile(rb"ITEM: ATOMS"))
