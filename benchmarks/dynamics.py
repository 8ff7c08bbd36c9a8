"""The MSD and the structure factor beside trackpy and freud, and their cost in `analyze`."""

import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import freud
import numpy as np
import pandas as pd
import trackpy

from quasi2d import (
    Frame,
    Simulation,
    VibratedBox,
    analyze,
    compute_density_structure_factor,
    compute_msd,
)
from quasi2d.analysis.dynamics.accumulator import DynamicsAccumulator
from quasi2d.core.arrays import Floats
from quasi2d.core.frames import FrameList

FRAME_COUNT, SIMULATED_FRAME_COUNT, TURN_COUNT = 400, 10, 2
MAX_LAG = 100
# trackpy's time is scaled up from this many particles, since it treats each separately.
TRACKPY_PARTICLE_COUNT, FREUD_MAX_WAVENUMBER, SHELL_COUNT = 100, 7.0, 70


def measure_seconds[T](function: Callable[[], T], turn_count: int = TURN_COUNT) -> tuple[float, T]:
    """Return the shortest CPU time of `function` in seconds, and its result."""
    seconds = []
    for _ in range(turn_count):
        start = time.process_time()
        result = function()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def create_run() -> tuple[FrameList, Floats]:
    """Return a paper-size liquid, played forward and backward, and its unwrapped positions."""
    simulation = Simulation(VibratedBox(gamma=4.5))
    simulation.run(30)
    frames = list(simulation.frames(SIMULATED_FRAME_COUNT, cycles_per_frame=2, velocities=True))
    cycle = frames + frames[-2:0:-1]
    frames = [replace(cycle[n % len(cycle)], number=n, step=None) for n in range(FRAME_COUNT)]
    return FrameList(frames), np.array([unwrap_positions(frame) for frame in frames])


def unwrap_positions(frame: Frame) -> Floats:
    assert frame.box is not None
    assert frame.images is not None
    return frame.positions + frame.images @ frame.box.vectors


def print_row(task: str, seconds: float, peer: str, peer_seconds: float, difference: str) -> None:
    ratio = seconds / peer_seconds
    print(f"| {task} | {seconds:.3g} | {peer} | {peer_seconds:.3g} | {ratio:.2g} | {difference} |")


def compare_msd(run: FrameList, positions: Floats) -> None:
    padded = np.pad(positions, [(0, 0), (0, 0), (0, 1)])
    freud_seconds, expected = measure_seconds(lambda: freud.msd.MSD().compute(padded).msd)
    for task, lags in (
        ("default lags", None),
        ("all lags", range(1, FRAME_COUNT)),
        (f"lags 1 to {MAX_LAG}", range(1, MAX_LAG + 1)),
    ):
        seconds, result = measure_seconds(partial(compute_msd, run, lags, remove_drift=False))
        difference = np.abs(result["msd"] - expected[result["lag"]]).max() / expected.max()
        print_row(f"MSD, {task}", seconds, "freud", freud_seconds, f"{difference:.0e}")

    subset = positions[:, :TRACKPY_PARTICLE_COUNT]
    frame, particle = np.indices(subset.shape[:2]).reshape(2, -1)
    x, y = subset.reshape(-1, 2).T
    table = pd.DataFrame({"frame": frame, "particle": particle, "x": x, "y": y})
    with warnings.catch_warnings(action="ignore"):
        trackpy_seconds, expected = measure_seconds(lambda: trackpy.emsd(table, 1, 1, MAX_LAG), 1)
    result = compute_msd(table, range(1, MAX_LAG + 1), remove_drift=False)
    difference = np.abs(result["msd"] - expected.to_numpy()).max() / expected.max()
    trackpy_seconds *= positions.shape[1] / TRACKPY_PARTICLE_COUNT
    print_row(
        f"MSD, {task}", seconds, "trackpy, extrapolated", trackpy_seconds, f"{difference:.0e}"
    )


def compare_structure_factor(frame: Frame) -> None:
    assert frame.box is not None
    seconds, _ = measure_seconds(
        lambda: compute_density_structure_factor([frame], FREUD_MAX_WAVENUMBER, SHELL_COUNT), 5
    )
    lx, ly, points = frame.box.lx, frame.box.ly, np.pad(frame.positions, [(0, 0), (0, 1)])
    # The direct sum needs a 3D box. One this thin has no wave vector out of the plane.
    direct = freud.diffraction.StaticStructureFactorDirect(SHELL_COUNT, FREUD_MAX_WAVENUMBER)
    direct_seconds, _ = measure_seconds(lambda: direct.compute((freud.Box(lx, ly, 0.1), points)), 1)
    direct.compute((freud.Box(lx, ly, 0.1), points * (1, -1, 1)), reset=False)
    result = compute_density_structure_factor([frame], FREUD_MAX_WAVENUMBER, SHELL_COUNT)
    difference = np.abs(result["structure_factor"] - direct.S_k)[1:].max() / direct.S_k[1:].max()
    print_row("S(k), one frame", seconds, "freud, direct sum", direct_seconds, f"{difference:.0e}")
    pattern = freud.diffraction.DiffractionPattern()
    pattern_seconds, _ = measure_seconds(lambda: pattern.compute((freud.Box.cube(lx), points)), 5)
    print_row("S(k), one frame", seconds, "freud, diffraction pattern", pattern_seconds, "")


def print_analysis_cost(run: FrameList) -> None:
    """Time the dynamics inside one analysis, so that both parts see the same load."""
    durations = []

    def time_method(method: Callable[..., object]) -> Callable[..., object]:
        def call_timed(*arguments: object) -> object:
            seconds, result = measure_seconds(lambda: method(*arguments), 1)
            durations.append(seconds)
            return result

        return call_timed

    analyze(run[:8], workers=1)
    with patch.multiple(
        DynamicsAccumulator,
        add=time_method(DynamicsAccumulator.add),
        summarize=time_method(DynamicsAccumulator.summarize),
    ):
        total, _ = measure_seconds(lambda: analyze(run, workers=1), 1)
    added = sum(durations)
    print(
        f"\n`analyze`: {1e3 * (total - added) / len(run):.2f} ms per frame without the dynamics, "
        f"which add {1e3 * added / len(run):.2f} ms, or {added / (total - added):.0%}."
    )


def main() -> None:
    freud.parallel.set_num_threads(1)
    run, positions = create_run()
    print(
        f"{len(run)} frames of {len(run[0]):,} particles. Differences are relative to the maximum."
    )
    print("\n| Task | quasi2d (s) | Peer | Peer (s) | Ratio | Largest difference |")
    print("|---|---:|---|---:|---:|---:|")
    compare_msd(run, positions)
    compare_structure_factor(run[0])
    print_analysis_cost(run)
