"""A plot with one point per Γ and run group.

Replicas are pooled, error bars are one standard error, and a hollow point includes a drifting run.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from quasi2d.analysis.results.study import RunGroup, Study, get_gamma, is_drifting
from quasi2d.analysis.statistics import QUANTITIES, Curve
from quasi2d.core.arrays import Bools, Floats
from quasi2d.figures.series import (
    MEASURED,
    Interval,
    ModelFunction,
    Plot,
    SeriesStyle,
    VerticalMarker,
)
from quasi2d.figures.study.styles import get_group_style
from quasi2d.figures.style import CONTROL_COLOR, FIT_COLOR


def compute_epsilon(group: RunGroup, gamma: float) -> float:
    """Return the ε of `gamma` in a group that has a Γc."""
    return group.statistics.compute_epsilon(gamma) or 0.0


class TrendPlot(Plot):
    """A `Plot` whose series are styled by run group."""

    def __init__(
        self, study: Study, x_label: str, y_label: str, log_axes: str, no_data_reason: str
    ) -> None:
        super().__init__(x_label, y_label, log_axes, no_data_reason)
        self.study = study

    def get_point_style(self, group: RunGroup) -> SeriesStyle:
        """Return the style of the measured values of `group`."""
        style = get_group_style(self.study, group)
        return replace(style, legend=style.legend or MEASURED, line_style="", marker_size=4)

    def add_quantity(
        self, group: RunGroup, quantity: str, gamma_to_x: Callable[[float], float] = float
    ) -> None:
        """Add the values of `quantity` and of its shuffled control, at x = `gamma_to_x(Γ)`."""

        def add_points(key: str, style: SeriesStyle, select: Callable[[Floats], Bools]) -> None:
            curve = group.statistics.points.get(key, Curve())
            columns = np.array([curve.x, curve.y, curve.error])
            gammas, y, errors = columns[:, select(columns[0])]
            self.add_curve(Curve.from_arrays(list(map(gamma_to_x, gammas)), y, errors), style)

        style = self.get_point_style(group)
        drifting_gammas = [get_gamma(run) for run in group.summaries if is_drifting(run)]
        drifting_style = replace(_derive_style(style, "not steady"), is_hollow=True)
        add_points(quantity, style, lambda gammas: ~np.isin(gammas, drifting_gammas))
        add_points(quantity, drifting_style, lambda gammas: np.isin(gammas, drifting_gammas))
        if control := QUANTITIES[quantity].control:
            control_style = replace(
                _derive_style(style, QUANTITIES[control].shuffling),
                color=CONTROL_COLOR,
                is_background=True,
                marker_size=3,
            )
            add_points(control, control_style, np.isfinite)

    def add_fit(self, group: RunGroup, model: ModelFunction, x_range: Interval, label: str) -> None:
        """Add a fitted model as a dashed line, in the group's color if there are several groups."""
        style = _derive_style(get_group_style(self.study, group), label)
        color = style.color if len(self.study.groups) > 1 else FIT_COLOR
        self.add_function(model, x_range, replace(style, color=color, marker="", line_style="--"))

    def add_cutoff_bounds(self, group: RunGroup) -> None:
        """Add the lower bounds on n* against ε, for the runs whose cutoff is not resolved."""
        bounds = [
            (compute_epsilon(group, get_gamma(run)), fit.cutoff_at_least)
            for run in group.summaries
            if (fit := run.statistics.sizes.accepted_fit) and fit.cutoff_at_least
        ]
        style = _derive_style(self.get_point_style(group), "lower bound")
        curve = Curve.from_arrays(*np.reshape(bounds, (-1, 2)).T)
        self.add_curve(curve, replace(style, marker="2", marker_size=6))

    def add_transition_markers(self) -> None:
        """Mark each group's Γc and its confidence interval."""
        for group in self.study.groups:
            if gamma_c := group.statistics.transition.gamma_c:
                legend = f"Γc = {gamma_c.value:g}" if gamma_c.error == 0 else f"Γc = {gamma_c}"
                if bracket := group.statistics.transition.bracket:
                    legend = "Γc between {:.2f} and {:.2f}".format(*bracket)
                color = get_group_style(self.study, group).color
                self.vertical_markers.append(
                    VerticalMarker(gamma_c.value, (gamma_c.low, gamma_c.high), color, legend)
                )


def _derive_style(style: SeriesStyle, label: str) -> SeriesStyle:
    """Return `style` with `label` as its legend entry and as the suffix of its name."""
    return replace(style, name=f"{style.name}: {label}", legend=label)
