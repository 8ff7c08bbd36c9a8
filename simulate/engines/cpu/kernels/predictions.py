"""Prediction of a sphere's next event."""

import numpy as np

from quasi2d.runtime.jit import compile_fused
from quasi2d.simulate.engines.cpu.kernels.neighbors import get_slot
from quasi2d.simulate.engines.cpu.kernels.records import EngineState, EventKind, Index
from quasi2d.simulate.engines.cpu.kernels.simd import (
    LANE_COUNT,
    find_minimum,
    gather_or_one,
    gather_records,
)
from quasi2d.simulate.engines.cpu.kernels.spheres import get_or_one
from quasi2d.simulate.engines.physics.contact_times import (
    compute_pair_contact_time,
    compute_skin_exit_delay,
    compute_wall_contact_time,
)
from quasi2d.simulate.engines.physics.domain import wrap_displacement
from quasi2d.simulate.engines.physics.intrinsics import select_value
from quasi2d.simulate.engines.physics.plates import advance_plate_search


@compile_fused
def _predict_block_contact(
    engine: EngineState, sphere: Index, offset: int, now: float
) -> tuple[float, int]:
    """Return the time and partner of the first contact in the neighbor block at `offset`."""
    motion, domain, neighbors = engine.kinematics[sphere], engine.domain, engine.lists.neighbors
    start = get_slot(engine.lists, sphere, offset)
    x, y, z, vx, vy, vz, next_event_time, _ = gather_records(engine.kinematics, neighbors, start)
    vx, vy, vz = vx - motion.vx, vy - motion.vy, vz - motion.vz
    dx, dy, dz = x - motion.x + vx * now, y - motion.y + vy * now, z - motion.z + vz * now
    dx = wrap_displacement(dx, domain.lx, domain.inverse_period_x)
    dy = wrap_displacement(dy, domain.ly, domain.inverse_period_y)
    diameters = gather_or_one(engine.diameters, neighbors, start)
    distance = 0.5 * (diameters + get_or_one(engine.diameters, sphere))
    # A neighbor with an earlier event of its own tests this pair again at that event.
    times = compute_pair_contact_time((dx, dy, dz), (vx, vy, vz), distance, now, next_event_time)
    time, partner = find_minimum(times, neighbors, start)
    return time, partner


@compile_fused
def _predict_pair_contact(engine: EngineState, sphere: Index, now: float) -> tuple[float, int]:
    """Return the time, which may be infinite, and the partner of the first pair contact."""
    first_time, partner = _predict_block_contact(engine, sphere, 0, now)
    neighbor_count, offset = engine.lists.anchors[sphere].neighbor_count, LANE_COUNT
    # A long list starts again, with one call site for all its blocks. Inlined copies fuse
    # multiply-adds differently, so the list's order, which no checkpoint stores, would set bits.
    if neighbor_count > LANE_COUNT:
        first_time, offset = np.inf, 0
    while offset < neighbor_count:
        time, other = _predict_block_contact(engine, sphere, offset, now)
        # The lower index breaks a tie.
        is_first = (time < first_time) | ((time == first_time) & (other < partner))
        partner = select_value(is_first, other, partner)
        first_time = min(time, first_time)
        offset += LANE_COUNT
    return first_time, partner


@compile_fused
def _predict_boundary_event(engine: EngineState, sphere: Index, now: float) -> tuple[float, int]:
    """Return the time and `EventKind` of the first wall contact or skin exit."""
    motion, anchor, domain = engine.kinematics[sphere], engine.lists.anchors[sphere], engine.domain
    dx, dy = motion.x + motion.vx * now - anchor.x, motion.y + motion.vy * now - anchor.y
    dx = wrap_displacement(dx, domain.lx, domain.inverse_period_x)
    dy = wrap_displacement(dy, domain.ly, domain.inverse_period_y)
    skin = domain.skin * get_or_one(engine.skin_factors, sphere)
    exit_time = now + compute_skin_exit_delay(dx, dy, motion.vx, motion.vy, skin)
    if domain.inverse_period_x == 0:
        diameter = get_or_one(engine.diameters, sphere)
        time_x = compute_wall_contact_time(motion.x, motion.vx, domain.lx, diameter, now)
        time_y = compute_wall_contact_time(motion.y, motion.vy, domain.ly, diameter, now)
        if min(time_x, time_y) < exit_time:
            kind = EventKind.WALL_X if time_x < time_y else EventKind.WALL_Y
            return min(time_x, time_y), kind.value
    return exit_time, EventKind.SKIN_EXIT.value


@compile_fused
def predict_next_event(engine: EngineState, sphere: Index, now: float) -> float:
    """Store the next event of `sphere`, and return its due time.

    The due time is that of the event, or of the first step of the plate search if that is earlier.
    """
    motion, prediction = engine.kinematics[sphere], engine.spin_and_partner[sphere]
    # The longest dependency chain comes first, so that the processor overlaps the others with it.
    pair_time, partner = _predict_pair_contact(engine, sphere, now)
    boundary_time, kind = _predict_boundary_event(engine, sphere, now)
    plate_time, motion.has_plate_contact = advance_plate_search(
        engine.drive, motion.z, motion.vz, get_or_one(engine.diameters, sphere), now
    )
    prediction.partner_collision_count = engine.kinematics[partner].collision_count
    sphere_count = len(engine.spin_and_partner)
    prediction.partner = select_value(pair_time < boundary_time, partner, sphere_count + kind)
    motion.next_event_time = event_time = min(pair_time, boundary_time)
    return min(plate_time, event_time)
