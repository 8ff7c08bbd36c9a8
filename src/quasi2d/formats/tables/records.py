"""Numbering of the records of a text, which can have line breaks inside quoted cells."""

from collections.abc import Iterator

import numpy as np

from quasi2d.core.arrays import AnyArray, Bools, Ints
from quasi2d.formats.limits import MAX_LINE_LENGTH
from quasi2d.formats.tables.dialect import DELIMITER_NAMES, split_line
from quasi2d.formats.tables.numbers import is_number

_CHUNK_BYTES = 1 << 16
_IS_CELL_BOUNDARY = np.isin(np.arange(256), [ord(mark) for mark in (*DELIMITER_NAMES, "\n", '"')])


def iter_records(blocks: Iterator[str]) -> Iterator[tuple[str, Ints]]:
    """Yield blocks with one record per line, and the line on which each record starts."""
    line_number, remainder = 1, ""
    for block in blocks:
        text = remainder + block
        data = np.frombuffer(text.encode(), np.uint8)
        if '"' not in text or (found := _find_quoted_newlines(data)) is None:
            line_count, remainder = _count_newlines(data), ""
            del data  # the suspended generator would keep it allocated
            yield text, np.arange(line_number, line_number + line_count)
            line_number += line_count
            continue
        newlines, is_quoted = found
        last_lines = np.flatnonzero(~is_quoted)
        stop = newlines[last_lines[-1]] + 1 if len(last_lines) else 0
        remainder = data[stop:].tobytes().decode()
        data = data.copy()
        data[newlines.compress(is_quoted)] = ord(" ")
        if stop:
            yield str(data[:stop].data, "utf-8"), line_number + np.r_[0, last_lines[:-1] + 1]
            line_number += int(last_lines[-1]) + 1
        if len(remainder) > MAX_LINE_LENGTH:
            break
    if remainder:  # the parser reports the unclosed quotation mark
        yield remainder, np.arange(line_number, line_number + remainder.count("\n"))


def _count_newlines(data: AnyArray) -> int:
    # This is faster than str.count, and than one mask of the whole block.
    chunks = (data[start : start + _CHUNK_BYTES] for start in range(0, len(data), _CHUNK_BYTES))
    return sum(int(np.count_nonzero(chunk == ord("\n"))) for chunk in chunks)


def _find_quoted_newlines(data: AnyArray) -> tuple[Ints, Bools] | None:
    """Return the offset of each newline and whether it is inside quotes.

    Return None if none is inside quotes, or the quoting is invalid.
    """
    is_mark = data == ord('"')
    is_mark |= data == ord("\n")
    marks = np.flatnonzero(is_mark)
    is_newline = data.take(marks) == ord("\n")
    newline_ranks = np.flatnonzero(is_newline)
    quotes, newlines = marks.compress(~is_newline), marks.take(newline_ranks)
    can_open = _IS_CELL_BOUNDARY.take(data.take(quotes - 1))
    first = int(can_open.argmax())  # a title can have an inch mark
    quote_counts = newline_ranks - np.arange(first, first + len(newlines))
    is_quoted = (quote_counts > 0) & (quote_counts & 1).astype(bool)
    if not (is_quoted.any() and can_open[first::2].all()):
        return None
    # A quotation mark that is not closed would swallow the following rows.
    bounds, line = np.r_[0, newlines + 1, len(data)], int(is_quoted.argmax())
    opening, following = (
        data[bounds[index] : bounds[index + 1]].tobytes().decode().replace('"', "").strip()
        for index in (line, line + 1)
    )
    for delimiter in DELIMITER_NAMES:
        before, after = (
            [*map(is_number, split_line(row, delimiter))] for row in (opening, following)
        )
        if before == after and sum(after) >= 2:
            return None
    return newlines, is_quoted
