"""Calibrate the `experiment` preset. In the repository root, also update the manual's page."""

import argparse
import sys
from pathlib import Path

import pandas as pd

from quasi2d.analysis import Analysis
from quasi2d.analysis.statistics import PAPER
from quasi2d.core.errors import Quasi2DError
from quasi2d.figures import scene_of
from quasi2d.figures.panel import Panel
from quasi2d.report.blocks.crystal_blocks import build_crystal_panel
from quasi2d.validation.calibration.onset import find_onsets, fit_restitution
from quasi2d.validation.calibration.runs import (
    MEAN_COLUMNS,
    PRESET,
    build_sweep_plans,
    run_calibration,
    tabulate_runs,
)
from quasi2d.validation.documentation.images import write_images
from quasi2d.validation.documentation.manual import CALIBRATION_PAGE, replace_blocks
from quasi2d.validation.markdown import format_markdown_table

MAPPED_GAMMAS = (4.5, 5.5)


def build_blocks(runs: pd.DataFrame) -> dict[str, str]:
    """Return the generated blocks of the manual's page, by name."""
    onsets = find_onsets(runs[runs["least_rebound"] == PRESET.least_rebound])
    gamma_c = PAPER["gamma_c"].value
    restitution = fit_restitution(onsets, gamma_c)
    fit = (
        "Fewer than two onsets are bracketed."
        if restitution is None
        else f"A line through the onsets reaches Γ = {gamma_c} at {restitution:.3f}."
    )
    table = runs[["plate_restitution", "least_rebound", "gamma"]].copy()
    for name in ("lasting_fraction", "guarded_fraction"):
        table[name] = runs[name].map("{:.2%}".format)
    for name in MEAN_COLUMNS:
        table[name] = runs[name].combine(runs[f"{name}_error"], "{:.4f} ± {:.4f}".format)
    onset_table = format_markdown_table(onsets.round(2).rename(columns=_format_heading))
    return {
        "calibration-onsets": f"{onset_table}\n\n{fit} The preset has {PRESET.plate_restitution}.",
        "calibration-runs": format_markdown_table(table.rename(columns=_format_heading)),
    }


def _format_heading(name: str) -> str:
    return name.replace("_", " ")


def _build_map(analysis: Analysis) -> Panel:
    scene = scene_of(analysis, analysis.last_frame)
    return build_crystal_panel("calibration", f"Γ = {analysis.summary.gamma:g}", scene)


def _is_mapped(analysis: Analysis) -> bool:
    parameters = analysis.summary.source.parameters
    names = ("plate_restitution", "least_rebound")
    is_preset = all(parameters[name] == getattr(PRESET, name) for name in names)
    return is_preset and analysis.summary.gamma in MAPPED_GAMMAS


def main() -> None:
    """Parse the command line, make the missing runs and print the tables."""
    parser = argparse.ArgumentParser(
        "python -m quasi2d.validation.calibration", description=__doc__
    )
    parser.add_argument("out", type=Path, help="the directory of the runs; finished ones are kept")
    try:
        analyses = run_calibration(build_sweep_plans(), parser.parse_args().out)
    except Quasi2DError as error:
        sys.exit(str(error))
    blocks = build_blocks(tabulate_runs(analyses))
    print(*blocks.values(), sep="\n\n")
    if CALIBRATION_PAGE.is_file():
        replace_blocks(CALIBRATION_PAGE, blocks)
        maps = [_build_map(analysis) for analysis in analyses if _is_mapped(analysis)]
        write_images({"calibration": [maps]}, CALIBRATION_PAGE.parents[1] / "images")


if __name__ == "__main__":
    main()
