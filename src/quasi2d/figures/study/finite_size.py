"""The susceptibility and the Binder cumulant across system sizes."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from quasi2d.analysis.results.grid import (
    GAMMA,
    SIZE_AXES,
    Coordinates,
    ParameterGrid,
    build_grid,
    has_equal_density,
)
from quasi2d.analysis.results.study import Study, is_drifting
from quasi2d.analysis.statistics.inference.regression import pool_replicas
from quasi2d.core.errors import InputError
from quasi2d.core.validators import require_choice
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.series import Plot, Series, SeriesStyle
from quasi2d.figures.study.phase_diagram import format_axis_label
from quasi2d.figures.study.styles import MARKERS
from quasi2d.figures.style import PALETTE

type Statistic = Literal["susceptibility", "binder"]

STATISTIC_LABELS = frozendict(susceptibility="susceptibility N var m", binder="Binder cumulant U")
ORDER_LABELS = frozendict(global_order="|⟨Q⟩|", solid_fraction="crystal fraction")


def plot_finite_size(
    study: Study,
    statistic: Statistic = "binder",
    order: str = "global_order",
    ax: Axes | None = None,
) -> Axes:
    """Plot the fluctuations of an order parameter m against Γ, with one curve per system size.

    Parameters
    ----------
    study
        The result of `compare_runs`: simulations that differ in Γ and in their sides, at one
        density. At a single Γ, another varied parameter takes its place.
    statistic
        "susceptibility" is N(⟨m²⟩ − ⟨m⟩²), and "binder" is 1 − ⟨m⁴⟩/3⟨m²⟩², over a run's frames.
    order
        m is "global_order", the modulus of a frame's mean Q, or "solid_fraction".
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. Replicas are averaged, and error bars are one standard error.

    Raises
    ------
    InputError
        If the simulations are not one such set, or `statistic` or `order` is unknown.
    """
    require_choice("statistic", statistic, STATISTIC_LABELS)
    require_choice("order", order, ORDER_LABELS)
    slices = list(find_size_slices(build_grid(study)).values())
    if len(slices) != 1:
        raise InputError(
            "study must have one set of simulations that differ in size at equal density, got "
            f"{len(slices)}.",
            "study",
        )
    return draw_plot(build_finite_size_plot(slices[0], statistic, order), ax)


def find_size_slices(grid: ParameterGrid) -> dict[Coordinates, ParameterGrid]:
    """Return the slices with several sizes, in which only the size and the x axis vary."""
    x_axis = _select_x_axis(grid)
    return {
        coordinates: part
        for coordinates, part in grid.split({*SIZE_AXES, x_axis}).items()
        if len(part.split({x_axis})) > 1
        and all(
            has_equal_density(sizes.groups.values()) for sizes in part.split(SIZE_AXES).values()
        )
    }


def build_finite_size_plot(grid: ParameterGrid, statistic: Statistic, order: str) -> Plot:
    """Return the data of `plot_finite_size` for one of `find_size_slices`."""
    x_axis = _select_x_axis(grid)
    y_label = f"{STATISTIC_LABELS[statistic]}, m = {ORDER_LABELS[order]}"
    plot = Plot(format_axis_label(x_axis), y_label)
    for index, part in enumerate(grid.split({x_axis}).values()):
        rows = [
            (coordinates.get(x_axis, run.gamma), estimate.value, estimate.error, is_drifting(run))
            for coordinates, group in part.groups.items()
            for run in group.summaries
            if run.crystal and (estimate := getattr(run.crystal.moments[order], statistic))
        ]
        if not rows:
            continue
        x, y, errors, drift_flags = np.array(rows, float).T
        box = next(iter(part.groups.values())).summaries[0].source.parameters
        name = f"{box['lx']:g} × {box['ly']:g} d"
        color, marker = PALETTE[index % len(PALETTE)], MARKERS[index % len(MARKERS)]
        curve = pool_replicas(x, y, errors)
        plot.add_curve(curve, SeriesStyle(name, name, color, marker, "-"))
        if (mask := np.isin(curve.x, x[drift_flags > 0])).any():
            style = SeriesStyle(f"{name}: not steady", "not steady", color, marker, is_hollow=True)
            plot.series.append(Series(style, np.array(curve.x)[mask], np.array(curve.y)[mask]))
    return plot


def _select_x_axis(grid: ParameterGrid) -> str:
    """Return Γ if it varies, and otherwise the first numeric box axis that is no size."""
    if len(grid.list_values(GAMMA)) == 1:
        for name in grid.box_axes:
            is_numeric = all(isinstance(value, int | float) for value in grid.list_values(name))
            if is_numeric and name not in SIZE_AXES:
                return name
    return GAMMA
