"""The block bootstrap over frames, from which every confidence interval of one run is computed.

Each statistic is a function of sums over blocks, so a replicate is one row of a matrix product.
In an array of `replicates`, row 0 is the observed value and the other rows are resampled.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate, PowerLaw
from quasi2d.analysis.statistics.inference.regression import get_t_quantile
from quasi2d.core.arrays import AnyArray, Bools, Floats, Ints

REPLICATE_COUNT = 300
MIN_BLOCK_COUNT = 6
MAX_BLOCK_COUNT = 100
BLOCK_IN_CORRELATION_TIMES = 10
MAX_FAILED_REPLICATE_FRACTION = 0.025
MIN_BIN_COUNT = 4

type RowSelector = Ints | Bools | slice


@dataclass(frozen=True, slots=True, eq=False)
class BlockBootstrap:
    """A resampling of the rows of a table, in blocks.

    Attributes
    ----------
    block_indices
        Block index of each row, shape (rows,).
    multiplicities
        Number of times each replicate draws each block, shape (replicates, blocks).
    error_inflation
        Factor on standard errors that corrects for correlation between blocks.
    max_duplicates
        Upper bound on the number of rows that may be repeats of one observation.
    """

    block_indices: NDArray[np.uint8]
    multiplicities: Floats
    error_inflation: float
    max_duplicates: int

    @property
    def block_count(self) -> int:
        return int(self.multiplicities.shape[1])

    @property
    def quantile(self) -> float:
        """The half-width of a 95% confidence interval, in standard errors."""
        return get_t_quantile(max(self.block_count - 1, 1))

    def sum_by_block(
        self,
        categories: Ints,
        category_count: int,
        weights: AnyArray | None = None,
        rows: RowSelector | None = None,
    ) -> Floats:
        """Return the count or summed weight of `rows`, shape (blocks, `category_count`)."""
        block_indices = self.block_indices if rows is None else self.block_indices[rows]
        flat_indices = block_indices.astype(np.int64)
        flat_indices *= category_count
        flat_indices += categories
        sums = np.bincount(flat_indices, weights, self.block_count * category_count)
        return sums.reshape(self.block_count, category_count).astype(float)

    def resample(self, block_sums: Floats) -> Floats:
        """Return replicates of the total of `block_sums` over blocks."""
        return self.multiplicities @ block_sums

    def resample_means(self, rows: Floats) -> Floats:
        """Return replicates of the mean of each column, ignoring non-finite values."""
        is_finite = np.isfinite(rows)
        weights = self.multiplicities[:, self.block_indices]
        return divide_or_nan(weights @ np.where(is_finite, rows, 0), weights @ is_finite)

    def compute_error(self, replicates: Floats) -> Floats:
        """Return the standard error of each column, or NaN if too many replicates failed."""
        is_finite = np.isfinite(replicates[1:])
        values, count = np.where(is_finite, replicates[1:], 0), is_finite.sum(axis=0)
        deviations = np.where(is_finite, values - divide_or_nan(values.sum(axis=0), count), 0)
        variance = divide_or_nan((deviations**2).sum(axis=0), count - 1)
        min_count = (1 - MAX_FAILED_REPLICATE_FRACTION) * len(values)
        return np.where(count >= min_count, self.error_inflation * np.sqrt(variance), np.nan)

    def estimate(self, replicates: Floats) -> Estimate | None:
        """Return the observed value with its interval, or None if either is not finite."""
        error = float(self.compute_error(replicates))
        if not math.isfinite(replicates[0] + error):
            return None
        return Estimate.from_error(replicates[0], error, self.quantile)

    def build_curve(self, x: ArrayLike, replicates: Floats, counts: Floats) -> Curve:
        """Return the curve of the points with positive `counts`."""
        y = np.where(counts > 0, replicates[0], np.nan)
        return Curve.from_arrays(x, y, self.compute_error(replicates), counts)

    def fit_power_law(self, x: Floats, y: Floats) -> PowerLaw | None:
        """Fit log y on log x by least squares, for `y` of shape (replicates, bins)."""
        if y.shape[1] < MIN_BIN_COUNT:
            return None
        x = np.broadcast_to(x, y.shape)
        log_y = compute_log_or_nan(y)
        exponent = self.estimate(fit_slopes(compute_log_or_nan(x), log_y))
        return build_power_law(x[0], log_y[0], exponent) if exponent else None


def create_block_bootstrap(
    frame_numbers: ArrayLike, block_length: int | None, seed: int
) -> BlockBootstrap:
    """Return a resampling of rows in blocks of about `block_length` consecutive frames.

    With too few frames for blocks, rows are resampled individually and the frames of a block count
    as duplicates. A `block_length` of None, for an unknown correlation, spans all frames.
    """
    rng = np.random.default_rng(seed)
    frame_numbers = np.asarray(frame_numbers)
    distinct_numbers = np.unique(frame_numbers)
    frame_count, row_count = len(distinct_numbers), len(frame_numbers)
    if block_length is None or frame_count < MIN_BLOCK_COUNT:
        block_count = int(np.clip(row_count, 1, MAX_BLOCK_COUNT))
        block_indices = rng.permutation(row_count) % block_count
        max_duplicates = max(min(block_length or frame_count, frame_count), 1)
        variance_factor = float(max_duplicates)
    else:
        block_count = int(np.clip(frame_count // block_length, MIN_BLOCK_COUNT, MAX_BLOCK_COUNT))
        starts = np.ceil(np.arange(1, block_count) * frame_count / block_count).astype(int)
        block_indices = np.searchsorted(distinct_numbers[starts], frame_numbers, side="right")
        max_duplicates = 1
        # For exponential correlation with time t (in blocks), block means underestimate the
        # variance by the factor 1 − t(1 − exp(−1/t)).
        time = (block_length - 1) / BLOCK_IN_CORRELATION_TIMES / (frame_count / block_count)
        variance_factor = 1 / (1 + time * math.expm1(-1 / time)) if time else 1.0
    draws = rng.multinomial(block_count, np.full(block_count, 1 / block_count), REPLICATE_COUNT)
    error_inflation = math.nan
    if block_count > 1:
        error_inflation = math.sqrt(variance_factor * block_count / (block_count - 1))
    return BlockBootstrap(
        # One byte per row, because a long run has millions of rows.
        block_indices=block_indices.astype(np.uint8),
        multiplicities=np.vstack([np.ones(block_count), draws]),
        error_inflation=error_inflation,
        max_duplicates=max_duplicates,
    )


def divide_or_nan(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Return the quotient, which is NaN or infinite without a warning for a zero `denominator`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(numerator, denominator))


def compute_log_or_nan(values: Floats) -> Floats:
    """Return the natural logarithm, or NaN for non-positive `values`."""
    return np.log(np.where(values > 0, values, np.nan))


def fit_slopes(x: Floats, y: Floats) -> Floats:
    """Return the least-squares slope of each row."""
    centered_x = x - x.mean(axis=1, keepdims=True)
    return divide_or_nan(np.vecdot(centered_x, y), np.vecdot(centered_x, centered_x))


def build_power_law(x: Floats, log_y: Floats, exponent: Estimate) -> PowerLaw:
    """Return the power law with `exponent` through the log-space centroid of the points."""
    amplitude = math.exp(np.mean(log_y - exponent.value * np.log(x)))
    return PowerLaw(exponent, amplitude, float(x.min()), float(x.max()))


def select_leading_bins(has_enough_samples: AnyArray) -> slice:
    """Return the bins before the first sparse one. Skipping sparse bins would bias a fit upward."""
    return slice(int(np.logical_and.accumulate(has_enough_samples).sum()))
