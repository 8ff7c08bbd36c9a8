"""Execution of a sweep: finished runs are skipped, and terminated workers are replaced."""

import logging
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, Executor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from rich import filesize

from quasi2d.core.errors import InputError, Quasi2DError
from quasi2d.core.validators import require_integer
from quasi2d.runtime.executors import open_dask_executor, open_local_executor
from quasi2d.runtime.locks import lock_output
from quasi2d.runtime.output import reserve_output
from quasi2d.runtime.ownership import OutputSpec
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
from quasi2d.simulate.model.initial_state import validate_packing
from quasi2d.simulate.model.settings import resolve_parameters
from quasi2d.sweep.job import PROGRESS_INTERVAL_SECONDS, SweepJob
from quasi2d.sweep.plan import SweepPlan, name_point_in_errors
from quasi2d.sweep.run_table import (
    find_run_table,
    find_stored_analyses,
    warn_of_limited_rebounds,
    write_run_table,
)
from quasi2d.sweep.sweep_file import (
    RUN_TABLE_FILE,
    RUNS_DIRECTORY,
    SWEEP_FILE,
    validate_sweep_directory,
    write_sweep_file,
)

logger = logging.getLogger(__name__)

MAX_WORKER_FAILURES = 5
"""Consecutive failures of the local process pool, with no run finished between them."""


def run_sweep(
    plan: SweepPlan,
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> list[Path]:
    """Simulate and analyze the runs of `plan` that the directory `out` does not hold yet.

    Parameters
    ----------
    plan
        The runs.
    out
        The sweep directory. Interrupted runs in it are resumed.
    workers
        The number of local processes; by default one per core. A script that uses local
        processes must call this function under `if __name__ == "__main__":`.
    scheduler
        The address of a Dask scheduler, whose workers must see `out` at the same path.
    progress
        Called periodically with the number of completed runs, a float, and the total.

    Returns
    -------
    list of Path
        Every finished analysis directory in `out`, including those of earlier sweeps. `runs.csv`
        in `out` has a row for each.

    Raises
    ------
    InputError
        If `out` holds another result or a sweep with other settings, or lacks disk space.
    Quasi2DError
        If workers terminate repeatedly, or a run fails. The other runs are finished first.
    """
    if workers is not None and scheduler is not None:
        raise InputError("`workers` is for local processes and `scheduler` for a cluster. Set one.")
    workers = (os.process_cpu_count() or 1) if workers is None else workers
    require_integer("workers", workers, 1, 4096)
    for point in plan.list_box_points():
        with name_point_in_errors(point):
            validate_packing(resolve_parameters(plan.create_box(0.0, 0, point)))
    directory = as_path(out).resolve()
    if directory.is_file():
        raise InputError(f"out must be a directory, got the file {out}.", "out")
    with lock_output(directory / SWEEP_FILE), _create_sentinel(directory) as sentinel_path:
        points = validate_sweep_directory(plan, as_path(out))
        jobs = [
            SweepJob(plan, run, directory / RUNS_DIRECTORY / run.name, sentinel_path)
            for run in plan.list_runs()
        ]
        unfinished = [job for job in jobs if not job.is_done()]
        table_spec = OutputSpec(RUN_TABLE_FILE, find_unlisted=find_run_table)
        with reserve_output(directory, table_spec, overwrite=True):
            pass  # A table that the user wrote is reported before the runs.
        _require_disk_space(unfinished, len(jobs), directory)
        write_sweep_file(plan, points, directory)
        open_executor = (
            partial(open_local_executor, workers)
            if scheduler is None
            else partial(open_dask_executor, scheduler)
        )
        errors = _run_jobs(unfinished, len(jobs), open_executor, progress)
        analyses = find_stored_analyses(plan, points, directory)
        write_run_table(analyses, directory / RUN_TABLE_FILE)
    if errors:
        raise type(errors[0])(f"{len(errors)} of {len(jobs)} runs failed. {errors[0]}")
    warn_of_limited_rebounds(analyses)
    return sorted(analysis.directory for analysis in analyses)


@contextmanager
def _create_sentinel(directory: Path) -> Iterator[Path]:
    """Yield a file whose removal stops this sweep's jobs, after stopping any killed sweep's."""
    for stale_path in directory.glob(".running-" + "[0-9a-f]" * 32):
        stale_path.unlink()
    sentinel_path = directory / f".running-{uuid.uuid4().hex}"
    sentinel_path.touch()
    try:
        yield sentinel_path
    finally:
        sentinel_path.unlink(missing_ok=True)


def _require_disk_space(unfinished: Sequence[SweepJob], run_count: int, directory: Path) -> None:
    """Log the disk space that the unfinished jobs need, or raise `InputError` if it is not free."""
    required_bytes = sum(job.estimate_remaining_bytes() for job in unfinished)
    free_bytes = shutil.disk_usage(directory).free
    summary = (
        f"{len(unfinished)} of {run_count} runs to do, which need about "
        f"{filesize.decimal(required_bytes)} of disk; {filesize.decimal(free_bytes)} is free."
    )
    if required_bytes > free_bytes:
        raise InputError(f"{summary} Free some space, or pass `keep_trajectories=False`.")
    logger.info(summary)


def _run_jobs(
    jobs: Sequence[SweepJob],
    run_count: int,
    open_executor: Callable[[], AbstractContextManager[Executor]],
    progress: ProgressCallback,
) -> list[Quasi2DError]:
    """Run `jobs`, with a new executor whenever a worker terminates. Return the runs' errors."""
    errors: list[Quasi2DError] = []
    failure_count = 0
    # The completed fraction of each unfinished job. The highest Γ takes longest, so it is first.
    fractions = dict.fromkeys(reversed(range(len(jobs))), 0.0)
    while fractions:
        try:
            with open_executor() as executor:
                pending = {executor.submit(jobs[index].execute): index for index in fractions}
                while pending:
                    for future in wait(pending, PROGRESS_INTERVAL_SECONDS, FIRST_EXCEPTION).done:
                        try:
                            future.result()
                        except Quasi2DError as error:
                            logger.warning("%s", error)
                            errors.append(error)
                        del fractions[pending.pop(future)]
                        failure_count = 0
                    for index, fraction in fractions.items():
                        # A progress file reads as 0 while it is being rewritten.
                        fractions[index] = max(fraction, jobs[index].get_progress_fraction())
                    progress(run_count - len(fractions) + sum(fractions.values()), run_count)
        except BrokenExecutor:
            failure_count += 1
            if failure_count == MAX_WORKER_FAILURES:
                raise Quasi2DError(
                    f"Workers terminated {failure_count} times in a row. If memory is short, "
                    "reduce `workers`. In a script, call run_sweep under "
                    '`if __name__ == "__main__":`.'
                ) from None
            logger.warning("A worker terminated. Restarting the workers.")
    return errors
