"""Readers for DataFrames, arrays and lists of arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.formats.indexed import (
    IndexedTrajectory,
)
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.stacks import read_stack
from quasi2d.formats.tables.columns import normalize_headers
from quasi2d.formats.tables.reader import read_table
from quasi2d.formats.tables.source import ColumnSource, wrap_columns

_MAX_ARRAY_COLUMNS = 1000


def read_columns(
    columns: Any,  # noqa: ANN401
    source_name: str,
    format_name: str,
    options: ReadOptions,
) -> IndexedTrajectory:
    """Read a DataFrame, or a mapping from names to columns."""
    return read_table(open_columns(columns, source_name, format_name), options)


def open_columns(columns: Any, source_name: str, format_name: str) -> ColumnSource:  # noqa: ANN401
    """Return the columns of a DataFrame, including its named index levels, or of a mapping."""
    items = list(columns.items())
    if not isinstance(columns, Mapping):  # trackpy stores `frame` in the index, or in both
        items += [
            (name, columns.index.get_level_values(level))
            for level, name in enumerate(columns.index.names)
            if name is not None and name not in list(columns.columns)
        ]
    headers = [" ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key, _ in items]
    values = [column for _, column in items]
    shapes = sorted({np.shape(column) for column in values})
    if len(shapes) != 1 or len(shapes[0]) != 1:
        raise InputError(
            f"{source_name} must have 1D columns of equal length, with one row per particle, "
            f"got shapes {shapes}."
        )
    return wrap_columns(source_name, format_name, normalize_headers(headers), values)


def orient_stack(array: AnyArray, format_name: str, options: ReadOptions) -> AnyArray:
    """Return a 3D array with its coordinates on the last axis."""
    is_frame_axis_last = format_name == "MATLAB" or (array.shape[2] > 3 and options.columns is None)
    return array.transpose(2, 0, 1) if is_frame_axis_last and array.shape[1] in (2, 3) else array


def read_array(
    array: AnyArray, source_name: str, format_name: str, options: ReadOptions
) -> IndexedTrajectory:
    """Read a record array, a 2D table with one row per particle, or a 3D stack of frames."""
    if array.dtype.names:
        columns = {name: array[name] for name in array.dtype.names}
        return read_columns(columns, source_name, format_name, options)
    if array.ndim == 3:
        return read_stack(
            orient_stack(array, format_name, options), source_name, format_name, options
        )
    if array.ndim != 2 or not array.shape[1]:
        raise InputError(
            f"{source_name} has shape {array.shape}; expected (particles, 2) or "
            "(frames, particles, 2)."
        )
    if array.shape[0] in (2, 3) and array.shape[1] > 20:
        array = array.T
    array = array[:, :_MAX_ARRAY_COLUMNS]
    table = wrap_columns(source_name, format_name, [""] * array.shape[1], list(array.T))
    return read_table(table, options)
