"""Recording of a run as a GSD file that can be resumed after an interruption at any point."""

import errno
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from quasi2d.core.errors import InputError, Quasi2DError
from quasi2d.formats.gsd_schema import PLANNED_FRAMES_CHUNK, read_planned_frame_count
from quasi2d.formats.writers.gsd import append_frame, build_particle_chunks, open_gsd
from quasi2d.runtime.atomic import remove_temporary_files, replace_file_atomically
from quasi2d.runtime.inputs import identify_files
from quasi2d.runtime.locks import lock_output
from quasi2d.runtime.output import get_lock_name, remove_outputs, reserve_output
from quasi2d.runtime.ownership import OutputSpec
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
from quasi2d.simulate.model.parameters import require_gamma
from quasi2d.simulate.model.settings import (
    DEFAULT_SCHEDULE,
    Schedule,
    VibratedBox,
    resolve_parameters,
)
from quasi2d.simulate.model.state import State
from quasi2d.simulate.recording.checkpoint import (
    compute_frame_checksum,
    get_checkpoint_path,
    load_checkpoint,
    require_same_settings,
    save_checkpoint,
)
from quasi2d.simulate.recording.run_files import (
    estimate_trajectory_bytes,
    find_run_files,
    require_disk_space,
)
from quasi2d.simulate.simulation import Simulation

