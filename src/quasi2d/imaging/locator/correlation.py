"""Binning, and the correlation of a gradient field with a radial template."""

import math

import numpy as np
from scipy import fft

from quasi2d.core.arrays import AnyArray, Bools, Floats, Floats32
from quasi2d.imaging.kernels.gradients import compute_convergence

RING_WIDTH = 0.5
"""The radial resolution of a template, in binned pixels."""


def get_ring_radii(ring_count: int) -> Floats:
    """Return the middle radius of each ring, in binned pixels."""
    return (np.arange(ring_count) + 0.5) * RING_WIDTH


def count_rings(radius: float) -> int:
    """Return the number of rings that cover `radius` binned pixels."""
    return math.ceil(radius / RING_WIDTH)


def bin_image(image: AnyArray, factor: int) -> Floats32:
    """Return the means of `factor` × `factor` blocks. Incomplete blocks are dropped."""
    if factor == 1:
        return np.ascontiguousarray(image, np.float32)
    row_count, column_count = (size // factor for size in image.shape)
    blocks = image[: row_count * factor, : column_count * factor].reshape(row_count, factor, -1)
    rows = blocks.sum(axis=1, dtype=np.float32)
    return np.asarray(sum(rows[:, start::factor] for start in range(factor)) / factor**2)


def bin_mask(mask: Bools, factor: int) -> Bools:
    """Return the value of `mask` in the middle of each block of `bin_image`."""
    row_count, column_count = (size // factor for size in mask.shape)
    return mask[factor // 2 :: factor, factor // 2 :: factor][:row_count, :column_count]


def convert_binning(centers: Floats, factor: float) -> Floats:
    """Return `centers` in pixels that are `factor` times smaller."""
    return (centers + 0.5) * factor - 0.5


def is_inside(mask: Bools, centers: Floats) -> Bools:
    """Return the value of `mask` at the pixel of each (x, y) of `centers`."""
    columns, rows = np.clip(np.rint(centers), 0, np.subtract(mask.shape[::-1], 1)).astype(int).T
    return np.asarray(mask[rows, columns])


def rasterize_profile(profile: Floats) -> Floats32:
    """Return the odd square image of `profile`, which has one value per ring and is 0 beyond."""
    half_size = math.ceil(len(profile) * RING_WIDTH)
    offsets = np.arange(-half_size, half_size + 1)
    distances = np.hypot(offsets[:, None], offsets)
    radii = get_ring_radii(len(profile) + 1)
    return np.asarray(np.interp(distances, radii, np.append(profile, 0)), np.float32)


def get_padded_shape(shape: tuple[int, ...], ring_count: int) -> tuple[int, int]:
    """Return a fast FFT shape in which a template of `ring_count` rings does not wrap around."""
    margin = math.ceil(ring_count * RING_WIDTH)
    row_count, column_count = (
        fft.next_fast_len(max(size, margin + 1) + margin, real=True) for size in shape
    )
    return row_count, column_count


def transform_field(field: Floats32, padded_shape: tuple[int, int]) -> AnyArray:
    """Return the spectrum of −∇·g."""
    convergence = np.zeros(padded_shape, np.float32)
    compute_convergence(field, convergence)
    return fft.rfft2(convergence)


def transform_profile(profile: Floats, padded_shape: tuple[int, int]) -> Floats32:
    """Return the spectrum of the potential T whose radial derivative is `profile`.

    Summation by parts gives Σ g·∇T = Σ (−∇·g) T, so one scalar correlation matches both components.
    The spectrum is real because T is even.
    """
    potential = (profile / 2 - np.cumsum(profile[::-1])[::-1]) * RING_WIDTH
    kernel = rasterize_profile(potential)
    offsets = np.arange(len(kernel)) - len(kernel) // 2
    along_y, along_x = (
        np.cos(2 * np.pi * np.outer(frequencies, offsets)).astype(np.float32)
        for frequencies in (fft.fftfreq(padded_shape[0]), fft.rfftfreq(padded_shape[1]))
    )
    return np.asarray(along_y @ kernel @ along_x.T)


def invert_spectrum(spectrum: AnyArray, padded_shape: tuple[int, int]) -> Floats32:
    """Return the real image of `spectrum`, which is overwritten."""
    # Unlike irfft2, two passes need no copy.
    spectrum = fft.ifft(spectrum, axis=0, overwrite_x=True)
    return np.asarray(fft.irfft(spectrum, padded_shape[1], overwrite_x=True), np.float32)
