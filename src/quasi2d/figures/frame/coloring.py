"""The colors of particles, which all maps share."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.figures.frame.scene import Scene, draw_particles, prepare_scene_axes
from quasi2d.figures.style import FAINT_COLOR, add_color_bar

# A cyclic colormap that varies in lightness and from blue to yellow, never from red to green.
ORIENTATION_COLORMAP = LinearSegmentedColormap.from_list(
    "orientation", ["#5B2A6E", "#3F63B0", "#5FB5CF", "#D9CF5A", "#CC7A29", "#9A3434", "#5B2A6E"]
)


def get_background_color(scene: Scene) -> Floats:
    """Return the RGBA color of a particle without a value: transparent over an image."""
    return np.array(to_rgba(FAINT_COLOR, alpha=float(scene.image is None)))


def plot_values(
    scene: Scene, values: Floats, scale: ScalarMappable, label: str, ax: Axes | None
) -> Axes:
    """Plot the particles, colored by `values`, with a color bar."""
    ax = prepare_scene_axes(scene, ax)
    colors = np.where(np.isnan(values)[:, None], get_background_color(scene), scale.to_rgba(values))
    draw_particles(ax, scene, colors)
    add_color_bar(ax, scale, label)
    return ax


def assign_color_indices(preferred: Ints, contacts: AnyArray, color_count: int) -> Ints:
    """Return the `preferred` index of each group, changed greedily so that `contacts` differ.

    `contacts` has shape (m, 2), with the lower group number first.
    """
    indices = preferred.copy()
    earlier_neighbors: dict[int, list[int]] = {}
    for earlier, later in contacts.tolist():
        earlier_neighbors.setdefault(later, []).append(earlier)
    for group, neighbors in sorted(earlier_neighbors.items()):
        used_indices = set(indices[neighbors].tolist())
        candidates = ((preferred[group] + shift) % color_count for shift in range(color_count))
        indices[group] = next((index for index in candidates if index not in used_indices), 0)
    return indices
