"""Detection of the delimiter, the header row and the first data row of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from quasi2d.core.errors import InputError
from quasi2d.formats.errors import NoPositionsError
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.tables.columns import has_position_headers
from quasi2d.formats.tables.numbers import MISSING_PATTERN, infer_arrow_type, is_missing, is_number

DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
"""In order of precedence for equal scores, because a comma may be a decimal separator."""
POINT_GROUPING_DELIMITERS = ";\t"
"""The delimiters that spreadsheets use in locales where 1.234 means 1234."""

_COMMENT_PATTERN = re.compile(rf"\s*(?!(?=#){MISSING_PATTERN}(?:[,;\s]|$))(?:[#%]+|//|```)")
_SAMPLE_LINE_COUNT = 200
_SAMPLE_DATA_ROW_COUNT = 20
_SAMPLE_CELL_COUNT = 5000
_MAX_COLUMN_COUNT = 200_000

type _DialectScore = tuple[bool, bool, float]
"""A header fits the data; the header names positions; the fraction of numeric cells."""


@dataclass(frozen=True, slots=True)
class TableDialect:
    """The syntax of a text table.

    Attributes
    ----------
    delimiter
        One character. A space stands for any run of spaces and tabs.
    headers
        Name of each column, or "" if it has none.
    header_line
        The header row verbatim, which concatenated files repeat.
    preamble_length
        Number of lines before the first data row.
    has_comments
        False if the data rows themselves start with a comment marker.
    column_types
        The pyarrow type of each column whose sampled cells are unambiguous numbers.
    """

    delimiter: str
    headers: list[str]
    header_line: str | None
    preamble_length: int
    has_comments: bool
    column_types: Mapping[int, str]


@dataclass(frozen=True, slots=True)
class _SampleRow:
    index: int
    line: str
    cells: list[str]
    number_count: int
    is_comment: bool


def is_comment(line: str) -> bool:
    """Return whether `line` starts with a comment marker, as opposed to an error like #N/A."""
    return _COMMENT_PATTERN.match(line) is not None


def split_line(line: str, delimiter: str) -> list[str]:
    """Return the stripped cells of `line`."""
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # a cell too long to be a name or a number
        cells = [line]
    return [cell.strip() for cell in cells]


def detect_dialect(text: str, options: ReadOptions, source_name: str) -> TableDialect:
    """Return the highest-scoring dialect for `text`, which is the start of a table."""
    if not (lines := _sample_lines(text)):
        raise NoPositionsError(f"{source_name} is empty. Export it again.")
    sample = "".join(line for _, line in lines)
    candidates = [
        candidate
        for delimiter in DELIMITER_NAMES
        if (delimiter in sample or (delimiter == " " and "\t" in sample))
        and (candidate := _fit_dialect(_split_rows(lines, delimiter), delimiter, options))
    ]
    if not candidates:
        first_line, last_line = lines[0][1], lines[-1][1]
        if any(
            has_position_headers(split_line(last_line, delimiter), options)
            for delimiter in DELIMITER_NAMES
        ):
            raise NoPositionsError(f"{source_name} has a header and no rows. Check the export.")
        raise InputError(
            f"{source_name} has no rows of positions; it starts with {format_excerpt(first_line)}. "
            "Expected a table with one particle per row, or another supported format."
        )
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _sample_lines(text: str) -> list[tuple[int, str]]:
    """Return the index and text of the non-blank lines around the first non-comment line."""

    def iter_nonblank_lines() -> Iterator[tuple[int, str]]:
        lines = enumerate(match[1] for match in re.finditer("(.*)\n", text))
        return ((index, line) for index, line in lines if line.strip())

    # Any number of comments may come first, and the header can be among the last of them.
    comment_count = next(
        (count for count, (_, line) in enumerate(iter_nonblank_lines()) if not is_comment(line)), 0
    )
    start, stop = max(0, comment_count - _SAMPLE_LINE_COUNT), comment_count + _SAMPLE_LINE_COUNT
    return list(islice(iter_nonblank_lines(), start, stop))


def _split_rows(lines: list[tuple[int, str]], delimiter: str) -> list[_SampleRow]:
    """Split `lines`, stopping after `_SAMPLE_DATA_ROW_COUNT` consecutive numeric rows."""
    rows, run_length = [], 0
    for index, line in lines:
        cells = split_line(line, delimiter)[:_MAX_COLUMN_COUNT]
        row = _SampleRow(index, line, cells, sum(map(is_number, cells)), is_comment(line))
        rows.append(row)
        run_length = run_length + 1 if row.number_count >= 2 and not row.is_comment else 0
        # Two more rows, because the header of a wide table can have numeric rows.
        if (
            run_length == _SAMPLE_DATA_ROW_COUNT
            or (run_length - 2) * len(cells) > _SAMPLE_CELL_COUNT
        ):
            break
    return rows


