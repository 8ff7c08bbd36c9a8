"""One Louvain run on one component, and the comparison of partitions between restarts."""

from quasi2d.analysis.kernels.louvain.graph import contract_graph, count_links
from quasi2d.analysis.kernels.louvain.moves import move_nodes, split_communities
from quasi2d.analysis.kernels.louvain.structures import (
    NodeIndices,
    Objective,
    Partitions,
    SparseGraph,
    Workspace,
)
from quasi2d.analysis.kernels.louvain.union_find import (
    compress_paths,
    initialize_sets,
    label_sets,
    union_sets,
)
from quasi2d.core.arrays import Bools
from quasi2d.runtime.jit import compile_inline, compile_kernel

# The particle graph (level 0), and a double buffer for the coarser levels.
type GraphLevels = tuple[SparseGraph, SparseGraph, SparseGraph]


@compile_inline
def run_louvain(
    levels: GraphLevels,
    particle_count: int,
    level: int,
    node_count: int,
    objective: Objective,
    workspace: Workspace,
    roots: NodeIndices,
) -> None:
    """Run Louvain from `workspace.membership` at `level`, and write the partition to `roots`.

    The run repeats from level 0 until no communities merge.
    """
    has_converged = False
    while True:
        graph = levels[0 if level == 0 else 2 - level % 2]
        move_nodes(graph, node_count, objective, workspace)
        split_communities(graph, node_count, objective, workspace)
        if level == 0:
            compress_paths(workspace.parent, node_count)
            for node in range(node_count):
                roots[node] = workspace.parent[node]
                workspace.coarse_node[node] = node
        community_count = label_sets(workspace.parent, node_count)
        has_converged = level == 0 or (has_converged and community_count == node_count)
        if community_count < node_count:
            for node in range(particle_count):
                workspace.coarse_node[node] = workspace.parent[workspace.coarse_node[node]]
            coarse = levels[1 + level % 2]
            contract_graph(graph, node_count, workspace.parent, coarse, community_count)
            initialize_sets(workspace.membership, community_count)
            level, node_count = level + 1, community_count
        elif has_converged:
            return
        else:
            for node in range(particle_count):
                workspace.membership[node] = workspace.coarse_node[node]
            level, node_count = 0, particle_count


@compile_inline
def _accumulate_quality(
    graph: SparseGraph,
    node_count: int,
    roots: NodeIndices,
    sign: float,
    objective: Objective,
    workspace: Workspace,
) -> None:
    """Add `sign` times each community's term of H to the accumulator of its region in `parent`."""
    strength, region, gain = workspace.community_strength, workspace.parent, workspace.accumulator
    for node in range(node_count):
        strength[node] = 0.0
        strength[roots[node]] += graph.strength[node]
    for node in range(node_count):
        gain[region[node]] -= sign * objective.penalty * strength[node] ** 2 / 2
    for link in range(count_links(graph, node_count)):
        first, second = graph.endpoints[link, 0], graph.endpoints[link, 1]
        is_internal = roots[first] == roots[second]
        gain[region[first]] += sign * graph.value[link] * is_internal


@compile_inline
def update_best_partition(
    graph: SparseGraph,
    node_count: int,
    partitions: Partitions,
    objective: Objective,
    workspace: Workspace,
) -> None:
    """Copy `partitions.latest` to `partitions.best` in each region where its H is higher.

    A region is a minimal union of complete communities of both partitions. H is a sum over
    communities, so regions are independent, and the result is at least as good as either input.
    """
    region, gain = workspace.parent, workspace.accumulator
    for node in range(node_count):
        region[node] = partitions.best[node]
    for node in range(node_count):
        union_sets(region, node, partitions.latest[node])
    compress_paths(region, node_count)
    for roots, sign in ((partitions.latest, 1.0), (partitions.best, -1.0)):
        _accumulate_quality(graph, node_count, roots, sign, objective, workspace)
    for node in range(node_count):
        if gain[region[node]] > objective.tolerance:
            partitions.best[node] = partitions.latest[node]
    for node in range(node_count):
        gain[node] = 0.0


@compile_kernel
def count_changed_nodes(
    node_count: int, latest: NodeIndices, previous: NodeIndices, has_changed: Bools
) -> int:
    """Count the nodes whose community differs between two partitions labeled by root."""
    for node in range(node_count):
        has_changed[node] = False
        if latest[node] != previous[node]:
            has_changed[latest[node]] = True
            has_changed[previous[node]] = True
    changed_count = 0
    for node in range(node_count):
        changed_count += has_changed[latest[node]]
    return changed_count
