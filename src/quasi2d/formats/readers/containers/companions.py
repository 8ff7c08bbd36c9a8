"""The variables that accompany positions: frame offsets, attributes and a clock."""

from collections.abc import Mapping

import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.formats.checks.superposition import are_superimposed, cover_same_region, split_groups
from quasi2d.formats.numbering import are_integers
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.tables.columns import assign_column_roles, tokenize_header

_OFFSET_TOKENS = {"offset", "offsets", "start", "starts", "ptr", "indptr", "splits", "boundaries"}
_TRACK_TOKENS = {"track", "tracks", "traj", "trajectory", "trajectories"}
_VELOCITY_TOKENS = {"v", "vel", "velocity", "velocities"}


def find_frame_variable(names: list[str], source_name: str) -> str | None:
    """Return the one of `names` that denotes frames or times, or None."""
    singular = [
        " ".join(token.removesuffix("s") or token for token in tokenize_header(name))
        for name in names
    ]
    for candidates in (names, singular):
        if (
            index := assign_column_roles(candidates, ReadOptions(), source_name).get("frame")
        ) is not None:
            return names[index]
    return None


def expand_frame_offsets(
    vectors: Mapping[str, AnyArray], row_count: int, source_name: str
) -> dict[str, AnyArray]:
    """Return a frame column, if one of `vectors` gives the offsets or the sizes of the frames."""
    for name, vector in vectors.items():
        tokens = set(tokenize_header(name))
        if (counts := _find_group_sizes(vector, row_count, bool(tokens & _OFFSET_TOKENS))) is None:
            continue
        if tokens & _TRACK_TOKENS:
            raise InputError(
                f"{source_name}: variable {name} divides the rows into tracks, and no variable "
                "gives their frames. Add a vector named frame with one entry per row."
            )
        names = [
            key for key, values in vectors.items() if key != name and len(values) == len(counts)
        ]
        key = find_frame_variable(names, source_name)
        header = "frame" if key is None or "frame" in key.lower() else key.removesuffix("s")
        return {header: np.repeat(np.arange(len(counts)) if key is None else vectors[key], counts)}
    return {}


def _find_group_sizes(vector: AnyArray, row_count: int, is_named_offsets: bool) -> AnyArray | None:
    if (
        vector.dtype.kind not in "iuf"
        or not 1 < len(vector) < row_count
        or not are_integers(vector.astype(float))
    ):
        return None
    values = vector.astype(np.int64)
    if values.min() < 0 or values.max() > row_count + 1:
        return None
    if values.sum() == row_count and not is_named_offsets:
        return values
    values -= values[0] == 1  # MATLAB counts from 1
    is_complete = values[0] == 0 and values[-1] == row_count
    if (
        (np.diff(values) < 0).any()
        or values[-1] > row_count
        or not (is_complete or is_named_offsets)
    ):
        return None
    bounds = [0] * int(values[0] > 0) + values.tolist() + [row_count] * int(values[-1] < row_count)
    return np.diff(np.array(bounds))


def is_frame_column(rows: AnyArray) -> bool:
    """Return whether the third column of `rows`, shape (n, 3), labels frames and not heights."""
    rows = np.asarray(rows[:300_000], float)
    if not len(rows) or not are_integers(rows[:, 2]):
        return False
    groups = split_groups(rows[:, :2], np.unique(rows[:, 2], return_inverse=True)[1])
    return are_superimposed(groups) or (len(groups) > 3 and cover_same_region(groups))


def find_attribute_arrays(
    arrays: Mapping[str, AnyArray], positions: AnyArray, source_name: str
) -> dict[str, AnyArray]:
    """Return by role the `arrays` that have a value per row of `positions`, shape (..., 2 or 3)."""
    found: dict[str, AnyArray] = {}
    shape = positions.shape[:-1]
    for name, array in arrays.items():
        if array.dtype.kind not in "iuf":
            continue
        if array.shape == positions.shape and _VELOCITY_TOKENS & set(tokenize_header(name)):
            found |= {
                f"v{axis}": array[..., index] for index, axis in enumerate("xyz"[: array.shape[-1]])
            }
        elif len(shape) == 2 and array.shape in (shape, shape[1:], ()):
            roles = assign_column_roles([name], ReadOptions(), source_name)
            found |= dict.fromkeys(
                roles.keys() & {"radius", "diameter"}, np.broadcast_to(array, shape)
            )
    return found
