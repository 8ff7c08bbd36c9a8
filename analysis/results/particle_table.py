"""The table with one row per input particle, in input order: in memory, or streamed to Parquet."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from quasi2d.analysis.growable_array import GrowableArray
from quasi2d.analysis.results.directory import PARTICLES_FILE
from quasi2d.core.arrays import AnyArray
from quasi2d.core.frames import Frame, TrajectoryMetadata

type FrameSink = Callable[[Frame], None]
"""Receives each frame of a run in order, with `RESULT_LABELS` among its labels."""

# Each label's value in a row that the analysis excluded, which also gives its type.
RESULT_LABELS: frozendict[str, np.generic] = frozendict(
    order=np.float64(np.nan),
    orientation=np.float64(np.nan),
    cluster=np.int32(-1),
    track=np.int32(-1),
    symmetry=np.int32(0),
    crystallite=np.int32(-1),
    crystallite_track=np.int32(-1),
    local_density=np.float64(np.nan),
    coordination=np.int32(0),
    defect=np.False_,
)
ROWS_PER_GROUP = 1 << 18
PARTICLE_DTYPE = np.dtype(
    [
        *((name, np.int64) for name in ("frame", "row")),
        *((name, np.float64) for name in ("x", "y")),
        *((name, value.dtype) for name, value in RESULT_LABELS.items()),
    ],
    align=True,
)
PARTICLE_SCHEMA = pa.schema(
    [(name, pa.from_numpy_dtype(PARTICLE_DTYPE[name])) for name in PARTICLE_DTYPE.names or ()]
)
DICTIONARY_COLUMNS = ["frame", *(name for name in RESULT_LABELS if PARTICLE_DTYPE[name] == "i4")]
NO_FRAME = np.iinfo(np.int64).min
EXCLUDED_ROW = np.array((NO_FRAME, 0, np.nan, np.nan, *RESULT_LABELS.values()), PARTICLE_DTYPE)


class ParticleTableBuilder:
    """Builds the particle table in memory. `row_count` is that of `TrajectoryMetadata`."""

    def __init__(self, row_count: int | None) -> None:
        self._appended = GrowableArray(PARTICLE_DTYPE)
        self._by_input_row = _build_excluded_records(0, row_count) if row_count else None

    def add(self, frame: Frame) -> None:
        """Add the rows of a labeled frame."""
        records = _build_records(frame)
        if self._by_input_row is None:
            self._appended.extend(records)
        else:
            self._by_input_row[records["row"]] = records

    def to_table(self) -> pd.DataFrame:
        """Return the table as `pandas.read_parquet` reads it from `particles.parquet`."""
        records = self._appended.as_array() if self._by_input_row is None else self._by_input_row
        table: pd.DataFrame = _convert_to_arrow(records).to_pandas()
        return table


@contextmanager
def open_particle_table(directory: Path, metadata: TrajectoryMetadata) -> Iterator[FrameSink]:
    """Yield a sink that streams each labeled frame to `particles.parquet` in `directory`."""
    with pq.ParquetWriter(
        directory / PARTICLES_FILE, PARTICLE_SCHEMA, use_dictionary=DICTIONARY_COLUMNS
    ) as writer:
        if not metadata.row_count:
            yield lambda frame: writer.write_table(_convert_to_arrow(_build_records(frame)))
            return
        with tempfile.TemporaryFile(dir=directory) as file:
            buffer = _RowReorderBuffer(file, metadata.row_count)
            yield lambda frame: buffer.add(_build_records(frame))
            for records in buffer.iter_groups():
                writer.write_table(_convert_to_arrow(records))


class _RowReorderBuffer:
    """Restores the input order on disk, because a table's rows need not be sorted by frame."""

    def __init__(self, file: BinaryIO, row_count: int) -> None:
        self._file, self._row_count = file, row_count
        self._pending = GrowableArray(PARTICLE_DTYPE)
        for start in range(0, row_count, ROWS_PER_GROUP):
            file.write(_build_excluded_records(start, min(start + ROWS_PER_GROUP, row_count)).data)
        file.flush()

    def add(self, records: AnyArray) -> None:
        self._pending.extend(records)
        if len(self._pending.as_array()) >= ROWS_PER_GROUP:
            self._flush()

    def iter_groups(self) -> Iterator[AnyArray]:
        """Yield all records in input order, `ROWS_PER_GROUP` at a time."""
        self._flush()
        self._file.seek(0)
        while block := self._file.read(ROWS_PER_GROUP * PARTICLE_DTYPE.itemsize):
            yield np.frombuffer(block, PARTICLE_DTYPE)

    def _flush(self) -> None:
        # A new mapping per flush keeps the written pages out of the resident memory.
        records, self._pending = self._pending.as_array(), GrowableArray(PARTICLE_DTYPE)
        np.memmap(self._file, PARTICLE_DTYPE, "r+", shape=self._row_count)[records["row"]] = records


def _build_records(frame: Frame) -> AnyArray:
    """Return one `PARTICLE_DTYPE` record per particle of a labeled frame."""
    records = np.empty(len(frame), PARTICLE_DTYPE)
    records["frame"] = frame.number
    records["row"] = np.arange(len(frame)) if frame.rows is None else frame.rows
    records["x"], records["y"] = frame.positions.T
    for name in RESULT_LABELS:
        records[name] = frame.labels[name]
    return records


def _build_excluded_records(start: int, stop: int) -> AnyArray:
    """Return placeholders for the input rows in [`start`, `stop`)."""
    records = np.full(stop - start, EXCLUDED_ROW)
    records["row"] = np.arange(start, stop)
    return records


def _convert_to_arrow(records: AnyArray) -> pa.Table:
    """Return `records` as a table, with a null `frame` in excluded rows."""
    columns = {name: np.ascontiguousarray(records[name]) for name in PARTICLE_SCHEMA.names}
    columns["frame"] = pa.array(columns["frame"], mask=columns["frame"] == NO_FRAME)
    return pa.table(columns, PARTICLE_SCHEMA)
