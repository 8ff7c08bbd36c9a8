"""Reader for Parquet files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet

from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.indexed import IndexedTrajectory
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.tables.columns import normalize_headers
from quasi2d.formats.tables.reader import read_table
from quasi2d.formats.tables.source import ColumnBlock, ColumnSource
from quasi2d.runtime.progress import ProgressCallback

_BATCH_ROW_COUNT = 1 << 18


def read_parquet(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    """Read a Parquet file, loading only the columns that are needed."""
    return read_table(open_parquet(path, progress), options)


def open_parquet(path: Path, progress: ProgressCallback) -> ColumnSource:
    """Return the columns of a Parquet file."""
    source_name = str(path)
    with translate_read_errors(source_name, "Parquet"), pyarrow.parquet.ParquetFile(path) as file:
        names, row_count = file.schema_arrow.names, file.metadata.num_rows

    def iter_blocks(columns: Sequence[int]) -> Iterator[ColumnBlock]:
        selected_names, rows_read = [names[column] for column in columns], 0
        with (
            translate_read_errors(source_name, "Parquet"),
            pyarrow.parquet.ParquetFile(path) as file,
        ):
            for batch in file.iter_batches(
                _BATCH_ROW_COUNT, columns=selected_names, use_threads=False
            ):
                batch.validate(full=True)
                row_numbers = np.arange(rows_read + 1, rows_read + len(batch) + 1)
                yield ColumnBlock([batch.column(name) for name in selected_names], row_numbers)
                progress(rows_read := rows_read + len(batch), row_count)

    return ColumnSource(
        source_name,
        "Parquet",
        normalize_headers(names),
        iter_blocks,
        estimated_row_count=max(row_count, 0),
    )
