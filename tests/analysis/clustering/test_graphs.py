import igraph
import networkx as nx
import numpy as np
import pytest

from quasi2d.analysis.clustering.clusters import cluster_frame
from quasi2d.analysis.clustering.graphs import cluster_graph, particle_graph, write_graphml
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame

POINTS = np.random.default_rng(0).uniform(-30, 60, (900, 2))


def make_clusters(positions=POINTS, box=Box(30, 30), null="entropic"):  # noqa: B008
    return cluster_frame(Frame(positions, box=box), AnalysisSettings(symmetry=4, null=null))


def test_particle_graph_matches_network():
    clusters = make_clusters()
    graph = particle_graph(clusters)
    order = dict(graph.nodes(data="order"))
    magnitude = clusters.network.order.magnitude
    assert list(graph) == np.flatnonzero(magnitude >= np.nanmean(magnitude)).tolist()
    assert [[n["x"], n["y"]] for n in graph.nodes.values()] == pytest.approx(POINTS[graph] % 30)
    assert all(weight == order[a] * order[b] for a, b, weight in graph.edges(data="weight"))
    for component in nx.connected_components(graph):
        (label,) = {graph.nodes[node]["cluster"] for node in component}
        assert len(component) == (1 if label == -1 else clusters.sizes[label])


def test_literal_cluster_graph_is_quotient_of_particle_graph():
    clusters = make_clusters(null="newman-girvan")
    pairs = (frozenset(clusters.labels[list(edge)]) for edge in particle_graph(clusters).edges)
    expected = {pair for pair in pairs if len(pair) == 2}
    graph = cluster_graph(clusters, "literal")
    assert set(map(frozenset, graph.edges)) == expected != set()
    assert dict(graph.degree) == dict(graph.nodes(data="degree"))
    assert cluster_graph(clusters).number_of_edges() > len(expected)


@pytest.mark.parametrize("build_graph", [particle_graph, cluster_graph])
@pytest.mark.parametrize("count", [0, 2, 900])
def test_graphml_round_trips_through_networkx_and_igraph(tmp_path, build_graph, count):
    graph, path = build_graph(make_clusters(POINTS[:count], box=None)), tmp_path / "réseau.graphml"
    write_graphml(graph, path)
    networkx_graph = nx.read_graphml(path, node_type=int)
    assert dict(networkx_graph.nodes) == dict(graph.nodes)
    assert nx.utils.edges_equal(networkx_graph.edges(data=True), graph.edges(data=True))
    assert networkx_graph.graph["format_version"] == 1
    igraph_graph = igraph.Graph.Read_GraphML(str(path))
    assert (igraph_graph.vcount(), igraph_graph.ecount()) == (len(graph), graph.number_of_edges())
    assert (len(graph) > 0) == (count == 900)


def test_write_graphml_preserves_existing_file_without_overwrite(tmp_path):
    path = tmp_path / "existing.graphml"
    path.write_text("original")
    with pytest.raises(InputError, match="exists"):
        write_graphml(nx.Graph(), path)
    assert path.read_text() == "original"
