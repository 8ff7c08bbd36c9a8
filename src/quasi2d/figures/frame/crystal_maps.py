"""Maps of the crystallites, the local density and the defects of one frame."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array

from quasi2d.analysis import Analysis
from quasi2d.analysis.structure.order import bond_order
from quasi2d.core.arrays import Floats
from quasi2d.figures.drawing import draw_legend
from quasi2d.figures.frame.coloring import (
    ORIENTATION_COLORMAP,
    assign_color_indices,
    get_background_color,
    plot_values,
)
from quasi2d.figures.frame.scene import Scene, as_scene, draw_particles, prepare_scene_axes
from quasi2d.figures.style import FAINT_COLOR, SYMMETRY_COLORS
from quasi2d.figures.units import get_length_unit

# By Voronoi neighbor count, from 3 or fewer to 7 or more.
COORDINATION_COLORS = frozendict(
    {"≤ 3": "#27296E", "4": "#2FA99A", "5": "#0072B2", "6": "#F0B432", "≥ 7": "#D55E00"}
)
DENSITY_PERCENTILES = (1, 99)


def plot_crystallites(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot the particles by crystallite: square ones in warm colors, hexagonal ones in cool colors.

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
    labels, symmetries = scene.crystal_labels["crystallite"], scene.crystal_labels["symmetry"]
    colors = np.tile(get_background_color(scene), (len(labels), 1))
    pairs = np.sort(labels[scene.clusters.tessellation.pairs], axis=1)
    contacts = np.unique(pairs[(pairs[:, 0] >= 0) & (pairs[:, 0] != pairs[:, 1])], axis=0)
    legend = {}
    for symmetry, name in ((4, "square"), (6, "hexagonal")):
        if (is_member := symmetries == symmetry).any():
            palette = SYMMETRY_COLORS[name]
            ranks = np.cumsum(np.bincount(labels[is_member], minlength=labels.max() + 1) > 0) - 1
            indices = assign_color_indices(ranks % len(palette), contacts, len(palette))
            colors[is_member] = to_rgba_array(palette)[indices[labels[is_member]]]
            legend[name] = palette[0]
    if scene.image is None:
        legend["in no crystallite"] = FAINT_COLOR
    return _plot_categories(scene, colors, legend, ax)


def plot_crystallite_orientation(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot the particles of the crystallites, colored by their local lattice orientation.

    The orientation is arg(Qk)/k in degrees, with the symmetry k of the particle's crystallite. In
    a frame with both symmetries, the color shows k times that angle.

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
    angles, symmetries = compute_lattice_angles(scene), scene.crystal_labels["symmetry"]
    present = np.unique(symmetries[symmetries > 0])
    period, label = 360 / present.max(initial=4), "lattice orientation (degrees)"
    if len(present) > 1:
        angles, period, label = angles * symmetries, 360, "symmetry × orientation (degrees)"
    scale = ScalarMappable(Normalize(0, period), ORIENTATION_COLORMAP)
    return plot_values(scene, angles, scale, label, ax)


def plot_local_density(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot the particles, colored by the inverse area of their Voronoi cells.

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
    densities = scene.crystal_labels["local_density"].astype(float)
    finite = densities[np.isfinite(densities)]
    low, high = np.percentile(finite, DENSITY_PERCENTILES) if len(finite) else (0, 1)
    # A perfect lattice would otherwise show its round-off at full contrast.
    scale = ScalarMappable(Normalize(min(low, 0.95 * high), high), "cividis")
    label = f"local density (1/{get_length_unit(scene.source)}²)"
    return plot_values(scene, densities, scale, label, ax)


def plot_defects(data: Analysis | Scene, ax: Axes | None = None) -> Axes:
    """Plot the coordination defects, colored by their number of neighbors.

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
    labels = scene.crystal_labels
    indices = np.where(labels["defect"] > 0, labels["coordination"].clip(3, 7) - 3, -1)
    palette = np.vstack(
        [to_rgba_array([*COORDINATION_COLORS.values()]), get_background_color(scene)]
    )
    legend = {
        f"{name} neighbours": color
        for index, (name, color) in enumerate(COORDINATION_COLORS.items())
        if index in indices
    }
    return _plot_categories(scene, palette[indices], legend, ax)


def compute_lattice_angles(scene: Scene) -> Floats:
    """Return each particle's orientation in degrees, or NaN outside the crystallites."""
    symmetries = scene.crystal_labels["symmetry"]
    angles = np.full(len(symmetries), np.nan)
    for symmetry in np.unique(symmetries[symmetries > 0]).tolist():
        order = bond_order(scene.clusters.tessellation, symmetry)
        angles = np.where(symmetries == symmetry, order.orientation, angles)
    return angles


def _plot_categories(
    scene: Scene, colors: Floats, legend: Mapping[str, str], ax: Axes | None
) -> Axes:
    ax = prepare_scene_axes(scene, ax)
    draw_particles(ax, scene, colors)
    for label, color in legend.items():
        ax.plot([], [], "o", color=color, markersize=5, label=label)
    draw_legend(ax)
    return ax
