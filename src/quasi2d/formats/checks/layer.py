"""Identification of the thin axis of a 3D system."""

import math
from dataclasses import replace

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame
from quasi2d.formats.checks.spacing import select_bounded
from quasi2d.formats.indexed import IndexedTrajectory, add_read_note, project_cell

MAX_THICKNESS = 3.0
"""Largest extent in z that counts as quasi-2D, in mean particle spacings."""

_MIN_ASPECT_RATIO = 3.0
_SAMPLE_PARTICLE_COUNT = 2000


def _measure_extents(frame: Frame) -> Floats | None:
    """Return the extent of the central 96% along x, y and z, or None without heights."""
    if frame.z is None:
        return None
    rows = np.arange(len(frame))
    if len(rows) > _SAMPLE_PARTICLE_COUNT:  # a stride could alias with a lattice
        rows = np.random.default_rng(0).integers(len(rows), size=_SAMPLE_PARTICLE_COUNT)
    points = select_bounded(np.column_stack([frame.positions[rows], frame.z[rows]]))
    if len(points) < 3:
        return None
    points.sort(axis=0)
    return np.asarray(points[-1 - len(points) // 50] - points[len(points) // 50])


def require_thin_layer(frame: Frame, source_name: str) -> None:
    """Raise `InputError` if the projection of `frame` would superimpose many layers."""
    if (extents := _measure_extents(frame)) is None:
        return
    width, length, thickness = extents.tolist()
    spacing = math.cbrt(width * length * thickness / len(frame))
    if thickness > MAX_THICKNESS * spacing and max(width, length) > 0:
        raise InputError(
            f"{source_name} is not quasi-2D: frame {frame.number} spans {thickness:.3g} in z and "
            f"{width:.3g} × {length:.3g} in x and y, more than {MAX_THICKNESS:g} particle spacings "
            "deep. Extract one layer, or add z=none to `columns` if z is not a height."
        )


def orient_layer(trajectory: IndexedTrajectory, sample: Frame) -> IndexedTrajectory:
    """Return `trajectory` with its axes permuted so that z is the thin axis of `sample`."""
    if (extents := _measure_extents(sample)) is None:
        return trajectory
    thin_axis = int(extents.argmin())
    if thin_axis == 2 or _MIN_ASPECT_RATIO * extents[thin_axis] >= np.median(extents):
        return trajectory
    axes = [1 - thin_axis, 2, thin_axis]

    def load_frame(index: int) -> Frame:
        frame = trajectory.load_frame(index)
        z = np.zeros(len(frame)) if frame.z is None else frame.z
        points = np.column_stack([frame.positions, z])[:, axes]
        box, velocities = None, frame.velocities
        if (cell := trajectory.load_cell(index)) is not None:
            edges = cell.edges[[*axes, 3]][:, axes]
            periodic = (cell.periodic[axes[0]], cell.periodic[2])
            box = project_cell(edges, periodic, f"{trajectory.source.name}, frame {frame.number}")
        return replace(
            frame,
            positions=np.ascontiguousarray(points[:, :2]),
            z=points[:, 2].copy(),
            box=box,
            images=None,
            velocities=None
            if velocities is None or velocities.shape[1] < 3
            else velocities[:, axes],
        )

    note = f"{'xy'[axes[0]]}–z, analyzed as x–y, because {'xy'[thin_axis]} is the thin axis"
    return add_read_note(replace(trajectory, load_frame=load_frame), "plane", note)
