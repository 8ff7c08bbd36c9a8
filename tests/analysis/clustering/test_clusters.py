import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references.point_sets import (
    add_jitter,
    compute_qhull_cells,
    group_by_label,
    make_hexagonal_lattice,
    make_liquid,
    make_square_lattice,
    rotate_points,
)
from scipy.sparse import coo_array, csgraph

from quasi2d import Box, Frame, InputError
from quasi2d.analysis.clustering.clusters import (
    build_clusters,
    build_frame_network,
    cluster_frame,
    restore_clusters,
)
from quasi2d.analysis.clustering.network import compute_order_threshold
from quasi2d.analysis.clustering.properties import measure_clusters
from quasi2d.analysis.settings import AnalysisSettings

FOURFOLD = AnalysisSettings(symmetry=4)
HEXAGONAL = make_hexagonal_lattice()
HEXAGONAL_VARIANTS = {
    "open": HEXAGONAL,
    "hole": HEXAGONAL[np.hypot(*(HEXAGONAL - [9, 8]).T) > 3.2],
    "vacancy": np.delete(HEXAGONAL, 210, axis=0),
    "jitter": add_jitter(HEXAGONAL, 0.05),
    "three decimals": HEXAGONAL.round(3),
}


@pytest.mark.parametrize("box", [None, Box(20, 20)])
def test_default_clusters_are_components_of_ordered_neighbors(box):
    points = make_liquid()
    clusters, cells = (
        cluster_frame(Frame(points, box=box), FOURFOLD),
        compute_qhull_cells(points, box),
    )
    order = np.where(clusters.tessellation.is_defined, abs(cells.compute_order(4)), np.nan)
    is_ordered = order >= np.nanmean(order)
    is_link = is_ordered[cells.particle] & is_ordered[cells.neighbor]
    endpoints = cells.particle[is_link], cells.neighbor[is_link]
    labels = csgraph.connected_components(
        coo_array((np.ones(is_link.sum()), endpoints), (400, 400))
    )[1]
    expected = {group for group in group_by_label(labels) if len(group) > 1}
    assert group_by_label(clusters.labels) == expected
    assert clusters.sizes.tolist() == sorted(map(len, expected), reverse=True)
    assert np.array_equal(np.bincount(clusters.labels + 1)[1:], clusters.sizes)
    assert clusters.singleton_count == is_ordered.sum() - sum(map(len, expected)) > 0
    network = clusters.network
    assert network.ordered_fraction == is_ordered.sum() / np.isfinite(order).sum()
    assert 2 * network.weights.sum() == pytest.approx(order[endpoints[0]] @ order[endpoints[1]])


@pytest.mark.parametrize("noise", [0, 0.01])
def test_square_lattice_is_one_cluster(noise):
    clusters = cluster_frame(Frame(add_jitter(make_square_lattice(), noise)))
    is_interior = ((make_square_lattice() > 0) & (make_square_lattice() < 19)).all(axis=1)
    assert np.array_equal(clusters.labels, np.where(is_interior, 0, -1))


@pytest.mark.parametrize("name", HEXAGONAL_VARIANTS)
def test_hexagonal_lattice_has_one_sixfold_and_no_fourfold_cluster(name):
    frame = Frame(HEXAGONAL_VARIANTS[name])
    clusters = cluster_frame(frame)
    assert clusters.network.order.symmetry == 6
    assert len(clusters) == 1
    assert clusters.largest > 0.6 * len(frame)
    assert len(cluster_frame(frame, FOURFOLD)) == 0


@pytest.mark.parametrize("seed", range(20))
def test_hexagonal_vacancy_has_negligible_fourfold_order(seed):
    frame = Frame(add_jitter(HEXAGONAL_VARIANTS["vacancy"], 0.05, seed))
    assert cluster_frame(frame, FOURFOLD).sizes.sum() <= 3
    assert len(cluster_frame(frame, AnalysisSettings(symmetry=4, threshold=0.5))) == 0


@given(
    seed=st.integers(0, 99),
    is_rounded=st.booleans(),
    angle=st.floats(0, 360),
    shift=st.sampled_from([0, 1e7]),
    scale=st.sampled_from([1, 1e-6, 1e9]),
    rule=st.sampled_from(["weighted", "voronoi", "nearest"]),
)
def test_clusters_are_invariant_to_origin_unit_rotation_and_particle_order(
    seed, is_rounded, angle, shift, scale, rule
):
    points = (
        np.unique(np.rint(make_liquid(seed=seed) * 5), axis=0)
        if is_rounded
        else make_liquid(seed=seed)
    )
    settings = AnalysisSettings(symmetry=4, neighbors=rule)
    permutation = np.random.default_rng(seed).permutation(len(points))
    transformed = cluster_frame(
        Frame((rotate_points(points, angle)[permutation] + shift) * scale), settings
    )
    clusters = cluster_frame(Frame(points), settings)
    assert group_by_label(transformed.labels) == group_by_label(clusters.labels[permutation])
    assert transformed.network.order.mean == pytest.approx(clusters.network.order.mean)
    shuffled = cluster_frame(Frame(points[permutation]), settings)
    assert np.array_equal(shuffled.labels, clusters.labels[permutation])


def test_clusters_are_invariant_to_periodic_translations():
    box, points = Box(20, 20, tilt=4), make_liquid()
    images = np.random.default_rng(0).integers(-9, 10, (400, 2))
    unwrapped = cluster_frame(Frame(points + images @ [[20, 0], [4, 20]], box=box))
    assert group_by_label(unwrapped.labels) == group_by_label(
        cluster_frame(Frame(points, box=box)).labels
    )


