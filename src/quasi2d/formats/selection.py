"""Application of `ReadOptions` to a trajectory: frames, types, region, box, scale and rate."""

import logging
import math
from dataclasses import replace
from functools import partial
from typing import Never

import numpy as np

from quasi2d.core.arrays import Ints
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, TrajectoryMetadata
from quasi2d.formats.checks.boxes import build_periodic_box
from quasi2d.formats.checks.layer import orient_layer, require_thin_layer
from quasi2d.formats.checks.superposition import reject_superposition
from quasi2d.formats.description import describe_trajectory
from quasi2d.formats.indexed import (
    IndexedTrajectory,
    are_all_finite,
    find_finite_rows,
    select_particles,
)
from quasi2d.formats.limits import MAX_LENGTH
from quasi2d.formats.messages import format_count, format_names
from quasi2d.formats.options import ReadOptions

logger = logging.getLogger(__name__)

_SAMPLE_FRAME_COUNT = 3


def apply_options(trajectory: IndexedTrajectory, options: ReadOptions) -> IndexedTrajectory:
    """Return a lazy view of the part of `trajectory` that `options` selects, with its metadata.

    The selection is validated on the first, middle, last and largest non-empty frames.
    """
    metadata = trajectory.source
    indices = select_frame_indices(trajectory.frame_numbers, options, metadata.name)
    particle_counts = trajectory.particle_counts[indices]
    if not particle_counts.any():
        raise InputError(f"{metadata.name} has no positions in the selected frames.")
    nonempty_indices = indices[particle_counts > 0]
    offsets = np.linspace(0, len(nonempty_indices) - 1, _SAMPLE_FRAME_COUNT).astype(int)
    sample_indices = sorted(
        {*nonempty_indices[offsets].tolist(), int(indices[particle_counts.argmax()])}
    )
    samples = [trajectory.load_frame(index) for index in sample_indices]
    # quasi2d's own data is confined in z, at any temperature.
    if not (metadata.is_generated or options.is_role_disabled("z")):
        oriented = orient_layer(trajectory, samples[0])
        if oriented is not trajectory:
            trajectory, metadata = oriented, oriented.source
            samples = [trajectory.load_frame(index) for index in sample_indices]
    type_indices = _get_type_indices(metadata, options)
    periodic_box = None
    if options.periodic is not None:
        # Unwrapped coordinates have spread least in the first frame, even if it is not selected.
        first_index = int(np.argmax(trajectory.particle_counts > 0))
        periodic_box = build_periodic_box(
            trajectory.load_frame(first_index), options.periodic, metadata.name
        )
    filter_frame = partial(
        _filter_frame, options=options, periodic_box=periodic_box, type_indices=type_indices
    )
    filtered_samples = [filter_frame(_select_finite(frame)) for frame in samples]
    if options.region and not any(map(len, filtered_samples)):
        _raise_empty_region(samples[0], options, metadata.name)
    if not metadata.is_generated:
        _validate_samples(filtered_samples, trajectory, options)

    def load_frame(index: int) -> Frame:
        frame = trajectory.load_frame(int(indices[index]))
        if (finite_frame := _select_finite(frame)) is not frame:
            dropped = format_count(len(frame) - len(finite_frame), "particle")
            logger.warning("Frame %d: dropped %s with no position.", frame.number, dropped)
        return _scale_frame(filter_frame(finite_frame), options.scale)

    metadata = replace(
        metadata,
        snapshots=metadata.snapshots if options.snapshots is None else options.snapshots,
        ticks_per_second=_compute_ticks_per_second(trajectory, options),
        scale=(metadata.scale[0] * options.scale[0], metadata.scale[1] * options.scale[1]),
        # A factor for y alone corrects the aspect ratio, and leaves the unit.
        length_unit=options.length_unit
        or (metadata.length_unit if options.scale[0] == 1 else None),
    )
    steps = None if trajectory.steps is None else trajectory.steps[indices]
    view = IndexedTrajectory(
        metadata, trajectory.frame_numbers[indices], particle_counts, load_frame, steps
    )
    first_frame = _scale_frame(filtered_samples[0], options.scale)
    view.source = replace(metadata, understood=describe_trajectory(view, first_frame, options))
    return view


def select_frame_indices(frame_numbers: Ints, options: ReadOptions, source_name: str) -> Ints:
    """Return the indices into `frame_numbers` that `options.frames` selects."""
    if not len(frame_numbers):
        raise InputError(f"{source_name} has no frames. Check that the file is complete.")
    start, stop, stride = options.get_frame_range()
    in_range = np.flatnonzero(
        (frame_numbers >= (-math.inf if start is None else start))
        & (frame_numbers < (math.inf if stop is None else stop))
    )
    if not len(in_range):
        raise InputError(
            f"frames {options.frames} selects nothing: the frame numbers of {source_name} "
            f"range from {frame_numbers[0]} to {frame_numbers[-1]}.",
            "frames",
        )
    offsets = frame_numbers[in_range] - frame_numbers[in_range[0]]
    return np.extract(offsets % min(stride, 2**62) == 0, in_range)


