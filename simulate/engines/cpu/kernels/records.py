"""The memory layout of the CPU engine. `quasi2d.simulate.engines.physics` defines the frame."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.simulate.engines.physics.contact_law import ContactCoefficients
from quasi2d.simulate.engines.physics.domain import Domain
from quasi2d.simulate.engines.physics.plates import Drive

type Record = Any
"""An element of a structured array."""

type Index = int | np.unsignedinteger
"""An integer, unsigned where possible: numba then omits the test for a negative index."""


class EventKind(IntEnum):
    """The type of a sphere's next event. The last three are in the order of their axes."""

    PAIR = 0
    SKIN_EXIT = 1
    WALL_X = 2
    WALL_Y = 3
    PLATE = 4


class LoopStatus(IntEnum):
    """The status of the event loop when it returns."""

    BETWEEN_CYCLES = 0
    RUNNING = 1
    LISTS_FULL = 2


def _define_fields(dtype: str, names: str) -> list[tuple[str, str]]:
    """Return a field of `dtype` for each of the space-separated `names`."""
    return [(name, dtype) for name in names.split()]


KINEMATICS_DTYPE = np.dtype(
    _define_fields("f8", "x y z vx vy vz next_event_time")
    + _define_fields("u4", "collision_count has_plate_contact"),
    align=True,
)
"""The data of a sphere that its neighbors read, in one cache line.

`next_event_time` excludes plate contacts. `has_plate_contact` is set if the plate search has
converged, so that the sphere's due time is a contact and not only a lower bound on one.
"""

SPIN_AND_PARTNER_DTYPE = np.dtype(
    _define_fields("f8", "spin_x spin_y spin_z")
    + _define_fields("u4", "partner partner_collision_count"),
    align=True,
)
"""The other data of a sphere. `partner` is a sphere index, or the sphere count + an `EventKind`."""

ANCHOR_DTYPE = np.dtype(
    _define_fields("f4", "x y") + _define_fields("u4", "neighbor_count cell_slot"), align=True
)
"""The center of a sphere's skin, its list's length, and its `CellList` slot."""

EVENT_DTYPE = np.dtype([("time", "f8"), ("sphere", "u4")], align=True)

COLLISION_DTYPE = np.dtype([("time", "f8"), *_define_fields("i8", "kind sphere partner")])

CLOCK_DTYPE = np.dtype(
    _define_fields("f8", "now window") + _define_fields("i8", "cycle status event_count log_count")
)


class CellList(NamedTuple):
    """The anchors by cell, in `cell_capacity` consecutive slots each, which form groups of 8."""

    coordinates: AnyArray
    """Shape (groups, 2, 8), flattened: the x and y of a group share one cache line."""
    occupancy: AnyArray
    """One byte per group, with a set bit for each slot in use."""
    sphere: AnyArray
    cell_capacity: int


class NeighborLists(NamedTuple):
    """For each sphere, the spheres whose anchors are within `list_range` of its anchor."""

    anchors: AnyArray
    neighbors: AnyArray
    """Indices of shape (blocks, spheres, lanes), flattened. Empty slots hold the sentinel index."""
    cells: CellList
    in_range: AnyArray
    """Workspace for the new list of one sphere."""
    changed: AnyArray
    """Workspace for the spheres that leave or enter that list."""
    is_marked: AnyArray
    """Workspace with one flag per sphere, all false between rebuilds."""


class EventQueue(NamedTuple):
    """The time at which each sphere is next processed, and workspace for one time window."""

    due_times: Floats
    candidates: AnyArray
    """The spheres that may be due in the window."""
    sorted_events: AnyArray
    heap: AnyArray
    """Events that arise during the window, or that overflow a bucket."""
    bucket_offsets: AnyArray
    search_spheres: AnyArray
    """The spheres in a batch of plate searches. The `search_` arrays are parallel."""
    search_z: Floats
    search_vz: Floats
    search_diameters: Floats
    search_times: Floats
    search_converged: Floats


class EngineState(NamedTuple):
    """All arrays and constants of the event loop."""

    kinematics: AnyArray
    """One record per sphere, then a sentinel with NaN coordinates."""
    spin_and_partner: AnyArray
    diameters: Floats | None
    """One per sphere, then one for the sentinel. None, like `masses`, if all are 1."""
    masses: Floats | None
    skin_factors: Floats | None
    """Each sphere's skin over `domain.skin`."""
    anchor_lead: float
    """How far ahead of a sphere its new anchor lies, as a fraction of its skin."""
    images: AnyArray
    """The periods that were subtracted from x and y, shape (n, 2)."""
    lists: NeighborLists
    queue: EventQueue
    totals: AnyArray
    """Two records: the current sums, and those at the start of the latest cycle."""
    clock: AnyArray
    collision_log: AnyArray
    """The collisions of the latest cycle, up to the array's length. Empty except in tests."""
    drive: Drive
    domain: Domain
    pair_coefficients: ContactCoefficients
    plate_coefficients: ContactCoefficients
    wall_coefficients: ContactCoefficients
