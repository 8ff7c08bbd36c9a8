"""A plot of one run with its fits, or of the runs of a study colored by ε."""

from dataclasses import replace

from quasi2d.analysis import Analysis
from quasi2d.analysis.results.study import Study
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import NOT_ENOUGH_DATA, Curve
from quasi2d.figures.series import MEASURED, ColorBar, Interval, ModelFunction, Plot, SeriesStyle
from quasi2d.figures.study.styles import (
    StyledRun,
    assign_run_styles,
    get_control_parameter_label,
    make_color_scale,
)
from quasi2d.figures.style import CONTROL_COLOR, FIT_COLOR

type RunData = Analysis | Summary | Study


def list_summaries(data: RunData) -> list[Summary]:
    """Return the summary of each run in `data`."""
    if isinstance(data, Study):
        return data.summaries
    return [data if isinstance(data, Summary) else data.summary]


def choose_time_unit(data: RunData) -> tuple[str, list[float]]:
    """Return a time unit that all runs support, and each run's frame interval in that unit."""
    seconds = [summary.seconds_per_frame or 0.0 for summary in list_summaries(data)]
    return ("s", seconds) if all(seconds) else ("frames", [1.0] * len(seconds))


class RunPlot(Plot):
    """A `Plot` whose series are styled by run.

    The plot of a study omits fits: their parameters are plotted against ε instead.
    """

    def __init__(
        self, data: RunData, x_label: str, y_label: str, log_axes: str, no_data_reason: str
    ) -> None:
        super().__init__(x_label, y_label, log_axes, no_data_reason)
        self.is_study = isinstance(data, Study)
        if isinstance(data, Study):
            self.runs = assign_run_styles(data)
            if data.groups:
                self.color_bar = ColorBar(make_color_scale(data), get_control_parameter_label(data))
        else:
            self.runs = [StyledRun(list_summaries(data)[0], SeriesStyle(MEASURED, line_style="-"))]

    def add_points(self, run: StyledRun, curve: Curve) -> None:
        """Add measured values with markers and error bars."""
        if self.is_study:
            self.add_curve(curve, replace(run.style, marker_size=2.0))
        else:
            self.add_curve(curve, replace(run.style, legend=MEASURED, line_style=""))

    def add_line(self, run: StyledRun, curve: Curve) -> None:
        """Add a densely sampled curve without markers."""
        self.add_curve(curve, replace(run.style, marker=""))

    def add_control(self, run: StyledRun, curve: Curve, label: str) -> None:
        """Add a shuffled control in gray."""
        style = SeriesStyle(
            name=f"{run.style.name}: {label}" if self.is_study else label,
            legend=label,
            color=CONTROL_COLOR,
            marker="" if self.is_study else "o",
            line_style=run.style.line_style,
            is_hollow=True,
            is_background=True,
            is_comparison=True,
        )
        self.add_curve(curve, style)

    def add_fit(self, model: ModelFunction, x_range: Interval, label: str) -> None:
        """Add a fitted model over `x_range`."""
        if not self.is_study:
            style = SeriesStyle(label, label, FIT_COLOR, marker="", line_style="-")
            self.add_function(model, x_range, style)

    def add_missing_fit_note(self) -> None:
        """State in the legend that no model could be fitted."""
        if not self.is_study:
            self.legend_notes.append(f"{NOT_ENOUGH_DATA} to fit")
