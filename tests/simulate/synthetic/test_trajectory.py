import math

import freud
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import KDTree

from quasi2d import InputError
from quasi2d.simulate import Planting, plant

small_plantings = st.builds(
    Planting,
    frames=st.just(6),
    side=st.floats(60, 70),
    symmetry=st.sampled_from([4, 6]),
    sizes=st.lists(st.integers(4, 90), min_size=1, max_size=3),
    lifespan=st.sampled_from([0, 3, math.inf]),
    shape=st.sampled_from(["disc", "square", "blob"]),
    aspect=st.floats(1, 2),
    thermal_noise=st.just(0),
    drift=st.floats(-20, 20),
    merges=st.sampled_from([0, 0.5]),
    splits=st.sampled_from([0, 0.5]),
    margin=st.floats(1, 5),
    liquid_density=st.floats(0.6, 1.1),
    seed=st.integers(0, 99),
)


def build_periodic_tree(positions, side):
    return KDTree((positions + side / 2) % side % side, boxsize=side)


def compute_freud_order(positions, side, symmetry):
    system = freud.box.Box.square(side), np.c_[positions, np.zeros(len(positions))]
    neighbors = freud.locality.Voronoi().compute(system).nlist
    return freud.order.Hexatic(symmetry, weighted=True).compute(system, neighbors).particle_order


@given(small_plantings)
def test_labels_match_positions(planting):
    run = plant(planting)
    frame = run[3]
    track, interior = frame.labels["true_track"], frame.labels["true_interior"]
    assert np.abs(frame.positions).max() <= planting.side / 2
    tree = build_periodic_tree(frame.positions, planting.side)
    assert not tree.query_pairs(math.sqrt(0.55 / planting.liquid_density))

    crystal = build_periodic_tree(frame.positions[track >= 0], planting.side)
    first, second = crystal.query_pairs(planting.margin - 1e-9, output_type="ndarray").T
    assert (track[track >= 0][first] == track[track >= 0][second]).all()

    radius, neighbors = (1.42, 8) if planting.symmetry == 4 else (1.01, 6)
    for label in np.unique(track[track >= 0]):
        cluster_tree = build_periodic_tree(frame.positions[track == label], planting.side)
        has_all_neighbors = (
            cluster_tree.query_ball_point(cluster_tree.data, radius, return_length=True)
            == neighbors + 1
        )
        assert (has_all_neighbors == interior[track == label]).all()
        # No liquid particle lies between lattice sites.
        inner = cluster_tree.data[has_all_neighbors]
        assert all(
            (track[indices] == label).all() for indices in tree.query_ball_point(inner, 0.99)
        )


@given(small_plantings)
def test_tables_match_labels(planting):
    run = plant(planting)
    for frame in run:
        track = frame.labels["true_track"]
        rows = run.clusters[run.clusters.frame == frame.number]
        labels, sizes = np.unique(track[track >= 0], return_counts=True)
        assert (labels.tolist(), sizes.tolist()) == (rows.track.tolist(), rows["size"].tolist())
    by_track = run.clusters.groupby("track")
    assert run.tracks.track.tolist() == list(range(by_track.ngroups))
    assert run.tracks.first_frame.tolist() == by_track.frame.min().tolist()
    assert run.tracks.links.tolist() == (by_track.size() - 1).tolist()
    assert run.tracks.mean_size.tolist() == pytest.approx(by_track["size"].mean().tolist())


@pytest.mark.parametrize("symmetry", [4, 6])
def test_sizes_and_orientations_match_settings(symmetry):
    planting = Planting(
        side=50, symmetry=symmetry, sizes=(50, 333), orientations=(10, 35), thermal_noise=0
    )
    frame = plant(planting)[0]
    order = compute_freud_order(frame.positions, 50, symmetry)
    for track, (size, angle) in enumerate([(50, 10), (333, 35)]):
        members = frame.labels["true_track"] == track
        assert members.sum() == size
        inner = order[members & (frame.labels["true_interior"] == 1)]
        assert inner == pytest.approx(np.exp(1j * symmetry * np.radians(angle)), abs=1e-3)


def test_noise_drift_and_aspect_match_settings():
    planting = Planting(
        sizes=(900,), lifespan=math.inf, thermal_noise=0.05, drift=0.7, aspect=3, orientations=(0,)
    )
    run = plant(planting)
    before, after = (frame.positions[frame.labels["true_track"] == 0] for frame in (run[0], run[1]))
    steps = (after - before + 50) % 100 - 50
    assert steps.mean(axis=0) == pytest.approx([0.7, 0], abs=0.01)
    assert steps.std(axis=0) == pytest.approx(0.05 * math.sqrt(2), rel=0.1)
    offsets = (before - run.clusters.loc[0, ["x", "y"]].to_numpy(float) + 50) % 100 - 50
    assert offsets.mean(axis=0) == pytest.approx([0, 0], abs=0.01)
    assert np.divide(*offsets.std(axis=0)) == pytest.approx(3, rel=0.03)


