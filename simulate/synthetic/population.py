"""The sizes, lifespans, merges and splits of the planted crystallites.

Every frame has the same number of slots, with one crystallite in each. When a crystallite ends, a
new one fills its slot in the next frame, at another position.
"""

import functools
import itertools
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
lazy import pandas as pd

from quasi2d.core.arrays import Floats, Ints, Ints32
from quasi2d.core.errors import InputError
from quasi2d.simulate.synthetic.lattice_patches import (
    Dumbbell,
    LatticePatch,
    build_dumbbell,
    build_patch,
)
from quasi2d.simulate.synthetic.settings import MIN_EVENT_SIZE, Planting

logger = logging.getLogger(__name__)

NO_TRUE_TRACK = -1
BLOB_VARIANT_COUNT = 16
MAX_SLOT_FRAME_COUNT = 20_000_000
TRUNCATION_WARNING_FRACTION = 0.01
_TRACK_DTYPES = frozendict(
    track=int,
    first_frame=int,
    last_frame=int,
    mean_size=float,
    orientation=float,
    split_from=int,
    merged_into=int,
    symmetry=int,
)


@dataclass(frozen=True, slots=True, eq=False)
class PlantedEvent:
    """A merge or split of a crystallite and a fragment. `frame` is the first frame after it."""

    kind: Literal["merge", "split"]
    frame: int
    fragment_track: int
    dumbbell: Dumbbell


@dataclass(frozen=True, slots=True, eq=False)
class PlantedCrystallite:
    """A crystallite from `first_frame` to `last_frame` inclusive, rotated by `angle` radians."""

    track: int
    first_frame: int
    last_frame: int
    symmetry: int
    angle: float
    body: LatticePatch
    event: PlantedEvent | None

    def get_patches(self, frame: int) -> list[tuple[int, LatticePatch]]:
        """Return the track and patch of each of its one or two clusters in `frame`."""
        event = self.event
        if event is None:
            return [(self.track, self.body)]
        if (frame >= event.frame) == (event.kind == "merge"):
            return [(self.track, event.dumbbell.joined)]
        return [(self.track, self.body), (event.fragment_track, event.dumbbell.fragment)]

    @property
    def full_patch(self) -> LatticePatch:
        """The union of its sites over all frames."""
        return self.body if self.event is None else self.event.dumbbell.joined


@dataclass(frozen=True, slots=True, eq=False)
class Population:
    """All `crystallites`, and in `slots` their indices, shape (frames, slots)."""

    crystallites: list[PlantedCrystallite]
    slots: Ints32

    def build_track_table(self) -> pd.DataFrame:
        """Return one row per track, with the lattice orientation in degrees."""
        rows: list[tuple[float, ...]] = []
        for crystallite in self.crystallites:
            track, first, last = crystallite.track, crystallite.first_frame, crystallite.last_frame
            symmetry = crystallite.symmetry
            angle = math.degrees(crystallite.angle) % (360 / symmetry)
            mean_size = float(len(crystallite.body))
            if event := crystallite.event:
                before, after = (first, event.frame - 1), (event.frame, last)
                is_merge = event.kind == "merge"
                separate, joined = (before, after) if is_merge else (after, before)
                related_tracks = (NO_TRUE_TRACK, track) if is_merge else (track, NO_TRUE_TRACK)
                fragment_size = len(event.dumbbell.fragment)
                rows.append(
                    (
                        event.fragment_track,
                        *separate,
                        fragment_size,
                        angle,
                        *related_tracks,
                        symmetry,
                    )
                )
                joined_fraction = (joined[1] - joined[0] + 1) / (last - first + 1)
                mean_size += joined_fraction * (len(event.dumbbell.joined) - mean_size)
            rows.append(
                (track, first, last, mean_size, angle, NO_TRUE_TRACK, NO_TRUE_TRACK, symmetry)
            )
        table = pd.DataFrame(sorted(rows), columns=list(_TRACK_DTYPES)).astype(dict(_TRACK_DTYPES))
        table.insert(3, "links", table["last_frame"] - table["first_frame"])
        symmetries = table.pop("symmetry")
        return table.assign(
            birth_seen=table["first_frame"] > 0,
            death_seen=table["last_frame"] < len(self.slots) - 1,
            symmetry=symmetries,
        )


