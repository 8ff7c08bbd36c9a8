"""The particle template, and its matches in an image."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from quasi2d.core.arrays import Bools, Floats, Floats32
from quasi2d.imaging.kernels.gradients import sum_windows
from quasi2d.imaging.kernels.peaks import find_peaks
from quasi2d.imaging.locator import correlation
from quasi2d.imaging.locator.rings import RingSums

MIN_AMPLITUDE = 0.15
WINDOW_MARGIN = 1.7
VARIANCE_FLOOR = 0.2


@dataclass(frozen=True, eq=False)
class Template:
    """The outward gradient t around a particle's center, and the weight w of each ring.

    Attributes
    ----------
    profile, weights
        One value per ring of `RING_WIDTH` binned pixels.
    """

    profile: Floats
    weights: Floats

    @classmethod
    def from_examples(cls, field: Floats32, centers: Floats, radius: float) -> Self:
        """Average the particles of `radius` at `centers`.

        A ring's weight is the inverse of its variance, so that the rings which neighbors disturb
        count less than those which look alike on every particle.
        """
        window = radius + WINDOW_MARGIN
        rings = RingSums.from_field(field, centers, correlation.count_rings(window))
        profile, energies = rings.compute_mean_profile(), rings.compute_mean_energy()
        radii = correlation.get_ring_radii(len(profile))
        variances = energies - profile**2 + VARIANCE_FLOOR * energies.mean()
        taper = np.clip(window - radii, 0, 1)
        return cls(profile, taper * energies.mean() / variances)

    @cached_property
    def weight_image(self) -> Floats32:
        """w on a square of pixels."""
        return correlation.rasterize_profile(self.weights)

    @cached_property
    def filter_image(self) -> Floats32:
        """w t on a square of pixels."""
        return correlation.rasterize_profile(self.weights * self.profile)

    @cached_property
    def energy_image(self) -> Floats32:
        """w t² on a square of pixels."""
        return correlation.rasterize_profile(self.weights * self.profile**2)


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """Local maxima of the correlation of the gradient g with a template t.

    Attributes
    ----------
    centers
        (x, y) in binned pixels, shape (n, 2).
    amplitudes
        Σ w g·t / Σ w t², which is 1 for an average particle.
    correlations
        Σ w g·t / √(Σ w g² Σ w t²).
    """

    centers: Floats
    amplitudes: Floats
    correlations: Floats

    def select_inside(self, mask: Bools) -> Matches:
        """Return the matches whose centers are in `mask`."""
        inside = correlation.is_inside(mask, self.centers)
        return Matches(self.centers[inside], self.amplitudes[inside], self.correlations[inside])


def match_template(field: Floats32, template: Template) -> Matches:
    """Return the matches of `template` in `field`, which is from `compute_gradient`."""
    row_count, column_count = field.shape[1:]
    shape = correlation.get_padded_shape((row_count, column_count), len(template.profile))
    spectrum = correlation.transform_field(field, shape)
    spectrum *= _transform_template(template, shape)
    response = correlation.invert_spectrum(spectrum, shape)
    norm = float(template.energy_image.sum())
    peaks = find_peaks(response, row_count, column_count, MIN_AMPLITUDE * norm)
    centers, products = np.ascontiguousarray(peaks[:, :2]), peaks[:, 2]
    norms = np.full(len(centers), norm)
    # The border of the image truncates a particle, so the template is truncated likewise.
    margin = len(template.energy_image) // 2
    x, y = centers.T
    is_truncated = (np.minimum(x, y) < margin + 1) | (x > column_count - margin - 2)
    is_truncated |= y > row_count - margin - 2
    interior = np.broadcast_to(np.float32(1), (row_count - 2, column_count - 2))
    norms[is_truncated] = sum_windows(interior, centers[is_truncated] - 1, template.energy_image)
    norms = np.maximum(norms, 0.2 * norm)
    energies = sum_windows(field[2], centers, template.weight_image)
    return Matches(centers, products / norms, products / np.sqrt(norms * energies + 1e-30))


@lru_cache(maxsize=2)
def _transform_template(template: Template, padded_shape: tuple[int, int]) -> Floats32:
    return correlation.transform_profile(template.weights * template.profile, padded_shape)


def find_dominant(centers: Floats, scores: Floats, separation: float) -> Bools:
    """Return the mask of `centers` with no retained one of higher score within `separation`."""
    tree = KDTree(centers, balanced_tree=False, compact_nodes=False)
    pairs = tree.query_pairs(separation, output_type="ndarray")
    stronger, weaker = np.where(
        (scores[pairs[:, 0]] >= scores[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1]
    ).T
    is_dominant = np.ones(len(centers), np.bool_)
    # The iteration converges to the greedy selection in order of score.
    while True:
        updated = np.ones_like(is_dominant)
        updated[weaker[is_dominant[stronger]]] = False
        if np.array_equal(updated, is_dominant):
            return is_dominant
        is_dominant = updated
