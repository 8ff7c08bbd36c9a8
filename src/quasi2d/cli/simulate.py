"""`quasi2d simulate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from quasi2d.cli.options import Flag
from quasi2d.simulate.model.settings import DEFAULT_SCHEDULE, Schedule, VibratedBox
lazy from quasi2d.cli.progress import show_progress
lazy from quasi2d.simulate.recording.recorder import record


def simulate(
    *,
    out: Path,
    box: Annotated[VibratedBox, Parameter(name="*", group="The box", consume_multiple=True)],
    schedule: Annotated[Schedule, Parameter(name="*", group="The run")] = DEFAULT_SCHEDULE,
    ramp: Annotated[tuple[float, ...], Parameter(consume_multiple=True, group="The run")] = (),
    start: Annotated[Path | None, Parameter(name="--start-from", group="The run")] = None,
    resume: Flag = False,
    overwrite: Flag = False,
) -> None:
    """Simulate the vibrated box, and write its frames as GSD.

    Parameters
    ----------
    out
        The GSD file to write. A checkpoint is kept beside it.
    ramp
        Values that Γ passes through after the warm-up, linearly and in equal times.
    start
        A recorded run of the same box, whose final state is the initial state.
    resume
        Continue an interrupted run with the same options, or extend a finished one.
    overwrite
        Replace an existing run.
    """
    schedule = schedule.resolve(box)
    with show_progress(f"Simulating {schedule.cycles} cycles") as progress:
        simulation = record(
            out,
            box,
            schedule,
            ramp=ramp,
            start=start,
            resume=resume,
            overwrite=overwrite,
            progress=progress,
        )
    log = simulation.get_frame().log
    print(
        f"{out}: {schedule.frames} frames of {simulation.parameters.describe_box()}.\n"
        f"At the end, at Γ = {log['gamma']:g}: horizontal temperature "
        f"{log['horizontal_temperature']:.3g}, vertical {log['vertical_temperature']:.3g} g·d. "
        f"The minimum rebound speed applied to {simulation.guarded_fraction:.2%} of the "
        "collisions."
    )
