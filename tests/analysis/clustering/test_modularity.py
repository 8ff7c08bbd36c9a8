"""The modularity optimizer against exact optima, peer libraries and invariants."""

import functools
import math
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple, get_args

import community as python_louvain
import freud
import gsd.hoomd
import igraph
import leidenalg
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from scipy.spatial import Delaunay

from quasi2d.analysis.clustering.modularity import find_communities
from quasi2d.analysis.clustering.null_models import NULL_MODELS, NullExpectation
from quasi2d.analysis.settings import AnalysisSettings, NullModel
from quasi2d.core.errors import InputError

NULL_NAMES = get_args(NullModel)
NEWMAN_GIRVAN = AnalysisSettings(null="newman-girvan")
REFERENCE = replace(NEWMAN_GIRVAN, backend="python-louvain")


class NetworkInput(NamedTuple):
    links: np.ndarray
    order: np.ndarray
    ordered_fraction: float
    positions: np.ndarray

    @property
    def weights(self):
        return self.order[self.links].prod(axis=1)

    def to_graph(self):
        graph = nx.Graph()
        graph.add_weighted_edges_from(zip(*self.links.T.tolist(), self.weights, strict=True))
        return graph


def make_random_network(rng, size, link_fraction=0.85):
    positions = rng.random((size, 2))
    triangles = Delaunay(positions).simplices
    links = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    return NetworkInput(
        links[rng.random(len(links)) < link_fraction], rng.uniform(0.3, 1, size), 0.5, positions
    )


def make_lattice_network(side):
    links = np.array(nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side)).edges)
    return NetworkInput(
        links, np.ones(side**2), 1.0, np.indices((side, side)).reshape(2, -1).T * 1.0
    )


def draw_cutting_settings(rng, null):
    """Return settings with a resolution at which the null model cuts links."""
    center = 4 if null == "entropic" else 1
    return AnalysisSettings(null=null, resolution=center * rng.uniform(0.6, 1.4))


def build_dense_matrix(network, settings):
    """Return the matrix of Eq. 3 from its definition, divided by the sum of W."""
    links, order, beta, _ = network
    adjacency = np.zeros((len(order), len(order)))
    adjacency[*links.T] = adjacency[*links.T[::-1]] = 1
    weights = adjacency * np.outer(order, order)
    null = {
        "newman-girvan": np.outer(weights.sum(0), weights.sum(0)) / weights.sum(),
        "geographic": adjacency * weights.sum() / adjacency.sum(),
        "entropic": adjacency * beta * order.mean() ** 2 / 2,
    }[settings.null]
    return (weights - settings.resolution * null) / weights.sum()


@functools.cache
def enumerate_partitions(size):
    """Return one row per partition of `size` nodes, with 1 for each pair in the same community."""
    partitions = [[]]
    for _ in range(size):
        partitions = [[*p, label] for p in partitions for label in range(max(p, default=-1) + 2)]
    first, second = np.triu_indices(size, 1)
    labels = np.array(partitions, np.int8)
    return (labels[:, first] == labels[:, second]).astype(float)


def maximize_by_enumeration(matrix):
    pairs = matrix[np.triu_indices(len(matrix), 1)]
    return matrix.trace() + 2 * (enumerate_partitions(len(matrix)) @ pairs).max()


