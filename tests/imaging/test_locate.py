"""The locator against known centers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path as Polygon
from PIL import Image
from references.images import draw_discs, make_lattice, match_centers
from scipy import ndimage
from scipy.spatial import KDTree

from quasi2d import (
    InputError,
    LocateSettings,
    RenderSettings,
    analyze,
    locate_particles,
    read,
    read_images,
    render_frames,
)
from quasi2d.imaging.locator.template import find_dominant

CENTERS = make_lattice(200, 14, vacancy_fraction=0.05)
IMAGE = draw_discs(CENTERS, 200, 14)


@pytest.mark.parametrize(
    ("diameter", "options"),
    [
        (9, {}),
        (13, {"glow": 25, "quality": 70}),
        (22, {"glow": 20, "unevenness": 0.6, "quality": 50}),
        (40, {"glow": 90, "unevenness": 0.4}),
    ],
)
def test_locate_finds_touching_spheres_and_no_gaps(diameter, options):
    side = min(16 * diameter, 320)
    centers = make_lattice(side, diameter)
    table = locate_particles(draw_discs(centers, side, diameter, **options))
    recall, precision, error = match_centers(centers, table, max(0.1 * diameter, 1.5))
    assert (recall, precision) == (1, 1)
    assert error < max(0.02 * diameter, 0.4)


@pytest.mark.parametrize("is_inverted", [False, True])
@pytest.mark.parametrize(("diameter", "spacing"), [(14, 1.02), (9, 1.1), (22, 1.02)])
def test_locate_distinguishes_square_lattice_from_its_gaps(diameter, spacing, is_inverted):
    i, j = np.mgrid[-30:30, -30:30].reshape(2, -1)
    points = (i + 1j * j) * spacing * diameter * np.exp(0.2j)
    centers, side = np.column_stack([points.real, points.imag]), 14 * diameter
    image = draw_discs(centers, side, diameter)
    table = locate_particles(255 - image if is_inverted else image)
    interior = centers[((centers > diameter) & (centers < side - diameter)).all(axis=1)]
    assert match_centers(interior, table, 1)[0] == match_centers(centers, table, 2)[1] == 1


def test_locate_rejects_matches_along_dark_wall():
    centers = make_lattice(320, 15)
    centers = centers[np.hypot(*(centers - 160).T) < 132]
    is_wall = np.hypot(*(np.mgrid[:320, :320] - 160)) > 141
    shadow = 1 - 0.85 * ndimage.gaussian_filter(is_wall.astype(float), 1)
    table = locate_particles(draw_discs(centers, 320, 15) * shadow)
    assert match_centers(centers, table, 1.5)[:2] == (1, 1)


def test_read_images_returns_trajectory_for_analyze(tmp_path):
    Image.fromarray(IMAGE).save(path := tmp_path / "layer.png")
    with pytest.raises(InputError, match="read_images"):
        analyze(path)
    trajectory = read_images(path)
    assert (trajectory.source.y_down, trajectory.source.length_unit) == (True, "px")
    assert trajectory[0].positions.shape == CENTERS.shape
    with pytest.raises(InputError, match="No particles"):
        read_images(np.zeros((50, 50)))


@pytest.mark.parametrize("centers", [[(30.3, 41.6)], [(20.2, 20.9), (70.5, 31.1), (40, 77.7)]])
def test_locate_finds_isolated_spheres(centers):
    table = locate_particles(draw_discs(np.array(centers), 100, 18))
    np.testing.assert_allclose(table.sort_values("y")[["x", "y"]], centers, atol=0.1)


@pytest.mark.parametrize(
    "image",
    [
        255 - IMAGE,
        IMAGE.astype(np.uint16) * 16 + 30_000,
        IMAGE / 255,
        np.stack([IMAGE, IMAGE // 2, IMAGE], axis=-1),
    ],
    ids=["inverted", "16-bit", "float", "color"],
)
def test_locate_ignores_pixel_encoding(image):
    expected = locate_particles(IMAGE)[["x", "y"]].to_numpy()
    assert match_centers(expected, locate_particles(image), 0.05)[:2] == (1, 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("noise", "blur"), [(0, 0), (5, 0), (40, 1.5)])
def test_locate_finds_nothing_in_blank_image(seed, noise, blur):
    side = (64, 150, 300)[seed]
    field = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(0, noise, (side, side)), blur
    )
    table = locate_particles((field + np.linspace(100, 140, side)).astype(np.uint8))
    assert table.empty
    assert list(table.columns) == ["frame", "x", "y", "score"]


def test_locate_handles_blank_and_dim_frames():
    blank = draw_discs(np.empty((0, 2)), 200, 14)
    table = locate_particles([blank, IMAGE, blank, IMAGE // 4])
    assert table.groupby("frame").size().to_dict() == {1: len(CENTERS), 3: len(CENTERS)}


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (15, 15)])
def test_locate_accepts_tiny_image(shape):
    assert locate_particles(np.zeros(shape, np.uint8)).empty


def test_mask_region_and_frames_select_particles():
    mask = np.zeros(IMAGE.shape, bool)
    mask[:, 90:] = True
    options = LocateSettings(mask=mask, region=(0, 199, 100, 199), frames="1::2", diameter=14)
    table = locate_particles([IMAGE] * 4, options)
    expected = CENTERS[(CENTERS >= (89.5, 99.5)).all(axis=1)]
    assert table["frame"].unique().tolist() == [1, 3]
    assert match_centers(expected, table, 0.5)[:2] == (1, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": np.ones((5, 6))}, "mask is 6 × 5 pixels; expected 200 × 200"),
        ({"mask": np.zeros((200, 200))}, "entirely black"),
        ({"region": (300, 400, 0, 10)}, "no unmasked pixel"),
        ({"frames": "5:"}, "has no frames"),
        ({"diameter": 1}, "diameter must be in"),
    ],
)
def test_locate_rejects_invalid_settings(options, message):
    with pytest.raises(InputError, match=message):
        locate_particles(IMAGE, LocateSettings(**options))


def test_locate_is_independent_of_worker_count():
    images = [np.roll(IMAGE, shift, 0) for shift in range(5)]
    pd.testing.assert_frame_equal(*(locate_particles(images, workers=count) for count in (1, 3)))


@settings(max_examples=6)
@given(turn_count=st.integers(1, 3), margin=st.integers(0, 7))
def test_locate_follows_rotation_and_translation(turn_count, margin):
    expected = CENTERS
    for _ in range(turn_count):
        expected = np.column_stack([expected[:, 1], 199 - expected[:, 0]])
    table = locate_particles(np.pad(np.rot90(IMAGE, turn_count), (margin, 0), constant_values=200))
    assert match_centers(expected + margin, table, 0.6)[:2] == (1, 1)


@given(seed=st.integers(0, 1000))
def test_find_dominant_equals_greedy_selection(seed):
    rng = np.random.default_rng(seed)
    centers, scores, expected = rng.random((60, 2)), rng.random(60), []
    for index in np.argsort(-scores):
        if all(np.linalg.norm(centers[index] - centers[other]) > 0.15 for other in expected):
            expected.append(index)
    assert np.flatnonzero(find_dominant(centers, scores, 0.15)).tolist() == sorted(expected)


@pytest.mark.parametrize("lighting", ["spot", "ring"])
def test_locate_meets_accuracy_target_on_bilayer(reference_data_directory, lighting):
    source = read(reference_data_directory / "paper-box" / "gamma-5.4.gsd")[2:3]
    (frame,) = render_frames(source, RenderSettings(lighting=lighting))
    expected = frame.positions[["x", "y"]].to_numpy()
    recall, precision, error = match_centers(expected, locate_particles(frame.image), 2)
    assert min(recall, precision) >= 0.995
    assert error <= 0.12


def test_locate_matches_hydrogel_reference(reference_data_directory):
    directory = reference_data_directory / "hydrogel"
    table = locate_particles(directory / "hydrogel.mp4", LocateSettings(frames="::10"))
    reference = pd.read_csv(directory / "tracks.csv").set_index("frame")[["x", "y"]]
    rates = [
        match_centers(reference.loc[number].to_numpy(), rows, 3)[:2]
        for number, rows in table.groupby("frame")
    ]
    assert np.all(np.mean(rates, axis=0) >= (0.98, 0.95))


def test_locate_finds_spheres_on_dimpled_plate(reference_data_directory):
    image = np.asarray(
        Image.open(reference_data_directory / "shaker" / "shaker_pic.jpg").convert("L")
    )
    cell = Polygon([(486, 15), (880, 12), (1073, 350), (884, 689), (491, 691), (298, 356)])
    mask = cell.contains_points(np.mgrid[:720, :1280][::-1].reshape(2, -1).T).reshape(720, 1280)
    centers = locate_particles(image, LocateSettings(mask=mask))[["x", "y"]].to_numpy()
    # The spheres are dark, and the plate with its dimples is bright.
    assert np.mean(image[tuple(np.rint(centers[:, ::-1]).astype(int).T)] < 110) > 0.995
    dark_pixels = np.argwhere(mask & (image < 70))[::20, ::-1]
    assert np.mean(KDTree(centers).query(dark_pixels)[0] < 8) > 0.98
