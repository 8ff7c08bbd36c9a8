"""`ColumnSource`: the interface to text tables, Parquet, workbooks, arrays and DataFrames."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from quasi2d.core.arrays import Ints

if TYPE_CHECKING:
    from quasi2d.formats.tables.truncation import TextEnding

_BLOCK_ROW_COUNT = 1 << 17
"""Small enough for the converted columns of a block to stay in the CPU cache."""

type ArrowArray = Any
"""A pyarrow array of numbers or strings."""


@dataclass(frozen=True, slots=True, eq=False)
class ColumnBlock:
    """Consecutive rows of the requested columns, with the 1-based line or row number of each."""

    columns: Sequence[ArrowArray]
    line_numbers: Ints


@dataclass(frozen=True, slots=True, eq=False)
class ColumnSource:
    """A table whose columns can be read in blocks, any number of times.

    Attributes
    ----------
    name
        Name of the source in messages.
    format_name
        For example "CSV".
    headers
        Name of each column, or "" if it has none.
    iter_blocks
        Yields the columns at the given indices.
    line_noun
        What `ColumnBlock.line_numbers` counts: "line" or "row".
    details
        Description of the detected dialect, for the user.
    can_group_with_points
        Whether 1.234 could mean 1234.
    estimated_row_count
        Used to preallocate memory.
    count_nonblank_lines
        For text, returns the number of non-blank lines from the first data row on.
    units
        The cell of each column in a row of units below the header.
    preamble
        The lines above the first data row.
    ending
        For text that may be truncated, the state of its last line.
    """

    name: str
    format_name: str
    headers: Sequence[str]
    iter_blocks: Callable[[Sequence[int]], Iterator[ColumnBlock]]
    line_noun: str = "row"
    details: str = ""
    can_group_with_points: bool = False
    estimated_row_count: int = 0
    count_nonblank_lines: Callable[[], int] | None = None
    units: Mapping[int, str] = field(default_factory=dict)
    preamble: Sequence[str] = ()
    ending: TextEnding | None = None

    def get_column_name(self, column: int) -> str:
        """Return the header or 1-based position of `column`, as `ReadOptions.columns` takes it."""
        return self.headers[column] or str(column + 1)


def wrap_columns(
    name: str, format_name: str, headers: Sequence[str], columns: Sequence[Any]
) -> ColumnSource:
    """Return a `ColumnSource` over arrays or Series, which converts only the requested ones."""

    def iter_blocks(indices: Sequence[int]) -> Iterator[ColumnBlock]:
        selected = [getattr(columns[index], "iloc", columns[index]) for index in indices]
        for start in range(0, max(row_count, 1), _BLOCK_ROW_COUNT):
            stop = min(start + _BLOCK_ROW_COUNT, row_count)
            cells = [_to_arrow(column[start:stop]) for column in selected]
            yield ColumnBlock(cells, np.arange(start + 1, stop + 1))

    row_count = len(columns[0]) if len(columns) else 0
    return ColumnSource(name, format_name, headers, iter_blocks, estimated_row_count=row_count)


def _to_arrow(values: Any) -> ArrowArray:  # noqa: ANN401
    if isinstance(values, np.ndarray) and not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder())
    if type(values) is np.ndarray and values.dtype.kind in "iuf" and values.itemsize == 8:
        return pa.array(np.ascontiguousarray(values))  # NaN needs no null mask
    try:
        cells = pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError:  # mixed types, such as numbers and strings
        return pa.array([str(value) for value in values])
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
