"""The weighted network of ordered neighbors (Eq. 2)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from quasi2d.analysis.geometry.torus import compute_min_period
from quasi2d.analysis.geometry.voronoi import MAX_LINK_LENGTH, Tessellation
from quasi2d.analysis.kernels.mesh.bonds import select_links
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.order import BondOrder
from quasi2d.core.arrays import Bools, Floats, Ints32
from quasi2d.core.errors import InputError

DEFAULT_SETTINGS = AnalysisSettings()
# Without a minimum, a hexagonal crystal has fourfold clusters. The unweighted mean is lower.
MIN_THRESHOLD = frozendict(weighted=0.35, voronoi=0.01, nearest=0.35)
# Without a maximum, half of a single crystal is classified as disordered.
MAX_THRESHOLD = 0.7
# On a perfect lattice every |Q| equals the mean, and the result must not depend on rounding.
THRESHOLD_TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    """The ordered particles of a frame and the links between them.

    Attributes
    ----------
    tessellation
        The Voronoi cells of the frame.
    order
        The bond order Q of each particle.
    threshold
        The minimum |Q| of an ordered particle.
    is_ordered
        Whether each particle is ordered, shape (n,).
    ordered_fraction
        β, the ordered fraction of the particles with a defined Q; NaN if there are none.
    links
        The pairs of ordered neighbors, each listed once, shape (m, 2).
    """

    tessellation: Tessellation
    order: BondOrder
    threshold: float
    is_ordered: Bools
    ordered_fraction: float
    links: Ints32

    @property
    def weights(self) -> Floats:
        """The weight W = |Qn||Qm| of each link, shape (m,)."""
        magnitudes = self.order.magnitude.take(self.links)
        return magnitudes[:, 0] * magnitudes[:, 1]


def compute_order_threshold(mean: float, settings: AnalysisSettings = DEFAULT_SETTINGS) -> float:
    """Return the fixed threshold, or else the clamped `mean` of |Q| times `threshold_factor`."""
    if not isinstance(settings.threshold, str):
        return float(settings.threshold)
    if math.isnan(mean):
        return math.nan
    clamped = min(max(mean, MIN_THRESHOLD[settings.neighbors]), MAX_THRESHOLD)
    return clamped * settings.threshold_factor


def build_network(
    tessellation: Tessellation,
    order: BondOrder,
    settings: AnalysisSettings = DEFAULT_SETTINGS,
    run_mean: float | None = None,
) -> Network:
    """Link the Voronoi neighbors whose |Q| both reach the threshold.

    The weights are W = |Qn||Qm|A (Eq. 2), where A is 1 for a linked pair and 0 otherwise.

    Parameters
    ----------
    tessellation
        The Voronoi cells of the frame.
    order
        The bond order on `tessellation`. Its neighbor rule and symmetry override `settings`.
    settings
        Supplies `threshold`, `threshold_factor` and `grain_angle`.
    run_mean
        ⟨|Q|⟩ over the run. Required if `settings.threshold` is "run".

    Returns
    -------
    Network
        The ordered particles and their links.

    Raises
    ------
    InputError
        If `order` and `tessellation` differ in particle count, or a required `run_mean` is None.
    """
    if len(order.magnitude) != len(tessellation):
        raise InputError(
            f"order has {len(order.magnitude)} particles; expected {len(tessellation)}, "
            "as in tessellation."
        )
    mean = run_mean if settings.threshold == "run" else order.mean
    if mean is None:
        raise InputError("run_mean is required with threshold='run', got None.")
    if settings.neighbors != order.neighbors:
        settings = replace(settings, neighbors=order.neighbors)
    threshold = compute_order_threshold(mean, settings)
    is_ordered = order.magnitude >= threshold - THRESHOLD_TOLERANCE
    defined_count = len(tessellation) - tessellation.undefined_count
    fraction = int(np.count_nonzero(is_ordered)) / defined_count if defined_count else math.nan
    links = _link_neighbors(tessellation, is_ordered)
    if settings.grain_angle is not None:
        links = links[_are_aligned(order, links, settings.grain_angle)]
    return Network(tessellation, order, threshold, is_ordered, fraction, links)


def _link_neighbors(tessellation: Tessellation, is_ordered: Bools) -> Ints32:
    """Return each pair of ordered Voronoi neighbors once."""
    ridge_lengths = tessellation.ridge_lengths
    links = np.empty((len(ridge_lengths), 2), np.int32)
    links = links[: select_links(tessellation.mesh, ridge_lengths, is_ordered, links)].copy()
    if compute_min_period(tessellation.torus.box) <= 2.01 * MAX_LINK_LENGTH * tessellation.spacing:
        # In a box this small, two particles can be neighbors through several periodic images.
        return np.ascontiguousarray(np.unique(np.sort(links), axis=0))
    return links


def _are_aligned(order: BondOrder, links: Ints32, max_degrees: float) -> Bools:
    """Return whether the lattice orientations at each link's ends agree within `max_degrees`."""
    values = order.values.take(links)
    misorientation = np.abs(np.angle(values[:, 0] * values[:, 1].conj(), deg=True)) / order.symmetry
    return misorientation <= max_degrees + THRESHOLD_TOLERANCE
