"""Conversion of MATLAB struct arrays, per particle, per track or per frame, to columns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.formats.checks.axes import SAMPLE_ARRAY_COUNT, are_paths
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.tables.columns import assign_column_roles, tokenize_header

type Columns = dict[str, AnyArray]

POSITION_TOKENS = {
    "pos",
    "position",
    "positions",
    "xy",
    "xyz",
    "coords",
    "coordinates",
    "points",
    "centroid",
    "centroids",
    "center",
    "centers",
    "centres",
}


def flatten_structs(elements: Sequence[Any], options: ReadOptions) -> Columns:
    """Return one row per particle, or no columns if the `elements` hold no positions.

    An element is a dict of fields or, in a cell array of struct arrays, a list of them.
    """
    if all(isinstance(element, dict) for element in elements) and (
        columns := _stack_scalars(elements, options)
    ):
        return columns
    parts = _select_vector_fields(elements, options) or [
        _flatten_element(element, options) for element in elements
    ]
    if not (filled := [part for part in parts if part]):
        return {}
    counts = [len(next(iter(part.values()), ())) for part in parts]
    columns = {
        name: np.concatenate([part[name] for part in filled])
        for name in filled[0]
        if all(name in part for part in filled)
    }
    names = list(columns)
    if not {"x", "y"} <= (roles := _assign_roles(tuple(names), options)).keys():
        return {}
    indices = np.repeat(np.arange(len(parts)), counts)
    x, y = names[roles["x"]], names[roles["y"]]
    if "frame" in roles:
        frames = columns[names[roles["frame"]]]
        has_frames_within = ((frames[1:] != frames[:-1]) & (indices[1:] == indices[:-1])).any()
        return (
            {"particle": indices} | columns if has_frames_within and "id" not in roles else columns
        )
    if not are_paths([np.column_stack([part[x], part[y]]) for part in filled[:SAMPLE_ARRAY_COUNT]]):
        return columns | {"frame": indices}
    if len(set(counts)) > 1:  # tracks with unknown starts
        return {}
    return columns | {"particle": indices, "frame": np.tile(np.arange(counts[0]), len(parts))}


@lru_cache(64)  # every element of a struct array has the same fields
def _assign_roles(names: tuple[str, ...], options: ReadOptions) -> dict[str, int]:
    try:
        return assign_column_roles(names, options, "")
    except ValueError:  # an unrelated struct lacks the columns that `options` names
        return {}


def _stack_scalars(elements: Sequence[dict[str, Any]], options: ReadOptions) -> Columns:
    """Return the columns of a struct array that has one element per particle."""
    columns: Columns = {}
    for name in elements[0] if elements else ():
        if isinstance(first := elements[0][name], np.ndarray) and first.size > 3:
            continue
        try:
            values = np.array([element.get(name) for element in elements])
        except ValueError:  # unequal lengths
            continue
        if values.dtype.kind in "iuf":
            columns |= _split_field(name, values)
    return columns if {"x", "y"} <= _assign_roles(tuple(columns), options).keys() else {}


def _select_vector_fields(elements: Sequence[Any], options: ReadOptions) -> list[Columns]:
    """Return `elements` if `_flatten_element` would change none of them, and otherwise []."""
    if set(map(type, elements)) != {dict} or len(set(map(tuple, elements))) != 1:
        return []
    field_shapes = []
    for name in elements[0]:
        values = [element[name] for element in elements]
        if set(map(type, values)) != {np.ndarray} or any(
            dtype.kind not in "iuf" for dtype in {value.dtype for value in values}
        ):
            return []
        field_shapes.append([value.shape for value in values])
    is_flat = (
        "x" in _assign_roles(tuple(elements[0]), options)
        and field_shapes.count(field_shapes[0]) == len(field_shapes)
        and all(len(shape) == 1 and shape[0] > 3 for shape in set(field_shapes[0]))
    )
    return list(elements) if is_flat else []


def _split_field(name: str, values: AnyArray) -> Columns:
    if values.ndim == 1:
        return {name: values}
    if values.shape[1:] not in ((2,), (3,)) or not POSITION_TOKENS & set(tokenize_header(name)):
        return {}
    # regionprops' names mark image coordinates.
    names = ("Centroid_1", "Centroid_2") if name == "Centroid" else "xyz"
    return dict(zip(names, values.T, strict=False))


def _flatten_element(element: object, options: ReadOptions) -> Columns:
    """Return the rows of one frame or track, repeating its scalar fields."""
    if isinstance(element, list):
        return flatten_structs(element, options)
    if not isinstance(element, dict):
        return {}
    columns: Columns = {}
    for name, value in element.items():
        if isinstance(value, list):
            columns |= flatten_structs(value, options)
        elif (array := np.asarray(value)).dtype.kind not in "iuf":
            continue
        elif array.ndim == 1 and len(array) > 3:
            columns[name] = array
        else:
            tokens = set(tokenize_header(name))
            is_point = (
                array.shape in ((2,), (3,)) and POSITION_TOKENS & tokens and not {"x", "y"} & tokens
            )
            columns |= _split_field(name, array[None] if is_point or not array.ndim else array)
    names = list(columns)
    if "x" not in (roles := _assign_roles(tuple(names), options)) or not (
        row_count := len(columns[names[roles["x"]]])
    ):
        return {}
    return {
        name: values if len(values) == row_count else values.repeat(row_count)
        for name, values in columns.items()
        if len(values) in (1, row_count)
    }
