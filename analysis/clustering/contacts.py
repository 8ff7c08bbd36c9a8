"""The edges of the cluster network: the pairs of clusters that are in contact (Eq. 4)."""

from typing import get_args

import numpy as np

from quasi2d.analysis.clustering.clusters import Clusters
from quasi2d.analysis.kernels.mesh.cluster_sums import list_contacts
from quasi2d.analysis.settings import ContactRule
from quasi2d.core.arrays import Ints32
from quasi2d.core.validators import require_choice

CONTACT_RULES = get_args(ContactRule)


def cluster_contacts(clusters: Clusters, rule: ContactRule = "shared") -> Ints32:
    """List the pairs of clusters that are in contact.

    Parameters
    ----------
    clusters
        The clusters of one frame.
    rule
        "shared": the clusters are Voronoi neighbors, or have a common neighbor that is in no
        cluster. "literal": a link of the network joins them (Eq. 4). The entropic null model at
        resolution 1 cuts no link, so it has no literal contacts.

    Returns
    -------
    numpy.ndarray
        Pairs of cluster labels, shape (e, 2), each listed once, in ascending order.

    Raises
    ------
    InputError
        If `rule` is unknown.
    """
    require_choice("rule", rule, CONTACT_RULES)
    pairs = _list_shared_contacts(clusters) if rule == "shared" else _list_cut_links(clusters)
    first, second = pairs.T
    cluster_count = np.int64(len(clusters))
    keys = np.sort(np.minimum(first, second) * cluster_count + np.maximum(first, second))
    keys = np.concatenate([keys[:1], keys[1:].compress(keys[1:] != keys[:-1])])
    return np.column_stack(np.divmod(keys, cluster_count)).astype(np.int32)


def _list_shared_contacts(clusters: Clusters) -> Ints32:
    """Return the label pairs of the "shared" rule, with repetitions."""
    cells = clusters.tessellation
    capacity = len(cells)
    while True:
        pairs = np.empty((capacity, 2), np.int32)
        pair_count = list_contacts(
            cells.mesh, cells.ridge_lengths, cells.outgoing_half_edges, clusters.labels, pairs
        )
        if pair_count <= capacity:
            return pairs[:pair_count]
        capacity = pair_count


def _list_cut_links(clusters: Clusters) -> Ints32:
    """Return the label pair of each link between two different clusters."""
    pairs = clusters.labels.take(clusters.network.links)
    first, second = pairs.T
    return pairs.compress((first != second) & (first >= 0) & (second >= 0), axis=0)
