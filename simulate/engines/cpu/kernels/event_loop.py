"""The event loop."""

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.runtime.jit import compile_inline, compile_kernel
from quasi2d.simulate.engines.cpu.kernels.collisions import collide_pair, collide_with_box
from quasi2d.simulate.engines.cpu.kernels.event_queue import (
    is_earlier,
    open_window,
    pop_event,
    push_event,
)
from quasi2d.simulate.engines.cpu.kernels.neighbors import move_anchor, prefetch_list
from quasi2d.simulate.engines.cpu.kernels.predictions import predict_next_event
from quasi2d.simulate.engines.cpu.kernels.records import EngineState, EventKind, Index, LoopStatus
from quasi2d.simulate.engines.cpu.kernels.simd import LANE_COUNT, prefetch_element
from quasi2d.simulate.engines.cpu.kernels.spheres import (
    get_or_one,
    load_sphere,
    prefetch_if_present,
)
from quasi2d.simulate.engines.physics.collisions import transform_to_laboratory
from quasi2d.simulate.engines.physics.domain import wrap_position
from quasi2d.simulate.engines.physics.intrinsics import select_value
from quasi2d.simulate.engines.physics.plates import advance_plate_search
from quasi2d.simulate.engines.physics.vectors import Vector

WINDOW_EVENTS_PER_SPHERE = 1 / 16
"""The duration of a window adapts to hold about this many events."""

PREFETCH_DISTANCE = 8
"""In events."""

MAX_CACHED_SPHERES = 20_000
"""Up to this count the neighbors are in the processor's cache, and are not prefetched."""


@compile_inline
def _prefetch_sphere(engine: EngineState, sphere: Index) -> None:
    prefetch_element(engine.kinematics, sphere)
    prefetch_element(engine.spin_and_partner, sphere)
    prefetch_element(engine.queue.due_times, sphere)
    prefetch_list(engine.lists, sphere)
    prefetch_if_present(engine.diameters, sphere)
    prefetch_if_present(engine.masses, sphere)
    prefetch_if_present(engine.skin_factors, sphere)


@compile_inline
def _prefetch_neighbors(engine: EngineState, sphere: Index) -> None:
    for lane in range(LANE_COUNT):
        neighbor = engine.lists.neighbors[np.uint64(sphere * LANE_COUNT + lane)]
        prefetch_element(engine.kinematics, neighbor)


