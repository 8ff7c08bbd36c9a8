"""One run of a sweep. The runner and its workers communicate through the shared directory."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from quasi2d.analysis.pipeline.analyze import analyze
from quasi2d.analysis.results.directory import SUMMARY_FILE
from quasi2d.analysis.results.grouping import VARIED_KEY
from quasi2d.analysis.results.study import is_drifting
from quasi2d.analysis.results.summary import Summary
from quasi2d.core.errors import Quasi2DError
from quasi2d.core.frames import FrameStream, Trajectory, TrajectoryMetadata
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.reading import read
from quasi2d.runtime.locks import lock_output
from quasi2d.runtime.progress import ProgressCallback
from quasi2d.simulate.model.settings import Schedule, resolve_parameters
from quasi2d.simulate.recording.checkpoint import get_checkpoint_path, load_checkpoint
from quasi2d.simulate.recording.recorder import record
from quasi2d.simulate.recording.run_files import estimate_trajectory_bytes
from quasi2d.simulate.simulation import Simulation
from quasi2d.sweep.plan import ANALYSIS_DIRECTORY, SweepPlan, SweepRun
from quasi2d.sweep.sweep_file import RUNS_DIRECTORY

PROGRESS_INTERVAL_SECONDS = 0.5
LOCK_TIMEOUT_SECONDS = 120
"""How long a job waits for a worker of an earlier sweep to stop."""

ANALYSIS_TIME_FRACTION = 0.02
"""The approximate fraction of a run's time that the analysis takes."""

ANALYSIS_BYTES_PER_PARTICLE = 3
"""Approximate, per frame."""

SAMPLE_BYTES_PER_PARTICLE = 800


