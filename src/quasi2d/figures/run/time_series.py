"""Columns of an analysis's frame table against time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from quasi2d.analysis import Analysis
from quasi2d.analysis.statistics import Curve
from quasi2d.core.frames import Origin
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.series import Plot, SeriesStyle
from quasi2d.figures.style import PALETTE, SYMMETRY_COLORS, escape_mathtext

# Longer series are averaged in blocks.
MAX_POINT_COUNT = 1000
MIN_LOGARITHMIC_RATIO = 10
TEMPERATURE_LINE_STYLES = frozendict(horizontal="-", vertical="--", spin=":")
SINGLE_FRAME = "There is only one frame."


def plot_crystal_fractions(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Plot the fractions of the particles in square and in hexagonal crystallites against time.

    Parameters
    ----------
    analysis
        The analyzed run.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_crystal_fraction_plot(analysis), ax)


def build_crystal_fraction_plot(analysis: Analysis) -> Plot:
    """Return the series of `plot_crystal_fractions`."""
    styles = {
        f"{name}_fraction": SeriesStyle(name, name, colors[0], marker="", line_style="-")
        for name, colors in SYMMETRY_COLORS.items()
        if analysis.summary.crystal is not None
    }
    reason = "The analysis did not search for crystallites."
    return _build_series_plot(analysis.frames, styles, "fraction in crystallites", reason)


def plot_temperatures(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Plot the logged granular temperatures against time, including those of each species.

    Parameters
    ----------
    analysis
        The analysis of a trajectory that logs temperatures, as the simulator's do.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_temperature_plot(analysis), ax)


def build_temperature_plot(analysis: Analysis) -> Plot:
    """Return the series of `plot_temperatures`: a color per species, a line style per kind."""
    styles = {}
    species_names = {"": 0}
    for column in find_temperature_columns(analysis):
        words = [word for word in column.replace("/", "_").split("_") if word != "temperature"]
        kind = next((word for word in words if word in TEMPERATURE_LINE_STYLES), "")
        species = " ".join(word for word in words if word != kind)
        is_first = species not in species_names
        color = PALETTE[species_names.setdefault(species, len(species_names)) % len(PALETTE)]
        legend = kind or "temperature"
        if species:  # one entry per species keeps the legend within the panel
            legend = escape_mathtext(", ".join(filter(None, (kind, species)))) * is_first
        styles[column] = SeriesStyle(
            column, legend, color, "", TEMPERATURE_LINE_STYLES.get(kind, "-")
        )
    is_simulated = analysis.summary.source.origin is Origin.SIMULATED
    y_label = "granular temperature" + " (m g d)" * is_simulated
    plot = _build_series_plot(analysis.frames, styles, y_label, "The input logs no temperature.")
    medians = [np.median(series.y) for series in plot.series]
    if medians and 0 < min(medians) < max(medians) / MIN_LOGARITHMIC_RATIO:
        plot.log_axes = "y"
    return plot


def find_temperature_columns(analysis: Analysis) -> list[str]:
    """Return the logged columns of `analysis.frames` that are temperatures."""
    return [column for column in analysis.frames.columns if "temperature" in column]


def get_time_axis(frames: pd.DataFrame) -> tuple[str, str]:
    """Return the column of `frames` for a time axis, and its label."""
    return ("time", "time (s)") if "time" in frames else ("frame", "frame")


def _build_series_plot(
    frames: pd.DataFrame, styles: dict[str, SeriesStyle], y_label: str, no_column_reason: str
) -> Plot:
    x_column, x_label = get_time_axis(frames)
    plot = Plot(x_label, y_label, no_data_reason=SINGLE_FRAME if styles else no_column_reason)
    if len(frames) > 1:
        blocks = np.arange(len(frames)) // -(-len(frames) // MAX_POINT_COUNT)
        means = frames[[x_column, *styles]].groupby(blocks).mean()
        for column, style in styles.items():
            plot.add_curve(Curve.from_arrays(means[x_column], means[column]), style)
    return plot
