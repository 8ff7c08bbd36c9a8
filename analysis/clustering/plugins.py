"""A user's own order parameter, null model or cluster finder, with validated results."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.clustering.clusters import Clusters, build_clusters, find_clusters
from quasi2d.analysis.clustering.network import Network, build_network
from quasi2d.analysis.clustering.null_models import NullExpectation, WeightedLinks
from quasi2d.analysis.geometry.voronoi import Tessellation, tessellate
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.order import BondOrder, bond_order
from quasi2d.analysis.structure.symmetry import survey
from quasi2d.core.arrays import AnyArray, Bools
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame
from quasi2d.core.validators import raise_invalid_value

# Allows for single precision.
MAX_MAGNITUDE = 1 + 1e-6

type OrderParameter = Callable[[Tessellation], BondOrder | ArrayLike]
"""Returns Q per particle, complex or real, with |Q| in [0, 1]. `bond_order` is one."""

type NullModelPlugin = Callable[[WeightedLinks], NullExpectation | ArrayLike]
"""Returns the expected weight of every link, or of each. So do those in `NULL_MODELS`."""

type ClusterFinder = Callable[[Network], Clusters | ArrayLike]
"""Returns an integer label per particle, negative for none. `find_clusters` is one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plugins:
    """Functions that replace steps of the clustering. None selects the built-in step.

    Parameters
    ----------
    order_parameter
        Takes a `Tessellation` and returns Q, shape (n,): complex, or real and non-negative, with
        |Q| ≤ 1. Values at undefined cells are ignored.
    null_model
        Takes `WeightedLinks` and returns the expected weight P of a link: a number, an array of
        shape (m,), or a `NullExpectation`.
    cluster_finder
        Takes a `Network` and returns integer labels, shape (n,). A particle whose label is negative
        or unique is in no cluster.

    Raises
    ------
    InputError
        If a value is not callable, or both `null_model` and `cluster_finder` are given.
    """

    order_parameter: OrderParameter | None = None
    null_model: NullModelPlugin | None = None
    cluster_finder: ClusterFinder | None = None

    def __post_init__(self) -> None:
        for name in self.names:
            if not callable(getattr(self, name)):
                raise_invalid_value(name, getattr(self, name), "a function or None")
        if self.null_model is not None and self.cluster_finder is not None:
            raise InputError(
                "null_model has no effect with `cluster_finder`, which replaces the modularity "
                "optimization. Pass only one of them.",
                "null_model",
            )

    @property
    def names(self) -> dict[str, str]:
        """The name of each given function, by parameter."""
        functions = {field.name: getattr(self, field.name) for field in fields(self)}
        return {key: _format_name(value) for key, value in functions.items() if value is not None}

    def cluster_frame(self, frame: Frame, settings: AnalysisSettings) -> Clusters:
        """Return the clusters of `frame`, as `cluster_frame` does with the built-in steps."""
        cells = tessellate(frame.positions, frame.box)
        network = build_network(cells, self.compute_order(cells, settings), settings)
        return self.find_clusters(network, settings)

    def compute_order(self, cells: Tessellation, settings: AnalysisSettings) -> BondOrder:
        """Return the order of each particle. A `symmetry` of None is estimated from `cells`."""
        symmetry = settings.symmetry or survey([cells]).symmetry
        if self.order_parameter is None or cells.undefined_count == len(cells):
            return bond_order(cells, symmetry, settings.neighbors)
        result, neighbors = self.order_parameter(cells), settings.neighbors
        if isinstance(result, BondOrder):
            symmetry, neighbors, result = result.symmetry, result.neighbors, result.values
        values = _validate_result("order_parameter", result, len(cells), "biufc", cells.is_defined)
        values = np.where(cells.is_defined, values, np.nan)
        magnitude = np.abs(values).astype(float)
        is_negative = np.isrealobj(values) and bool((values < 0).any())
        if is_negative or (magnitude > MAX_MAGNITUDE).any():
            extreme = np.nanmin(values) if is_negative else np.nanmax(magnitude)
            raise InputError(
                f"order_parameter must return magnitudes in [0, 1], got {extreme:g}. Rescale it.",
                "order_parameter",
            )
        mean = float(np.nanmean(magnitude))
        return BondOrder(values.astype(complex), magnitude, mean, symmetry, neighbors)

    def find_clusters(self, network: Network, settings: AnalysisSettings) -> Clusters:
        """Return the clusters of `network`. A frame without a defined order has none."""
        if self.cluster_finder is None or math.isnan(network.ordered_fraction):
            null_model = None if self.null_model is None else self._compute_null
            return find_clusters(network, settings, null_model)
        result = self.cluster_finder(network)
        if isinstance(result, Clusters) and result.network is network:
            return result
        # `Clusters` of another network, `Crystallites` and `Communities` all have labels.
        labels = getattr(result, "labels", result)
        labels = _validate_result("cluster_finder", labels, len(network.tessellation), "iuf")
        if labels.dtype.kind == "f" and (fractional := labels[labels % 1 != 0]).size:
            raise InputError(
                f"cluster_finder must return integer labels, got {fractional[0]:g}.",
                "cluster_finder",
            )
        return build_clusters(network, labels.astype(np.int64))

    def _compute_null(self, network: WeightedLinks) -> NullExpectation:
        """Return the validated result of `null_model`."""
        assert self.null_model is not None
        result = self.null_model(network)
        weight: ArrayLike
        if isinstance(result, NullExpectation):
            weight, coefficient, strength = (
                result.link_weight,
                result.pair_coefficient,
                result.strength,
            )
        else:
            weight, coefficient, strength = result, 0.0, None
        link_count = len(network.links)
        is_scalar = isinstance(weight, Real) or getattr(weight, "ndim", None) == 0
        weights = np.full(link_count, weight) if is_scalar else weight
        weights = _validate_result("null_model", weights, link_count, "iuf").astype(float)
        if strength is not None:
            strength = _validate_result("null_model", strength, len(network.order), "iuf")
            strength = strength.astype(float)
        if not 0 <= coefficient < math.inf or (strength is not None and (strength < 0).any()):
            raise InputError(
                "null_model must return a finite, non-negative pair_coefficient and strength, got "
                f"pair_coefficient={coefficient:g}.",
                "null_model",
            )
        return NullExpectation(weights, float(coefficient), strength)


