"""Union-find. A parent's index never exceeds its child's, so a set's root is its lowest node."""

from quasi2d.analysis.kernels.louvain.structures import NodeIndices
from quasi2d.core.arrays import Bools
from quasi2d.runtime.jit import compile_inline, compile_kernel


@compile_inline
def initialize_sets(parent: NodeIndices, node_count: int) -> None:
    """Put each node in its own set."""
    for node in range(node_count):
        parent[node] = node


@compile_inline
def union_sets(parent: NodeIndices, first: int, second: int) -> None:
    """Merge the sets of two nodes by Rem's algorithm, which also shortens both paths."""
    while parent[first] != parent[second]:
        if parent[first] < parent[second]:
            first, second = second, first
        old_parent = parent[first]
        parent[first] = parent[second]
        if old_parent == first:
            return
        first = old_parent


@compile_inline
def compress_paths(parent: NodeIndices, node_count: int) -> None:
    """Replace each parent with the root of its set."""
    for node in range(node_count):
        parent[node] = parent[parent[node]]


@compile_inline
def label_sets(parent: NodeIndices, node_count: int) -> int:
    """Replace each parent with the consecutive label of its set, and return the set count."""
    set_count = 0
    for node in range(node_count):
        old_parent = parent[node]
        parent[node] = set_count
        parent[node] = parent[old_parent]
        set_count += old_parent == node
    return set_count


@compile_kernel
def label_components(links: NodeIndices, is_selected: Bools, labels: NodeIndices) -> None:
    """Write the connected components of the selected links to `labels`."""
    initialize_sets(labels, len(labels))
    # An approximate pass merges most endpoints, so the exact pass has predictable branches.
    for link in range(len(links)):
        if is_selected[link]:
            first, second = labels[links[link, 0]], labels[links[link, 1]]
            labels[max(first, second)] = min(labels[max(first, second)], min(first, second))
    compress_paths(labels, len(labels))
    for link in range(len(links)):
        if is_selected[link]:
            union_sets(labels, links[link, 0], links[link, 1])
    label_sets(labels, len(labels))


@compile_kernel
def renumber_labels(labels: NodeIndices, mapping: NodeIndices) -> None:
    """Renumber `labels` from 0 by first occurrence. `mapping` needs one entry per old label."""
    for label in range(len(mapping)):
        mapping[label] = len(labels)
    label_count = 0
    for node in range(len(labels)):
        new_label = min(mapping[labels[node]], label_count)
        mapping[labels[node]] = new_label
        labels[node] = new_label
        label_count += new_label == label_count
