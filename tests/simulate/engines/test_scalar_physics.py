"""The shared physics, called with scalars and without an engine."""

import math

import numba
import pytest

from quasi2d.simulate.engines.physics.contact_law import (
    ContactCoefficients,
    compute_contact_impulse,
)
from quasi2d.simulate.engines.physics.contact_times import compute_pair_contact_time
from quasi2d.simulate.engines.physics.plates import Drive, advance_plate_search


@numba.njit(error_model="numpy")
def compute_head_on_contact_time(distance, speed, time_limit):
    return compute_pair_contact_time(
        (distance, 0.0, 0.0), (-speed, 0.0, 0.0), 1.0, 10.0, time_limit
    )


@pytest.mark.parametrize(
    ("distance", "speed", "time_limit", "expected"),
    [
        (3.0, 2.0, math.inf, 11),
        (3.0, 2.0, 10.5, math.inf),
        (3.0, -2.0, math.inf, math.inf),
        (1 - 1e-15, 2.0, math.inf, 10),
    ],
    ids=["approaching", "after limit", "receding", "overlapping"],
)
def test_pair_contact_time_accepts_scalars(distance, speed, time_limit, expected):
    assert compute_head_on_contact_time(distance, speed, time_limit) == expected


def test_contact_law_raises_slow_rebound_to_minimum():
    @numba.njit
    def collide_with_plate(coefficients):
        return compute_contact_impulse(
            coefficients, 1.0, (0.0, 0.0, 1.0), (0.0, 0.0, -0.1), (0.0, 0.0, 0.0)
        )

    contact = collide_with_plate(ContactCoefficients(0.5, 0.1, 0.35, least_rebound=0.08))
    assert contact.is_guarded
    assert contact.impulse == pytest.approx((0, 0, 0.18))
    assert contact.guard_energy - contact.dissipated_energy == pytest.approx((0.08**2 - 0.1**2) / 2)


def test_plate_search_converges_to_free_fall_time():
    @numba.njit(error_model="numpy")
    def find_plate_contact(drive):
        time, has_converged = 0.0, False
        while not has_converged:
            time, has_converged = advance_plate_search(drive, 0.0, 0.0, 1.0, time)
        return time

    drive = Drive(amplitude=0.0, omega=1.0, period=math.tau, gravity=1.0, half_height=1.0)
    assert find_plate_contact(drive) == pytest.approx(1)