@dataclass(frozen=True, slots=True)
class SweepJob:
    """A run and its output directory. The job stops when `sentinel_path` is removed.

    A job repeats `record` and `analyze` until `is_done`. It needs more than one pass only if the
    plan has a `max_warmup`: the trajectory is then extended, and the analyses skip its start. The
    stored files are its only state, so any process can take any step.
    """

    plan: SweepPlan
    run: SweepRun
    directory: Path
    sentinel_path: Path

    @property
    def trajectory_path(self) -> Path:
        return self.directory / "run.gsd"

    @property
    def _progress_path(self) -> Path:
        return self.directory / ".progress"

    def is_done(self) -> bool:
        """Return whether every analysis is stored, and no longer warm-up is due."""
        return not self._find_pending_analyses()[1]

    def get_recording_schedule(self) -> Schedule:
        """Return the schedule that the trajectory must complete before `analyze`."""
        return self.run.extend_schedule(self._find_pending_analyses()[0])

    def can_resume(self) -> bool:
        """Return whether the trajectory and its checkpoint exist. Otherwise the run restarts."""
        return self.trajectory_path.exists() and get_checkpoint_path(self.trajectory_path).exists()

    def is_recorded(self) -> bool:
        """Return whether the trajectory has completed `get_recording_schedule()`."""
        return (
            self.can_resume()
            and load_checkpoint(self.trajectory_path).cycle
            >= self.get_recording_schedule().checkpoint_cycle
        )

    def get_progress_fraction(self) -> float:
        """Return the completed fraction that the worker last wrote, or 0."""
        try:
            return float(self._progress_path.read_text())
        except FileNotFoundError, ValueError:
            return 0.0

    def estimate_remaining_bytes(self) -> int:
        """Return the approximate disk space that this run still needs, at the longest warm-up."""
        plan, particle_count = self.plan, resolve_parameters(self.run.box).particles
        per_particle = plan.schedule.frames * ANALYSIS_BYTES_PER_PARTICLE
        analysis_bytes = particle_count * (per_particle + SAMPLE_BYTES_PER_PARTICLE)
        byte_count = len(self._find_pending_analyses()[1]) * analysis_bytes
        if plan.keep_trajectories:
            schedule = self.run.extend_schedule(self.run.count_extensions(plan.max_warmup))
            path = self.trajectory_path
            written_bytes = path.stat().st_size if path.exists() else 0
            total_bytes = estimate_trajectory_bytes(resolve_parameters(self.run.box), schedule)
            byte_count += max(total_bytes - written_bytes, 0)
        return byte_count

    def execute(self) -> None:
        """Simulate and analyze the run, resuming earlier work. A finished run is skipped."""
        while not self.is_done():
            if self.plan.keep_trajectories or self.trajectory_path.exists():
                self.record()
            self.analyze()

    def record(self) -> None:
        """Simulate until the trajectory has completed `get_recording_schedule()`."""
        with self._lock_run():
            if not self.is_recorded():
                record(
                    self.trajectory_path,
                    self.run.box,
                    self.get_recording_schedule(),
                    resume=self.can_resume(),
                    overwrite=not self.can_resume(),
                    progress=self._make_progress_callback(0, 1 - ANALYSIS_TIME_FRACTION),
                )

    def analyze(self) -> None:
        """Store the pending analyses of the trajectory, or of a new simulation if none is kept."""
        with self._lock_run():
            extension_count, pending_names = self._find_pending_analyses()
            for name in pending_names:
                source: Trajectory | FrameStream
                if self.plan.keep_trajectories or self.trajectory_path.exists():
                    source, start = self._read_frames(extension_count), 1 - ANALYSIS_TIME_FRACTION
                else:
                    start = self.run.schedule.warmup / self.run.schedule.cycles
                    source = self._simulate_frames(self._make_progress_callback(0, start))
                analyze(
                    source,
                    self.plan.list_analyses()[name],
                    out=self.directory / name,
                    overwrite=True,
                    command=self.plan.command,
                    workers=1,
                    progress=self._make_progress_callback(start, 1),
                )
            self._progress_path.unlink(missing_ok=True)

    def _find_pending_analyses(self) -> tuple[int, list[str]]:
        """Return the number of warm-up extensions to analyze, and the analyses that lack it."""
        plan, names = self.plan, list(self.plan.list_analyses())
        summaries = {
            name: Summary.load(self.directory / name)
            for name in names
            if (self.directory / name / SUMMARY_FILE).exists()
        }
        counts = {
            name: self.run.count_extensions(summary.source.parameters.get("warmup"))
            for name, summary in summaries.items()
        }
        count = max(counts.values(), default=0)
        if pending_names := [name for name in names if counts.get(name) != count]:
            return count, pending_names
        if count < self.run.count_extensions(plan.max_warmup) and any(
            map(is_drifting, summaries.values())
        ):
            return count + 1, names
        return count, []

    def _read_frames(self, extension_count: int) -> Trajectory:
        """Return the frames that follow the extended warm-up."""
        frame_count = self.run.schedule.frames
        start = self.run.count_skipped_frames(extension_count)
        trajectory = read(self.trajectory_path)
        if start or len(trajectory) > frame_count:
            options = ReadOptions(frames=slice(start, start + frame_count))
            trajectory = read(self.trajectory_path, options)
        if len(trajectory) != frame_count:
            raise Quasi2DError(
                f"{self.trajectory_path} has {len(trajectory)} frames after its warm-up; expected "
                f"{frame_count}. Restore it, or remove the run's directory."
            )
        warmup = self.run.compute_warmup(extension_count)
        # A relative name keeps local paths out of results that may be published.
        name = f"{RUNS_DIRECTORY}/{self.run.name}/{self.trajectory_path.name}"
        trajectory.source = replace(self._describe_source(trajectory.source, warmup), name=name)
        return trajectory

    def _simulate_frames(self, warmup_progress: ProgressCallback) -> FrameStream:
        schedule, simulation = self.run.schedule, Simulation(self.run.box)
        simulation.run(schedule.warmup, warmup_progress)
        stream = simulation.frames(
            schedule.frames,
            schedule.cycles_per_frame,
            frames_per_cycle=schedule.frames_per_cycle,
            velocities=schedule.velocities,
        )
        return replace(stream, source=self._describe_source(stream.source, schedule.warmup))

    def _describe_source(self, source: TrajectoryMetadata, warmup: int) -> TrajectoryMetadata:
        """Return `source` with the schedule of the analyzed frames, and the varied values."""
        parameters = {**source.parameters, "warmup": warmup, "frames": self.run.schedule.frames}
        if self.run.point:
            parameters[VARIED_KEY] = dict(self.run.point)
        return replace(source, parameters=parameters)

    @contextmanager
    def _lock_run(self) -> Iterator[None]:
        """Hold the run's lock, and name the run in errors."""
        self._require_sentinel()
        with lock_output(self.directory / ANALYSIS_DIRECTORY, timeout=LOCK_TIMEOUT_SECONDS):
            try:
                yield
            except Quasi2DError as error:
                raise type(error)(f"Run {self.run.name}: {error}") from None

    def _require_sentinel(self) -> None:
        if not self.sentinel_path.exists():
            raise Quasi2DError(
                f"A worker cannot find this sweep in {self.sentinel_path.parent}. "
                "Put `out` on a file system that all workers share."
            )

    def _make_progress_callback(self, start: float, end: float) -> ProgressCallback:
        """Return a callback that writes a stage's progress, scaled to [`start`, `end`]."""
        last_write_time = 0.0

        def write_progress(completed: float, total: float) -> None:
            nonlocal last_write_time
            if time.monotonic() > last_write_time + PROGRESS_INTERVAL_SECONDS:
                last_write_time = time.monotonic()
                self._require_sentinel()
                self._progress_path.write_text(str(start + (end - start) * completed / total))

        return write_progress
