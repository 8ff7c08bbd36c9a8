"""`ReadOptions`. This module imports no numerical library, so that `--help` starts quickly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING

from quasi2d.core.errors import InputError
from quasi2d.core.validators import (
    are_numbers,
    convert_numpy_fields,
    raise_invalid_value,
    require_positive,
)
from quasi2d.formats.limits import MAX_LENGTH, MAX_SCALE_RATIO
from quasi2d.formats.messages import format_names

ATTRIBUTE_ROLES = ("id", "vx", "vy", "vz", "radius", "diameter")
COLUMN_ROLES = ("x", "y", "z", "frame", "run", "type", *ATTRIBUTE_ROLES)

if TYPE_CHECKING:
    type ColumnSelection = str | Mapping[str, str | int | None]
    type FrameSelection = str | int | slice | range
    type TypeSelection = str | Sequence[str | int]
else:  # The command line derives its parsers from the annotations, and takes only the strings.
    ColumnSelection = FrameSelection = TypeSelection = str


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """Options that complete or restrict what is read from a source of positions.

    In Python, `columns` also accepts a mapping from role to name, position or None, `frames` an
    integer, slice or range, and `types` a sequence. Each is stored as the equivalent string.

    Parameters
    ----------
    columns
        Table columns by name or by 1-based position, as in x=NAME,y=NAME,frame=NAME. The other
        roles are z, run, type, id, vx, vy, vz, radius and diameter; z=none ignores a column.
    periodic
        Sides LX LY of a periodic box, in the source's length unit.
    scale
        Factors SX SY for x and y, to correct the aspect ratio or to change the length unit.
    fps
        Frames per second, which converts lifespans to times.
    snapshots
        Treat the frames as independent, which disables tracking. The default if the frame names
        have no common numeric sequence.
    frames
        Frames to read, as START:STOP:STRIDE in frame numbers. STOP is excluded, and each part is
        optional.
    region
        Keep only XMIN XMAX YMIN YMAX, in the source's length unit. The result has open boundaries.
    types
        Keep only these particle types, as in A,B.
    dataset
        Workbook sheet, variable of a .mat, .npz or HDF5 file, or value of a table's run column,
        that holds the positions.
    decimal
        Decimal separator, . or , for a table whose numbers are ambiguous.
    length_unit
        Name of the length unit after `scale`, such as mm, for labels. It converts nothing. The
        default is the unit that the source states.
    allow_overlap
        Accept frames whose particles seem to occur several times, as with dilute dimers.

    Raises
    ------
    InputError
        If an argument has the wrong type, syntax or range.
    """

    columns: ColumnSelection | None = None
    periodic: tuple[float, float] | None = None
    scale: tuple[float, float] = (1.0, 1.0)
    fps: float | None = None
    snapshots: bool | None = None
    frames: FrameSelection | None = None
    region: tuple[float, float, float, float] | None = None
    types: TypeSelection | None = None
    dataset: str | None = None
    decimal: str | None = None
    length_unit: str | None = None
    allow_overlap: bool = False

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        object.__setattr__(self, "columns", _normalize_columns(self.columns))
        object.__setattr__(self, "frames", _normalize_frames(self.frames))
        object.__setattr__(self, "types", _normalize_types(self.types))
        if self.periodic is not None:
            _require_positive_pair("periodic", self.periodic)
        _require_positive_pair("scale", self.scale)
        if max(self.scale) > MAX_SCALE_RATIO * min(self.scale):
            raise_invalid_value(
                "scale", self.scale, f"two factors within a ratio of {MAX_SCALE_RATIO}"
            )
        if self.allow_overlap not in (True, False):
            raise_invalid_value("allow_overlap", self.allow_overlap, "a boolean")
        if self.fps is not None:
            require_positive("fps", self.fps)
        if (bounds := self.region) is not None and not (
            are_numbers(bounds, 4) and bounds[0] < bounds[1] and bounds[2] < bounds[3]
        ):
            raise_invalid_value("region", bounds, "XMIN XMAX YMIN YMAX with each minimum first")
        if self.snapshots not in (None, True, False):
            raise_invalid_value("snapshots", self.snapshots, "a boolean")
        if not isinstance(self.dataset, str | None):
            raise_invalid_value("dataset", self.dataset, "the name of a sheet or variable")
        if self.decimal not in (None, ".", ","):
            raise_invalid_value("decimal", self.decimal, "'.' or ','")
        if (unit := self.length_unit) is not None and not (
            isinstance(unit, str) and unit.strip() and unit.isprintable() and len(unit) <= 40
        ):
            raise_invalid_value("length_unit", unit, "a name of 1 to 40 printable characters")

    def get_column_names(self) -> dict[str, str]:
        """Return the column name or position that `columns` gives for each role."""
        return {} if self.columns is None else _parse_columns(str(self.columns))

    def get_frame_range(self) -> tuple[int | None, int | None, int]:
        """Return the start, the exclusive stop and the stride of `frames`."""
        return _parse_frames(":" if self.frames is None else str(self.frames))

    def get_type_names(self) -> list[str]:
        """Return the particle types to keep, or an empty list to keep all."""
        return [] if self.types is None else [name.strip() for name in str(self.types).split(",")]

    def accepts_overlap(self) -> bool:
        """Return whether the tests for superimposed frames are disabled."""
        return self.allow_overlap or self.is_role_disabled("frame")

    def is_role_disabled(self, role: str) -> bool:
        """Return whether `columns` assigns "none" to `role`."""
        return self.get_column_names().get(role, "").lower() == "none"


def reject_column_names(options: ReadOptions, source_name: str) -> None:
    """Raise `InputError` if `options.columns` names columns of a format that defines its own."""
    roles = options.get_column_names()
    if roles.keys() & {"x", "y"} or not all(map(options.is_role_disabled, roles)):
        raise InputError(
            f"{source_name} is not a table, so `columns` accepts only z=none, "
            f"got {options.columns!r}."
        )


def select_dataset(names: Sequence[str], options: ReadOptions, source_name: str, noun: str) -> str:
    """Return the sheet or variable that `options.dataset` names, or the only one in `names`."""
    if options.dataset is None:
        if len(names) == 1:
            return names[0]
        problem = f"has several {noun}s that could hold positions"
    elif options.dataset in names:
        return options.dataset
    else:
        problem = f"has no {noun} {options.dataset!r} with positions"
    raise InputError(f"{source_name} {problem}. Set `dataset` to one of {format_names(names)}.")


def _require_positive_pair(parameter: str, pair: tuple[float, float]) -> None:
    if not (are_numbers(pair, 2) and all(1 / MAX_LENGTH <= value <= MAX_LENGTH for value in pair)):
        expected = f"two positive numbers from {1 / MAX_LENGTH:g} to {MAX_LENGTH:g}, for x and y"
        raise_invalid_value(parameter, pair, expected)


def _normalize_columns(columns: ColumnSelection | None) -> str | None:
    """Return `columns` as a validated string."""
    if columns is None or columns == {}:
        return None
    if not isinstance(columns, Mapping):
        _parse_columns(str(columns))
        return str(columns)
    names = {
        str(role).lower(): "none" if name is None else str(name).strip()
        for role, name in columns.items()
    }
    text = ",".join(f"{role}={name}" for role, name in names.items())
    if _parse_columns(text) != names:
        raise_invalid_value("columns", columns, "free of ',ROLE=' inside a column name")
    return text


def _parse_columns(text: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for item in text.split(","):
        role, equals_sign, name = item.partition("=")
        role = role.strip().lower()
        if names and not equals_sign:  # a comma inside a name, as in "x (µm, raw)"
            names[next(reversed(names))] += "," + item
        elif role in COLUMN_ROLES and role not in names and name.strip():
            names[role] = name
        else:
            expected = f"ROLE=NAME pairs with each of {', '.join(COLUMN_ROLES)} at most once"
            raise_invalid_value("columns", text, expected)
    return {role: name.strip() for role, name in names.items()}


def _normalize_frames(frames: FrameSelection | None) -> str | None:
    """Return `frames` as a validated string."""
    if frames is None:
        return None
    if isinstance(frames, slice | range):
        bounds = (frames.start, frames.stop, frames.step)
        frames = ":".join("" if bound is None else str(bound) for bound in bounds)
    _parse_frames(str(frames))
    return str(frames)


def _parse_frames(text: str) -> tuple[int | None, int | None, int]:
    parts = [part.strip() for part in text.split(":")]
    expected = "START:STOP:STRIDE in non-negative frame numbers, such as 100:200 or ::10"
    if len(parts) > 3 or not all(part.isdecimal() or not part for part in parts):
        raise_invalid_value("frames", text, expected)
    start, stop, stride = [int(part) if part else None for part in [*parts, "", ""][:3]]
    if stride == 0:
        raise_invalid_value("frames", text, expected)
    if len(parts) == 1 and start is not None:
        return start, start + 1, 1
    return start, stop, stride or 1


def _normalize_types(types: object) -> str | None:
    """Return `types` as a validated string."""
    if types is None:
        return None
    if isinstance(types, str | Integral):
        return str(types)
    if not (
        isinstance(types, tuple | set | frozenset)
        and types
        and all(isinstance(name, str | Integral) and "," not in str(name) for name in types)
    ):
        raise_invalid_value("types", types, "one or more type names without commas")
    names = [str(name) for name in types]
    return ",".join(names if isinstance(types, tuple) else sorted(names))
