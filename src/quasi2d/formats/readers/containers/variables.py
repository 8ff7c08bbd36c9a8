"""Selection of the positions among the named arrays of a container."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.formats.checks.axes import are_paths
from quasi2d.formats.clock import apply_clock
from quasi2d.formats.indexed import IndexedTrajectory, add_read_note
from quasi2d.formats.messages import format_names
from quasi2d.formats.numbering import infer_numbering_from_names
from quasi2d.formats.options import ReadOptions, select_dataset
from quasi2d.formats.readers.containers.box_variables import apply_box_variable, is_box_name
from quasi2d.formats.readers.containers.companions import (
    expand_frame_offsets,
    find_attribute_arrays,
    find_frame_variable,
    is_frame_column,
)
from quasi2d.formats.readers.containers.structs import POSITION_TOKENS
from quasi2d.formats.readers.memory import orient_stack, read_array, read_columns
from quasi2d.formats.series import concatenate_frames
from quasi2d.formats.stacks import as_floats, read_stack
from quasi2d.formats.tables.columns import (
    assign_column_roles,
    has_position_headers,
    tokenize_header,
)
from quasi2d.formats.tables.reader import read_table
from quasi2d.formats.tables.source import wrap_columns
from quasi2d.formats.units import find_length_unit

type ArrayVariables = dict[str, AnyArray | list[AnyArray]]
"""Arrays by name. A list is a MATLAB cell array; a struct field is named `struct.field`."""
type _Arrays = Mapping[str, AnyArray]


def read_variables(
    variables: ArrayVariables, source_name: str, format_name: str, options: ReadOptions
) -> IndexedTrajectory:
    """Read the variable, the struct of vectors or the series of variables that holds positions."""
    arrays = {key: value for key, value in variables.items() if isinstance(value, np.ndarray)}
    structs: dict[str, dict[str, AnyArray]] = {}
    for key, array in arrays.items():
        struct_name, _, field_name = key.rpartition(".")
        structs.setdefault(struct_name, {})[field_name] = array
    struct_keys = [
        key
        for key, fields in structs.items()
        if has_position_headers([name for name in fields if fields[name].ndim in (1, 2)], options)
    ]
    array_keys = [
        key
        for key, value in variables.items()
        if _can_hold_positions(value) and not is_box_name(key)
    ]
    named_keys = [key for key in array_keys if is_position_name(key)]
    candidates = struct_keys + array_keys
    if options.dataset is None:
        candidates = struct_keys or named_keys or array_keys
    if not candidates:
        raise InputError(
            f"{source_name} has no array with one row per particle (its variables: "
            f"{format_names(list(variables)) or 'none numeric'}). Save such an array, or vectors "
            "x, y and frame; save a MATLAB table with writetable."
        )

    def read_key(key: str, *, is_frame: bool = False) -> IndexedTrajectory:
        if key in struct_keys:
            return _read_struct(structs[key], source_name, format_name, options)
        if is_frame and isinstance(value := variables[key], np.ndarray) and value.ndim == 2:
            return read_stack([value], source_name, format_name, options)
        siblings = structs.get(key.rpartition(".")[0], {})
        trajectory = _read_variable(variables[key], siblings, source_name, format_name, options)
        if unit := find_length_unit(key):
            metadata = replace(trajectory.source, length_unit=unit, y_down=unit == "px")
            return replace(trajectory, source=metadata)
        return trajectory

    if (
        options.dataset is None
        and len(candidates) > 1
        and not (numbering := infer_numbering_from_names(candidates)).are_snapshots
    ):
        loaders = [partial(read_key, key, is_frame=True) for key in candidates]
        return apply_box_variable(
            concatenate_frames(loaders, numbering, source_name, options), arrays
        )
    trajectory = read_key(key := select_dataset(candidates, options, source_name, "variable"))
    if key:
        trajectory = add_read_note(trajectory, "format", f"{format_name}, variable {key}")
    return apply_box_variable(trajectory, arrays)


def is_position_name(name: str) -> bool:
    """Return whether a variable is named like positions."""
    return bool(set(tokenize_header(name)) & POSITION_TOKENS)


def _can_hold_positions(value: AnyArray | list[AnyArray]) -> bool:
    if isinstance(value, list):
        return any(np.size(cell) > 1 and cell.dtype.kind in "iuf" for cell in value)
    return value.ndim in (2, 3) or (value.ndim == 1 and bool(value.dtype.names))


def _select_vectors(arrays: _Arrays) -> dict[str, AnyArray]:
    return {
        name: array for name, array in arrays.items() if array.ndim == 1 and not array.dtype.names
    }


def _read_struct(
    fields: _Arrays, source_name: str, format_name: str, options: ReadOptions
) -> IndexedTrajectory:
    """Read separate variables x and y, which are vectors or matrices."""
    names = [name for name in fields if fields[name].ndim in (1, 2)]
    roles = assign_column_roles(names, options, source_name)
    x = fields[names[roles.get("x", 0)]]
    if x.ndim == 1:
        columns = _add_companions({}, fields, len(x), source_name)
        return read_columns(columns, source_name, format_name, options)
    axes = [
        array
        for axis in "xyz"
        if axis in roles and (array := fields[names[roles[axis]]]).shape == x.shape
    ]
    stack = np.stack([as_floats(array, source_name) for array in axes], axis=-1)
    orientations = [
        candidate
        for candidate in (stack, stack.swapaxes(0, 1))
        if len(axes) > 1 and not are_paths(list(candidate[:256, :2000, :2]))
    ]
    if len(orientations) != 1:
        raise InputError(
            f"{source_name} stores x and y as matrices, so the frame axis is ambiguous. "
            "Save them as one array of shape (frames, particles, 2)."
        )
    return _read_frames(
        orientations[0], fields, source_name, format_name, replace(options, columns=None)
    )


def _add_companions(
    columns: dict[str, AnyArray], siblings: _Arrays, row_count: int, source_name: str
) -> dict[str, AnyArray]:
    """Return `columns` with the vectors that have an entry per row, and the frame of each row."""
    vectors = _select_vectors(siblings)
    columns = columns | {
        name: vector
        for name, vector in vectors.items()
        if len(vector) == row_count and name not in columns
    }
    if find_frame_variable(list(columns), source_name) is None:
        columns |= expand_frame_offsets(vectors, row_count, source_name)
    return columns


def _read_variable(
    value: AnyArray | list[AnyArray],
    siblings: _Arrays,
    source_name: str,
    format_name: str,
    options: ReadOptions,
) -> IndexedTrajectory:
    if isinstance(value, list):
        return _read_frames(value, siblings, source_name, format_name, options)
    if value.ndim == 3 and not value.dtype.names:
        return _read_frames(
            orient_stack(value, format_name, options), siblings, source_name, format_name, options
        )
    if value.shape[1:] not in ((2,), (3,)) or value.dtype.kind not in "iuf":
        return read_array(value, source_name, format_name, options)
    attributes = find_attribute_arrays(siblings, value, source_name)
    companions = _add_companions(attributes, siblings, len(value), source_name)
    is_frame_last = value.shape[1] == 3 and options.columns is None and is_frame_column(value)
    if not (companions or is_frame_last):
        return read_array(value, source_name, format_name, options)
    headers = ["x", "y", "frame" if is_frame_last else "z"][: value.shape[1]]
    if options.get_column_names().keys() & {"x", "y"}:
        headers = [""] * len(headers)
    table = wrap_columns(
        source_name, format_name, [*headers, *companions], [*value.T, *companions.values()]
    )
    return read_table(table, options)


def _read_frames(
    stack: AnyArray | list[AnyArray],
    siblings: _Arrays,
    source_name: str,
    format_name: str,
    options: ReadOptions,
) -> IndexedTrajectory:
    """Read an array per frame, with the vector that gives the frames' steps or times."""
    companions = None
    if isinstance(stack, np.ndarray) and stack.shape[2] in (2, 3):
        companions = find_attribute_arrays(siblings, stack, source_name)
    trajectory = read_stack(stack, source_name, format_name, options, companions=companions)
    vectors = _select_vectors(siblings)
    names = [
        name
        for name, vector in vectors.items()
        if len(vector) == len(stack) and vector.dtype.kind in "iuf"
    ]
    if (name := find_frame_variable(names, source_name)) is None:
        return trajectory
    trajectory = add_read_note(trajectory, "clock", f"variable {name}")
    return apply_clock(trajectory, vectors[name].tolist(), options)
