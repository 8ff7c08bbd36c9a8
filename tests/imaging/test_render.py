"""The renderer against exact geometry and the noise model."""

import numpy as np
import pytest
from scipy import ndimage

from quasi2d import Box, Frame, InputError, RenderSettings, render_frames

IDEAL = {"noise": 0, "shot_noise": 0, "unevenness": 0, "blur": 0, "bit_depth": 16, "diameter": 1}
BOX = Box(6, 4)


def render_frame(positions, z=None, box=BOX, **options):
    frame = Frame(np.array(positions, float), box=box, z=z and np.array(z))
    return next(render_frames([frame], RenderSettings(**IDEAL | options)))


def get_coverage(frame):
    return (0.85 - frame.image / 65535) / 0.75


def test_disc_has_exact_area_and_centroid():
    frame = render_frame([(2.03, 1.21)], lighting="backlit")
    expected = (2.03 * 16 - 0.5, 1.21 * 16 - 0.5)
    assert frame.image.shape == (64, 96)
    assert get_coverage(frame).sum() == pytest.approx(np.pi * 64, rel=0.005)
    assert ndimage.center_of_mass(get_coverage(frame))[::-1] == pytest.approx(expected, abs=0.02)
    assert frame.positions[["x", "y"]].to_numpy()[0] == pytest.approx(expected)


@pytest.mark.parametrize("box", [BOX, Box(6, 4, tilt=1.5)])
def test_periodic_disc_is_drawn_across_border_and_listed_once(box):
    frame = render_frame([(-5.9, 0.1)], box=box, lighting="backlit")
    assert get_coverage(frame).sum() == pytest.approx(np.pi * 64, rel=0.005)
    assert len(frame.positions) == 1


def test_upper_sphere_occludes_lower_sphere():
    frame = render_frame([(3, 2), (3.35, 2)], z=[0.94, 0], pixels=40)
    lens_fraction = 2 / np.pi * (np.arccos(0.35) - 0.35 * np.sqrt(1 - 0.35**2))
    expected = [1, 1 - lens_fraction]
    assert frame.positions["visible_fraction"].tolist() == pytest.approx(expected, abs=0.01)
    assert frame.image[80, 120] > 6 * frame.image[80, 134]


def test_noise_and_illumination_follow_settings():
    ideal = render_frame([(1, 1)], lighting="backlit", pixels=40, unevenness=0.3).image / 65535
    options = {"lighting": "backlit", "pixels": 40, "unevenness": 0.3, "noise": 0.02}
    noisy = render_frame([(1, 1)], shot_noise=0.03, **options).image / 65535
    assert (ideal.max(), ideal[-1, -1]) == pytest.approx((0.85, 0.85 * 0.7), abs=0.001)
    residuals = (noisy - ideal) / np.sqrt(0.02**2 + 0.03**2 * ideal)
    assert residuals.std() == pytest.approx(1, abs=0.02)


def test_rendering_depends_on_seed_but_not_on_workers():
    frames = [Frame(np.array([[1.0, 1.0]]), box=BOX)] * 3
    first, second, reseeded = (
        np.array(
            [
                frame.image
                for frame in render_frames(frames, RenderSettings(seed=seed), workers=count)
            ]
        )
        for seed, count in ((1, 1), (1, 3), (2, 1))
    )
    assert np.array_equal(first, second)
    assert not np.array_equal(first, reseeded)
    assert not np.array_equal(first[0], first[1])


def test_open_boundaries_keep_every_particle_in_view():
    grid = 25.0 * np.mgrid[:8, :8].reshape(2, -1).T
    first, _, last = render_frames([grid, np.empty((0, 2)), grid + 50])
    assert np.ptp(first.positions["x"]) == pytest.approx(7 * 16)
    assert len(first.positions) == len(last.positions) == 64
    assert (last.positions["symmetry"] == 4).sum() >= 16


def test_render_rejects_image_above_size_limit():
    with pytest.raises(InputError, match="above the limit"):
        render_frame([(1, 1)], box=Box(1000, 1000))
