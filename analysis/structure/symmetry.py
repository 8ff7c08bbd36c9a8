"""The dominant symmetry of a run and the anisotropy of its bonds, from a sample of frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from quasi2d.analysis.geometry.voronoi import Tessellation
from quasi2d.analysis.structure.crystallites import find_crystallites
from quasi2d.analysis.structure.order import bond_order

HEXAGONAL_RATIO = 1.2
# Crystallites of this size that hold this fraction of the particles decide the symmetry. The means
# of |Q| would be dominated by the liquid around them.
MIN_CRYSTALLITE_SIZE, MIN_CRYSTALLITE_FRACTION = 50, 0.02
# In spacings: the first neighbor shell, without the diagonals of a square lattice.
MAX_SHORT_BOND_LENGTH = 1.4
MAX_ANISOTROPY = 1.1
# With fewer bonds, sampling noise can exceed `MAX_ANISOTROPY`.
MIN_BOND_COUNT = 500


@dataclass(frozen=True, slots=True)
class SymmetryEstimate:
    """Means over the particles with a defined order in some frames; NaN if there are none.

    Attributes
    ----------
    mean_q4, mean_q6
        ⟨|Q4|⟩ and ⟨|Q6|⟩ under the weighted rule.
    anisotropy
        √(⟨Δx²⟩ / ⟨Δy²⟩) over the bonds shorter than 1.4 spacings.
    short_bond_count
        The number of those bonds.
    spacing
        The median of the frames' spacings, in the unit of the positions.
    square_fraction, hexagonal_fraction
        The fractions in crystallites of at least 50 particles.
    """

    mean_q4: float
    mean_q6: float
    anisotropy: float
    short_bond_count: int
    spacing: float
    square_fraction: float = 0.0
    hexagonal_fraction: float = 0.0

    @property
    def symmetry(self) -> int:
        """That of the larger fraction if it is over 2%, or else 6 if ⟨|Q6|⟩ > 1.2 ⟨|Q4|⟩, or 4."""
        if max(self.square_fraction, self.hexagonal_fraction) > MIN_CRYSTALLITE_FRACTION:
            return 6 if self.hexagonal_fraction > self.square_fraction else 4
        return 6 if self.mean_q6 > HEXAGONAL_RATIO * self.mean_q4 else 4

    @property
    def is_anisotropic(self) -> bool:
        """Whether the scales of x and y appear to differ by more than 10%."""
        exceeds_limit = self.anisotropy > MAX_ANISOTROPY or self.anisotropy < 1 / MAX_ANISOTROPY
        return exceeds_limit and self.short_bond_count >= MIN_BOND_COUNT


def survey(tessellations: Iterable[Tessellation]) -> SymmetryEstimate:
    """Estimate the symmetry and the anisotropy of some frames, pooled over their particles.

    Parameters
    ----------
    tessellations
        One per frame. They are consumed one at a time.

    Returns
    -------
    SymmetryEstimate
        The means, which are NaN if no particle has a defined order.
    """
    order_sums, squared_bond_sums, solid_counts = np.zeros((3, 2))
    particle_count, short_bond_count, spacings = 0, 0, []
    for tessellation in tessellations:
        if defined_count := len(tessellation) - tessellation.undefined_count:
            order_sums += [defined_count * bond_order(tessellation, k).mean for k in (4, 6)]
            squared_bonds = (tessellation.bonds / tessellation.spacing) ** 2
            is_short = squared_bonds[:, 0] + squared_bonds[:, 1] < MAX_SHORT_BOND_LENGTH**2
            squared_bond_sums += is_short @ squared_bonds
            particle_count += defined_count
            short_bond_count += int(np.count_nonzero(is_short))
            crystallites = find_crystallites(tessellation)
            sizes = crystallites.sizes * (crystallites.sizes >= MIN_CRYSTALLITE_SIZE)
            solid_counts += [sizes[crystallites.symmetries == k].sum() for k in (4, 6)]
            spacings.append(tessellation.spacing)
    if not particle_count:
        return SymmetryEstimate(math.nan, math.nan, math.nan, 0, math.nan)
    mean_q4, mean_q6 = (order_sums / particle_count).tolist()
    sum_x, sum_y = squared_bond_sums
    anisotropy = math.sqrt(sum_x / sum_y) if sum_x and sum_y else math.nan
    spacing = float(np.median(spacings))
    fractions = np.minimum(solid_counts / particle_count, 1).tolist()
    return SymmetryEstimate(mean_q4, mean_q6, anisotropy, short_bond_count, spacing, *fractions)
