"""Selection of a reader by the leading bytes of a file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from quasi2d.core.errors import InputError
from quasi2d.formats.indexed import IndexedTrajectory
from quasi2d.formats.options import ReadOptions
from quasi2d.runtime.progress import ProgressCallback
lazy from quasi2d.formats.readers.containers.hdf5 import read_hdf5
lazy from quasi2d.formats.readers.containers.matlab import read_matlab
lazy from quasi2d.formats.readers.containers.numpy_files import read_npy, read_npz
lazy from quasi2d.formats.readers.gsd import read_gsd
lazy from quasi2d.formats.readers.parquet import read_parquet
lazy from quasi2d.formats.readers.text import read_text
lazy from quasi2d.formats.readers.trackmate import read_trackmate
lazy from quasi2d.formats.readers.workbook import read_workbook
lazy from quasi2d.formats.readers.zip_archive import is_npz_archive

type FileReader = Callable[[Path, ReadOptions, ProgressCallback], IndexedTrajectory]

PREFIX_BYTES = 128


@dataclass(frozen=True, slots=True)
class FileSignature:
    """The rule that assigns a file to a reader.

    Attributes
    ----------
    pattern
        Regular expression matched at the start of the first `PREFIX_BYTES` bytes.
    get_reader
        Returns the reader. The indirection defers the import of the format's libraries.
    accepts
        Further test of the file, for formats that share a container.
    """

    pattern: bytes
    get_reader: Callable[[], FileReader]
    accepts: Callable[[Path], bool] = lambda _: True


SIGNATURES = (
    FileSignature(rb"(?:\xdf\x65){4}", lambda: read_gsd),
    FileSignature(rb"\x93NUMPY", lambda: read_npy),
    FileSignature(rb"MATLAB.{120}(?:IM|MI)", lambda: read_matlab),
    FileSignature(rb"\x89HDF", lambda: read_hdf5),
    FileSignature(rb"(?:\xef\xbb\xbf)?<(?:\?xml|TrackMate|Tracks )", lambda: read_trackmate),
    FileSignature(rb"PAR1", lambda: read_parquet),
    FileSignature(rb"PK\x03\x04", lambda: read_npz, lambda path: is_npz_archive(path)),
    FileSignature(rb"PK\x03\x04|\xd0\xcf\x11\xe0", lambda: read_workbook),
)
"""The first match applies. A file that matches none is read as text."""

_CONVERSION_HINT = "load it in Python and save it with DataFrame.to_parquet or to_csv"
UNSUPPORTED_SIGNATURES = {
    rb"\x80[\x01-\x05]|c(?:copy_reg|numpy|pandas)[\w.]*\n|\((?:[dl]p0\n)|\]q\x00|\}q\x00": (
        f"is a pickle, and unpickling can execute code. If it is trusted, {_CONVERSION_HINT}."
    ),
    rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*|GIF8|RIFF....AVI|....ftyp": (
        "is an image or a video. Find its positions with quasi2d locate, or read_images()."
    ),
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "is an archive. Extract it first.",
}
"""The error message for each format that is recognized but not read."""


def read_file(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    """Read one file with the reader that its signature selects."""
    return select_reader(path)(path, options, progress)


def select_reader(path: Path) -> FileReader:
    """Return the reader of `path`. Raise `InputError` for a missing file or unsupported format."""
    prefix = _read_prefix(path)
    for pattern, message in UNSUPPORTED_SIGNATURES.items():
        if re.match(pattern, prefix, re.DOTALL):
            raise InputError(f"{path} {message}")
    for signature in SIGNATURES:
        if re.match(signature.pattern, prefix, re.DOTALL) and signature.accepts(path):
            return signature.get_reader()
    return read_text


def _read_prefix(path: Path) -> bytes:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save its content to a file first.")
    try:
        with path.open("rb") as file:
            return file.read(PREFIX_BYTES)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