def draw_population(planting: Planting, rng: np.random.Generator) -> Population:
    """Draw every crystallite of the trajectory. Tracks are numbered in order of birth."""
    slot_count, draw_size = _create_size_sampler(planting, rng)
    if slot_count * planting.frames > MAX_SLOT_FRAME_COUNT:
        raise InputError(
            f"{planting.frames} frames of {slot_count} crystallites exceed the limit of "
            f"{MAX_SLOT_FRAME_COUNT:,} in total. Decrease `frames`, `side` or `coverage`."
        )
    get_patch = functools.cache(functools.partial(build_patch, planting))
    get_dumbbell = functools.cache(functools.partial(build_dumbbell, planting))
    tracks = itertools.count()
    crystallites: list[PlantedCrystallite] = []
    slots = np.full((planting.frames, slot_count), -1, np.int32)
    for first_frame in range(planting.frames):
        for slot in np.flatnonzero(slots[first_frame] < 0).tolist():
            track, size = next(tracks), draw_size(slot, first_frame)
            link_count = _draw_link_count(planting, size, rng)
            last_frame = min(first_frame + link_count, planting.frames - 1)
            variant = int(rng.integers(BLOB_VARIANT_COUNT)) if planting.shape == "blob" else 0
            angle, event_draw = rng.uniform(0, 2 * math.pi), rng.random()
            if planting.orientations:
                angle = math.radians(planting.orientations[slot % len(planting.orientations)])
            symmetries = planting.symmetries
            symmetry = symmetries[slot % len(symmetries)]
            is_eligible = size >= MIN_EVENT_SIZE and last_frame > first_frame
            event = None
            if is_eligible and event_draw < planting.merges + planting.splits:
                event = PlantedEvent(
                    kind="merge" if event_draw < planting.merges else "split",
                    frame=int(rng.integers(first_frame, last_frame)) + 1,
                    fragment_track=next(tracks),
                    dumbbell=get_dumbbell(symmetry, size, variant),
                )
            body = get_patch(symmetry, size, variant) if event is None else event.dumbbell.body
            slots[first_frame : last_frame + 1, slot] = len(crystallites)
            crystallites.append(
                PlantedCrystallite(track, first_frame, last_frame, symmetry, angle, body, event)
            )
    return Population(crystallites, slots)


def _draw_link_count(planting: Planting, size: int, rng: np.random.Generator) -> int:
    """Draw a geometric lifespan. It is memoryless, so the first frame is already stationary."""
    mean = planting.compute_mean_links(size)
    return planting.frames if mean == math.inf else int(rng.geometric(1 / (1 + mean))) - 1


def _create_size_sampler(
    planting: Planting, rng: np.random.Generator
) -> tuple[int, Callable[[int, int], int]]:
    """Return the slot count, and a function of (slot, frame) that draws a new crystallite size."""
    if planting.sizes or not planting.coverage:
        return len(planting.sizes), lambda slot, frame: planting.sizes[slot]
    sizes, probabilities = _compute_size_distribution(planting)
    birth_weights = probabilities
    if planting.lifespan < math.inf:
        # Dividing by the mean duration keeps the size distribution within each frame unbiased.
        mean_links = np.array([planting.compute_mean_links(size) for size in sizes.tolist()])
        birth_weights = probabilities / (1 + mean_links)
    initial_cdf, birth_cdf = np.cumsum(probabilities), np.cumsum(birth_weights)

    def draw_size(slot: int, frame: int) -> int:
        cdf = birth_cdf if frame else initial_cdf
        return int(sizes[cdf.searchsorted(rng.random() * cdf[-1])])

    expected_site_count = planting.coverage * planting.side**2 * planting.lattice_density
    return max(1, round(expected_site_count / float(sizes @ probabilities))), draw_size


def _compute_size_distribution(planting: Planting) -> tuple[Ints, Floats]:
    """Return the sizes up to `planting.max_size` and their probabilities; warn if truncated."""
    sizes = np.arange(planting.smallest, 6 * planting.max_size + 1)
    exponents = planting.size_exponent * np.log(sizes) - sizes / planting.size_cutoff
    weights = np.exp(exponents - exponents.max())
    in_range = sizes <= planting.max_size
    truncated_fraction = weights[~in_range].sum() / weights.sum()
    if truncated_fraction > TRUNCATION_WARNING_FRACTION:
        logger.warning(
            "The size distribution is truncated at %d particles in this box, which removes at "
            "least %.0f%% of it. Increase `side` to keep its tail.",
            planting.max_size,
            100 * truncated_fraction,
        )
    return sizes[in_range], weights[in_range] / weights[in_range].sum()
