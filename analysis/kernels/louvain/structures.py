"""Data structures of the optimizer. Arrays may be longer than the graph that they store."""

from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from quasi2d.core.arrays import AnyArray, Bools, Floats

# Unsigned, so that numba omits the check for negative indices.
type NodeIndices = NDArray[np.uint32]

NO_NODE = 2**32 - 1
# The initial value of a counter. For a literal 0, numba would compile each callee a second time.
INT64_ZERO = cast("int", np.int64(0))


class Objective(NamedTuple):
    """The scalar parameters of H.

    Attributes
    ----------
    penalty
        The coefficient of the rank-one term.
    tolerance
        Gains that differ by less are equal, so that results do not depend on rounding.
    """

    penalty: float
    tolerance: float


class SparseGraph(NamedTuple):
    """A multigraph, stored as an edge list and in compressed sparse row (CSR) form.

    Loops over the edge list are branch-free, so the CSR form is used only to visit neighbors.

    Attributes
    ----------
    endpoints, value
        The edge list.
    row_start, neighbor, neighbor_value
        The CSR form. The row of node n is `row_start[n] : row_start[n + 1]`.
    strength
        The weight of each node in the rank-one term.
    """

    endpoints: NodeIndices
    value: Floats
    row_start: NodeIndices
    neighbor: NodeIndices
    neighbor_value: Floats
    strength: Floats

    @classmethod
    def allocate(cls, node_count: int, link_count: int) -> Self:
        """Return an uninitialized graph with the given capacity."""
        # Branch-free filters write each candidate before testing it, so they need a spare entry.
        return cls(
            endpoints=np.empty((link_count + 1, 2), np.uint32),
            value=np.empty(link_count + 1),
            row_start=np.empty(node_count + 1, np.uint32),
            neighbor=np.empty(2 * link_count, np.uint32),
            neighbor_value=np.empty(2 * link_count),
            strength=np.empty(node_count),
        )


class Workspace(NamedTuple):
    """Work arrays of one restart, with one entry per node or community.

    Attributes
    ----------
    accumulator
        A sparse sum per community. It is all zeros between uses.
    membership
        The community of each node of the current level.
    coarse_node
        The node of the current level that contains each particle.
    parent
        A union-find forest.
    queue, is_queued
        The nodes that remain to be visited.
    community_size, community_strength
        The node count and the total strength of each community.
    empty_communities
        A stack of unused community labels.
    random_state
        The state of the random number generator.
    """

    accumulator: Floats
    membership: NodeIndices
    coarse_node: NodeIndices
    parent: NodeIndices
    queue: NodeIndices
    is_queued: Bools
    community_size: NodeIndices
    empty_communities: NodeIndices
    community_strength: Floats
    random_state: AnyArray

    @classmethod
    def allocate(cls, node_count: int) -> Self:
        """Return a workspace for graphs of up to `node_count` nodes."""
        membership, coarse_node, parent, queue, community_size, empty_communities = np.empty(
            (6, node_count + 1), np.uint32
        )
        return cls(
            accumulator=np.zeros(node_count),
            membership=membership,
            coarse_node=coarse_node,
            parent=parent,
            queue=queue,
            is_queued=np.empty(node_count, np.bool_),
            community_size=community_size,
            empty_communities=empty_communities,
            community_strength=np.empty(node_count),
            random_state=np.empty(1, np.uint64),
        )


class Partitions(NamedTuple):
    """Partitions of one component. The label of a community is its root: its lowest node."""

    latest: NodeIndices
    previous: NodeIndices
    best: NodeIndices
