import pickle
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from quasi2d.analysis.clustering import modularity
from quasi2d.core.errors import InputError
from quasi2d.validation import null_models
from quasi2d.validation.null_models import compare_null_models

ROWS, COLUMNS = np.indices((20, 20)).reshape(2, -1)
HEXAGONAL_LATTICE = np.column_stack([COLUMNS + ROWS % 2 / 2, ROWS * 3**0.5 / 2])
RANDOM_POINTS = np.random.default_rng(0).random((3, 1500, 2))


@pytest.fixture(scope="module")
def result():
    return compare_null_models(
        {r"$\random$": RANDOM_POINTS, "crystal": HEXAGONAL_LATTICE}, quick=True
    )


def select_rows(result, table_name, data, index_column="variant"):
    rows = result.tables[table_name].rows
    return rows[rows["data"] == data].set_index(index_column)


def test_result_passes_checks_and_draws_after_pickling(result):
    assert [check.holds for check in result.checks] == [True, True]
    for table in pickle.loads(pickle.dumps(result)).tables.values():
        if table.draw:
            ax = Figure().add_subplot()
            table.draw(table.rows, ax)
            ax.figure.draw_without_rendering()
            assert len(ax.lines) == 3


def test_only_newman_girvan_splits_perfect_crystal(result):
    clusters = select_rows(result, "variants", "crystal")["clusters"]
    assert clusters.pop("newman-girvan") > 4
    assert (clusters == 1).all()


def test_ordered_fraction_decreases_with_threshold(result):
    beta = select_rows(result, "variants", r"$\random$")["ordered_fraction"]
    assert beta["threshold −10%"] > beta["entropic (default)"] > beta["threshold +10%"]


def test_entropic_model_splits_clusters_above_resolution_two_over_beta(result):
    scan = select_rows(result, "resolution_scan", r"$\random$", "null").loc["entropic"]
    is_low = scan["resolution"] < 2 / scan["ordered_fraction"]
    assert scan["largest"][is_low].nunique() == 1
    assert scan["largest"].iloc[-1] < scan["largest"].iloc[0] / 5


def test_default_recovers_planted_crystallites_better_than_newman_girvan(result):
    recovery = result.tables["variants_on_planted"].rows.set_index("variant")
    assert recovery.loc["entropic (default)", "found"] == 1
    assert recovery.loc["newman-girvan", "recall"] < recovery.loc["entropic (default)", "recall"]


@pytest.mark.slow
def test_optimizer_checks_fail_with_wrong_resolution(monkeypatch):
    build_matrix = modularity.build_modularity_matrix

    def build_with_higher_resolution(network, settings):
        if settings.backend == "quasi2d":
            settings = replace(settings, resolution=10 * settings.resolution)
        return build_matrix(network, settings)

    monkeypatch.setattr(modularity, "build_modularity_matrix", build_with_higher_resolution)
    assert not any(
        check.holds for check in compare_null_models({"": RANDOM_POINTS}, quick=True).checks
    )


@pytest.mark.slow
def test_sections_pass_checks():
    (result,) = null_models.sections(quick=True)
    assert all(check.holds for check in result.checks)


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ({}, "by name"),
        ("run.gsd", "by name"),
        ({"pair": RANDOM_POINTS[0, :2]}, "No particle of pair"),
    ],
)
def test_compare_null_models_rejects_invalid_runs(runs, message):
    with pytest.raises(InputError, match=message):
        compare_null_models(runs)
