"""Calibration of the detector on one image: size, template, separation and threshold."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from quasi2d.core.arrays import AnyArray, Bools, Floats, Floats32
from quasi2d.imaging.kernels.gradients import compute_gradient
from quasi2d.imaging.locator import correlation
from quasi2d.imaging.locator.detector import (
    CONFIDENT_SCORE,
    GAP_DISTANCE,
    MIN_REFERENCE_COUNT,
    MIN_SCORE,
    Detector,
    Scorer,
)
from quasi2d.imaging.locator.intensity import (
    PROFILE_STEP,
    CoreModel,
    IntensityProfile,
    subsample,
)
from quasi2d.imaging.locator.rings import RingSums
from quasi2d.imaging.locator.search import search_features
from quasi2d.imaging.locator.template import Matches, Template, find_dominant, match_template
from quasi2d.imaging.locator.threshold import choose_threshold

# In radii: two spheres of a bilayer come as close as 0.34 diameters in projection, and touching
# spheres of a monolayer exclude the gaps between them.
MIN_SEPARATION, MAX_SEPARATION = 0.68, 1.6
DEFAULT_THRESHOLD, DEFAULT_THRESHOLD_WITH_CORE = 0.58, 0.35
MAX_THRESHOLD = 0.93
# In standard deviations, the least typical difference between the cores of gaps and particles.
MIN_CORE_DEVIATION = 3.5


def calibrate_detector(image: AnyArray, mask: Bools, diameter: float | None) -> Detector | None:
    """Return a detector of the particles of `image` inside `mask`, or None if it shows none.

    The best examples of the search give a first template, whose matches give the final one.
    """
    if (hypothesis := search_features(image, mask, diameter)) is None:
        return None
    factor = max(1, hypothesis.bin_factor // 2)
    binned, mask = correlation.bin_image(image, factor), correlation.bin_mask(mask, factor)
    field = compute_gradient(binned)
    examples = seeds = correlation.convert_binning(hypothesis.centers, 1 / factor)
    if diameter is None:
        radius = _measure_rim(field, seeds, hypothesis.radius / factor)
    else:
        radius = diameter / 2 / factor
    monolayer_separation = hypothesis.is_monolayer * min(
        MAX_SEPARATION * radius, 0.8 * _compute_spacing(seeds, 0.1)
    )
    for _ in range(2):
        template = Template.from_examples(field, subsample(examples), radius)
        profile = IntensityProfile.from_examples(binned, examples, radius)
        matches = match_template(field, template).select_inside(mask)
        if not len(matches.centers):
            return None
        _, nearest = KDTree(matches.centers, balanced_tree=False).query(seeds)
        scorer = Scorer(float(np.median(matches.correlations[nearest])))
        centers, scores = scorer.score_matches(binned, matches)
        separation = monolayer_separation or _choose_separation(centers, scores, radius)
        if not monolayer_separation and separation < GAP_DISTANCE * radius:
            scorer = _add_core_model(scorer, binned, matches, profile, radius)
            centers, scores = scorer.score_matches(binned, matches)
            separation = _choose_separation(centers, scores, radius)
        is_dominant = find_dominant(centers, scores, separation)
        default = DEFAULT_THRESHOLD_WITH_CORE if scorer.core else DEFAULT_THRESHOLD
        # Where the separation excludes the gaps, a higher valley divides loose from packed spheres.
        maximum = MAX_THRESHOLD if separation < GAP_DISTANCE * radius else DEFAULT_THRESHOLD + 0.03
        threshold = choose_threshold(scores[is_dominant], default, maximum)
        if not len(accepted := centers[is_dominant & (scores > threshold)]):
            return None
        examples = profile.refine_centers(binned, subsample(accepted), radius)
    return Detector(factor, radius, separation, threshold, template, scorer, profile)


def _compute_spacing(centers: Floats, quantile: float) -> float:
    """Return a quantile of the nearest-neighbor distance, or infinity for fewer than 2 centers."""
    if len(centers) < 2:
        return np.inf
    distances, _ = KDTree(centers, balanced_tree=False).query(subsample(centers), 2)
    return float(np.quantile(distances[:, 1], quantile, method="lower"))


def _measure_rim(field: Floats32, centers: Floats, edge_radius: float) -> float:
    """Return the radius of the outermost edge that the particles at `centers` share.

    `edge_radius` may be that of a reflection, inside the sphere's outline.
    """
    ring_count = correlation.count_rings(3 * edge_radius + 3)
    rings = RingSums.from_field(field, subsample(centers), ring_count)
    profile, radii = rings.compute_mean_profile(), correlation.get_ring_radii(ring_count)
    coherence = profile**2 / rings.compute_mean_energy()
    is_edge = (coherence > 0.2) & (np.abs(profile) > 0.12 * np.abs(profile).max())
    spacing = _compute_spacing(centers, 0.8)
    rim = 0.0
    for lobe in np.split(np.arange(ring_count), np.flatnonzero(np.diff(profile > 0)) + 1):
        radius = float(np.average(radii[lobe], weights=profile[lobe] ** 4 + 1e-300))
        # An edge beyond the rim belongs to the neighbors, or to a halo.
        is_beyond = radius > 0.66 * spacing or 0.53 * spacing < radius < 1.9 * rim
        if (
            is_edge[lobe].any()
            and 0.45 * edge_radius < radius < 3.5 * edge_radius
            and not is_beyond
        ):
            rim = radius
    return rim or edge_radius


def _choose_separation(centers: Floats, scores: Floats, radius: float) -> float:
    """Return two thirds of the distance between the closest confident matches, within limits."""
    lowest = max(MIN_SEPARATION * radius, 2.0)
    centers, scores = centers[scores > CONFIDENT_SCORE], scores[scores > CONFIDENT_SCORE]
    spacing = _compute_spacing(centers[find_dominant(centers, scores, lowest)], 0.03)
    # Particles that never overlap form a monolayer.
    fraction = 0.75 if spacing > 1.6 * radius else 0.65
    return max(min(fraction * spacing, MAX_SEPARATION * radius), lowest)


def _add_core_model(
    scorer: Scorer, image: Floats32, matches: Matches, profile: IntensityProfile, radius: float
) -> Scorer:
    """Return `scorer` with a test of the cores, if that rejects most doubtful matches."""
    centers, scores = scorer.score_matches(image, matches)
    is_confident = scores > CONFIDENT_SCORE
    is_doubtful = ~is_confident & (scores > 0.5)
    if is_confident.sum() < MIN_REFERENCE_COUNT or is_doubtful.sum() < 0.02 * is_confident.sum():
        return scorer
    contrasts = matches.amplitudes[scorer.score_shapes(matches) > MIN_SCORE] ** 2
    interior = profile.intensities[: int(0.7 * radius / PROFILE_STEP) + 1]
    best, best_deviation = None, MIN_CORE_DEVIATION
    for sign in (1.0, -1.0):
        extreme_radius = float(np.argmax(sign * interior)) * PROFILE_STEP
        core = CoreModel(sign, max(extreme_radius + 0.5, 1.2), radius)
        deviations = core.compute_deviations(image, centers, contrasts, is_confident)
        # Partly hidden particles are doubtful too, and may outnumber the gaps.
        outliers = deviations[is_doubtful & (deviations > MIN_CORE_DEVIATION)]
        is_common = len(outliers) > 0.25 * is_doubtful.sum()
        deviation = float(np.median(outliers)) if is_common else 0.0
        if deviation > best_deviation and (deviation > 7 or len(outliers) > is_doubtful.sum() / 2):
            best, best_deviation = replace(core, cutoff=max(0.75 * deviation, 4.5)), deviation
    return replace(scorer, core=best)
