"""Reader for HDF5: pandas' fixed format, which trackpy also writes, or plain datasets."""

import math
import re
import shlex
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Never

import numpy as np
import pyfive

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError, Quasi2DError
from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.indexed import IndexedTrajectory
from quasi2d.formats.limits import require_compression_ratio
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.readers.containers.variables import ArrayVariables, read_variables
from quasi2d.formats.tables.columns import assign_column_roles
from quasi2d.runtime.progress import ProgressCallback

type Hdf5Node = Any
"""A pyfive group or dataset."""

MAX_DEPTH = 12
"""Of nested groups. Links can form cycles."""
_MAX_COLUMN_COUNT = 20


def read_hdf5(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    """Read an HDF5 file. Attributes that pandas pickled are never loaded."""
    with translate_read_errors(str(path), "HDF5"), open_hdf5(path) as root:
        variables: ArrayVariables = dict(_iter_variables(root, path, "", set()))
    if options.dataset is not None:
        options = replace(options, dataset=options.dataset.strip("/").replace("/", "."))
    return read_variables(variables, str(path), "HDF5", options)


@contextmanager
def open_hdf5(path: Path) -> Iterator[Hdf5Node]:
    """Yield the root group. pyfive warns about attribute types that are irrelevant here."""
    with warnings.catch_warnings(action="ignore"), pyfive.File(str(path)) as root:
        yield root


def load_dataset(dataset: Hdf5Node, path: Path) -> AnyArray:
    """Return the values, unless the declared shape is implausible for the size of the file."""
    values = _map_dataset(dataset, path)
    return np.array(values) if isinstance(values, np.memmap) else np.asarray(values)


def _map_dataset(dataset: Hdf5Node, path: Path) -> AnyArray:
    """Return the values as `load_dataset` does, but memory-mapped if they are contiguous."""
    byte_count = math.prod(dataset.shape) * dataset.dtype.itemsize
    require_compression_ratio(byte_count, path.stat().st_size, f"{path}, dataset {dataset.name!r}")
    values: AnyArray = np.asanyarray(dataset[...])
    return values


def get_links(group: Hdf5Node) -> dict[str, int]:
    """Return the file address of each member of `group`.

    This uses a private attribute, because pyfive's public lookup searches the file once per
    reference and can fail to find it. pyproject.toml caps the version accordingly.
    """
    if not hasattr(group, "_links"):
        raise Quasi2DError(
            f"pyfive {pyfive.__version__} has no Group._links, which quasi2d needs to read HDF5 "
            "and MATLAB 7.3 files. Install the pyfive version that quasi2d requires."
        )
    return dict(group._links)


def _iter_variables(
    group: Hdf5Node, path: Path, prefix: str, visited: set[int]
) -> Iterator[tuple[str, AnyArray]]:
    for key, address in get_links(group).items():
        if (
            isinstance(address, str) or address in visited or key.startswith("_")
        ):  # a link or an index
            continue
        node = group[key]
        if not isinstance(node, pyfive.Group):
            is_image_stack = len(node.shape or ()) > 2 and min(node.shape[1:]) > _MAX_COLUMN_COUNT
            if node.shape is not None and node.dtype.kind in "iufbV" and not is_image_stack:
                yield prefix + key, load_dataset(node, path)
            continue
        visited.add(address)
        if (pandas_type := node.attrs.get("pandas_type")) is None:
            yield from _iter_variables(node, path, f"{prefix}{key}.", visited)
        elif pandas_type == b"frame_table":
            _raise_unsupported_frame(node, path, "is in pandas' table format")
        elif pandas_type == b"frame":
            columns = _load_data_frame(node, path)
            yield from ((f"{prefix}{key}.{name}", values) for name, values in columns.items())


def _load_data_frame(group: Hdf5Node, path: Path) -> dict[str, AnyArray]:
    """Return the numeric columns and the named index levels of pandas' fixed format."""
    columns: dict[str, AnyArray] = {}
    text_names: list[str] = []
    try:
        for block in range(int(group.attrs["nblocks"])):
            names = _decode(load_dataset(group[f"block{block}_items"], path))
            dataset = group[f"block{block}_values"]
            if dataset.attrs.get("CLASS") == b"VLARRAY":  # pickled
                text_names += names
            elif "shape" not in dataset.attrs:  # which marks an empty array
                # The table reader copies the columns that it uses.
                columns |= zip(names, np.asarray(_map_dataset(dataset, path)).T, strict=True)
        level_count = int(group.attrs.get("axis1_nlevels", 0))
        for key in [f"axis1_level{level}" for level in range(level_count)] or ["axis1"]:
            name = group[key].attrs.get("name", b"N.")
            # A missing name is stored as the pickle of None.
            if isinstance(name, bytes) and name != b"N." and name.decode() not in columns:
                values = load_dataset(group[key], path)
                if level_count:
                    values = values[load_dataset(group[key.replace("level", "label")], path)]
                columns[name.decode()] = values
    except NotImplementedError, KeyError:
        _raise_unsupported_frame(group, path, "has a layout or a compression that pyfive lacks")
    names = [*columns, *text_names]
    roles = assign_column_roles(names, ReadOptions(), str(path)) if text_names else {}
    if required := [
        names[roles[role]]
        for role in ("x", "y", "frame", "run")
        if roles.get(role, -1) >= len(columns)
    ]:
        _raise_unsupported_frame(
            group, path, f"stores column {format_excerpt(required[0])} pickled"
        )
    return {name.replace(".", " "): values for name, values in columns.items()}


def _decode(names: AnyArray) -> list[str]:
    return [name.decode() if isinstance(name, bytes) else str(name) for name in names.tolist()]


def _raise_unsupported_frame(group: Hdf5Node, path: Path, problem: str) -> Never:
    key = group.name if re.fullmatch(r"[\w/]+", group.name) else "KEY"
    expression = f"s['{key}']"
    if re.fullmatch(r"/Frame_[0-9]+", key):  # trackpy's PandasHDFStore has a key per frame
        expression = "pandas.concat([s[k] for k in s if k.startswith('/Frame_')])"
    raise InputError(
        f"{path}: {format_excerpt(group.name)} {problem}, which only PyTables reads. If the file "
        'is trusted, convert it with pandas and tables installed: python -c "import sys, pandas; '
        f"s = pandas.HDFStore(sys.argv[1], 'r'); {expression}.to_csv('positions.csv'); s.close()\" "
        f"{shlex.quote(str(path))}"
    )