NO_PLUGINS = Plugins()


def _validate_result(
    parameter: str, result: object, length: int, kinds: str, is_used: Bools | None = None
) -> AnyArray:
    """Return `result` as a finite array of shape (`length`,) with a dtype of one of `kinds`."""
    unit = "link" if parameter == "null_model" else "particle"
    expected = f"{parameter} must return one number per {unit}, shape ({length},)"
    try:
        values = np.asarray(result)
    except ValueError as error:
        raise InputError(f"{expected}, got sequences of unequal length.", parameter) from error
    if values.shape != (length,) or values.dtype.kind not in kinds:
        actual = "None" if result is None else f"{values.dtype} of shape {values.shape}"
        raise InputError(f"{expected}, got {actual}.", parameter)
    is_invalid = ~np.isfinite(values)
    if isinstance(result, np.ma.MaskedArray):  # np.asarray exposes the values under the mask
        is_invalid |= np.ma.getmaskarray(result)
    if is_used is not None:
        is_invalid &= is_used
    if is_invalid.any():
        raise InputError(
            f"{parameter} returned NaN, infinity or a masked value for {is_invalid.sum()} of "
            f"{length} values, first at index {is_invalid.argmax()}; expected finite numbers.",
            parameter,
        )
    return values


def _format_name(function: object) -> str:
    """Return the name of `function`, with the scalar keywords that a `partial` binds."""
    if not isinstance(function, partial):
        return getattr(function, "__name__", type(function).__name__)
    keywords = (
        f"{key}={value!r}" for key, value in function.keywords.items() if np.isscalar(value)
    )
    return f"{_format_name(function.func)}({', '.join(keywords)})"
