"""Readers for .npy and .npz files."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from quasi2d.core.errors import InputError
from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.indexed import IndexedTrajectory
from quasi2d.formats.limits import require_compression_ratio
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.readers.containers.variables import ArrayVariables, read_variables
from quasi2d.formats.readers.memory import read_array
from quasi2d.runtime.progress import ProgressCallback


def read_npy(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    """Read a .npy file. It is memory-mapped, so a false shape in its header allocates nothing."""
    with translate_read_errors(str(path), ".npy"), path.open("rb") as file:
        _reject_object_arrays(file, str(path))
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    return read_array(array, str(path), "NumPy array", options)


def read_npz(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    """Read a .npz file."""
    variables: ArrayVariables = {}
    with translate_read_errors(str(path), ".npz"), zipfile.ZipFile(path) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist()}
        for key, name in members.items():
            # With `dataset`, a pickled variable beside it is skipped.
            if (
                options.dataset in members
                and key != options.dataset
                and _is_object_member(archive, name)
            ):
                continue
            with archive.open(name) as file:
                info, location = archive.getinfo(name), f"{path}, variable {key}"
                require_compression_ratio(info.file_size, path.stat().st_size, location)
                _reject_object_arrays(file, f"{location},")
                variables[key] = np.lib.format.read_array(file, allow_pickle=False)
    return read_variables(variables, str(path), "NumPy archive", options)


def _is_object_member(archive: zipfile.ZipFile, name: str) -> bool:
    with archive.open(name) as file:
        return _has_objects(file)


def _has_objects(file: IO[bytes]) -> bool:
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)[2].hasobject
    return np.lib.format.read_array_header_2_0(file)[2].hasobject


def _reject_object_arrays(file: IO[bytes], location: str) -> None:
    """Raise `InputError` if the .npy header declares pickled objects, and rewind `file`."""
    if _has_objects(file):
        raise InputError(
            f"{location} contains pickled objects, and unpickling can execute code. If it is "
            "trusted, load it in Python and save one array per frame: numpy.savez(path, *frames)."
        )
    file.seek(0)
