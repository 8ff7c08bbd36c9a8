"""`compute_msd` against exact results, trackpy and freud."""

from dataclasses import replace

import freud
import gsd.hoomd
import numpy as np
import pandas as pd
import pytest
import trackpy
from hypothesis import given, settings
from hypothesis import strategies as st

from quasi2d import Box, Frame, InputError, compute_msd
from quasi2d.analysis.dynamics import api
from quasi2d.analysis.dynamics.lags import LagBuffer, select_sparse_lags
from quasi2d.core.frames import FrameList

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:trackpy")

TILTED_BOX = Box(12, 10, tilt=3, origin=(-2, 1))


def create_random_walk(frame_count=40, particle_count=100, step=0.3, seed=0):
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, step, (frame_count, particle_count, 2))
    return rng.uniform(0, 10, (particle_count, 2)) + steps.cumsum(axis=0)


def create_frames(positions, box=None, with_images=False):
    frames = []
    for number, unwrapped in enumerate(positions):
        images = np.floor(box.to_fractional(unwrapped)).astype(int) if with_images else None
        wrapped = box.wrap(unwrapped) if box else unwrapped
        frames.append(Frame(wrapped, number, box=box, ids=np.arange(len(wrapped)), images=images))
    return frames


def create_table(positions):
    frame, particle = np.indices(positions.shape[:2]).reshape(2, -1)
    x, y = positions.reshape(-1, 2).T
    return pd.DataFrame({"frame": frame, "particle": particle, "x": x, "y": y})


def compute_reference_msd(table, lags):
    pairs = table.merge(table, on="particle")
    squares = (pairs.x_x - pairs.x_y) ** 2 + (pairs.y_x - pairs.y_y) ** 2
    return squares.groupby(pairs.frame_y - pairs.frame_x).mean()[lags]


def test_free_flight_is_ballistic_even_beyond_half_a_period_per_frame():
    velocities = np.random.default_rng(1).normal(3, 8, (50, 2))
    positions = np.arange(30)[:, None, None] * velocities
    result = compute_msd(FrameList(create_frames(positions, TILTED_BOX, with_images=True)))
    np.testing.assert_allclose(
        result.msd, np.square(velocities).mean(axis=0).sum() * result.lag**2, rtol=1e-9
    )


def test_random_walk_intervals_cover_the_exact_msd():
    is_covered = []
    for seed in range(40):
        result = compute_msd(FrameList(create_frames(create_random_walk(seed=seed))), [1, 8, 32])
        expected = 2 * 0.3**2 * result.lag
        is_covered.append((result.low < expected) & (expected < result.high))
        assert (result.error < 0.25 * expected).all()
    assert (np.mean(is_covered, axis=0) >= 0.85).all()


def test_msd_matches_freud():
    positions = create_random_walk()
    expected = freud.msd.MSD().compute(np.pad(positions, [(0, 0), (0, 0), (0, 1)])).msd
    result = compute_msd(create_frames(positions, TILTED_BOX), range(1, 40))
    np.testing.assert_allclose(result.msd, expected[1:], rtol=1e-4)


def test_msd_without_drift_matches_trackpy():
    table = create_table(create_random_walk() + np.arange(40)[:, None, None] * [0.5, -0.2])
    expected = trackpy.emsd(trackpy.subtract_drift(table).reset_index(drop=True), 1, 1, 20)
    np.testing.assert_allclose(
        compute_msd(table, range(1, 21), remove_drift=True).msd, expected, rtol=1e-9
    )


def test_hydrogel_msd_matches_trackpy(reference_data_directory):
    path = reference_data_directory / "hydrogel" / "tracks.csv"
    table = trackpy.subtract_drift(pd.read_csv(path)).reset_index(drop=True)
    expected = trackpy.emsd(table, 1, 1, 20)
    # trackpy weights an incomplete track by its independent displacements, not by all of them.
    np.testing.assert_allclose(
        compute_msd(path, range(1, 21), remove_drift=True).msd, expected, rtol=0.02
    )


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(0.5, 1))
def test_msd_matches_reference_with_shuffled_rows_missing_particles_and_gaps(seed, fraction):
    table = create_table(create_random_walk(20, 30, seed=seed))
    table = table[~table.frame.isin([5, 11, 12])].sample(frac=fraction, random_state=seed)
    frames = [
        Frame(rows[["x", "y"]].to_numpy(), number, ids=7 * rows.particle.to_numpy())
        for number, rows in table.groupby("frame")
    ]
    result = compute_msd(FrameList(frames))
    np.testing.assert_allclose(result.msd, compute_reference_msd(table, result.lag))


@pytest.mark.parametrize("last_complete_frame", [70, 150])
def test_matrix_products_match_reference_across_batches_and_gaps(last_complete_frame):
    table = create_table(create_random_walk(150, 12) + 1e4)
    table = table[~table.frame.isin([30, 31, 32, 90])]
    table = table[(table.frame <= last_complete_frame) | (table.particle > 0)]
    result = compute_msd(table, [*range(1, 34), 140])
    np.testing.assert_allclose(result.msd, compute_reference_msd(table, result.lag), rtol=1e-9)


def test_particle_with_unknown_images_after_an_absence_starts_a_new_track():
    positions = np.arange(30)[:, None, None] * np.tile([2.0, 0.0], (20, 1))
    frames = create_frames(positions, TILTED_BOX)
    for index in range(10, 20):
        frame = frames[index]
        frames[index] = replace(frame, ids=np.where(frame.ids < 5, -1, frame.ids))
    result = compute_msd(FrameList(frames))
    np.testing.assert_allclose(result.msd, (2.0 * result.lag) ** 2)


