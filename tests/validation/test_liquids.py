import numpy as np
import pytest

from quasi2d import AnalysisSettings
from quasi2d.analysis import WeightedLinks
from quasi2d.validation.method import liquids
from quasi2d.validation.method.variants import sample_runs


def test_newman_girvan_null_has_paper_form():
    links, order = np.array([[0, 1], [1, 2]]), np.full(11504, 0.6)
    null = liquids.compute_paper_newman_girvan_null(
        WeightedLinks(links, np.full(2, 0.36), order, 1, np.zeros((11504, 2)))
    )
    assert null.pair_coefficient * null.strength[0] * null.strength[1] == pytest.approx(1 * 2 / 8)


def test_only_newman_girvan_and_geographic_models_cut_edges():
    points = np.random.default_rng(0).random((3, 3000, 2))
    settings = AnalysisSettings(symmetry=4)
    (sample,) = sample_runs({"points": points}, settings, 10_000)
    measured = liquids.measure_method(sample, sample.analyze_variant(settings))
    assert measured["contacts_entropic"].value == 0
    assert measured["contacts_newman_girvan"].value > 0 < measured["contacts_geographic"].value
