"""Rendering and locating frames of the paper's box, beside trackpy, on one core."""

import time
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import trackpy

from quasi2d import RenderSettings, Simulation, VibratedBox, locate_particles, render_frames
from quasi2d.core.frames import Frame
from quasi2d.scoring import PositionScores, score_positions

RENDERED_FRAME_COUNT, FRAME_COUNT = 3, 21
TILE_COUNT = 5


def create_frame() -> Frame:
    """Return 11,500 spheres in 100 × 100 diameters: tiles of a periodic crystal in its liquid."""
    simulation = Simulation(VibratedBox(gamma=6, side=20, height=1.81))
    simulation.run(600)
    tile = simulation.get_frame()
    shifts = 20.0 * np.array([*product(range(TILE_COUNT), repeat=2)])
    positions = (tile.positions + shifts[:, None]).reshape(-1, 2)
    return Frame(positions, z=np.tile(tile.z, len(shifts)))


def time_call[T](function: Callable[[], T]) -> tuple[float, T]:
    """Return the processor time of `function` in seconds, and its result."""
    start = time.process_time()
    result = function()
    return time.process_time() - start, result


def locate_with_trackpy(image: np.ndarray, truth: pd.DataFrame) -> tuple[float, PositionScores]:
    """Return the time and scores of the best settings, with a mass cut at the true count."""
    trials = []
    for diameter, separation in ((7, 6), (9, 7), (11, 7)):
        seconds, table = time_call(partial(trackpy.locate, image, diameter, separation=separation))
        found = table.nlargest(len(truth), "mass")[["x", "y"]]
        trials.append((seconds, score_positions(truth, found, tolerance=2)))
    return max(trials, key=lambda trial: trial[1].f1)


def main() -> None:
    """Print the seconds per frame and the accuracy. The first frame includes the calibration."""
    frame = create_frame()
    print("| Lighting | Step | Seconds per frame | Recall | Precision | RMS error (px) |")
    print("|---|---|---|---|---|---|")
    for lighting in ("spot", "ring"):
        settings = RenderSettings(lighting=lighting, diameter=1)
        (first,) = render_frames([frame], settings)
        locate_particles(first.image[:400, :400])
        trackpy.locate(first.image[:200, :200], 7)
        stream = render_frames([frame] * RENDERED_FRAME_COUNT, settings, workers=1)
        seconds, images = time_call(partial(list, stream))
        print(f"| {lighting} | `render_frames` | {seconds / len(images):.3f} | | | |")
        first_seconds, _ = time_call(partial(locate_particles, first.image, workers=1))
        images *= FRAME_COUNT // RENDERED_FRAME_COUNT
        seconds, table = time_call(partial(locate_particles, images, workers=1))
        truth = first.positions[["x", "y"]]
        scores = score_positions(truth, table[table["frame"] == 0][["x", "y"]], tolerance=2)
        further_seconds = (seconds - first_seconds) / (FRAME_COUNT - 1)
        for name, (duration, result) in {
            "`locate_particles`, first frame": (first_seconds, scores),
            "`locate_particles`, further frames": (further_seconds, scores),
            "`trackpy.locate`": locate_with_trackpy(first.image, truth),
        }.items():
            print(
                f"| {lighting} | {name} | {duration:.3f} | {result.recall:.4f} | "
                f"{result.precision:.4f} | {result.rms_error:.3f} |"
            )
