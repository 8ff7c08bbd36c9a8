from dataclasses import replace

import pytest
from plot_series import get_series
from summaries import GAMMAS, make_summary, mark_drifting

from quasi2d import InputError, figures
from quasi2d.figures.study import trends
from quasi2d.figures.study.styles import assign_run_styles


def test_trend_uses_epsilon_and_separates_drifting_runs():
    runs = [mark_drifting(make_summary(4.4)), make_summary(4.6), make_summary(4.8)]
    series = get_series(trends.build_against_epsilon_plot(figures.compare_runs(runs, 5), "alpha"))
    assert series["simulation"][0] == pytest.approx([0.08, 0.04])
    assert series["simulation: not steady"][0] == pytest.approx([0.12])
    assert series["simulation: order shuffled"][0] == pytest.approx([0.12, 0.08, 0.04])


def test_transition_plot_pools_replicas():
    runs = list(map(make_summary, GAMMAS))
    replica = replace(runs[0], statistics=replace(runs[1].statistics, gamma=GAMMAS[0]))
    study = figures.compare_runs([*runs, replica])
    assert not study.duplicates
    assert tuple(get_series(trends.build_transition_plot(study))["simulation"][0]) == GAMMAS


def test_trend_rejects_unknown_quantity():
    with pytest.raises(InputError, match="viscosity"):
        figures.plot_scaling(figures.compare_runs([make_summary(4.4)]), "viscosity")


def test_equal_epsilon_has_equal_color_in_all_groups():
    study = figures.compare_runs([make_summary(4.4), make_summary(4.8), make_summary(4.4, {})], 5)
    first, second, imported = (run.style for run in assign_run_styles(study))
    assert first.color == imported.color != second.color
    assert first.marker == second.marker != imported.marker