CHECKPOINT_INTERVAL_SECONDS = 20.0
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def record(
    path: PathLike,
    box: VibratedBox,
    schedule: Schedule = DEFAULT_SCHEDULE,
    *,
    ramp: Sequence[float] = (),
    start: State | PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> Simulation:
    """Simulate `box`, and write its frames to a GSD file with a checkpoint beside it.

    Parameters
    ----------
    path
        The GSD file.
    box
        The apparatus, the acceleration and the seed.
    schedule
        The warm-up, the frame count and the frame interval.
    ramp
        Values that Γ passes through after the warm-up, linearly and in equal times.
    start
        The initial state, or the path of a recorded run whose final state to use.
    resume
        Continue the run at `path`, if it exists. A larger `schedule.frames` extends a run that
        has no ramp.
    overwrite
        Replace the run at `path`.
    progress
        Called after each cycle with the number of completed cycles and the total.

    Returns
    -------
    Simulation
        The simulation after its last cycle.

    Raises
    ------
    InputError
        If `path` exists and neither `resume` nor `overwrite` is set, or the run to resume is
        damaged or has other settings; if `path` is `start` or is not a file of quasi2d's; or if the
        run would not fit on the disk.
    Quasi2DError
        If the disk is full, or on inelastic collapse.
    """
    path, ramp = as_path(path), np.atleast_1d(np.array(ramp, dtype=object)).tolist()
    checkpoint_path = get_checkpoint_path(path)
    for gamma in ramp:
        require_gamma(gamma, "ramp")
    if resume and overwrite:
        raise InputError(
            "`resume=True` keeps a run and `overwrite=True` discards it. Pass only one."
        )
    if path.is_dir() or checkpoint_path == path:
        raise InputError(f"{path} cannot hold a trajectory. Give a file name such as run.gsd.")
    existing_paths = [file for file in (path, checkpoint_path) if file.exists()]
    if existing_paths and not (resume or overwrite):
        raise InputError(
            f"{existing_paths[0]} exists. Pass `resume=True` or `overwrite=True`, "
            "or choose another path."
        )
    resume = resume and bool(existing_paths)
    schedule = schedule.resolve(box)
    required_bytes = estimate_trajectory_bytes(resolve_parameters(box), schedule)
    require_disk_space(path, schedule.frames, required_bytes)
    simulation = Simulation(box, None if resume else start)
    protocol = {**asdict(schedule), "ramp": [float(gamma) for gamma in ramp]}
    protocol["start"] = (
        None if start is None else "a state" if isinstance(start, State) else Path(start).name
    )
    try:
        with lock_output(path.with_name(get_lock_name(path)), label=path):
            remove_temporary_files(path)
            remove_temporary_files(checkpoint_path)
            if resume:
                _restore_simulation(path, simulation, protocol)
            else:
                _remove_run(path, start, overwrite=overwrite)
                save_checkpoint(path, simulation.create_checkpoint(protocol))
            with _open_for_append(path, schedule, simulation.cycle) as file:
                _record_frames(file, simulation, schedule, protocol, progress)
    except OSError as error:
        if error.errno not in DISK_FULL_ERRNOS:
            raise
        raise Quasi2DError(
            f"There is no space left for {path} ({error.strerror}). The frames written so far are "
            "intact: free some space, and repeat with `resume=True`."
        ) from None
    return simulation


def _remove_run(path: Path, start: State | PathLike | None, *, overwrite: bool) -> None:
    """Remove the earlier run at `path`, or raise `InputError` if it may not be replaced."""
    start_paths = (
        () if start is None or isinstance(start, State) else (start, get_checkpoint_path(start))
    )
    with reserve_output(
        path.parent,
        OutputSpec(path.name, (get_checkpoint_path(path).name,), find_run_files),
        overwrite=overwrite,
        inputs=identify_files(*start_paths),
        lock_name=get_lock_name(path),
    ) as replaced_files:
        remove_outputs(replaced_files)


def _restore_simulation(path: Path, simulation: Simulation, protocol: dict[str, Any]) -> None:
    """Restore `simulation` from the checkpoint of `path`, whose settings must match."""
    checkpoint = load_checkpoint(path)
    stored = {**asdict(checkpoint.parameters), **checkpoint.protocol}
    requested = {**asdict(simulation.parameters), **protocol}
    # A ramp's rate depends on the frame count, so only a run at constant Γ can be extended.
    if not protocol["ramp"] and requested["frames"] > stored["frames"]:
        del requested["frames"]
    require_same_settings(stored, requested, path)
    simulation.restore(checkpoint)


def _open_for_append(path: Path, schedule: Schedule, cycle: int) -> Any:  # noqa: ANN401
    """Open or create the GSD file, which must hold every frame up to `cycle`."""
    min_frame_count = min(schedule.count_frames(cycle), schedule.frames)
    damage_error = InputError(
        f"{path} is damaged, or lacks frames that precede its checkpoint at cycle {cycle}. "
        "Restore it, or restart with `overwrite=True`."
    )
    if not path.exists():
        if min_frame_count > 0:
            raise damage_error
        with replace_file_atomically(path) as temporary_path:
            open_gsd(temporary_path, "w").close()
    try:
        file = open_gsd(path, "r+")
    except RuntimeError:
        raise damage_error from None
    if file.nframes < min_frame_count:
        file.close()
        raise damage_error
    return file


def _record_frames(
    file: Any,  # noqa: ANN401
    simulation: Simulation,
    schedule: Schedule,
    protocol: dict[str, Any],
    progress: ProgressCallback,
) -> None:
    """Run to the end of `schedule`, and append the frames that `file` does not hold yet."""
    ramp_gammas = [simulation.parameters.gamma, *protocol["ramp"]]
    ramp_cycles = np.linspace(schedule.warmup, schedule.cycles, len(ramp_gammas))
    metadata = replace(
        simulation.describe_frames(schedule),
        gamma=None if protocol["ramp"] else simulation.gamma,
        parameters={**simulation.source.parameters, **protocol},
    )
    is_count_stored = read_planned_frame_count(file) in (None, schedule.frames)
    checkpoint_deadline = time.monotonic() + CHECKPOINT_INTERVAL_SECONDS
    for cycle in range(simulation.cycle + 1, schedule.cycles + 1):
        simulation.gamma = float(np.interp(cycle, ramp_cycles, ramp_gammas))
        first_number, end_number = schedule.count_frames(cycle - 1), schedule.count_frames(cycle)
        frames = []
        if file.nframes < end_number:
            frames = simulation.sample_cycle(schedule, first_number)
        else:
            simulation.run_cycle()
        for frame in frames[file.nframes - first_number : schedule.frames - first_number]:
            if not is_count_stored:  # the run is being extended
                file.write_chunk(PLANNED_FRAMES_CHUNK, np.array([schedule.frames], np.uint64))
                is_count_stored = True
            chunks = build_particle_chunks(file, frame, metadata, simulation.spheres.masses)
            append_frame(file, frame, metadata, simulation.parameters.height, extra_chunks=chunks)
        is_due = cycle == schedule.checkpoint_cycle or time.monotonic() > checkpoint_deadline
        if is_due and cycle <= schedule.checkpoint_cycle:
            checksums = [(i, compute_frame_checksum(file, i)) for i in range(file.nframes)[-1:]]
            checkpoint = replace(simulation.create_checkpoint(protocol), frame_checksums=checksums)
            save_checkpoint(file.name, checkpoint)
            simulation.check_guarded_fraction()
            checkpoint_deadline = time.monotonic() + CHECKPOINT_INTERVAL_SECONDS
        progress(cycle, schedule.cycles)
