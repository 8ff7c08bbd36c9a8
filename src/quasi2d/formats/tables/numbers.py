"""Parsing of numbers in any locale, and of missing-value markers."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quasi2d.core.arrays import Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.tables.source import ArrowArray, ColumnSource

MISSING_PATTERN = (
    r"(?i:|-+|–|—|\?|[-+]?(?:nan|inf|infinity)|-nan\(ind\)|n/?a|n\.a\.|<na>|null|none|missing"
    r"|#[a-zà-ÿ/0]+[!?]|#n/a|#nv)"
)
"""A cell that denotes a missing value, including spreadsheet errors."""

_GROUPING_CHARACTERS = " '’\u00a0\u202f\u2009"
_NUMBER_PATTERN = re.compile(
    rf"[-+−]?(?:\d+|[1-9]\d{{0,2}}(?:[.,{_GROUPING_CHARACTERS}]\d{{3}})+|(?=[.,]\d))"
    r"(?:[.,]\d+|\.)?(?:[eEdD][-+−]?\d+)?"
)
_POINT_DECIMAL_PATTERN = re.compile(r"-?[0-9]+\.[0-9]+(?:[eE][-+]?[0-9]+)?")
_AMBIGUOUS_PATTERN = r"^\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*$"
"""A number like 1,234, whose separator could mark decimals or thousands."""
_SAMPLE_CELL_COUNT = 200


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number in some locale."""
    return cell.replace(".", "", 1).isdecimal() or (
        bool(cell) and _NUMBER_PATTERN.fullmatch(cell) is not None and any(map(str.isdigit, cell))
    )


def is_missing(cell: str) -> bool:
    """Return whether `cell` denotes a missing value."""
    return re.fullmatch(MISSING_PATTERN, cell) is not None


def infer_arrow_type(
    cells: Sequence[str], decimal: str | None, can_group_with_points: bool
) -> str | None:
    """Return the name of the pyarrow type of `cells`, or None if they are ambiguous."""
    if all(map(str.isdecimal, cells)):
        return "int64"
    if decimal != "," and any(
        _POINT_DECIMAL_PATTERN.fullmatch(cell)
        and not (can_group_with_points and re.match(_AMBIGUOUS_PATTERN, cell))
        for cell in cells
    ):
        return "double"
    return None


def has_numeric_type(cells: ArrowArray) -> bool:
    """Return whether `cells` has an integer or floating-point type."""
    arrow_type = cells.type
    return bool(pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type))


def as_strings(cells: ArrowArray) -> ArrowArray:
    """Return `cells` of any type as strings."""
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:  # nested types
        return pa.array([str(cell) for cell in cells.to_pylist()], pa.string())


def detect_decimal_separator(columns: Sequence[ArrowArray], table: ColumnSource) -> str | None:
    """Return the decimal separator of `columns`, or None if they contain neither . nor ,."""
    columns = [as_strings(cells) for cells in columns if not has_numeric_type(cells)]
    ambiguous_examples: dict[str, str] = {}
    for sample in ([cells[:_SAMPLE_CELL_COUNT] for cells in columns], columns):
        for cells in sample:
            candidates = cells.filter(
                pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ","))
            )
            is_ambiguous = pc.match_substring_regex(candidates, _AMBIGUOUS_PATTERN)
            for cell in candidates.filter(pc.invert(is_ambiguous)):
                if is_number(text := cell.as_py().strip()):
                    return _get_decimal_separator(text)
            for text in candidates.filter(is_ambiguous)[:_SAMPLE_CELL_COUNT].to_pylist():
                ambiguous_examples[text.strip()[-4]] = text.strip()
        if list(ambiguous_examples) == ["."] and not table.can_group_with_points:
            return "."
    if not ambiguous_examples:
        return None
    return _resolve_ambiguous_separator(ambiguous_examples, columns, table)


def _get_decimal_separator(number: str) -> str:
    """Return the last separator of `number`, or the other one if it repeats."""
    separator = max(".,", key=number.rfind)
    return separator if number.count(separator) == 1 else {".": ",", ",": "."}[separator]


