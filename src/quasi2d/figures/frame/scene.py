"""A frame prepared for drawing: its clusters, the visible region and an optional camera image."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from quasi2d.analysis import Analysis, AnalysisSettings, find_crystallites
from quasi2d.analysis.clustering.clusters import Clusters, restore_clusters
from quasi2d.core.arrays import AnyArray, Bools, Floats
from quasi2d.core.frames import Frame, TrajectoryMetadata
from quasi2d.figures.frame.camera_image import CameraImage, read_image
from quasi2d.figures.frame.discs import Discs
from quasi2d.figures.frame.viewport import Viewport
from quasi2d.figures.style import get_or_create_axes
from quasi2d.figures.units import get_length_unit
from quasi2d.runtime.paths import PathLike

# More particles than this are not resolved at the width of a journal column.
MAX_VISIBLE_PARTICLES = 30_000
MAX_DISC_COUNT = 2 * MAX_VISIBLE_PARTICLES
# Beyond that, particles are pixels: wide enough that each has a particle, and at most this many.
PIXEL_WIDTH_IN_SPACINGS, MAX_PIXELS_PER_SIDE = 1.5, 800
DISC_DIAMETER_IN_SPACINGS = 0.8
OVERLAY_DISC_DIAMETER_IN_SPACINGS = 0.68
# In a wide view the gaps between discs desaturate the colors, so the discs are enlarged.
WIDE_VIEW_IN_SPACINGS, WIDE_VIEW_DISC_SCALE = 130, 1.35
BOUNDARY_WIDTH_IN_SPACINGS = 3.0


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """One frame to draw, as returned by `scene_of`.

    Attributes
    ----------
    frame, clusters
        The complete frame and its clusters.
    source, settings
        The metadata and resolved settings of the analysis.
    points
        The positions wrapped into the box, shape (n, 2).
    spacing
        The median neighbor distance, which sets the disc size.
    view
        The visible region.
    is_cropped
        Whether `view` was reduced to `MAX_VISIBLE_PARTICLES`.
    image
        The background image, if any.
    """

    frame: Frame
    source: TrajectoryMetadata
    settings: AnalysisSettings
    clusters: Clusters
    points: Floats
    spacing: float
    view: Viewport
    is_cropped: bool = False
    image: CameraImage | None = None

    @property
    def is_visible(self) -> Bools:
        """A mask of the particles in `view`."""
        return self.view.contains(self.points)

    @property
    def is_y_down(self) -> bool:
        """Whether y increases downward, as in an image."""
        return self.source.y_down or self.image is not None

    @property
    def disc_radius(self) -> float:
        """The radius of a drawn particle. It is smaller over an image, which must stay visible."""
        diameter = (
            DISC_DIAMETER_IN_SPACINGS if self.image is None else OVERLAY_DISC_DIAMETER_IN_SPACINGS
        )
        is_wide = max(self.view.width, self.view.height) > WIDE_VIEW_IN_SPACINGS * self.spacing
        return diameter * self.spacing / 2 * (WIDE_VIEW_DISC_SCALE if is_wide else 1)

    @property
    def crystal_labels(self) -> Mapping[str, AnyArray]:
        """The labels of the crystallite search: those of `frame`, or else computed."""
        if "crystallite" in self.frame.labels:
            return self.frame.labels
        crystallites = find_crystallites(self.clusters.tessellation)
        return {
            "symmetry": crystallites.particle_symmetries,
            "crystallite": crystallites.labels,
            "local_density": 1 / self.clusters.tessellation.areas,
            "coordination": crystallites.coordination,
            "defect": crystallites.is_defect,
        }

    def get_disc_radii(self, frame: Frame) -> Floats:
        """Return the drawn radius of each particle of `frame`: to scale, if it has diameters."""
        if frame.diameters is None:
            return np.full(len(frame), self.disc_radius)
        radii = (
            frame.diameters / 2 * (1 if self.image is None else OVERLAY_DISC_DIAMETER_IN_SPACINGS)
        )
        return np.where(np.isfinite(radii) & (radii > 0), radii, self.disc_radius)

    def zoom(self, center: tuple[float, float], side_in_spacings: float) -> Self:
        """Return the scene with a square view around `center`."""
        return replace(self, view=self.view.crop(center, side_in_spacings * self.spacing))

    def remove_crop(self) -> Self:
        """Return the scene with a view of the whole frame."""
        view = _fit_viewport(self.points, self.clusters.tessellation.is_defined, self.spacing)
        return replace(self, view=view, is_cropped=False)

    def remove_image(self) -> Self:
        """Return the scene without its image, and with the same direction of y."""
        return replace(self, image=None, source=replace(self.source, y_down=self.is_y_down))

    def tabulate(self, columns: Mapping[str, AnyArray] | None = None) -> pd.DataFrame:
        """Return one row per visible particle, with `columns`, or else its order and cluster."""
        order, is_visible = self.clusters.network.order, self.is_visible
        table: dict[str, AnyArray] = {"x": self.points[:, 0], "y": self.points[:, 1]}
        table |= columns or {
            "order": order.magnitude.astype(np.float32),
            "orientation": order.orientation.astype(np.float32),
            "cluster": self.clusters.labels,
        }
        if self.frame.diameters is not None:
            table["diameter"] = self.frame.diameters
        return pd.DataFrame({name: values[is_visible] for name, values in table.items()})


def scene_of(
    analysis: Analysis, frame: Frame | None = None, image: CameraImage | PathLike | None = None
) -> Scene:
    """Prepare a frame for the map plots.

    Parameters
    ----------
    analysis
        The analysis that supplies the settings and metadata.
    frame
        The frame to draw. By default, the stored frame with the name of `image`, or else the first.
        Its `labels["cluster"]` are used if present; otherwise it is clustered.
    image
        A camera image of the frame, or its path, to draw as the background.

    Returns
    -------
    Scene
        The frame with its clusters and visible region.

    Raises
    ------
    InputError
        If `image` cannot be read.
    """
    if not (image is None or isinstance(image, CameraImage)):
        image = read_image(image)
    if frame is None and image is not None:
        frame = find_frame_by_name(analysis, image.name)
    frame = analysis.samples[0] if frame is None else frame
    source, settings = analysis.summary.source, analysis.summary.resolved
    clusters = restore_clusters(frame, settings)
    points = get_wrapped_positions(frame)
    spacing = clusters.tessellation.spacing
    if not math.isfinite(spacing):
        spacing = (float(np.ptp(points, axis=0).max()) / len(points) if len(points) else 0) or 1.0
    view = _fit_viewport(points, clusters.tessellation.is_defined, spacing)
    scene = Scene(frame, source, settings, clusters, points, spacing, view, image=image)
    return _crop_scene(scene) if len(points) > MAX_VISIBLE_PARTICLES else scene


def find_frame_by_name(analysis: Analysis, name: str) -> Frame | None:
    """Return the stored frame whose name, with or without its extension, is `name`, or None."""
    names = analysis.summary.source.frame_names
    for frame in [*analysis.samples, analysis.last_frame]:
        frame_name = names.get(frame.number)
        if frame_name is not None and name in (frame_name, Path(frame_name).stem):
            return frame
    return None


def get_wrapped_positions(frame: Frame) -> Floats:
    """Return the positions of `frame`, wrapped into its box if it has one."""
    return frame.positions if frame.box is None else frame.box.wrap(frame.positions)


def as_scene(data: Analysis | Scene) -> Scene:
    """Return `data` if it is a scene, and otherwise the scene of its first frame."""
    return data if isinstance(data, Scene) else scene_of(data)


def _fit_viewport(points: Floats, is_defined: Bools, spacing: float) -> Viewport:
    """Return the bounding viewport of `points`, without outliers far from any defined cell."""
    if not len(points):
        return Viewport(0, 0, 1, 1)
    if is_defined.any():
        bounds = Viewport.from_points(points[is_defined], BOUNDARY_WIDTH_IN_SPACINGS * spacing)
        points = points[bounds.contains(points)]
    return Viewport.from_points(points, spacing / 2)


def _crop_scene(scene: Scene) -> Scene:
    """Return `scene` cropped to `MAX_VISIBLE_PARTICLES` around its most central particle."""
    points = scene.points
    x, y = points[np.abs(points - np.median(points, axis=0)).max(axis=1).argmin()]
    distances = np.abs(points - (x, y)).max(axis=1)
    side = 2 * float(np.partition(distances, MAX_VISIBLE_PARTICLES)[MAX_VISIBLE_PARTICLES])
    return replace(scene, view=scene.view.crop((x, y), side), is_cropped=True)


def prepare_scene_axes(scene: Scene, ax: Axes | None) -> Axes:
    """Return axes with equal aspect that show the view of `scene` and its image."""
    ax = get_or_create_axes(ax)
    view, unit = scene.view, get_length_unit(scene.source)
    if scene.image is not None:
        scene.image.draw(ax, scene.source)
    ax.set(aspect="equal", xlabel=f"x ({unit})", ylabel=f"y ({unit})")
    ax.set(xlim=(view.x_min, view.x_max), ylim=(view.y_min, view.y_max))
    ax.yaxis.set_inverted(scene.is_y_down)
    ax.locator_params(nbins=5)
    return ax


def draw_particles(ax: Axes, scene: Scene, colors: ArrayLike) -> None:
    """Draw the visible particles in their RGBA `colors`, shape (n, 4)."""
    fills = np.asarray(colors)
    is_drawn = scene.is_visible & (fills[:, 3] > 0)
    if np.count_nonzero(is_drawn) > MAX_DISC_COUNT:
        _draw_pixels(ax, scene, scene.points[is_drawn], fills[is_drawn])
        return
    radii = scene.get_disc_radii(scene.frame)[is_drawn]
    # Particles that are drawn to scale touch or overlap, so they need outlines.
    is_outlined = scene.frame.diameters is not None and scene.image is None
    ax.add_artist(Discs(scene.points[is_drawn], radii, fills[is_drawn], is_outlined=is_outlined))


def _draw_pixels(ax: Axes, scene: Scene, points: Floats, colors: Floats) -> None:
    """Draw an image in which each pixel has the color of one of the `points` in it."""
    view = scene.view
    sides = np.array([view.width, view.height])
    width = max(PIXEL_WIDTH_IN_SPACINGS * scene.spacing, sides.max() / MAX_PIXELS_PER_SIDE)
    counts = np.ceil(sides / width).astype(int)
    indices = ((points - (view.x_min, view.y_min)) / sides * counts).astype(int)
    columns, rows = np.minimum(indices, counts - 1).T
    pixels = np.ones((*counts[::-1], 4))
    pixels[rows, columns] = colors
    extent = view.x_min, view.x_max, view.y_min, view.y_max
    ax.set_autoscale_on(False)
    ax.imshow(pixels, origin="lower", extent=extent, interpolation="none")
