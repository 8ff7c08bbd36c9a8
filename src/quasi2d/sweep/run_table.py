"""`runs.csv`: the parameters and the main results of every analysis in a sweep's directory."""

import logging
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from quasi2d.analysis.results.directory import FRAMES_FILE, SUMMARY_FILE
from quasi2d.analysis.results.grid import classify_phase
from quasi2d.analysis.results.summary import Summary
from quasi2d.formats.writers.csv import write_csv
from quasi2d.runtime.output import open_output_file
from quasi2d.runtime.ownership import read_signature
from quasi2d.simulate.model.settings import Apparatus, VibratedBox, resolve_parameters
from quasi2d.simulate.observables import MAX_GUARDED_FRACTION, compute_guarded_fraction
from quasi2d.sweep.plan import ANALYSIS_DIRECTORY, SweepPlan, SweepRun
from quasi2d.sweep.sweep_file import RUNS_DIRECTORY
from quasi2d.sweep.variations import GridPoint, format_name_parts

logger = logging.getLogger(__name__)

RUN_NAME_PATTERN = re.compile(r"(?:(.+)_)?gamma-(\d+(?:\.\d+)?(?:e-\d+)?)-(\d+)")
_HEADER_PATTERN = re.compile(rb"run,analysis,[\w,]*gamma,replica,phase,[\w,]*,run_seed\r?\n")
# The columns of `frames.csv` whose means are listed.
MEAN_COLUMNS = (
    "square_fraction",
    "hexagonal_fraction",
    "largest_crystallite",
    "mean_order",
    "global_order",
    "horizontal_temperature",
    "vertical_temperature",
)


@dataclass(frozen=True, slots=True, eq=False)
class StoredAnalysis:
    """A finished analysis of a run, with its `row` of `runs.csv`."""

    run: SweepRun
    directory: Path
    row: dict[str, Any]


def find_stored_analyses(
    plan: SweepPlan, points: Sequence[GridPoint], directory: Path
) -> list[StoredAnalysis]:
    """Return the analyses of the runs at `points`, in order of point, Γ, replica and name."""
    indices = {"_".join(format_name_parts(point)): index for index, point in enumerate(points)}
    entries = sorted(
        (indices[match[1] or ""], float(match[2]), int(match[3]), path.parent)
        for path in directory.glob(f"{RUNS_DIRECTORY}/*/{ANALYSIS_DIRECTORY}*/{SUMMARY_FILE}")
        if (match := RUN_NAME_PATTERN.fullmatch(path.parts[-3])) and (match[1] or "") in indices
    )
    analyses = []
    for index, gamma, replica, path in entries:
        run = plan.create_run(points[index], gamma, replica)
        analyses.append(StoredAnalysis(run, path, _build_row(plan, run, path)))
    return analyses


def find_run_table(path: Path) -> list[Path]:
    """Return `path` in a list if it has the header of `runs.csv`, as in a copy without manifest."""
    return [path] if _HEADER_PATTERN.match(read_signature(path)) else []


def write_run_table(analyses: Sequence[StoredAnalysis], path: Path) -> None:
    """Write one row per analysis."""
    with open_output_file(path, overwrite=True, find_unlisted=find_run_table) as temporary_path:
        write_csv(pd.DataFrame([analysis.row for analysis in analyses]), temporary_path)


def warn_of_limited_rebounds(analyses: Sequence[StoredAnalysis]) -> None:
    """Log one warning if the guarded fraction of any run exceeds `MAX_GUARDED_FRACTION`."""
    fractions = {analysis.run.name: analysis.row["guarded_fraction"] for analysis in analyses}
    if count := sum(fraction > MAX_GUARDED_FRACTION for fraction in fractions.values()):
        name = max(fractions, key=fractions.__getitem__)
        logger.warning(
            "In %d of %d runs the minimum rebound speed applied to more than %g%% of the "
            "collisions, and to %.1f%% in %s, so results may depend on it. See guarded_fraction in "
            "runs.csv, and compare a run with a smaller `least_rebound`.",
            *(count, len(fractions), 100 * MAX_GUARDED_FRACTION, 100 * fractions[name], name),
        )


def _build_row(plan: SweepPlan, run: SweepRun, directory: Path) -> dict[str, Any]:
    """Return the varied values, Γ, the replica, the results, and then every other option."""
    summary, frames = Summary.load(directory), pd.read_csv(directory / FRAMES_FILE)
    crystal = summary.crystal
    results: dict[str, Any] = {
        "phase": crystal and classify_phase(crystal.square_fraction, crystal.hexagonal_fraction)
    }
    for name in MEAN_COLUMNS:
        # Analyses of format version 1 have no crystallites.
        results[name] = frames[name].mean() if name in frames else None
        estimate = summary.statistics.means.get(name)
        results[f"{name}_error"] = estimate.error if estimate else None
    for name in ("susceptibility", "binder"):
        estimate = getattr(crystal.moments["global_order"], name) if crystal else None
        results[name] = estimate.value if estimate else None
        results[f"{name}_error"] = estimate.error if estimate else None
    options = {
        **_get_box_options(run.box),
        **asdict(run.schedule),
        "warmup": summary.source.parameters.get("warmup", plan.schedule.warmup),
        **asdict(summary.settings),
    }
    return {
        "run": run.name,
        "analysis": directory.name,
        **{name: options[name] for name in plan.vary},
        "gamma": run.box.gamma,
        "replica": run.replica,
        **results,
        "steady": summary.statistics.steady.verdict,
        "guarded_fraction": compute_guarded_fraction(frames.iloc[-1].to_dict()),
        **options,
        "run_seed": run.box.seed,
    }


def _get_box_options(box: VibratedBox) -> dict[str, Any]:
    """Return each option of `Apparatus`, with the value in effect for those that are not set."""
    parameters = resolve_parameters(box)
    scale = parameters.diameter_mm if box.units == "mm" else 1.0
    resolved = asdict(parameters) | {
        "side": parameters.lx * scale,
        "side_y": parameters.ly * scale,
        "height": parameters.height * scale,
        "density": parameters.particles / (parameters.lx * parameters.ly),
    }
    options = {field.name: getattr(box, field.name) for field in fields(Apparatus)}
    return {
        name: resolved.get(name) if value is None else value for name, value in options.items()
    } | {"frequency": parameters.frequency_hz, "species": parameters.species or "none"}
