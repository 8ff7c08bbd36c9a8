"""A GSD copy of the positions with per-particle results, for visualization in OVITO."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.core.box import Box
from quasi2d.core.frames import Frame, TrajectoryMetadata
from quasi2d.formats.writers.gsd import append_frame, open_gsd
from quasi2d.runtime.paths import PathLike

_EXTENT_FACTOR = 2.02
"""Side of a bounding box per largest absolute coordinate: twice it, with a 1% margin."""


@contextmanager
def open_annotated_gsd(
    path: PathLike, metadata: TrajectoryMetadata
) -> Iterator[Callable[[Frame, Mapping[str, AnyArray]], None]]:
    """Create `path` and yield a function that appends a frame with per-particle annotations.

    GSD centers every box on the origin, so positions are translated. Adding the logged `shift_x`
    and `shift_y` restores them.
    """
    center: Floats | None = None
    clock_offset: int | None = None

    def append_annotated_frame(frame: Frame, annotations: Mapping[str, AnyArray]) -> None:
        nonlocal center, clock_offset
        if clock_offset is None:
            clock_offset = min(frame.clock, 0)  # GSD steps are unsigned
        if (box := frame.box) is None:
            if center is None and len(frame):  # fixed once, so that playback is stable
                center = np.percentile(frame.positions, [1, 99], axis=0).mean(axis=0)
            shift = np.zeros(2) if center is None else center
            positions = frame.positions - shift
            box = _build_bounding_box(positions)
        else:
            shift = np.add(box.origin, [(box.lx + box.tilt) / 2, box.ly / 2])
            positions = box.wrap(frame.positions) - shift
        z, box_height = _compute_centered_heights(frame, metadata)
        diameter = _estimate_display_diameter(positions, metadata)
        if diameter != 1:
            file.write_chunk("particles/diameter", np.full(len(frame), diameter, np.float32))
        centered_frame = replace(
            frame,
            positions=positions,
            step=frame.clock - clock_offset,
            box=box,
            z=z,
            log={**frame.log, "frame": frame.number, "shift_x": shift[0], "shift_y": shift[1]},
            labels={
                name: values.astype(np.float32 if values.dtype.kind == "f" else np.int32)
                for name, values in {**frame.labels, **annotations}.items()
                if values.dtype.kind in "biuf"
            },
        )
        append_frame(file, centered_frame, metadata, box_height, is_open=frame.box is None)

    with open_gsd(path, "x") as file:
        yield append_annotated_frame


def _build_bounding_box(positions: Floats) -> Box:
    lx, ly = (_EXTENT_FACTOR * np.abs(positions).max(axis=0, initial=0)).tolist()
    return Box(lx or ly or 1.0, ly or lx or 1.0, periodic=(False, False))


def _compute_centered_heights(
    frame: Frame, metadata: TrajectoryMetadata
) -> tuple[Floats | None, float]:
    """Return z centered on 0, and the height of a box that contains it."""
    if frame.z is None or not (has_z := np.isfinite(frame.z)).any():
        return None, 0.0
    z = np.where(has_z, frame.z, np.median(frame.z[has_z]))
    if not metadata.is_generated:
        z -= (z.min() + z.max()) / 2
    return z, _EXTENT_FACTOR * float(np.abs(z).max())


def _estimate_display_diameter(positions: Floats, metadata: TrajectoryMetadata) -> float:
    """Return 0.8 of the mean spacing; a viewer's default of 1 is too small in pixel units."""
    if len(positions) < 2 or (metadata.is_generated and metadata.scale == (1, 1)):
        return 1.0
    width, length = np.diff(np.percentile(positions, [5, 95], axis=0), axis=0)[0] / 0.9
    return 0.8 * math.sqrt(width * length / len(positions)) or 1.0
