"""Sample a simulation, and build checks whose tolerances follow from the sampling error."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from quasi2d.analysis.statistics import Estimate
from quasi2d.core.arrays import Floats
from quasi2d.simulate import Simulation, State
from quasi2d.validation.result import Check

BLOCK_COUNT = 32
FALSE_ALARM_PROBABILITY = 1e-4
"""The probability that a correct engine fails one statistical check."""

MAX_STANDARD_ERRORS = float(stdtrit(BLOCK_COUNT - 1, 1 - FALSE_ALARM_PROBABILITY / 2))
ROUND_OFF_TOLERANCE = 1e-10


def estimate_block_mean(series: ArrayLike) -> Estimate:
    """Estimate the mean of `series` and its standard error from `BLOCK_COUNT` block means.

    The correlation time of `series` must be much shorter than one block.
    """
    block_means = np.array(
        [block.mean() for block in np.array_split(np.asarray(series), BLOCK_COUNT)]
    )
    return Estimate.from_error(block_means.mean(), block_means.std(ddof=1) / math.sqrt(BLOCK_COUNT))


def extrapolate_to_zero(near: Estimate, far: Estimate, ratio: float) -> Estimate:
    """Extrapolate independent estimates, `near` at x and `far` at `ratio`·x, linearly to 0."""
    value, error = ratio * near.value - far.value, math.hypot(ratio * near.error, far.error)
    return Estimate.from_error(value / (ratio - 1), error / (ratio - 1))


@contextmanager
def suppress_collapse_warning() -> Iterator[None]:
    """Suppress the simulator's warnings, for runs that often reach the minimum rebound speed."""
    logger = logging.getLogger("quasi2d.simulate")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def sample_cycles(
    simulation: Simulation, cycle_count: int, observe: Callable[[Simulation], ArrayLike]
) -> Floats:
    """Return `observe(simulation)` now and after each cycle, as `cycle_count` + 1 rows."""
    rows = [observe(simulation)]
    for _ in range(cycle_count):
        simulation.run(1)
        rows.append(observe(simulation))
    return np.array(rows, dtype=np.float64)


def compute_temperatures(state: State) -> tuple[float, float]:
    """Return the horizontal and the vertical temperature of `state`."""
    x, y, z = np.einsum("ij,ij->j", state.velocities, state.velocities) / len(state.velocities)
    return (x + y) / 2, z


def check_mean(name: str, mean: Estimate, expected: float, theory_error: float = 0.0) -> Check:
    """Check that `mean` is within `MAX_STANDARD_ERRORS` standard errors of `expected`.

    `theory_error`, the relative size of the terms that the theory omits, widens the tolerance.
    """
    tolerance = MAX_STANDARD_ERRORS * mean.error + theory_error * abs(expected)
    basis = f"{expected:.5g} ± {MAX_STANDARD_ERRORS:.1f} standard errors of {mean.error:.2g}"
    if theory_error:
        basis += f", and {100 * theory_error:.2g}% for terms that the theory omits"
    return Check(name, mean.value, expected - tolerance, expected + tolerance, basis)


def check_residuals(name: str, residuals: ArrayLike) -> Check:
    """Check that `residuals` of quantities of order 1 are within `ROUND_OFF_TOLERANCE`."""
    return Check(name, float(np.abs(residuals).max()), 0.0, ROUND_OFF_TOLERANCE, "round-off")
