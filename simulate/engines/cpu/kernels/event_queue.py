"""The order of events.

Each sphere has one due time. For each short time window, one pass over these times collects the
spheres that are due, which are then sorted. The few events that arise during the window go to a
heap. Events run in order of (time, sphere), so the window boundaries affect no result.
"""

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.runtime.jit import compile_inline
from quasi2d.simulate.engines.cpu.kernels.records import EngineState, EventQueue, Index, Record
from quasi2d.simulate.engines.cpu.kernels.simd import (
    GROUP_SIZE,
    LANE_COUNT,
    compute_mask_below,
    load_group,
    store_set_bits,
)
from quasi2d.simulate.engines.physics.plates import Drive, advance_plate_search

BUCKETS_PER_EVENT = 4
BUCKET_CAPACITY = 32


@compile_inline
def is_earlier(time: float, sphere: int, other: Record) -> bool:
    """Return whether the event (`time`, `sphere`) precedes the event `other`."""
    return bool((time < other.time) | ((time == other.time) & (sphere < other.sphere)))


@compile_inline
def push_event(heap: AnyArray, size: int, time: float, sphere: int) -> None:
    """Insert an event into a binary heap of `size` events."""
    index = size
    while index > 0:
        parent = heap[np.uint64((index - 1) >> 1)]
        if not is_earlier(time, sphere, parent):
            break
        heap[np.uint64(index)] = parent
        index = (index - 1) >> 1
    event = heap[np.uint64(index)]
    event.time, event.sphere = time, sphere


@compile_inline
def pop_event(heap: AnyArray, size: int) -> None:
    """Remove the earliest of `size` events from a binary heap. The freed slot gets time = inf."""
    last = heap[np.uint64(size - 1)]
    time, sphere = last.time, last.sphere
    last.time = np.inf
    index = 0
    while 2 * index + 1 < size - 1:
        left = np.uint64(2 * index + 1)
        right = heap[np.uint64(2 * index + 2)]
        child = 2 * index + 1 + is_earlier(right.time, right.sphere, heap[left])
        heap[np.uint64(index)] = heap[np.uint64(child)]
        index = child
    if size > 1:
        push_event(heap, index, time, sphere)


@compile_inline
def _collect_candidates(queue: EventQueue, end: float) -> int:
    """Store the spheres due before `end` in `queue.candidates`, and return their count."""
    count = 0
    for start in range(0, len(queue.due_times), GROUP_SIZE):
        mask = compute_mask_below(load_group(queue.due_times, start), end)
        count += store_set_bits(mask, start, queue.candidates, count)
    return count


@compile_inline
def _advance_search_batch(
    drive: Drive,
    z: Floats,
    vz: Floats,
    diameters: Floats,
    times: Floats,
    converged: Floats,
    count: int,
) -> None:
    """Take one step of `count` plate searches, in a loop that the compiler vectorizes."""
    for index in range(count):
        times[index], converged[index] = advance_plate_search(
            drive, z[index], vz[index], diameters[index], times[index]
        )


@compile_inline
def _copy_diameter(batch: Floats, slot: Index, diameters: Floats | None, sphere: Index) -> None:
    """Copy a sphere's diameter to `batch`, which holds 1 in every slot if `diameters` is None."""
    if diameters is not None:
        batch[slot] = diameters[sphere]


@compile_inline
def _search_plate_contacts(engine: EngineState, count: int, end: float) -> None:
    """Advance the plate searches of `count` candidates until each converges or passes `end`."""
    queue = engine.queue
    z, vz, diameters = queue.search_z, queue.search_vz, queue.search_diameters
    times, converged = queue.search_times, queue.search_converged
    active_count = 0
    for index in range(count):
        sphere = queue.candidates[index]
        motion, slot = engine.kinematics[sphere], np.uint64(active_count)
        queue.search_spheres[slot] = sphere
        z[slot], vz[slot], times[slot] = motion.z, motion.vz, queue.due_times[sphere]
        _copy_diameter(diameters, slot, engine.diameters, sphere)
        is_plate_first = queue.due_times[sphere] < motion.next_event_time
        active_count += is_plate_first & (motion.has_plate_contact == 0)
    while active_count:
        padded_count = (active_count + LANE_COUNT - 1) & -LANE_COUNT
        _advance_search_batch(engine.drive, z, vz, diameters, times, converged, padded_count)
        count, active_count = active_count, 0
        for index in range(count):
            sphere, time = queue.search_spheres[index], times[index]
            motion, slot = engine.kinematics[sphere], np.uint64(active_count)
            queue.due_times[sphere] = min(time, motion.next_event_time)
            motion.has_plate_contact = converged[index] != 0
            queue.search_spheres[slot] = sphere
            z[slot], vz[slot], times[slot] = z[index], vz[index], time
            _copy_diameter(diameters, slot, engine.diameters, sphere)
            active_count += (time < min(end, motion.next_event_time)) & (converged[index] == 0)


@compile_inline
def _sort_candidates(queue: EventQueue, count: int, start: float, end: float) -> tuple[int, int]:
    """Sort the candidates due before `end`, and return the sizes of `sorted_events` and `heap`.

    A counting sort into time buckets precedes an insertion sort. Full buckets spill to the heap.
    """
    due_count = 0
    for index in range(count):
        sphere = queue.candidates[index]
        queue.candidates[np.uint64(due_count)] = sphere
        due_count += queue.due_times[sphere] < end
    bucket_count = BUCKETS_PER_EVENT * due_count
    scale = bucket_count / (end - start)
    for bucket in range(bucket_count + 2):
        queue.bucket_offsets[bucket] = 0
    sorted_count = heap_size = 0
    for index in range(due_count):
        sphere = queue.candidates[index]
        next_bucket = np.uint64(int((queue.due_times[sphere] - start) * scale) + 1)
        if queue.bucket_offsets[next_bucket] < BUCKET_CAPACITY:
            queue.bucket_offsets[next_bucket] += 1
            queue.candidates[np.uint64(sorted_count)] = sphere
            sorted_count += 1
        else:
            push_event(queue.heap, heap_size, queue.due_times[sphere], sphere)
            heap_size += 1
    offset = 0
    for bucket in range(bucket_count + 2):
        offset += queue.bucket_offsets[bucket]
        queue.bucket_offsets[bucket] = offset
    for index in range(sorted_count):
        sphere = queue.candidates[index]
        own_bucket = np.uint64(int((queue.due_times[sphere] - start) * scale))
        event = queue.sorted_events[queue.bucket_offsets[own_bucket]]
        event.time, event.sphere = queue.due_times[sphere], sphere
        queue.bucket_offsets[own_bucket] += 1
    for index in range(sorted_count):
        time, sphere = queue.sorted_events[index].time, queue.sorted_events[index].sphere
        slot = index
        while slot > 0 and time < queue.sorted_events[np.uint64(slot - 1)].time:
            queue.sorted_events[np.uint64(slot)] = queue.sorted_events[np.uint64(slot - 1)]
            slot -= 1
        event = queue.sorted_events[np.uint64(slot)]
        event.time, event.sphere = time, sphere
    return sorted_count, heap_size


@compile_inline
def open_window(engine: EngineState, start: float, end: float) -> int:
    """Queue the events from `start` to `end`, and return the size of the heap."""
    queue = engine.queue
    count = _collect_candidates(queue, end)
    _search_plate_contacts(engine, count, end)
    queue.heap[0].time = np.inf
    sorted_count, heap_size = _sort_candidates(queue, count, start, end)
    queue.sorted_events[sorted_count].time = np.inf
    return heap_size
