"""The CPU engine: allocation of the kernels' arrays, and the calls of the event loop."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import Quasi2DError
from quasi2d.simulate.engines.constants import (
    TOTALS_DTYPE,
    build_coefficients,
    build_domain,
    build_drive,
)
from quasi2d.simulate.engines.cpu.kernels import records
from quasi2d.simulate.engines.cpu.kernels.event_loop import (
    PREFETCH_DISTANCE,
    advance_cycle,
    sample_spheres,
)
from quasi2d.simulate.engines.cpu.kernels.event_queue import BUCKETS_PER_EVENT
from quasi2d.simulate.engines.cpu.kernels.neighbors import fill_neighbor_lists
from quasi2d.simulate.engines.cpu.kernels.records import (
    CellList,
    EngineState,
    EventQueue,
    LoopStatus,
    NeighborLists,
)
from quasi2d.simulate.engines.cpu.kernels.simd import GROUP_SIZE, LANE_COUNT
from quasi2d.simulate.engines.physics.domain import Domain
from quasi2d.simulate.model.parameters import ReducedParameters
from quasi2d.simulate.model.spheres import create_sphere_properties
from quasi2d.simulate.model.state import State

CACHE_LINE_BYTES = 64

EVENTS_PER_CALL = 500_000
"""Python handles Ctrl-C only between kernel calls."""

MAX_EVENTS_PER_SPHERE = 10**6
"""Per cycle. Only an inelastic collapse comes near this limit."""

MIXTURE_ANCHOR_LEAD = 0.4
"""Small spheres fly far between collisions, so an anchor ahead of them saves list rebuilds."""

POSITION_FIELDS = ["x", "y", "z"]
VELOCITY_FIELDS = ["vx", "vy", "vz"]
SPIN_FIELDS = ["spin_x", "spin_y", "spin_z"]


class CpuEngine:
    """The serial event-driven `Engine`. That protocol documents the members."""

    def __init__(self, parameters: ReducedParameters, state: State) -> None:
        self._parameters = parameters
        self.engine_state = build_engine_state(parameters, state)

    @property
    def cycle(self) -> int:
        return int(self._finish_cycle().clock["cycle"][0])

    @property
    def state(self) -> State:
        return get_state(self._finish_cycle())

    @property
    def totals(self) -> dict[str, float]:
        return self._get_totals(0)

    @property
    def previous_totals(self) -> dict[str, float]:
        return self._get_totals(1)

    @property
    def anchors(self) -> AnyArray:
        return _extract_fields(self._finish_cycle().lists.anchors, ["x", "y"])

    def set_gamma(self, gamma: float) -> None:
        drive = build_drive(self._parameters, gamma)
        self.engine_state = self._finish_cycle()._replace(drive=drive)

    def run_cycle(self, sample_times: Sequence[float] = ()) -> list[State]:
        self._finish_cycle()
        samples = []
        for time in sample_times:
            self.engine_state = advance_engine_state(self.engine_state, time)
            while self.engine_state.clock["now"][0] < time:
                self.engine_state = advance_engine_state(self.engine_state, time)
            samples.append(_sample_state(self.engine_state, time))
        self.engine_state = advance_engine_state(self.engine_state)
        self._finish_cycle()
        return samples

    def restore(
        self, cycle: int, state: State, anchors: AnyArray, totals: Mapping[str, float]
    ) -> None:
        restored = build_engine_state(self._parameters, state, anchors)
        restored.clock["cycle"] = cycle
        for name, total in totals.items():
            restored.totals[name] = total
        self.engine_state = restored._replace(drive=self.engine_state.drive)

    def _get_totals(self, row: int) -> dict[str, float]:
        values = self._finish_cycle().totals[row].item()
        return dict(zip(TOTALS_DTYPE.names or (), values, strict=True))

    def _finish_cycle(self) -> EngineState:
        """Finish the cycle in progress, if any, and return the engine state."""
        while self.engine_state.clock["status"][0] != LoopStatus.BETWEEN_CYCLES:
            self.engine_state = advance_engine_state(self.engine_state)
        return self.engine_state


def build_engine_state(
    parameters: ReducedParameters, state: State, anchor_positions: AnyArray | None = None
) -> EngineState:
    """Copy `state` into the kernels' arrays. `anchor_positions` has shape (n, 2)."""
    sphere_count, domain = parameters.particles, build_domain(parameters)
    kinematics = _allocate_aligned(sphere_count + 1, records.KINEMATICS_DTYPE)
    spin_and_partner = _allocate_aligned(sphere_count, records.SPIN_AND_PARTNER_DTYPE)
    for axis in range(3):
        kinematics[POSITION_FIELDS[axis]] = np.append(state.positions[:, axis], np.nan)
        kinematics[VELOCITY_FIELDS[axis]][:sphere_count] = state.velocities[:, axis]
        spin_and_partner[SPIN_FIELDS[axis]] = state.spins[:, axis]
    if anchor_positions is None:
        sides = np.array([domain.lx, domain.ly])
        anchor_positions = (state.positions[:, :2] + sides / 2) % sides - sides / 2
    anchors = _allocate_aligned(sphere_count, records.ANCHOR_DTYPE)
    anchors["x"], anchors["y"] = anchor_positions.T
    clock = np.zeros(1, records.CLOCK_DTYPE)
    clock["window"] = parameters.period / 256
    diameters = masses = skin_factors = None
    if not parameters.has_unit_spheres:
        spheres = create_sphere_properties(parameters)
        diameters, masses = np.append(spheres.diameters, 1.0), spheres.masses.copy()
        skin_factors = _compute_skins(spheres.diameters, domain) / domain.skin
    images = np.zeros((sphere_count, 2), np.int64)
    images[:] = 0 if state.images is None else state.images
    return EngineState(
        kinematics=kinematics,
        spin_and_partner=spin_and_partner,
        diameters=diameters,
        masses=masses,
        skin_factors=skin_factors,
        anchor_lead=0.0 if parameters.has_unit_spheres else MIXTURE_ANCHOR_LEAD,
        images=images,
        lists=_build_neighbor_lists(anchors, domain),
        queue=_allocate_event_queue(sphere_count),
        totals=np.zeros(2, TOTALS_DTYPE),
        clock=clock,
        collision_log=np.zeros(0, records.COLLISION_DTYPE),
        drive=build_drive(parameters, parameters.gamma),
        domain=domain,
        pair_coefficients=build_coefficients(parameters, "pair"),
        plate_coefficients=build_coefficients(parameters, "plate"),
        wall_coefficients=build_coefficients(parameters, "wall"),
    )


