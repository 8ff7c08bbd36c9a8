"""The motion of the particles by phase, the density structure factor and the order's relaxation."""

import math
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from quasi2d.analysis import Analysis
from quasi2d.analysis.dynamics.summary import Dynamics, PhaseDynamics
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import Curve
from quasi2d.core.validators import raise_invalid_value
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.run.correlations import SPACINGS, choose_length_unit, scale_x
from quasi2d.figures.run.run_plot import choose_time_unit
from quasi2d.figures.series import MEASURED, Plot, SeriesStyle
from quasi2d.figures.style import CONTROL_COLOR, DATA_COLOR, FIT_COLOR, INK_COLOR, format_subscript
from quasi2d.figures.units import get_length_unit

PHASE_STYLES = frozendict(
    all=SeriesStyle("all", "all", INK_COLOR, line_style="-", is_hollow=True, is_background=True),
    crystal=SeriesStyle("crystal", "crystal", FIT_COLOR, marker="s", line_style="-"),
    liquid=SeriesStyle("liquid", "liquid", DATA_COLOR, line_style="-"),
)
GAUSSIAN_STYLE = SeriesStyle("Gaussian", "Gaussian", CONTROL_COLOR, "", "--", is_comparison=True)
NO_IDENTITIES = (
    "No particle is identified in consecutive frames. Supply a particle or id column, or link the "
    "frames with --link-range."
)
NO_ORDER_MODES = "It needs 8 consecutive frames whose order varies."


def plot_msd(data: Analysis | Summary, ax: Axes | None = None) -> Axes:
    """Plot the mean squared displacement against the lag, by the phase at the time origin.

    Parameters
    ----------
    data
        An `Analysis` or its `Summary`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_msd_plot(data), ax)


def build_msd_plot(data: Analysis | Summary) -> Plot:
    """Return the series of `plot_msd`."""
    summary, _ = _get_dynamics(data)
    unit = get_length_unit(summary.source)
    squared_unit = f"{unit}²" if " " not in unit else f"{unit}, squared"
    return _build_lag_plot(summary, f"MSD ({squared_unit})", "xy", lambda phase: phase.msd)


def plot_self_scattering(data: Analysis | Summary, ax: Axes | None = None) -> Axes:
    """Plot the self-intermediate scattering function at k = 2π/a against the lag, by phase.

    Parameters
    ----------
    data
        An `Analysis` or its `Summary`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_self_scattering_plot(data), ax)


def build_self_scattering_plot(data: Analysis | Summary) -> Plot:
    """Return the series of `plot_self_scattering`."""
    summary, _ = _get_dynamics(data)
    return _build_lag_plot(summary, "Fs(k = 2π/a, t)", "x", lambda phase: phase.self_scattering)


def plot_velocity_distribution(data: Analysis | Summary, ax: Axes | None = None) -> Axes:
    """Plot the distribution of the horizontal velocity components by phase, with a Gaussian.

    Parameters
    ----------
    data
        An `Analysis` or its `Summary`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_velocity_distribution_plot(data), ax)


def build_velocity_distribution_plot(data: Analysis | Summary) -> Plot:
    """Return the series of `plot_velocity_distribution`."""
    summary, dynamics = _get_dynamics(data)
    name = "velocity |v|" if dynamics.has_stored_velocities else "step per frame |Δx|"
    plot = Plot(f"{name} / σ", "probability density", "y", _describe_missing_motion(summary))
    for phase_name, phase in dynamics.phases.items():
        plot.add_curve(phase.velocity_distribution, PHASE_STYLES[phase_name])
    if plot.series:
        plot.add_function(
            lambda x: np.exp(-(x**2) / 2) / math.sqrt(2 * math.pi),
            (0, min(plot.marked_points[:, 0].max(), 6)),
            GAUSSIAN_STYLE,
        )
    return plot


def plot_density_structure_factor(data: Analysis | Summary, ax: Axes | None = None) -> Axes:
    """Plot the static structure factor S(k) of the particle positions.

    Parameters
    ----------
    data
        An `Analysis` or its `Summary`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_density_structure_factor_plot(data), ax)