def maximize_by_milp(matrix):
    """Return the optimum over one binary variable per pair, subject to transitivity."""
    pairs = {pair: index for index, pair in enumerate(combinations(range(len(matrix)), 2))}
    triples = np.array(
        [[pairs[pair] for pair in combinations(t, 2)] for t in combinations(range(len(matrix)), 3)]
    )
    columns = np.concatenate([np.roll(triples, shift, axis=1) for shift in range(3)])
    rows = np.arange(len(columns)).repeat(3)
    transitive = coo_array((np.tile([1, 1, -1], len(columns)), (rows, columns.ravel())))
    # Scaled up, since the solver stops at an absolute gap of 1e-6.
    result = milp(
        -1e6 * matrix[np.triu_indices(len(matrix), 1)],
        constraints=LinearConstraint(transitive, ub=1),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    assert result.success
    return matrix.trace() - 2 * result.fun / 1e6


def measure_optimal_fraction(null, size, case_count, solve):
    """Return the fraction of searches that reach the optimum. Assert that exact results do."""
    rng = np.random.default_rng(size)
    optimal_count = searched_count = 0
    while searched_count < case_count:
        network, settings = make_random_network(rng, size), draw_cutting_settings(rng, null)
        actual, best = (
            find_communities(*network, settings),
            solve(build_dense_matrix(network, settings)),
        )
        assert actual.modularity <= best + 1e-7
        assert not actual.exact or actual.modularity == pytest.approx(best, abs=1e-7)
        optimal_count += not actual.exact and actual.modularity > best - 1e-7
        searched_count += not actual.exact
    return optimal_count / case_count


def as_sets(labels, rows=None):
    rows = np.arange(len(labels)) if rows is None else rows
    return {frozenset(rows[labels == label].tolist()) for label in np.unique(labels)}


def shuffle_network(network, rng):
    """Return `network` with permuted particles and links, and each particle's original index."""
    rows = rng.permutation(len(network.order))
    links = rng.permuted(rng.permutation(np.argsort(rows)[network.links]), axis=1)
    return NetworkInput(links, network.order[rows], network[2], network.positions[rows]), rows


@pytest.mark.parametrize("null", NULL_NAMES)
def test_optimizer_matches_exhaustive_enumeration(null):
    assert measure_optimal_fraction(null, 9, 300, maximize_by_enumeration) >= 0.99


@pytest.mark.parametrize("null", NULL_NAMES)
@pytest.mark.parametrize(
    ("size", "case_count"), [(14, 5), pytest.param(20, 300, marks=pytest.mark.slow)]
)
def test_optimizer_matches_integer_program(null, size, case_count):
    assert measure_optimal_fraction(null, size, case_count, maximize_by_milp) >= 0.99


def test_optimizer_reaches_proven_optimum_of_karate_club():
    # Brandes et al. (2008), by integer programming.
    links = np.array(nx.karate_club_graph().edges)
    positions = np.random.default_rng(0).random((34, 2))
    actual = find_communities(links, np.ones(34), 1, positions, NEWMAN_GIRVAN)
    assert actual.modularity == pytest.approx(0.41979, abs=1e-5)


seeds, models = st.integers(0, 2**32), st.sampled_from(NULL_NAMES)


@given(seeds, models, st.integers(5, 150), st.floats(0.3, 1), st.integers(1, 4))
def test_communities_are_connected_and_no_merge_improves_them(
    seed, null, size, link_fraction, restarts
):
    rng = np.random.default_rng(seed)
    network = make_random_network(rng, size, link_fraction)
    if not len(network.links):
        return
    settings = replace(draw_cutting_settings(rng, null), restarts=restarts)
    actual, matrix = find_communities(*network, settings), build_dense_matrix(network, settings)
    member = np.eye(actual.labels.max() + 1)[actual.labels]
    between = member.T @ matrix @ member
    assert actual.modularity == pytest.approx(between.trace(), abs=1e-12)
    assert list(dict.fromkeys(actual.labels)) == list(range(len(between)))
    graph = network.to_graph()
    assert all(len(c) == 1 or nx.is_connected(graph.subgraph(c)) for c in as_sets(actual.labels))
    if restarts == 1:
        assert np.triu(between, 1).max() < 1e-7


@given(seeds, models, st.sampled_from([1, 2, 15]))
def test_partition_is_invariant_to_particle_order_unit_and_origin(seed, null, digits):
    rng = np.random.default_rng(seed)
    network, settings = make_random_network(rng, 200), draw_cutting_settings(rng, null)
    network = network._replace(order=network.order.round(digits))
    other, rows = shuffle_network(network, rng)
    other = other._replace(
        order=other.order + rng.normal(0, 1e-10, 200), positions=(other.positions + 1e5) * 1e-6
    )
    expected, actual = find_communities(*network, settings), find_communities(*other, settings)
    assert as_sets(actual.labels, rows) == as_sets(expected.labels)
    assert actual.agreement == expected.agreement


@pytest.mark.parametrize("settings", [NEWMAN_GIRVAN, replace(REFERENCE, restarts=2)])
def test_partition_of_perfect_lattice_is_invariant_to_particle_order(settings):
    network = make_lattice_network(12)
    other, rows = shuffle_network(network, np.random.default_rng(0))
    expected = as_sets(find_communities(*network, settings).labels)
    assert len(expected) > 1
    assert as_sets(find_communities(*other, settings).labels, rows) == expected


@pytest.mark.parametrize("null", ["entropic", "geographic"])
def test_perfect_lattice_is_one_community(null):
    network = make_lattice_network(12)
    network = network._replace(order=1 + np.random.default_rng(0).normal(0, 1e-12, 144))
    assert not find_communities(*network, AnalysisSettings(null=null)).labels.any()


@given(seeds)
def test_entropic_optimum_equals_connected_components(seed):
    network = make_random_network(np.random.default_rng(seed), 300, link_fraction=1)
    is_ordered = network.order >= network.order.mean()
    links = network.links[is_ordered[network.links].all(axis=1)]
    network = network._replace(links=links, ordered_fraction=is_ordered.mean())
    actual = find_communities(*network)
    clusters = {community for community in as_sets(actual.labels) if len(community) > 1}
    assert clusters == set(map(frozenset, nx.connected_components(network.to_graph())))
    assert (actual.exact, actual.agreement) == (True, 1)


def test_entropic_mean_excludes_undefined_particles():
    order = np.array([0.5, 0.7, np.nan, 0.3])
    actual = find_communities(np.array([[0, 1]]), order, 0.6, np.zeros((4, 2)))
    assert actual.modularity == pytest.approx(1 - 0.6 * 0.5**2 / 2 / 0.35)
    assert actual.labels.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize("settings", [NEWMAN_GIRVAN, REFERENCE])
def test_agreement_distinguishes_unique_from_degenerate_optimum(settings):
    def compute_agreement(graph, restarts=20):
        count = len(graph)
        positions = np.random.default_rng(0).random((count, 2))
        run_settings = replace(settings, restarts=restarts)
        return find_communities(
            np.array(graph.edges), np.ones(count), 1, positions, run_settings
        ).agreement

    assert compute_agreement(nx.barbell_graph(6, 0)) == 1
    assert compute_agreement(nx.cycle_graph(60)) < 0.5
    assert math.isnan(compute_agreement(nx.cycle_graph(60), restarts=1))


def test_seed_determines_partition():
    network = make_random_network(np.random.default_rng(0), 500)
    first, repeated, other = (
        find_communities(*network, replace(NEWMAN_GIRVAN, restarts=1, seed=seed)).labels.tolist()
        for seed in (1, 1, 2)
    )
    assert first == repeated != other


@pytest.mark.parametrize("null", NULL_NAMES)
def test_modularity_is_nondecreasing_in_restarts(null):
    rng = np.random.default_rng(0)
    network, settings = make_random_network(rng, 2000), draw_cutting_settings(rng, null)
    actual = [
        find_communities(*network, replace(settings, restarts=restarts)).modularity
        for restarts in (1, 2, 5, 20)
    ]
    assert actual == sorted(actual)
    assert actual[0] < actual[-1]


@pytest.mark.parametrize("null", NULL_NAMES)
@pytest.mark.parametrize(("resolution", "communities"), [(1e-300, 1), (1e12, 50), (1e300, 50)])
def test_extreme_resolution_gives_one_community_or_singletons(null, resolution, communities):
    network = make_random_network(np.random.default_rng(0), 50, link_fraction=1)
    actual = find_communities(*network, AnalysisSettings(null=null, resolution=resolution))
    assert actual.labels.max() + 1 == communities


@pytest.mark.parametrize("null", NULL_NAMES)
@pytest.mark.parametrize("count", [0, 1, 3])
def test_particles_are_singletons_without_links(null, count):
    arrays = np.empty((0, 2), int), np.full(count, np.nan), math.nan, np.zeros((count, 2))
    actual = find_communities(*arrays, AnalysisSettings(null=null))
    assert actual.labels.tolist() == list(range(count))
    assert math.isnan(actual.modularity)


@pytest.mark.parametrize("link", [[0, 3], [-1, 0], [1, 1], [0, 2]])
def test_find_communities_rejects_invalid_links(link):
    with pytest.raises(InputError, match=r"two different particles in \[0, 2\]"):
        find_communities(np.array([link]), np.array([1, 1, np.nan]), 1, np.zeros((3, 2)))


def test_reference_backend_matches_python_louvain_modularity():
    network = make_random_network(np.random.default_rng(0), 200, link_fraction=0.5)
    actual, graph = find_communities(*network, replace(REFERENCE, restarts=3)), network.to_graph()
    expected = python_louvain.modularity({node: actual.labels[node] for node in graph}, graph)
    assert actual.modularity == pytest.approx(expected)
    assert expected == pytest.approx(find_communities(*network, NEWMAN_GIRVAN).modularity, rel=0.02)


def read_bilayer_network(data, gamma, index):
    """Return the default network of a reference frame, computed with freud."""
    with gsd.hoomd.open(data / "bilayer" / f"gamma-{gamma}.gsd") as trajectory:
        frame = trajectory[index]
    points = frame.particles.position * [1, 1, 0]
    system = freud.Box(*frame.configuration.box[:2], is2D=True), points
    neighbors = freud.locality.Voronoi().compute(system).nlist
    hexatic = freud.order.Hexatic(4, weighted=True).compute(system, neighbors=neighbors)
    order = np.abs(hexatic.particle_order).astype(float)
    is_ordered, pairs = order >= order.mean(), neighbors[:].astype(int)
    links = pairs[(pairs[:, 0] < pairs[:, 1]) & is_ordered[pairs].all(axis=1)]
    return NetworkInput(links, order, is_ordered.mean(), points[:, :2])


def run_python_louvain(network, run_count):
    graph = network.to_graph()
    partitions = (
        python_louvain.best_partition(graph, random_state=seed) for seed in range(run_count)
    )
    return max(python_louvain.modularity(partition, graph) for partition in partitions)


def run_leidenalg(network, run_count):
    """The constant Potts model at resolution 0 sums the signed weights inside communities."""
    graph = igraph.Graph(np.unique(network.links, return_inverse=True)[1].tolist())
    signed = (network.weights - network.weights.mean()).tolist()
    partitions = (
        leidenalg.find_partition(
            graph, leidenalg.CPMVertexPartition, weights=signed, resolution_parameter=0, seed=seed
        )
        for seed in range(run_count)
    )
    return max(partition.quality() for partition in partitions) / 2 / network.weights.sum()


@pytest.mark.parametrize(
    ("null", "peer"), [("newman-girvan", run_python_louvain), ("geographic", run_leidenalg)]
)
@pytest.mark.parametrize(
    ("gamma", "index", "run_count"),
    [
        (4.5, 1, 1),
        *(pytest.param(g, i, 20, marks=pytest.mark.slow) for g in (4.5, 5.0) for i in (0, 9)),
    ],
)
def test_modularity_matches_peer_libraries_on_reference_frame(
    reference_data_directory, null, peer, gamma, index, run_count
):
    network = read_bilayer_network(reference_data_directory, gamma, index)
    actual = find_communities(*network, AnalysisSettings(null=null))
    assert actual.modularity / peer(network, run_count) == pytest.approx(1.005, abs=0.005 + 1e-4)


@pytest.mark.parametrize(
    ("null", "peer"), [("newman-girvan", run_python_louvain), ("geographic", run_leidenalg)]
)
def test_modularity_is_at_least_that_of_peer_libraries_on_random_network(null, peer):
    network = make_random_network(np.random.default_rng(0), 500, link_fraction=0.5)
    actual = find_communities(*network, AnalysisSettings(null=null))
    assert 1 - 1e-4 <= actual.modularity / peer(network, 1) <= 1.05


def test_every_null_model_name_is_registered():
    assert set(NULL_MODELS) == set(NULL_NAMES)


def test_optimizer_uses_registered_null_model(monkeypatch):
    expectation = NullExpectation(link_weight=np.array([0.5, 2.0, 0.5]))
    monkeypatch.setitem(NULL_MODELS, "geographic", lambda network: expectation)
    links, positions = np.array([[0, 1], [1, 2], [2, 3]]), np.zeros((4, 2))
    actual = find_communities(links, np.ones(4), 1, positions, AnalysisSettings(null="geographic"))
    assert actual.labels.tolist() == [0, 0, 1, 1]
    assert actual.modularity == pytest.approx(1 / 3)