@compile_inline
def _prefetch_events(engine: EngineState, index: int) -> None:
    """Prefetch for the events after `index`: a sphere, then its partner, then their neighbors."""
    events, predictions = engine.queue.sorted_events, engine.spin_and_partner
    _prefetch_sphere(engine, events[np.uint64(index + PREFETCH_DISTANCE)].sphere)
    sphere = events[np.uint64(index + PREFETCH_DISTANCE // 2)].sphere
    _prefetch_sphere(engine, predictions[sphere].partner)
    if len(predictions) > MAX_CACHED_SPHERES:
        sphere = events[np.uint64(index + PREFETCH_DISTANCE // 4)].sphere
        partner = predictions[sphere].partner
        _prefetch_neighbors(engine, sphere)
        _prefetch_neighbors(engine, select_value(partner < len(predictions), partner, sphere))


@compile_inline
def _log_collision(engine: EngineState, now: float, kind: int, sphere: int, partner: int) -> None:
    """Append to the collision log, if it is enabled. A full log overwrites its last entry."""
    if len(engine.collision_log):
        clock = engine.clock[0]
        entry = engine.collision_log[min(clock.log_count, len(engine.collision_log) - 1)]
        entry.time, entry.kind, entry.sphere, entry.partner = now, kind, sphere, partner
        clock.log_count += 1


@compile_inline
def _compute_next_anchor(engine: EngineState, sphere: Index, now: float) -> tuple[float, float]:
    """Return the unwrapped anchor of a sphere that leaves its skin at `now`."""
    motion, time = engine.kinematics[sphere], now
    if engine.anchor_lead:
        lead = engine.anchor_lead * engine.domain.skin * get_or_one(engine.skin_factors, sphere)
        time += lead / np.sqrt(motion.vx**2 + motion.vy**2 + 1e-300)
    return motion.x + motion.vx * time, motion.y + motion.vy * time


@compile_inline
def _run_window(engine: EngineState, end: float, heap_size: int, event_limit: int) -> LoopStatus:
    """Process the events before `end`, stopping early at `event_limit` or when the heap is full."""
    queue, clock, sphere_count = engine.queue, engine.clock[0], len(engine.spin_and_partner)
    heap = queue.heap
    index = 0
    while clock.event_count < event_limit and heap_size + 2 < len(heap):
        event = queue.sorted_events[np.uint64(index)]
        now, sphere = event.time, event.sphere
        if heap_size and not is_earlier(now, sphere, heap[0]):
            now, sphere = heap[0].time, heap[0].sphere
            pop_event(heap, heap_size)
            heap_size -= 1
        elif now < end:
            _prefetch_events(engine, index)
            index += 1
        else:
            clock.now = end
            break
        if queue.due_times[sphere] != now:  # Superseded by a later prediction.
            continue
        clock.now = now
        clock.event_count += 1

        motion, prediction = engine.kinematics[sphere], engine.spin_and_partner[sphere]
        partner = sphere
        is_plate_event = now < motion.next_event_time
        if is_plate_event and not motion.has_plate_contact:
            time, motion.has_plate_contact = advance_plate_search(
                engine.drive, motion.z, motion.vz, get_or_one(engine.diameters, sphere), now
            )
            queue.due_times[sphere] = min(time, motion.next_event_time)
            if queue.due_times[sphere] < end:
                push_event(heap, heap_size, queue.due_times[sphere], sphere)
                heap_size += 1
            continue
        if is_plate_event or prediction.partner > sphere_count + EventKind.SKIN_EXIT:
            kind = EventKind.PLATE.value if is_plate_event else prediction.partner - sphere_count
            collide_with_box(engine, sphere, kind, now)
            _log_collision(engine, now, kind, sphere, -1)
        elif prediction.partner >= sphere_count:
            x, y = _compute_next_anchor(engine, sphere, now)
            if not move_anchor(engine.lists, engine.domain, sphere, x, y):
                return LoopStatus.LISTS_FULL
        elif (
            engine.kinematics[prediction.partner].collision_count
            == prediction.partner_collision_count
        ):
            partner = prediction.partner
            collide_pair(engine, sphere, partner, now)
            _log_collision(engine, now, EventKind.PAIR.value, sphere, partner)

        # One call site for both spheres keeps a single inlined copy of the prediction.
        while True:
            queue.due_times[sphere] = time = predict_next_event(engine, sphere, now)
            if time < end:
                push_event(heap, heap_size, time, sphere)
                heap_size += 1
            if sphere == partner:
                break
            sphere = partner
    return LoopStatus.RUNNING


@compile_inline
def _start_cycle(engine: EngineState) -> None:
    """Reset the clock, and predict the next event of every sphere."""
    totals, clock = engine.totals[0], engine.clock[0]
    engine.totals[1] = totals
    clock.now, clock.event_count, clock.log_count = 0.0, 0, 0
    for sphere in range(len(engine.spin_and_partner)):
        engine.kinematics[sphere].next_event_time = -np.inf
    for sphere in range(len(engine.spin_and_partner)):
        motion = engine.kinematics[sphere]
        twice_energy = get_or_one(engine.masses, sphere) * (motion.vx**2 + motion.vy**2)
        totals.lateral_virial += twice_energy * engine.drive.period
        engine.queue.due_times[sphere] = predict_next_event(engine, np.uint32(sphere), 0.0)


@compile_inline
def _compute_laboratory_state(
    engine: EngineState, index: int, time: float
) -> tuple[Vector, Vector, tuple[int, int]]:
    """Return a sphere's wrapped position, its velocity and its periodic image at `time`."""
    sphere, domain, images = load_sphere(engine, index), engine.domain, engine.images
    (x, y, z), velocity = transform_to_laboratory(
        sphere.position, sphere.velocity, engine.drive.gravity, time
    )
    x, shift_x = wrap_position(x, domain.lx, domain.inverse_period_x)
    y, shift_y = wrap_position(y, domain.ly, domain.inverse_period_y)
    return (x, y, z), velocity, (images[index, 0] + int(shift_x), images[index, 1] + int(shift_y))


@compile_inline
def _synchronize_spheres(engine: EngineState) -> None:
    """Advance every sphere to the end of the cycle, and transform it to the laboratory frame."""
    for index in range(len(engine.spin_and_partner)):
        position, velocity, image = _compute_laboratory_state(engine, index, engine.drive.period)
        motion = engine.kinematics[index]
        motion.x, motion.y, motion.z = position
        motion.vz = velocity[2]
        engine.images[index, 0], engine.images[index, 1] = image


@compile_kernel
def advance_cycle(engine: EngineState, max_event_count: int, stop_time: float) -> None:
    """Process up to `max_event_count` events before `stop_time`, and set `engine.clock.status`.

    The cycle ends if `stop_time` is the period.
    """
    clock, period = engine.clock[0], engine.drive.period
    if clock.status == LoopStatus.BETWEEN_CYCLES:
        _start_cycle(engine)
    event_limit = clock.event_count + max_event_count
    target_count = WINDOW_EVENTS_PER_SPHERE * len(engine.spin_and_partner) + 8
    while clock.now < stop_time:
        end = min(clock.now + clock.window, stop_time)
        heap_size = open_window(engine, clock.now, end)
        previous_count = clock.event_count
        clock.status = _run_window(engine, end, heap_size, event_limit).value
        window_count = clock.event_count - previous_count
        if end < stop_time or window_count > target_count:
            growth = min(max(target_count / (window_count + 1), 0.5), 2.0)
            clock.window = max(clock.window * growth, 1e-9 * period)
        if clock.status == LoopStatus.LISTS_FULL or clock.event_count >= event_limit:
            return
    if stop_time == period:
        _synchronize_spheres(engine)
        clock.cycle += 1
        clock.status = LoopStatus.BETWEEN_CYCLES.value


@compile_kernel
def sample_spheres(
    engine: EngineState, time: float, positions: Floats, velocities: Floats, images: AnyArray
) -> None:
    """Store the laboratory state at `time`, up to which all events must have been processed."""
    for index in range(len(positions)):
        position, velocity, image = _compute_laboratory_state(engine, index, time)
        positions[index], velocities[index], images[index] = position, velocity, image
