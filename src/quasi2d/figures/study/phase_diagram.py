"""The phase of each point of a grid of simulations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap

from quasi2d.analysis.results.grid import (
    GAMMA,
    ParameterGrid,
    build_grid,
    classify_phase,
    format_coordinate,
)
from quasi2d.analysis.results.study import Study, is_drifting
from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError
from quasi2d.core.validators import require_choice
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.series import Plot, Series, SeriesStyle
from quasi2d.figures.style import SYMMETRY_COLORS, add_color_bar, escape_mathtext

PHASE_STYLES = frozendict(
    liquid=("#555555", "o", 0.6),
    square=(SYMMETRY_COLORS["square"][0], "s", 0.9),
    hexagonal=(SYMMETRY_COLORS["hexagonal"][0], "h", 1.2),
)
"""The color, the marker and the relative marker size of each phase."""

FRACTION_COLORMAP = LinearSegmentedColormap.from_list("fraction", ["white", "#CFCBDD", "#9A92B8"])
MAX_MARKER_SIZE, AXIS_LENGTH_POINTS = 6.0, 100.0
MAX_TICK_COUNT = 8


def plot_phase_diagram(study: Study, ax: Axes | None = None) -> Axes:
    """Plot the phase and the crystal fraction on the plane of two parameters.

    Parameters
    ----------
    study
        The result of `compare_runs`: simulations that differ in Γ and one other parameter of the
        box, or in two such parameters at one Γ.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. A marker is hollow if one of its runs drifts.

    Raises
    ------
    InputError
        If the runs do not lie in one such plane.
    """
    grid = build_grid(study)
    if not grid.box_axes or len(grid.split(axes := select_diagram_axes(grid))) > 1:
        raise InputError(
            "study must have simulations that differ in Γ and one other parameter of the box, or "
            f"in two at one Γ; besides Γ, these differ in {', '.join(grid.axes) or 'nothing'}.",
            "study",
        )
    return draw_phase_diagram(tabulate_phases(grid), *axes, ax)


def select_diagram_axes(grid: ParameterGrid) -> tuple[str, str]:
    """Return the x and y axes of a grid that has a box axis. x is Γ, unless it is constant."""
    y_axis, *other_axes = grid.box_axes
    return (other_axes[0] if other_axes and len(grid.list_values(GAMMA)) == 1 else GAMMA), y_axis


def require_box_axis(name: str, value: str, grid: ParameterGrid) -> None:
    """Raise `InputError` for the parameter `name` unless `value` is a box axis of `grid`."""
    if not grid.box_axes:
        raise InputError("study must have simulations of different boxes, got none.", "study")
    require_choice(name, value, grid.box_axes)


def tabulate_phases(grid: ParameterGrid) -> pd.DataFrame:
    """Return one row per box and Γ, with the fractions averaged over the replicas."""
    rows = []
    for coordinates, group in grid.groups.items():
        for gamma in dict.fromkeys(run.gamma for run in group.summaries if run.crystal):
            runs = [run for run in group.summaries if run.gamma == gamma and run.crystal]
            square, hexagonal = np.mean(
                [
                    (run.crystal.square_fraction, run.crystal.hexagonal_fraction)
                    for run in runs
                    if run.crystal
                ],
                axis=0,
            )
            rows.append(
                {
                    **{name: get_plotted_value(value) for name, value in coordinates.items()},
                    GAMMA: gamma,
                    "phase": classify_phase(square, hexagonal),
                    "square_fraction": square,
                    "hexagonal_fraction": hexagonal,
                    "replicas": len(runs),
                    "drifting": any(map(is_drifting, runs)),
                }
            )
    return pd.DataFrame(rows)


def draw_phase_diagram(
    table: pd.DataFrame, x_axis: str, y_axis: str, ax: Axes | None = None
) -> Axes:
    """Draw the rows of `tabulate_phases`, which must differ only in `x_axis` and `y_axis`."""
    (x, x_values), (y, y_values) = (locate_values(table[name]) for name in (x_axis, y_axis))
    size = min(MAX_MARKER_SIZE, AXIS_LENGTH_POINTS / max(len(x_values), len(y_values)))
    plot = Plot(format_axis_label(x_axis), format_axis_label(y_axis))
    for phase, (color, marker, scale) in PHASE_STYLES.items():
        for is_hollow in (False, True):
            if (mask := (table["phase"] == phase) & (table["drifting"] == is_hollow)).any():
                name = f"{phase}, not steady" if is_hollow else phase
                style = SeriesStyle(
                    name, name, color, marker, is_hollow=is_hollow, marker_size=scale * size
                )
                plot.series.append(Series(style, x[mask], y[mask]))
    ax = draw_plot(plot, ax)

    (x_centers, columns), (y_centers, rows) = (np.unique(v, return_inverse=True) for v in (x, y))
    fractions = np.full((len(y_centers), len(x_centers)), np.nan)
    fractions[rows, columns] = table["square_fraction"] + table["hexagonal_fraction"]
    edges = _compute_cell_edges(x_centers), _compute_cell_edges(y_centers)
    mesh = ax.pcolormesh(*edges, fractions, cmap=FRACTION_COLORMAP, vmin=0, vmax=1, zorder=0)
    ax.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    add_color_bar(ax, mesh, "crystal fraction")
    set_value_ticks(ax.xaxis, x_values)
    set_value_ticks(ax.yaxis, y_values)
    return ax


def get_plotted_value(value: object) -> float | str:
    """Return a number unchanged, and any other value of an axis as text."""
    return value if isinstance(value, int | float) else format_coordinate(value)


def locate_values(values: Sequence[Any] | pd.Series) -> tuple[Floats, dict[float, Any]]:
    """Return the position of each value, and the values by position. Text gets its index."""
    items = list(values)
    if any(isinstance(item, str) for item in items):
        positions = list(map(list(dict.fromkeys(items)).index, items))
    else:
        positions = items
    return np.array(positions, float), dict(zip(positions, items, strict=True))


def set_value_ticks(axis: Axis, values: dict[float, Any]) -> None:
    """Label the positions of `values` if they are text, or are few and evenly spaced."""
    steps = np.diff(sorted(values))
    is_even = len(values) <= MAX_TICK_COUNT and (not len(steps) or steps.max() < 1.5 * steps.min())
    if is_even or any(isinstance(value, str) for value in values.values()):
        labels = [
            escape_mathtext(value).replace(" ", "\n") if isinstance(value, str) else f"{value:.5g}"
            for value in values.values()
        ]
        axis.set_ticks(list(values), labels)


def format_axis_label(axis: str) -> str:
    """Return the label of an axis of a grid."""
    return "Γ" if axis == GAMMA else escape_mathtext(axis.replace("_", " "))


def _compute_cell_edges(centers: Floats) -> Floats:
    """Return the midpoints between the ascending `centers`, extended at both ends."""
    if len(centers) == 1:
        return np.array([centers[0] - 0.5, centers[0] + 0.5])
    midpoints = (centers[:-1] + centers[1:]) / 2
    return np.array([2 * centers[0] - midpoints[0], *midpoints, 2 * centers[-1] - midpoints[-1]])
