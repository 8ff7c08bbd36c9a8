"""The calibration's runs, and what is measured in each."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from quasi2d.analysis import Analysis
from quasi2d.analysis.statistics import mean_of
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
from quasi2d.simulate.model.presets import PRESETS
from quasi2d.simulate.model.settings import Apparatus, Schedule
from quasi2d.simulate.observables import compute_guarded_fraction
from quasi2d.sweep import SweepPlan, run_sweep

type RunGrid = Mapping[tuple[float, float], tuple[float, ...]]
"""The values of Γ for each pair of a plate restitution and a minimum rebound speed."""

PRESET = PRESETS["experiment"]
APPARATUS = Apparatus(preset="experiment")
SCHEDULE = Schedule(warmup=4000, frames=200)
RUN_GRID: RunGrid = {
    (0.70, 0.005): (4.8, 5.0, 5.2),
    (0.72, 0.005): (4.0, 4.5, 5.0, 5.2, 5.5, 6.0),
    (0.72, 0.001): (5.5,),
}

LASTING_QUANTILE = 0.1
MEAN_COLUMNS = ("square_fraction", "horizontal_temperature", "vertical_temperature")


def build_sweep_plans(
    grid: RunGrid = RUN_GRID, apparatus: Apparatus = APPARATUS, schedule: Schedule = SCHEDULE
) -> dict[str, SweepPlan]:
    """Return a sweep for each entry of `grid`, by the name of its directory."""
    return {
        f"restitution-{restitution:g}_rebound-{rebound:g}": SweepPlan(
            gammas=gammas,
            apparatus=replace(apparatus, plate_restitution=restitution, least_rebound=rebound),
            schedule=schedule,
        )
        for (restitution, rebound), gammas in grid.items()
    }


def run_calibration(
    plans: Mapping[str, SweepPlan],
    out: Path,
    progress: ProgressCallback = ignore_progress,
) -> list[Analysis]:
    """Make the runs that `out` lacks, and return the analyses of all."""
    directories: list[Path] = []
    for name, plan in plans.items():
        directories += run_sweep(plan, out / name, progress=progress)
    return [Analysis.load(directory) for directory in directories]


def tabulate_runs(analyses: Iterable[Analysis]) -> pd.DataFrame:
    """Return the parameters and the measurements of each run."""
    table = pd.DataFrame(map(_measure_run, analyses))
    return table.sort_values(["least_rebound", "plate_restitution", "gamma"], ignore_index=True)


def _measure_run(analysis: Analysis) -> dict[str, float | None]:
    frames, crystallites = analysis.frames, analysis.crystallites
    assert crystallites is not None
    parameters = analysis.summary.source.parameters
    largest = crystallites[crystallites["symmetry"] == 4].groupby("frame")["size"].max()
    sizes = largest.reindex(frames["frame"], fill_value=0)
    totals = frames.select_dtypes("number")
    row = {
        "plate_restitution": parameters["plate_restitution"],
        "least_rebound": parameters["least_rebound"],
        "gamma": analysis.summary.gamma,
        "lasting_fraction": np.quantile(sizes, LASTING_QUANTILE) / parameters["particles"],
        "guarded_fraction": compute_guarded_fraction((totals.iloc[-1] - totals.iloc[0]).to_dict()),
    }
    for name in MEAN_COLUMNS:
        mean = mean_of(frames[name])
        row |= {name: mean and mean.value, f"{name}_error": mean and mean.error}
    return row
