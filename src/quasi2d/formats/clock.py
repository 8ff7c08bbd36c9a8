"""Ordering of frames by the steps or times that a source records."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from quasi2d.core.frames import Frame
from quasi2d.formats.indexed import IndexedTrajectory, add_read_note, add_read_warning
from quasi2d.formats.messages import format_count, format_names
from quasi2d.formats.numbering import infer_numbers_from_times
from quasi2d.formats.options import ReadOptions


def apply_clock(
    trajectory: IndexedTrajectory,
    times: Sequence[float | None],
    options: ReadOptions,
    *,
    keep_numbers: bool = False,
) -> IndexedTrajectory:
    """Return the frames in order of `times`, with `Frame.step` set and every change noted.

    Where the clock goes back, the run was restarted, and the later frames replace those from that
    time on. The frames are numbered from 0 unless `keep_numbers` is set.
    """
    known_times = [time for time in times if time is not None and abs(time) < 2**62]
    indices, steps = list(range(len(times))), None
    if len(known_times) < len(times) or (len(times) > 1 and len(set(known_times)) == 1):
        if any(known_times):
            problem = "equal in all frames" if len(known_times) == len(times) else "incomplete"
            trajectory = add_read_note(trajectory, "steps", f"{problem}; the file order is used")
    elif all(earlier < later for earlier, later in pairwise(known_times)):
        trajectory, steps = _convert_to_steps(trajectory, known_times)
    elif options.snapshots or (options.snapshots is None and trajectory.source.snapshots):
        trajectory = add_read_note(trajectory, "steps", "not increasing; the file order is used")
    else:
        indices, note = _resolve_order(known_times)
        trajectory = add_read_warning(trajectory, "steps", note)
        trajectory, steps = _convert_to_steps(trajectory, [known_times[i] for i in indices])
    numbers = trajectory.frame_numbers[indices]
    if not keep_numbers or (np.diff(numbers) < 0).any():
        numbers, old_numbers = np.arange(len(indices)), numbers.tolist()
        if names := trajectory.source.frame_names:
            frame_names = dict(enumerate(names[number] for number in old_numbers))
            trajectory = replace(
                trajectory, source=replace(trajectory.source, frame_names=frame_names)
            )

    def load_frame(index: int) -> Frame:
        frame = trajectory.load_frame(indices[index])
        number, step = int(numbers[index]), None if steps is None else steps[index]
        if (frame.number, frame.step) == (number, step):
            return frame
        return replace(frame, number=number, step=step)

    return IndexedTrajectory(
        trajectory.source,
        numbers,
        trajectory.particle_counts[indices],
        load_frame,
        steps=None if steps is None else np.array(steps, np.int64),
        load_cell=lambda index: trajectory.load_cell(indices[index]),
    )


def _resolve_order(times: list[float]) -> tuple[list[int], str]:
    """Return the indices of the frames to keep, in time order, and a description."""
    intervals = np.diff(np.sort(times))
    if intervals.min() > 0.99 * intervals.max():  # such as files concatenated alphabetically
        return np.argsort(times).tolist(), "out of order in the source; the frames were sorted"
    indices: list[int] = []
    restart_times = []
    for index, time in enumerate(times):
        if indices and times[indices[-1]] >= time:
            restart_times.append(f"{time:.15g}")
        while indices and times[indices[-1]] >= time:
            indices.pop()
        indices.append(index)
    return indices, (
        f"repeated from {format_names(restart_times, 5)}, as after a restart; the later copy "
        f"replaces {format_count(len(times) - len(indices), 'earlier frame')}"
    )


def _convert_to_steps(
    trajectory: IndexedTrajectory, times: list[float]
) -> tuple[IndexedTrajectory, list[int]]:
    """Return integer `times` unchanged, and others in units of their usual interval."""
    if all(time == int(time) for time in times):
        return trajectory, [int(time) for time in times]
    steps = infer_numbers_from_times(np.array(times, float)).tolist()
    note = f"{times[0]:g} to {times[-1]:g}, as steps {steps[0]} to {steps[-1]}"
    return add_read_note(trajectory, "times", note), steps
