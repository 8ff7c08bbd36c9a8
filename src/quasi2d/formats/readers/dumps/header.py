"""`DumpFormat` and `DumpHeader`: what a text format must provide to `read_dump`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from quasi2d.core.arrays import Floats
from quasi2d.core.box import Box
from quasi2d.formats.indexed import Cell
from quasi2d.formats.readers.dumps.lines import LineCursor
from quasi2d.formats.tables.columns import ColumnRoles


@dataclass(frozen=True, slots=True, eq=False)
class DumpHeader:
    """The description of one frame's particle lines.

    Attributes
    ----------
    particle_count
        Number of lines that follow the header.
    time
        Time step or time, if the header has one.
    box
        The box, or None for open boundaries.
    columns
        Name of each column.
    roles
        Index of the x and y columns, and of z, type and the attributes that are present.
    fractional_cell
        For fractional coordinates, the three edges and the origin, shape (4, 3).
    length_unit
        The unit, if the header states it.
    cell
        The 3D box, if there is one.
    possible_sides
        Two numbers that are the sides of a periodic box if the positions fit it.
    """

    particle_count: int
    time: float | None
    box: Box | None
    columns: list[str]
    roles: ColumnRoles
    fractional_cell: Floats | None = None
    length_unit: str | None = None
    cell: Cell | None = None
    possible_sides: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class DumpFormat:
    """A text format with a header before each frame.

    Attributes
    ----------
    name
        Shown to the user.
    matches
        Returns whether the first block of a text is in this format.
    read_header
        Consumes one header, leaving the cursor at the first particle line.
    frame_pattern
        Occurs in every header. It distinguishes a wrong particle count from a truncated file.
    """

    name: str
    matches: Callable[[str], bool]
    read_header: Callable[[LineCursor], DumpHeader]
    frame_pattern: re.Pattern[bytes]
