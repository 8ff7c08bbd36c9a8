"""`quasi2d sweep`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.cli.options import get_command_line
from quasi2d.core.validators import require_positive
from quasi2d.simulate.model.settings import DEFAULT_SCHEDULE, Apparatus, Schedule
from quasi2d.sweep.plan import SweepPlan
from quasi2d.sweep.variations import parse_gammas, parse_variations
lazy from quasi2d.analysis.results.directory import REPORT_OUTPUT
lazy from quasi2d.cli.progress import show_progress
lazy from quasi2d.cli.report import report
lazy from quasi2d.runtime.output import reserve_output
lazy from quasi2d.sweep.runner import run_sweep

DEFAULT_APPARATUS, DEFAULT_SETTINGS = Apparatus(), AnalysisSettings()


def sweep(
    *,
    gamma: str,
    out: Path,
    vary: Annotated[tuple[str, ...], Parameter(consume_multiple=True, json_list=False)] = (),
    replicas: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    keep_trajectories: Annotated[bool, Parameter(name="--trajectories")] = True,
    gamma_c: float | None = None,
    write_report: Annotated[bool, Parameter(name="--report")] = True,
    apparatus: Annotated[
        Apparatus, Parameter(name="*", group="The box", consume_multiple=True)
    ] = DEFAULT_APPARATUS,
    schedule: Annotated[Schedule, Parameter(name="*", group="Each run")] = DEFAULT_SCHEDULE,
    max_warmup: Annotated[int | None, Parameter(group="Each run")] = None,
    settings: Annotated[AnalysisSettings, Parameter(name="*", group="Method")] = DEFAULT_SETTINGS,
) -> None:
    """Simulate, analyze and report across Γ and other parameters. Finished runs are skipped.

    Parameters
    ----------
    gamma
        The accelerations, as START:STOP:COUNT, or a list such as 4.2:5:9,5.3,5.6.
    out
        The directory for the runs and the report.
    vary
        An option of the box or of the method and its values, as NAME=START:STOP:COUNT or
        NAME=A,B,C. Repeat it for a grid. An option of the method adds analyses of the same runs.
    replicas
        Independent runs of each box at each Γ.
    max_warmup
        While a run drifts, extend its warm-up by a quarter of the recording, up to this many
        cycles in all. Stored runs are continued too.
    workers
        The number of local processes; by default one per core.
    scheduler
        The address of a Dask scheduler whose workers see the directory at the same path.
    keep_trajectories
        Keep each run as a GSD file. Otherwise frames are analyzed as they are simulated, and an
        interrupted run restarts.
    gamma_c
        The Γc to measure ε from, instead of the estimate.
    write_report
        Write report.html and its figures.
    settings.seed
        The seed of the analysis, from which the seed of every run is derived.
    """
    if gamma_c is not None:
        require_positive("gamma_c", gamma_c)
    plan = SweepPlan(
        gammas=parse_gammas(gamma),
        vary=parse_variations(vary),
        replicas=replicas,
        apparatus=apparatus,
        schedule=schedule,
        max_warmup=max_warmup,
        settings=settings,
        keep_trajectories=keep_trajectories,
        command=get_command_line(),
    )
    if write_report and out.is_dir():
        with reserve_output(out, REPORT_OUTPUT, overwrite=True):
            pass  # A report that the user wrote is reported before the runs.
    with show_progress("Sweeping") as progress:
        analyses = run_sweep(plan, out, workers=workers, scheduler=scheduler, progress=progress)
    if write_report:
        report(*analyses, out=out, gamma_c=gamma_c, overwrite=True)
    else:
        print(f"{out} holds {len(analyses)} analyses, which runs.csv lists.")
