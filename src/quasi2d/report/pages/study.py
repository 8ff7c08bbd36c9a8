"""The report on several runs across Γ. `STUDY_SECTIONS` lists its sections."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from quasi2d.analysis.results.discovery import find_summaries
from quasi2d.analysis.results.grid import ANALYSIS_AXES, ParameterGrid, build_grid
from quasi2d.analysis.results.study import Study, compare_runs
from quasi2d.analysis.results.summary import Summary
from quasi2d.figures.frame.maps import plot_order
from quasi2d.report.blocks import (
    curve_figures,
    frame_figures,
    grid_figures,
    study_tables,
    trend_figures,
)
from quasi2d.report.blocks.ramp_figures import build_hysteresis_figure
from quasi2d.report.document import (
    ReportBlock,
    ReportFigure,
    ReportList,
    ReportOmission,
    ReportPage,
    SectionBuilder,
    build_sections,
)
from quasi2d.report.findings import generate_study_findings, generate_study_warnings
from quasi2d.report.findings.ramp import describe_ramp
from quasi2d.report.html.writer import publish_page
from quasi2d.report.pages.representative_run import RepresentativeRun, load_representative_run
from quasi2d.runtime.paths import PathLike

MAX_COMPARED_BOXES = 4
"""More boxes get only `GRID_SECTIONS`, since their overlaid curves would be illegible."""

NO_POSITIONS_MESSAGE = (
    "Figs. 1, 2, 3 and 5 and the animation are omitted: they need positions, and only the "
    "summaries of these runs were given."
)


@dataclass(frozen=True, slots=True, eq=False)
class StudyContext:
    """The input of each section builder. `representative` is None if no run has positions."""

    study: Study
    grid: ParameterGrid
    representative: RepresentativeRun | None


def _build_ramp_section(context: StudyContext) -> list[ReportBlock]:
    blocks: list[ReportBlock] = []
    for number, run in enumerate(context.study.ramps, 1):
        findings = [f"{label.capitalize()}: {text}" for label, text in describe_ramp(run)]
        blocks += [build_hysteresis_figure(run, f"-{number}"), ReportList(findings)]
    return blocks


def _build_phase_section(context: StudyContext) -> list[ReportBlock]:
    return grid_figures.build_phase_blocks(context.grid)


def _build_finite_size_section(context: StudyContext) -> list[ReportBlock]:
    return grid_figures.build_finite_size_blocks(context.grid)


def _build_grid_settings_section(context: StudyContext) -> list[ReportBlock]:
    reason = (
        f"More than {MAX_COMPARED_BOXES} boxes are compared. For these, pass the runs of fewer "
        "boxes to `quasi2d report`."
    )
    return [
        *study_tables.build_common_settings_tables(context.study.summaries, "all runs"),
        ReportOmission("Exponents, maps and curves", reason),
    ]


def _build_transition_section(context: StudyContext) -> list[ReportBlock]:
    blocks: list[ReportBlock] = [trend_figures.build_transition_figure(context.study)]
    if (run := context.representative) and len(run.comparison_scenes) > 1:
        panels = [
            frame_figures.build_scene_panel(
                f"order-map-{number}", frame_figures.describe_frame(scene), scene, plot_order
            )
            for number, scene in enumerate(run.comparison_scenes, 1)
        ]
        blocks.append(ReportFigure("Order across Γ.", "A crystal is a bright patch.", panels))
    return blocks


def _build_exponent_section(context: StudyContext) -> list[ReportBlock]:
    study = context.study
    return [
        *(study_tables.build_group_exponent_table(study, group) for group in study.groups),
        *(study_tables.build_group_run_table(study, group) for group in study.groups),
    ]


def _build_order_section(context: StudyContext) -> list[ReportBlock]:
    if (run := context.representative) is None:
        return [NO_POSITIONS_MESSAGE]
    return [
        frame_figures.build_order_figure(run.scene),
        frame_figures.build_null_model_figure(run.scene),
    ]


def _build_size_section(context: StudyContext) -> list[ReportBlock]:
    return [trend_figures.build_size_trend_figure(context.study)]


def _build_tracking_section(context: StudyContext) -> list[ReportBlock]:
    run = context.representative
    return [
        *(frame_figures.build_tracking_blocks(run.analysis, run.scene) if run else []),
        curve_figures.build_lifespan_figure(context.study),
        trend_figures.build_lifespan_trend_figure(context.study),
    ]


def _build_network_section(context: StudyContext) -> list[ReportBlock]:
    run = context.representative
    return [
        *([frame_figures.build_cluster_network_figure(run.scene)] if run else []),
        curve_figures.build_contact_figure(context.study),
        trend_figures.build_contact_trend_figure(context.study),
    ]


def _build_entropy_section(context: StudyContext) -> list[ReportBlock]:
    return [trend_figures.build_entropy_figure(context.study)]


def _build_correlation_section(context: StudyContext) -> list[ReportBlock]:
    return [
        curve_figures.build_spatial_correlation_figure(context.study),
        curve_figures.build_time_series_figure(context.study),
    ]


def _build_settings_section(context: StudyContext) -> list[ReportBlock]:
    return [*study_tables.build_study_provenance_tables(context.study)]


# The sections in page order. A builder that returns no blocks omits its section.
STUDY_SECTIONS: frozendict[str, SectionBuilder[StudyContext]] = frozendict(
    {
        "Phases": _build_phase_section,
        "System size": _build_finite_size_section,
        "Ramps": _build_ramp_section,
        "The transition": _build_transition_section,
        "Exponents": _build_exponent_section,
        "Order and clusters": _build_order_section,
        "Sizes": _build_size_section,
        "Tracking": _build_tracking_section,
        "Cluster network": _build_network_section,
        "Entropy": _build_entropy_section,
        "Correlations": _build_correlation_section,
        "Settings": _build_settings_section,
    }
)

GRID_SECTIONS: frozendict[str, SectionBuilder[StudyContext]] = frozendict(
    {
        "Phases": _build_phase_section,
        "System size": _build_finite_size_section,
        "Ramps": _build_ramp_section,
        "Settings": _build_grid_settings_section,
    }
)


def write_study_report(
    runs: Iterable[PathLike],
    folder: PathLike,
    *,
    gamma_c: float | None = None,
    overwrite: bool = False,
) -> Path:
    """Write the report on several runs across Γ, as `report.html` and `figures/`.

    Parameters
    ----------
    runs
        Analysis directories, directories that contain some, or summary files. The maps of
        particles are omitted if there are only summary files.
    folder
        The output directory.
    gamma_c
        The critical acceleration Γc, in units of g. By default it is estimated from the runs.
    overwrite
        Replace an existing report and its figures.

    Returns
    -------
    Path
        The path of `report.html`.

    Raises
    ------
    InputError
        If a run is missing or unreadable, the runs have different symmetries, `gamma_c` is not
        positive, or `folder` contains a report and `overwrite` is False.
    """
    return publish_page(build_study_page(runs, gamma_c), folder, overwrite=overwrite)


def build_study_page(
    runs: Iterable[PathLike], gamma_c: float | None = None, command: str = ""
) -> ReportPage:
    """Return the report on `runs`, without drawing its panels."""
    summaries = {path: Summary.load(path) for path in find_summaries(runs)}
    study = compare_runs(summaries.values(), gamma_c)
    grid = build_grid(study)
    findings = [grid_figures.describe_phases(grid)] if grid.box_axes else []
    if not study.summaries:
        title = "Ramps of Γ"
        sections = build_sections({"Ramps": _build_ramp_section}, StudyContext(study, grid, None))
    elif len(grid.split(ANALYSIS_AXES)) > MAX_COMPARED_BOXES:
        title, findings = "Phase diagram", [*findings, *grid_figures.describe_onsets(grid)]
        sections = build_sections(GRID_SECTIONS, StudyContext(study, grid, None))
    else:
        title, findings = "Clusters across Γ", [*findings, *generate_study_findings(study)]
        context = StudyContext(study, grid, load_representative_run(study, summaries))
        sections = build_sections(STUDY_SECTIONS, context)
    return ReportPage(
        title,
        findings,
        sections,
        warnings=list(generate_study_warnings(study)),
        subtitle=f"{_describe_study(study)} {curve_figures.UNCERTAINTY_NOTE}",
        command=command,
    )


def _describe_study(study: Study) -> str:
    """Return a sentence with the run count, the range of Γ, the frame count and the symmetry."""
    runs = [*study.summaries, *study.ramps]
    frame_count = sum(run.statistics.frames for run in runs)
    gammas = {run.gamma for run in runs if run.gamma is not None}
    gamma_range = f" from Γ = {min(gammas):g} to {max(gammas):g}" if len(gammas) > 1 else ""
    return (
        f"{len(runs)} run{'s' * (len(runs) > 1)}{gamma_range}, {frame_count:,} frames in total, "
        f"analysed for {runs[0].symmetry}-fold order."
    )
