"""The null models P of the modularity, and the matrix W − γP of Eq. 3.

To add a null model, write a `NullModelFunction`, register it in `NULL_MODELS`, and add its name to
`NullModel` in `quasi2d.analysis.settings`, which makes it a value of `--null`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from quasi2d.analysis.kernels.louvain.structures import NodeIndices, Objective
from quasi2d.analysis.settings import AnalysisSettings, NullModel
from quasi2d.core.arrays import Bools, Floats, Ints

# Above the rounding error of |Q| at 1e7 spacings from the origin, and below any physical effect.
ORDER_TOLERANCE = 1e-7


@dataclass(frozen=True, slots=True, eq=False)
class WeightedLinks:
    """The input of a null model.

    Attributes
    ----------
    links
        The linked pairs of particles, shape (m, 2), with m ≥ 1.
    weights
        W = |Qn||Qm| of each link, shape (m,).
    order
        |Q| of each particle, shape (n,); NaN where it is undefined.
    ordered_fraction
        β, the ordered fraction of the particles.
    positions
        The coordinates of the particles, shape (n, 2).
    """

    links: NodeIndices
    weights: Floats
    order: Floats
    ordered_fraction: float
    positions: Floats


@dataclass(frozen=True, slots=True, eq=False)
class NullExpectation:
    """The expected weights P = link_weight · A + pair_coefficient · sn·sm, with A the adjacency.

    Attributes
    ----------
    link_weight
        The expected weight of a link: one value, or one per link.
    pair_coefficient
        The non-negative coefficient of the rank-one term, which applies to all pairs.
    strength
        The non-negative sn of each particle, shape (n,); None without a rank-one term.
    """

    link_weight: float | Floats = 0.0
    pair_coefficient: float = 0.0
    strength: Floats | None = None


type NullModelFunction = Callable[[WeightedLinks], NullExpectation]


def compute_entropic_null(network: WeightedLinks) -> NullExpectation:
    """Return P = β⟨|Q|⟩²A / 2."""
    mean_order = float(network.order[~np.isnan(network.order)].mean())
    return NullExpectation(link_weight=network.ordered_fraction * mean_order**2 / 2)


def compute_geographic_null(network: WeightedLinks) -> NullExpectation:
    """Return P = ⟨W⟩A."""
    return NullExpectation(link_weight=float(network.weights.mean()))


def compute_newman_girvan_null(network: WeightedLinks) -> NullExpectation:
    """Return P = sn·sm / Σs, where s is the weighted degree."""
    degrees = np.bincount(network.links.ravel(), network.weights.repeat(2), len(network.order))
    strength = np.asarray(degrees, np.float64)
    return NullExpectation(pair_coefficient=1 / float(strength.sum()), strength=strength)


NULL_MODELS: Mapping[NullModel, NullModelFunction] = {
    "entropic": compute_entropic_null,
    "geographic": compute_geographic_null,
    "newman-girvan": compute_newman_girvan_null,
}


@dataclass(frozen=True, slots=True, eq=False)
class ModularityMatrix:
    """W − γP: `values` on the links, minus penalty · strength[n] · strength[m] on all pairs."""

    links: NodeIndices
    values: Floats
    strength: Floats
    objective: Objective

    def find_linked_particles(self) -> Ints:
        """Return the indices of the particles that have at least one link."""
        return np.flatnonzero(np.bincount(self.links.ravel()) > 0)

    def is_internal(self, labels: NodeIndices) -> Bools:
        """Return whether both endpoints of each link are in the same community."""
        endpoint_labels = labels.take(self.links)
        return np.equal(endpoint_labels[:, 0], endpoint_labels[:, 1])

    def compute_quality(self, labels: NodeIndices) -> float:
        """Return half of the sum in Eq. 3, which counts each pair twice."""
        strength = np.bincount(labels, self.strength)
        pair_term = self.objective.penalty * float(strength @ strength) / 2
        return float(self.values @ self.is_internal(labels)) - pair_term


def build_modularity_matrix(
    network: WeightedLinks, settings: AnalysisSettings, null_model: NullModelFunction | None = None
) -> ModularityMatrix:
    """Return W − γP for `null_model` or else `settings.null`, with γ = `settings.resolution`."""
    null = (null_model or NULL_MODELS[settings.null])(network)
    resolution = float(settings.resolution)
    return ModularityMatrix(
        links=network.links,
        values=network.weights - resolution * null.link_weight,
        strength=np.zeros(len(network.order)) if null.strength is None else null.strength,
        objective=Objective(
            penalty=resolution * null.pair_coefficient,
            tolerance=ORDER_TOLERANCE * float(network.weights.mean()),
        ),
    )
