"""The steps that link the clusters of consecutive frames (the paper's Fig. 5)."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array

from quasi2d.analysis.clustering.properties import measure_clusters
from quasi2d.analysis.tracking.links import trim_links
from quasi2d.analysis.tracking.overlaps import cluster_overlaps
from quasi2d.figures.frame.scene import Scene, draw_particles, prepare_scene_axes
from quasi2d.figures.style import (
    FAINT_COLOR,
    INK_COLOR,
    PALETTE,
    draw_no_data_message,
    get_or_create_axes,
)

TrackingStep = Literal["overlapping", "threshold", "backward", "forward"]

MAX_CLUSTERS_PER_FRAME = 5
WINDOW_IN_SPACINGS = (20, 50)
TARGET_OVERLAP = 80
AREA_GRID_SIZE = 240


@dataclass(frozen=True, slots=True, eq=False)
class TrackingExample:
    """The same window in two frames, and the track links between its largest clusters.

    Attributes
    ----------
    earlier, later
        The two scenes, with equal views.
    links
        One row per overlapping pair: the clusters, their sizes, the overlap, its fraction of each
        size, and whether the link remains after each `TrackingStep`.
    earlier_colors, later_colors
        The color of each displayed cluster, ordered from left to right.
    """

    earlier: Scene
    later: Scene
    links: pd.DataFrame
    earlier_colors: dict[int, str]
    later_colors: dict[int, str]


def tracking_example(earlier: Scene, later: Scene) -> TrackingExample:
    """Select a window around a medium-sized cluster, preferably one with a track link.

    Parameters
    ----------
    earlier, later
        The scenes of two consecutive frames.

    Returns
    -------
    TrackingExample
        The window and its links. `links` is empty if no clusters overlap.
    """
    links = _tabulate_overlaps(earlier, later)
    if links.empty:
        return TrackingExample(earlier, later, links, {}, {})
    properties = measure_clusters(earlier.clusters)
    centers = np.column_stack([properties.x, properties.y])[links["earlier"]]
    size_mismatch = np.abs(np.log(links["overlap"].to_numpy() / TARGET_OVERLAP))
    # A retained link outweighs a size mismatch by a factor of e² ≈ 7.
    link_index = np.lexsort(
        (size_mismatch - 2 * links["forward"], ~earlier.view.contains(centers))
    )[0]
    width = np.sqrt(links["earlier_size"].iloc[link_index])
    earlier = earlier.zoom(
        tuple(centers[link_index]), float(np.clip(2 * width, *WINDOW_IN_SPACINGS))
    )
    later = replace(later, view=earlier.view)
    earlier_ids = _select_main_clusters(
        earlier, links["earlier"].iloc[link_index], links["earlier"]
    )
    links = links[links["earlier"].isin(earlier_ids)]
    later_ids = _select_main_clusters(later, links["later"].loc[link_index], links["later"])
    links = links[links["later"].isin(later_ids)]
    earlier_colors = {
        cluster: PALETTE[sorted(earlier_ids).index(cluster)] for cluster in earlier_ids
    }
    retained_links = links[links["forward"]]
    inherited_colors = dict(
        zip(retained_links["later"], retained_links["earlier"].map(earlier_colors), strict=True)
    )
    unused_colors = iter([*PALETTE[len(earlier_ids) :], "#666666"])
    later_colors = {
        cluster: inherited_colors.get(cluster) or next(unused_colors) for cluster in later_ids
    }
    return TrackingExample(earlier, later, links, earlier_colors, later_colors)


def plot_tracked_frame(example: TrackingExample, ax: Axes | None = None) -> Axes:
    """Plot the earlier frame's clusters over the unions of their Voronoi cells (Fig. 5a).

    Parameters
    ----------
    example
        The result of `tracking_example`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return _plot_over_areas(example, example.earlier, example.earlier_colors, ax)


