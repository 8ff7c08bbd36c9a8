"""Result types: estimates with confidence intervals, curves and fitted models."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from quasi2d.core.arrays import Floats

NOT_ENOUGH_DATA = "not enough data"
NORMAL_95 = 1.959964


@dataclass(frozen=True, slots=True)
class Estimate:
    """A measured value with its uncertainty.

    Attributes
    ----------
    value
        Point estimate.
    low, high
        Limits of the 95% confidence interval.
    error
        Standard error.
    """

    value: float
    low: float
    high: float
    error: float

    @classmethod
    def from_error(cls, value: float, error: float, quantile: float = NORMAL_95) -> Self:
        """Return an estimate with the interval `value` ± `quantile` · `error`."""
        value, error, half_width = float(value), float(error), float(quantile * error)
        return cls(value, value - half_width, value + half_width, error)

    def clip(self, minimum: float, maximum: float = math.inf) -> Self:
        """Return the estimate restricted to the quantity's range, [`minimum`, `maximum`]."""
        value, low, high = (
            min(max(number, float(minimum)), float(maximum))
            for number in (self.value, self.low, self.high)
        )
        return replace(self, value=value, low=low, high=high)

    def covers(self, value: float) -> bool:
        """Return whether the confidence interval contains `value`."""
        return self.low <= value <= self.high

    def __str__(self) -> str:
        """Format the value and its interval to two significant digits of the half-width."""
        numbers = (self.value, self.low, self.high)
        magnitude = max(map(abs, numbers)) or 1.0
        half_width = max((self.high - self.low) / 2, 1e-6 * magnitude)
        last_digit = math.floor(math.log10(half_width)) - 1
        if self.high - self.low <= 1e-9 * magnitude:
            texts = [f"{number:.4g}" for number in numbers]
        elif 1e-3 <= magnitude < 1e6:
            texts = [f"{round(number, -last_digit):z.{max(-last_digit, 0)}f}" for number in numbers]
        else:
            precision = max(math.floor(math.log10(magnitude)) - last_digit, 0)
            texts = [f"{number:.{precision}e}" if number else "0" for number in numbers]
        return "{} [{}, {}]".format(*texts).replace("-", "−")


def format_estimate(estimate: Estimate | None) -> str:
    """Format an estimate that may be missing.

    Parameters
    ----------
    estimate
        The estimate, or None.

    Returns
    -------
    str
        "value [low, high]", or `NOT_ENOUGH_DATA` for None.
    """
    return NOT_ENOUGH_DATA if estimate is None else str(estimate)


@dataclass(frozen=True, slots=True)
class Curve:
    """A series of points with error bars. All attributes have the same length.

    Attributes
    ----------
    x, y
        Coordinates of the points.
    error
        Standard error of each y.
    count
        Number of samples per point.
    """

    x: tuple[float, ...] = ()
    y: tuple[float, ...] = ()
    error: tuple[float, ...] = ()
    count: tuple[float, ...] = ()

    @classmethod
    def from_arrays(
        cls, x: ArrayLike, y: ArrayLike, error: ArrayLike = 0.0, count: ArrayLike = 1
    ) -> Self:
        """Broadcast the arguments and return a curve of the points where all four are finite."""
        columns = np.array(np.broadcast_arrays(x, y, error, count), dtype=float)
        finite_columns = columns[:, np.isfinite(columns).all(axis=0)]
        return cls(*map(tuple, finite_columns.tolist()))

    def __len__(self) -> int:
        return len(self.x)

    def table(self, x_name: str = "x", y_name: str = "y") -> pd.DataFrame:
        """Convert the curve to a table.

        Parameters
        ----------
        x_name, y_name
            Names of the first two columns.

        Returns
        -------
        pandas.DataFrame
            One row per point, with columns `x_name`, `y_name`, "error" and "count".
        """
        columns = {x_name: self.x, y_name: self.y, "error": self.error, "count": self.count}
        return pd.DataFrame(columns, dtype=float)


@dataclass(frozen=True, slots=True)
class PowerLaw:
    """The fitted model y = amplitude · x^exponent. Calling it evaluates y.

    Attributes
    ----------
    exponent, amplitude
        Parameters of the model.
    x_min, x_max
        Range of the fitted points.
    """

    exponent: Estimate
    amplitude: float
    x_min: float
    x_max: float

    def __call__(self, x: ArrayLike) -> Floats:
        return self.amplitude * np.asarray(x, dtype=np.float64) ** self.exponent.value


@dataclass(frozen=True, slots=True)
class LinearFit:
    """The fitted model y = intercept + slope · x. Calling it evaluates y.

    Attributes
    ----------
    slope, intercept
        Parameters of the model.
    x_min, x_max
        Range of the fitted points.
    p_value
        Of the χ² goodness-of-fit test. A small value rejects the linear model.
    """

    slope: Estimate
    intercept: float
    x_min: float
    x_max: float
    p_value: float

    def __call__(self, x: ArrayLike) -> Floats:
        return self.intercept + self.slope.value * np.asarray(x, dtype=np.float64)
