"""The demo's report: one run below the transition and one above it."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from quasi2d.analysis import Analysis
from quasi2d.analysis.statistics import QUANTITIES, format_estimate
from quasi2d.figures.frame import maps
from quasi2d.figures.frame.scene import Scene, scene_of
from quasi2d.figures.panel import Panel
from quasi2d.report.blocks.animation import build_track_animation
from quasi2d.report.blocks.crystal_blocks import build_crystal_panel
from quasi2d.report.blocks.frame_figures import build_scene_panel
from quasi2d.report.document import ReportFigure, ReportPage, ReportSection, ReportTable
from quasi2d.report.findings import format_run_findings
from quasi2d.report.findings.phrases import CLUSTER_INTRODUCTION, CLUSTER_SECTION_TITLE
from quasi2d.report.html.writer import write_page
from quasi2d.runtime.paths import PathLike

DETAIL_WINDOW_IN_SPACINGS = 16
COMPARISON_QUANTITIES = ("square_fraction", "largest_crystallite", "mean_order", "largest")


def write_demo_report(below: Analysis, above: Analysis, directory: PathLike, command: str) -> Path:
    """Write the comparison of the runs `below` and `above` the transition, and return its path."""
    runs = {"below": below, "above": above}
    scenes = {side: scene_of(analysis) for side, analysis in runs.items()}
    title = f"Tracked crystallites at Γ = {above.summary.gamma:g}."
    animation = build_track_animation(above, scenes["above"], title, crystallites=True)
    height = above.summary.source.parameters["height"]
    page = ReportPage(
        "Shake harder, and it freezes",
        [
            f"{label.capitalize()} at Γ = {analysis.summary.gamma:g}: {text}"
            for analysis in runs.values()
            for label, text in select_demo_findings(analysis).items()
        ],
        [
            ReportSection(
                "A liquid, and a crystal in a liquid", [*_build_crystal_figures(scenes), animation]
            ),
            ReportSection("Statistics", [_build_comparison_table(runs)]),
            ReportSection(
                CLUSTER_SECTION_TITLE, [CLUSTER_INTRODUCTION, *_build_cluster_figures(scenes)]
            ),
        ],
        subtitle=(
            f"{len(above.last_frame):,} hard spheres between two plates {height:g} diameters "
            "apart, vibrated vertically with a peak acceleration of Γ times gravity. Simulated "
            "and analysed on this computer."
        ),
        command=command,
    )
    return write_page(page, directory)


def select_demo_findings(analysis: Analysis) -> dict[str, str]:
    """Return whether `analysis` has a crystal and, if so, its amount, grains and duration."""
    crystal = analysis.summary.crystal
    labels = ("crystal", "solid", "grains", "duration")[
        : 4 if crystal and crystal.is_present else 1
    ]
    return {label: text for label, text in format_run_findings(analysis).items() if label in labels}


def _build_crystal_figures(scenes: Mapping[str, Scene]) -> list[ReportFigure]:
    """Return the maps of the crystallites and of the order of both `scenes`."""
    return [
        ReportFigure(
            "Crystallites.",
            "The spheres from above. Above the transition, part of the layer forms a square "
            "bilayer. Each periodic box is shifted to centre its largest crystallite.",
            [
                build_crystal_panel(f"crystallites-{side}", _format_title(side, scene), scene)
                for side, scene in scenes.items()
            ],
        ),
        ReportFigure(
            "Bond order.",
            "The same spheres, coloured by their fourfold bond order.",
            _build_panel_pair("order", scenes, maps.plot_order),
        ),
    ]


def _build_cluster_figures(scenes: Mapping[str, Scene]) -> list[ReportFigure]:
    """Return the maps of the clusters' orientation and edges of both `scenes`."""
    detail_scenes = {
        side: scene.zoom(scene.view.center, DETAIL_WINDOW_IN_SPACINGS)
        for side, scene in scenes.items()
    }
    return [
        ReportFigure(
            "Orientation.",
            "Ordered neighbours form clusters, in the liquid too. Only a crystal has a uniform "
            "orientation, and so a single colour.",
            _build_panel_pair("orientation", scenes, maps.plot_orientation),
        ),
        ReportFigure(
            "Detail.",
            "The centre of each box, with the edges that join ordered neighbours into clusters.",
            _build_panel_pair("links", detail_scenes, maps.plot_links, maps.tabulate_links),
        ),
    ]


def _format_title(side: str, scene: Scene) -> str:
    return f"Γ = {scene.source.gamma:g}, {side} the transition"


def _build_panel_pair(
    name: str,
    scenes: Mapping[str, Scene],
    plot: Callable[..., Axes],
    tabulate: Callable[[Scene], pd.DataFrame] = Scene.tabulate,
) -> list[Panel]:
    """Return one panel of `plot` per side of the transition."""
    return [
        build_scene_panel(
            f"{name}-{side}", _format_title(side, scene), scene, plot, tabulate(scene)
        )
        for side, scene in scenes.items()
    ]


def _build_comparison_table(runs: Mapping[str, Analysis]) -> ReportTable:
    """Return `COMPARISON_QUANTITIES` with one column per run."""
    quantities = [QUANTITIES[name] for name in COMPARISON_QUANTITIES]
    columns = {
        f"Γ = {analysis.summary.gamma:g}": [
            format_estimate(quantity.get_estimate(analysis.summary.statistics))
            for quantity in quantities
        ]
        for analysis in runs.values()
    }
    return ReportTable(
        "Means over the frames, with 95% confidence intervals. These runs are small and short, in "
        "a box lower than the default, which freezes more readily. quasi2d sweep runs a full "
        "study.",
        pd.DataFrame({"quantity": [quantity.label for quantity in quantities], **columns}),
        name="comparison",
    )
