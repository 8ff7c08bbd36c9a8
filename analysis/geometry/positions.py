"""Validation of position arrays, and their complex views for the kernels."""

import numpy as np
from numpy.typing import ArrayLike

from quasi2d.core.arrays import Complexes, Floats
from quasi2d.core.errors import InputError

# Squared distances must not overflow.
MAX_COORDINATE = 1e150


def validate_positions(positions: ArrayLike) -> Floats:
    """Return `positions` as a contiguous float64 array of shape (n, 2), or raise `InputError`."""
    array: Floats = np.require(positions, np.float64, ["C", "W", "E"])
    if array.size == 0:
        return array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(f"positions must have shape (n, 2), got {array.shape}.")
    if not -MAX_COORDINATE < array.min() <= array.max() < MAX_COORDINATE:
        raise InputError(
            f"positions must not be NaN or beyond ±{MAX_COORDINATE:g}, got a coordinate of "
            f"magnitude {np.abs(array).max():g}. Remove that particle."
        )
    return array


def as_complex(positions: Floats) -> Complexes:
    """Return a view of contiguous `positions`, shape (n, 2), as x + iy."""
    return positions.view(np.complex128).reshape(-1)


def as_pairs(points: Complexes) -> Floats:
    """Return a view of contiguous `points` as (x, y) rows."""
    return points.view(np.float64).reshape(-1, 2)
