"""The choice among the round features that the search finds: noise, gaps or particles."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree, Voronoi

from quasi2d.core.arrays import AnyArray, Floats

# A few features are no fluctuations of a random field if they have one of these.
CLEAR_PROMINENCE, CLEAR_CORRELATION = 2.5, 0.87
FEW_EXAMPLES = 10
# Below 0, because blur removes the skewness, and dark spheres are more common than bright ones.
MIN_DARK_SKEWNESS, CLEAR_SKEWNESS = -0.15, 0.6
# Gaps differ more than this. Reflections in a hexagonal bilayer, also a honeycomb, do not.
REFLECTION_CORRELATION = 0.97


@dataclass(frozen=True, slots=True, eq=False)
class Hypothesis:
    """A set of similar round features.

    Attributes
    ----------
    centers
        The best examples, as (x, y) in image pixels, shape (n, 2).
    candidates
        The examples and the other matches of similar contrast, likewise.
    radius
        The radius of their edge, in image pixels.
    is_dark
        Whether they are darker inside that edge than outside.
    bin_factor
        The binning at which they were found.
    gain
        The area times the contrast that they explain.
    correlation
        The examples' median correlation with their mean.
    energy, prominence
        The examples' mean gradient magnitude, and its ratio to the image's median.
    is_monolayer
        Whether gaps were seen between them, so that they do not overlap.
    """

    centers: Floats
    candidates: Floats
    radius: float
    is_dark: bool
    bin_factor: int
    gain: float
    correlation: float
    energy: float
    prominence: float
    is_monolayer: bool = False


def choose_hypothesis(hypotheses: list[Hypothesis], image: AnyArray) -> Hypothesis | None:
    """Return the hypothesis that describes particles, or None if all describe noise."""
    hypotheses = sorted(hypotheses, key=lambda hypothesis: -hypothesis.gain)
    is_below_noise = False
    for best in filter(_fits_well, hypotheses):
        if best.prominence > CLEAR_PROMINENCE or best.correlation > REFLECTION_CORRELATION:
            break
        if not _is_lattice(best):
            is_below_noise |= any(_are_symmetric(best, other) for other in hypotheses)
        if not is_below_noise:
            break
    else:
        return None
    best = next((other for other in hypotheses if _are_gaps_of(best, other, image)), best)
    rivals = [other for other in hypotheses if other.gain > 0.4 * best.gain]
    leaders = [other for other in rivals if other.gain > 0.8 * best.gain]
    if max(other.correlation for other in leaders) < REFLECTION_CORRELATION:
        for other in rivals:
            if spheres := _find_enclosed_spheres(other):
                distances, _ = KDTree(best.centers).query(spheres.centers)
                # The honeycomb may only confirm the spheres that were found.
                is_confirmed = np.mean(distances < 0.3 * spheres.radius) > 0.3
                distances, _ = KDTree(other.candidates).query(best.centers)
                is_confirmed &= np.mean(distances < 0.3 * spheres.radius) < 0.1
                return replace(best, is_monolayer=True) if is_confirmed else spheres
    return next((other for other in hypotheses if _are_reflections_in(best, other)), best)


def _fits_well(hypothesis: Hypothesis) -> bool:
    """Return whether the examples correlate better than the best matches in white noise."""
    if len(hypothesis.centers) >= FEW_EXAMPLES:
        return hypothesis.correlation > (0.72 if hypothesis.radius < 3 else 0.6)
    if hypothesis.prominence > CLEAR_PROMINENCE:
        return hypothesis.correlation > 0.72
    return hypothesis.prominence > 1.3 and hypothesis.correlation > CLEAR_CORRELATION


def _compute_spacings(centers: Floats) -> Floats:
    """Return the distance from each of `centers` to the nearest other one."""
    return np.asarray(KDTree(centers).query(centers, 2)[0][:, 1])


def _is_lattice(hypothesis: Hypothesis) -> bool:
    """Return whether the features are spaced more evenly than the extrema of a random field."""
    if len(hypothesis.centers) < 5 * FEW_EXAMPLES:
        return False
    low, high = np.quantile(_compute_spacings(hypothesis.centers), [0.2, 0.8])
    return bool(high < 1.08 * low)


def _are_symmetric(first: Hypothesis, second: Hypothesis) -> bool:
    """Return whether dark and bright features are alike, as they are in a Gaussian random field."""
    # Counts fluctuate as their square root.
    tolerance = 0.25 + 3 / np.sqrt(len(first.centers))
    return bool(
        first.radius == second.radius
        and first.is_dark != second.is_dark
        and abs(np.log(first.gain / second.gain)) < tolerance
        and abs(np.log(len(first.centers) / len(second.centers))) < tolerance
        and abs(first.correlation - second.correlation) < 0.06 * tolerance
    )


def _are_gaps_of(features: Hypothesis, spheres: Hypothesis, image: AnyArray) -> bool:
    """Return whether `features` are better explained as the gaps between `spheres`.

    Small gaps blur into round spots, which fit a template better than touching spheres do. The
    spaces between true reflections, in contrast, gain about a tenth as much as the reflections.
    """
    size_ratio, gain_ratio = spheres.radius / features.radius, spheres.gain / features.gain
    count_ratio = len(spheres.centers) / len(features.centers)
    if spheres.is_dark == features.is_dark or not 1 <= size_ratio <= 6:
        return False
    is_larger = size_ratio > 1.5 and gain_ratio > 0.3 and count_ratio > 0.2
    # A square lattice resembles its gaps, but the spheres cover more of the image.
    is_similar = gain_ratio > 0.2 and 0.6 < count_ratio < 1.25
    if is_similar and not is_larger:
        skewness = _compute_skewness(image, spheres)
        is_similar = spheres.is_dark == (skewness > MIN_DARK_SKEWNESS)
        if gain_ratio <= 0.45:  # unlike reflections, gaps almost touch each other
            spacing = np.median(_compute_spacings(features.centers))
            is_similar &= size_ratio < 1.3 and features.radius > max(0.35 * spacing, 2.5)
            is_similar &= abs(skewness) > CLEAR_SKEWNESS
    if not (is_larger or is_similar):
        return False
    distances, _ = KDTree(features.centers).query(spheres.centers)
    return bool(np.median(distances) > 0.7 * spheres.radius)


def _compute_skewness(image: AnyArray, features: Hypothesis) -> float:
    """Return the skewness of the intensity around `features`; positive if most of it is dark."""
    offsets = np.linspace(-2.5, 2.5, 15) * features.radius
    x, y = features.centers[:200].T[:, :, None, None]
    rows = np.clip(np.rint(y + offsets[:, None]).astype(int), 0, image.shape[0] - 1)
    columns = np.clip(np.rint(x + offsets).astype(int), 0, image.shape[1] - 1)
    values = image[rows, columns].astype(np.float64)
    values -= values.mean(axis=(1, 2), keepdims=True)
    return float(np.mean(values**3) / (np.mean(values**2) ** 1.5 + 1e-30))


def _are_reflections_in(features: Hypothesis, spheres: Hypothesis) -> bool:
    """Return whether `spheres` are the outlines around many of `features`."""
    if (
        spheres.is_dark == features.is_dark
        or spheres.radius < 1.8 * features.radius
        or spheres.gain < 0.2 * features.gain
        or len(spheres.centers) < 0.2 * len(features.centers)
        or not _fits_well(spheres)
    ):
        return False
    # The ring of a dark sphere's neighbors is concentric with it too, but such rings overlap.
    spacings = _compute_spacings(spheres.centers)
    if features.is_dark and spheres.radius > 0.63 * np.quantile(spacings, 0.15, method="lower"):
        return False
    distances, _ = KDTree(spheres.candidates).query(features.centers)
    return bool(np.mean(distances < 0.2 * spheres.radius) > 0.25)


def _find_enclosed_spheres(gaps: Hypothesis) -> Hypothesis | None:
    """Return the centers of the cells if `gaps` form a honeycomb, as in a close-packed layer."""
    if len(gaps.candidates) < 2 * FEW_EXAMPLES:
        return None
    tree = KDTree(gaps.candidates)
    spacing = np.median(tree.query(gaps.candidates, 2)[0][:, 1])
    # The farthest points from all gaps are vertices of the Voronoi diagram.
    distances, neighbors = tree.query(Voronoi(gaps.candidates, qhull_options="QJ").vertices, 6)
    is_enclosed = (distances[:, 0] > 0.8 * spacing) & (distances[:, 5] < 1.4 * spacing)
    cells = gaps.candidates[np.unique(np.sort(neighbors[is_enclosed]), axis=0)] @ np.array([1, 1j])
    # Random points also enclose voids, but not with sixfold symmetry.
    angles = np.angle(cells - cells.mean(axis=1, keepdims=True))
    centroids = cells[np.abs(np.exp(6j * angles).mean(axis=1)) > 0.7].mean(axis=1)
    centers = np.column_stack([centroids.real, centroids.imag])
    if len(centers) < 0.1 * len(gaps.candidates):
        return None
    radius = float(0.8 * np.median(distances[is_enclosed]))
    bin_factor = 2 ** max(round(np.log2(radius / 3.8)), 0)
    return replace(gaps, centers=centers, radius=radius, bin_factor=bin_factor, is_monolayer=True)
