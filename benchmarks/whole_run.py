"""`quasi2d analyze --no-report` on entire runs, compared with scipy's Delaunay alone.

Each row is a new process, so its time includes starting Python and reading and writing files.
A long run repeats 20 simulated frames of 11,504 spheres. The two methods alternate, and the best
time of each is reported.
"""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scipy.spatial import Delaunay

from benchmarks._command import Cost, measure_command
from quasi2d import Frame, Simulation, VibratedBox
from quasi2d.core.frames import TrajectoryMetadata
from quasi2d.formats.writers.gsd import append_frame, open_gsd

REPEAT_COUNT = 3
CASES = (
    (300, "--workers 1"),
    (3000, "--workers 1"),
    (3000, "--workers 2"),
    (3000, "--workers 2 --per-particle"),
    (300, "--workers 2 --null geographic"),
    (300, "--workers 2 --null newman-girvan"),
)


def simulate_frames() -> list[Frame]:
    """Return 20 frames of the default box at Γ = 4.8."""
    simulation = Simulation(VibratedBox(gamma=4.8, seed=1))
    simulation.run(100)
    return list(simulation.frames(20, cycles_per_frame=5))


def measure_analysis_cost(
    frames: Sequence[Frame], frame_count: int, options: str, directory: str
) -> Cost:
    """Return the cost of analyzing a run that repeats `frames` up to `frame_count`."""
    if not (path := Path(directory, f"{frame_count}.gsd")).exists():
        with open_gsd(path, "w") as file:
            for index in range(frame_count):
                frame = replace(frames[index % len(frames)], step=10 * index, z=None)
                append_frame(file, frame, TrajectoryMetadata("benchmark", symmetry=4))
    return measure_command(
        f"analyze {path.name} --out result --overwrite --no-report {options}", directory
    )


def _time_delaunay(frames: Sequence[Frame]) -> float:
    """Return the mean seconds per frame of scipy's Delaunay triangulation."""
    start = time.perf_counter()
    for frame in frames:
        Delaunay(frame.positions)
    return (time.perf_counter() - start) / len(frames)


def main() -> None:
    frames = simulate_frames()
    print("| Frames | Options | Seconds | ms per frame | Delaunay alone (ms) | Speedup | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        measure_analysis_cost(frames, 2, "--null newman-girvan", directory)  # fills the JIT cache
        for frame_count, options in CASES:
            timings = [
                (
                    measure_analysis_cost(frames, frame_count, options, directory),
                    _time_delaunay(frames),
                )
                for _ in range(REPEAT_COUNT)
            ]
            (seconds, megabytes), delaunay_seconds = map(min, zip(*timings, strict=True))
            print(
                f"| {frame_count} | `{options}` | {seconds:.1f} "
                f"| {1e3 * seconds / frame_count:.2f} | {1e3 * delaunay_seconds:.1f} "
                f"| {delaunay_seconds * frame_count / seconds:.1f}× | {megabytes:.0f} |",
                flush=True,
            )
