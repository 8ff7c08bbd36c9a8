"""Non-overlapping centers for the crystallites. All drift equally, so separations are constant."""

import cmath
import functools
from dataclasses import dataclass

import numpy as np

from quasi2d.core.arrays import Complexes, Floats
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.simulate.synthetic.lattice_patches import LatticePatch
from quasi2d.simulate.synthetic.population import Population
from quasi2d.simulate.synthetic.settings import Planting

TRIAL_BATCH_SIZES = (8, 32, 128, *[256] * 16)
MAX_PLACEMENT_ATTEMPTS = 20


@dataclass(frozen=True, slots=True, eq=False)
class _BoundingDiscs:
    """Discs that cover each crystallite, relative to its center, shape (crystallites, discs)."""

    offsets: Complexes
    radii: Floats


def assign_centers(
    planting: Planting, population: Population, rng: np.random.Generator
) -> Complexes:
    """Return each crystallite's center as x + iy, before drift, by rejection sampling.

    Raise `InputError` if one does not fit: dropping or redrawing it would bias the distributions
    against large and long-lived crystallites.
    """
    crystallites = population.crystallites
    centers = np.full(len(crystallites), np.nan, complex)
    if not crystallites:
        return centers
    discs, box = _compute_bounding_discs(population), Box(planting.side, planting.side)
    outer_radii = (np.abs(discs.offsets) + discs.radii).max(axis=1) + planting.margin / 2
    if 2 * outer_radii.max() > planting.side:
        raise InputError(
            f"A crystallite and its margin are {2 * outer_radii.max():.0f} spacings across, in a "
            f"box of side {planting.side:g}. Increase `side`, or decrease `sizes` or `aspect`."
        )
    first_frames, last_frames = np.array(
        [(crystallite.first_frame, crystallite.last_frame) for crystallite in crystallites]
    ).T

    def sample_center(index: int) -> bool:
        """Set `centers[index]` to a free position, and return whether one was found."""
        first_frame, last_frame = first_frames[index], last_frames[index]
        others = np.unique(population.slots[max(first_frame - 1, 0) : last_frame + 2])
        others = others[~np.isnan(centers[others])]
        radii, other_radii = discs.radii[index], discs.radii[others][:, :, None]
        is_concurrent = (first_frames[others] <= last_frame) & (last_frames[others] >= first_frame)
        # Also avoid the crystallites of adjacent frames: a tracker would link the two.
        min_distances = np.where(
            is_concurrent[:, None, None],
            radii + other_radii + planting.margin,
            np.maximum(radii, other_radii) + 1,
        ).ravel()
        other_discs = centers[others, None] + discs.offsets[others]
        excluded_centers = (other_discs[:, :, None] - discs.offsets[index]).ravel()
        for batch_size in TRIAL_BATCH_SIZES:
            trials = rng.uniform(0, planting.side, (batch_size, 2)).view(complex)
            separations = (trials - excluded_centers).view(float).reshape(-1, 2)
            dx, dy = box.to_minimum_image(separations).T
            is_free = ((dx * dx + dy * dy).reshape(batch_size, -1) >= min_distances**2).all(axis=1)
            if is_free.any():
                centers[index] = trials[is_free.argmax(), 0]
                return True
        return False

    # Largest space-time volume first. After a failure, retry with that crystallite first.
    durations = last_frames - first_frames + 1
    order = np.argsort(-(outer_radii**2) * (durations + durations.mean()), kind="stable")
    for _ in range(MAX_PLACEMENT_ATTEMPTS):
        centers[:] = np.nan
        failed_index = next((index for index in order.tolist() if not sample_center(index)), None)
        if failed_index is None:
            return centers
        order = np.concatenate([[failed_index], order[order != failed_index]])
    raise InputError(
        f"The crystallites do not all fit in a box of side {planting.side:g} with a margin of "
        f"{planting.margin:g}. Decrease `coverage`, `sizes` or `margin`, or increase `side`."
    )


def _compute_bounding_discs(population: Population) -> _BoundingDiscs:
    """Return the rotated bounding discs of every crystallite."""
    get_discs = functools.cache(_split_into_discs)
    discs = [get_discs(crystallite.full_patch) for crystallite in population.crystallites]
    max_disc_count = max(map(len, discs))
    # Rows are padded with copies of their last disc.
    rows = np.array([row + row[-1:] * (max_disc_count - len(row)) for row in discs])
    angles = [crystallite.angle for crystallite in population.crystallites]
    rotations = np.array([cmath.rect(1, angle) for angle in angles])
    return _BoundingDiscs(rows[..., 0] * rotations[:, None], rows[..., 1].real)


def _split_into_discs(patch: LatticePatch) -> list[tuple[complex, float]]:
    """Return the centers and radii of discs that cover `patch`, as many as its aspect ratio."""
    sites = np.sort(patch.sites)
    disc_count = max(round((np.ptp(sites.real) + 1) / (np.ptp(sites.imag) + 1)), 1)
    discs = []
    for slab in np.array_split(sites, disc_count):
        center = complex((slab[0].real + slab[-1].real) / 2, slab.imag.mean())
        discs.append((center, float(np.abs(slab - center).max())))
    return discs
