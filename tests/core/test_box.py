"""Periodic boundary conditions."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quasi2d import Box, InputError

BOXES = st.builds(
    Box,
    lx=st.floats(1, 50),
    ly=st.floats(1, 50),
    tilt=st.floats(-0.5, 0.5),
    origin=st.tuples(st.floats(-9, 9), st.floats(-9, 9)),
    periodic=st.tuples(st.booleans(), st.booleans()),
)
POINTS = np.random.default_rng(0).uniform(-100, 100, (50, 2))


@given(BOXES)
def test_wrap_translates_into_box_by_integer_periods(box):
    wrapped = box.wrap(POINTS)
    images = np.linalg.solve(box.vectors.T, (POINTS - wrapped).T).T
    assert images == pytest.approx(images.round() * box.periodic, abs=1e-9)
    assert np.all(np.abs(box.to_fractional(wrapped)[:, box.periodic] - 0.5) <= 0.5 + 1e-9)


def test_minimum_image_is_shortest_image():
    box = Box(3, 5, periodic=(True, False))
    images = np.array([*itertools.product(range(-40, 41), [0])]) @ box.vectors
    expected = np.linalg.norm(POINTS[:, None] + images, axis=2).min(axis=1)
    assert np.linalg.norm(box.to_minimum_image(POINTS), axis=1) == pytest.approx(expected)


@pytest.mark.parametrize(
    "invalid",
    [{"lx": -1}, {"ly": 0}, {"tilt": math.nan}, {"origin": (0,)}, {"periodic": True}],
)
def test_invalid_value_is_rejected_at_construction(invalid):
    with pytest.raises(InputError) as raised:
        Box(**{"lx": 1, "ly": 1} | invalid)
    assert {raised.value.parameter} == invalid.keys()
