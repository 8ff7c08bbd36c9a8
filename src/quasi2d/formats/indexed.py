"""`IndexedTrajectory`, which every reader returns, and the functions that readers share."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from quasi2d.core.arrays import Bools, Floats, Ints
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, Trajectory, TrajectoryMetadata

logger = logging.getLogger(__name__)

_MAX_MASK_SIZE = 1 << 20

_PARTICLE_FIELDS = ("positions", "z", "ids", "images", "velocities", "types", "diameters")
DROPPED_KEY = "left out"
"""Key of `TrajectoryMetadata.understood` that describes dropped rows and frames."""


@dataclass(frozen=True, slots=True, eq=False)
class Cell:
    """A 3D box: the rows of `edges`, shape (4, 3), are the edges a, b, c and the origin."""

    edges: Floats
    periodic: tuple[bool, ...]


@dataclass(eq=False)
class IndexedTrajectory(Trajectory):
    """A trajectory whose frame numbers and particle counts are known without loading frames.

    Attributes
    ----------
    source
        Metadata of the trajectory.
    frame_numbers
        Increasing `Frame.number` of each frame, shape (frames,).
    particle_counts
        Number of particles in each frame, shape (frames,).
    load_frame
        Returns the frame at an index. It must be thread-safe.
    steps
        `Frame.step` of each frame, shape (frames,), if known.
    load_cell
        Returns the 3D box at an index, which a layer outside the x–y plane needs.
    """

    source: TrajectoryMetadata
    frame_numbers: Ints
    particle_counts: Ints
    load_frame: Callable[[int], Frame]
    steps: Ints | None = None
    load_cell: Callable[[int], Cell | None] = field(default=lambda _: None)

    def __len__(self) -> int:
        return len(self.frame_numbers)

    def read_frame(self, index: int) -> Frame:
        return self.load_frame(index)


def build_frame_index(
    frames: Sequence[Frame] | Trajectory, metadata: TrajectoryMetadata
) -> IndexedTrajectory:
    """Return an `IndexedTrajectory` over `frames`, visiting each frame once."""
    index = np.array([(frame.number, len(frame)) for frame in frames], np.int64).reshape(-1, 2)
    return IndexedTrajectory(metadata, index[:, 0], index[:, 1], frames.__getitem__)


def add_read_note(trajectory: IndexedTrajectory, key: str, text: str) -> IndexedTrajectory:
    """Return a copy of `trajectory` with `source.understood[key]` set to `text`."""
    understood = {**trajectory.source.understood, key: text}
    return replace(trajectory, source=replace(trajectory.source, understood=understood))


def add_read_warning(trajectory: IndexedTrajectory, key: str, text: str) -> IndexedTrajectory:
    """Add a note as `add_read_note` does, after any with that `key`, and log it as a warning."""
    logger.warning("%s: %s: %s.", trajectory.source.name, key, text)
    previous = trajectory.source.understood.get(key)
    return add_read_note(trajectory, key, f"{previous}; {text}" if previous else text)


def assign_boxes(
    trajectory: IndexedTrajectory, get_box: Callable[[int], Box | None]
) -> IndexedTrajectory:
    """Return a view of `trajectory` in which the frame at each index has `get_box(index)`."""
    return replace(
        trajectory,
        load_frame=lambda index: replace(trajectory.load_frame(index), box=get_box(index)),
    )


def are_all_finite(positions: Floats) -> bool:
    """Return whether every coordinate is finite."""
    if positions.size < _MAX_MASK_SIZE:
        return bool(np.isfinite(positions).all())
    with np.errstate(all="ignore"):
        # A finite sum decides the common case without allocating a mask.
        return bool(np.isfinite(positions.sum()) or np.isfinite(positions).all())


def find_finite_rows(positions: Floats) -> Bools:
    """Return the mask of particles whose x and y are both finite."""
    return np.isfinite(positions[:, 0]) & np.isfinite(positions[:, 1])


def select_particles(frame: Frame, mask: Bools) -> Frame:
    """Return the particles of `frame` in `mask`, with their source rows in `Frame.rows`."""
    if mask.all():
        return frame
    fields = {name: getattr(frame, name) for name in _PARTICLE_FIELDS}
    return replace(
        frame,
        **{name: values[mask] for name, values in fields.items() if values is not None},
        rows=np.flatnonzero(mask) if frame.rows is None else frame.rows[mask],
        labels={name: values[mask] for name, values in frame.labels.items()},
    )


def project_cell(cell: Floats, periodic: tuple[bool, bool], location: str) -> Box:
    """Return the planar `Box` of a 3D `cell`, whose rows are the edges a, b, c and the origin."""
    (lx, a_y, a_z), (tilt, ly, b_z), _, (origin_x, origin_y, _) = cell.tolist()
    if not (np.isfinite(cell).all() and lx > 0 and ly > 0):
        raise InputError(f"{location}: the box is {lx:g} × {ly:g}; expected finite positive sides.")
    if max(abs(a_y), abs(a_z), abs(b_z)) > 1e-7 * lx:
        raise InputError(
            f"{location}: the box does not lie in the x–y plane with its first edge along x. "
            "Rotate the system."
        )
    return _build_box(lx, ly, tilt, (origin_x, origin_y), periodic)


# Validating a box is slow, and consecutive frames usually share one.
_build_box = lru_cache(8)(Box)
