"""The motion of the plates, and the search for a sphere's next contact with one.

All fused multiply-adds are explicit, so scalar and vectorized searches are bit-identical.
"""

import math
from typing import NamedTuple

from quasi2d.runtime.jit import compile_inline
from quasi2d.simulate.engines.physics.intrinsics import multiply_add

GAP_TOLERANCE = 1e-15

_SINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8))
_COSINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 2) for k in range(8))


class Drive(NamedTuple):
    """The vertical motion of the box, z = amplitude·(cos ωt − 1)."""

    amplitude: float
    omega: float
    period: float
    gravity: float
    half_height: float
    """The distance of each plate from the mid-plane of the box."""


@compile_inline
def _evaluate_polynomial(terms: tuple[float, ...], x: float) -> float:
    """Return Σ terms[k]·xᵏ for 8 terms, by Estrin's scheme: it has half the latency of Horner's."""
    square = x * x
    low = multiply_add(
        multiply_add(terms[3], x, terms[2]), square, multiply_add(terms[1], x, terms[0])
    )
    high = multiply_add(
        multiply_add(terms[7], x, terms[6]), square, multiply_add(terms[5], x, terms[4])
    )
    return float(multiply_add(high, square * square, low))


@compile_inline
def compute_box_motion(drive: Drive, time: float) -> tuple[float, float]:
    """Return the height and velocity of the box in the laboratory, for 0 ≤ `time` ≤ period."""
    # The series are exact to round-off for a quarter of the phase, measured from mid-cycle.
    angle = multiply_add(0.25 * drive.omega, time, -0.25 * math.pi)
    square = angle * angle
    sine = angle * _evaluate_polynomial(_SINE_SERIES, square)
    cosine = multiply_add(-square, _evaluate_polynomial(_COSINE_SERIES, square), 1.0)
    half_sine, half_cosine = 2 * sine * cosine, multiply_add(-2 * sine, sine, 1.0)
    scaled_cosine = 2 * drive.amplitude * half_cosine
    return -scaled_cosine * half_cosine, drive.omega * scaled_cosine * half_sine


@compile_inline
def _compute_relative_motion(drive: Drive, z: float, vz: float, time: float) -> tuple[float, float]:
    """Return a sphere's height above the mid-plane of the box, and its time derivative."""
    box_z, box_vz = compute_box_motion(drive, time)
    fall_speed = drive.gravity * time
    return multiply_add(vz - 0.5 * fall_speed, time, z) - box_z, vz - fall_speed - box_vz


@compile_inline
def _solve_parabola(gap: float, rate: float, acceleration: float) -> tuple[float, float]:
    """Return the root of gap + rate·t − acceleration·t²/2 as (numerator, denominator).

    Both are free of cancellation.
    """
    gap = gap if gap > 0 else 0.0
    root_sum = math.sqrt(multiply_add(rate, rate, 2 * acceleration * gap)) + abs(rate)
    return (2 * gap if rate < 0 else root_sum), (root_sum if rate < 0 else acceleration)


@compile_inline
def advance_plate_search(
    drive: Drive, z: float, vz: float, diameter: float, time: float
) -> tuple[float, bool]:
    """Return a lower bound on the first plate contact after `time`, and whether it has converged.

    A gap closes no faster than the parabola with the maximum relative acceleration, so a step to
    that parabola's root cannot pass a contact, and repeated steps converge quadratically.
    """
    height, rate = _compute_relative_motion(drive, z, vz, time)
    clearance = drive.half_height - 0.5 * diameter
    peak_acceleration = drive.amplitude * drive.omega * drive.omega
    max_downward = max(peak_acceleration + drive.gravity, 1e-30)
    max_upward = max(peak_acceleration - drive.gravity, 1e-30)
    bottom, bottom_divisor = _solve_parabola(clearance + height, rate, max_downward)
    top, top_divisor = _solve_parabola(clearance - height, -rate, max_upward)
    is_bottom_first = bottom * top_divisor < top * bottom_divisor
    step = (bottom if is_bottom_first else top) / (
        bottom_divisor if is_bottom_first else top_divisor
    )
    return time + step, max_downward * step * step < GAP_TOLERANCE
