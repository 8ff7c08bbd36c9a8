"""Correlations in space and time.

Lengths are in the unit of a single run that names one, and otherwise in spacings a, the median
neighbor distance.
"""

import numpy as np
from matplotlib.axes import Axes

from quasi2d.analysis import Analysis
from quasi2d.analysis.results.study import Study
from quasi2d.analysis.statistics import Curve
from quasi2d.analysis.statistics.inference.bootstrap import MIN_BLOCK_COUNT
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.run.run_plot import RunData, RunPlot, choose_time_unit, list_summaries
from quasi2d.figures.run.time_series import get_time_axis
from quasi2d.figures.series import Plot
from quasi2d.figures.style import format_subscript
from quasi2d.figures.units import get_length_unit

SPACINGS = "spacings"
TOO_FEW_PARTICLES = "Too few particles are surrounded by others."


def plot_pair_correlation(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot g(r): the density at distance r from a particle, divided by the mean density.

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_pair_correlation_plot(data), ax)


def build_pair_correlation_plot(data: RunData) -> Plot:
    """Return the series of `plot_pair_correlation`."""
    unit, spacing = choose_length_unit(data)
    plot = RunPlot(data, f"distance r ({unit})", "g(r)", "", TOO_FEW_PARTICLES)
    for run in plot.runs:
        plot.add_line(run, scale_x(run.summary.pair_correlation, spacing))
    return plot


def plot_orientational_correlation(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the orientational correlation: the mean of Q·Q* over the pairs at distance r.

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_orientational_correlation_plot(data), ax)


def build_orientational_correlation_plot(data: RunData) -> Plot:
    """Return the series of `plot_orientational_correlation`."""
    unit, spacing = choose_length_unit(data)
    y_label = f"g{_format_symmetry(data)}(r)"
    plot = RunPlot(data, f"distance r ({unit})", y_label, "", TOO_FEW_PARTICLES)
    for run in plot.runs:
        plot.add_line(run, scale_x(run.summary.orientational_correlation, spacing))
    return plot


def plot_structure_factor(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the structure factor of the bond order, with its Ornstein-Zernike fit.

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_structure_factor_plot(data), ax)


def build_structure_factor_plot(data: RunData) -> Plot:
    """Return the series of `plot_structure_factor`."""
    y_label = f"S{_format_symmetry(data)}(k)"
    unit, spacing = choose_length_unit(data)
    reason = "The order is uniform, or the particles that have one are too few or too sparse."
    x_label = f"wave number k (1/{'spacing' if unit == SPACINGS else unit})"
    plot = RunPlot(data, x_label, y_label, "xy", reason)
    for run in plot.runs:
        plot.add_points(run, scale_x(run.summary.structure_factor, 1 / spacing))
        if fit := run.summary.statistics.ornstein_zernike:
            x_range = (fit.curve.x[0] / spacing, fit.curve.x[-1] / spacing)
            label = f"Ornstein-Zernike, ξ = {fit.length} spacings"
            plot.add_fit(lambda k, fit=fit: fit.evaluate(k * spacing), x_range, label)  # type: ignore[misc]
        else:
            plot.add_missing_fit_note()
    return plot


def plot_order_series(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the time series of ⟨|Q|⟩, which has no trend in a steady state.

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_order_series_plot(data), ax)


def build_order_series_plot(data: RunData) -> Plot:
    """Return the series of `plot_order_series`."""
    reason = "Fewer than two frames have a defined order."
    plot = RunPlot(data, "frame", f"⟨|Q{_format_symmetry(data)}|⟩", "", reason)
    for run in plot.runs:
        curve = run.summary.order_series
        if isinstance(data, Analysis):
            column, plot.x_label = get_time_axis(data.frames)
            times = np.interp(curve.x, data.frames["frame"], data.frames[column])
            curve = Curve.from_arrays(times, curve.y)
        if len(curve) > 1:
            plot.add_line(run, curve)
    return plot


def plot_autocorrelation(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the autocorrelation of ⟨|Q|⟩ against the lag, in seconds if the frame rate is known.

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_autocorrelation_plot(data), ax)


def build_autocorrelation_plot(data: RunData) -> Plot:
    """Return the series of `plot_autocorrelation`."""
    y_label = f"autocorrelation of ⟨|Q{_format_symmetry(data)}|⟩"
    unit, frame_intervals = choose_time_unit(data)
    reason = f"It needs {MIN_BLOCK_COUNT} consecutive frames whose order varies."
    plot = RunPlot(data, f"lag ({unit})", y_label, "", reason)
    for run, interval in zip(plot.runs, frame_intervals, strict=True):
        plot.add_line(run, scale_x(run.summary.statistics.autocorrelation, interval))
    return plot


def choose_length_unit(data: RunData) -> tuple[str, float]:
    """Return the name of the length unit, and the spacing in that unit."""
    summary = list_summaries(data)[0]
    if isinstance(data, Study) or not (summary.source.length_unit and summary.spacing):
        return SPACINGS, 1.0
    return get_length_unit(summary.source), summary.spacing


def scale_x(curve: Curve, factor: float) -> Curve:
    """Return `curve` with its x multiplied by `factor`."""
    return Curve.from_arrays(factor * np.array(curve.x), curve.y, curve.error, curve.count)


def _format_symmetry(data: RunData) -> str:
    return format_subscript(list_summaries(data)[0].symmetry)
