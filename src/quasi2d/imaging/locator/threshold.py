"""The choice of the threshold from the distribution of scores."""

import numpy as np
from scipy import ndimage

from quasi2d.core.arrays import Floats
from quasi2d.imaging.locator.detector import CONFIDENT_SCORE, MIN_SCORE

BIN_WIDTH = 0.01
BIN_COUNT = 150
BANDWIDTH = 0.025
# A density per bin, as a fraction of the particles, below which a valley counts as empty.
DENSITY_FLOOR = 0.001


def choose_threshold(scores: Floats, default: float, maximum: float) -> float:
    """Return the score of the deepest valley between the false matches and the particles.

    The depth is relative to the highest density at lower scores. If there is no valley, or if it
    is wide and empty, the result tends to `default`. It does not exceed `maximum`.
    """
    grid = (np.arange(BIN_COUNT) + 0.5) * BIN_WIDTH
    counts, _ = np.histogram(scores, BIN_COUNT, (0, BIN_COUNT * BIN_WIDTH))
    density = ndimage.gaussian_filter1d(
        counts / max(int(np.sum(scores > CONFIDENT_SCORE)), 1), BANDWIDTH / BIN_WIDTH
    )
    floor = DENSITY_FLOOR * (1 + ((grid - default) / 0.15) ** 2)
    costs = (density + floor) / (np.maximum.accumulate(density) + DENSITY_FLOOR)
    costs[(grid < max(MIN_SCORE, default - 0.25)) | (grid > maximum)] = np.inf
    return float(grid[np.argmin(costs)])
