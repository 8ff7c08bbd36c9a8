"""The maps, tables and plots of a run's crystallites."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from quasi2d.analysis import Analysis
from quasi2d.figures.frame import crystal_maps
from quasi2d.figures.frame.scene import Scene, scene_of
from quasi2d.figures.panel import Panel
from quasi2d.figures.run import distributions, lifespans, time_series
from quasi2d.figures.units import get_length_unit
from quasi2d.report.blocks.animation import build_track_animation
from quasi2d.report.blocks.frame_figures import build_scene_panel, describe_frame
from quasi2d.report.document import ReportBlock, ReportFigure, ReportTable
from quasi2d.report.findings.crystals import SYMMETRY_NAMES, tabulate_snapshots

MAX_SNAPSHOT_MAPS = 6
MAX_LISTED_CRYSTALLITES = 8
MAX_LISTED_SNAPSHOTS = 50
MIN_CRYSTALLITES_PER_DISTRIBUTION = 20
COLOR_KEY = (
    "Square crystallites have warm colours, hexagonal ones cool colours, with a shade per grain."
)


def generate_crystal_blocks(analysis: Analysis, scene: Scene) -> Iterator[ReportBlock]:
    """Yield the blocks on the crystallites, starting with the map of `scene`."""
    is_time_series = not analysis.summary.source.snapshots
    if is_time_series or len(analysis.frames) == 1 or scene.image is not None:
        yield build_crystal_figure(scene)
    if not is_time_series and len(analysis.frames) > 1:
        yield _build_snapshot_figure(analysis)
        rows = tabulate_snapshots(analysis)
        yield ReportTable(
            "The snapshots. Fractions leave out the boundary of the field.",
            rows.head(MAX_LISTED_SNAPSHOTS),
            name="snapshots",
            csv_rows=rows,
        )
    if (scene.crystal_labels["crystallite"] >= 0).any():
        yield _build_crystallite_table(analysis, scene)
    yield _build_structure_figure(scene.remove_image())
    yield _build_statistics_figure(analysis)
    is_solid = [(frame.labels["crystallite"] >= 0).any() for frame in analysis.samples]
    if is_time_series and sum(is_solid) > 1:
        yield build_track_animation(analysis, scene, "Tracked crystallites.", crystallites=True)


def build_crystal_panel(name: str, title: str, scene: Scene) -> Panel:
    """Return the map of the crystallites of `scene`."""
    labels = scene.crystal_labels
    columns = {name: labels[name] for name in ("symmetry", "crystallite")}
    panel = build_scene_panel(
        name, title, scene, crystal_maps.plot_crystallites, scene.tabulate(columns)
    )
    return replace(panel, no_data_reason="" if len(scene.points) else "The frame is empty.")


def build_crystal_orientation_panel(name: str, title: str, scene: Scene) -> Panel:
    """Return the map of the lattice orientation in the crystallites of `scene`."""
    angles = crystal_maps.compute_lattice_angles(scene).astype(np.float32)
    rows = scene.tabulate({"orientation": angles})
    panel = build_scene_panel(name, title, scene, crystal_maps.plot_crystallite_orientation, rows)
    reason = "" if np.isfinite(angles).any() else "The frame has no crystallite."
    return replace(panel, no_data_reason=reason)


def describe_crystallites(scene: Scene) -> str:
    """Return the number of crystallites of each symmetry in the frame of `scene`."""
    labels = scene.crystal_labels
    counts = {
        name: len(np.unique(labels["crystallite"][labels["symmetry"] == symmetry]))
        for symmetry, name in SYMMETRY_NAMES.items()
    }
    parts = [f"{count:,} {name}" for name, count in counts.items() if count]
    return f"{' and '.join(parts) or 'no'} crystallite{'s' * (sum(counts.values()) > 1)}"


def build_crystal_figure(scene: Scene) -> ReportFigure:
    """Return the maps of the crystallites of `scene` and of their orientation."""
    background = "" if scene.image is None else " over the camera image"
    return ReportFigure(
        f"Crystallites and their orientation{background}.",
        f"{describe_frame(scene)}{', after an overview of all' * scene.is_cropped}. {COLOR_KEY}",
        [
            *([_build_overview_panel(scene)] if scene.is_cropped else []),
            build_crystal_panel(
                "crystallites",
                "centre" if scene.is_cropped else describe_crystallites(scene),
                scene,
            ),
            build_crystal_orientation_panel("crystallite-orientation", "orientation", scene),
        ],
    )


def _build_overview_panel(scene: Scene) -> Panel:
    """Return the map of the whole of a cropped `scene`, with one row per crystallite."""
    scene, labels = scene.remove_crop().remove_image(), scene.crystal_labels
    is_solid = labels["crystallite"] >= 0
    members = pd.DataFrame({name: labels[name][is_solid] for name in ("crystallite", "symmetry")})
    rows = members.value_counts().rename("size").reset_index()
    title = describe_crystallites(scene)
    return build_scene_panel(
        "crystallite-overview", title, scene, crystal_maps.plot_crystallites, rows
    )


def _build_snapshot_figure(analysis: Analysis) -> ReportFigure:
    panels = []
    for frame in analysis.samples[:MAX_SNAPSHOT_MAPS]:
        scene = scene_of(analysis, frame)
        title = f"{describe_frame(scene).removeprefix('Frame ')}\n{describe_crystallites(scene)}"
        panels.append(build_crystal_panel(f"crystallites-{frame.number}", title, scene))
    subset = f"The first {len(panels)} snapshots. " * (len(panels) < len(analysis.frames))
    return ReportFigure("Crystallites in each snapshot.", subset + COLOR_KEY, panels)


def _build_crystallite_table(analysis: Analysis, scene: Scene) -> ReportTable:
    table = analysis.crystallites[analysis.crystallites["frame"] == scene.frame.number]
    unit = get_length_unit(scene.source)
    rows = pd.DataFrame(
        {
            "crystallite": table["crystallite"],
            "symmetry": table["symmetry"].map(dict(SYMMETRY_NAMES)),
            "particles": table["size"],
            f"x ({unit})": table["x"],
            f"y ({unit})": table["y"],
            "orientation (degrees)": table["orientation"].round(1),
        }
    )
    if analysis.frames["tracked"].any():
        link_counts = analysis.crystallite_tracks.set_index("track")["links"]
        rows["frames in its track"] = table["track"].map(link_counts) + 1
    subset = "largest " * (len(rows) > MAX_LISTED_CRYSTALLITES)
    return ReportTable(
        f"{describe_frame(replace(scene, is_cropped=False))}: the {subset}crystallites.",
        rows.head(MAX_LISTED_CRYSTALLITES),
        name="frame-crystallites",
        csv_rows=rows,
    )


def _build_structure_figure(scene: Scene) -> ReportFigure:
    labels = scene.crystal_labels
    density_rows = scene.tabulate({"local_density": labels["local_density"]})
    defect_rows = scene.tabulate({name: labels[name] for name in ("coordination", "defect")})
    return ReportFigure(
        "Local density and defects.",
        f"{describe_frame(scene)}. The density is the inverse area of the Voronoi cell. A defect "
        "has other than six neighbours: other than four in a square crystallite, and three in the "
        "honeycomb that a hexagonal bilayer projects.",
        [
            build_scene_panel(
                "local-density", "density", scene, crystal_maps.plot_local_density, density_rows
            ),
            build_scene_panel("defects", "defects", scene, crystal_maps.plot_defects, defect_rows),
        ],
    )


def _build_statistics_figure(analysis: Analysis) -> ReportFigure:
    summary = analysis.summary
    plots = {
        "crystallite-sizes": distributions.build_size_distribution_plot(summary, crystallites=True)
    }
    if not summary.source.snapshots:
        plots = {
            "crystal-fractions": time_series.build_crystal_fraction_plot(analysis),
            **plots,
            "crystallite-lifespans": lifespans.build_lifespans_plot(summary, crystallites=True),
        }
    panels = [Panel.from_plot(name, plot) for name, plot in plots.items()]
    if (count := len(analysis.crystallites)) < MIN_CRYSTALLITES_PER_DISTRIBUTION:
        reason = f"It needs {MIN_CRYSTALLITES_PER_DISTRIBUTION} crystallites; the run has {count}."
        index = list(plots).index("crystallite-sizes")
        panels[index] = replace(panels[index], no_data_reason=reason)
    if not count:
        panels = [replace(panel, no_data_reason="There are no crystallites.") for panel in panels]
    caption = "Over all frames."
    if (statistics := summary.statistics.crystallites) and statistics.sizes.fit:
        lower_limit = statistics.sizes.fit.lower_limit
        caption += f" The size model is ρ(n) ∝ n^α exp(−n/n*) for n ≥ {lower_limit}."
    if not (summary.source.snapshots or panels[-1].no_data_reason):
        caption += " Lifespans are Kaplan-Meier means, with the model τ ∝ n^η."
    return ReportFigure("Crystallite statistics.", caption, panels)
