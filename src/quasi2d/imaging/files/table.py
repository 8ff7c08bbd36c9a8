"""A table of positions that is written one frame at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from quasi2d.core.arrays import AnyArray

TABLE_SUFFIXES = (".csv", ".parquet")
DECIMAL_COUNT = 4
# Small row groups would make the Parquet footer, which is held in memory, grow with every frame.
MIN_BATCH_ROW_COUNT = 50_000

type Columns = Mapping[str, AnyArray]


@contextmanager
def open_table(path: Path) -> Iterator[Callable[[Columns], None]]:
    """Yield a function that appends numeric columns to the CSV or Parquet file `path`."""
    batches: list[pa.Table] = []
    writer, row_count = None, 0
    with ExitStack() as stack:

        def flush_batches() -> None:
            nonlocal writer, row_count
            table = pa.concat_tables(batches)
            if writer is None and path.suffix.lower() == ".parquet":
                writer = stack.enter_context(parquet.ParquetWriter(path, table.schema))
            elif writer is None:
                options = csv.WriteOptions(quoting_header="none")
                writer = stack.enter_context(
                    csv.CSVWriter(path, table.schema, write_options=options)
                )
            writer.write_table(table)
            batches.clear()
            row_count = 0

        def append_columns(columns: Columns) -> None:
            nonlocal row_count
            rounded = {
                name: np.round(values, DECIMAL_COUNT) if values.dtype.kind == "f" else values
                for name, values in columns.items()
            }
            batches.append(pa.table(rounded))
            row_count += batches[-1].num_rows + 100
            if row_count >= MIN_BATCH_ROW_COUNT:
                flush_batches()

        yield append_columns
        if batches:
            flush_batches()
