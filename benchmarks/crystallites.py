"""The time that crystallites, with their tracking, add to the analysis of a frame."""

import math
import time
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from quasi2d import Frame, Simulation, VibratedBox, analyze, find_crystallites
from quasi2d.analysis import Crystallites, Tessellation
from quasi2d.analysis.pipeline import stages
from quasi2d.core.frames import FrameList
from quasi2d.simulate import Planting, plant
from quasi2d.validation.recovery.bicrystals import generate_bicrystal

FRAME_COUNT, DISTINCT_FRAME_COUNT, TURN_COUNT = 200, 10, 3


def create_runs() -> dict[str, list[Frame]]:
    simulation = Simulation(VibratedBox(gamma=4.5))
    simulation.run(30)
    rng = np.random.default_rng(0)
    bicrystal = generate_bicrystal(6, 15, 100, 0, rng)[0]
    small = Planting(frames=FRAME_COUNT, side=30, sizes=(100, 150), lifespan=math.inf)
    return {
        "simulated liquid": list(simulation.frames(DISTINCT_FRAME_COUNT)),
        "planted, mixed": list(plant(Planting(frames=FRAME_COUNT, symmetry="mixed"))),
        "two grains, no liquid": [
            Frame(rng.normal(bicrystal, 0.05)) for _ in range(DISTINCT_FRAME_COUNT)
        ],
        "planted, small": list(plant(small)),
    }


def measure_seconds(run: FrameList) -> float:
    start = time.process_time()
    analyze(run, workers=1)
    return time.process_time() - start


def measure_milliseconds_per_frame(frames: list[Frame]) -> tuple[float, float]:
    """Return the time without and with crystallites, as the best of alternating turns."""
    cycle = (frames[index % len(frames)] for index in range(FRAME_COUNT))
    run = FrameList([Frame(f.positions, number, box=f.box) for number, f in enumerate(cycle)])
    empty = find_crystallites(np.random.default_rng(0).random((len(frames[0]), 2)))
    properties = stages.measure_crystallites(empty)

    def return_empty(cells: Tessellation, **_: float) -> Crystallites:
        return replace(empty, tessellation=cells, labels=np.full(len(cells), -1, np.int32))

    turns = []
    for _ in range(TURN_COUNT):
        with patch.multiple(
            stages, find_crystallites=return_empty, measure_crystallites=lambda _: properties
        ):
            baseline = measure_seconds(run)
        turns.append((baseline, measure_seconds(run)))
    baseline, total = 1e3 * np.min(turns, axis=0) / FRAME_COUNT
    return baseline, total


def main() -> None:
    print("| Frames | Particles | ms per frame without crystallites | With | Added |")
    print("|---|---:|---:|---:|---:|")
    for name, frames in create_runs().items():
        baseline, total = measure_milliseconds_per_frame(frames)
        print(
            f"| {name} | {len(frames[0]):,} | {baseline:.2f} | {total:.2f} "
            f"| {total / baseline - 1:.0%} |"
        )
