"""Construction, contraction and component extraction of sparse graphs."""

import numpy as np

from quasi2d.analysis.kernels.louvain.structures import (
    INT64_ZERO,
    NO_NODE,
    NodeIndices,
    SparseGraph,
)
from quasi2d.runtime.jit import compile_inline


@compile_inline
def count_links(graph: SparseGraph, node_count: int) -> int:
    """Return the length of the edge list."""
    return int(np.int64(graph.row_start[node_count]) // 2)


@compile_inline
def set_link(graph: SparseGraph, link: int, first: int, second: int, value: float) -> None:
    """Write entry `link` of the edge list."""
    graph.endpoints[link, 0], graph.endpoints[link, 1] = first, second
    graph.value[link] = value


@compile_inline
def _push_neighbor(graph: SparseGraph, node: int, neighbor: int, value: float) -> None:
    """Prepend to the row of `node`, so that `row_start` is correct once the row is full."""
    graph.row_start[node] -= 1
    graph.neighbor[graph.row_start[node]] = neighbor
    graph.neighbor_value[graph.row_start[node]] = value


@compile_inline
def build_csr(graph: SparseGraph, node_count: int, link_count: int) -> None:
    """Build the CSR form from the edge list."""
    for node in range(node_count + 1):
        graph.row_start[node] = 0
    for link in range(link_count):
        graph.row_start[graph.endpoints[link, 0]] += 1
        graph.row_start[graph.endpoints[link, 1]] += 1
    entry_count = 0
    for node in range(node_count + 1):
        entry_count += graph.row_start[node]
        graph.row_start[node] = entry_count
    for link in range(link_count):
        first, second = graph.endpoints[link, 0], graph.endpoints[link, 1]
        _push_neighbor(graph, first, second, graph.value[link])
        _push_neighbor(graph, second, first, graph.value[link])


@compile_inline
def sort_csr(source: SparseGraph, node_count: int, target: SparseGraph) -> None:
    """Copy the CSR form with each row sorted by neighbor, by transposing the symmetric matrix."""
    for node in range(node_count + 1):
        target.row_start[node] = source.row_start[min(node + 1, node_count)]
    for node in range(node_count):
        for entry in range(source.row_start[node], source.row_start[node + 1]):
            _push_neighbor(target, source.neighbor[entry], node, source.neighbor_value[entry])


@compile_inline
def contract_graph(
    graph: SparseGraph,
    node_count: int,
    communities: NodeIndices,
    coarse: SparseGraph,
    community_count: int,
) -> None:
    """Fill `coarse` with one node per community. Links inside a community are dropped."""
    for community in range(community_count):
        coarse.strength[community] = 0.0
    for node in range(node_count):
        coarse.strength[communities[node]] += graph.strength[node]
    link_count = INT64_ZERO
    for link in range(count_links(graph, node_count)):
        first, second = communities[graph.endpoints[link, 0]], communities[graph.endpoints[link, 1]]
        set_link(coarse, link_count, first, second, graph.value[link])
        link_count += first != second
    build_csr(coarse, community_count, link_count)


@compile_inline
def extract_component(
    graph: SparseGraph,
    start_node: int,
    component: SparseGraph,
    global_index: NodeIndices,
    local_index: NodeIndices,
) -> int:
    """Copy the component of `start_node` in breadth-first order, and return its node count.

    `global_index` maps `component` to `graph`, and `local_index` is its inverse. The numbering
    depends only on the relative order of each node's neighbors, so it is unchanged if rounding
    swaps two distant nodes of `graph`.
    """
    global_index[0], local_index[start_node], component.row_start[0] = start_node, 0, 0
    current, node_count, link_count, entry_count = INT64_ZERO, 1, INT64_ZERO, 0
    while current < node_count:
        node = global_index[current]
        for entry in range(graph.row_start[node], graph.row_start[node + 1]):
            neighbor, value = graph.neighbor[entry], graph.neighbor_value[entry]
            global_index[node_count] = neighbor
            is_new = local_index[neighbor] == NO_NODE
            local_index[neighbor] = min(local_index[neighbor], node_count)
            node_count += is_new
            component.neighbor[entry_count] = local_index[neighbor]
            component.neighbor_value[entry_count] = value
            entry_count += 1
            set_link(component, link_count, current, local_index[neighbor], value)
            link_count += current < local_index[neighbor]
        component.strength[current] = graph.strength[node]
        current += 1
        component.row_start[current] = entry_count
    return node_count
