"""The search over sizes and contrasts for the round feature that best explains an image."""

from collections.abc import Iterator

import numpy as np

from quasi2d.core.arrays import AnyArray, Bools, Floats
from quasi2d.imaging.kernels.gradients import compute_gradient
from quasi2d.imaging.kernels.peaks import find_peaks
from quasi2d.imaging.locator import correlation
from quasi2d.imaging.locator.hypotheses import Hypothesis, choose_hypothesis
from quasi2d.imaging.locator.mosaic import Mosaic
from quasi2d.imaging.locator.rings import EPSILON, RingSums

# Edge radii in binned pixels. Halving the resolution continues the series.
EDGE_RADII = (3.0, 3.8, 4.8)
UNBINNED_EDGE_RADII = (1.6, 2.3)
EDGE_WIDTH = 0.8
MIN_IMAGE_SIDE = 14
MAX_CANDIDATE_COUNT = 3000
# A straight edge correlates with a round template up to about this value.
CHANCE_CORRELATION = 0.5


def search_features(image: AnyArray, mask: Bools, diameter: float | None) -> Hypothesis | None:
    """Return the best hypothesis inside `mask`, or None if the image shows only noise.

    `diameter`, in pixels, excludes larger edges and makes every template span the particle.
    """
    # Weaker gradients are rounding errors.
    min_energy = 0.5 if image.dtype.kind in "iu" else 1e-5 * float(np.abs(image).max())
    hypotheses = _generate_hypotheses(image, mask, diameter)
    return choose_hypothesis([found for found in hypotheses if found.energy > min_energy], image)


def _generate_hypotheses(
    image: AnyArray, mask: Bools, diameter: float | None
) -> Iterator[Hypothesis]:
    binned, factor = correlation.bin_image(image, 1), 1
    while min(binned.shape) >= MIN_IMAGE_SIDE:
        radii = (*(UNBINNED_EDGE_RADII if factor == 1 else ()), *EDGE_RADII)
        if diameter is not None:
            radii = tuple(radius for radius in radii if 0.1 <= radius * factor / diameter <= 0.62)
        if radii:
            mosaic = Mosaic.from_field(compute_gradient(binned), correlation.bin_mask(mask, factor))
            yield from _test_radii(mosaic, radii, factor, diameter)
        binned, factor = correlation.bin_image(binned, 2), 2 * factor


def _test_radii(
    mosaic: Mosaic, radii: tuple[float, ...], factor: int, diameter: float | None
) -> Iterator[Hypothesis]:
    """Yield the hypotheses of dark and of bright features with an edge at each of `radii`."""
    row_count, column_count = mosaic.mask.shape
    shape = correlation.get_padded_shape(mosaic.mask.shape, correlation.count_rings(radii[-1] + 2))
    spectrum = correlation.transform_field(mosaic.field, shape)
    for radius in radii:
        window = max(radius + 1.2, 0.55 * (diameter or 0) / factor)
        ring_radii = correlation.get_ring_radii(correlation.count_rings(window))
        edge = np.exp(-0.5 * ((ring_radii - radius) / EDGE_WIDTH) ** 2)
        kernel = correlation.transform_profile(edge[ring_radii < radius + 2], shape)
        response = correlation.invert_spectrum(spectrum * kernel, shape)
        capacity = min(MAX_CANDIDATE_COUNT, 1 + int(mosaic.mask.size / (2 * window**2)))
        for sign in (1, -1):
            peaks = find_peaks(sign * response, row_count, column_count, 0.0)
            peaks = peaks[correlation.is_inside(mosaic.mask, peaks[:, :2])]
            centers = peaks[np.argsort(-peaks[:, 2])[:capacity], :2]
            rings = RingSums.from_field(mosaic.field, centers, len(edge))
            correlations = _correlate_with_mean(rings, sign * edge)
            energies = rings.energy.sum(axis=1)
            gains = energies * np.maximum(correlations - CHANCE_CORRELATION, 0) ** 2
            if not gains.any():
                continue
            order = np.argsort(-gains)
            examples = order[: np.searchsorted(np.cumsum(gains[order]), 0.8 * gains.sum()) + 1]
            # One or two round objects, such as the cell itself, count only if there are no others.
            gain = gains[order[2:]].sum() + 0.01 * gains[order[:2]].sum()
            energy = float(np.median((energies / rings.area.sum(axis=1))[examples]))
            typical = float(np.median(correlations[examples]))
            is_candidate = (correlations > 0.7 * typical) & (
                energies > 0.6 * np.median(energies[examples])
            )
            centers = correlation.convert_binning(mosaic.to_field_coordinates(centers), factor)
            yield Hypothesis(
                centers[examples],
                centers[is_candidate],
                radius * factor,
                sign > 0,
                factor,
                gain * window * factor**2 / mosaic.energy_fraction,
                typical,
                energy,
                energy / (mosaic.median_energy + EPSILON),
            )


def _correlate_with_mean(rings: RingSums, profile: Floats) -> Floats:
    """Return the candidates' correlations with the mean of those that best match `profile`."""
    energies = rings.energy.sum(axis=1)
    for _ in range(2):
        weights = np.maximum(rings.compute_correlations(profile), 0) ** 8 * energies
        profile = weights @ rings.radial / (weights @ rings.area + EPSILON)
    return rings.compute_correlations(profile)