def test_sizes_and_lifespans_follow_configured_distributions():
    run = plant(Planting(frames=2000, size_exponent=-1.5, size_cutoff=150, lifespan_exponent=0.8))
    n = np.arange(20, 1667)
    weights = n**-1.5 * np.exp(-n / 150)
    edges = [20, 30, 50, 100, 200, 1667]
    expected = np.histogram(n, edges, weights=weights / weights.sum())[0]
    sizes = run.clusters["size"][run.clusters.frame % 40 == 0]
    assert stats.chisquare(np.histogram(sizes, edges)[0], expected * len(sizes)).pvalue > 1e-3
    assert run.clusters["size"].sum() / 2000 == pytest.approx(0.12 * 100**2, rel=0.08)

    tracks = run.tracks[run.tracks.first_frame < 1700]
    for _, size_group in tracks.groupby(tracks.mean_size > 100):
        ratios = size_group.links / (5 * (size_group.mean_size / 100) ** 0.8)
        assert ratios.mean() == pytest.approx(1, abs=4 * ratios.sem())


@pytest.mark.parametrize(
    ("kind", "relation_column"), [("merges", "merged_into"), ("splits", "split_from")]
)
def test_fragment_has_host_track_while_joined(kind, relation_column):
    run = plant(Planting(frames=9, side=60, sizes=(120,), lifespan=math.inf, drift=0, **{kind: 1}))
    assert run.tracks[relation_column].tolist() == [-1, 0]
    separate, joined = (run[0], run[-1]) if kind == "merges" else (run[-1], run[0])
    fragment = separate.positions[separate.labels["true_track"] == 1]
    nearest = build_periodic_tree(joined.positions, 60).query((fragment + 30) % 60)[1]
    assert len(fragment) == 40
    assert (joined.labels["true_track"][nearest] == 0).all()


def test_placement_avoids_crystallites_of_previous_frame():
    run = plant(Planting(frames=200, side=30, sizes=(80,), lifespan=0, drift=0))
    steps = (run.clusters[["x", "y"]].diff().dropna() + 15) % 30 - 15
    assert np.hypot(steps.x, steps.y).min() > math.sqrt(80 / math.pi)


@pytest.mark.parametrize(
    "change",
    [
        {"side": 30},
        {"lifespan": 0},
        {"aspect": 2},
        {"coverage": 0.2},
        {"merges": 0.3, "splits": 0.3},
    ],
)
def test_placement_succeeds_near_default_settings(change):
    assert len(plant(Planting(**change)).tracks)


def test_liquid_is_isotropic_with_configured_density():
    frame = plant(Planting(coverage=0, liquid_density=0.8))[0]
    assert len(frame) == pytest.approx(8000, rel=0.02)
    assert abs(compute_freud_order(frame.positions, 100, 4).mean()) < 0.02


def test_frame_depends_on_seed_but_not_read_order():
    first, second, other = (plant(Planting(frames=4, side=40, seed=seed)) for seed in (1, 1, 2))
    assert np.array_equal(list(first)[3].positions, second[3].positions)
    assert not np.array_equal(first[3].positions, other[3].positions)


def test_truncated_size_distribution_logs_warning(caplog):
    plant(Planting(frames=1))
    assert not caplog.text
    plant(Planting(frames=1, side=30, size_cutoff=math.inf))
    assert "truncated at 150 particles" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"symmetry": 5}, "symmetry"),
        ({"shape": "star"}, "shape"),
        ({"sizes": (2.5,)}, "sizes must be an integer"),
        ({"sizes": 50}, "sizes must be a sequence"),
        ({"orientations": ("north",)}, "orientations must be a number"),
        ({"thermal_noise": math.nan}, "thermal_noise"),
        ({"merges": 0.7, "splits": 0.7}, "merges"),
        ({"side": 10}, "smallest"),
        ({"side": 20, "sizes": (300,)}, "across"),
        ({"side": 30, "sizes": (250, 250, 250), "frames": 1}, "do not all fit"),
        ({"side": 2000, "frames": 100_000}, "limit"),
    ],
)
def test_plant_rejects_invalid_settings(settings, message):
    with pytest.raises(InputError, match=message):
        plant(Planting(**settings))
