"""Reader for spreadsheets. A sheet can have titles and notes, so it is parsed as CSV text."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import batched, chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineWorkbook, SheetTypeEnum

from quasi2d.core.errors import InputError
from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.indexed import IndexedTrajectory
from quasi2d.formats.messages import format_names
from quasi2d.formats.options import ReadOptions, select_dataset
from quasi2d.formats.readers.sheet_sizes import MAX_EMPTY_CELLS, find_sparse_sheets
from quasi2d.formats.tables.columns import has_position_headers
from quasi2d.formats.tables.delimited import open_delimited_text
from quasi2d.formats.tables.reader import read_table
from quasi2d.formats.tables.source import ColumnSource
from quasi2d.runtime.progress import ProgressCallback

_HEADER_ROW_COUNT = 50
_MAX_POSITIONAL_VALUE = 1e10
"""pyarrow writes larger floats with an exponent, so that integers would not parse as such."""


def read_workbook(
    path: Path, options: ReadOptions, progress: ProgressCallback
) -> IndexedTrajectory:
    """Read the sheet that `options.dataset` names, or the only sheet with positions."""
    return read_table(open_workbook(path, options), options)


def open_workbook(path: Path, options: ReadOptions) -> ColumnSource:
    """Return the columns of the sheet that `read_workbook` reads."""
    texts, sparse_names = _load_sheets(path, options)
    if sparse_names and not any(_has_positions(text, options) for text in texts.values()):
        raise InputError(
            f"{path}: sheet {format_names(sparse_names)} spans more than the limit of "
            f"{MAX_EMPTY_CELLS:,} empty cells. Delete the distant cell, or set `dataset`."
        )
    if not texts:
        raise InputError(f"{path} is empty. Export it again.")
    candidates = [
        sheet for sheet in texts if len(texts) > 1 and _has_positions(texts[sheet], options)
    ]
    sheet = select_dataset(candidates or list(texts), options, str(path), "sheet")
    table = open_delimited_text(f"{path}, sheet {sheet}", lambda: iter([texts[sheet]]), options)
    details = f"sheet {sheet}"
    if sparse_names:
        details += f"; sheet {format_names(sparse_names)} is mostly empty and was not read"
    return replace(table, format_name="workbook", line_noun="row", details=details)


def _load_sheets(path: Path, options: ReadOptions) -> tuple[dict[str, str], list[str]]:
    """Return the CSV text of each non-empty sheet, or of `options.dataset`, and those skipped."""
    with translate_read_errors(str(path), "a workbook"), path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
        names = [
            sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
        ]
        if options.dataset is not None:
            names = [select_dataset(names, options, str(path), "sheet")]
        sparse_names = sorted(find_sparse_sheets(path) & set(names))
        names = [name for name in names if name not in sparse_names]
        texts = {name: text for name in names if (text := _convert_to_csv(workbook, name))}
        return texts, sparse_names


def _convert_to_csv(workbook: CalamineWorkbook, sheet_name: str) -> str:
    """Return CSV with one line per row, so that line numbers equal the sheet's row numbers."""
    sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False)
    # Titles and headers are in the first batch, so the others are usually all numbers.
    batches = [rows[:_HEADER_ROW_COUNT], *batched(rows[_HEADER_ROW_COUNT:], 4096, strict=False)]
    return "".join(_format_numeric_rows(batch) or _format_rows(batch) for batch in batches)


def _format_numeric_rows(rows: Sequence[Sequence[object]]) -> str | None:
    """Return the CSV of `rows` if all cells are floats below `_MAX_POSITIONAL_VALUE`."""
    cells = list(chain.from_iterable(rows))
    if set(map(type, cells)) != {float}:
        return None
    values = np.fromiter(cells, np.float64, len(cells)).reshape(len(rows), -1).T.copy()
    if not np.abs(values).max() < _MAX_POSITIONAL_VALUE:
        return None
    table = pa.table({str(index): column for index, column in enumerate(values)})
    output = io.BytesIO()
    pyarrow.csv.write_csv(table, output, pyarrow.csv.WriteOptions(include_header=False))
    return output.getvalue().decode()


def _format_rows(rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_format_cell, row) for row in rows)
    return text.getvalue()


def _format_cell(cell: object) -> str:
    return " ".join(cell.split()) if isinstance(cell, str) else str(cell).removesuffix(".0")


def _has_positions(text: str, options: ReadOptions) -> bool:
    with suppress(InputError):
        table = open_delimited_text("", lambda: iter([text]), options)
        return has_position_headers(table.headers, options)
    return False
