"""Reader for text files: one of `DUMP_FORMATS`, or otherwise a delimited table."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from quasi2d.formats.decoding import detect_encoding
from quasi2d.formats.indexed import IndexedTrajectory
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.readers.dumps.lammps import LAMMPS_DUMP
from quasi2d.formats.readers.dumps.mercury import MERCURY_DATA
from quasi2d.formats.readers.dumps.reader import read_dump
from quasi2d.formats.readers.dumps.xyz import XYZ
from quasi2d.formats.tables.delimited import open_delimited_text
from quasi2d.formats.tables.reader import read_table
from quasi2d.formats.tables.truncation import TextEnding
from quasi2d.runtime.progress import ProgressCallback

DUMP_FORMATS = (LAMMPS_DUMP, XYZ, MERCURY_DATA)
"""The first format that matches the start of the text applies."""


def read_text(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    """Read a text file, which may be gzipped."""
    file = detect_encoding(path)
    first_block = next(file.iter_blocks(), "")
    for dump_format in DUMP_FORMATS:
        if dump_format.matches(first_block):
            return read_dump(file, dump_format, options, progress)
    ending = TextEnding()
    iter_text = partial(file.iter_blocks, progress, ending.set_unterminated)
    table = open_delimited_text(str(path), iter_text, options, ending)
    row_count = path.stat().st_size * first_block.count("\n") // len(first_block)
    return read_table(replace(table, estimated_row_count=row_count), options)
