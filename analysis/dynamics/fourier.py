"""Fourier modes of the particles' positions, by a non-uniform FFT."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from quasi2d.analysis.kernels.dynamics.fourier import SPLINE_ORDER, spread_to_grid
from quasi2d.core.arrays import Floats
from quasi2d.core.box import Box

# An alias of the highest mode then has 1/16 of its amplitude, and of half that mode 1/625.
GRID_POINTS_PER_WAVELENGTH = 3


def get_cell_vectors(positions: Floats, box: Box | None, spacing: float) -> Floats:
    """Return the period along periodic axes, and else the particles' extent plus `spacing`."""
    if box is not None and (all(box.periodic) or box.tilt):
        return box.vectors
    extents = np.array([np.ptp(axis) + spacing for axis in positions.T])
    return np.diag(extents if box is None else np.where(box.periodic, (box.lx, box.ly), extents))


def compute_density_modes(
    positions: Floats, cell_vectors: Floats, max_indices: tuple[int, int]
) -> NDArray[np.complex64]:
    """Return Σ exp(−ik·r), up to a constant phase per mode.

    With `max_indices` (I, J), the result has shape (2I + 1, J + 1), and its element [I + i, j] has
    the wave vector i·b₁ + j·b₂, where b₁ and b₂ are reciprocal to `cell_vectors`.
    """
    max_i, max_j = max_indices
    row_count, column_count = (
        fft.next_fast_len(max(GRID_POINTS_PER_WAVELENGTH * index, 32), real=True)
        for index in max_indices
    )
    positions = np.ascontiguousarray(positions, np.float64)
    grid = spread_to_grid(positions, np.linalg.inv(cell_vectors), row_count, column_count)
    i, j = np.arange(-max_i, max_i + 1), np.arange(max_j + 1)
    modes = fft.fft(fft.rfft(grid)[:, : max_j + 1], axis=0)[i]
    modes *= (np.sinc(i / row_count) ** -SPLINE_ORDER).astype(np.float32)[:, None]
    modes *= (np.sinc(j / column_count) ** -SPLINE_ORDER).astype(np.float32)
    return np.asarray(modes, np.complex64)
