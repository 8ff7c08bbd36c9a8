import numpy as np
from matplotlib.figure import Figure
from summaries import GAMMAS, make_summary

from quasi2d import figures
from quasi2d.analysis.statistics import Curve
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.series import Plot, SeriesStyle, tabulate_plot


def make_plot(y):
    plot = Plot("x", "y", log_axes="y")
    plot.add_curve(Curve.from_arrays([1, 2, 3], y, [0.5] * 3), SeriesStyle("data"))
    return plot


def test_drawn_points_and_bars_equal_table():
    plot = make_plot([4, 0, 8])
    table = tabulate_plot(plot)
    assert table.to_numpy().tolist() == [["data", 1, 4, 3.5, 4.5], ["data", 3, 8, 7.5, 8.5]]
    [(line, _, (bars,))] = draw_plot(plot, Figure().add_subplot()).containers
    assert np.array_equal(line.get_xydata(), table[["x", "y"]])
    assert np.array_equal(np.array(bars.get_segments())[:, :, 1], table[["low", "high"]])


def test_second_plot_keeps_first_plot_visible():
    ax = draw_plot(make_plot([1, 2, 3]), Figure().add_subplot())
    draw_plot(make_plot([100, 200, 300]), ax)
    draw_plot(Plot("x", "y"), ax)
    assert ax.get_ylim()[0] < 1
    assert not ax.texts


def test_legend_lists_each_label_once_with_series_first():
    study = figures.compare_runs([make_summary(gamma) for gamma in GAMMAS], 5)
    ax = figures.plot_against_gamma(study, "alpha", Figure().add_subplot())
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == ["measured", "order shuffled", "Γc = 5"]