def _select_finite(frame: Frame) -> Frame:
    if are_all_finite(frame.positions):
        return frame
    return select_particles(frame, find_finite_rows(frame.positions))


def _filter_frame(
    frame: Frame, options: ReadOptions, periodic_box: Box | None, type_indices: list[int]
) -> Frame:
    """Return `frame` with every option applied except `scale`."""
    if periodic_box is not None:
        frame = replace(frame, box=periodic_box)
    if frame.z is not None and options.is_role_disabled("z"):
        frame = replace(frame, z=None)
    if frame.types is not None and options.types is not None:
        frame = select_particles(frame, np.isin(frame.types, type_indices))
    elif frame.types is not None and frame.types.min(initial=0) < 0:  # not in type_names
        frame = replace(frame, types=None)
    if options.region is not None:
        x_min, x_max, y_min, y_max = options.region
        positions = frame.positions if frame.box is None else frame.box.wrap(frame.positions)
        x, y = positions.T
        is_inside = (x_min <= x) & (x <= x_max) & (y_min <= y) & (y <= y_max)
        frame = select_particles(
            replace(frame, positions=positions, box=None, images=None), is_inside
        )
    return frame


def _scale_frame(frame: Frame, scale: tuple[float, float]) -> Frame:
    x_scale, y_scale = scale
    if x_scale == y_scale == 1:
        return frame
    if (box := frame.box) is not None:
        origin = (box.origin[0] * x_scale, box.origin[1] * y_scale)
        box = Box(box.lx * x_scale, box.ly * y_scale, box.tilt * x_scale, origin, box.periodic)
    if (velocities := frame.velocities) is not None:
        velocities = velocities * (x_scale, y_scale, x_scale)[: velocities.shape[1]]
    return replace(
        frame,
        positions=frame.positions * (x_scale, y_scale),
        z=None if frame.z is None else frame.z * x_scale,
        box=box,
        velocities=velocities,
        diameters=None if frame.diameters is None else frame.diameters * x_scale,
    )


def _get_type_indices(metadata: TrajectoryMetadata, options: ReadOptions) -> list[int]:
    """Return the index in `metadata.type_names` of each name in `options.types`."""
    names, available = options.get_type_names(), metadata.type_names
    if names and not available:
        raise InputError(
            f"{metadata.name} has no particle types. Omit `types`, or for a table add type=NAME "
            "to `columns`."
        )
    if missing := [name for name in names if name not in available]:
        raise InputError(
            f"{metadata.name} has no type {missing[0]!r}. "
            f"Choose `types` from {format_names(sorted(available))}."
        )
    return [index for index, name in enumerate(available) if name in names]


def _validate_samples(
    samples: list[Frame], trajectory: IndexedTrajectory, options: ReadOptions
) -> None:
    """Raise `InputError` if `samples` are not single quasi-2D frames of a usable extent."""
    source_name = trajectory.source.name
    for frame in samples:
        require_thin_layer(frame, source_name)
    if len(first := samples[0]) > 1:
        extent = float(first.positions.max()) - float(first.positions.min())
        if extent and not 1 / MAX_LENGTH <= extent * options.scale[0] <= MAX_LENGTH:
            raise InputError(
                f"{source_name}, frame {first.number}: the coordinates span "
                f"{extent * options.scale[0]:.3g}; expected {1 / MAX_LENGTH:g} to {MAX_LENGTH:g}. "
                "Remove placeholder values, or change the unit with `scale`."
            )
    if not options.accepts_overlap():
        # A frame that was written twice is the largest.
        for frame in dict.fromkeys([first, max(samples, key=len)]):
            reject_superposition(frame, source_name, is_only_frame=len(trajectory) == 1)


def _raise_empty_region(frame: Frame, options: ReadOptions, source_name: str) -> Never:
    x_min, y_min = np.fmin.reduce(frame.positions)
    x_max, y_max = np.fmax.reduce(frame.positions)
    raise InputError(
        f"region {options.region} contains no particle of {source_name}, whose x ranges from "
        f"{x_min:g} to {x_max:g} and y from {y_min:g} to {y_max:g}. "
        "Specify XMIN XMAX YMIN YMAX in that unit.",
        "region",
    )


def _compute_ticks_per_second(trajectory: IndexedTrajectory, options: ReadOptions) -> float | None:
    """Return the rate of `Frame.clock` that `options.fps` implies, or the stored rate."""
    if options.fps is None:
        return trajectory.source.ticks_per_second
    frames = [trajectory.load_frame(index) for index in range(min(len(trajectory), 5))]
    if len(frames) < 2 or frames[0].step is None:
        return options.fps
    # The median, because the first interval of a dump is often shorter than the rest.
    return options.fps * float(np.median(np.diff([frame.clock for frame in frames])))
