"""The data of a plot as named series, which `draw_plot` draws and `tabulate_plot` lists."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from numpy.typing import ArrayLike

from quasi2d.analysis.statistics import Curve
from quasi2d.analysis.statistics.paper import PaperValue
from quasi2d.core.arrays import Floats
from quasi2d.figures.style import DATA_COLOR, INK_COLOR

FUNCTION_SAMPLE_COUNT = 40
# The gap between the data and a reference slope, as a fraction of the data's logarithmic range.
SLOPE_CLEARANCE = 0.06
MEASURED = "measured"

type Interval = tuple[float, float]
type ModelFunction = Callable[[Floats], ArrayLike]


@dataclass(frozen=True, slots=True)
class SeriesStyle:
    """The name and appearance of a series.

    Attributes
    ----------
    name
        The value of the CSV's `series` column.
    legend
        The legend entry, or "" for none. Series may share an entry.
    marker, line_style
        A matplotlib marker and line style, or "" for none.
    is_background
        Draw the series below the others.
    is_comparison
        The series is a control or a published value, and so is no reason to show the plot.
    """

    name: str
    legend: str = ""
    color: str = DATA_COLOR
    marker: str = "o"
    line_style: str = ""
    is_hollow: bool = False
    is_background: bool = False
    marker_size: float = 3.0
    is_comparison: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """Points (x, y), with the half-lengths of their error bars or None. All have shape (n,)."""

    style: SeriesStyle
    x: Floats
    y: Floats
    errors: Floats | None = None


@dataclass(frozen=True, slots=True)
class VerticalMarker:
    """A vertical line at `x`, with a shaded confidence `interval` and a legend entry."""

    x: float
    interval: Interval
    color: str
    legend: str


@dataclass(frozen=True, slots=True, eq=False)
class ColorBar:
    """A color scale and its axis label."""

    scale: ScalarMappable
    label: str


@dataclass(eq=False)
class Plot:
    """The content of one pair of axes.

    Attributes
    ----------
    x_label, y_label
        The axis labels, which are also the CSV's column names.
    log_axes
        The logarithmic axes: "", "x", "y" or "xy".
    no_data_reason
        Why there is no data, if there is none. A report then omits the plot, and lists this.
    legend_notes
        Legend entries without a series.
    reference_bands
        The x and y intervals of shaded rectangles.
    highlighted_range
        An interval of x with a shaded background.
    """

    x_label: str
    y_label: str
    log_axes: str = ""
    no_data_reason: str = ""
    series: list[Series] = field(default_factory=list)
    legend_notes: list[str] = field(default_factory=list)
    reference_bands: list[tuple[Interval, Interval]] = field(default_factory=list)
    vertical_markers: list[VerticalMarker] = field(default_factory=list)
    highlighted_range: Interval | None = None
    color_bar: ColorBar | None = None

    @property
    def has_data(self) -> bool:
        """Whether there is a series besides the comparisons."""
        return not all(series.style.is_comparison for series in self.series)

    @property
    def marked_points(self) -> Floats:
        """The points of all series with markers, shape (n, 2). Fits and references have none."""
        points = [np.column_stack([item.x, item.y]) for item in self.series if item.style.marker]
        return np.vstack([np.empty((0, 2)), *points])

    def add_curve(self, curve: Curve, style: SeriesStyle) -> None:
        """Add the points of `curve` that are positive along the logarithmic axes, if any."""
        x, y, errors = np.array([curve.x, curve.y, curve.error])
        is_valid = ((x > 0) | ("x" not in self.log_axes)) & ((y > 0) | ("y" not in self.log_axes))
        if is_valid.any():
            bars = errors[is_valid] if style.marker and errors.any() else None
            self.series.append(Series(style, x[is_valid], y[is_valid], bars))

    def add_function(self, function: ModelFunction, x_range: Interval, style: SeriesStyle) -> None:
        """Add samples of `function`, geometrically spaced if `x_range` is positive."""
        low, high = x_range
        x = (np.geomspace if low > 0 else np.linspace)(low, high, FUNCTION_SAMPLE_COUNT)
        self.series.append(Series(style, x, np.asarray(function(x), float)))

    def add_paper_value(self, reference: PaperValue, x_range: Interval | None = None) -> None:
        """Add a constant and its uncertainty over `x_range`, by default that of the points."""
        x = self.marked_points[:, 0]
        if not len(x):
            return
        x_range = x_range or (x.min(), x.max())
        style = _make_reference_style(f"paper, {reference}")
        value, error = reference.value, reference.error
        self.series.append(Series(style, np.array(x_range, float), np.full(2, value, float)))
        if error:
            self.reference_bands.append((x_range, (value - error, value + error)))

    def add_paper_slope(self, reference: PaperValue, x_range: Interval = (0, np.inf)) -> None:
        """Add a power law with the exponent `reference`, just above the points in `x_range`."""
        x, y = self.marked_points.T
        is_in_range = (x_range[0] <= x) & (x <= x_range[1])
        if len(set(x[is_in_range])) < 2:
            return
        clearance = (y.max() / y.min()) ** SLOPE_CLEARANCE
        x, y = x[is_in_range], y[is_in_range]
        amplitude = clearance * (y / x**reference.value).max()
        style = _make_reference_style(f"paper's slope, {reference}")
        self.add_function(lambda x: amplitude * x**reference.value, (x.min(), x.max()), style)


def tabulate_plot(plot: Plot) -> pd.DataFrame:
    """Return one row per point: its series, x, y, and the `low` and `high` ends of its bar."""
    rows = []
    for series in plot.series:
        errors = np.nan if series.errors is None else series.errors
        bar_ends = np.column_stack([series.y - errors, series.y + errors])
        bar_ends[~np.isfinite(bar_ends)] = np.nan
        values = np.column_stack([series.x, series.y, bar_ends])
        rows += [(series.style.name, *row) for row in values]
    return pd.DataFrame(rows, columns=["series", plot.x_label, plot.y_label, "low", "high"])


def _make_reference_style(label: str) -> SeriesStyle:
    return SeriesStyle(label, label, INK_COLOR, marker="", line_style=":", is_comparison=True)
