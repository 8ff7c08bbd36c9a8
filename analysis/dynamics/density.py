"""The static structure factor of the density, averaged over shells of wave vectors."""

import math

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from quasi2d.analysis.dynamics.fourier import compute_density_modes, get_cell_vectors
from quasi2d.analysis.dynamics.jackknife import TIME_BLOCK_COUNT, JackknifeResult, run_jackknife
from quasi2d.analysis.kernels.dynamics.fourier import sum_power_by_shell
from quasi2d.analysis.statistics.inference.estimates import NORMAL_95
from quasi2d.core.arrays import Floats
from quasi2d.core.frames import Frame

# The default range of k·a includes the third peak of a square and of a hexagonal lattice.
MAX_REDUCED_WAVENUMBER = 15.0
SHELL_COUNT = 150
# Bounds the FFT's memory. A larger cell uses every m-th wave vector along an axis.
MAX_MODE_INDEX = 1024
MAX_EMPTY_BOX_FRACTION = 0.05
MAX_OUTLINE_SCATTERING = 0.02


def sum_density_power(
    frame: Frame, spacing: float, max_wavenumber: float, shell_count: int
) -> Floats:
    """Return the number of wave vectors, Σk and ΣS in each shell, shape (`shell_count`, 3)."""
    cell_vectors = get_cell_vectors(frame.positions, frame.box, spacing)
    cell_area = cell_vectors[0, 0] * cell_vectors[1, 1]
    indices = max_wavenumber * np.hypot(*cell_vectors.T) / (2 * np.pi)
    fold_counts = np.ceil(indices / MAX_MODE_INDEX)
    cell_vectors = cell_vectors / fold_counts[:, None]
    max_i, max_j = map(int, indices / fold_counts)
    modes = compute_density_modes(frame.positions, cell_vectors, (max_i, max_j))
    reciprocal = np.ascontiguousarray(2 * np.pi * np.linalg.inv(cell_vectors).T)
    shell_width = max_wavenumber / shell_count
    sums = sum_power_by_shell(modes, reciprocal, shell_width, shell_count)
    sums[:, 2] /= len(frame)
    if frame.box is None or not any(frame.box.periodic):
        sums[: math.ceil(_find_min_wavenumber(frame, spacing, cell_area) / shell_width)] = 0
    return sums


def _find_min_wavenumber(frame: Frame, spacing: float, cell_area: float) -> float:
    """Return the k below which the outline of the sample scatters, by Porod's law 2ρP/(A·k³).

    A rectangle that fills the cell does not scatter at the cell's wave vectors.
    """
    try:
        hull = ConvexHull(frame.positions)
    except QhullError:  # collinear positions have no outline
        return 0.0
    perimeter, area = hull.area, hull.volume + hull.area * spacing / 2
    empty_fraction = max(1 - area / cell_area, 0)
    fills_box = frame.box is not None and empty_fraction < MAX_EMPTY_BOX_FRACTION
    # The empty part of the cell adds at most N times its squared fraction.
    if fills_box or len(frame) * empty_fraction**2 < MAX_OUTLINE_SCATTERING:
        return 0.0
    return math.cbrt(2 * len(frame) * perimeter / area**2 / MAX_OUTLINE_SCATTERING)


class DensitySums:
    """The results of `sum_density_power`, per time block."""

    def __init__(self, shell_count: int) -> None:
        self._sums = np.zeros((TIME_BLOCK_COUNT, 1, shell_count, 3))
        self._frame_count = 0

    def add(self, time_block: int, sums: Floats) -> None:
        self._sums[time_block, 0] += sums
        self._frame_count += 1

    def estimate(self) -> tuple[Floats, JackknifeResult, Floats]:
        """Return the mean k, S and the number of wave vectors of each shell that has any."""
        sums = self._sums[:, :, self._sums[..., 0].any(axis=(0, 1))]
        counts, wavenumber_sums, _ = sums.sum(axis=(0, 1)).T
        result = run_jackknife(sums, lambda total: total[..., 2] / total[..., 0])
        # With too few frames for a jackknife: S of one wave vector is exponentially distributed.
        errors = result.values / np.sqrt(np.maximum(counts / max(self._frame_count, 1), 1))
        is_missing = np.isnan(result.errors)
        result.errors[is_missing] = errors[is_missing]
        result.half_widths[is_missing] = NORMAL_95 * errors[is_missing]
        return wavenumber_sums / counts, result, counts
