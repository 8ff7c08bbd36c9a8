"""Contact times of straight-line trajectories in the freely falling frame."""

import math

from quasi2d.runtime.jit import compile_fused
from quasi2d.simulate.engines.physics.intrinsics import select_if_less, select_value
from quasi2d.simulate.engines.physics.vectors import Vector


@compile_fused
def compute_pair_contact_time(
    separation: Vector, velocity: Vector, distance: float, now: float, time_limit: float
) -> float:
    """Return the time at which two spheres touch, or infinity if not before `time_limit`.

    `separation` (the minimum image at `now`) and `velocity` are relative, and `distance` is the
    sum of the radii. The function has no branches, so all but `now` may also be SIMD vectors.
    """
    (dx, dy, dz), (vx, vy, vz) = separation, velocity
    radial_rate = dz * vz + dx * vx + dy * vy
    squared_gap = dz * dz - distance * distance + dx * dx + dy * dy
    root = math.sqrt(radial_rate * radial_rate - (vx * vx + vy * vy + vz * vz) * squared_gap)
    # An approaching pair that overlaps by round-off collides at `now`.
    time = now + select_if_less(squared_gap, 0.0, 0.0, squared_gap) / (root - radial_rate)
    limit = select_if_less(radial_rate, 0.0, time_limit, -math.inf)
    return select_if_less(time, limit, time, math.inf)  # type: ignore[no-any-return]


@compile_fused
def compute_wall_contact_time(
    position: float, velocity: float, length: float, diameter: float, now: float
) -> float:
    """Return the time at which a sphere touches a wall at ±`length`/2. `position` is at t = 0."""
    time = (math.copysign(0.5 * (length - diameter), velocity) - position) / velocity
    return max(time, now) if velocity != 0 else math.inf


@compile_fused
def compute_skin_exit_delay(dx: float, dy: float, vx: float, vy: float, skin: float) -> float:
    """Return the delay until the in-plane displacement (dx, dy) reaches the length `skin`."""
    radial_rate = dx * vx + dy * vy
    squared_gap = max(skin * skin - dx * dx - dy * dy, 1e-300)
    speed_squared = vx * vx + vy * vy
    root_sum = math.sqrt(radial_rate * radial_rate + speed_squared * squared_gap) + abs(radial_rate)
    # Each form of the quadratic formula is free of cancellation for one sign of `radial_rate`.
    numerator = select_value(radial_rate >= 0, squared_gap, root_sum)
    return float(numerator / select_value(radial_rate >= 0, root_sum, speed_squared))
