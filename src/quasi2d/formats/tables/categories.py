"""Dictionary encoding of the frame and type columns, so that each value is parsed once."""

import re
from dataclasses import dataclass, field
from typing import Never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.limits import MAX_FRAMES_PER_TABLE
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.numbering import (
    FrameNumbering,
    are_integers,
    infer_numbering_from_names,
    infer_numbers_from_sequence,
    infer_numbers_from_times,
)
from quasi2d.formats.tables.columns import is_frame_number_header, is_time_header
from quasi2d.formats.tables.numbers import (
    as_strings,
    detect_decimal_separator,
    is_missing,
    is_number,
    parse_numbers,
)
from quasi2d.formats.tables.source import ArrowArray, ColumnSource

_FIRST_TEXT_ID = 2**40
_SECONDS_PER_UNIT = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "msec": 1e-3}
_TIMESTAMP_PATTERN = re.compile(r"(\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:\.\d+)?(?:Z|[-+][\d:]+)?")


def _parse_timestamps(labels: list[str]) -> Floats | None:
    """Return the seconds since the first label, if all are ISO 8601 times."""
    if not all(map(_TIMESTAMP_PATTERN.fullmatch, labels)):
        return None
    dated = [label if label[4] == "-" else f"2000-01-01 {label}" for label in labels]
    times = pd.to_datetime(dated, format="ISO8601", utc=True, errors="coerce")
    return None if times.hasnans else np.asarray((times - times[0]).total_seconds())


def _number_times(times: Floats, seconds_per_unit: float | None) -> FrameNumbering:
    """Return the numbering of `times`, with the frame rate if their unit is known."""
    numbers = infer_numbers_from_times(times)
    duration = (
        (float(times.max()) - float(times.min())) * seconds_per_unit
        if seconds_per_unit and len(times)
        else 0
    )
    rate = int(np.ptp(numbers)) / duration if 1e-15 < duration < 1e15 else None
    return FrameNumbering(numbers, frames_per_second=rate)


def parse_ids(cells: ArrowArray, text_codes: dict[str, int]) -> Ints:
    """Return integer identities, with -1 for missing ones. `text_codes` collects other labels."""
    if pa.types.is_integer(cells.type):
        cells = cells.cast(pa.int64(), safe=False)
        return np.asarray(cells.fill_null(-1) if cells.null_count else cells)
    encoded = (
        cells.dictionary_encode(null_encoding="encode")
        if cells.type == pa.float64()
        else as_strings(cells).dictionary_encode(null_encoding="encode")
    )
    values, _ = parse_numbers(encoded.dictionary, ".")
    is_integer = (np.abs(values) < _FIRST_TEXT_ID) & (values == np.round(values))
    ids = np.where(is_integer, values, -1).astype(np.int64)
    labels = as_strings(encoded.dictionary.filter(~is_integer)).fill_null("").to_pylist()
    ids[~is_integer] = [
        -1 if is_missing(label) else text_codes.setdefault(label, _FIRST_TEXT_ID + len(text_codes))
        for label in map(str.strip, labels)
    ]
    return ids[np.asarray(encoded.indices)]


@dataclass(eq=False)
class CategoryEncoder:
    """Assigns an integer code to each distinct value of a column, in order of appearance."""

    table: ColumnSource
    column: int
    codes: dict[str, int] = field(default_factory=dict)

    def encode(self, cells: ArrowArray) -> AnyArray:
        """Return the code of each cell, in the smallest dtype that has one unused value."""
        if pa.types.is_temporal(cells.type) and cells.type.bit_width == 64:
            cells = cells.view(pa.int64())
        elif not (pa.types.is_integer(cells.type) or cells.type == pa.float64()):
            cells = as_strings(cells)
        runs = pc.run_end_encode(cells)  # comparing adjacent cells is faster than hashing each
        encoded = runs.values.dictionary_encode(null_encoding="encode")
        labels = [(label or "").strip() for label in as_strings(encoded.dictionary).to_pylist()]
        codes = [self.codes.setdefault(label, len(self.codes)) for label in labels]
        if len(self.codes) > MAX_FRAMES_PER_TABLE:
            raise InputError(
                f"{self.table.name}: column {self._format_column_name()} exceeds the limit of "
                f"{MAX_FRAMES_PER_TABLE:,} distinct values. Select another with `columns`."
            )
        run_lengths = np.diff(runs.run_ends, prepend=0)
        dtype = np.min_scalar_type(len(self.codes))
        return np.repeat(np.array(codes, dtype)[np.asarray(encoded.indices)], run_lengths)

    def decode_types(self) -> list[str]:
        """Return the type name of each code, normalizing numbers so that 1.0 is type 1."""
        values, _ = parse_numbers(pa.array(list(self.codes), pa.string()), ".")
        return [
            label if np.isnan(value) else f"{value:.15g}"
            for label, value in zip(self.codes, values, strict=True)
        ]

    def decode_frames(self, decimal: str | None) -> tuple[list[int], FrameNumbering]:
        """Return the codes that are not missing values, and the frame number of each."""
        all_labels = list(self.codes)
        codes = [code for code, label in enumerate(all_labels) if not is_missing(label)]
        labels = [all_labels[code] for code in codes]
        header = self.table.headers[self.column]
        if 2 * sum(map(is_number, labels)) < len(labels):
            if (seconds := _parse_timestamps(labels)) is not None:
                return codes, _number_times(seconds, 1.0)
            return codes, infer_numbering_from_names(labels)
        cells = pa.array(labels, pa.string())
        decimal = decimal or detect_decimal_separator([cells], self.table)
        values, invalid_index = parse_numbers(cells, decimal)
        if invalid_index is not None or not np.isfinite(values).all():
            self._reject_code(codes[np.argmin(np.isfinite(values))], "is not a frame number")
        if not is_frame_number_header(header):
            if is_time_header(header):
                unit = re.findall(r"[^\W\d_]+", header.lower())[-1]
                return codes, _number_times(values, _SECONDS_PER_UNIT.get(unit))
            return codes, FrameNumbering(infer_numbers_from_sequence(values))
        if not are_integers(values):
            code = next(
                code for index, code in enumerate(codes) if not are_integers(values[[index]])
            )
            self._reject_code(code, "is not an integer frame number")
        return codes, FrameNumbering(values.astype(np.int64))

    def _format_column_name(self) -> str:
        return format_excerpt(self.table.get_column_name(self.column))

    def _reject_code(self, code: int, problem: str) -> Never:
        """Raise `InputError` for the first row that has `code`."""
        line_number = next(
            line_number
            for block in self.table.iter_blocks([self.column])
            for line_number in block.line_numbers[self.encode(block.columns[0]) == code]
        )
        raise InputError(
            f"{self.table.name}, {self.table.line_noun} {line_number}: "
            f"{format_excerpt(list(self.codes)[code])} in column {self._format_column_name()} "
            f"{problem}. Correct it, or add frame=NAME to `columns` to use another column."
        )
