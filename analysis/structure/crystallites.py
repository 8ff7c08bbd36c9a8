"""Crystallites: connected regions of one lattice symmetry and a continuous orientation."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.geometry.positions import as_complex
from quasi2d.analysis.geometry.voronoi import Tessellation, tessellate
from quasi2d.analysis.kernels.crystal.boundary import select_boundary_cells
from quasi2d.analysis.kernels.crystal.cores import compute_both_orders
from quasi2d.analysis.kernels.crystal.sums import measure_coordination, sum_phases
from quasi2d.analysis.settings import DEFAULT_MISORIENTATION, validate_misorientation
from quasi2d.analysis.structure.grains import label_grains
from quasi2d.core.arrays import Bools, Complexes, Floats, Ints, Ints32
from quasi2d.core.box import Box
from quasi2d.core.frames import Frame
from quasi2d.core.validators import raise_invalid_value


@dataclass(frozen=True, slots=True, eq=False)
class Crystallites:
    """The c crystallites of a frame of n particles, numbered by decreasing size.

    Attributes
    ----------
    tessellation
        The Voronoi cells of the frame.
    labels
        The crystallite of each particle, shape (n,); −1 for none.
    sizes
        The particle count of each crystallite, shape (c,).
    symmetries
        4 for a square crystallite and 6 for a hexagonal one, shape (c,).
    representatives
        The index of one member of each crystallite, shape (c,).
    order, magnitude
        Each member's edge-weighted Q and |Q|, of its crystallite's symmetry, shape (n,); else 0.
    coordination
        The number of Voronoi neighbors, shape (n,); 0 where the cell is undefined. In a square or
        honeycomb crystallite only the first shell counts, because noise adds diagonal neighbors.
    is_defect
        Whether a defined cell's coordination differs from 4 in a square crystallite, from 3 in a
        honeycomb, and from 6 elsewhere, shape (n,).
    is_boundary
        Whether a particle is a duplicate, or has an undefined cell that leaves the bounding box of
        the positions on an open axis, shape (n,). The fractions exclude these particles.
    square_fraction, hexagonal_fraction
        The fractions of the particles in crystallites of each symmetry; NaN without particles.
    defect_fraction
        The fraction of the defined cells that are defects.
    crystal_density, liquid_density
        Particles per unit area, over the defined cells in crystallites and in none; NaN if empty.
    """

    tessellation: Tessellation
    labels: Ints32
    sizes: Ints
    symmetries: Ints32
    representatives: Ints
    order: Complexes
    magnitude: Floats
    coordination: Ints32
    is_defect: Bools
    is_boundary: Bools
    square_fraction: float
    hexagonal_fraction: float
    defect_fraction: float
    crystal_density: float
    liquid_density: float

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def particle_symmetries(self) -> Ints32:
        """The symmetry of each particle's crystallite, shape (n,): 4, 6, or 0 for none."""
        return np.append(self.symmetries, np.int32(0))[self.labels]

    @property
    def solid_fraction(self) -> float:
        """The sum of `square_fraction` and `hexagonal_fraction`."""
        return self.square_fraction + self.hexagonal_fraction

    @property
    def largest(self) -> int:
        """The size of the largest crystallite; 0 if there is none."""
        return int(self.sizes[0]) if len(self) else 0


def find_crystallites(
    source: Frame | Tessellation | ArrayLike,
    box: Box | None = None,
    *,
    misorientation: float = DEFAULT_MISORIENTATION,
) -> Crystallites:
    """Find the square and hexagonal crystallites of one frame, split into grains.

    For k = 4 and 6, a bond's coherence is Re(Qn Qm*), with the edge-weighted Q. A particle whose
    mean coherence exceeds 0.4 is a core particle of the better symmetry. Connected core particles
    form a crystallite, which also takes the particles on the adjacent sites of its lattice.

    Parameters
    ----------
    source
        A frame, its tessellation, or positions of shape (n, 2) in any unit.
    box
        The periodic box of an array of positions, or None for the open plane.
    misorientation
        The smallest jump of the lattice angle that separates two grains, in degrees.

    Returns
    -------
    Crystallites
        The crystallites. Each has at least 12 particles.

    Raises
    ------
    InputError
        If the positions, `box` or `misorientation` are invalid.
    """
    validate_misorientation(misorientation)
    if box is not None and isinstance(source, Frame | Tessellation):
        raise_invalid_value("box", box, "None when `source` has its own box")
    if isinstance(source, Frame):
        source = tessellate(source.positions, source.box)
    cells = source if isinstance(source, Tessellation) else tessellate(source, box)
    count, mesh, ridges = len(cells), cells.mesh, cells.ridge_lengths
    orders = np.zeros((count, 2), np.complex128)
    compute_both_orders(mesh, ridges, cells.is_defined, orders)
    grains = label_grains(cells, orders, misorientation)
    labels, symmetries = grains.labels, grains.symmetries

    coordination, is_defect = np.zeros(count, np.int32), np.zeros(count, np.bool_)
    lattice_sizes = grains.constants, grains.cell_areas * cells.torus.scale * cells.torus.scale
    measure_coordination(
        mesh, ridges, cells.is_defined, labels, symmetries, *lattice_sizes, coordination, is_defect
    )
    is_boundary = _find_boundary(cells)
    order, magnitude, sums = np.empty(count, np.complex128), np.empty(count), np.zeros((3, 3))
    sum_phases(labels, symmetries, orders, cells.areas, is_boundary, order, magnitude, sums)
    counts, cell_counts, areas = sums.T.tolist()
    return Crystallites(
        tessellation=cells,
        labels=labels,
        sizes=grains.sizes,
        symmetries=symmetries,
        representatives=grains.representatives,
        order=order,
        magnitude=magnitude,
        coordination=coordination,
        is_defect=is_defect,
        is_boundary=is_boundary,
        square_fraction=counts[1] / (sum(counts) or math.nan),
        hexagonal_fraction=counts[2] / (sum(counts) or math.nan),
        defect_fraction=int(np.count_nonzero(is_defect)) / (sum(cell_counts) or math.nan),
        crystal_density=sum(cell_counts[1:]) / (sum(areas[1:]) or math.nan),
        liquid_density=cell_counts[0] / (areas[0] or math.nan),
    )


def _find_boundary(cells: Tessellation) -> Bools:
    """Return `Crystallites.is_boundary`. Other undefined cells are those of a gas."""
    is_boundary = ~cells.is_defined
    if len(cells.ridge_lengths) and is_boundary.any():
        is_periodic_x, is_periodic_y = map(bool, cells.torus.box.periodic)
        select_boundary_cells(
            cells.mesh,
            cells.outgoing_half_edges,
            as_complex(cells.positions),
            cells.torus.scale,
            (is_periodic_x, is_periodic_y),
            is_boundary,
        )
    return is_boundary
