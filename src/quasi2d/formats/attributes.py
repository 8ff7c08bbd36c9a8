"""The per-particle attributes besides positions: identities, velocities, types and diameters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame

_MAX_RELATIVE_DISPLACEMENT = 0.3
"""Of particles with equal identities, relative to that of randomly paired particles."""
_SAMPLE_PARTICLE_COUNT = 500


def build_attributes(columns: Mapping[str, Floats]) -> dict[str, Any]:
    """Return the optional fields of `Frame` that `columns`, keyed by role, provide."""
    attributes: dict[str, AnyArray] = {}
    if "id" in columns:
        attributes["ids"] = _convert_ids(columns["id"])
    if "vx" in columns and "vy" in columns:
        components = [columns[role] for role in ("vx", "vy", "vz") if role in columns]
        attributes["velocities"] = np.column_stack(components)
    if "ix" in columns and "iy" in columns:
        images = np.column_stack([columns["ix"], columns["iy"]])
        if (np.abs(images) < 2**53).all():
            attributes["images"] = images.astype(np.int64)
    for role, factor in (("radius", 2.0), ("diameter", 1.0)):
        if role in columns and 0 < np.fmax.reduce(columns[role], initial=0) < 1e300:
            attributes["diameters"] = factor * columns[role]
    return attributes


def _convert_ids(values: AnyArray) -> Ints:
    """Return integer identities. Missing and negative ones, of unlinked particles, are unique."""
    if len(values) and values.min() >= 0 and values.max() < 2**63:
        return values.astype(np.int64, copy=False)
    is_valid = (values >= 0) & (values < 2**63)
    return np.where(is_valid, values, -1 - np.arange(len(values))).astype(np.int64)


def has_unique_ids(frame: Frame) -> bool:
    """Return whether `frame` has identities, none of which occurs twice."""
    if frame.ids is None:
        return False
    ids = np.sort(frame.ids)
    return not (ids[1:] == ids[:-1]).any()


def unlink_repeated_ids(ids: Ints) -> Ints:
    """Return `ids` with a unique negative value wherever one occurs twice, as in a split track."""
    if (ids[1:] > ids[:-1]).all():
        return ids
    ordered = np.sort(ids)
    if not len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        return ids
    return np.where(np.isin(ids, repeated) | (ids < 0), -1 - np.arange(len(ids)), ids)


def are_ids_persistent(first: Frame, second: Frame) -> bool:
    """Return whether equal identities in consecutive frames denote the same particle.

    They do if those particles are much closer than random pairs, along both axes. One axis is not
    enough, because detections that are numbered in raster order are close in y.
    """
    if first.ids is None or second.ids is None or not (len(first) and len(second)):
        return False
    first_rows = np.arange(0, len(first), 1 + len(first) // _SAMPLE_PARTICLE_COUNT)
    order = np.argsort(second.ids)
    matches = np.searchsorted(second.ids, first.ids[first_rows], sorter=order)
    second_rows = order[np.minimum(matches, len(second) - 1)]
    is_matched = (first.ids[first_rows] == second.ids[second_rows]) & (second.ids[second_rows] >= 0)
    before, after = first.positions[first_rows], second.positions[second_rows]
    box = first.box
    # Images of zero may be placeholders.
    if box and first.images is not None and second.images is not None and second.images.any():
        before = before + first.images[first_rows] @ box.vectors
        after, box = after + second.images[second_rows] @ box.vectors, None
    is_matched &= (np.abs(before) < 1e150).all(axis=1) & (np.abs(after) < 1e150).all(axis=1)
    if not is_matched.any():
        return False
    before, after = before[is_matched], after[is_matched]
    displacements = np.array([after, np.random.default_rng(0).permutation(after)]) - before
    if box is not None:
        displacements = box.to_minimum_image(displacements)
    matched, shuffled = np.abs(displacements).mean(axis=1)
    return bool((matched <= _MAX_RELATIVE_DISPLACEMENT * shuffled).all())


def is_row_order_persistent(load_frame: Callable[[int], Frame], frame_count: int) -> bool:
    """Return whether rows are identities in the first, middle and last pair of frames."""
    for index in sorted({0, (frame_count - 1) // 2, frame_count - 2}) if frame_count > 1 else ():
        try:
            pair = load_frame(index), load_frame(index + 1)
        except InputError:  # a damaged frame is reported when it is used
            continue
        if not are_ids_persistent(*map(assign_row_ids, pair)):
            return False
    return True


def assign_row_ids(frame: Frame) -> Frame:
    """Return `frame` with each particle's row as its identity."""
    return replace(frame, ids=np.arange(len(frame)) if frame.rows is None else frame.rows)


def sort_type_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct `names`, with numbers in numerical order."""
    return tuple(sorted(set(names), key=lambda name: (name.isdecimal() * len(name), name)))


def encode_types(codes: AnyArray, names: Sequence[str], type_names: Sequence[str]) -> Ints:
    """Return the index in `type_names` of each `names[code]`, or -1 if it is absent."""
    indices = {name: index for index, name in enumerate(type_names)}
    return np.array([indices.get(name, -1) for name in names], np.int64)[codes]
