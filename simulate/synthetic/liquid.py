"""The liquid around the crystallites, by random sequential adsorption of hard discs."""

import math

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.box import wrap_centered
from quasi2d.simulate.synthetic.kernels.adsorption import (
    create_empty_grid,
    filter_overlapping_trials,
)

# Trial discs with a total area of TRIAL_COVERAGE boxes adsorb to PACKING_FRACTION.
TRIAL_COVERAGE = 4.0
PACKING_FRACTION = 0.434


def fill_with_liquid(
    sites: Floats, side: float, density: float, rng: np.random.Generator
) -> Floats:
    """Return liquid positions that overlap none of `sites`, in a box centered on the origin."""
    disc_area = PACKING_FRACTION / density
    diameter = math.sqrt(4 * disc_area / math.pi)
    # Round-off must not put a point on the upper boundary, which is outside the last cell.
    max_coordinate = side * (1 - 1e-12)
    trials = rng.random((round(TRIAL_COVERAGE * side**2 / disc_area), 2))
    trials *= max_coordinate
    obstacles = np.minimum(wrap_centered(sites, side) + side / 2, max_coordinate)
    grid = create_empty_grid(side, diameter)
    accepted_count = filter_overlapping_trials(
        trials.view(complex).ravel(), obstacles.view(complex).ravel(), grid, float(side), diameter
    )
    return trials[:accepted_count] - side / 2
