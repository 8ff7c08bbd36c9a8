import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quasi2d import Box, Frame, InputError
from quasi2d.core.frames import FrameList, FrameStream
from quasi2d.simulate import Camera, film


def make_trajectory(frames=1, count=20_000, box=Box(10, 10, origin=(-5, -5))):  # noqa: B008
    positions = np.random.default_rng(0).uniform(-5, 5, (count, 2))
    labels = {"true_track": np.arange(count), "true_interior": np.ones(count, np.uint8)}
    return FrameList([Frame(positions, k, box=box, labels=labels) for k in range(frames)])


def test_default_camera_preserves_positions_and_box():
    truth = make_trajectory()
    filmed = film(truth, Camera())[0]
    assert np.array_equal(filmed.positions, truth[0].positions)
    assert filmed.box == truth[0].box


@pytest.mark.parametrize("box", [Box(10, 10, origin=(-5, -5)), None])
def test_detection_errors_match_configured_rates(box):
    truth = make_trajectory(box=box)
    filmed = film(truth, Camera(noise=0.01, missed=0.2, spurious=0.1, shuffle=True))[0]
    rows = filmed.labels["source_row"]
    is_real = rows >= 0
    assert is_real.sum() == pytest.approx(16_000, abs=4 * 57)
    assert (~is_real).sum() == pytest.approx(2000, abs=4 * 45)
    errors = filmed.positions[is_real] - truth[0].positions[rows[is_real]]
    assert errors.std(axis=0) == pytest.approx(0.01, rel=0.03)
    assert filmed.positions[~is_real].std(axis=0) == pytest.approx(10 / 12**0.5, rel=0.05)
    assert abs(np.corrcoef(rows, np.arange(len(rows)))[0, 1]) < 0.04
    assert np.array_equal(filmed.labels["true_track"], rows)
    assert np.array_equal(filmed.labels["true_interior"], is_real)


@given(st.floats(-6, 4), st.floats(0.1, 8), st.floats(0.1, 50))
def test_field_in_pixels_keeps_only_particles_inside(left, width, pixels):
    truth = make_trajectory(count=200)
    x, y = truth[0].positions.T
    inside = (x >= left) & (x < left + width) & (np.abs(y) < 2)
    filmed = film(truth, Camera(field=(left, left + width, -2, 2), pixels=pixels))[0]
    assert filmed.box is None
    assert filmed.positions == pytest.approx(np.c_[x - left, y + 2][inside] * pixels)


def test_camera_wraps_positions_into_tilted_box():
    box = Box(10, 10, tilt=3)
    filmed = film(FrameList([Frame(np.array([[5.0 + 20 + 3, 4 + 10]]), box=box)]), Camera())[0]
    assert filmed.positions.tolist() == [[5, 4]]


def test_dropped_frames_leave_same_gaps_in_trajectory_and_stream():
    truth, camera = make_trajectory(frames=600, count=3), Camera(every=3, dropped=0.25, noise=1)
    stored = list(film(truth, camera, seed=5))
    numbers = np.array([frame.number for frame in stored])
    assert not (numbers % 3).any()
    assert len(numbers) == pytest.approx(150, abs=4 * 6.2)
    stream = film(FrameStream(iter(truth), len(truth), truth.source), camera, seed=5)
    assert len(stream) == len(stored)
    assert np.array_equal([f.positions for f in stream], [f.positions for f in stored])
    assert not np.array_equal(stored[0].positions, stored[1].positions)


def test_empty_frame_stays_empty():
    assert len(film(make_trajectory(count=0, box=None), Camera(spurious=1, shuffle=True))[0]) == 0


@pytest.mark.parametrize(
    "setting", [{"noise": -1}, {"missed": 5}, {"field": (1, 0, 0, 1)}, {"pixels": 0}, {"every": 0}]
)
def test_camera_rejects_invalid_settings(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Camera(**setting)


def test_false_detections_stay_within_bounds_of_zero_area():
    filmed = film(make_trajectory(count=1, box=None), Camera(spurious=10))[0]
    assert len(filmed) > 1
    assert (filmed.positions == filmed.positions[0]).all()
