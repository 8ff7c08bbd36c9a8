"""`quasi2d demo`."""

import shlex
import threading
from dataclasses import replace
from pathlib import Path
lazy from concurrent.futures import CancelledError, ThreadPoolExecutor

from quasi2d.cli.findings import print_labeled_lines
from quasi2d.cli.options import Flag
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
from quasi2d.simulate.model.settings import Schedule, VibratedBox
lazy from quasi2d.analysis import Analysis, analyze
lazy from quasi2d.analysis.results.directory import REPORT_FILE, REPORT_OUTPUT, RESULT_OUTPUT
lazy from quasi2d.cli.progress import show_progress
lazy from quasi2d.core.frames import FrameList
lazy from quasi2d.report.pages.demo import select_demo_findings, write_demo_report
lazy from quasi2d.runtime.output import open_output
lazy from quasi2d.simulate import Simulation

# Lower than the preset, so that the crystal grows in a few hundred cycles. The crystal must be
# square: a hexagonal bilayer needs a height of 1 + √(2/3) = 1.816.
SIDE, HEIGHT = 40, 1.81
LIQUID_RUN = VibratedBox(gamma=2, side=SIDE, height=HEIGHT), Schedule(warmup=200, frames=50)
CRYSTAL_RUN = VibratedBox(gamma=6, side=SIDE, height=HEIGHT), Schedule(warmup=1200, frames=50)


def demo(
    *,
    out: Path = Path("quasi2d-demo"),
    overwrite: Flag = False,
) -> None:
    """Simulate and analyse a small box below and above the transition, and show both on a page.

    Parameters
    ----------
    out
        The output directory for the report and the two analyses.
    overwrite
        Run again, and replace an earlier demo.
    """
    if not overwrite and (out / REPORT_FILE).is_file() and (out / "above").is_dir():
        print(
            f"The demo has already run. Open {out / REPORT_FILE}, "
            "or pass --overwrite to run it again."
        )
        return
    results = tuple(map(RESULT_OUTPUT.prefix_names, ("below", "above")))
    spec = replace(
        REPORT_OUTPUT, names=tuple(result.marker for result in results), dependents=results
    )
    with open_output(out, spec, overwrite=overwrite) as temporary_directory:
        with show_progress("Simulating") as progress:
            below, above = _run_demo(progress)
        below.save(temporary_directory / "below")
        above.save(temporary_directory / "above")
        write_demo_report(
            below, above, temporary_directory, shlex.join(["quasi2d", "demo", "--out", str(out)])
        )
    for analysis in (below, above):
        print_labeled_lines(f"At Γ = {analysis.summary.gamma:g}", select_demo_findings(analysis))
    report_command = ["quasi2d", "report", str(out / "above"), "--out", str(out / "above")]
    print(f"Open {out / REPORT_FILE}")
    print(f"For every figure of the crystal's run: {shlex.join(report_command)}")


def _run_demo(progress: ProgressCallback) -> tuple[Analysis, Analysis]:
    """Return the analyses of the liquid and of the crystal.

    A second thread simulates the crystal while this one runs the liquid and compiles the analysis.
    """
    stop_event = threading.Event()

    def report_progress(completed: float, total: float) -> None:
        if stop_event.is_set():
            raise CancelledError
        progress(completed, total)

    with ThreadPoolExecutor(1) as executor:
        try:
            crystal = executor.submit(_simulate_frames, *CRYSTAL_RUN, report_progress)
            return _analyze_centered(_simulate_frames(*LIQUID_RUN)), _analyze_centered(
                crystal.result()
            )
        finally:
            stop_event.set()


def _simulate_frames(
    box: VibratedBox, schedule: Schedule, progress: ProgressCallback = ignore_progress
) -> FrameList:
    """Return the frames of `schedule` in memory."""
    simulation = Simulation(box)

    def run_cycles(cycle_count: int) -> None:
        simulation.run(cycle_count, lambda *_: progress(simulation.cycle, schedule.cycles))

    run_cycles(schedule.warmup)
    frames = []
    for number in range(schedule.frames):
        run_cycles(schedule.intervals[0])
        frames.append(simulation.get_frame(number))
    return FrameList(frames, simulation.source)


def _analyze_centered(trajectory: FrameList) -> Analysis:
    """Analyze `trajectory` with its largest crystallite centered, so that no boundary cuts it."""
    crystallites = analyze(trajectory[:1], workers=1).crystallites
    assert crystallites is not None
    # The sum is 0 without crystallites.
    center = crystallites[["x", "y"]].to_numpy()[:1].sum(axis=0)
    frames = [replace(frame, positions=frame.positions - center) for frame in trajectory]
    return analyze(FrameList(frames, trajectory.source), workers=1)