def _resolve_ambiguous_separator(
    examples: dict[str, str], columns: Sequence[ArrowArray], table: ColumnSource
) -> str:
    """Return the separator of numbers like 1,234, unless smaller integers suggest thousands."""
    separator, example = next(iter(examples.items()))
    # Among decimal points, 5 may be a trimmed 5.000, so only hundreds suggest thousands.
    integer_pattern = r"^\s*[-+−]?[1-9]\d\d\s*$" if separator == "." else r"^\s*[-+−]?\d{1,3}\s*$"
    if len(examples) > 1 or any(
        pc.any(pc.match_substring_regex(cells, integer_pattern)).as_py() for cells in columns
    ):
        raise InputError(
            f"In {table.name}, {example} could be a decimal or an integer with a thousands "
            "separator. Set `decimal` to '.' or ','."
        )
    return separator


def parse_numbers(cells: ArrowArray, decimal: str | None) -> tuple[Floats, int | None]:
    """Return the values, with NaN for non-numbers, and the index of the first invalid cell."""
    if isinstance(cells, pa.DoubleArray):
        return cells.to_numpy(zero_copy_only=False), None
    if has_numeric_type(cells):
        return _to_floats(cells), None
    cells = as_strings(cells)
    if decimal != ",":
        with suppress(pa.ArrowInvalid):
            return _to_floats(cells), None
    cells = pc.utf8_trim_whitespace(cells)
    if decimal == ",":
        cells = _swap_separators(cells)
    with suppress(pa.ArrowInvalid):
        return _to_floats(cells), None
    cells = pc.replace_substring(cells, "−", "-")
    grouping = f"[,{_GROUPING_CHARACTERS}]"
    is_grouped = pc.match_substring_regex(
        cells, rf"^[-+]?[1-9]\d{{0,2}}({grouping}\d{{3}})+(\.\d*)?$"
    )
    cells = pc.if_else(is_grouped, pc.replace_substring_regex(cells, grouping, ""), cells)
    is_numeric = pc.match_substring_regex(cells, r"^[-+]?(\d+\.?\d*|\.\d+)([eEdD][-+]?\d+)?$")
    is_valid = pc.or_(is_numeric, pc.match_substring_regex(cells, f"^{MISSING_PATTERN}$"))
    numbers = pc.replace_substring_regex(pc.if_else(is_numeric, cells, None), "[dD]", "e")
    invalid_index = pc.index(is_valid, False).as_py()
    return _to_floats(numbers), None if invalid_index < 0 else invalid_index


def _swap_separators(cells: ArrowArray) -> ArrowArray:
    """Return `cells` with points and commas exchanged, by translating the whole data buffer."""
    validity, offsets, data = cells.buffers()
    swapped = pa.py_buffer(bytes(data or b"").translate(bytes.maketrans(b".,", b",.")))
    return pa.Array.from_buffers(
        cells.type, len(cells), [validity, offsets, swapped], offset=cells.offset
    )


def parse_numeric_column(
    cells: ArrowArray, line_numbers: Ints, table: ColumnSource, column: int, decimal: str | None
) -> Floats:
    """Return the values of `cells`, with NaN for missing ones. Other text raises `InputError`."""
    values, invalid_index = parse_numbers(cells, decimal)
    if invalid_index is not None:
        notation = " with a decimal comma" if decimal == "," else ""
        raise InputError(
            f"{table.name}, {table.line_noun} {line_numbers[invalid_index]}: "
            f"{format_excerpt(cells[invalid_index].as_py())} in column "
            f"{format_excerpt(table.get_column_name(column))} is not a number{notation}. "
            "Correct it, or clear the cell to drop the row."
        )
    return values


def _to_floats(cells: ArrowArray) -> Floats:
    if cells.type != pa.float64():
        cells = cells.cast(pa.float64(), safe=False)
    return np.asarray(cells.to_numpy(zero_copy_only=False))