def build_density_structure_factor_plot(data: Analysis | Summary) -> Plot:
    """Return the series of `plot_density_structure_factor`."""
    summary, dynamics = _get_dynamics(data)
    x_label, factor = _choose_wavenumber_axis(summary)
    plot = Plot(x_label, "S(k)", "y", "No frame has particles with neighbors.")
    style = SeriesStyle(MEASURED, line_style="-", marker_size=1.5)
    plot.add_curve(scale_x(dynamics.density_structure_factor, factor), style)
    return plot


def plot_order_correlation(data: Analysis | Summary, ax: Axes | None = None) -> Axes:
    """Plot the time correlation of the Fourier modes of |Q| with the longest wavelength.

    Parameters
    ----------
    data
        An `Analysis` or its `Summary`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_order_correlation_plot(data), ax)


def build_order_correlation_plot(data: Analysis | Summary) -> Plot:
    """Return the series of `plot_order_correlation`."""
    summary, dynamics = _get_dynamics(data)
    unit, (interval,) = choose_time_unit(summary)
    y_label = f"C{format_subscript(summary.symmetry)}(k, t)"
    plot = Plot(f"lag ({unit})", y_label, "x", NO_ORDER_MODES)
    if relaxation := dynamics.order_relaxation:
        style = SeriesStyle(MEASURED, f"k·a = {relaxation.wavenumber:.2g}", line_style="-")
        plot.add_curve(scale_x(relaxation.correlation, interval), style)
    return plot


def plot_order_relaxation(data: Analysis | Summary, ax: Axes | None = None) -> Axes:
    """Plot the relaxation time of the Fourier modes of |Q| against their wave number.

    Parameters
    ----------
    data
        An `Analysis` or its `Summary`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_order_relaxation_plot(data), ax)


def build_order_relaxation_plot(data: Analysis | Summary) -> Plot:
    """Return the series of `plot_order_relaxation`."""
    summary, dynamics = _get_dynamics(data)
    x_label, factor = _choose_wavenumber_axis(summary)
    unit, (interval,) = choose_time_unit(summary)
    plot = Plot(x_label, f"τ{format_subscript(summary.symmetry)} ({unit})", "", NO_ORDER_MODES)
    if relaxation := dynamics.order_relaxation:
        plot.no_data_reason = "No mode relaxes in between one frame and a twentieth of the run."
        curve = relaxation.times
        y, errors = interval * np.array([curve.y, curve.error])
        plot.add_curve(
            Curve.from_arrays(factor * np.array(curve.x), y, errors), SeriesStyle(MEASURED)
        )
    return plot


def _get_dynamics(data: Analysis | Summary) -> tuple[Summary, Dynamics]:
    """Return the summary of `data`, and its dynamics, which are empty if none were stored."""
    summary = data.summary if isinstance(data, Analysis) else data
    if not isinstance(summary, Summary):
        raise_invalid_value("data", type(data).__name__, "an Analysis or a Summary")
    return summary, summary.dynamics or Dynamics()


def _describe_missing_motion(summary: Summary) -> str:
    if summary.source.snapshots:
        return "The frames are unrelated snapshots."
    if summary.dynamics and summary.dynamics.continued_fraction:
        return "The identified particles are too few, or do not move."
    return NO_IDENTITIES


def _build_lag_plot(
    summary: Summary, y_label: str, log_axes: str, get_curve: Callable[[PhaseDynamics], Curve]
) -> Plot:
    unit, (interval,) = choose_time_unit(summary)
    plot = Plot(f"lag ({unit})", y_label, log_axes, _describe_missing_motion(summary))
    for name, phase in (summary.dynamics or Dynamics()).phases.items():
        plot.add_curve(scale_x(get_curve(phase), interval), PHASE_STYLES[name])
    return plot


def _choose_wavenumber_axis(summary: Summary) -> tuple[str, float]:
    """Return the axis label, and the factor from k·a to its unit."""
    unit, spacing = choose_length_unit(summary)
    return f"wave number k (1/{'spacing' if unit == SPACINGS else unit})", 1 / spacing
