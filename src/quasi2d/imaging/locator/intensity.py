"""The particles' intensity: its radial profile, and the brightness of their cores."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from quasi2d.core.arrays import AnyArray, Bools, Floats, Floats32, Ints
from quasi2d.imaging.kernels.refinement import find_maxima, fit_centers

PROFILE_STEP = 0.25
SUBPIXEL_COUNT = 12
LANE_COUNT = 8
MAX_EXAMPLE_COUNT = 500
INFORMATION_FRACTION = 0.9
MEDIAN_TO_STANDARD_DEVIATION = 1.4826
ILLUMINATION_CELL_RADII = 8


def subsample(centers: Floats) -> Floats:
    """Return at most `MAX_EXAMPLE_COUNT` evenly spaced rows of `centers`."""
    return np.ascontiguousarray(centers[:: 1 + len(centers) // MAX_EXAMPLE_COUNT])


@dataclass(frozen=True, slots=True, eq=False)
class IntensityProfile:
    """The median intensity against the distance from a center.

    Attributes
    ----------
    intensities
        At multiples of `PROFILE_STEP` binned pixels.
    offsets, tables, scale
        The arguments of `fit_centers`.
    """

    intensities: Floats
    offsets: Ints
    tables: Floats32
    scale: float

    @classmethod
    def from_examples(cls, image: Floats32, centers: Floats, radius: float) -> Self:
        """Measure the profile of the particles of `radius` at `centers`."""
        radii = np.arange(0, radius + 1.5, PROFILE_STEP)
        examples = subsample(centers)
        offsets = np.arange(-math.ceil(radii[-1]), math.ceil(radii[-1]) + 1)
        nearest = np.rint(examples).astype(int)[:, :, None, None]
        columns = np.clip(nearest[:, 0] + offsets, 0, image.shape[1] - 1)
        rows = np.clip(nearest[:, 1] + offsets[:, None], 0, image.shape[0] - 1)
        distances = np.hypot(columns - examples[:, :1, None], rows - examples[:, 1:, None])
        values = image[rows, columns]
        intensities = _compute_ring_medians(values, distances, radii, smoothing=1)
        residuals = values - np.interp(distances, radii, intensities)
        is_interior = distances < max(0.7 * radius, 1)
        residuals -= np.mean(residuals, axis=(1, 2), where=is_interior, keepdims=True)
        deviations = _compute_ring_medians(np.abs(residuals), distances, radii, smoothing=2)
        # The floor keeps noise-free images from getting infinite weights.
        variances = (MEDIAN_TO_STANDARD_DEVIATION * deviations) ** 2
        variances += (0.01 * np.ptp(intensities)) ** 2 + 1e-30
        slopes = np.gradient(intensities, PROFILE_STEP)
        # Rings that add little information on the position only cost time.
        information = np.cumsum(slopes**2 * radii / variances)
        informative = radii[np.searchsorted(information, INFORMATION_FRACTION * information[-1])]
        extent = float(min(informative, radius) + 1)
        scale = float(np.ptp(intensities)) or 1.0
        model = (intensities - intensities.mean()) / scale
        offsets, tables = _tabulate_model(radii, model, scale**2 / variances, extent)
        return cls(intensities, offsets, tables, scale)

    def refine_centers(self, image: Floats32, centers: Floats, radius: float) -> Floats:
        """Return `centers` after a robust fit of the profile, which ignores occluded pixels."""
        return fit_centers(
            image, centers, self.offsets, self.tables, self.scale, max(0.3 * radius, 1.0)
        )


def _tabulate_model(
    radii: Floats, model: Floats, weights: Floats, extent: float
) -> tuple[Ints, Floats32]:
    """Return the `offsets` and `tables` of `fit_centers`, for the pixels within about `extent`."""
    half_size = math.ceil(extent) + 2
    square = np.mgrid[-half_size : half_size + 1, -half_size : half_size + 1].reshape(2, -1).T
    pixel_count = LANE_COUNT * math.ceil(math.pi * extent**2 / LANE_COUNT)
    offsets = square[np.argsort(np.hypot(*square.T), kind="stable")[:pixel_count]]
    shifts = (2 * np.arange(SUBPIXEL_COUNT) + 1) / SUBPIXEL_COUNT - 1
    dx, dy = shifts[:, None] - offsets[:, 0], shifts[:, None, None] - offsets[:, 1]
    distances = np.hypot(dx, dy)
    slopes = np.interp(distances, radii[1:], np.gradient(model, PROFILE_STEP)[1:] / radii[1:])
    tables = [
        np.interp(distances, radii, model),
        slopes * dx,
        slopes * dy,
        np.interp(distances, radii, weights, right=0),
    ]
    return np.ascontiguousarray(offsets), np.stack(tables, axis=2, dtype=np.float32)


def _compute_ring_medians(
    values: AnyArray, distances: Floats, radii: Floats, smoothing: float
) -> Floats:
    rings = np.minimum(np.rint(distances.ravel() / PROFILE_STEP), len(radii)).astype(np.int16)
    counts = np.bincount(rings, minlength=len(radii))
    groups = np.split(values.ravel()[np.argsort(rings, kind="stable")], np.cumsum(counts))
    filled = np.flatnonzero(counts[: len(radii)])
    medians = np.interp(radii, radii[filled], [np.median(groups[ring]) for ring in filled])
    return np.asarray(ndimage.gaussian_filter1d(medians, smoothing, mode="mirror"))


@dataclass(frozen=True, slots=True)
class CoreModel:
    """The extreme intensity near a center, which tells a reflection from a gap of similar shape.

    Attributes
    ----------
    sign
        1 for a bright core, −1 for a dark one.
    radius
        The radius within which the extreme is taken, in binned pixels.
    particle_radius
        The particle's radius, in binned pixels.
    cutoff
        The deviation that reduces a score by the factor e.
    """

    sign: float
    radius: float
    particle_radius: float
    cutoff: float = math.inf

    def compute_deviations(
        self, image: Floats32, centers: Floats, contrasts: Floats, is_reference: Bools
    ) -> Floats:
        """Return how far each core is from the nearby reference cores, in standard deviations.

        The `contrasts` of the reference particles measure the local illumination.
        """
        cores = find_maxima(image, centers, self.radius, self.sign)
        cell_side = ILLUMINATION_CELL_RADII * self.particle_radius
        cells = (np.ascontiguousarray(centers.T) / cell_side).astype(int)
        shape = tuple(cells.max(axis=1) + 1)
        indices = np.ravel_multi_index(cells, shape)

        def sum_nearby(weights: Floats | None) -> Floats:
            sums = np.bincount(indices[is_reference], weights, math.prod(shape)).astype(float)
            # Far from any reference particle, the mean over the image applies.
            smoothed = ndimage.gaussian_filter(sums.reshape(shape), 1) + 1e-6 * sums.mean()
            return np.asarray(smoothed.ravel()[indices])

        differences = np.abs(cores * sum_nearby(None) - sum_nearby(cores[is_reference]))
        differences *= np.mean(contrasts[is_reference]) / sum_nearby(contrasts[is_reference])
        spread = MEDIAN_TO_STANDARD_DEVIATION * np.median(differences[is_reference])
        # Saturated cores have no spread.
        return np.asarray(differences / max(spread, 0.03 * np.std(cores), 1e-30))
