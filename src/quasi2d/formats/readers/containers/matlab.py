"""Reader for MATLAB files of any version."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.indexed import IndexedTrajectory
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.readers.containers.structs import flatten_structs
from quasi2d.formats.readers.containers.variables import read_variables
from quasi2d.runtime.progress import ProgressCallback
lazy from quasi2d.formats.readers.containers.mat5 import load_mat5
lazy from quasi2d.formats.readers.containers.mat73 import load_mat73

_USER_BLOCK_BYTES = 512
"""Length of the header that precedes the HDF5 content in version 7.3."""


def read_matlab(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    """Read a .mat file."""
    with translate_read_errors(str(path), "a MATLAB file"), path.open("rb") as file:
        if 2 in file.read(126)[124:]:  # the major version, in either byte order
            with tempfile.TemporaryDirectory() as directory:
                _copy_without_user_block(file, hdf5_path := Path(directory, "plain.h5"))
                fields = load_mat73(hdf5_path, path)
        else:
            fields = load_mat5(file, str(path))
        variables = dict(_iter_variables(fields, "", options))
    return read_variables(variables, str(path), "MATLAB", options)


def _copy_without_user_block(file: IO[bytes], output_path: Path) -> None:
    # pyfive 1.3 omits the user block from the offset when it memory-maps an array.
    file.seek(_USER_BLOCK_BYTES)
    superblock = file.read(40).replace(_USER_BLOCK_BYTES.to_bytes(8, "little"), bytes(8), 1)
    with output_path.open("wb") as output:
        output.write(superblock)
        shutil.copyfileobj(file, output)


def _convert_structs(value: Any) -> Any:  # noqa: ANN401
    """Convert the structs that `simplify_cells` leaves, such as those inside cell arrays."""
    if hasattr(value, "_fieldnames"):
        return {name: _convert_structs(getattr(value, name)) for name in value._fieldnames}
    if isinstance(value, np.ndarray) and value.dtype == object:
        cells = [_convert_structs(cell) for cell in value.flat]
        return cells if any(isinstance(cell, dict | list) for cell in cells) else value
    return value


def _iter_variables(
    fields: Mapping[str, Any], prefix: str, options: ReadOptions
) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each numeric array and cell array, recursing into structs."""
    for key, field in fields.items():
        if key.startswith("__"):
            continue
        if isinstance(value := _convert_structs(field), dict):
            yield from _iter_variables(value, f"{prefix}{key}.", options)
        elif isinstance(value, list):
            columns = flatten_structs(value, options)
            yield from ((f"{prefix}{key}.{name}", values) for name, values in columns.items())
        elif (array := np.asarray(value)).dtype.kind in "iuf":
            yield prefix + key, array
        elif array.dtype == object and array.ndim == 1:
            yield prefix + key, [np.atleast_2d(cell) for cell in array]
