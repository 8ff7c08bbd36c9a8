"""Phase diagrams, onsets and size dependence, on summaries with known phases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from summaries import make_summary

from quasi2d import AnalysisSettings, InputError
from quasi2d.analysis.results.crystal import OrderMoments
from quasi2d.analysis.results.grid import build_grid
from quasi2d.analysis.statistics import Estimate
from quasi2d.figures import compare_runs, plot_finite_size, plot_onset, plot_phase_diagram
from quasi2d.figures.study.onset import tabulate_onsets
from quasi2d.report import write_study_report

GAMMAS = (2, 3, 4, 5)
ONSETS = {1.7: 1, 1.75: 2.5, 1.8: 3.5, 1.85: 4.5, 1.9: 9}


def make_run(gamma, height=1.8, side=20, density=1.15, varied=(), fractions=None, **parameters):
    """Return a run with a crystal above `ONSETS[height]`, which is hexagonal at height 1.7."""
    box = {"height": height, "side": side, "density": density, **parameters}
    parameters |= {"omega": 6.3, "particles": round(density * side**2), "lx": side, "ly": side}
    run = make_summary(4.1, parameters | {"height": height, "varied": {n: box[n] for n in varied}})
    fraction = 0.4 if gamma > ONSETS[height] else 0.02
    square, hexagonal = fractions or ((0, fraction) if height == 1.7 else (fraction, 0))
    estimates = (Estimate.from_error(value, 0.01) for value in (side * gamma, gamma / side))
    moments = dict.fromkeys(run.crystal.moments, OrderMoments(0, 0, 0, *estimates))
    means = run.statistics.means | {
        "crystal_fraction": Estimate.from_error(square + hexagonal, 0.001),
        "square_fraction": Estimate.from_error(square, 0.001),
    }
    return replace(
        run,
        source=replace(run.source, gamma=gamma),
        statistics=replace(run.statistics, gamma=gamma, means=means),
        crystal=replace(
            run.crystal, square_fraction=square, hexagonal_fraction=hexagonal, moments=moments
        ),
    )


def get_points(ax):
    return {line.get_gid(): sorted(map(tuple, line.get_xydata())) for line in ax.lines}


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def height_runs():
    return [make_run(gamma, height) for height in reversed(ONSETS) for gamma in GAMMAS]


def test_phase_diagram_marks_and_shades_each_point(height_runs, ax):
    points = get_points(plot_phase_diagram(compare_runs(height_runs), ax))
    assert points["hexagonal"] == [(gamma, 1.7) for gamma in GAMMAS]
    assert points["square"] == [(3, 1.75), (4, 1.75), (4, 1.8), (5, 1.75), (5, 1.8), (5, 1.85)]
    assert len(points["liquid"]) == 10
    expected = np.where(np.less.outer(list(ONSETS.values()), GAMMAS), 0.4, 0.02)
    np.testing.assert_allclose(ax.collections[-1].get_array(), expected)


def test_onsets_are_bracketed_or_bounded(height_runs, ax):
    study = compare_runs(height_runs)
    np.testing.assert_equal(
        tabulate_onsets(build_grid(study))[["height", "low", "high"]].to_numpy(),
        [[1.7, np.nan, 2], [1.75, 2, 3], [1.8, 3, 4], [1.85, 4, 5], [1.9, 5, np.nan]],
    )
    points = get_points(plot_onset(study, "height", ax))
    assert points["bracketed"] == [(1.75, 2.5), (1.8, 3.5), (1.85, 4.5)]
    assert (points["below the range"], points["above the range"]) == ([(1.7, 2)], [(1.9, 5)])


@pytest.mark.parametrize(
    ("later_fractions", "expected"),
    [((0, 0), ["above the range", 5]), ((0.4, 0), ["hexagonal to square", 3])],
)
def test_hexagonal_crystal_at_low_gamma_is_no_onset(later_fractions, expected):
    runs = [make_run(g, fractions=(0, 0.5) if g < 4 else later_fractions) for g in GAMMAS]
    assert (
        tabulate_onsets(build_grid(compare_runs(runs))).loc[0, ["onset", "low"]].tolist()
        == expected
    )


def test_diagram_at_one_gamma_has_two_box_axes(ax):
    runs = [
        make_run(3, height, density=density, varied=["density", "height"])
        for height in ONSETS
        for density in (1.1, 1.2)
    ]
    points = get_points(plot_phase_diagram(compare_runs(runs), ax))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("density", "height")
    assert points["square"] == [(1.1, 1.75), (1.2, 1.75)]


def test_text_values_are_labeled(ax):
    study = compare_runs(
        make_run(g, boundary=name) for g in GAMMAS for name in ("walls", "periodic")
    )
    labels = plot_phase_diagram(study, ax).get_yticklabels()
    assert [label.get_text() for label in labels] == ["periodic", "walls"]
    assert get_points(plot_onset(study, "boundary", ax))["bracketed"] == [(0, 3.5), (1, 3.5)]


@pytest.mark.parametrize("varied", [(), ("side",)])
def test_grid_omits_parameters_that_follow_from_others(varied):
    runs = [make_run(3, height, side, varied=varied) for height in (1.8, 1.9) for side in (10, 15)]
    runs += [replace(run, settings=AnalysisSettings(neighbors="voronoi")) for run in runs]
    grid = build_grid(compare_runs(runs))
    assert (grid.axes, grid.box_axes) == (("side", "height", "neighbors"), ["height", "side"])


def test_finite_size_plot_has_one_curve_per_size(ax):
    study = compare_runs(make_run(gamma, side=side) for gamma in GAMMAS for side in (15, 10, 10))
    assert get_points(plot_finite_size(study, "susceptibility", ax=ax)) == {
        f"{side} × {side} d": [(gamma, side * gamma) for gamma in GAMMAS] for side in (10, 15)
    }


def test_plots_reject_runs_that_do_not_fit(ax):
    unequal_densities = compare_runs(make_run(3, side=s, density=100 / s**2) for s in (10, 15))
    with pytest.raises(InputError, match="equal density"):
        plot_finite_size(unequal_densities, ax=ax)
    with pytest.raises(InputError, match="parameter must be one of side"):
        plot_onset(unequal_densities, "height", ax)
    with pytest.raises(InputError, match="differ in nothing"):
        plot_phase_diagram(compare_runs(map(make_run, GAMMAS)), ax)


def test_report_of_grid_has_every_figure(tmp_path):
    runs = [make_run(g, h, side) for g in (3, 4) for h in (1.75, 1.8) for side in (10, 12, 15)]
    for index, run in enumerate(runs[1:]):  # A grid may be incomplete.
        run.save(tmp_path / f"{index}.json")
    html = write_study_report([tmp_path], tmp_path / "report").read_text()
    assert "Phases at 11 points of side × height × Γ: 3 liquid, 8 square, 0 hexagonal." in html
    figures = tmp_path / "report/figures"
    for name in ("phase-diagram-3", "onset-against-height", "onset-against-side"):
        assert (figures / f"{name}.png").exists()
    binder = pd.read_csv(figures / "size-binder-2.csv")
    assert binder.iloc[:, 2].tolist() == pytest.approx(
        [g / s for s in (10, 12, 15) for g in (3, 4)]
    )
