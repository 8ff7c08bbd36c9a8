import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from quasi2d.figures.style import set_log_scale
from quasi2d.figures.ticks import freeze_ticks


def render_plot(values, log_axes, is_frozen):
    figure = Figure((4, 3), 100)
    canvas, ax = FigureCanvasAgg(figure), figure.add_axes((0.3, 0.3, 0.6, 0.6))
    ax.plot(values, values)
    ax.set(xlabel="x", ylabel="y")
    set_log_scale(ax, log_axes)
    if is_frozen:
        freeze_ticks(ax)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba()).astype(int)


@pytest.mark.parametrize(
    ("values", "log_axes"), [([0, 3], ""), ([1e8, 5e8], ""), ([2, 700], "xy"), ([20, 60], "y")]
)
def test_frozen_ticks_look_like_automatic_ticks(values, log_axes):
    frozen, automatic = (render_plot(values, log_axes, flag) for flag in (True, False))
    assert np.abs(frozen - automatic).max() < 16
