import numpy as np
import pytest
from matplotlib.figure import Figure
from plot_series import find_series, get_series
from summaries import make_small_analysis, make_summary

from quasi2d import figures
from quasi2d.figures.run import distributions, lifespans
from quasi2d.figures.series import tabulate_plot


def test_size_distribution_has_errors_control_and_paper_slope():
    run = make_summary(4.6)
    series = get_series(distributions.build_size_distribution_plot(run))
    expected = run.statistics.sizes.distribution
    x, y, low, high = series["measured"]
    assert (tuple(x), tuple(y)) == (expected.x, expected.y)
    assert (high - low) / 2 == pytest.approx(expected.error)
    assert tuple(series["order shuffled"][1]) == run.statistics.shuffled_sizes.distribution.y
    assert np.polyfit(*np.log(find_series(series, "paper")[:2]), 1)[0] == pytest.approx(-2)


@pytest.mark.parametrize(
    "build_plot",
    [
        distributions.build_size_distribution_plot,
        lifespans.build_lifespans_plot,
        lifespans.build_lifespan_spread_plot,
        distributions.build_degree_by_size_plot,
    ],
)
def test_fit_matches_points_in_any_time_unit(build_plot):
    series = get_series(build_plot(make_summary(4.6, seconds_per_frame=0.01)))
    (x, y), (fit_x, fit_y) = np.log(series["measured"][:2]), np.log(find_series(series, "fit")[:2])
    is_fitted = (fit_x[0] <= x) & (x <= fit_x[-1])
    assert is_fitted.sum() >= 4
    assert abs(np.median(y[is_fitted] - np.interp(x[is_fitted], fit_x, fit_y))) < 0.05


def test_lifespans_are_in_seconds_only_if_every_run_has_a_frame_rate():
    timed, untimed = make_summary(4.6, seconds_per_frame=0.1), make_summary(4.8)
    in_frames = np.array(timed.statistics.lifespans.mean.y)
    series = get_series(lifespans.build_lifespans_plot(timed))
    assert series["measured"][1] == pytest.approx(0.1 * in_frames)
    series = get_series(lifespans.build_lifespans_plot(figures.compare_runs([timed, untimed])))
    assert find_series(series, "simulation, Γ = 4.6")[1] == pytest.approx(in_frames)


def test_plot_without_data_shows_message():
    analysis = make_small_analysis()
    ax = figures.plot_contact_distribution(analysis, Figure().add_subplot())
    assert ax.texts[0].get_text().startswith("Not enough data")
    assert tabulate_plot(distributions.build_contact_distribution_plot(analysis)).empty
