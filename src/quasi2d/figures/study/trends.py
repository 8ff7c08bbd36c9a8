"""Quantities across the runs of a study: order against Γ, and the paper's Figs. 4b, 4c and 8."""

from dataclasses import replace
from functools import partial

from matplotlib.axes import Axes

from quasi2d.analysis.results.study import RunGroup, Study
from quasi2d.analysis.statistics import EPSILON_RANGE, PAPER, get_quantity
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.series import Plot, SeriesStyle
from quasi2d.figures.study.styles import (
    EPSILON_LABEL,
    get_control_parameter,
    get_control_parameter_label,
    get_group_style,
)
from quasi2d.figures.study.trend_plot import TrendPlot, compute_epsilon

ORDER = "mean_order"
NO_VALUES = "No run has this quantity."
NO_VALUES_BELOW_TRANSITION = "No run below Γc has this quantity."
NO_EPSILON = "ε requires Γc: add runs on both\nsides of it, or give --gamma-c."


def plot_transition(study: Study, ax: Axes | None = None) -> Axes:
    """Plot the crystal fraction against Γ, with the model that estimates Γc.

    For runs that were analyzed without crystallites, it plots ⟨|Q|⟩.

    Parameters
    ----------
    study
        The result of `compare_runs`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_transition_plot(study), ax)


def build_transition_plot(study: Study) -> Plot:
    """Return the series of `plot_transition`."""
    quantities = {group.statistics.transition.quantity for group in study.groups}
    return build_against_gamma_plot(study, quantities.pop() if len(quantities) == 1 else ORDER)


def plot_against_gamma(study: Study, quantity: str, ax: Axes | None = None) -> Axes:
    """Plot a quantity against Γ, and mark Γc with its confidence interval.

    Parameters
    ----------
    study
        The result of `compare_runs`.
    quantity
        A key of `QUANTITIES`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `quantity` is not a key of `QUANTITIES`.
    """
    return draw_plot(build_against_gamma_plot(study, quantity), ax)


def build_against_gamma_plot(study: Study, quantity: str) -> Plot:
    """Return the series of `plot_against_gamma`."""
    plot = TrendPlot(study, "Γ", get_quantity(quantity).axis_label, "", NO_VALUES)
    for group in study.groups:
        plot.add_quantity(group, quantity)
        if quantity == group.statistics.transition.quantity:
            label, color = "fitted curve", get_group_style(study, group).color
            style = SeriesStyle(f"{group.name}: {label}", label, color, marker="", line_style="-")
            plot.add_curve(group.statistics.transition.model, replace(style, is_background=True))
        if quantity == ORDER and (fit := group.statistics.order_rise):
            plot.add_fit(group, fit, (fit.x_min, fit.x_max), f"line of slope {fit.slope}")
    plot.add_transition_markers()
    return plot


def plot_against_epsilon(
    study: Study, quantity: str, ax: Axes | None = None, *, fit_line: bool = False
) -> Axes:
    """Plot a quantity against ε = (Γc − Γ)/Γc, with its shuffled control and the paper's value.

    The x axis is Γ if a group has no Γc.

    Parameters
    ----------
    study
        The result of `compare_runs`.
    quantity
        A key of `QUANTITIES`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.
    fit_line
        Add the linear fit against ε.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `quantity` is not a key of `QUANTITIES`.
    """
    return draw_plot(build_against_epsilon_plot(study, quantity, fit_line=fit_line), ax)


def build_against_epsilon_plot(study: Study, quantity: str, *, fit_line: bool = False) -> Plot:
    """Return the series of `plot_against_epsilon`."""
    x_label = get_control_parameter_label(study)
    plot = TrendPlot(study, x_label, get_quantity(quantity).axis_label, "", NO_VALUES)
    for group in study.groups:
        plot.add_quantity(group, quantity, partial(get_control_parameter, study, group))
        if fit_line and study.has_epsilon and (fit := group.statistics.lines.get(quantity)):
            plot.add_fit(group, fit, (fit.x_min, fit.x_max), f"slope {fit.slope}")
    plot.highlighted_range = EPSILON_RANGE if study.has_epsilon else None
    if reference := PAPER.get(quantity.removeprefix("loose_")):
        plot.add_paper_value(reference, plot.highlighted_range)
    return plot


def plot_scaling(study: Study, quantity: str, ax: Axes | None = None) -> Axes:
    """Plot a quantity against ε > 0 on logarithmic axes, with its power law (Figs. 4b and 4c).

    Parameters
    ----------
    study
        The result of `compare_runs`.
    quantity
        A key of `QUANTITIES`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `quantity` is not a key of `QUANTITIES`.
    """
    return draw_plot(build_scaling_plot(study, quantity), ax)


def build_scaling_plot(study: Study, quantity: str) -> Plot:
    """Return the series of `plot_scaling`."""
    y_label = get_quantity(quantity).axis_label
    plot = TrendPlot(study, EPSILON_LABEL, y_label, "xy", _get_no_data_reason(study))
    for group in _select_groups_with_transition(study):
        plot.add_quantity(group, quantity, partial(compute_epsilon, group))
        if fit := group.statistics.power_laws.get(quantity):
            plot.add_fit(group, fit, (fit.x_min, fit.x_max), f"exponent {fit.exponent}")
        if quantity == "cutoff":
            plot.add_cutoff_bounds(group)
    if reference := PAPER.get(f"{quantity}_exponent"):
        plot.add_paper_slope(reference, EPSILON_RANGE)
    return plot


def plot_entropy(study: Study, ax: Axes | None = None) -> Axes:
    """Plot the entropy S of the network ensemble against ε > 0 (Fig. 8a).

    S grows as the square of the particle count, so several groups are compared by S per pair.

    Parameters
    ----------
    study
        The result of `compare_runs`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_entropy_plot(study), ax)


def build_entropy_plot(study: Study) -> Plot:
    """Return the series of `plot_entropy`."""
    quantity = "entropy" if len(study.groups) == 1 else "entropy_per_pair"
    y_label = get_quantity(quantity).axis_label
    plot = TrendPlot(study, EPSILON_LABEL, y_label, "x", _get_no_data_reason(study))
    for group in _select_groups_with_transition(study):
        plot.add_quantity(group, quantity, partial(compute_epsilon, group))
    return plot


def plot_entropy_slope(study: Study, ax: Axes | None = None) -> Axes:
    """Plot dS/dε between adjacent runs, the paper's analog of a specific heat (Fig. 8b).

    Parameters
    ----------
    study
        The result of `compare_runs`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_entropy_slope_plot(study), ax)


def build_entropy_slope_plot(study: Study) -> Plot:
    """Return the series of `plot_entropy_slope`."""
    reason = _get_no_data_reason(study, "Two values of Γ below Γc are required.")
    plot = TrendPlot(study, EPSILON_LABEL, "dS/dε (nats)", "x", reason)
    for group in _select_groups_with_transition(study):
        plot.add_curve(group.statistics.entropy_slope, plot.get_point_style(group))
    return plot


def _select_groups_with_transition(study: Study) -> list[RunGroup]:
    return [group for group in study.groups if group.has_transition]


def _get_no_data_reason(study: Study, reason: str = NO_VALUES_BELOW_TRANSITION) -> str:
    """Return `reason`, unless no group has a Γc."""
    return reason if _select_groups_with_transition(study) else NO_EPSILON
