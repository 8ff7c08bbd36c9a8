import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from quasi2d import analyze
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.core.box import Box
from quasi2d.core.frames import Frame
from quasi2d.simulate import Planting, plant
from quasi2d.validation import surrogates
from quasi2d.validation.method import surrogate_data
from quasi2d.validation.method.surrogate_data import cluster_percolation, generate_random_points
from quasi2d.validation.surrogates import compare_with_chance

HIGH_THRESHOLD_SETTINGS = AnalysisSettings(symmetry=4, threshold=0.7)
POINTS = np.random.default_rng(0).random((2000, 2))


@pytest.fixture(scope="module")
def planted():
    return plant(Planting(frames=40, side=50, lifespan=3))


@pytest.fixture(scope="module")
def result(planted):
    return compare_with_chance({"planted": planted}, HIGH_THRESHOLD_SETTINGS, quick=True)


def select_quantity(result, quantity):
    rows = result.tables["chance_exponents"].rows
    return rows[rows["quantity"] == quantity].set_index("surrogate")


def test_real_frames_match_analyze(planted, result):
    expected = analyze(planted, HIGH_THRESHOLD_SETTINGS).summary.statistics.sizes.mean_square
    measured = select_quantity(result, "mean_square").loc["real frames", ["value", "low", "high"]]
    assert measured.tolist() == [expected.value, max(expected.low, 0), expected.high]


def test_surrogates_remove_planted_structure(result):
    largest, beta = (
        select_quantity(result, "largest"),
        select_quantity(result, "ordered_fraction")["value"],
    )
    assert largest.loc["real frames", "low"] > 2 * largest.loc["shuffled order", "high"]
    assert largest.loc["real frames", "low"] > 2 * largest.loc["random points", "high"]
    assert beta["shuffled order"] == beta["real frames"]
    assert beta["site percolation"] == pytest.approx(0.5, abs=0.01)
    linked = select_quantity(result, "linked_share")
    assert linked.loc["real frames", "low"] > linked.loc["shuffled frames", "high"]


def test_result_draws_after_pickling(result):
    plotted_tables = [
        table for table in pickle.loads(pickle.dumps(result)).tables.values() if table.draw
    ]
    for table in plotted_tables:
        ax = Figure().add_subplot()
        table.draw(table.rows, ax)
        assert ax.get_title() == "planted"
    assert len(plotted_tables) == 2


def test_euler_check_passes_only_with_correct_occupation(result, monkeypatch):
    assert [check.holds for check in result.checks] == [True]
    monkeypatch.setattr(
        surrogate_data, "cluster_percolation", lambda p, *rest: cluster_percolation(p + 0.05, *rest)
    )
    assert not compare_with_chance({"few": POINTS[:50]}).checks[0].holds


def test_compare_with_chance_fits_nothing_with_insufficient_data():
    result = compare_with_chance({"few": POINTS[:50]}, AnalysisSettings(threshold="run"))
    assert result.findings == ["few: not enough data to fit any exponent."]
    assert not result.measured


def test_percolation_ignores_particle_order_and_excludes_boundary():
    permutation = np.random.default_rng(1).permutation(len(POINTS))
    first, second = (
        cluster_percolation(0.5, np.random.default_rng(2), Frame(points), HIGH_THRESHOLD_SETTINGS)
        for points in (POINTS, POINTS[permutation])
    )
    assert np.array_equal(first.labels[permutation], second.labels)
    assert set(first.labels[~first.tessellation.is_defined]) == {-1}


def test_random_points_are_uniform_in_tilted_box():
    frame = Frame(POINTS, number=7, box=Box(4, 2, tilt=1, origin=(-3, 5)))
    surrogate = generate_random_points(np.random.default_rng(0), frame)
    x, y = surrogate.positions.T
    along_y = (y - 5) / 2
    for fraction in (along_y, (x + 3 - along_y) / 4):
        assert stats.kstest(fraction, "uniform").pvalue > 0.01
    assert (len(surrogate), surrogate.number, surrogate.box) == (2000, 7, frame.box)


@pytest.mark.slow
def test_sections_measures_all_claim_inputs():
    (result,) = surrogates.sections(quick=True)
    assert len(result.measured) == 4
