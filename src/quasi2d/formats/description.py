"""The entries of `TrajectoryMetadata.understood` that apply to every format."""

import numpy as np

from quasi2d.core.box import Box
from quasi2d.core.frames import Frame
from quasi2d.formats.indexed import IndexedTrajectory
from quasi2d.formats.messages import format_count, format_names
from quasi2d.formats.options import ReadOptions

_BOUNDARY_NAMES = {
    (True, True): "periodic",
    (True, False): "periodic in x only",
    (False, True): "periodic in y only",
    (False, False): "walls",
}


def describe_trajectory(
    trajectory: IndexedTrajectory, first_frame: Frame, options: ReadOptions
) -> dict[str, str]:
    """Return the reader's entries merged with the common ones, in display order."""
    metadata = trajectory.source
    reader_entries = dict(metadata.understood)
    leading = {key: text for key, text in reader_entries.items() if key in ("format", "columns")}
    common = {
        "frames": _describe_frames(trajectory),
        "particles": _describe_particles(trajectory, first_frame, options),
        "boundary": _describe_boundary(first_frame.box),
    }
    # The first `common` fixes the order of the keys, and the second their values.
    entries = {"format": metadata.format} | leading | common | reader_entries | common
    if options.types is not None:
        entries["types"] = f"only {', '.join(options.get_type_names())}"
    elif len(metadata.type_names) > 1:
        entries["types"] = format_names(metadata.type_names)
    if metadata.length_unit is not None:
        entries["length unit"] = metadata.length_unit
    if options.region is not None:
        entries["region"] = "x from {:g} to {:g}, y from {:g} to {:g}".format(*options.region)
    if metadata.scale != (1, 1):
        entries["scale"] = "x times {:g}, y times {:g}".format(*metadata.scale)
    if options.fps is not None and metadata.ticks_per_second and len(trajectory) > 1:
        interval = (trajectory[1].clock - trajectory[0].clock) / metadata.ticks_per_second
        entries["frame rate"] = (
            f"{options.fps:g} per second; the first two are {interval:g} s apart"
        )
    return entries


def _describe_frames(trajectory: IndexedTrajectory) -> str:
    numbers = trajectory.frame_numbers
    if len(numbers) == 1:
        return "1"
    if trajectory.source.snapshots:
        return f"{len(numbers):,} unrelated snapshots"
    text = f"{len(numbers):,}, numbered {numbers[0]} to {numbers[-1]}"
    strides = np.diff(numbers)
    if (min_stride := strides.min()) > 1:
        text += f" in strides of {min_stride}"
    gap_count = int((strides > min_stride).sum())
    if (steps := trajectory.steps) is not None:
        intervals = np.diff(steps)
        gap_count = int((intervals >= 1.5 * np.sort(intervals)[(len(intervals) - 1) // 2]).sum())
    if gap_count:
        text += f", with {format_count(gap_count, 'gap')}"
    return text


def _describe_particles(
    trajectory: IndexedTrajectory, first_frame: Frame, options: ReadOptions
) -> str:
    if options.types is not None or options.region is not None:
        return f"{len(first_frame):,} kept in frame {first_frame.number}"
    min_count, max_count = trajectory.particle_counts.min(), trajectory.particle_counts.max()
    if min_count == max_count:
        return f"{max_count:,} per frame"
    return f"{min_count:,} to {max_count:,} per frame"


def _describe_boundary(box: Box | None) -> str:
    if box is None:
        return "open"
    tilt = f", tilted by {box.tilt:g}" if box.tilt else ""
    return f"{_BOUNDARY_NAMES[box.periodic]}, {box.lx:g} × {box.ly:g}{tilt}"
