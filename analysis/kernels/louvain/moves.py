"""The local moves of the Louvain method (Blondel et al., 2008), for signed links."""

import numpy as np

from quasi2d.analysis.kernels.louvain.graph import count_links
from quasi2d.analysis.kernels.louvain.structures import NO_NODE, Objective, SparseGraph, Workspace
from quasi2d.analysis.kernels.louvain.union_find import initialize_sets, union_sets
from quasi2d.runtime.jit import compile_inline

# Knuth's linear congruential generator. Only the upper 32 bits of its state are used.
LCG_MULTIPLIER = np.uint64(6364136223846793005)
LCG_INCREMENT = np.uint64(1442695040888963407)
LCG_SHIFT = np.uint64(32)


@compile_inline
def draw_integer(workspace: Workspace, limit: int) -> int:
    """Return a uniform random integer in [0, limit)."""
    state = workspace.random_state[0] * LCG_MULTIPLIER + LCG_INCREMENT
    workspace.random_state[0] = state
    return int(np.int64(state >> LCG_SHIFT) * np.int64(limit) >> 32)


@compile_inline
def find_best_community(
    graph: SparseGraph, node: int, objective: Objective, workspace: Workspace
) -> int:
    """Return the community with the highest gain for `node`, or `NO_NODE` for a new one.

    The caller has already subtracted `node` from the size and strength of its community.
    """
    link_sums, membership = workspace.accumulator, workspace.membership
    row = range(graph.row_start[node], graph.row_start[node + 1])
    for entry in row:
        link_sums[membership[graph.neighbor[entry]]] += graph.neighbor_value[entry]
    cost = objective.penalty * graph.strength[node]
    best: int = membership[node]
    min_gain = link_sums[best] - cost * workspace.community_strength[best] + objective.tolerance
    if (min_gain < 0) & (workspace.community_size[best] > 0):
        best, min_gain = NO_NODE, objective.tolerance
    for entry in row:
        community = membership[graph.neighbor[entry]]
        gain = link_sums[community] - cost * workspace.community_strength[community]
        # After this reset, a second visit to the community has no positive gain.
        link_sums[community] = 0.0
        if gain > min_gain:
            best, min_gain = community, gain + objective.tolerance
    return best


@compile_inline
def move_nodes(
    graph: SparseGraph, node_count: int, objective: Objective, workspace: Workspace
) -> None:
    """Move nodes in random order while H increases. A move enqueues the node's neighbors."""
    membership, sizes, queue = workspace.membership, workspace.community_size, workspace.queue
    for node in range(node_count):
        sizes[node] = 0
        workspace.community_strength[node] = 0.0
        workspace.is_queued[node] = True
        index = draw_integer(workspace, node + 1)
        queue[node] = queue[index]
        queue[index] = node
    for node in range(node_count):
        sizes[membership[node]] += 1
        workspace.community_strength[membership[node]] += graph.strength[node]
    empty_count = 0
    for community in range(node_count):
        workspace.empty_communities[empty_count] = community
        empty_count += sizes[community] == 0

    # The queue is a ring buffer with one spare entry.
    head, tail = 0, node_count
    while head != tail:
        node = queue[head]
        head = 0 if head == node_count else head + 1
        workspace.is_queued[node] = False
        source = membership[node]
        sizes[source] -= 1
        workspace.community_strength[source] -= graph.strength[node]
        target = find_best_community(graph, node, objective, workspace)
        if target == NO_NODE:
            empty_count -= 1
            target = workspace.empty_communities[empty_count]
        membership[node] = target
        sizes[target] += 1
        workspace.community_strength[target] += graph.strength[node]
        if target == source:
            continue
        workspace.empty_communities[empty_count] = source
        empty_count += sizes[source] == 0
        for entry in range(graph.row_start[node], graph.row_start[node + 1]):
            neighbor = graph.neighbor[entry]
            can_improve = (membership[neighbor] != target) | (graph.neighbor_value[entry] < 0)
            queue[tail] = neighbor
            tail += can_improve & (not workspace.is_queued[neighbor])
            tail = 0 if tail > node_count else tail
            workspace.is_queued[neighbor] |= can_improve


@compile_inline
def split_communities(
    graph: SparseGraph, node_count: int, objective: Objective, workspace: Workspace
) -> None:
    """Write the components of each community's positive links to `parent`. H cannot decrease."""
    initialize_sets(workspace.parent, node_count)
    for link in range(count_links(graph, node_count)):
        first, second = graph.endpoints[link, 0], graph.endpoints[link, 1]
        is_internal = workspace.membership[first] == workspace.membership[second]
        is_positive = graph.value[link] > -objective.tolerance
        union_sets(workspace.parent, first, second if is_internal & is_positive else first)
