"""The detection of particles in one image, with a calibrated template."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from quasi2d.core.arrays import AnyArray, Bools, Floats, Floats32
from quasi2d.imaging.kernels.gradients import compute_asymmetries, compute_gradient
from quasi2d.imaging.locator import correlation
from quasi2d.imaging.locator.intensity import PROFILE_STEP, CoreModel, IntensityProfile
from quasi2d.imaging.locator.template import Matches, Template, find_dominant, match_template

# Scores are relative to the typical particle's.
CONFIDENT_SCORE = 0.9
MIN_SCORE = 0.2
MIN_REFERENCE_COUNT = 20
# In radii. A larger separation excludes the gaps between touching spheres, and implies a monolayer.
GAP_DISTANCE = 1.25
# Per unit of score. The edge of a cell's wall is more asymmetric than any sphere.
MAX_ASYMMETRY = 0.65


@dataclass(frozen=True, slots=True, eq=False)
class Scorer:
    """Rates matches, so that a typical particle scores 1.

    Attributes
    ----------
    typical_correlation
        The median correlation of the particles of the calibration image.
    core
        The test of the cores' brightness, if gaps resemble particles in shape.
    """

    typical_correlation: float
    core: CoreModel | None = None

    def score_shapes(self, matches: Matches) -> Floats:
        """Return the relative correlations, reduced where the contrast is not the typical one."""
        shape_scores = matches.correlations / self.typical_correlation
        norms = matches.amplitudes / shape_scores
        # Each image has its own scale, because lights flicker and cameras adjust their exposure.
        if (is_confident := shape_scores > CONFIDENT_SCORE).sum() >= MIN_REFERENCE_COUNT:
            norms /= np.median(norms[is_confident])
        return np.asarray(shape_scores * 2 * norms / (1 + norms**2))

    def score_matches(self, image: Floats32, matches: Matches) -> tuple[Floats, Floats]:
        """Return the centers and the scores of the matches that reach `MIN_SCORE` by shape."""
        scores = self.score_shapes(matches)
        is_kept = scores > MIN_SCORE
        centers, scores = matches.centers[is_kept], scores[is_kept]
        if self.core and (is_confident := scores > CONFIDENT_SCORE).sum() >= MIN_REFERENCE_COUNT:
            contrasts = matches.amplitudes[is_kept] ** 2
            deviations = self.core.compute_deviations(image, centers, contrasts, is_confident)
            penalties = np.exp(-((deviations / self.core.cutoff) ** 4))
            scores = np.where(scores < 1, scores * penalties, scores)
        return centers, scores


@dataclass(frozen=True, slots=True, eq=False)
class Detector:
    """Everything that calibration learns. Lengths are in binned pixels.

    Attributes
    ----------
    bin_factor
        The side of a binned pixel, in image pixels.
    radius
        The radius of the particles' outer edge.
    separation
        The least distance between two centers.
    threshold
        The least score of a particle.
    """

    bin_factor: int
    radius: float
    separation: float
    threshold: float
    template: Template
    scorer: Scorer
    profile: IntensityProfile

    @property
    def diameter(self) -> float:
        """The diameter of the particles' outer edge, in image pixels."""
        return 2 * self.radius * self.bin_factor

    def describe_contrast(self) -> str:
        """Return how the particles look, as a phrase for the user."""
        intensities = self.profile.intensities
        body = intensities[int(0.7 * self.radius / PROFILE_STEP)]
        core = intensities[: int(0.5 * self.radius / PROFILE_STEP) + 1]
        is_dark = body < intensities[-1]
        phrase = "dark on a brighter field" if is_dark else "bright on a darker field"
        excess = (core - body) * (1 if is_dark else -1)
        if excess.max() < 0.3 * np.ptp(intensities):
            return phrase
        shape = "ring" if excess[0] < 0.85 * excess.max() else "center"
        return f"{phrase}, with a {'bright' if is_dark else 'dark'} {shape}"

    def detect_particles(self, image: AnyArray, mask: Bools | None) -> tuple[Floats, Floats]:
        """Return the (x, y) centers in `mask`, shape (n, 2), in image pixels, and their scores."""
        binned = correlation.bin_image(image, self.bin_factor)
        field = compute_gradient(binned)
        matches = match_template(field, self.template)
        if mask is not None:
            matches = matches.select_inside(correlation.bin_mask(mask, self.bin_factor))
        centers, scores = self.scorer.score_matches(binned, matches)
        centers, scores = centers[scores > self.threshold], scores[scores > self.threshold]
        is_dominant = find_dominant(centers, scores, self.separation)
        centers, scores = centers[is_dominant], scores[is_dominant]
        if self.separation >= GAP_DISTANCE * self.radius:
            is_particle = ~self._find_edges(field, centers, scores)
            centers, scores = centers[is_particle], scores[is_particle]
        centers = self.profile.refine_centers(binned, centers, self.radius)
        centers = correlation.convert_binning(centers, self.bin_factor)
        is_inside = ((centers >= -0.5) & (centers < np.subtract(image.shape[::-1], 0.5))).all(1)
        if mask is not None:
            is_inside &= correlation.is_inside(mask, centers)
        return centers[is_inside], scores[is_inside]

    def _find_edges(self, field: Floats32, centers: Floats, scores: Floats) -> Bools:
        """Return the mask of the matches that are one-sided, such as those along a wall."""
        is_edge = scores < CONFIDENT_SCORE
        asymmetries = compute_asymmetries(field, centers[is_edge], self.template.filter_image)
        is_edge[is_edge] = asymmetries > MAX_ASYMMETRY * scores[is_edge]
        if is_edge.any():
            # A sphere that another one partly hides is one-sided too.
            tree = KDTree(centers[~is_edge], balanced_tree=False, compact_nodes=False)
            is_edge[is_edge] = tree.query(centers[is_edge])[0] > 2.2 * self.radius
        return is_edge
