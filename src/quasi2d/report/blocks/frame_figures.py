"""The figures that need particle positions: the paper's Figs. 1, 2, 3 and 5."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from quasi2d.analysis import Analysis
from quasi2d.analysis.clustering.clusters import find_clusters
from quasi2d.analysis.settings import NullModel
from quasi2d.core.frames import Origin
from quasi2d.figures.frame import maps, tracking_steps
from quasi2d.figures.frame.scene import Scene, scene_of
from quasi2d.figures.panel import MARGINS_INCHES, Panel
from quasi2d.figures.style import COLUMN_INCHES
from quasi2d.report.blocks.animation import build_track_animation
from quasi2d.report.document import ReportBlock, ReportFigure, ReportOmission

PAPER_NULL_MODELS: tuple[NullModel, ...] = ("newman-girvan", "geographic", "entropic")
# Limits restarts × edges for the null models that only Fig. 2 uses: 20 restarts at the paper's N.
MAX_RESTART_EDGE_PRODUCT = 400_000
NETWORK_WINDOW_IN_SPACINGS = 45
DIAGRAM_SIZE_INCHES = (COLUMN_INCHES, 1.55)


def select_representative_scene(analysis: Analysis) -> Scene:
    """Return the first stored frame with a defined order, or the last such one of a simulation.

    A simulation's crystal is largest at its end. If another stored frame has over twice as many
    particles in crystallites, the one with the most is returned instead.
    """
    frames = [*analysis.samples, analysis.last_frame]
    if analysis.summary.source.origin is Origin.SIMULATED:
        frames.reverse()
    frames = [frame for frame in frames if (frame.labels["order"] >= 0).any()]
    solid_counts = [np.count_nonzero(frame.labels.get("symmetry", ())) for frame in frames]
    if frames and 2 * solid_counts[0] < max(solid_counts):
        return scene_of(analysis, frames[int(np.argmax(solid_counts))])
    return scene_of(analysis, next(iter(frames), None))


def build_scene_panel(
    name: str,
    title: str,
    scene: Scene,
    plot: Callable[..., Axes],
    rows: pd.DataFrame | None = None,
) -> Panel:
    """Return a panel with the aspect ratio of `scene`. `rows` defaults to the visible particles."""
    aspect_ratio = min(max(scene.view.height / scene.view.width, 0.4), 1.5)
    left, bottom, right, top = MARGINS_INCHES
    size = (COLUMN_INCHES, bottom + top + (COLUMN_INCHES - left - right) * aspect_ratio)
    rows = scene.tabulate() if rows is None else rows
    reason = "" if scene.clusters.tessellation.is_defined.any() else maps.NO_ORDER_MESSAGE
    return Panel(name, rows, partial(plot, scene), size, title, reason)


def describe_frame(scene: Scene) -> str:
    """Return a phrase that identifies the frame of `scene` and its visible part."""
    number, gamma = scene.frame.number, scene.source.gamma
    text = f"Frame {scene.source.frame_names.get(number, number)}"
    if gamma is not None:
        text += f" at Γ = {gamma:g}"
    if scene.is_cropped:
        text += f": the central {scene.is_visible.sum():,} of its {len(scene.points):,} particles"
    return text


def build_cluster_figure(scene: Scene) -> ReportFigure:
    """Return the maps of the clusters and of their orientation."""
    background = "" if scene.image is None else " over the camera image"
    return ReportFigure(
        f"Clusters and their orientation{background}.",
        f"{describe_frame(scene)}. A cluster with many "
        "colours on the orientation map is liquid, or several crystallites in contact.",
        [
            build_scene_panel("clusters", "clusters", scene, maps.plot_clusters),
            build_scene_panel("orientation", "orientation", scene, maps.plot_orientation),
        ],
    )


def build_order_figure(scene: Scene) -> ReportFigure:
    """Return Fig. 1: the bond order and the edges of the network."""
    network = scene.clusters.network
    threshold = f" (here {network.threshold:.3f})" if network.is_ordered.any() else ""
    edges = maps.tabulate_links(scene)
    return ReportFigure(
        "Bond order and its network.",
        f"{describe_frame(scene)}. An edge joins neighbours that both reach the "
        f"threshold{threshold}. A particle at a boundary or a hole has undefined order, and no "
        "colour.",
        [
            build_scene_panel("fig1a-order", "(a) bond order", scene, maps.plot_order),
            build_scene_panel("fig1b-links", "(b) edges", scene, maps.plot_links, edges),
        ],
        paper_figure=1,
    )


def build_null_model_figure(scene: Scene, *, is_custom: bool = False) -> ReportFigure:
    """Return Fig. 2: the clusters under the analysis' null model and under each of the paper's.

    With `is_custom`, the clusters of `scene` come from a user's method, and no panel shows them.
    """
    network, settings = scene.clusters.network, scene.settings
    max_restarts = max(MAX_RESTART_EDGE_PRODUCT // max(len(network.links), 1), 1)
    restarts = min(settings.restarts, max_restarts)
    panels = []
    null_models = dict.fromkeys((*PAPER_NULL_MODELS, settings.null))
    for letter, null in zip(ascii_lowercase, null_models, strict=False):
        clusters = scene.clusters
        if is_custom or null != settings.null:
            alternative = replace(settings, null=null, backend="quasi2d", restarts=restarts)
            clusters = find_clusters(network, alternative)
        name = f"fig2{letter}-{null}"
        title = f"({letter}) {null}: {len(clusters):,} clusters, largest {clusters.largest:,}"
        panel_scene = replace(scene, clusters=clusters)
        panels.append(build_scene_panel(name, title, panel_scene, maps.plot_clusters))
    method = "the custom method" if is_custom else f"the {settings.null} model"
    return ReportFigure(
        "The null models.",
        f"The same frame at resolution {settings.resolution:g}; grey particles are in no cluster. "
        f"All statistics use {method}. The others show the best of "
        f"{restarts} restarts.",
        panels,
        paper_figure=2,
    )


def build_cluster_network_figure(scene: Scene) -> ReportFigure:
    """Return Fig. 3: the cluster network in the window that has the most clusters."""
    window = _find_densest_window(scene)
    rows = maps.tabulate_cluster_network(window)
    contact_rule = {
        "shared": "are neighbours, or share a neighbour that is in no cluster",
        "literal": "an edge of the particle network connects",
    }[scene.settings.contact]
    return ReportFigure(
        "The cluster network.",
        f"{describe_frame(scene)}. This window has the most clusters. Each node is at a cluster's "
        f"centre and scales with its size. Edges join clusters that {contact_rule}.",
        [build_scene_panel("fig3-cluster-network", "", window, maps.plot_cluster_network, rows)],
        paper_figure=3,
    )


def _find_densest_window(scene: Scene) -> Scene:
    """Return `scene` zoomed to the square window that contains the most clusters."""
    centers = scene.points[scene.clusters.representatives]
    centers = np.vstack([scene.view.center, centers[scene.view.contains(centers)]])
    half_width = NETWORK_WINDOW_IN_SPACINGS * scene.spacing / 2
    counts = KDTree(centers).query_ball_point(centers, half_width, p=np.inf, return_length=True)
    return scene.zoom(tuple(centers[np.argmax(counts)]), NETWORK_WINDOW_IN_SPACINGS)


def build_tracking_blocks(analysis: Analysis, scene: Scene) -> list[ReportBlock]:
    """Return Fig. 5 and the animation, or an omission if no stored frame was tracked."""
    tracked_indices = analysis.frames["tracked"].to_numpy()[: len(analysis.samples)].nonzero()[0]
    if not len(tracked_indices):
        return [ReportOmission("The steps of tracking", _explain_missing_tracking(analysis))]
    index = int(tracked_indices[0])
    earlier, later = (
        scene if frame is scene.frame else replace(scene_of(analysis, frame), source=scene.source)
        for frame in analysis.samples[index - 1 : index + 1]
    )
    return [_build_tracking_figure(earlier, later), build_track_animation(analysis, scene)]


def _explain_missing_tracking(analysis: Analysis) -> str:
    if len(analysis.frames) == 1:
        return "There is only one frame."
    if analysis.summary.source.snapshots:
        return "The frames are unrelated snapshots, so nothing is tracked."
    return f"No two of the first {len(analysis.samples)} frames are consecutive and have an order."


def _build_tracking_figure(earlier: Scene, later: Scene) -> ReportFigure:
    """Return Fig. 5: the steps that link the clusters of two consecutive frames."""
    example = tracking_steps.tracking_example(earlier, later)
    overlap = earlier.settings.overlap

    def build_map(name: str, title: str, scene: Scene, plot: Callable[..., Axes]) -> Panel:
        return replace(build_scene_panel(name, title, scene, plot), draw=partial(plot, example))

    def build_diagram(letter: str, step: tracking_steps.TrackingStep, title: str) -> Panel:
        draw = partial(tracking_steps.plot_tracking_step, example, step)
        name, reason = f"fig5{letter}-{step}", "No clusters overlap." * example.links.empty
        return Panel(name, example.links, draw, DIAGRAM_SIZE_INCHES, f"({letter}) {title}", reason)

    return ReportFigure(
        "The steps of tracking.",
        "The largest clusters in a window on two frames. A cluster's area is the union of its "
        "Voronoi cells, and an overlap counts the later cluster's particles in it. In (c) to (f), "
        "numbers are sizes, and a link's width is the smaller of its two overlap fractions.",
        [
            build_map(
                "fig5a-areas",
                f"(a) frame {earlier.frame.number} and its clusters' areas",
                example.earlier,
                tracking_steps.plot_tracked_frame,
            ),
            build_map(
                "fig5b-projection",
                f"(b) frame {later.frame.number} over those areas",
                example.later,
                tracking_steps.plot_projection,
            ),
            build_diagram("c", "overlapping", "a link for every overlap"),
            build_diagram("d", "threshold", f"links above {overlap:g} of both clusters"),
            build_diagram("e", "backward", "the heaviest link backward"),
            build_diagram("f", "forward", "the heaviest link forward"),
        ],
        paper_figure=5,
    )