def _fit_dialect(
    rows: list[_SampleRow], delimiter: str, options: ReadOptions
) -> tuple[_DialectScore, TableDialect] | None:
    """Return the score and the dialect for `delimiter`, or None if no row is numeric."""
    numeric_rows = [row for row in rows if row.number_count >= 2]
    data_rows = [row for row in numeric_rows if not row.is_comment] or numeric_rows
    if not data_rows:
        return None
    # Reversed, so that a tie favors the data over the preamble.
    column_count = Counter(len(row.cells) for row in reversed(data_rows)).most_common(1)[0][0]
    data_rows = [row for row in data_rows if len(row.cells) == column_count]
    has_comments = not data_rows[0].is_comment
    named_rows = [
        row
        for row in rows
        if row.number_count < 2
        and row.index < data_rows[-1].index
        and _names_positions(_split_header(row, delimiter), options)
    ]
    aligned_rows = [
        row for row in named_rows if _align_headers(_split_header(row, delimiter), data_rows)
    ]
    # A title can mention x and y too, so prefer a non-comment row that aligns with the data.
    header = min(aligned_rows or named_rows, key=lambda row: row.is_comment, default=None)
    if header is not None and (aligned_rows or not header.is_comment):
        first_row = next(
            row for row in rows if row.index > header.index and _can_start_data(row, has_comments)
        )
        names = _split_header(header, delimiter)
        headers = _align_headers(names, data_rows) or names
    else:
        header, first_row = _find_unrecognized_header(rows, data_rows, has_comments)
        headers = header.cells if header and not header.number_count else [""] * column_count
    can_group_with_points = delimiter in POINT_GROUPING_DELIMITERS
    column_types = {
        column: arrow_type
        for column, cells in enumerate(zip(*(row.cells for row in data_rows), strict=True))
        if (arrow_type := infer_arrow_type(cells, options.decimal, can_group_with_points))
    }
    header_line = header.line if header else None
    dialect = TableDialect(
        delimiter, headers, header_line, first_row.index, has_comments, column_types
    )
    numeric_count = sum(row.number_count + row.cells.count("") / 2 for row in data_rows)
    numeric_fraction = numeric_count / (len(data_rows) * column_count) * len(data_rows) / len(rows)
    return (bool(aligned_rows), header in named_rows, numeric_fraction), dialect


def _names_positions(names: list[str], options: ReadOptions) -> bool:
    """Return whether `names` have x and y, or the numbered pairs of a wide table."""
    unnumbered = [re.sub(r"[0-9]+", " ", name) for name in names[:20]]
    return (len(names) >= 6 and has_position_headers(unnumbered, options)) or has_position_headers(
        names, options
    )


def _split_header(row: _SampleRow, delimiter: str) -> list[str]:
    """Return the column names in `row`, without a leading comment marker."""
    line = re.sub(r"^\s*(?:[#%]+|//) *(?i:columns?: *)?", "", row.line)
    if row.is_comment and (match := re.fullmatch(r"format +(\w*x_y\w*)\s*", line)):  # YADE
        return match[1].split("_")
    cells = split_line(line, delimiter)
    if delimiter != " ":
        return cells
    names: list[str] = []
    for cell in cells:
        if names and cell.startswith(("(", "[")):  # the unit in `x [px]`
            names[-1] += f" {cell}"
        else:
            names.append(cell)
    return names


def _align_headers(names: list[str], data_rows: list[_SampleRow]) -> list[str] | None:
    """Return one name per column of `data_rows`, or None if `names` cannot be aligned."""
    column_count = len(data_rows[0].cells)
    if names[-1:] == ["attrs"]:  # YADE's name for any further columns
        names = names[:-1] + [""] * (column_count - len(names) + 1)
    if len(names) >= column_count:
        return None if any(names[column_count:]) else names[:column_count]
    if not any(cell for row in data_rows for cell in row.cells[len(names) :]):
        return names + [""] * (column_count - len(names))
    counters = ([str(start + index) for index in range(len(data_rows))] for start in (0, 1))
    if len(names) == column_count - 1 and [row.cells[0] for row in data_rows] in counters:
        return ["", *names]  # R and pandas write an unnamed column of row numbers
    return None


def _can_start_data(row: _SampleRow, has_comments: bool) -> bool:
    """Return whether `row` has a number or only missing values, unlike a row of units."""
    if row.is_comment and has_comments:
        return False
    return row.number_count > 0 or (
        any(row.cells) and all(map(is_missing, row.cells)) and not _is_horizontal_rule(row)
    )


def _is_horizontal_rule(row: _SampleRow) -> bool:
    return not "".join(row.cells).strip("-–—")


def _find_unrecognized_header(
    rows: list[_SampleRow], data_rows: list[_SampleRow], has_comments: bool
) -> tuple[_SampleRow | None, _SampleRow]:
    """Return the header row, if there is one without position names, and the first data row."""
    column_count = len(data_rows[0].cells)
    rows = [row for row in rows if not (row.is_comment and has_comments)]
    start = next(
        index
        for index, row in enumerate(rows)
        if len(row.cells) == column_count and _can_start_data(row, has_comments)
    )
    counter = [str(column) for column in range(column_count)]
    is_pandas_default = rows[start].cells in (counter, ["", *counter[:-1]])
    are_all_integers = all(
        cell.lstrip("-−").isdecimal() or is_missing(cell) for row in data_rows for cell in row.cells
    )
    if is_pandas_default and not are_all_integers and rows[start + 1 :]:
        return rows[start], rows[start + 1]
    candidates = [
        row
        for row in rows[:start]
        if len(row.cells) == column_count and sum(map(bool, row.cells)) > 1
    ]
    return (candidates[-1] if candidates else None), rows[start]
