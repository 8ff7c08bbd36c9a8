"""Cluster lifespans (the paper's Fig. 6). Error bars are one standard error."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import PAPER, Curve, LifespanStatistics
from quasi2d.analysis.statistics.paper import SIZE_RANGE
from quasi2d.analysis.statistics.run.lifespans import MIN_TRACK_COUNT
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.run.run_plot import RunData, RunPlot, choose_time_unit
from quasi2d.figures.series import Plot

CONTROL_LABEL = "frames shuffled"


def plot_lifespans(
    data: RunData, ax: Axes | None = None, *, loose: bool = False, crystallites: bool = False
) -> Axes:
    """Plot the mean lifespan against size, the fit τ ∝ n^η and the shuffled control (Fig. 6a).

    Times are in seconds if every run has a frame rate, and otherwise in frames.

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.
    loose
        Use the tracks with an overlap threshold of 0.1.
    crystallites
        Plot the crystallites instead of the paper's clusters. They have no control.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_lifespans_plot(data, loose=loose, crystallites=crystallites), ax)


def build_lifespans_plot(data: RunData, *, loose: bool = False, crystallites: bool = False) -> Plot:
    """Return the series of `plot_lifespans`."""
    unit, frame_intervals = choose_time_unit(data)
    x_label = "track's mean size n (particles)"
    plot = RunPlot(data, x_label, f"lifespan τ ({unit})", "xy", "")
    for run, interval in zip(plot.runs, frame_intervals, strict=True):
        statistics = run.summary.statistics
        lifespans = statistics.loose_lifespans if loose else statistics.lifespans
        if crystallites:
            lifespans = statistics.crystallites.lifespans if statistics.crystallites else None
        plot.no_data_reason = _explain_missing_lifespans(run.summary, lifespans)
        if lifespans:
            plot.add_points(run, _scale_curve(lifespans.mean, interval))
            if fit := lifespans.eta:
                scaled_fit = replace(fit, amplitude=fit.amplitude * interval)
                plot.add_fit(scaled_fit, (fit.x_min, fit.x_max), f"fit, η = {fit.exponent}")
            else:
                plot.add_missing_fit_note()
        control = statistics.loose_shuffled_lifespans if loose else statistics.shuffled_lifespans
        if control and not crystallites:
            plot.add_control(run, _scale_curve(control.mean, interval), CONTROL_LABEL)
    if not crystallites:
        plot.add_paper_slope(PAPER["eta"], SIZE_RANGE)
    return plot


def plot_lifespan_spread(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the standard deviation σ of the lifespans per size bin against their mean τ (Fig. 6b).

    Times are in seconds if every run has a frame rate, and otherwise in frames. The fitted model is
    σ ∝ τ^μ.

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
    return draw_plot(build_lifespan_spread_plot(data), ax)


def build_lifespan_spread_plot(data: RunData) -> Plot:
    """Return the series of `plot_lifespan_spread`."""
    unit, frame_intervals = choose_time_unit(data)
    y_label = f"standard deviation σ ({unit})"
    plot = RunPlot(data, f"lifespan τ ({unit})", y_label, "xy", "")
    for run, interval in zip(plot.runs, frame_intervals, strict=True):
        statistics = run.summary.statistics
        plot.no_data_reason = _explain_missing_lifespans(run.summary, statistics.lifespans)
        if lifespans := statistics.lifespans:
            plot.add_points(run, _make_spread_curve(lifespans, interval))
            if fit := lifespans.mu:
                factor = interval ** (1 - fit.exponent.value)
                scaled_fit = replace(fit, amplitude=fit.amplitude * factor)
                x_range = (fit.x_min * interval, fit.x_max * interval)
                plot.add_fit(scaled_fit, x_range, f"fit, μ = {fit.exponent}")
            else:
                plot.add_missing_fit_note()
        if control := statistics.shuffled_lifespans:
            plot.add_control(run, _make_spread_curve(control, interval), CONTROL_LABEL)
    plot.add_paper_slope(PAPER["mu"])
    return plot


def _explain_missing_lifespans(summary: Summary, lifespans: LifespanStatistics | None) -> str:
    """Return why no size bin has a positive mean and deviation, assuming that none has."""
    if summary.source.snapshots:
        return "The frames are unrelated snapshots, so nothing is tracked."
    if summary.statistics.frames < 2:
        return "There is only one frame."
    if lifespans is None or not lifespans.tracks:
        return "No track begins within the run, so no lifespan is known."
    if lifespans.tracks < MIN_TRACK_COUNT:
        return (
            f"It needs {MIN_TRACK_COUNT} tracks that begin within the run, not {lifespans.tracks}."
        )
    if not len(lifespans.mean):
        return f"No size bin has {MIN_TRACK_COUNT} tracks that begin and nearly all end in the run."
    if any(lifespans.mean.y):
        return "The tracks of each size bin have equal lifespans."
    return f"In the size bins with {MIN_TRACK_COUNT} new tracks, none reaches a second frame."


def _scale_curve(curve: Curve, factor: float) -> Curve:
    """Return `curve` with y and its errors multiplied by `factor`."""
    y, errors = factor * np.array([curve.y, curve.error])
    return Curve.from_arrays(curve.x, y, errors, curve.count)


def _make_spread_curve(lifespans: LifespanStatistics, frame_interval: float) -> Curve:
    """Return the standard deviation against the mean, for the size bins that have both."""
    mean, spread = (
        _scale_curve(curve, frame_interval).table() for curve in (lifespans.mean, lifespans.spread)
    )
    joined = mean.merge(spread, on="x", suffixes=("_mean", "")).sort_values("y_mean")
    return Curve.from_arrays(joined["y_mean"], joined["y"], joined["error"])
