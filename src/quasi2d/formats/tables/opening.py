"""`open_table`: the columns of a file, for callers that need more than its positions."""

from pathlib import Path

from quasi2d.formats.decoding import detect_encoding
from quasi2d.formats.dispatch import select_reader
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.readers.text import DUMP_FORMATS, read_text
from quasi2d.formats.tables.delimited import open_delimited_text
from quasi2d.formats.tables.dialect import DELIMITER_NAMES, is_comment
from quasi2d.formats.tables.numbers import is_missing, is_number
from quasi2d.formats.tables.source import ColumnSource, wrap_columns
from quasi2d.runtime.progress import ignore_progress
lazy from quasi2d.formats.readers.parquet import open_parquet, read_parquet
lazy from quasi2d.formats.readers.workbook import open_workbook, read_workbook


def open_table(path: Path, options: ReadOptions) -> ColumnSource | None:
    """Return the columns of a text table, Parquet file or workbook; None for other formats."""
    reader = select_reader(path)
    if reader is read_text:
        return _open_text(path, options)
    if reader is read_parquet:
        return open_parquet(path, ignore_progress)
    return open_workbook(path, options) if reader is read_workbook else None


def _open_text(path: Path, options: ReadOptions) -> ColumnSource | None:
    file = detect_encoding(path)
    first_block = next(file.iter_blocks(), "")
    if any(dump_format.matches(first_block) for dump_format in DUMP_FORMATS):
        return None
    cells = _split_single_column(first_block)
    if not cells or any(delimiter in cell for cell in cells[1:] for delimiter in DELIMITER_NAMES):
        return open_delimited_text(str(path), file.iter_blocks, options)
    # Dialect detection needs two numbers per row, and one column has no dialect.
    cells = _split_single_column("".join(file.iter_blocks()))
    header = "" if is_number(cells[0]) or is_missing(cells[0]) else cells.pop(0)
    return wrap_columns(str(path), "text", [header], [cells])


def _split_single_column(text: str) -> list[str]:
    lines = text.strip().splitlines()
    return [line.strip().strip('"') for line in lines if not is_comment(line)]
