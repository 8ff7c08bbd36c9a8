"""The order against Γ in a ramp."""

from matplotlib.axes import Axes

from quasi2d.analysis.results.analysis import Analysis
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import QUANTITIES
from quasi2d.analysis.statistics.run.ramp import RAMP_COLUMNS
from quasi2d.core.validators import require_choice
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.series import Plot, SeriesStyle
from quasi2d.figures.style import PALETTE

RISING_STYLE = SeriesStyle("rising", "Γ rising", PALETTE[0], ">", "-", marker_size=4)
FALLING_STYLE = SeriesStyle("falling", "Γ falling", PALETTE[1], "<", "--", marker_size=4)


def plot_hysteresis(
    run: Analysis | Summary, quantity: str = "crystal_fraction", ax: Axes | None = None
) -> Axes:
    """Plot the order against Γ on the rising and the falling branch of a ramp.

    Parameters
    ----------
    run
        An analyzed run in which Γ changes.
    quantity
        "crystal_fraction" or "mean_order".
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. Error bars are one standard error.

    Raises
    ------
    InputError
        If `quantity` is neither of these.
    """
    summary = run.summary if isinstance(run, Analysis) else run
    return draw_plot(build_hysteresis_plot(summary, quantity), ax)


def build_hysteresis_plot(summary: Summary, quantity: str) -> Plot:
    """Return the data of `plot_hysteresis`."""
    require_choice("quantity", quantity, RAMP_COLUMNS)
    plot = Plot("Γ", QUANTITIES[quantity].axis_label, no_data_reason="No ramp was measured.")
    if (ramp := summary.statistics.ramp) and (loop := ramp.loops.get(quantity)):
        plot.add_curve(loop.rising, RISING_STYLE)
        plot.add_curve(loop.falling, FALLING_STYLE)
        if loop.area:
            plot.legend_notes.append(f"loop area {loop.area}")
    return plot
