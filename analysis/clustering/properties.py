"""The position, shape, orientation and contacts of each cluster."""

from dataclasses import dataclass, fields

import numpy as np

from quasi2d.analysis.clustering.clusters import Clusters, ParticleGroups
from quasi2d.analysis.clustering.contacts import cluster_contacts
from quasi2d.analysis.geometry.positions import as_complex, as_pairs
from quasi2d.analysis.geometry.torus import compute_min_period
from quasi2d.analysis.geometry.voronoi import MAX_LINK_LENGTH
from quasi2d.analysis.kernels.mesh.cluster_sums import (
    ClusterMembers,
    ClusterSums,
    mark_boundary_clusters,
    sum_members,
)
from quasi2d.analysis.kernels.mesh.rows import Periods
from quasi2d.analysis.settings import ContactRule
from quasi2d.analysis.structure.crystallites import Crystallites
from quasi2d.analysis.structure.order import compute_lattice_angle
from quasi2d.core.arrays import AnyArray, Bools, Complexes, Floats, Ints, Ints32
from quasi2d.core.box import Box


@dataclass(frozen=True, slots=True, eq=False)
class ClusterProperties:
    """Arrays with one entry per cluster, and the edges of the cluster network.

    Lengths are in the unit of the positions. The field names are columns of the cluster table.

    Attributes
    ----------
    size
        The particle count.
    x, y
        The center of mass, computed across periodic boundaries and wrapped into the box.
    area
        The total area of the members' Voronoi cells.
    gyration_radius
        The root mean square distance of the members from the center of mass.
    orientation
        arg(ΣQ)/k in degrees, in [0, 360/k).
    coherence
        |ΣQ| / Σ|Q|: near 1 for a single crystallite, and low for a region of liquid.
    touches_rim
        Whether a neighbor has no defined order, so that the cluster may be truncated.
    degree
        The number of clusters in contact with this one.
    contacts
        The pairs of clusters in contact, shape (e, 2).
    """

    size: Ints
    x: Floats
    y: Floats
    area: Floats
    gyration_radius: Floats
    orientation: Floats
    coherence: Floats
    touches_rim: Bools
    degree: Ints
    contacts: Ints32

    def to_columns(self) -> dict[str, AnyArray]:
        """Return the per-cluster arrays by field name."""
        names = (field.name for field in fields(self) if field.name != "contacts")
        return {name: getattr(self, name) for name in names}


def measure_clusters(clusters: Clusters, contact: ContactRule = "shared") -> ClusterProperties:
    """Compute the properties of every cluster of a frame.

    Parameters
    ----------
    clusters
        The clusters of one frame.
    contact
        The contact rule of `degree` and `contacts`, as in `cluster_contacts`.

    Returns
    -------
    ClusterProperties
        One entry per cluster. `area`, `orientation` and `coherence` are estimated from the members
        with a defined cell, and `area` and `coherence` are NaN if there is none.

    Raises
    ------
    InputError
        If `contact` is unknown.
    """
    order, contacts = clusters.network.order, cluster_contacts(clusters, contact)
    return ClusterProperties(
        **_measure_groups(clusters, order.values, order.magnitude, order.symmetry),
        degree=np.bincount(contacts.ravel(), minlength=len(clusters)),
        contacts=contacts,
    )


def measure_crystallites(crystallites: Crystallites) -> dict[str, AnyArray]:
    """Compute the properties of every crystallite of a frame.

    Parameters
    ----------
    crystallites
        The crystallites of one frame.

    Returns
    -------
    dict
        Arrays of shape (c,) by column name: `symmetry`, and the fields of `ClusterProperties`
        except `degree` and `contacts`.
    """
    order, symmetries = crystallites.order, crystallites.symmetries
    properties = _measure_groups(crystallites, order, crystallites.magnitude, symmetries)
    return {"symmetry": symmetries, **properties}


def _measure_groups(
    clusters: ParticleGroups,
    order: Complexes,
    magnitude: Floats,
    symmetry: int | Ints32,
) -> dict[str, AnyArray]:
    """Return the properties that clusters and crystallites have in common, by field name."""
    cells, box = clusters.tessellation, clusters.tessellation.torus.box
    members = ClusterMembers(
        clusters.labels, as_complex(cells.positions), cells.areas, order, magnitude
    )
    origins = members.position[clusters.representatives]
    sums = _compute_sums(members, origins, box)
    # Minimum images split a cluster that extends half a period from its origin.
    margin = MAX_LINK_LENGTH * cells.spacing / compute_min_period(box)
    is_wide = sums.max_fractional_offset > 0.5 - margin
    if is_wide.any():  # Measured from their centroids, most are no longer wide.
        origins += is_wide * sums.offset / clusters.sizes
        sums = _compute_sums(members, origins, box)
        is_wide = sums.max_fractional_offset > 0.5 - margin
    if is_wide.any():
        for cluster in np.flatnonzero(is_wide):
            positions = cells.positions.compress(clusters.labels == cluster, axis=0)
            origins[cluster] = _choose_unwrapping_origin(positions, box)
        sums = _compute_sums(members, origins, box)
    mean_offset = sums.offset / clusters.sizes
    x, y = box.wrap(as_pairs(origins + mean_offset)).T
    variance = sums.squared_offset / clusters.sizes - np.abs(mean_offset) ** 2
    has_cells = sums.cell_count > 0
    touches_rim = np.zeros(len(clusters), np.bool_)
    if cells.undefined_count and len(clusters) and len(cells.ridge_lengths):
        mark_boundary_clusters(
            cells.mesh,
            cells.ridge_lengths,
            cells.outgoing_half_edges,
            clusters.labels,
            cells.is_defined,
            touches_rim,
        )
    return {
        "size": clusters.sizes,
        "x": x,
        "y": y,
        "area": sums.area * (clusters.sizes / np.where(has_cells, sums.cell_count, np.nan)),
        "gyration_radius": np.sqrt(variance),
        "orientation": compute_lattice_angle(sums.order, symmetry),
        "coherence": np.minimum(
            np.abs(sums.order) / np.where(sums.magnitude, sums.magnitude, np.nan), 1.0
        ),
        "touches_rim": touches_rim,
    }


def _compute_sums(members: ClusterMembers, origins: Complexes, box: Box) -> ClusterSums:
    """Return the sums over each cluster's members, with offsets measured from `origins`."""
    offset, order_sum = np.zeros((2, len(origins)), np.complex128)
    squared_offset, max_fractional_offset, area, magnitude, cell_count = np.zeros((5, len(origins)))
    sums = ClusterSums(
        offset, squared_offset, max_fractional_offset, area, order_sum, magnitude, cell_count
    )
    periods = Periods(float(box.lx), float(box.ly), float(box.tilt))
    sum_members(members, origins, periods, (bool(box.periodic[0]), bool(box.periodic[1])), sums)
    return sums


def _choose_unwrapping_origin(positions: Floats, box: Box) -> complex:
    """Return the point half a period from the widest gap in `positions` on each periodic axis."""
    fractional = box.to_wrapped_fractional(positions)
    origin = fractional[0].copy()
    for axis in np.flatnonzero(box.periodic):
        coordinates = np.sort(fractional[:, axis])
        gaps = np.diff(coordinates, append=coordinates[0] + 1)
        widest = gaps.argmax()
        origin[axis] = coordinates[widest] + gaps[widest] / 2 - 0.5
    return complex(*(origin @ box.vectors + box.origin))
