"""Maps of one frame: the paper's Figs. 1 to 3, and the orientation map."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgba_array

from quasi2d.analysis import Analysis
from quasi2d.analysis.clustering.contacts import cluster_contacts
from quasi2d.analysis.clustering.properties import measure_clusters
from quasi2d.core.arrays import Floats, Ints
from quasi2d.figures.frame.coloring import (
    ORIENTATION_COLORMAP,
    assign_color_indices,
    get_background_color,
    plot_values,
)
from quasi2d.figures.frame.scene import Scene, as_scene, draw_particles, prepare_scene_axes
from quasi2d.figures.style import (
    INK_COLOR,
    PALETTE,
    draw_no_data_message,
    format_subscript,
)

LINK_COLOR = "#BB2233"
NO_ORDER_MESSAGE = "No particle has a defined order."


def plot_order(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot the particles, colored by their bond order |Q| (Fig. 1a).

    Parameters
    ----------
    data
        A `Scene`, or an `Analysis` for its first frame.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    scene = as_scene(data)
    order = scene.clusters.network.order
    scale = ScalarMappable(Normalize(0, 1), "viridis")
    label = f"|Q{format_subscript(order.symmetry)}|"
    return _annotate_if_undefined(scene, plot_values(scene, order.magnitude, scale, label, ax))


def plot_orientation(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot the clustered particles, colored by their lattice orientation arg(Q)/k in degrees.

    Parameters
    ----------
    data
        A `Scene`, or an `Analysis` for its first frame.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    scene = as_scene(data)
    order = scene.clusters.network.order
    angles = np.where(scene.clusters.labels >= 0, order.orientation, np.nan)
    scale = ScalarMappable(Normalize(0, 360 / order.symmetry), ORIENTATION_COLORMAP)
    ax = plot_values(scene, angles, scale, "lattice orientation (degrees)", ax)
    return _annotate_if_undefined(scene, ax)


def plot_links(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot the links between ordered neighbors (Fig. 1b).

    Parameters
    ----------
    data
        A `Scene`, or an `Analysis` for its first frame.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    scene = as_scene(data)
    ax = prepare_scene_axes(scene, ax)
    draw_particles(ax, scene, np.tile(get_background_color(scene), (len(scene.points), 1)))
    # One NaN-separated line draws much faster than a collection of thousands.
    ends = tabulate_links(scene).to_numpy()
    path = np.column_stack([ends, np.full((len(ends), 2), np.nan)]).reshape(-1, 2)
    width = np.clip(45 * scene.spacing / max(scene.view.width, scene.view.height), 0.25, 1.2)
    ax.plot(*path.T, color=LINK_COLOR, linewidth=width, solid_capstyle="round", rasterized=True)
    return _annotate_if_undefined(scene, ax)


def plot_clusters(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot the particles, colored so that adjacent clusters differ (Fig. 2).

    Parameters
    ----------
    data
        A `Scene`, or an `Analysis` for its first frame.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    scene = as_scene(data)
    ax = prepare_scene_axes(scene, ax)
    draw_particles(ax, scene, _compute_particle_colors(scene))
    return _annotate_if_undefined(scene, ax)


def plot_cluster_network(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot one node per cluster, with an area ∝ √size, and one edge per contact (Fig. 3).

    Parameters
    ----------
    data
        A `Scene`, or an `Analysis` for its first frame.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    scene = as_scene(data)
    ax = prepare_scene_axes(scene, ax)
    colors = _compute_particle_colors(scene)
    draw_particles(ax, scene, colors * (1, 1, 1, 0.45))
    nodes = tabulate_cluster_network(scene)
    edges = nodes.dropna()[["x", "y", "neighbor_x", "neighbor_y"]].to_numpy().reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(edges), colors=INK_COLOR, linewidths=0.5), autolim=False)
    nodes = nodes.drop_duplicates("cluster")
    fills = to_rgba_array(PALETTE)[_assign_color_indices(scene)[nodes["cluster"].to_numpy()]]
    areas = 5 * np.sqrt(nodes["size"].clip(upper=2500))
    ax.scatter(nodes["x"], nodes["y"], areas, fills, edgecolors=INK_COLOR, linewidths=0.5, zorder=3)
    return _annotate_if_undefined(scene, ax)


def tabulate_links(scene: Scene) -> pd.DataFrame:
    """Return the end points of each link that starts in the view."""
    links = scene.clusters.network.links
    links = links[scene.is_visible[links[:, 0]]]
    starts = scene.points[links[:, 0]]
    ends = _shift_to_nearest_image(scene, scene.points[links[:, 1]], starts)
    return pd.DataFrame(np.hstack([starts, ends]), columns=["x", "y", "neighbor_x", "neighbor_y"])


def tabulate_cluster_network(scene: Scene) -> pd.DataFrame:
    """Return one row per visible cluster and neighbor, or one row for an isolated cluster."""
    properties = measure_clusters(scene.clusters, scene.settings.contact)
    centers = np.column_stack([properties.x, properties.y])
    nodes = pd.DataFrame({"size": properties.size, "x": properties.x, "y": properties.y})
    cluster_ids, neighbor_ids = np.vstack([properties.contacts, properties.contacts[:, ::-1]]).T
    x, y = _shift_to_nearest_image(scene, centers[neighbor_ids], centers[cluster_ids]).T
    edges = pd.DataFrame(
        {"neighbor": neighbor_ids, "neighbor_x": x, "neighbor_y": y}, index=cluster_ids
    )
    joined = nodes[scene.view.contains(centers)].join(edges.astype({"neighbor": "Int64"}))
    return joined.rename_axis("cluster").reset_index()


def _shift_to_nearest_image(scene: Scene, points: Floats, references: Floats) -> Floats:
    """Return the periodic image of each point that is nearest to its reference point."""
    box = scene.frame.box
    if box is None:
        return points
    displacements = points - references
    # Subtracting the shift leaves points that are already nearest unchanged, without round-off.
    return points - (displacements - box.to_minimum_image(displacements))


def _annotate_if_undefined(scene: Scene, ax: Axes) -> Axes:
    """Return `ax`, with a message if no particle has a defined order."""
    return (
        ax
        if scene.clusters.tessellation.is_defined.any()
        else draw_no_data_message(ax, NO_ORDER_MESSAGE)
    )


def _compute_particle_colors(scene: Scene) -> Floats:
    """Return the RGBA color of each particle's cluster."""
    cluster_colors = to_rgba_array(PALETTE)[_assign_color_indices(scene)]
    return np.vstack([cluster_colors, get_background_color(scene)])[scene.clusters.labels]


def _assign_color_indices(scene: Scene) -> Ints:
    """Return a palette index per cluster, by greedy coloring of the visible contact graph."""
    clusters = scene.clusters
    pairs = cluster_contacts(clusters)
    pairs = pairs[np.isin(pairs[:, 1], clusters.labels[scene.is_visible])]
    return assign_color_indices(np.arange(len(clusters)) % len(PALETTE), pairs, len(PALETTE))
