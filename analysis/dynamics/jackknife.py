"""Confidence intervals for functions of sums that are kept per time block and per spatial tile.

Displacements are correlated both in time and between neighbors. The delete-one jackknife runs
along each axis, and the wider interval is used.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.analysis.statistics import Curve, Estimate
from quasi2d.analysis.statistics.inference.regression import get_t_quantile
from quasi2d.core.arrays import Floats

TIME_BLOCK_COUNT = 8
MIN_GROUP_COUNT = 3
# A wider interval, beyond a factor of 150, says nothing about the value.
MAX_LOG_HALF_WIDTH = 5


@dataclass(frozen=True, slots=True, eq=False)
class JackknifeResult:
    """Values, their standard errors, and their 95% half-widths; NaN where there is too few data."""

    values: Floats
    errors: Floats
    half_widths: Floats

    def to_curve(self, x: ArrayLike, counts: ArrayLike) -> Curve:
        """Return the points that have an error, rounded to keep the stored summary small."""
        columns = ((x, 6), (self.values, 6), (self.errors, 3))
        rounded = [[float(f"{v:.{digits}g}") for v in np.ravel(data)] for data, digits in columns]
        return Curve.from_arrays(rounded[0], rounded[1], rounded[2], counts)

    def to_positive_estimate(self, index: int = 0) -> Estimate | None:
        """Return the value at `index` with an interval symmetric in its logarithm, or None."""
        value, error, half_width = (
            float(array.flat[index]) for array in (self.values, self.errors, self.half_widths)
        )
        if not (value > 0 and half_width < MAX_LOG_HALF_WIDTH * value):
            return None
        factor = math.exp(half_width / value)
        return Estimate(value, value / factor, value * factor, error)


def get_time_block(index: int, frame_count: int) -> int:
    """Return the time block of the frame at `index`."""
    return min(index * TIME_BLOCK_COUNT // frame_count, TIME_BLOCK_COUNT - 1)


def run_jackknife(sums: Floats, statistic: Callable[[Floats], Floats]) -> JackknifeResult:
    """Evaluate `statistic` on the total of `sums`, shape (time blocks, tiles, ...).

    `statistic` must broadcast over a leading axis. A group whose deletion leaves a value unchanged
    has no data for it, and is not counted.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        values = statistic(sums.sum(axis=(0, 1)))
        errors, half_widths = np.full((2, *values.shape), np.nan)
        for groups in (sums.sum(axis=1), sums.sum(axis=0)):
            if len(groups) < MIN_GROUP_COUNT:
                continue
            total = groups.sum(axis=0)
            deviations = statistic(total - groups) - statistic(total)
            counts = np.count_nonzero(deviations, axis=0)
            squares = np.square(deviations).sum(axis=0)
            squares -= deviations.sum(axis=0) ** 2 / np.maximum(counts, 1)
            axis_errors = np.sqrt(np.maximum(squares, 0) * (1 - 1 / np.maximum(counts, 1)))
            is_valid = (counts >= MIN_GROUP_COUNT) | (counts == 0)
            axis_errors = np.where(is_valid, axis_errors, np.nan)
            quantiles = np.array([get_t_quantile(max(n - 1, 1)) for n in range(len(groups) + 1)])
            errors = np.fmax(errors, axis_errors)
            half_widths = np.fmax(half_widths, quantiles[counts] * axis_errors)
    return JackknifeResult(values, errors, half_widths)
