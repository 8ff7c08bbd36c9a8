import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from references.scenes import make_grid

from quasi2d import Analysis, Box, Frame, InputError, ReadOptions, analyze, find_crystallites, read
from quasi2d.analysis import measure_crystallites, restore_clusters
from quasi2d.analysis.statistics.run.aggregate import MIN_FITTED_CRYSTALLITE_SIZE
from quasi2d.core.frames import FrameList, TrajectoryMetadata
from quasi2d.simulate import Planting, plant
from quasi2d.validation.recovery.bicrystals import generate_bent_lattice, generate_bicrystal
from quasi2d.validation.recovery.metrics import match_crystallites

MIXED = Planting(
    frames=4,
    side=60,
    symmetry="mixed",
    sizes=(60, 80, 100, 150, 200),
    thermal_noise=0.05,
    lifespan=math.inf,
    seed=1,
)


def make_triangular(count):
    row, column = np.indices((count, count)).reshape(2, -1)
    positions = np.column_stack([column + row % 2 / 2, row * math.sqrt(3) / 2])
    return positions, Box(count, count * math.sqrt(3) / 2), row, column


def test_planted_square_and_hexagonal_crystallites_are_recovered_at_once():
    truth = plant(MIXED)
    crystallites = find_crystallites(truth[0])
    matches = match_crystallites(truth[0], crystallites.labels)
    assert len(crystallites) == 5
    assert min(matches["recall"].mean(), matches["precision"].mean()) > 0.9
    assert set(truth.tracks["symmetry"]) == {4, 6}
    properties = pd.DataFrame(measure_crystallites(crystallites)).iloc[matches["cluster"]]
    assert properties["symmetry"].tolist() == truth.tracks["symmetry"].tolist()
    np.testing.assert_allclose(properties["orientation"], truth.tracks["orientation"], atol=1.5)


def test_random_points_have_no_crystallite():
    crystallites = find_crystallites(np.random.default_rng(0).random((20_000, 2)))
    assert (len(crystallites), crystallites.solid_fraction) == (0, 0)


@pytest.mark.parametrize("symmetry", [4, 6])
@pytest.mark.parametrize("seed", range(3))
def test_grain_boundary_is_split_and_bend_is_not(symmetry, seed):
    rng = np.random.default_rng(seed)
    positions, grains = generate_bicrystal(symmetry, 8, 24, 0.05, rng)
    labels = find_crystallites(positions).labels
    assert labels.max() == 1
    assert max(np.mean(labels == grains), np.mean(labels == 1 - grains)) > 0.9
    assert len(find_crystallites(positions, misorientation=12)) == 1
    for angle in (8, 20):
        bent = find_crystallites(generate_bent_lattice(symmetry, angle, 24, 0.05, rng))
        assert len(bent) == 1
        assert bent.solid_fraction > 0.98


def test_perfect_open_lattice_is_solid_up_to_its_edge():
    crystallites = find_crystallites(2.0 * make_grid(12, 10))
    assert crystallites.sizes.tolist() == [120]
    assert (crystallites.square_fraction, crystallites.defect_fraction) == (1, 0)
    assert crystallites.is_boundary.sum() == 120 - 10 * 8
    assert crystallites.crystal_density == pytest.approx(0.25)
    assert measure_crystallites(crystallites)["area"] == pytest.approx([480])


def test_gas_counts_as_not_solid():
    gas = np.random.default_rng(0).uniform(-30, 50, (500, 2))
    gas = gas[np.abs(gas - 9.5).max(axis=1) > 11]
    positions = np.concatenate([make_grid(20, 20), gas])
    periodic = find_crystallites(positions, Box(80, 80))
    assert periodic.solid_fraction == pytest.approx(400 / len(positions))
    crystallites = find_crystallites(positions)
    assert 0 < crystallites.is_boundary.sum() < 0.25 * len(gas)
    assert np.abs(positions[crystallites.is_boundary] - 10).max(axis=1).min() > 25


def test_vacancy_has_four_undercoordinated_neighbors():
    positions = make_grid(12, 12)
    distances = np.linalg.norm(positions - [5, 5], axis=1)
    crystallites = find_crystallites(positions[distances > 0], Box(12, 12))
    np.testing.assert_array_equal(crystallites.is_defect, distances[distances > 0] == 1)
    assert set(crystallites.coordination) == {3, 4}


def test_honeycomb_is_hexagonal_with_three_neighbors():
    positions, box, row, column = make_triangular(18)
    positions = positions[(column - row % 2) % 3 != 0]
    crystallites = find_crystallites(np.random.default_rng(0).normal(positions, 0.02), box)
    assert (crystallites.hexagonal_fraction, crystallites.defect_fraction) == (1, 0)
    assert set(crystallites.coordination) == {3}


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([2.0**-20, 1.0, 2.0**20]))
def test_labels_do_not_depend_on_row_order_or_unit(seed, scale):
    rng = np.random.default_rng(seed)
    positions, _ = generate_bicrystal(6, 15, 16, 0.08, rng)
    permutation = rng.permutation(len(positions))
    expected = find_crystallites(positions)
    actual = find_crystallites(scale * positions[permutation])
    np.testing.assert_array_equal(actual.labels, expected.labels[permutation])
    np.testing.assert_array_equal(np.bincount(actual.labels + 1)[1:], actual.sizes)