@pytest.mark.parametrize("box", [None, Box(12, 10), TILTED_BOX])
def test_linking_recovers_the_msd_of_shuffled_frames(box):
    rng = np.random.default_rng(2)
    lattice = np.indices((6, 5)).reshape(2, -1).T * 2.0
    positions = lattice + rng.normal((0.2, 0.1), 0.04, (15, 30, 2)).cumsum(axis=0)
    frames = create_frames(positions, box)
    shuffled = [replace(f, positions=rng.permutation(f.positions), ids=None) for f in frames]
    result = compute_msd(FrameList(shuffled), link_range=0.6)
    np.testing.assert_allclose(result.msd, compute_msd(FrameList(frames)).msd)


def test_two_particles_have_the_exact_msd():
    result = compute_msd(create_table(create_random_walk(1000, 2)), [1])
    assert result.msd[0] == pytest.approx(2 * 0.3**2, rel=0.06)


def test_tracks_restart_where_the_minimum_image_is_ambiguous():
    positions = np.arange(20)[:, None, None] * np.tile([0.5, 0.0], (100, 1))
    positions[10:] += np.random.default_rng(0).normal(0, 30, (100, 2))
    result = compute_msd(create_frames(positions, TILTED_BOX), range(1, 20))
    assert result.lag.max() == 9
    np.testing.assert_allclose(result.msd, (0.5 * result.lag) ** 2)


def test_dump_with_wrapped_and_unwrapped_columns_is_unwrapped(tmp_path):
    positions = create_random_walk(5, step=4)
    path = tmp_path / "walk.lammpstrj"
    with path.open("w") as file:
        for step, xy in enumerate(positions):
            header = (
                f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n100\nITEM: BOX BOUNDS pp pp pp\n"
                "0 10\n0 10\n-1 1\nITEM: ATOMS id x y xu yu"
            )
            rows = np.column_stack([np.arange(100), xy % 10, xy])
            np.savetxt(file, rows, "%.12g", header=header, comments="")
    np.testing.assert_allclose(compute_msd(path).msd, compute_msd(create_table(positions)).msd)


@pytest.mark.parametrize("with_images", [False, True])
@pytest.mark.parametrize("first_shuffled_frame", [1, 7, None])
def test_rows_of_a_converted_gsd_file_are_identities_unless_shuffled(
    tmp_path, first_shuffled_frame, with_images
):
    positions, path = create_random_walk(10, step=0.1), tmp_path / "converted.gsd"
    with gsd.hoomd.open(path, "w") as file:
        for step, xy in enumerate(positions):
            is_shuffled = first_shuffled_frame and step >= first_shuffled_frame
            rows = np.random.default_rng(step).permutation(100) if is_shuffled else slice(None)
            frame = gsd.hoomd.Frame()
            frame.configuration.step, frame.configuration.box = step, [10, 10, 0, 0, 0, 0]
            frame.particles.N = 100
            frame.particles.position = np.pad(xy[rows] % 10 - 5, [(0, 0), (0, 1)])
            if with_images:
                frame.particles.image = np.pad(xy[rows] // 10, [(0, 0), (0, 1)])
            file.append(frame)
    if first_shuffled_frame:
        with pytest.raises(InputError, match="link_range"):
            compute_msd(path)
    else:
        expected = compute_msd(create_table(positions)).msd
        np.testing.assert_allclose(compute_msd(path).msd, expected, rtol=1e-5)


def test_thinned_origins_give_the_same_ballistic_msd(monkeypatch):
    positions = np.arange(100)[:, None, None] * np.random.default_rng(1).normal(size=(20, 2))
    frames = FrameList(create_frames(positions))
    expected = compute_msd(frames)
    monkeypatch.setattr(api, "MAX_BUFFERED_PARTICLES", 400)
    result = compute_msd(frames)
    np.testing.assert_allclose(result.msd, expected.msd)
    assert result["count"].sum() < expected["count"].sum() / 1.5


def test_lag_buffer_memory_is_logarithmic_in_the_frame_count():
    buffer = LagBuffer(select_sparse_lags(4096), stride=5, capacity=3)
    for tick in range(4096):
        assert all(tick - item == buffer.lags[i] for i, item in buffer.add(5 * tick, tick))
        assert len(buffer._items_by_tick) <= 25


def test_frame_off_the_stride_is_paired_with_no_other():
    buffer = LagBuffer([1, 2], stride=10, capacity=3)
    assert [len(buffer.add(clock, clock)) for clock in (0, 10, 21, 27)] == [0, 1, 2, 0]


@pytest.mark.parametrize(
    ("ids", "arguments", "message"),
    [
        (None, {}, "link_range"),
        (np.zeros(100, int), {}, "id 0 more than once"),
        (np.arange(100), {"lags": [0]}, "lags"),
        (np.arange(100), {"lags": 5}, "lags"),
        (np.arange(100), {"lags": [1.5]}, "lags"),
        (None, {"link_range": -1}, "link_range"),
        (None, {"link_range": 50}, "too many candidates"),
        (None, {"link_memory": 2}, "link_memory"),
    ],
)
def test_invalid_input_is_rejected(ids, arguments, message):
    frames = [replace(frame, ids=ids) for frame in create_frames(create_random_walk(3))]
    with pytest.raises(InputError, match=message):
        compute_msd(FrameList(frames), **arguments)
