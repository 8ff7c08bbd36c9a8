"""Loading of the assigned columns of a table into arrays."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.formats.attributes import build_attributes
from quasi2d.formats.limits import require_particle_count, require_row_count
from quasi2d.formats.options import ATTRIBUTE_ROLES
from quasi2d.formats.tables.categories import CategoryEncoder, parse_ids
from quasi2d.formats.tables.columns import ColumnRoles
from quasi2d.formats.tables.numbers import (
    detect_decimal_separator,
    parse_numbers,
    parse_numeric_column,
)
from quasi2d.formats.tables.source import ColumnSource

_MAX_PREALLOCATED_ROWS = 40_000_000
_MIN_THREADED_ROWS = 300_000


@dataclass(frozen=True, slots=True, eq=False)
class LoadedColumns:
    """The values of every data row.

    Attributes
    ----------
    positions
        x and y, shape (rows, 2), with NaN for missing values.
    z
        Heights, shape (rows,), or None if they are absent or all 0.
    attributes
        The optional fields of `Frame`, by name, with one entry per row.
    codes
        For the roles frame, run and type, the code of each row, shape (rows,).
    encoders
        The encoder of each of those roles.
    decimal
        The specified or detected decimal separator.
    has_skipped_lines
        Lines that are not data occur between the data rows.
    """

    positions: Floats
    z: Floats | None
    attributes: dict[str, AnyArray]
    codes: dict[str, AnyArray]
    encoders: dict[str, CategoryEncoder]
    decimal: str | None
    has_skipped_lines: bool


class _RowBuffer:
    """A growable 2D array. Concatenating the blocks at the end would double the peak memory."""

    def __init__(self, column_count: int, dtype: type[np.generic], row_estimate: int) -> None:
        # Pages that are never written take no physical memory.
        self._storage: AnyArray = np.empty((row_estimate + row_estimate // 4, column_count), dtype)
        self.values = self._storage[:0]

    def append(self, *columns: AnyArray) -> None:
        start, stop = len(self.values), len(self.values) + len(columns[0])
        dtype = np.promote_types(self._storage.dtype, columns[0].dtype)
        if stop > len(self._storage) or dtype != self._storage.dtype:
            self._storage = np.empty((2 * stop if start else stop, len(columns)), dtype)
            self._storage[:start] = self.values
        for index, column in enumerate(columns):
            self._storage[start:stop, index] = column
        self.values = self._storage[:stop]


type _PendingAppends = list[tuple[_RowBuffer, list[AnyArray]]]


def _apply_appends(appends: Iterable[tuple[_RowBuffer, list[AnyArray]]]) -> None:
    for buffer, columns in appends:
        buffer.append(*columns)


def load_columns(table: ColumnSource, roles: ColumnRoles, decimal: str | None) -> LoadedColumns:
    """Parse the columns in `roles` for all rows of `table`."""
    encoders: dict[str, CategoryEncoder] = {
        role: CategoryEncoder(table, roles[role])
        for role in ("frame", "run", "type")
        if role in roles
    }
    axes = [axis for axis in "xyz" if axis in roles]
    row_estimate = min(table.estimated_row_count, _MAX_PREALLOCATED_ROWS)
    positions = _RowBuffer(2, np.float64, row_estimate)
    heights = _RowBuffer(1, np.float64, row_estimate if "z" in roles else 0)
    codes = {role: _RowBuffer(1, np.uint16, row_estimate) for role in encoders}
    attributes = {
        role: _RowBuffer(1, np.int64 if role == "id" else np.float64, row_estimate)
        for role in ATTRIBUTE_ROLES
        if role in roles
    }
    id_codes: dict[str, int] = {}
    line_bounds: list[int] = []

    def iter_appends() -> Iterator[_PendingAppends]:
        nonlocal decimal
        row_count = 0
        for block in table.iter_blocks(list(roles.values())):
            line_bounds.extend([*block.line_numbers[:1], *block.line_numbers[-1:]])
            cells = dict(zip(roles, block.columns, strict=True))
            decimal = decimal or detect_decimal_separator([cells[axis] for axis in axes], table)
            x, y, *z = (
                parse_numeric_column(cells[axis], block.line_numbers, table, roles[axis], decimal)
                for axis in axes
            )
            appends: _PendingAppends = [(positions, [x, y]), *((heights, [values]) for values in z)]
            appends += [
                (codes[role], [encoder.encode(cells[role])]) for role, encoder in encoders.items()
            ]
            for role, buffer in attributes.items():
                if role == "id":
                    appends.append((buffer, [parse_ids(cells[role], id_codes)]))
                else:
                    appends.append((buffer, [parse_numbers(cells[role], decimal)[0]]))
            require_row_count(row_count := row_count + len(x), table.name)
            # The largest frame has at least the mean number of rows.
            frame_count = len(encoders["frame"].codes) if "frame" in roles else 1
            require_particle_count(row_count // max(frame_count, 1), table.name)
            yield appends

    if row_estimate < _MIN_THREADED_ROWS:
        _apply_appends(chain.from_iterable(iter_appends()))
    else:  # page faults on newly allocated memory are slow enough to justify a thread
        with ThreadPoolExecutor(1) as pool:
            list(pool.map(_apply_appends, iter_appends(), buffersize=4))
    # TrackMate and other tools write z = 0 for 2D data.
    is_2d = not np.any((heights.values > 0) | (heights.values < 0))
    row_count = len(positions.values)
    return LoadedColumns(
        positions.values,
        None if is_2d else heights.values[:, 0],
        build_attributes({role: buffer.values[:, 0] for role, buffer in attributes.items()}),
        {role: buffer.values[:, 0] for role, buffer in codes.items()},
        encoders,
        decimal,
        has_skipped_lines=bool(line_bounds) and line_bounds[-1] - line_bounds[0] >= row_count,
    )
