"""The report on one run. `RUN_SECTIONS` lists its sections."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from quasi2d.analysis import Analysis
from quasi2d.analysis.results.study import is_ramp
from quasi2d.analysis.results.summary import Summary
from quasi2d.figures.frame.camera_image import CameraImage
from quasi2d.figures.frame.scene import Scene, find_frame_by_name, scene_of
from quasi2d.figures.frame.viewport import Viewport
from quasi2d.figures.panel import Panel
from quasi2d.figures.run.distributions import build_exponent_by_lower_limit_plot
from quasi2d.figures.run.time_series import build_crystal_fraction_plot, find_temperature_columns
from quasi2d.report.blocks import curve_figures, frame_figures, run_tables
from quasi2d.report.blocks.crystal_blocks import build_crystal_figure, generate_crystal_blocks
from quasi2d.report.blocks.dynamics_blocks import build_dynamics_blocks
from quasi2d.report.blocks.ramp_figures import build_hysteresis_figure
from quasi2d.report.document import (
    ReportBlock,
    ReportFigure,
    ReportHeading,
    ReportList,
    ReportOmission,
    ReportPage,
    SectionBuilder,
    build_sections,
)
from quasi2d.report.findings import (
    format_cluster_findings,
    format_run_findings,
    generate_run_warnings,
)
from quasi2d.report.findings.phrases import CLUSTER_INTRODUCTION, CLUSTER_SECTION_TITLE
from quasi2d.report.html.writer import publish_page
from quasi2d.runtime.paths import PathLike

# Positions on the boundary of an image can round to just outside it.
MAX_FRACTION_OUTSIDE_IMAGE = 0.02


@dataclass(frozen=True, slots=True, eq=False)
class RunContext:
    """The input of each section builder.

    Attributes
    ----------
    analysis
        The run.
    scene
        The frame that the maps show, without a camera image.
    image_scene
        The same frame, with the camera image if there is one.
    """

    analysis: Analysis
    scene: Scene
    image_scene: Scene

    @property
    def summary(self) -> Summary:
        return self.analysis.summary


def _build_crystal_section(run: RunContext) -> list[ReportBlock]:
    if run.summary.crystal is None:
        reason = f"quasi2d {run.summary.version} analysed the run, and did not search for them."
        return [ReportOmission("Crystallites", reason)]
    return list(generate_crystal_blocks(run.analysis, run.image_scene))


def _build_ramp_section(run: RunContext) -> list[ReportBlock]:
    if run.summary.crystal is None:
        return _build_crystal_section(run)
    panel = Panel.from_plot("crystal-fractions", build_crystal_fraction_plot(run.analysis))
    return [
        build_hysteresis_figure(run.summary),
        ReportFigure("Crystal fractions in time.", "", [panel]),
        build_crystal_figure(run.image_scene),
    ]


def _build_correlation_section(run: RunContext) -> list[ReportBlock]:
    blocks: list[ReportBlock] = [curve_figures.build_spatial_correlation_figure(run.summary)]
    if not run.summary.source.snapshots:
        blocks.append(curve_figures.build_time_series_figure(run.analysis))
    return blocks


def _build_temperature_section(run: RunContext) -> list[ReportBlock]:
    if not find_temperature_columns(run.analysis):
        return []
    return [curve_figures.build_temperature_figure(run.analysis)]


def _build_cluster_section(run: RunContext) -> list[ReportBlock]:
    summary = run.summary
    lower_limit_plot = build_exponent_by_lower_limit_plot(summary)
    lower_limit_panel = Panel.from_plot("fig4b-lower-limit", lower_limit_plot, "(b)")
    lower_limit_caption = "For a power law, (b) is constant." * lower_limit_plot.has_data
    is_custom = bool(summary.plugins.keys() & {"null_model", "cluster_finder"})
    return [
        CLUSTER_INTRODUCTION,
        ReportList(_format_items(format_cluster_findings(run.analysis))),
        run_tables.build_exponent_table(summary),
        ReportHeading("Order and clusters"),
        frame_figures.build_cluster_figure(run.image_scene),
        frame_figures.build_order_figure(run.image_scene),
        frame_figures.build_null_model_figure(run.scene, is_custom=is_custom),
        frame_figures.build_cluster_network_figure(run.scene),
        ReportHeading("Sizes"),
        curve_figures.build_size_figure(summary, [lower_limit_panel], lower_limit_caption),
        run_tables.build_size_model_table(summary),
        ReportHeading("Tracking"),
        *frame_figures.build_tracking_blocks(run.analysis, run.scene),
        curve_figures.build_lifespan_figure(summary),
        ReportHeading("Contacts and entropy"),
        curve_figures.build_contact_figure(summary),
        run_tables.build_entropy_table(summary),
    ]


def _format_items(findings: Mapping[str, str]) -> list[str]:
    return [f"{label.capitalize()}: {text}" for label, text in findings.items()]


def _build_settings_section(run: RunContext) -> list[ReportBlock]:
    return [*run_tables.build_provenance_tables(run.summary)]


# The sections in page order. A builder that returns no blocks omits its section.
RUN_SECTIONS: frozendict[str, SectionBuilder[RunContext]] = frozendict(
    {
        "Crystals": _build_crystal_section,
        "Temperatures": _build_temperature_section,
        "Correlations": _build_correlation_section,
        "Dynamics": lambda run: build_dynamics_blocks(run.summary),
        CLUSTER_SECTION_TITLE: _build_cluster_section,
        "Settings": _build_settings_section,
    }
)

# A ramp has no steady state, so its report has no statistics pooled over frames.
RAMP_SECTIONS: frozendict[str, SectionBuilder[RunContext]] = frozendict(
    {
        "Ramp": _build_ramp_section,
        "Temperatures": _build_temperature_section,
        "Settings": _build_settings_section,
    }
)


def write_run_report(
    analysis: Analysis,
    folder: PathLike,
    *,
    image: CameraImage | PathLike | None = None,
    overwrite: bool = False,
) -> Path:
    """Write the report on one run, as `report.html` and `figures/`.

    Parameters
    ----------
    analysis
        The analyzed run.
    folder
        The output directory.
    image
        A camera image to draw the maps over. It belongs to the stored frame with the same
        name, or else to the first frame.
    overwrite
        Replace an existing report and its figures.

    Returns
    -------
    Path
        The path of `report.html`.

    Raises
    ------
    InputError
        If `image` is unreadable, or `folder` contains a report and `overwrite` is False.
    """
    return publish_page(build_run_page(analysis, image), folder, overwrite=overwrite)


def build_run_page(analysis: Analysis, image: CameraImage | PathLike | None = None) -> ReportPage:
    """Return the report on `analysis`, without drawing its panels."""
    summary = analysis.summary
    if image is None:
        image_scene = frame_figures.select_representative_scene(analysis)
    else:
        image_scene = scene_of(analysis, image=image)
    context = RunContext(analysis, image_scene.remove_image(), image_scene)
    findings, warnings = format_run_findings(analysis), list(generate_run_warnings(summary))
    if any(summary.statistics.steady.reason in warning for warning in warnings):
        findings.pop("steady state", None)
    subject = "Clusters" if summary.crystal is None else "Crystals"
    return ReportPage(
        f"{subject} in {Path(summary.source.name).name or summary.source.name}",
        _format_items(findings),
        build_sections(RAMP_SECTIONS if is_ramp(summary) else RUN_SECTIONS, context),
        warnings=[*warnings, *_generate_image_warnings(analysis, image_scene)],
        subtitle=f"{_describe_run(analysis)} {curve_figures.UNCERTAINTY_NOTE}",
        command=summary.command,
    )


def _describe_run(analysis: Analysis) -> str:
    """Return a sentence with the frame count, the particle count and Γ."""
    frames, gamma = analysis.frames, analysis.summary.gamma
    frame_count = f"{len(frames):,} frame{'s' * (len(frames) != 1)}"
    qualifier = "about " if frames["particles"].nunique() > 1 else ""
    condition = "" if gamma is None else f" at Γ = {gamma:g}"
    return f"{frame_count} of {qualifier}{frames['particles'].mean():,.0f} particles{condition}."


def _generate_image_warnings(analysis: Analysis, scene: Scene) -> Iterator[str]:
    """Yield a warning for each sign that `scene.image` does not show `scene.frame`."""
    if scene.image is None or not len(scene.points):
        return
    frame_name = scene.source.frame_names.get(scene.frame.number)
    is_unmatched = find_frame_by_name(analysis, scene.image.name) is None
    if frame_name and scene.source.snapshots and is_unmatched:
        yield (
            f"The image {scene.image.name} is drawn under the first frame, {frame_name}. If it "
            "shows another frame, select that one with --frames."
        )
    left, right, bottom, top = scene.image.get_extent(scene.source)
    outside_fraction = 1 - Viewport(left, top, right, bottom).contains(scene.points).mean()
    if outside_fraction > MAX_FRACTION_OUTSIDE_IMAGE:
        yield (
            f"{outside_fraction:.0%} of the particles lie outside the camera image. Check that it "
            "is the correct image, and set --pixel-size if the positions are not in pixels."
        )
