"""The markers and colors that distinguish the groups and runs of a study."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_hex

from quasi2d.analysis.results.study import RunGroup, Study, get_gamma
from quasi2d.analysis.results.summary import Summary
from quasi2d.figures.series import SeriesStyle
from quasi2d.figures.style import PALETTE

EPSILON_LABEL = "ε = (Γc − Γ)/Γc"
MARKERS, LINE_STYLES = "osD^vP", ("-", "--", "-.")
# Viridis without its lightest colors, which have too little contrast on white.
RUN_COLORMAP = ListedColormap(colormaps["viridis"](np.linspace(0, 0.92, 256)))


@dataclass(frozen=True, slots=True, eq=False)
class StyledRun:
    """A run and the style of its curves."""

    summary: Summary
    style: SeriesStyle


def get_control_parameter(study: Study, group: RunGroup, gamma: float) -> float:
    """Return the ε of `gamma` in `group` if every group has a Γc, and otherwise `gamma`."""
    epsilon = group.statistics.compute_epsilon(gamma)
    return epsilon if study.has_epsilon and epsilon is not None else gamma


def get_control_parameter_label(study: Study) -> str:
    """Return the axis label for the values of `get_control_parameter`."""
    return EPSILON_LABEL if study.has_epsilon else "Γ"


def get_group_style(study: Study, group: RunGroup) -> SeriesStyle:
    """Return the marker, line style and color of `group`. A single group has no legend entry."""
    index = study.groups.index(group)
    return SeriesStyle(
        group.name,
        legend=group.name if len(study.groups) > 1 else "",
        color=PALETTE[index % len(PALETTE)],
        marker=MARKERS[index % len(MARKERS)],
        line_style=LINE_STYLES[index % len(LINE_STYLES)],
    )


def make_color_scale(study: Study) -> ScalarMappable:
    """Return the color scale that spans the control parameter of all grouped runs."""
    values = [
        get_control_parameter(study, group, get_gamma(run))
        for group in study.groups
        for run in group.summaries
    ]
    low, high = min(values, default=0), max(values, default=0)
    margin = 0.05 * (low == high)
    return ScalarMappable(Normalize(low - margin, high + margin), RUN_COLORMAP)


def assign_run_styles(study: Study) -> list[StyledRun]:
    """Return each run with its group's marker and the color of its control parameter."""
    scale, styled_runs = make_color_scale(study), []
    for group in study.groups:
        base = get_group_style(study, group)
        for run in group.summaries:
            value = get_control_parameter(study, group, get_gamma(run))
            color = to_hex(tuple(scale.to_rgba(np.array([value]))[0]))
            name = f"{group.name}, Γ = {run.gamma:g}, {run.source.name}"
            style = SeriesStyle(name, base.legend, color, base.marker, base.line_style)
            styled_runs.append(StyledRun(run, style))
    for number, (run, color) in enumerate(zip(study.without_gamma, cycle(PALETTE)), 1):
        style = SeriesStyle(run.source.name, f"run {number}, Γ unknown", color, "x", ":")
        styled_runs.append(StyledRun(run, style))
    return styled_runs
