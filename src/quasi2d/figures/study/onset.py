"""The onset Γc against a parameter of the box."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from quasi2d.analysis.results.grid import ParameterGrid, build_grid, format_coordinates
from quasi2d.analysis.results.study import RunGroup, Study
from quasi2d.analysis.statistics.study.onset import ONSET_CRYSTAL_FRACTION, find_crystal_onset
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.series import Plot, Series, SeriesStyle
from quasi2d.figures.study.phase_diagram import (
    format_axis_label,
    get_plotted_value,
    locate_values,
    require_box_axis,
    set_value_ticks,
)
from quasi2d.figures.style import PALETTE, escape_mathtext

# The marker of each kind of result, and whether it is hollow.
ONSET_MARKERS = frozendict(
    {
        "fitted": ("o", False),
        "given": ("D", False),
        "bracketed": ("o", True),
        "hexagonal to square": ("s", True),
        "above the range": ("^", True),
        "below the range": ("v", True),
    }
)


def plot_onset(study: Study, parameter: str, ax: Axes | None = None) -> Axes:
    """Plot the onset Γc against a parameter of the box.

    Parameters
    ----------
    study
        The result of `compare_runs`.
    parameter
        An option of the box in which the simulations differ, such as "height".
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with one color per combination of the other parameters. Bars are 95% intervals or
        brackets, and triangles are limits.

    Raises
    ------
    InputError
        If the simulations do not differ in `parameter`.
    """
    grid = build_grid(study)
    require_box_axis("parameter", parameter, grid)
    return draw_onsets(tabulate_onsets(grid), parameter, ax)


def tabulate_onsets(grid: ParameterGrid) -> pd.DataFrame:
    """Return one row per box: its coordinates, Γc, the limits of Γc and the kind of result."""
    return pd.DataFrame(
        {
            **{name: get_plotted_value(value) for name, value in coordinates.items()},
            **dict(zip(("gamma_c", "low", "high", "onset"), _get_onset(group), strict=True)),
        }
        for coordinates, group in grid.groups.items()
    )


def draw_onsets(table: pd.DataFrame, parameter: str, ax: Axes | None = None) -> Axes:
    """Draw the rows of `tabulate_onsets` against `parameter`."""
    x, x_values = locate_values(table[parameter])
    other_axes = table.columns[: table.columns.tolist().index("gamma_c")].drop(parameter)
    names = pd.Series(
        [format_coordinates({name: table[name][i] for name in other_axes}) for i in table.index]
    )
    y = table["gamma_c"].fillna(table["low"]).fillna(table["high"]).to_numpy()
    plot = Plot(format_axis_label(parameter), "onset Γc")
    for index, name in enumerate(names.unique()):
        color = PALETTE[index % len(PALETTE)]
        legend = escape_mathtext(name) if names.nunique() <= len(PALETTE) else ""
        line = SeriesStyle(name, legend, color, marker="", line_style="-", is_background=True)
        is_located = (names == name) & table["gamma_c"].notna()
        # Categories are not joined, but their empty series keeps its legend entry.
        is_joined = is_located & (not isinstance(table[parameter].iloc[0], str))
        plot.series.append(Series(line, x[is_joined], y[is_joined]))
        for row_index in np.flatnonzero(is_located):
            bar = table[["low", "high"]].to_numpy()[row_index]
            plot.series.append(Series(replace(line, legend=""), np.full(2, x[row_index]), bar))
        for kind, (marker, is_hollow) in ONSET_MARKERS.items():
            if (mask := (names == name) & (table["onset"] == kind)).any():
                style = SeriesStyle(kind, kind, color, marker, is_hollow=is_hollow, marker_size=4)
                plot.series.append(Series(style, x[mask], y[mask]))
    ax = draw_plot(plot, ax)
    set_value_ticks(ax.xaxis, x_values)
    return ax


def _get_onset(group: RunGroup) -> tuple[float, float, float, str]:
    """Return Γc, its lower and upper limit, and the kind of result. Unknown values are NaN."""
    transition = group.statistics.transition
    if gamma_c := transition.gamma_c:
        kind = "given" if transition.given else "bracketed" if transition.bracket else "fitted"
        return gamma_c.value, gamma_c.low, gamma_c.high, kind
    fraction = group.statistics.points.get("crystal_fraction")
    if not fraction:
        return np.nan, np.nan, np.nan, "unknown"
    # A hexagonal crystal at low Γ that only melts is no onset.
    if fraction.y[-1] < ONSET_CRYSTAL_FRACTION:
        return np.nan, fraction.x[-1], np.nan, "above the range"
    square = group.statistics.points.get("square_fraction")
    is_initially_hexagonal = square and square.y[0] < fraction.y[0] / 2
    if square and is_initially_hexagonal and (onset := find_crystal_onset(square).gamma_c):
        return onset.value, onset.low, onset.high, "hexagonal to square"
    return np.nan, np.nan, fraction.x[0], "below the range"
