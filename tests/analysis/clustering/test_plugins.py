from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from quasi2d import Analysis, AnalysisSettings, InputError, analyze
from quasi2d.analysis import NullExpectation, bond_order, find_clusters, restore_clusters
from quasi2d.analysis.clustering.null_models import NULL_MODELS
from quasi2d.core.frames import FrameList
from quasi2d.report import write_run_report
from quasi2d.simulate import Planting, plant


@pytest.fixture(scope="module")
def run():
    frames = plant(Planting(frames=4, side=24, sizes=(80,), lifespan=np.inf))
    # Without the box, the outer cells are undefined.
    return FrameList([type(frame)(frame.positions, frame.number) for frame in frames])


def label_halves(network):
    return (network.tessellation.positions[:, 0] > 0).astype(int)


@pytest.mark.parametrize(
    ("plugin", "settings"),
    [
        ({"cluster_finder": find_clusters}, {}),
        ({"order_parameter": partial(bond_order, symmetry=6)}, {"symmetry": 6}),
        ({"order_parameter": lambda cells: bond_order(cells).values}, {}),
        ({"null_model": NULL_MODELS["newman-girvan"]}, {"null": "newman-girvan"}),
        ({"null_model": lambda network: network.weights.mean()}, {"null": "geographic"}),
    ],
)
def test_plugin_reproduces_builtin_method(run, plugin, settings):
    actual, expected = analyze(run, **plugin), analyze(run, AnalysisSettings(**settings))
    pd.testing.assert_frame_equal(actual.clusters, expected.clusters)
    assert actual.summary.symmetry == expected.summary.symmetry
    assert actual.summary.statistics.shuffled_sizes == expected.summary.statistics.shuffled_sizes
    assert list(actual.summary.plugins) == list(plugin)


def test_cluster_finder_labels_reach_tracks_controls_and_exports(run, tmp_path):
    analyze(run, cluster_finder=label_halves, out=tmp_path, per_particle=True, graphml=True)
    analysis, particles = Analysis.load(tmp_path), pd.read_parquet(tmp_path / "particles.parquet")
    assert analysis.summary.plugins == {"cluster_finder": "label_halves"}
    assert analysis.tracks["links"].tolist() == [3, 3]
    assert particles.groupby(particles["x"] > 0)["track"].nunique().tolist() == [1, 1]
    assert analysis.summary.statistics.shuffled_sizes.clusters == 8
    assert len(nx.read_graphml(tmp_path / "clusters.graphml")) == 2
    assert np.isfinite(analysis.clusters[["area", "orientation", "coherence"]]).all(axis=None)


@pytest.mark.slow
def test_report_draws_plugin_labels(run, tmp_path):
    write_run_report(analyze(run, cluster_finder=label_halves), tmp_path)
    assert "label_halves" in (tmp_path / "report.html").read_text()


def test_order_parameter_is_stored_and_sets_run_threshold(run, tmp_path):
    def compute_order(cells):
        return np.where(cells.positions[:, 1] > 0, 0.8, 0.4)

    analyze(run, AnalysisSettings(threshold="run"), order_parameter=compute_order, out=tmp_path)
    analysis = Analysis.load(tmp_path)
    assert analysis.summary.resolved.threshold == pytest.approx(0.6, abs=0.03)
    assert (analysis.clusters["y"] > 0).all()
    order = restore_clusters(analysis.samples[0], analysis.summary.resolved).network.order
    assert (np.nanmin(order.magnitude), np.nanmax(order.magnitude)) == (0.4, 0.8)


@pytest.mark.parametrize(
    ("parameter", "function", "message"),
    [
        ("cluster_finder", lambda network: [0, 1], r"shape \(2,\)"),
        ("cluster_finder", lambda network: None, "got None"),
        ("cluster_finder", lambda network: np.ma.masked_less(label_halves(network), 9), "masked"),
        ("null_model", lambda network: [[0, 1], [2]], "unequal length"),
        ("null_model", lambda network: None, "got None"),
        ("cluster_finder", lambda network: [[0, 1], [2]], "unequal length"),
        ("cluster_finder", lambda network: network.is_ordered, "got bool"),
        ("cluster_finder", lambda network: network.order.magnitude, "NaN"),
        ("cluster_finder", lambda network: label_halves(network) / 2, "integer labels, got 0.5"),
        ("cluster_finder", "dbscan", "a function"),
        ("order_parameter", lambda cells: cells.positions, "one number per particle"),
        ("order_parameter", lambda cells: np.full(len(cells), np.nan), "NaN"),
        ("order_parameter", lambda cells: np.full(len(cells), 3.0), r"\[0, 1\], got 3"),
        ("order_parameter", lambda cells: np.full(len(cells), -0.5), r"\[0, 1\], got -0.5"),
        ("null_model", lambda network: network.order, "one number per link"),
        ("null_model", lambda network: np.nan, "NaN"),
        ("null_model", lambda network: NullExpectation(pair_coefficient=-1), "non-negative"),
    ],
)
def test_invalid_result_is_rejected(run, parameter, function, message):
    with pytest.raises(InputError, match=f"{parameter} .*{message}"):
        analyze(run, **{parameter: function})


def test_null_model_conflicts_with_cluster_finder(run):
    with pytest.raises(InputError, match="only one"):
        analyze(run, null_model=lambda network: 0, cluster_finder=label_halves)