def get_state(engine: EngineState) -> State:
    """Return a copy of the state. Valid only between cycles."""
    kinematics = engine.kinematics[:-1]
    return State(
        _extract_fields(kinematics, POSITION_FIELDS),
        _extract_fields(kinematics, VELOCITY_FIELDS),
        _extract_fields(engine.spin_and_partner, SPIN_FIELDS),
        engine.images.copy(),
    )


def _sample_state(engine: EngineState, time: float) -> State:
    """Return the state at `time`, at which the event loop has stopped."""
    positions, velocities = np.empty((2, len(engine.images), 3))
    images = np.empty_like(engine.images)
    sample_spheres(engine, time, positions, velocities, images)
    spins = _extract_fields(engine.spin_and_partner, SPIN_FIELDS)
    return State(positions, velocities, spins, images)


def advance_engine_state(engine: EngineState, stop_time: float = np.inf) -> EngineState:
    """Process up to `EVENTS_PER_CALL` events, or enlarge full lists, and return the new state.

    Events from `stop_time` on stay queued. After Ctrl-C, either `engine` or the returned state is
    consistent.
    """
    clock, sphere_count = engine.clock[0], len(engine.spin_and_partner)
    if clock["status"] == LoopStatus.LISTS_FULL:
        block_count = 2 * len(engine.lists.neighbors) // (LANE_COUNT * sphere_count)
        lists = _build_neighbor_lists(engine.lists.anchors, engine.domain, block_count)
        engine = engine._replace(lists=lists, clock=engine.clock.copy())
        engine.clock["status"] = LoopStatus.RUNNING
        return engine
    has_collapsed = clock["event_count"] > MAX_EVENTS_PER_SPHERE * sphere_count
    if clock["status"] == LoopStatus.RUNNING and has_collapsed:
        raise Quasi2DError(
            f"Inelastic collapse: one cycle took more than {MAX_EVENTS_PER_SPHERE} events per "
            "sphere. Increase `least_rebound` or `restitution`, or reduce `particles`."
        )
    advance_cycle(engine, EVENTS_PER_CALL, min(stop_time, engine.drive.period))
    return engine