def plot_projection(example: TrackingExample, ax: Axes | None = None) -> Axes:
    """Plot the later frame's clusters over the areas of the earlier clusters (Fig. 5b).

    Parameters
    ----------
    example
        The result of `tracking_example`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return _plot_over_areas(example, example.later, example.later_colors, ax)


def plot_tracking_step(
    example: TrackingExample, step: TrackingStep, ax: Axes | None = None
) -> Axes:
    """Plot the links that remain after a step, between nodes labeled by size (Fig. 5c to f).

    Parameters
    ----------
    example
        The result of `tracking_example`.
    step
        "overlapping", "threshold", "backward" or "forward".
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    ax = get_or_create_axes(ax)
    if example.links.empty:
        return draw_no_data_message(ax, "No clusters overlap.")
    x_by_cluster = []
    rows = ((example.earlier, example.earlier_colors), (example.later, example.later_colors))
    for height, (scene, colors) in zip((1, 0), rows, strict=True):
        x = (np.arange(len(colors)) + 0.5) / len(colors)
        x_by_cluster.append(dict(zip(colors, x, strict=True)))
        ax.scatter(x, np.full(len(x), height), 110, list(colors.values()), zorder=3)
        for cluster, node_x in x_by_cluster[-1].items():
            size = str(scene.clusters.sizes[cluster])
            ax.text(node_x, 1.26 if height else -0.29, size, ha="center", va="center")
    for link in example.links.to_dict("records"):
        ends = x_by_cluster[0][link["earlier"]], x_by_cluster[1][link["later"]]
        width = 0.4 + 3 * min(link["forward_weight"], link["backward_weight"])
        color, zorder = (INK_COLOR, 2) if link[step] else (FAINT_COLOR, 1)
        ax.plot(ends, (1, 0), color=color, linewidth=width, zorder=zorder)
    names = [f"frame {scene.frame.number}" for scene, _ in rows]
    ax.set(xlim=(0, 1), ylim=(-0.2, 1.42), xticks=[], yticks=[1, 0], yticklabels=names)
    ax.tick_params(length=0)
    ax.set_frame_on(False)
    return ax


def _tabulate_overlaps(earlier: Scene, later: Scene) -> pd.DataFrame:
    """Return the rows of `TrackingExample.links` for the complete frames."""
    overlaps = cluster_overlaps(earlier.clusters, later.clusters)
    earlier_sizes, later_sizes = earlier.clusters.sizes, later.clusters.sizes
    all_indices = np.arange(len(overlaps.count))
    indices_by_step = (
        all_indices,
        *trim_links(overlaps, earlier_sizes, later_sizes, later.settings.overlap),
    )
    columns = {
        "earlier": overlaps.earlier,
        "later": overlaps.later,
        "earlier_size": earlier_sizes[overlaps.earlier],
        "later_size": later_sizes[overlaps.later],
        "overlap": overlaps.count,
        "forward_weight": overlaps.count / earlier_sizes[overlaps.earlier],
        "backward_weight": overlaps.count / later_sizes[overlaps.later],
        **{
            step: np.isin(all_indices, indices)
            for step, indices in zip(get_args(TrackingStep), indices_by_step, strict=True)
        },
    }
    return pd.DataFrame(columns)


def _select_main_clusters(scene: Scene, required_cluster: int, candidates: pd.Series) -> list[int]:
    """Return `required_cluster` and the `candidates` with most visible particles, sorted by x."""
    table = scene.tabulate()
    in_view = table[table["cluster"].isin(candidates)].groupby("cluster")["x"]
    others = (
        in_view.size().drop(required_cluster, errors="ignore").nlargest(MAX_CLUSTERS_PER_FRAME - 1)
    )
    mean_x = in_view.mean()
    return sorted([required_cluster, *others.index], key=lambda cluster: mean_x.get(cluster, 0.0))


def _plot_over_areas(
    example: TrackingExample, scene: Scene, colors: dict[int, str], ax: Axes | None
) -> Axes:
    """Plot the clusters of `scene` over the areas of the earlier clusters."""
    ax = prepare_scene_axes(scene, ax)
    view, earlier = scene.view, example.earlier.clusters
    if example.earlier_colors:
        steps = (np.arange(AREA_GRID_SIZE) + 0.5) / AREA_GRID_SIZE
        grid = np.meshgrid(view.x_min + view.width * steps, view.y_min + view.height * steps)
        nearest_particles = earlier.tessellation.find_nearest(
            np.stack(grid, axis=-1).reshape(-1, 2)
        )
        labels = earlier.labels[nearest_particles].reshape(AREA_GRID_SIZE, AREA_GRID_SIZE)
        for cluster, color in example.earlier_colors.items():
            if (is_inside := labels == cluster).any():
                area = ax.contourf(*grid, is_inside, [0.5, 1.5], colors=[to_rgba(color, 0.18)])
                area.set(edgecolor=color, linewidth=0.6, antialiased=True, zorder=2)
    color_indices = pd.Index(colors).get_indexer(pd.Index(scene.clusters.labels))
    draw_particles(ax, scene, to_rgba_array([*colors.values(), FAINT_COLOR])[color_indices])
    return ax