def test_network_links_each_pair_once_in_small_box():
    clusters = cluster_frame(Frame(make_square_lattice(2, 2), box=Box(2, 2)))
    assert clusters.network.links.tolist() == [[0, 1], [0, 2], [1, 3], [2, 3]]


@pytest.mark.parametrize(
    "points",
    [np.empty((0, 2)), make_square_lattice(2, 1), make_square_lattice(9, 1), make_liquid()],
)
def test_network_without_links_has_no_clusters(points):
    clusters = cluster_frame(Frame(points), AnalysisSettings(threshold=1.0))
    assert (len(clusters), clusters.largest, clusters.singleton_count) == (0, 0, 0)
    assert (clusters.labels == -1).all()


def test_all_particles_are_ordered_when_magnitudes_equal_mean():
    # Each cell is the same hexagon, with |Q4| between the threshold's bounds.
    sheared = make_square_lattice() @ [[1, 0], [0.25, 1]]
    clusters = cluster_frame(Frame(sheared, box=Box(20, 20, tilt=5)), FOURFOLD)
    assert 0.35 < clusters.network.threshold < 0.7
    assert clusters.largest == 400


@pytest.mark.parametrize(
    ("mean", "settings", "threshold"),
    [
        (0.43, AnalysisSettings(), 0.43),
        (0.1, AnalysisSettings(), 0.35),
        (0.99, AnalysisSettings(), 0.7),
        (0.26, AnalysisSettings(neighbors="voronoi"), 0.26),
        (0.0, AnalysisSettings(neighbors="voronoi"), 0.01),
        (0.43, AnalysisSettings(threshold_factor=1.1), 0.473),
        (0.99, AnalysisSettings(threshold_factor=0.9), 0.63),
        (0.43, AnalysisSettings(threshold=0.9), 0.9),
    ],
)
def test_order_threshold_clamps_and_scales_mean(mean, settings, threshold):
    assert compute_order_threshold(mean, settings) == pytest.approx(threshold)


def test_run_threshold_requires_run_mean():
    frame, settings = Frame(make_liquid()), AnalysisSettings(threshold="run")
    assert cluster_frame(frame, settings, run_mean=0.6).network.threshold == 0.6
    with pytest.raises(InputError, match="run_mean"):
        cluster_frame(frame, settings)


@pytest.mark.parametrize(("angle", "expected_count"), [(None, 1), (20, 1), (3, 2)])
def test_grain_angle_separates_adjacent_crystallites(angle, expected_count):
    # The orientations are on opposite sides of 0°, where the angle wraps to 90°.
    left, right = (
        rotate_points(make_square_lattice(30, 30) - 14.5, degrees) for degrees in (-6, 6)
    )
    points = np.concatenate([left[left[:, 0] < -0.3], right[right[:, 0] > 0.3]])
    clusters = cluster_frame(Frame(points), AnalysisSettings(symmetry=4, grain_angle=angle))
    assert (clusters.sizes > 200).sum() == expected_count


@pytest.mark.parametrize("null", ["entropic", "newman-girvan"])
@pytest.mark.parametrize("box", [None, Box(20, 20, tilt=4)])
def test_restore_clusters_reproduces_found_clusters_without_optimizer(monkeypatch, box, null):
    settings = AnalysisSettings(symmetry=4, null=null)
    expected = restore_clusters(Frame(make_liquid(), box=box), settings)
    monkeypatch.delattr("quasi2d.analysis.clustering.clusters.find_communities")
    frame = Frame(make_liquid(), box=box, labels={"cluster": expected.labels})
    actual = restore_clusters(frame, settings)
    assert len(actual) > 10
    assert np.array_equal(actual.labels, expected.labels)
    assert np.array_equal(actual.representatives, expected.representatives)
    assert actual.singleton_count == expected.singleton_count
    np.testing.assert_equal(
        measure_clusters(actual).to_columns(), measure_clusters(expected).to_columns()
    )


@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_build_clusters_numbers_external_labels_by_size_then_label(dtype):
    network = build_frame_network(Frame(make_square_lattice(), box=Box(20, 20)))
    labels = np.full(400, -7, dtype)
    labels[[0, 1]], labels[[50, 51]], labels[[90, 91, 92]], labels[200] = 40, 9, 120, 3
    clusters = build_clusters(network, labels)
    assert clusters.labels[[90, 50, 0, 200, 399]].tolist() == [0, 1, 2, -1, -1]
    assert clusters.sizes.tolist() == [3, 2, 2]
    assert clusters.singleton_count == 393
    assert np.isnan(clusters.communities.modularity)
    assert measure_clusters(clusters).y == pytest.approx([11, 10.5, 0.5])


@pytest.mark.parametrize("count", [0, 2, 9])
def test_build_clusters_accepts_particles_without_cells(count):
    network = build_frame_network(Frame(make_square_lattice(9, 1)[:count]))
    properties = measure_clusters(build_clusters(network, [5] * count))
    assert properties.size.tolist() == ([count] if count else [])
    assert properties.x == pytest.approx([(count - 1) / 2] if count else [])
    assert np.isnan(properties.area).all()


@pytest.mark.parametrize("labels", [np.zeros(399, int), np.zeros(400), np.zeros((400, 1), int)])
def test_build_clusters_rejects_invalid_labels(labels):
    with pytest.raises(InputError, match=r"labels must be integers of shape \(400,\)"):
        build_clusters(build_frame_network(Frame(make_liquid())), labels)
