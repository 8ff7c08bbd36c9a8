"""The clusters of one frame: groups of at least two particles with the same label."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.clustering.modularity import Communities, find_communities
from quasi2d.analysis.clustering.network import DEFAULT_SETTINGS, Network, build_network
from quasi2d.analysis.clustering.null_models import NullModelFunction
from quasi2d.analysis.geometry.voronoi import Tessellation, tessellate
from quasi2d.analysis.kernels.mesh.cluster_sums import find_representatives
from quasi2d.analysis.kernels.mesh.half_edge import Indices
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.crystallites import Crystallites
from quasi2d.analysis.structure.order import BondOrder, bond_order
from quasi2d.analysis.structure.symmetry import survey
from quasi2d.core.arrays import Ints, Ints32
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame

NO_CLUSTER = -1
# The key of the cluster labels in `Frame.labels`.
CLUSTER_LABEL = "cluster"
# The key in `Frame.log` of the k that the labels `order` and `orientation` refer to.
ORDER_SYMMETRY_KEY = "order_symmetry"


@dataclass(frozen=True, slots=True, eq=False)
class Clusters:
    """The c clusters of a frame, numbered by decreasing size.

    Attributes
    ----------
    network
        The network of the frame.
    labels
        The cluster of each particle, shape (n,); −1 for none.
    sizes
        The particle count of each cluster, shape (c,).
    representatives
        The index of one member of each cluster, shape (c,).
    singleton_count
        The number of ordered particles that are in no cluster.
    communities
        The partition that defines the clusters, with its modularity and agreement.
    """

    network: Network
    labels: Ints32
    sizes: Ints
    representatives: Ints
    singleton_count: int
    communities: Communities

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def tessellation(self) -> Tessellation:
        """The Voronoi cells of the frame."""
        return self.network.tessellation

    @property
    def largest(self) -> int:
        """The size of the largest cluster; 0 if there is none."""
        return int(self.sizes[0]) if len(self) else 0


type ParticleGroups = Clusters | Crystallites
"""Labeled groups of particles, which are measured and tracked by the same code."""


def cluster_frame(
    frame: Frame, settings: AnalysisSettings = DEFAULT_SETTINGS, run_mean: float | None = None
) -> Clusters:
    """Compute the tessellation, bond order, network and clusters of one frame.

    Parameters
    ----------
    frame
        The positions and their box.
    settings
        The analysis settings. If `symmetry` is None, it is estimated from this frame alone.
    run_mean
        ⟨|Q|⟩ over the run. Required if `settings.threshold` is "run".

    Returns
    -------
    Clusters
        The clusters, which also hold the intermediate results.

    Raises
    ------
    InputError
        If the positions or the box are invalid, or a required `run_mean` is None.
    """
    return find_clusters(build_frame_network(frame, settings, run_mean), settings)


def build_frame_network(
    frame: Frame, settings: AnalysisSettings = DEFAULT_SETTINGS, run_mean: float | None = None
) -> Network:
    """Compute the tessellation, bond order and network of one frame.

    Parameters
    ----------
    frame, settings, run_mean
        As in `cluster_frame`.

    Returns
    -------
    Network
        The input of `find_clusters` and `build_clusters`.

    Raises
    ------
    InputError
        If the positions or the box are invalid, or a required `run_mean` is None.
    """
    tessellation = tessellate(frame.positions, frame.box)
    symmetry = settings.symmetry or survey([tessellation]).symmetry
    order = bond_order(tessellation, symmetry, settings.neighbors)
    return build_network(tessellation, order, settings, run_mean)


def find_clusters(
    network: Network,
    settings: AnalysisSettings = DEFAULT_SETTINGS,
    null_model: NullModelFunction | None = None,
) -> Clusters:
    """Find the clusters of a network by maximizing its modularity, Σ (W − γP) (Eq. 3).

    Parameters
    ----------
    network
        The ordered particles and their links.
    settings
        Supplies `null`, `resolution`, `restarts`, `seed` and `backend`.
    null_model
        Replaces `settings.null`.

    Returns
    -------
    Clusters
        The communities of at least two particles. Clusters of equal size are ordered by position.
    """
    communities = find_communities(
        network.links,
        network.order.magnitude,
        network.ordered_fraction,
        network.tessellation.positions,
        settings,
        null_model,
    )
    # This order depends on the positions of the particles, and not on their indices.
    scan_order = network.tessellation.triangulation.rows.particle
    return _rank_communities(network, communities, scan_order)


def build_clusters(network: Network, labels: ArrayLike) -> Clusters:
    """Build clusters from one label per particle, from any source.

    Parameters
    ----------
    network
        The network of the labeled frame. The members of a cluster need not be ordered or linked.
    labels
        Integers, shape (n,). Particles with the same label form a cluster. A particle whose label
        is negative or unique is in no cluster.

    Returns
    -------
    Clusters
        The clusters, numbered by decreasing size and then by label, so that the labels of another
        `Clusters` are unchanged. The `modularity` and `agreement` of `communities` are NaN.

    Raises
    ------
    InputError
        If `labels` is not an integer array of shape (n,).
    """
    labels, particle_count = np.asarray(labels), len(network.tessellation)
    if labels.shape != (particle_count,) or (particle_count and labels.dtype.kind not in "iu"):
        raise InputError(
            f"labels must be integers of shape ({particle_count},), "
            f"got {labels.dtype} of shape {labels.shape}."
        )
    is_labeled = labels >= 0
    distinct_labels, inverse = np.unique(labels[is_labeled], return_inverse=True)
    # Each unlabeled particle is a community of its own.
    partition = np.cumsum(~is_labeled, dtype=np.int32) + (len(distinct_labels) - 1)
    partition[is_labeled] = inverse
    # The triangulation omits duplicates, which may have labels.
    mesh_particles = network.tessellation.triangulation.rows.particle
    particles = np.concatenate([mesh_particles, np.arange(particle_count, dtype=np.uint32)])
    scan_order = particles[np.argsort(partition[particles], kind="stable")]
    communities = Communities(partition, modularity=math.nan, agreement=math.nan, exact=False)
    return _rank_communities(network, communities, scan_order)


def restore_clusters(frame: Frame, settings: AnalysisSettings = DEFAULT_SETTINGS) -> Clusters:
    """Return the clusters that a frame's stored labels define, without running the optimizer.

    Parameters
    ----------
    frame
        A frame with `labels["cluster"]`. A frame without these labels is clustered.
    settings
        The resolved settings of the analysis that labeled the frame.

    Returns
    -------
    Clusters
        The clusters, with the numbering that the analysis stored.

    Raises
    ------
    InputError
        If the positions, the box or the labels are invalid, or `settings.threshold` is "run".
    """
    if CLUSTER_LABEL not in frame.labels:
        return cluster_frame(frame, settings)
    if ORDER_SYMMETRY_KEY not in frame.log or not {"order", "orientation"} <= frame.labels.keys():
        return build_clusters(build_frame_network(frame, settings), frame.labels[CLUSTER_LABEL])
    # The stored order may be a user's own, or have the symmetry of this snapshot alone.
    symmetry, magnitude = int(frame.log[ORDER_SYMMETRY_KEY]), frame.labels["order"].astype(float)
    values = magnitude * np.exp(1j * symmetry * np.radians(frame.labels["orientation"]))
    defined = magnitude[~np.isnan(magnitude)]
    mean = float(defined.mean()) if len(defined) else math.nan
    order = BondOrder(values, magnitude, mean, symmetry, settings.neighbors)
    network = build_network(tessellate(frame.positions, frame.box), order, settings)
    return build_clusters(network, frame.labels[CLUSTER_LABEL])


def _rank_communities(network: Network, communities: Communities, scan_order: Indices) -> Clusters:
    """Number the communities of size ≥ 2 by decreasing size, then by first in `scan_order`."""
    sizes = np.bincount(communities.labels)
    representatives, is_visited = np.empty(len(sizes) + 1, np.int64), np.zeros(len(sizes), np.bool_)
    count = find_representatives(communities.labels, sizes, scan_order, is_visited, representatives)
    representatives = representatives[:count]
    ranking = np.argsort(-sizes[communities.labels[representatives]], kind="stable")
    representatives = representatives[ranking]
    ranked_communities = communities.labels[representatives]
    cluster_by_community = np.full(len(sizes), NO_CLUSTER, np.int32)
    cluster_by_community[ranked_communities] = np.arange(count)
    labels = cluster_by_community.take(communities.labels)
    singleton_count = int(np.count_nonzero(network.is_ordered & (labels == NO_CLUSTER)))
    return Clusters(
        network, labels, sizes[ranked_communities], representatives, singleton_count, communities
    )
