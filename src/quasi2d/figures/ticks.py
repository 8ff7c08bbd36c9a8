"""Fixing the ticks of finished axes. matplotlib otherwise lays them out six times per panel."""

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from quasi2d.core.arrays import Floats

POINTS_PER_INCH = 72


def freeze_ticks(ax: Axes) -> None:
    """Fix the ticks and label positions of `ax`, without changing its appearance.

    The limits of `ax` must be final.
    """
    ax.apply_aspect()
    for axis, side in ((ax.xaxis, "bottom"), (ax.yaxis, "left")):
        if ax.axison and axis.get_label_position() == side and len(axis.get_majorticklocs()):
            _merge_minor_ticks(axis)
            _fix_major_ticks(axis)
            _fix_label_position(axis)


def _select_visible(axis: Axis, locations: Floats) -> list[int]:
    low, high = sorted(axis.get_view_interval())
    margin = 1e-10 * (abs(low) if axis.get_scale() == "log" else high - low)
    return np.flatnonzero((low - margin <= locations) & (locations <= high + margin)).tolist()


def _merge_minor_ticks(axis: Axis) -> None:
    """Replace unlabeled minor ticks, which have five artists each, with one line of markers."""
    locations = np.array(axis.get_minorticklocs())
    if not len(locations) or any(axis.get_minor_formatter().format_ticks(list(locations))):
        return
    locations, ax = locations[_select_visible(axis, locations)], axis.axes
    is_x = axis is ax.xaxis
    points = (locations, np.zeros(len(locations)))
    line = Line2D(
        points[not is_x],
        points[is_x],
        linestyle="none",
        color="black",
        marker=TICKDOWN if is_x else TICKLEFT,  # type: ignore[arg-type]
        markersize=rcParams["xtick.minor.size"],
        markeredgewidth=rcParams["xtick.minor.width"],
        transform=ax.get_xaxis_transform() if is_x else ax.get_yaxis_transform(),
        clip_on=False,
    )
    ax.add_artist(line)
    axis.set_minor_locator(NullLocator())


def _fix_major_ticks(axis: Axis) -> None:
    locations, formatter = np.array(axis.get_majorticklocs()), axis.get_major_formatter()
    labels = formatter.format_ticks(list(locations))
    visible = _select_visible(axis, locations)
    fixed_formatter = FixedFormatter([labels[index] for index in visible])
    fixed_formatter.set_offset_string(formatter.get_offset())
    axis.set_major_locator(FixedLocator(list(locations[visible])))
    axis.set_major_formatter(fixed_formatter)


def _fix_label_position(axis: Axis) -> None:
    ax, figure = axis.axes, axis.axes.figure
    texts = [text for text in axis.get_ticklabels(which="both") if text.get_text()]
    bounds = Bbox.union([ax.bbox, *(text.get_window_extent() for text in texts)])
    x, y = np.subtract(bounds.min, ax.bbox.min) / figure.dpi - axis.labelpad / POINTS_PER_INCH
    is_x = axis is ax.xaxis
    offset = ScaledTranslation(0 if is_x else x, y if is_x else 0, figure.dpi_scale_trans)
    axis.set_label_coords(0.5 if is_x else 0, 0 if is_x else 0.5, ax.transAxes + offset)