@pytest.mark.parametrize("positions", [np.empty((0, 2)), np.eye(2), make_grid(30, 1)])
def test_frame_without_cells_has_no_fraction(positions):
    crystallites = find_crystallites(positions)
    assert not len(crystallites)
    assert math.isnan(crystallites.solid_fraction)


def test_invalid_arguments_are_rejected():
    with pytest.raises(InputError, match="misorientation"):
        find_crystallites(make_grid(5, 5), misorientation=0)
    with pytest.raises(InputError, match="box"):
        find_crystallites(Frame(make_grid(5, 5)), Box(5, 5))


def test_analysis_tables_agree_with_particle_labels():
    analysis = analyze(plant(MIXED), per_particle=True)
    particles, crystal = analysis.particles, analysis.summary.crystal
    members = particles[particles["crystallite"] >= 0].groupby(["frame", "crystallite"])
    assert members.size().tolist() == analysis.crystallites["size"].tolist()
    assert members["symmetry"].first().tolist() == analysis.crystallites["symmetry"].tolist()
    assert members["crystallite_track"].first().tolist() == analysis.crystallites["track"].tolist()
    fractions = (particles["symmetry"] == 4).groupby(particles["frame"]).mean().to_numpy()
    np.testing.assert_allclose(analysis.frames["square_fraction"], fractions)
    assert (1 / particles["local_density"]).sum() == pytest.approx(4 * 60**2)
    assert analysis.crystallite_tracks["links"].tolist() == [3] * 5
    assert (crystal.grain_count, crystal.longest_track_links) == (5, 3)
    assert crystal.longest_track_censored
    moments = crystal.moments["square_fraction"]
    assert moments.susceptibility.value == pytest.approx(len(particles) / 4 * fractions.var(ddof=1))
    binder = 1 - np.mean(fractions**4) / 3 / np.mean(fractions**2) ** 2
    assert moments.binder.value == pytest.approx(binder)


def test_change_of_symmetry_ends_a_track():
    analysis = analyze([make_grid(12, 12), make_triangular(12)[0]])
    assert analysis.crystallites[["symmetry", "track"]].to_numpy().tolist() == [[4, 0], [6, 1]]


def test_each_snapshot_has_its_own_symmetry(tmp_path):
    frames = [Frame(make_grid(12, 12), 0), Frame(make_triangular(12)[0], 1)]
    analyze(FrameList(frames, TrajectoryMetadata("images", snapshots=True)), out=tmp_path)
    analysis = Analysis.load(tmp_path)
    assert analysis.frames["symmetry"].tolist() == [4, 6]
    assert analysis.frames["largest"].min() >= 100
    orders = [
        restore_clusters(f, analysis.summary.resolved).network.order for f in analysis.samples
    ]
    assert [order.symmetry for order in orders] == [4, 6]


def test_public_square_patch_is_found_among_other_snapshots(reference_data_directory):
    path = reference_data_directory / "colloid-square-hex/features_1.csv"
    table, analysis = pd.read_csv(path), analyze(path, per_particle=True)
    in_image = table["image_name"] == "square_1.png"
    is_true, is_found = (
        in_image & (table["gt"] == 5),
        in_image & (analysis.particles["symmetry"] == 4),
    )
    assert is_found[is_true].mean() >= 0.85
    assert is_true[is_found].mean() >= 0.7
    symmetries = analysis.frames.set_index("name")["symmetry"]
    assert (symmetries["square_1.png"], symmetries["hexa_2.png"]) == (4, 6)


def test_relaxed_grain_boundary_of_simulated_crystal_is_split(reference_data_directory):
    crystallites = find_crystallites(read(reference_data_directory / "paper-box/gamma-5.4.gsd")[0])
    first, second = measure_crystallites(crystallites)["orientation"][:2]
    assert crystallites.sizes[1] > 800
    assert abs(first - second) == pytest.approx(16, abs=3)


def test_public_hexagonal_crystals_are_found(reference_data_directory):
    directory = reference_data_directory
    hydrogel = find_crystallites(
        read(directory / "hydrogel/tracks.csv", ReadOptions(scale=(1, 4 / 3)))[0]
    )
    assert set(hydrogel.symmetries) == {6}
    # The main grain, and those in the top left and bottom right corners of the field.
    particles = hydrogel.tessellation.find_nearest([[700, 450], [380, 830], [900, 130]])
    assert len(set(hydrogel.labels[particles]) - {-1}) == 3
    cluster = find_crystallites(read(directory / "crystal-cluster/granular-cryst-cluster.txt")[0])
    assert cluster.sizes[cluster.symmetries == 6].tolist() == [pytest.approx(130, abs=10)]
    loose = find_crystallites(read(directory / "cases/hex_crystal_in_loose_square.txt")[0])
    assert np.flatnonzero(loose.particle_symmetries == 6).tolist() == list(range(91))


def test_surface_excess_is_independent_of_size_from_lower_fit_limit():
    def measure_excess(size):
        planting = Planting(frames=40, side=60, sizes=(size,) * 5, thermal_noise=0.05, lifespan=0)
        found_sizes = [*find_crystallites(frame).sizes[:5] for frame in plant(planting)]
        assert len(found_sizes) == 200
        return (np.mean(found_sizes) - size) / math.sqrt(size)

    expected = measure_excess(100)
    assert measure_excess(MIN_FITTED_CRYSTALLITE_SIZE) == pytest.approx(expected, abs=0.1)
    assert measure_excess(24) < expected - 0.1