def _compute_skins(diameters: AnyArray, domain: Domain) -> AnyArray:
    """Return skins that give all spheres the same radius + skin, and so the same list range."""
    # Only the minimum image of a pair may be able to collide.
    max_increase = (min(domain.lx, domain.ly) / 2 - 1.01 * diameters.max()) / 2 - 2 * domain.skin
    return np.asarray(domain.skin + ((diameters.max() - diameters) / 2).clip(0, max_increase))


def _build_neighbor_lists(anchors: AnyArray, domain: Domain, block_count: int = 2) -> NeighborLists:
    """Build the lists from `anchors`, doubling `block_count` until every list fits."""
    sphere_count, list_capacity = len(anchors), block_count * LANE_COUNT
    anchors["neighbor_count"] = 0
    neighbors = _allocate_aligned(sphere_count * list_capacity, np.uint32)
    neighbors[:] = sphere_count
    cell_capacity = list_capacity // 2
    slot_count = domain.column_count * domain.row_count * cell_capacity
    cells = CellList(
        coordinates=_allocate_aligned(2 * slot_count, np.float32),
        occupancy=np.zeros(slot_count // GROUP_SIZE, np.uint8),
        sphere=_allocate_aligned(slot_count, np.uint32),
        cell_capacity=cell_capacity,
    )
    in_range, changed = np.zeros((2, 9 * cell_capacity + LANE_COUNT), np.uint32)
    is_marked = np.zeros(sphere_count + 1, np.bool_)
    lists = NeighborLists(anchors, neighbors, cells, in_range, changed, is_marked)
    if fill_neighbor_lists(lists, domain):
        return lists
    return _build_neighbor_lists(anchors, domain, 2 * block_count)


def _allocate_event_queue(sphere_count: int) -> EventQueue:
    """Return an empty queue, padded for SIMD loads and prefetches past the last sphere."""
    capacity = sphere_count + LANE_COUNT + PREFETCH_DISTANCE
    due_times = _allocate_aligned(-(-sphere_count // LANE_COUNT) * LANE_COUNT, np.float64)
    due_times[:] = np.inf
    search_diameters = _allocate_aligned(capacity, np.float64)
    search_diameters[:] = 1
    return EventQueue(
        due_times=due_times,
        candidates=np.zeros(capacity, np.uint32),
        sorted_events=np.zeros(capacity, records.EVENT_DTYPE),
        heap=np.zeros(2 * capacity, records.EVENT_DTYPE),
        bucket_offsets=np.zeros(BUCKETS_PER_EVENT * capacity, np.uint32),
        search_spheres=np.zeros(capacity, np.uint32),
        search_z=_allocate_aligned(capacity, np.float64),
        search_vz=_allocate_aligned(capacity, np.float64),
        search_diameters=search_diameters,
        search_times=_allocate_aligned(capacity, np.float64),
        search_converged=_allocate_aligned(capacity, np.float64),
    )


def _allocate_aligned(count: int, dtype: DTypeLike) -> AnyArray:
    """Return `count` zeros, aligned to a cache line."""
    byte_count = count * np.dtype(dtype).itemsize
    buffer = np.zeros(byte_count + CACHE_LINE_BYTES, np.uint8)
    return buffer[-buffer.ctypes.data % CACHE_LINE_BYTES :][:byte_count].view(dtype)


def _extract_fields(array: AnyArray, names: list[str]) -> AnyArray:
    """Return the fields `names` of a structured array as columns."""
    return np.column_stack([array[name] for name in names])
