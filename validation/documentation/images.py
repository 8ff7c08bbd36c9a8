"""The images of the manual's results, each a grid of the reports' panels."""

import itertools
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image

from quasi2d.analysis.results.study import Study
from quasi2d.figures.panel import Panel, save_panels
from quasi2d.figures.study import trends
from quasi2d.validation.documentation.tables import CaseGroups
from quasi2d.validation.result import ValidationResult

CHANCE_TABLES = ("chance_sizes", "percolation_scan")
REDUCTION_FACTOR = 2
COLOR_COUNT = 256

type PanelGrid = Sequence[Sequence[Panel]]


def build_study_grids(groups: CaseGroups) -> dict[str, PanelGrid]:
    """Return the panels of each image of the study by file stem, with one row per case."""
    grids: dict[str, list[list[Panel]]] = {"study-transition": [], "study": [], "entropy": []}
    for case, group in groups.items():
        study = Study([replace(group, name=str(case))], [])
        rows = {
            "study-transition": [
                trends.build_transition_plot(study),
                trends.build_against_gamma_plot(study, "largest"),
                trends.build_against_gamma_plot(study, "susceptibility"),
            ],
            "study": [
                trends.build_against_epsilon_plot(study, "alpha"),
                trends.build_scaling_plot(study, "cutoff"),
                trends.build_scaling_plot(study, "mean_square"),
            ],
            "entropy": [
                trends.build_entropy_plot(study),
                trends.build_entropy_slope_plot(study),
                trends.build_scaling_plot(study, "order_variance"),
            ],
        }
        for name, plots in rows.items():
            grids[name].append([Panel.from_plot(name, plot, str(case)) for plot in plots])
    return dict(grids)


def build_chance_grids(results: Sequence[ValidationResult]) -> dict[str, PanelGrid]:
    """Return the panels of the surrogates' image by file stem, if that suite is in `results`."""
    panels = [
        Panel(name, table.rows, partial(table.draw, table.rows))
        for result in results
        for name, table in result.tables.items()
        if name in CHANCE_TABLES and table.draw
    ]
    return {"chance": [panels]} if panels else {}


def write_images(grids: Mapping[str, PanelGrid], directory: Path) -> None:
    """Write each grid as `directory`/STEM.png."""
    with tempfile.TemporaryDirectory() as panel_directory:
        for name, grid in grids.items():
            rows = [list(save_panels(row, Path(panel_directory))) for row in grid]
            image = _tile_images(rows).reduce(REDUCTION_FACTOR)
            image = image.quantize(
                COLOR_COUNT, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
            )
            image.save(directory / f"{name}.png", optimize=True)


def _tile_images(rows: Sequence[Sequence[Image.Image]]) -> Image.Image:
    widths = (max(image.width for image in column) for column in zip(*rows, strict=True))
    heights = (max(image.height for image in row) for row in rows)
    *lefts, width = itertools.accumulate(widths, initial=0)
    *tops, height = itertools.accumulate(heights, initial=0)
    result = Image.new("RGB", (width, height), "white")
    for top, row in zip(tops, rows, strict=True):
        for left, image in zip(lefts, row, strict=True):
            result.paste(image, (left, top))
    return result
