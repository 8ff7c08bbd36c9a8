"""Frames in the order of their identities, unwrapped and without drift."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quasi2d.analysis.kernels.dynamics.motion import find_grid_cells, match_sorted_ids
from quasi2d.analysis.structure.crystallites import Crystallites
from quasi2d.core.arrays import Floats, Ints
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame

# At this limit, the minimum image lowers the variance of Gaussian steps by about 2%.
LONG_STEP_IN_PERIODS, MAX_LONG_STEP_FRACTION = 0.4, 0.04
TILES_PER_AXIS = 4
TILE_COUNT = TILES_PER_AXIS**2
# A particle's category is its tile × `PHASE_COUNT` + its phase.
LIQUID, CRYSTAL, UNCLASSIFIED = range(PHASE_COUNT := 3)
PHASE_INDICES = frozendict(all=[LIQUID, CRYSTAL, UNCLASSIFIED], crystal=[CRYSTAL], liquid=[LIQUID])

type Categories = NDArray[np.uint8]
type Rows = Ints | slice


def classify_phases(crystallites: Crystallites) -> Categories:
    """Return each particle's phase. One outside crystallites with no order is unclassified."""
    is_crystal = crystallites.labels >= 0
    is_unclassified = ~(is_crystal | crystallites.tessellation.is_defined)
    return is_crystal.view(np.uint8) + is_unclassified.view(np.uint8) * np.uint8(UNCLASSIFIED)


def select_phase(sums: Floats, phase: str) -> Floats:
    """Reduce `sums`, shape (time blocks, categories, ...), to the tiles of `phase`."""
    by_phase = sums.reshape(len(sums), TILE_COUNT, PHASE_COUNT, *sums.shape[2:])
    return np.asarray(by_phase[:, :, PHASE_INDICES[phase]].sum(axis=2))


def assign_tiles(positions: Floats) -> Categories:
    """Return each particle's tile in a grid over the bounding rectangle of `positions`."""
    return find_grid_cells(np.ascontiguousarray(positions, np.float64), TILES_PER_AXIS)


def are_steps_ambiguous(steps: Floats, box: Box) -> bool:
    """Return whether so many minimum-image `steps` approach half a period that some exceed it."""
    fractions = np.abs(steps @ np.linalg.inv(box.vectors)[:, list(box.periodic)])
    long_count = np.count_nonzero(fractions > LONG_STEP_IN_PERIODS)
    return bool(long_count > MAX_LONG_STEP_FRACTION * fractions.size)


@dataclass(frozen=True, slots=True, eq=False)
class UnwrappedFrame:
    """The identified particles of one frame.

    Attributes
    ----------
    index
        The frame's index in the run.
    ids
        Increasing. Consecutive frames with the same particles share this array.
    positions
        Unwrapped and without drift, shape (n, 2).
    categories
        The current phase, and the tile where the particle's track started.
    start_indices
        The first frame from which each particle's periodic images are known; None for all frames.
    """

    index: int
    ids: Ints
    positions: Floats
    categories: Categories
    start_indices: Ints | None = None

    def get_positions(self, rows: Rows) -> Floats:
        """Return `positions[rows]`; `take` is several times faster than indexing."""
        return self.positions[rows] if isinstance(rows, slice) else self.positions.take(rows, 0)

    def match_origin(self, origin: UnwrappedFrame) -> tuple[Rows, Rows]:
        """Return the rows in `origin` and in this frame of the particles with a displacement."""
        if origin.ids is self.ids:
            return slice(None), slice(None)
        origin_rows, rows = match_sorted_ids(origin.ids, self.ids)
        if self.start_indices is None:
            return origin_rows, rows
        is_continuous = self.start_indices[rows] <= origin.index
        return origin_rows[is_continuous], rows[is_continuous]


class Unwrapper:
    """Converts the frames of a run, in order.

    Without `Frame.images`, a step in a periodic box is its minimum image, and all tracks restart
    where that is ambiguous. The drift is the cumulative mean step of the particles that two
    successive frames share.
    """

    def __init__(self, *, remove_drift: bool) -> None:
        self._remove_drift = remove_drift
        self._drift = 0j
        self._previous: UnwrappedFrame | None = None
        self._tiles = np.empty(0, np.uint8)
        self._particle_count = self._continued_count = 0

    @property
    def continued_fraction(self) -> float | None:
        """The fraction of particles with a predecessor; None before the second frame."""
        return self._continued_count / self._particle_count if self._particle_count else None

    def unwrap(self, index: int, frame: Frame, phases: Categories | None) -> UnwrappedFrame | None:
        """Return the particles of `frame` with a non-negative id, or None if it has none."""
        previous, box = self._previous, frame.box
        if frame.ids is None:
            return None
        ids, selection = self._sort_ids(frame.ids, frame.number)
        if not len(ids):
            return None
        positions = np.array(frame.positions, np.float64, order="C")
        if box is not None and frame.images is not None:
            positions += frame.images.astype(np.float64) @ box.vectors
        positions = positions[selection]
        # As complex numbers, both coordinates are shifted or summed in one contiguous loop.
        points = positions.view(np.complex128)[:, 0]
        points -= self._drift
        is_unchanged = previous is not None and ids is previous.ids
        tiles = self._tiles if is_unchanged else assign_tiles(frame.positions[selection])
        start_indices = None
        if previous is not None:
            previous_rows, rows = UnwrappedFrame(index, ids, positions, tiles).match_origin(
                previous
            )
            tiles[rows] = self._tiles[previous_rows]
            earlier = previous.get_positions(previous_rows)
            steps = positions[rows] - earlier
            if box is not None and any(box.periodic) and frame.images is None:
                steps = box.to_minimum_image(steps)
                start_indices = np.full(len(ids), index)
                if are_steps_ambiguous(steps, box):
                    # A copy of `ids` makes `match_origin` apply `start_indices`.
                    ids, steps = ids.copy(), steps[:0]
                else:
                    positions[rows] = earlier + steps
                    known = previous.start_indices
                    start_indices[rows] = 0 if known is None else known[previous_rows]
            if self._remove_drift and len(steps):
                mean_step = complex(steps.view(np.complex128).mean())
                points -= mean_step
                self._drift += mean_step
            self._particle_count += len(frame)
            self._continued_count += len(steps)
        categories = tiles * np.uint8(PHASE_COUNT)
        categories += np.uint8(UNCLASSIFIED) if phases is None else phases[selection]
        self._previous = UnwrappedFrame(index, ids, positions, categories, start_indices)
        self._tiles = tiles
        return self._previous

    def _sort_ids(self, frame_ids: Ints, frame_number: int) -> tuple[Ints, Rows]:
        """Return the non-negative ids in increasing order, and their rows."""
        previous = self._previous
        if previous is not None and np.array_equal(frame_ids, previous.ids):
            return previous.ids, slice(None)
        rows = np.argsort(frame_ids)[np.count_nonzero(frame_ids < 0) :]
        ids = frame_ids[rows].astype(np.int64)
        if previous is not None and np.array_equal(ids, previous.ids):
            return previous.ids, rows
        if len(duplicates := ids[1:][ids[1:] == ids[:-1]]):
            raise InputError(
                f"Frame {frame_number} has the id {duplicates[0]} more than once; expected unique "
                "ids, or negative ones for unlinked particles."
            )
        return ids, rows
