"""A `ColumnSource` over delimited text, which pyarrow parses in blocks of lines."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import batched, chain, islice
from typing import Any, Never

import numpy as np
import pyarrow as pa
import pyarrow.csv

from quasi2d.core.arrays import Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.limits import MAX_SKIPPED_LINES
from quasi2d.formats.messages import format_count, format_excerpt
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.tables.dialect import (
    DELIMITER_NAMES,
    POINT_GROUPING_DELIMITERS,
    TableDialect,
    detect_dialect,
    is_comment,
    split_line,
)
from quasi2d.formats.tables.numbers import has_numeric_type
from quasi2d.formats.tables.records import iter_records
from quasi2d.formats.tables.source import ColumnBlock, ColumnSource
from quasi2d.formats.tables.truncation import TextEnding, has_cut_last_line

_THREAD_COUNT = min(os.process_cpu_count() or 1, 3)
_FORMAT_NAMES = {",": "CSV", ";": "CSV", "\t": "TSV"}
_SUMMARY_ROW_PATTERN = re.compile(
    r"(?i)\W*(?:\d+\W+)?(total|sum|mean|average|sd|min|max)\s*\b[\"\s,;:]"
)


def open_delimited_text(
    source_name: str,
    iter_text: Callable[[], Iterator[str]],
    options: ReadOptions,
    ending: TextEnding | None = None,
) -> ColumnSource:
    """Return the table in a text. Each call of `iter_text` yields it in blocks of lines.

    With `ending`, an incomplete last line is recorded there instead of raising `InputError`.
    """
    records = iter_records(iter_text())
    first_block, first_numbers = next(records, ("", np.ones(1, np.int64)))
    # The first pass resumes where dialect detection stopped.
    unread_passes = [chain([(first_block, first_numbers)], records)]
    dialect = detect_dialect(first_block, options, source_name)
    preamble_length = dialect.preamble_length
    *preamble, first_row = first_block.split("\n", preamble_length + 1)[: preamble_length + 1]
    units = split_line(preamble[-1], dialect.delimiter) if preamble else []

    def start_pass() -> Iterator[tuple[str, Ints]]:
        # Each column of each block has a fixed cost, so wide tables get longer blocks.
        batch_size = 1 + len(dialect.headers) // 500
        if unread_passes and batch_size == 1:
            return unread_passes.pop()
        if ending is not None:
            ending.is_unterminated = False
        return iter_records(map("".join, batched(iter_text(), batch_size, strict=False)))

    def iter_numbered_text() -> Iterator[tuple[str, Ints]]:
        text = ""
        for text, line_numbers in start_pass():
            if line_numbers[0] == 1:
                text, line_numbers = (
                    text.split("\n", preamble_length)[-1],
                    line_numbers[preamble_length:],
                )
            if ending is not None and ending.is_unterminated and has_cut_last_line(text, dialect):
                ending.cut_line_number = int(line_numbers[-1])
                text, line_numbers = text[: text.rfind("\n", 0, -1) + 1], line_numbers[:-1]
            yield text, line_numbers
        summary = _SUMMARY_ROW_PATTERN.match(_get_last_line(text))
        if summary and not _SUMMARY_ROW_PATTERN.match(first_row):
            raise InputError(
                f"{source_name} ends with a summary row ({summary[1]}), which would be read as a "
                "particle. Delete that row."
            )

    def iter_parsed_text(columns: Sequence[int]) -> Iterator[tuple[ColumnBlock | None, int]]:
        def parse(item: tuple[str, Ints]) -> tuple[ColumnBlock | None, int]:
            return parse_block(*item, dialect, columns, source_name), len(item[1])

        items = iter_numbered_text()
        yield from map(parse, islice(items, 1))  # small files and samples need no threads
        if len(next_items := list(islice(items, 2))) < 2:
            yield from map(parse, next_items)
            return
        # Threads parse the next blocks while the caller stores the current one.
        with ThreadPoolExecutor(_THREAD_COUNT) as pool:
            yield from pool.map(parse, chain(next_items, items), buffersize=_THREAD_COUNT + 1)

    def iter_blocks(columns: Sequence[int]) -> Iterator[ColumnBlock]:
        excess_count = 0
        for block, line_count in iter_parsed_text(columns):
            excess_count += line_count - (0 if block is None else 5 * len(block.line_numbers))
            if excess_count > MAX_SKIPPED_LINES:
                raise InputError(
                    f"{source_name} has more than the limit of {MAX_SKIPPED_LINES:,} blank or "
                    "comment lines. Delete them."
                )
            if block is not None:
                yield block

    def count_nonblank_lines() -> int:
        return sum(
            bool(line.strip()) for text, _ in iter_numbered_text() for line in text.split("\n")
        )

    delimiter_name = DELIMITER_NAMES[dialect.delimiter]
    return ColumnSource(
        source_name,
        _FORMAT_NAMES.get(dialect.delimiter, "text"),
        dialect.headers,
        iter_blocks,
        line_noun="line",
        details=f"separated by {delimiter_name}, data from line {first_numbers[preamble_length]}",
        can_group_with_points=dialect.delimiter in POINT_GROUPING_DELIMITERS,
        count_nonblank_lines=count_nonblank_lines,
        units=dict(enumerate(units)) if len(units) == len(dialect.headers) else {},
        preamble=preamble,
        ending=ending,
    )


def _get_last_line(text: str) -> str:
    """Return the last non-blank line, usually without copying the rest of `text`."""
    last_line = text[text.rfind("\n", 0, -1) + 1 :].rstrip()
    return last_line or text.rstrip().rpartition("\n")[2]


def parse_block(
    text: str, line_numbers: Ints, dialect: TableDialect, columns: Sequence[int], source_name: str
) -> ColumnBlock | None:
    """Return `columns` of the data rows in `text`, or None if it has no data rows."""
    if not len(line_numbers):
        return None
    if dialect.delimiter == " ":
        text = _normalize_whitespace(text)
    markers = ["#", "%", "/", "`", *filter(None, [dialect.header_line])]
    table = _parse_csv(text, dialect, columns)
    # A comment or a header cannot parse as numbers.
    is_numeric = table is not None and 0 in columns and all(map(has_numeric_type, table.columns))
    # Searching for one character first is much faster than searching for a substring.
    has_marker = not is_numeric and any(
        max(marker) in text and marker in text for marker in markers
    )
    if table is not None and table.num_rows != len(line_numbers):  # pyarrow skips empty lines
        newlines = np.flatnonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n"))
        nonempty_numbers = line_numbers[np.diff(newlines, prepend=-1) > 1]
        if not has_marker and table.num_rows == len(nonempty_numbers):
            line_numbers = nonempty_numbers
    if not len(line_numbers):
        return None
    if has_marker or table is None or table.num_rows != len(line_numbers):
        rows = text.split("\n")[:-1]
        data_indices = _find_data_rows(rows, dialect)
        if not data_indices:
            return None
        rows, line_numbers = [rows[index] for index in data_indices], line_numbers[data_indices]
        table = _parse_csv("\n".join(rows) + "\n", dialect, columns)
        if table is None or table.num_rows != len(line_numbers):
            _raise_malformed_row(rows, line_numbers, dialect, source_name)
    return ColumnBlock([column.chunk(0) for column in table.combine_chunks().columns], line_numbers)


def _normalize_whitespace(text: str) -> str:
    """Return `text` with single spaces between cells and none at either end of a line."""
    data = np.frombuffer(text.encode(), np.uint8)
    is_blank = data <= ord(" ")
    # This test is much faster than searching for substrings that are absent.
    if "\t" not in text and not text.startswith(" ") and not (is_blank[1:] & is_blank[:-1]).any():
        return text
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").removeprefix(" ")


def _parse_csv(text: str, dialect: TableDialect, columns: Sequence[int]) -> Any:  # noqa: ANN401
    """Return a pyarrow table, or None if a row has the wrong number of cells."""
    buffer = pa.py_buffer(text.encode())
    names = [str(column) for column in range(len(dialect.headers))]
    # Converting numbers while parsing is faster. If that fails, the cells stay strings.
    for type_hints in (dialect.column_types, {}):
        types = {names[column]: type_hints.get(column, "string") for column in columns}
        with suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(
                buffer,
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(buffer) + 1
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter, quote_char='"' in text and '"'
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
    return None


def _find_data_rows(rows: list[str], dialect: TableDialect) -> list[int]:
    """Return the indices of the rows that are not repeated headers, comments or blank."""
    header = dialect.header_line
    if header is not None and dialect.delimiter == " ":
        header = _normalize_whitespace(header).rstrip()
    blank_characters = " \t\u00a0\x1a" + dialect.delimiter
    delimiter_count = len(dialect.headers) - 1
    return [
        index
        for index, row in enumerate(rows)
        if row[:1].isdigit()
        or not (
            row.removeprefix("\ufeff") == header
            or (dialect.has_comments and is_comment(row))
            # A complete row of empty cells counts as a row, as in pandas and spreadsheets.
            or (not row.strip(blank_characters) and row.count(dialect.delimiter) != delimiter_count)
        )
    ]


def _raise_malformed_row(
    rows: list[str], line_numbers: Ints, dialect: TableDialect, source_name: str
) -> Never:
    column_count = len(dialect.headers)
    for row, line_number in zip(rows, line_numbers.tolist(), strict=True):
        if row.count('"') % 2:
            raise InputError(
                f"{source_name}, line {line_number}: a quotation mark is not closed in "
                f"{format_excerpt(row)}. Close it."
            )
        if (cell_count := len(split_line(row, dialect.delimiter))) != column_count:
            raise InputError(
                f"{source_name}, line {line_number}: {format_excerpt(row)} has "
                f"{format_count(cell_count, 'cell')} separated by "
                f"{DELIMITER_NAMES[dialect.delimiter]}; expected {column_count}. "
                "Correct it, and check whether the file is truncated. If such lines separate "
                "frames, replace them with empty lines."
            )
    raise InputError(
        f"{source_name}, lines {line_numbers[0]} to {line_numbers[-1]}: quotation marks make the "
        "cell boundaries ambiguous. Put each one directly next to its delimiter."
    )
