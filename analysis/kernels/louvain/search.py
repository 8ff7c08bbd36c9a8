"""Entry points of the optimizer: from an edge list to the best partition of each component."""

from quasi2d.analysis.kernels.louvain.graph import build_csr, extract_component, set_link, sort_csr
from quasi2d.analysis.kernels.louvain.initialization import (
    initialize_from_fragments,
    initialize_with_noise,
)
from quasi2d.analysis.kernels.louvain.restarts import (
    GraphLevels,
    count_changed_nodes,
    run_louvain,
    update_best_partition,
)
from quasi2d.analysis.kernels.louvain.structures import (
    INT64_ZERO,
    NO_NODE,
    NodeIndices,
    Objective,
    Partitions,
    SparseGraph,
    Workspace,
)
from quasi2d.analysis.kernels.louvain.union_find import initialize_sets
from quasi2d.core.arrays import Bools, Floats
from quasi2d.runtime.jit import compile_inline, compile_kernel

# Restarts are cheap on a small component, so it gets this factor more of them if they disagree.
MAX_SMALL_COMPONENT_SIZE = 40
EXTRA_RESTART_FACTOR = 4


@compile_kernel
def compute_link_weights(links: NodeIndices, order: Floats, weights: Floats) -> bool:
    """Write |Qn||Qm| to `weights`. Return False for a self-loop or an index out of range."""
    for link in range(len(links)):
        first, second = links[link, 0], links[link, 1]
        if (first == second) | (max(first, second) >= len(order)):
            return False
        weights[link] = order[first] * order[second]
    return True


@compile_kernel
def mark_splittable_components(
    links: NodeIndices,
    values: Floats,
    components: NodeIndices,
    thresholds: Floats,
    is_splittable: Bools,
) -> None:
    """Mark each component that has an internal link whose value is at most its threshold."""
    for link in range(len(links)):
        component = components[links[link, 0]]
        is_internal = component == components[links[link, 1]]
        is_splittable[component] |= is_internal & (values[link] <= thresholds[component])


@compile_kernel
def build_search_graph(
    links: NodeIndices,
    values: Floats,
    components: NodeIndices,
    node_index: NodeIndices,
    graph: SparseGraph,
    buffer: SparseGraph,
) -> None:
    """Fill the CSR form of `graph` with the links inside components, renumbered by `node_index`."""
    link_count = INT64_ZERO
    for link in range(len(links)):
        first, second = links[link, 0], links[link, 1]
        set_link(buffer, link_count, node_index[first], node_index[second], values[link])
        link_count += (node_index[first] != NO_NODE) & (components[first] == components[second])
    build_csr(buffer, len(graph.strength), link_count)
    sort_csr(buffer, len(graph.strength), graph)


@compile_inline
def _copy_partition(source: NodeIndices, node_count: int, target: NodeIndices) -> None:
    """Copy the first `node_count` labels of `source` to `target`."""
    for node in range(node_count):
        target[node] = source[node]


@compile_kernel
def optimize_components(
    graph: SparseGraph,
    objective: Objective,
    restarts: int,
    seed: int,
    levels: GraphLevels,
    partitions: Partitions,
    workspace: Workspace,
    global_index: NodeIndices,
    roots: NodeIndices,
) -> int:
    """Write the root of each node's community to `roots`, which must be filled with `NO_NODE`.

    Return the count of nodes that changed community between successive restarts, summed over
    restarts.
    """
    latest, previous, best = partitions
    changed_count = 0
    for start_node in range(len(roots)):
        if roots[start_node] != NO_NODE:
            continue
        size = extract_component(graph, start_node, levels[0], global_index, roots)
        workspace.random_state[0] = seed
        initial_changed_count = changed_count
        # Restarts alternate with refinements of the best partition. Both use one call site of
        # `run_louvain`, because each call site is compiled separately.
        for step in range(2 * restarts * EXTRA_RESTART_FACTOR):
            restart, is_refinement = divmod(step, 2)
            is_extra = restart >= restarts
            if is_extra and (
                size > MAX_SMALL_COMPONENT_SIZE or changed_count == initial_changed_count
            ):
                break
            level, node_count = INT64_ZERO, size
            if not is_refinement:
                _copy_partition(latest, size, previous)
                initialize_sets(workspace.membership, size)
                if restart % 2:
                    level = 1
                    initialize_with_noise(levels[0], size, levels[1], workspace)
            elif restart == 0:
                _copy_partition(latest, size, best)
                continue
            else:
                if not is_extra:
                    changed_count += count_changed_nodes(
                        size, latest, previous, workspace.is_queued
                    )
                update_best_partition(levels[0], size, partitions, objective, workspace)
                level = 1
                node_count = initialize_from_fragments(
                    levels[0], size, partitions, levels[1], workspace
                )
            output = best if is_refinement else latest
            run_louvain(levels, size, level, node_count, objective, workspace, output)
        for node in range(size):
            roots[global_index[node]] = global_index[best[node]]
    return changed_count
