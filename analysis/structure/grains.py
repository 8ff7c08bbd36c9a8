"""The rule that labels grains: core particles, regions, growth on the lattice, and merging."""

import math
from dataclasses import dataclass

import numpy as np

from quasi2d.analysis.geometry.voronoi import Tessellation
from quasi2d.analysis.kernels.crystal.cores import MAX_DEGREE, CoreGraph, build_core_graph
from quasi2d.analysis.kernels.crystal.growth import extend_regions
from quasi2d.analysis.kernels.crystal.lattices import MIN_LARGE_CORE_COUNT, Lattices, fit_lattices
from quasi2d.analysis.kernels.crystal.merging import merge_regions
from quasi2d.analysis.kernels.crystal.regions import NO_LABEL, grow_regions
from quasi2d.analysis.kernels.crystal.selection import renumber_labels, select_particles
from quasi2d.analysis.kernels.crystal.sums import GrainSums, sum_grains
from quasi2d.core.arrays import Complexes, Floats, Ints, Ints32

# A particle joins a lattice within this many standard deviations of a site.
MAX_DEVIATION = 2.6
# A grain with few core particles needs size × alignment⁴ of at least this. A dense liquid has
# ordered patches of up to 35 particles, but their bonds are less aligned than a crystallite's.
MIN_EFFECTIVE_SIZE = 12.0


@dataclass(frozen=True, slots=True, eq=False)
class Grains:
    """Fields of `Crystallites`, the cores' mean `cell_areas`, and `constants` in grid steps."""

    labels: Ints32
    sizes: Ints
    symmetries: Ints32
    cell_areas: Floats
    representatives: Ints
    constants: Floats


def label_grains(cells: Tessellation, orders: Complexes, misorientation: float) -> Grains:
    """Return the grains by decreasing size, given Q4 and Q6 in `orders`, shape (n, 2)."""
    count, mesh, ridges = len(cells), cells.mesh, cells.ridge_lengths
    symmetry, degree = np.empty((2, count), np.int32)
    neighbors = np.empty((count, MAX_DEGREE), np.uint32)
    graph = CoreGraph(symmetry, np.empty(count, np.complex128), degree, neighbors)
    build_core_graph(mesh, ridges, cells.is_defined, orders, graph)

    # This order depends on the positions of the particles, and not on their indices.
    scan_order = cells.triangulation.rows.particle
    selected = np.empty(len(scan_order), np.uint32)  # each selection replaces the previous one
    cores = selected[: select_particles(scan_order, degree, 1, selected)]
    labels, min_angle = np.full(count, NO_LABEL, np.int32), math.radians(misorientation)
    region_count = grow_regions(graph, cores, min_angle, labels) if len(cores) else 0
    integers, floats = np.zeros((3, region_count), np.int64), np.zeros((4, region_count))
    core_counts, symmetries = np.zeros((2, region_count), np.int32)
    if not region_count:
        return Grains(labels, integers[0], symmetries, floats[0], integers[1], floats[1])

    is_core = labels >= 0
    if region_count > 1:
        cores = selected[: select_particles(cores, labels, 0, selected)]
        merge_regions(graph, cores, min_angle, region_count, labels)
    order_sums = np.zeros(region_count, np.complex128)
    lattices = Lattices(core_counts, symmetries, order_sums, floats[0], floats[1])
    fit_lattices(mesh, ridges, graph, labels, lattices)
    outgoing = cells.outgoing_half_edges
    extend_regions(mesh, ridges, outgoing, graph, lattices, labels, MAX_DEVIATION)
    members = selected[: select_particles(scan_order, labels, 0, selected)]
    if region_count > 1:
        merge_regions(graph, members, min_angle, region_count, labels)

    sums = GrainSums(integers[0], integers[1], integers[2], floats[2], floats[3])
    sum_grains(mesh, outgoing, members, labels, is_core, cells.areas, lattices, sums)
    is_aligned = sums.size * sums.alignment**4 >= MIN_EFFECTIVE_SIZE
    kept = (is_aligned | (sums.core_count >= MIN_LARGE_CORE_COUNT)).nonzero()[0]
    kept = kept[(-sums.size[kept]).argsort(kind="stable")]
    ranks = np.full(region_count, NO_LABEL, np.int32)
    ranks[kept] = np.arange(len(kept))
    renumber_labels(members, ranks, labels)
    return Grains(
        labels,
        sums.size[kept],
        symmetries[kept],
        sums.cell_area[kept],
        sums.representative[kept],
        lattices.constant[kept],
    )
