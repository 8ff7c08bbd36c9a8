"""Communities that maximize the modularity of Eq. 3."""

import math
from dataclasses import dataclass

import numpy as np

from quasi2d.analysis.clustering.backends import (
    find_components,
    optimize_with_kernels,
    optimize_with_python_louvain,
)
from quasi2d.analysis.clustering.network import DEFAULT_SETTINGS
from quasi2d.analysis.clustering.null_models import (
    ORDER_TOLERANCE,
    ModularityMatrix,
    NullModelFunction,
    WeightedLinks,
    build_modularity_matrix,
)
from quasi2d.analysis.kernels.louvain.search import compute_link_weights, mark_splittable_components
from quasi2d.analysis.kernels.louvain.structures import NodeIndices
from quasi2d.analysis.kernels.louvain.union_find import renumber_labels
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.core.arrays import Floats, Ints, Ints32
from quasi2d.core.errors import InputError


@dataclass(frozen=True, slots=True, eq=False)
class Communities:
    """A partition of all particles into communities.

    Attributes
    ----------
    labels
        The community of each particle, numbered from 0, shape (n,).
    modularity
        The sum of Eq. 3 divided by the sum of the matrix W. NaN if there are no links.
    agreement
        The fraction of linked particles whose community is identical in two successive restarts.
        NaN after a single restart.
    exact
        Whether the partition is proven optimal, so that no restart was needed.
    """

    labels: Ints32
    modularity: float
    agreement: float
    exact: bool


def find_communities(
    links: Ints32,
    order: Floats,
    ordered_fraction: float,
    positions: Floats,
    settings: AnalysisSettings = DEFAULT_SETTINGS,
    null_model: NullModelFunction | None = None,
) -> Communities:
    """Partition a network into the connected communities that maximize its modularity.

    The objective is Σ (W − γP) over the pairs in the same community (Eq. 3), with W = |Qn||Qm|A.
    A link with W = γP joins its endpoints. The partition does not depend on the order of the
    particles, the unit of length or the origin.

    Parameters
    ----------
    links
        The pairs of particles with A = 1, each listed once, shape (m, 2).
    order
        |Q| of each particle, shape (n,); NaN where it is undefined.
    ordered_fraction
        β, the ordered fraction of the particles.
    positions
        Coordinates, shape (n, 2), in any unit. They only break ties between equal |Q|.
    settings
        Supplies `null`, `resolution`, `restarts`, `seed` and `backend`.
    null_model
        Replaces `settings.null`.

    Returns
    -------
    Communities
        The partition, numbered by first occurrence. A particle without links is its own community.

    Raises
    ------
    InputError
        If a link is a self-loop, or has an endpoint that is out of range or has no defined order.
    """
    endpoints = np.require(links, np.int32, ["C", "W"]).reshape(-1, 2).view(np.uint32)
    order, weights = np.require(order, np.float64, ["C", "W"]), np.empty(len(endpoints))
    particle_count = len(order)
    are_links_valid = compute_link_weights(endpoints, order, weights)
    if not are_links_valid or not math.isfinite(total_weight := float(weights.sum())):
        raise InputError(
            f"links must each join two different particles in [0, {particle_count - 1}] whose "
            "order is finite. Remove the other links."
        )
    if total_weight == 0:
        labels = find_components(particle_count, endpoints, np.ones(len(endpoints), np.bool_))
        return Communities(labels.view(np.int32), math.nan, 1.0, exact=True)
    network = WeightedLinks(endpoints, weights, order, ordered_fraction, positions)
    matrix = build_modularity_matrix(network, settings, null_model)
    is_positive = matrix.values > -matrix.objective.tolerance
    labels = find_components(particle_count, endpoints, is_positive)
    if matrix.objective.penalty == 0 and is_positive.all():
        modularity = float(matrix.values.sum()) / total_weight
        return Communities(labels.view(np.int32), modularity, 1.0, exact=True)

    is_reference = settings.backend == "python-louvain"
    # The reference backend gets the complete network, so that it also checks the pruning.
    nodes = matrix.find_linked_particles() if is_reference else _find_splittable(matrix, labels)
    agreement = 1.0
    if len(nodes):
        nodes = nodes[_compute_canonical_order(order[nodes], positions.take(nodes, axis=0))]
        if is_reference:
            roots, changed_count = optimize_with_python_louvain(matrix, nodes, settings)
        else:
            roots, changed_count = optimize_with_kernels(matrix, nodes, labels, settings)
        labels[nodes] = particle_count + roots
        renumber_labels(labels, np.empty(particle_count + len(nodes), np.uint32))
        agreement = math.nan
        if settings.restarts > 1:
            linked_count = len(matrix.find_linked_particles())
            agreement = 1 - changed_count / (settings.restarts - 1) / linked_count
    modularity = matrix.compute_quality(labels) / total_weight
    return Communities(labels.view(np.int32), modularity, agreement, exact=not len(nodes))


def _find_splittable(matrix: ModularityMatrix, components: NodeIndices) -> Ints:
    """Return the particles of those `components` for which a split may increase the modularity.

    Splitting a component of strength S into k parts cuts at least k − 1 links and saves at most
    (k − 1) · penalty · S² / 4. No split gains if each internal link has at least penalty · S² / 4.
    """
    penalty, tolerance = matrix.objective
    thresholds = np.bincount(components, matrix.strength) ** 2 * (penalty / 4) - tolerance
    is_splittable = np.zeros(len(thresholds), np.bool_)
    mark_splittable_components(matrix.links, matrix.values, components, thresholds, is_splittable)
    return np.flatnonzero(is_splittable.take(components))


def _compute_canonical_order(order: Floats, positions: Floats) -> Ints:
    """Return indices sorted by |Q|, with near ties sorted by distance from the centroid, y, x."""
    permutation = np.argsort(order)
    is_tied = np.diff(order[permutation]) < ORDER_TOLERANCE
    tied_ranks = np.flatnonzero(np.append(False, is_tied) | np.append(is_tied, False))
    if len(tied_ranks):
        tied = permutation[tied_ranks]
        groups = np.cumsum(np.append(True, ~is_tied[tied_ranks[:-1]]))
        x, y = (axis[tied] - axis.mean() for axis in positions.T)
        radius = np.hypot(x, y)
        for key in (radius, y, x):
            ranking = np.lexsort((key, groups))
            is_distinct = np.diff(key[ranking]) > ORDER_TOLERANCE * radius.max()
            is_group_start = np.append(True, is_distinct | (np.diff(groups[ranking]) > 0))
            groups[ranking] = np.cumsum(is_group_start)
        permutation[tied_ranks] = tied[ranking]
    return permutation
