"""The box among the variables of a container."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.core.box import Box
from quasi2d.core.frames import Frame
from quasi2d.formats.checks.boxes import build_aligned_box, compute_box_span, is_plausible_box
from quasi2d.formats.indexed import IndexedTrajectory, add_read_note, add_read_warning, assign_boxes
from quasi2d.formats.limits import MAX_LENGTH

_BOX_PATTERN = re.compile(
    r"(?i)(?:^|\.)(?:(?:sim|simulation|periodic)?_?box(?:es)?[_.]?"
    r"(?:size|l|lengths?|dims?|dimensions|bounds|vectors|matrix|edges(?:\.value)?)?"
    r"|(?:unit_?)?cell|l_?box|l|l_?x)$"
)
_MIN_SPAN = 0.5


def is_box_name(name: str) -> bool:
    """Return whether a variable is named like a box."""
    return _BOX_PATTERN.search(name) is not None


def apply_box_variable(
    trajectory: IndexedTrajectory, arrays: Mapping[str, AnyArray]
) -> IndexedTrajectory:
    """Assign the box that one of `arrays` states, or warn that it does not fit the particles."""
    numeric = {
        key: array for key, array in arrays.items() if array.dtype.kind in "iufb" and array.size
    }
    keys = sorted(filter(is_box_name, numeric), key=lambda key: "box" not in key.lower())
    if not keys or not trajectory.particle_counts.any():
        return trajectory
    frame = trajectory.load_frame(first_index := int(np.argmax(trajectory.particle_counts > 0)))
    flags = next(
        (
            array
            for key, array in numeric.items()
            if key.rpartition(".")[2].lower() in ("pbc", "periodic")
        ),
        np.ones(1),
    )
    periodic = (bool(flags.flat[0]), bool(flags.flat[min(1, flags.size - 1)]))
    for key in keys:
        values = np.asarray(numeric[key], float)
        if key.lower().endswith(("lx", "l_x")):
            y_values = numeric.get(key[:-1] + chr(ord(key[-1]) + 1), values)
            values = np.stack(
                [values, y_values if y_values.shape == values.shape else values], axis=-1
            )
        variants = [np.broadcast_to(values, (len(trajectory), *values.shape))]
        if values.shape[:1] == (len(trajectory),):  # a box per frame
            variants.insert(0 if values.ndim > 1 else 1, values)
        for series in variants:
            for convention, box in enumerate(_iter_boxes(series[first_index], frame)):
                # A short name such as L can be any other length.
                if (
                    box
                    and is_plausible_box(frame, box)
                    and ("box" in key.lower() or compute_box_span(frame, box).min() > _MIN_SPAN)
                ):
                    return _assign_box_series(
                        trajectory, key, series, convention, replace(box, periodic=periodic)
                    )
    return add_read_warning(
        trajectory, "box", f"variable {keys[0]} does not fit the particles and is not used"
    )


def _assign_box_series(
    trajectory: IndexedTrajectory, key: str, series: Floats, convention: int, first_box: Box
) -> IndexedTrajectory:
    is_constant = not series.strides[0] or bool((series == series[0]).all())

    def get_box(index: int) -> Box:
        if is_constant:
            return first_box
        box = list(_iter_boxes(series[index], trajectory.load_frame(index)))[convention]
        return replace(box or first_box, periodic=first_box.periodic)

    return add_read_note(assign_boxes(trajectory, get_box), "box", f"variable {key}")


def _iter_boxes(values: Floats, frame: Frame) -> Iterator[Box | None]:
    """Yield the box under each convention for the shape of `values`, or None if it is invalid."""

    def from_sides(lx: float, ly: float, tilt: float = 0.0, *, is_valid: bool = True) -> Box | None:
        is_valid = is_valid and all(1 / MAX_LENGTH < side < MAX_LENGTH for side in (lx, ly))
        return (
            build_aligned_box(frame, lx, ly, tilt) if is_valid and abs(tilt) < MAX_LENGTH else None
        )

    def from_bounds(x_min: float, x_max: float, y_min: float, y_max: float) -> Box | None:
        box = from_sides(x_max - x_min, y_max - y_min)
        return box and replace(box, origin=(x_min, y_min))

    flat = values.ravel()[:9].tolist()
    if values.shape in ((2, 2), (3, 3)):  # cell vectors as rows, or as columns
        (lx, upper), (lower, ly) = values[:2, :2].tolist()
        yield from_sides(lx, ly, upper + lower, is_valid=not (upper and lower))
    if values.shape == (6,):
        lx, ly, _, xy, xz, gamma = flat
        yield from_sides(lx, ly, is_valid=xy == xz == gamma == 90)  # lengths and angles
        yield from_sides(lx, ly, xy * ly, is_valid=max(map(abs, flat[3:])) <= 2)  # HOOMD
    if values.shape in ((4,), (6,), (2, 2), (3, 2)):
        yield from_bounds(*flat[:4])
    if values.shape in ((4,), (6,), (2, 2), (2, 3)):  # two corners
        half = values.size // 2
        yield from_bounds(flat[0], flat[half], flat[1], flat[half + 1])
    if values.shape in ((), (1,), (2,), (3,)):
        yield from_sides(flat[0], flat[min(1, values.size - 1)])
