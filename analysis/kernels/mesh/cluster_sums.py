"""Sums over the members of each cluster, and contacts between clusters. Label −1 is no cluster."""

from typing import NamedTuple

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_squared_norm,
    get_next_outgoing,
    to_signed,
)
from quasi2d.analysis.kernels.mesh.rows import Periods
from quasi2d.core.arrays import Bools, Complexes, Floats, Ints, Ints32
from quasi2d.runtime.jit import compile_inline, compile_kernel


class ClusterMembers(NamedTuple):
    """Arrays with one entry per particle."""

    label: Ints32
    position: Complexes
    area: Floats
    order: Complexes
    magnitude: Floats


class ClusterSums(NamedTuple):
    """Arrays with one entry per cluster. Offsets are minimum images from the cluster's origin.

    Attributes
    ----------
    max_fractional_offset
        The largest offset along a periodic axis, as a fraction of the period.
    cell_count
        The number of members with a defined cell. Only they are in `area`, `order` and `magnitude`.
    """

    offset: Complexes
    squared_offset: Floats
    max_fractional_offset: Floats
    area: Floats
    order: Complexes
    magnitude: Floats
    cell_count: Floats


@compile_kernel
def find_representatives(
    labels: Ints32, sizes: Ints, scan_order: Indices, is_visited: Bools, representatives: Ints
) -> int:
    """List the first member in `scan_order` of each community of size ≥ 2. Return their count."""
    count = 0
    for particle in scan_order:
        community = np.uint32(labels[particle])
        representatives[np.uint32(count)] = particle
        count += (sizes[community] > 1) & (not is_visited[community])
        is_visited[community] = True
    return count


@compile_kernel
def sum_members(
    members: ClusterMembers,
    origins: Complexes,
    periods: Periods,
    is_periodic: tuple[bool, bool],
    sums: ClusterSums,
) -> None:
    """Add each member to the `sums` of its cluster, with offsets measured from `origins`."""
    inverse_lx, inverse_ly = is_periodic[0] / periods.lx, is_periodic[1] / periods.ly
    shear = periods.tilt / periods.ly
    for particle in range(len(members.label)):
        cluster = members.label[particle]
        if cluster < 0:
            continue
        offset = members.position[particle] - origins[cluster]
        fraction_x = (offset.real - shear * offset.imag) * inverse_lx
        fraction_y = offset.imag * inverse_ly
        image_x, image_y = np.rint(fraction_x), np.rint(fraction_y)
        offset -= complex(image_x * periods.lx + image_y * periods.tilt, image_y * periods.ly)
        sums.offset[cluster] += offset
        sums.squared_offset[cluster] += compute_squared_norm(offset)
        sums.max_fractional_offset[cluster] = max(
            sums.max_fractional_offset[cluster],
            abs(fraction_x - image_x),
            abs(fraction_y - image_y),
        )
        if np.isnan(members.area[particle]):
            continue
        sums.cell_count[cluster] += 1
        sums.area[cluster] += members.area[particle]
        sums.order[cluster] += members.order[particle]
        sums.magnitude[cluster] += members.magnitude[particle]


@compile_kernel
def mark_boundary_clusters(
    mesh: HalfEdgeMesh,
    ridge_lengths: Floats,
    outgoing_half_edges: Indices,
    labels: Ints32,
    is_defined: Bools,
    is_marked: Bools,
) -> None:
    """Set `is_marked` for each cluster that has a neighbor with an undefined cell."""
    for particle in range(len(labels)):
        half_edge = to_signed(outgoing_half_edges[particle])
        if is_defined[particle] or mesh.tail[half_edge] != particle:  # the latter: a duplicate
            continue
        while True:
            cluster = labels[mesh.tail[half_edge ^ 1]]
            if cluster >= 0 and ridge_lengths[half_edge >> 1] > 0:
                is_marked[cluster] = True
            half_edge = get_next_outgoing(mesh, half_edge)
            if half_edge == outgoing_half_edges[particle]:
                break


@compile_kernel
def list_contacts(
    mesh: HalfEdgeMesh,
    ridge_lengths: Floats,
    outgoing_half_edges: Indices,
    labels: Ints32,
    contacts: Ints32,
) -> int:
    """List a pair of clusters for each ridge and each unclustered particle between them.

    Return the pair count. If it exceeds `len(contacts)`, the excess pairs were not written.
    """
    # Only particles whose neighborhood has two different labels need a traversal.
    # As an unsigned integer, −1 is never the minimum.
    min_labels, max_labels = np.empty(len(labels), np.uint32), np.empty(len(labels), np.int32)
    for particle in range(len(labels)):
        min_labels[particle], max_labels[particle] = labels[particle], labels[particle]
    for edge in range(len(ridge_lengths)):
        tail, head = mesh.tail[2 * edge], mesh.tail[2 * edge + 1]
        for particle, label in ((tail, labels[head]), (head, labels[tail])):
            min_labels[particle] = min(min_labels[particle], np.uint32(label))
            max_labels[particle] = max(max_labels[particle], label)

    adjacent_labels = np.empty(len(labels), np.int32)
    count = to_signed(0)
    for particle in range(len(labels)):
        if min_labels[particle] >= max_labels[particle]:
            continue
        own_label, adjacent_count = labels[particle], to_signed(0)
        half_edge = to_signed(outgoing_half_edges[particle])
        while True:
            label = labels[mesh.tail[half_edge ^ 1]]
            if label > own_label and ridge_lengths[half_edge >> 1] > 0:
                if own_label >= 0:
                    count = _append_pair(contacts, count, own_label, label)
                elif _is_new(label, adjacent_labels, adjacent_count):
                    for index in range(adjacent_count):
                        count = _append_pair(contacts, count, adjacent_labels[index], label)
                    adjacent_labels[adjacent_count], adjacent_count = label, adjacent_count + 1
            half_edge = get_next_outgoing(mesh, half_edge)
            if half_edge == outgoing_half_edges[particle]:
                break
    return count


@compile_inline
def _is_new(label: int, labels: Ints32, count: int) -> bool:
    """Return whether `label` is absent from `labels[:count]`."""
    is_new = True
    for index in range(count):
        is_new &= labels[index] != label
    return is_new


@compile_inline
def _append_pair(pairs: Ints32, count: int, first: int, second: int) -> int:
    """Write a pair at index `count` if it is within capacity, and return `count + 1`."""
    if count < len(pairs):
        pairs[count, 0], pairs[count, 1] = first, second
    return count + 1
