"""Core particles: those whose bond order agrees with their neighbors' in magnitude and phase."""

from typing import NamedTuple

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import (
    HalfEdgeMesh,
    Indices,
    compute_dot,
    compute_product,
    compute_squared_norm,
    scale_vector,
)
from quasi2d.core.arrays import Bools, Complexes, Floats, Ints32
from quasi2d.runtime.jit import compile_inline, compile_kernel

MIN_COHERENCE = 0.4
MAX_DEGREE = 8


class CoreGraph(NamedTuple):
    """The core particles and their coherent bonds. Arrays have one row per particle.

    Attributes
    ----------
    symmetry
        4 or 6 for a core particle, otherwise 0.
    order
        Q of that symmetry.
    degree, neighbors
        The number of bonded core particles, and their indices, shape (n, `MAX_DEGREE`).
    """

    symmetry: Ints32
    order: Complexes
    degree: Ints32
    neighbors: Indices


@compile_kernel
def compute_both_orders(
    mesh: HalfEdgeMesh, ridge_lengths: Floats, is_defined: Bools, orders: Complexes
) -> None:
    """Write the edge-weighted Q4 and Q6 to the zeroed `orders`, shape (n, 2); 0 if undefined."""
    perimeters = np.zeros(len(orders))
    for edge in range(len(ridge_lengths)):
        bond, weight = mesh.bond[edge], ridge_lengths[edge]
        twofold = scale_vector(compute_product(bond, bond), 1 / compute_squared_norm(bond))
        fourfold = scale_vector(compute_product(twofold, twofold), weight)
        sixfold = compute_product(fourfold, twofold)
        for particle in (mesh.tail[2 * edge], mesh.tail[2 * edge + 1]):
            orders[particle, 0] += fourfold
            orders[particle, 1] += sixfold
            perimeters[particle] += weight
    for index in range(len(orders)):
        factor = 1 / perimeters[index] if is_defined[index] else 0.0
        orders[index, 0] = scale_vector(orders[index, 0], factor)
        orders[index, 1] = scale_vector(orders[index, 1], factor)


@compile_kernel
def build_core_graph(
    mesh: HalfEdgeMesh,
    ridge_lengths: Floats,
    is_defined: Bools,
    orders: Complexes,
    graph: CoreGraph,
) -> None:
    """Fill `graph`.

    A bond's coherence is Re(Qn Qm*). A core particle's edge-weighted mean over its defined
    neighbors exceeds `MIN_COHERENCE` and the mean for the other symmetry.
    """
    sums = np.zeros((len(orders), 3))
    for edge in range(len(ridge_lengths)):
        tail, head = mesh.tail[2 * edge], mesh.tail[2 * edge + 1]
        weight = ridge_lengths[edge] * (is_defined[tail] & is_defined[head])
        square = weight * compute_dot(orders[tail, 0], orders[head, 0])
        hexagonal = weight * compute_dot(orders[tail, 1], orders[head, 1])
        for particle in (tail, head):
            sums[particle, 0] += square
            sums[particle, 1] += hexagonal
            sums[particle, 2] += weight
    for index in range(len(orders)):
        column = int(sums[index, 1] > sums[index, 0])
        is_core = sums[index, column] > MIN_COHERENCE * sums[index, 2]
        graph.symmetry[index] = is_core * (4 + 2 * column)
        graph.order[index], graph.degree[index] = orders[index, column], 0
    for edge in range(len(ridge_lengths)):
        tail, head = mesh.tail[2 * edge], mesh.tail[2 * edge + 1]
        if (graph.symmetry[tail] != 0) & (graph.symmetry[tail] == graph.symmetry[head]):
            add_coherent_bond(graph, tail, head, ridge_lengths[edge])


@compile_inline
def add_coherent_bond(graph: CoreGraph, first: int, second: int, ridge_length: float) -> None:
    """Bond two particles of equal symmetry if they are neighbors with coherent order."""
    is_coherent = compute_dot(graph.order[first], graph.order[second]) > MIN_COHERENCE
    has_capacity = max(graph.degree[first], graph.degree[second]) < MAX_DEGREE
    if is_coherent & has_capacity & (ridge_length > 0) & (first != second):
        graph.neighbors[first, np.uint32(graph.degree[first])] = second
        graph.neighbors[second, np.uint32(graph.degree[second])] = first
        graph.degree[first] += 1
        graph.degree[second] += 1
