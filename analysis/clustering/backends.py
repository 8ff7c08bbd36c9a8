"""The modularity optimizers: the compiled Louvain method, and python-louvain as a reference.

Both take the particles to partition as `nodes`. They return the root of each node's community, as
an index into `nodes`, and the count of nodes that changed community between successive restarts.
"""

from itertools import pairwise

import numpy as np
lazy import community as python_louvain
lazy import networkx as nx

from quasi2d.analysis.clustering.null_models import ModularityMatrix
from quasi2d.analysis.kernels.louvain.restarts import count_changed_nodes
from quasi2d.analysis.kernels.louvain.search import build_search_graph, optimize_components
from quasi2d.analysis.kernels.louvain.structures import (
    NO_NODE,
    NodeIndices,
    Partitions,
    SparseGraph,
    Workspace,
)
from quasi2d.analysis.kernels.louvain.union_find import label_components
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.core.arrays import Bools, Ints


def find_components(node_count: int, links: NodeIndices, is_selected: Bools) -> NodeIndices:
    """Return the connected component of each node in the graph of the selected links."""
    labels = np.empty(node_count, np.uint32)
    label_components(links, is_selected, labels)
    return labels


def optimize_with_kernels(
    matrix: ModularityMatrix, nodes: Ints, components: NodeIndices, settings: AnalysisSettings
) -> tuple[NodeIndices, int]:
    """Partition `nodes` with the compiled optimizer, each of `components` separately."""
    node_count = len(nodes)
    graph, fine, coarse, coarser = (
        SparseGraph.allocate(node_count, len(matrix.links)) for _ in range(4)
    )
    graph.strength[:] = matrix.strength[nodes]
    node_index = _build_node_index(nodes, len(components))
    build_search_graph(matrix.links, matrix.values, components, node_index, graph, fine)
    roots = np.full(node_count, NO_NODE, np.uint32)
    changed_count = optimize_components(
        graph,
        matrix.objective,
        int(settings.restarts),
        int(np.random.SeedSequence(settings.seed).generate_state(1)[0]),
        (fine, coarse, coarser),
        Partitions(*np.empty((3, node_count), np.uint32)),
        Workspace.allocate(node_count),
        np.empty(node_count + 1, np.uint32),
        roots,
    )
    return roots, changed_count


def optimize_with_python_louvain(
    matrix: ModularityMatrix, nodes: Ints, settings: AnalysisSettings
) -> tuple[NodeIndices, int]:
    """Partition `nodes` with the best of `settings.restarts` runs of python-louvain."""
    node_count = len(nodes)
    links = np.sort(_build_node_index(nodes, len(matrix.strength))[matrix.links])
    matrix = ModularityMatrix(links, matrix.values, matrix.strength[nodes], matrix.objective)
    graph: nx.Graph[int] = nx.empty_graph(node_count)
    edges = zip(links.tolist(), matrix.values.tolist(), strict=True)
    graph.add_weighted_edges_from((*endpoints, weight) for endpoints, weight in sorted(edges))
    rng = np.random.RandomState(np.random.MT19937(settings.seed))
    partitions: list[NodeIndices] = []
    for _ in range(settings.restarts):
        partition = python_louvain.best_partition(graph, random_state=rng)
        labels = np.array([partition[node] for node in range(node_count)], np.uint32)
        labels = find_components(node_count, links, matrix.is_internal(labels))
        partitions.append(np.unique(labels, return_index=True)[1].astype(np.uint32)[labels])
    changed_count = sum(
        count_changed_nodes(node_count, *pair, np.empty(node_count, np.bool_))
        for pair in pairwise(partitions)
    )
    return max(partitions, key=matrix.compute_quality), changed_count


def _build_node_index(nodes: Ints, particle_count: int) -> NodeIndices:
    """Return the index in `nodes` of each particle, or `NO_NODE`."""
    node_index = np.full(particle_count, NO_NODE, np.uint32)
    node_index[nodes] = np.arange(len(nodes), dtype=np.uint32)
    return node_index
