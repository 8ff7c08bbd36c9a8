"""Drawing of a `Plot` on matplotlib axes."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.transforms import ScaledTranslation

from quasi2d.figures.series import MEASURED, Plot, Series
from quasi2d.figures.style import (
    INK_COLOR,
    add_color_bar,
    draw_no_data_message,
    get_or_create_axes,
    set_log_scale,
)
from quasi2d.figures.ticks import POINTS_PER_INCH

HIGHLIGHT_COLOR = "#F3F3F7"
LEGEND_WIDTH_IN_CHARACTERS = 52
LEGEND_OFFSET_IN_FONT_SIZES = 3.9


def draw_plot(plot: Plot, ax: Axes | None = None) -> Axes:
    """Draw `plot` on `ax`, or on a new pyplot figure, and return the axes."""
    ax = get_or_create_axes(ax)
    is_overlay = ax.has_data()
    ax.set(xlabel=plot.x_label, ylabel=plot.y_label)
    if not plot.series:
        return ax if is_overlay else draw_no_data_message(ax, plot.no_data_reason)
    for series in plot.series:
        _draw_series(ax, series)
    _draw_annotations(ax, plot)
    set_log_scale(ax, plot.log_axes)
    if "y" in plot.log_axes and not is_overlay and len(points := plot.marked_points):
        # The tail of a fit, or an error bar that approaches zero, would compress the data.
        ax.set_ylim(bottom=max(ax.get_ylim()[0], points[:, 1].min() / 3))
    draw_legend(ax)
    return ax


def _draw_series(ax: Axes, series: Series) -> None:
    style = series.style
    ax.errorbar(
        series.x,
        series.y,
        series.errors,
        label=style.legend,
        color=style.color,
        marker=style.marker,
        linestyle=style.line_style or "none",
        markerfacecolor="white" if style.is_hollow else style.color,
        markersize=style.marker_size,
        markeredgewidth=0.7,
        ecolor=to_rgba(style.color, 0.35 if style.line_style else 1),
        elinewidth=0.6,
        zorder=1.5 if style.is_background else 2 if style.marker else 3,
    ).lines[0].set_gid(style.name)


def _draw_annotations(ax: Axes, plot: Plot) -> None:
    for note in plot.legend_notes:
        ax.plot([], [], linestyle="none", label=note)
    for x_range, (low, high) in plot.reference_bands:
        ax.fill_between(x_range, low, high, color=INK_COLOR, alpha=0.08, linewidth=0)
    for marker in plot.vertical_markers:
        ax.axvspan(*marker.interval, color=marker.color, alpha=0.1, linewidth=0)
        ax.axvline(marker.x, color=marker.color, linewidth=0.6, ls="-.", label=marker.legend)
    if plot.highlighted_range:
        ax.axvspan(*plot.highlighted_range, color=HIGHLIGHT_COLOR, zorder=0)
        ax.locator_params("x", nbins=6)
    if plot.color_bar:
        add_color_bar(ax, plot.color_bar.scale, plot.color_bar.label)


def draw_legend(ax: Axes) -> None:
    """Draw one entry per distinct label, series first, below the axes so that no data is hidden."""
    handles, labels = ax.get_legend_handles_labels()
    series_entries = [(container.get_label(), container) for container in ax.containers]
    entries: dict[str, Any] = {
        str(label): handle
        for label, handle in [*series_entries, *zip(labels, handles, strict=True)]
        if label in labels
    }
    if list(entries) in ([], [MEASURED]):
        return
    font_size = ax.xaxis.label.get_fontproperties().get_size_in_points()
    offset_inches = LEGEND_OFFSET_IN_FONT_SIZES * font_size / POINTS_PER_INCH
    two_column_width = sum(sorted(map(len, entries))[-2:])
    ax.legend(
        entries.values(),
        entries.keys(),
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=ax.transAxes
        + ScaledTranslation(0, -offset_inches, ax.figure.dpi_scale_trans),
        ncols=2 if two_column_width <= LEGEND_WIDTH_IN_CHARACTERS else 1,
        borderaxespad=0,
        borderpad=0,
        frameon=False,
        columnspacing=1.2,
        handlelength=1.6,
        labelspacing=0.3,
    )
