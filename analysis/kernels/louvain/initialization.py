"""Randomized initial states for a Louvain run that starts at level 1."""

from quasi2d.analysis.kernels.louvain.graph import build_csr, contract_graph, count_links, set_link
from quasi2d.analysis.kernels.louvain.moves import draw_integer
from quasi2d.analysis.kernels.louvain.structures import Partitions, SparseGraph, Workspace
from quasi2d.analysis.kernels.louvain.union_find import initialize_sets, label_sets, union_sets
from quasi2d.runtime.jit import compile_inline

PERCENT = 100
MIN_RETAINED_PERCENT = 30


@compile_inline
def initialize_with_noise(
    graph: SparseGraph, node_count: int, perturbed: SparseGraph, workspace: Workspace
) -> None:
    """Copy `graph` to `perturbed`, with each link scaled by a random factor of mean 1.

    On the exact values, greedy moves can reach the same local optimum in every order.
    """
    initialize_sets(workspace.coarse_node, node_count)
    for node in range(node_count):
        perturbed.strength[node] = graph.strength[node]
    link_count = count_links(graph, node_count)
    for link in range(link_count):
        factor = 3 * ((draw_integer(workspace, PERCENT) + 0.5) / PERCENT) ** 2
        first, second = graph.endpoints[link, 0], graph.endpoints[link, 1]
        set_link(perturbed, link, first, second, factor * graph.value[link])
    build_csr(perturbed, node_count, link_count)


@compile_inline
def initialize_from_fragments(
    graph: SparseGraph,
    node_count: int,
    partitions: Partitions,
    coarse: SparseGraph,
    workspace: Workspace,
) -> int:
    """Split the best partition along the latest one and at random. Return the fragment count.

    Each fragment is a node of `coarse` that starts in its best community. Moving a fragment can
    increase H where no move of a single particle does.
    """
    latest, _, best = partitions
    fragment = workspace.coarse_node
    initialize_sets(fragment, node_count)
    retained_percent = MIN_RETAINED_PERCENT + draw_integer(
        workspace, PERCENT - MIN_RETAINED_PERCENT
    )
    for link in range(count_links(graph, node_count)):
        first, second = graph.endpoints[link, 0], graph.endpoints[link, 1]
        is_internal = (best[first] == best[second]) & (latest[first] == latest[second])
        if is_internal & (draw_integer(workspace, PERCENT) < retained_percent):
            union_sets(fragment, first, second)
    fragment_count = label_sets(fragment, node_count)
    contract_graph(graph, node_count, fragment, coarse, fragment_count)
    for node in range(node_count):
        workspace.membership[fragment[node]] = fragment[best[node]]
    return fragment_count
