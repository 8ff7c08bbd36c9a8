"""Cluster properties, contacts between clusters, and overlaps between two frames."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest
from references.point_sets import (
    add_jitter,
    add_periodic_images,
    compute_qhull_cells,
    make_liquid,
    make_square_lattice,
    rotate_points,
)
from scipy.spatial import KDTree

from quasi2d import Box, Frame
from quasi2d.analysis.clustering.clusters import cluster_frame
from quasi2d.analysis.clustering.contacts import cluster_contacts
from quasi2d.analysis.clustering.properties import measure_clusters
from quasi2d.analysis.geometry.voronoi import wrap_positions
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.tracking.overlaps import cluster_overlaps

BOXES = [None, Box(20, 20), Box(20, 20, tilt=7), Box(20, 20, periodic=(True, False))]
HIGH_THRESHOLD = AnalysisSettings(symmetry=4, threshold=0.55)


def test_properties_of_square_lattice_match_closed_forms():
    properties = measure_clusters(
        cluster_frame(Frame(rotate_points(make_square_lattice() - 9.5, 25) * 2 + [1e7, 3]))
    )
    assert {name: column[0] for name, column in properties.to_columns().items()} == pytest.approx(
        {
            "size": 18**2,
            "x": 1e7,
            "y": 3,
            "area": 4 * 18**2,
            "gyration_radius": 2 * np.sqrt((18**2 - 1) / 6),
            "orientation": 25,
            "coherence": 1,
            "touches_rim": True,
            "degree": 0,
        }
    )


def test_properties_match_definitions():
    points = make_liquid()
    clusters, cells = cluster_frame(Frame(points), HIGH_THRESHOLD), compute_qhull_cells(points)
    properties = measure_clusters(clusters)
    boundary_particles = set(
        cells.particle[~clusters.tessellation.is_defined[cells.neighbor]].tolist()
    )
    assert 0 < properties.touches_rim.sum() < len(clusters)
    for cluster in range(len(clusters)):
        members = np.flatnonzero(clusters.labels == cluster)
        order = cells.compute_order(4)[members]
        assert [properties.x[cluster], properties.y[cluster]] == pytest.approx(
            points[members].mean(0)
        )
        assert properties.gyration_radius[cluster] ** 2 == pytest.approx(
            points[members].var(0).sum()
        )
        assert properties.coherence[cluster] == pytest.approx(abs(order.sum()) / abs(order).sum())
        angle = np.angle(order.sum(), deg=True) / 4 % 90
        assert properties.orientation[cluster] == pytest.approx(angle, abs=1e-5)
        assert properties.touches_rim[cluster] == bool(boundary_particles & set(members.tolist()))


@pytest.mark.parametrize("tilt", [0, 9])
@pytest.mark.parametrize("shift", [(0, 0), (-7, -3), (22, 28.5), (300, -61)])
@pytest.mark.parametrize("arm_length", [0, 16])
def test_properties_are_unchanged_across_periodic_boundary(tilt, shift, arm_length):
    # With arm_length = 16, the cluster extends more than half a period from its center.
    points = np.concatenate(
        [
            make_square_lattice(10, 14),
            make_square_lattice(arm_length, 3).reshape(-1, 2) + np.array([10, 0]),
        ]
    )
    box = Box(30, 40, tilt, origin=(-4, 2))
    expected = measure_clusters(cluster_frame(Frame(points)))
    actual = measure_clusters(cluster_frame(Frame(wrap_positions(points + shift, box), box=box)))
    assert actual.size.tolist() == expected.size.tolist()
    center = wrap_positions(np.column_stack([expected.x, expected.y]) + shift, box)
    assert np.column_stack([actual.x, actual.y]) == pytest.approx(center)
    assert actual.gyration_radius == pytest.approx(expected.gyration_radius)


def test_properties_of_percolating_cluster_are_translation_invariant():
    settings, box = AnalysisSettings(symmetry=4, threshold=0.3), Box(20, 20)
    unshifted, shifted = (
        measure_clusters(cluster_frame(Frame(make_liquid() + shift, box=box), settings))
        for shift in (0, 7.3)
    )
    assert unshifted.size[0] > 250
    assert shifted.gyration_radius[0] == pytest.approx(unshifted.gyration_radius[0])
    assert shifted.x[0] == pytest.approx((unshifted.x[0] + 7.3) % 20)


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("null", ["entropic", "geographic"])
def test_contacts_match_definitions(box, null):
    points = make_liquid()
    clusters = cluster_frame(Frame(points, box=box), AnalysisSettings(symmetry=4, null=null))
    cells, labels = compute_qhull_cells(points, box), clusters.labels
    adjacent_clusters = defaultdict(set)
    for particle, neighbor in zip(cells.particle, cells.neighbor, strict=True):
        if labels[particle] >= 0:
            adjacent_clusters[neighbor].add(labels[particle])
    shared, literal = set(), set()
    for particle, adjacent in adjacent_clusters.items():
        if labels[particle] < 0:
            shared |= set(combinations(sorted(adjacent), 2))
        else:
            literal |= {(labels[particle], label) for label in adjacent if label > labels[particle]}
    assert list(map(tuple, cluster_contacts(clusters))) == sorted(shared | literal)
    assert list(map(tuple, cluster_contacts(clusters, "literal"))) == sorted(literal)
    assert bool(literal) == (null == "geographic")
    degree = Counter(cluster for pair in shared | literal for cluster in pair)
    assert measure_clusters(clusters).degree.tolist() == [degree[k] for k in range(len(clusters))]


@pytest.mark.parametrize("box", BOXES)
def test_overlaps_count_later_particles_in_earlier_cells(box):
    before, after = make_liquid(), add_jitter(make_liquid(), 0.15, seed=5)[::-1][:390] + 0.4
    earlier, later = (
        cluster_frame(Frame(points, box=box), HIGH_THRESHOLD) for points in (before, after)
    )
    nearest = (
        KDTree(add_periodic_images(before, box)).query(add_periodic_images(after, box)[:390])[1]
        % 400
    )
    pairs = Counter(zip(later.labels, earlier.labels[nearest], strict=True))
    expected = sorted((*pair, count) for pair, count in pairs.items() if min(pair) >= 0)
    actual = cluster_overlaps(earlier, later)
    assert len(expected) > 10
    assert list(zip(actual.later, actual.earlier, actual.count, strict=True)) == expected


@pytest.mark.parametrize("box", [None, Box(20, 20)])
def test_properties_and_overlaps_are_empty_without_clusters(box):
    full, empty = (
        cluster_frame(Frame(points, box=box)) for points in (make_liquid(), np.empty((0, 2)))
    )
    for rule in ("shared", "literal"):
        assert {len(column) for column in measure_clusters(empty, rule).to_columns().values()} == {
            0
        }
    assert len(cluster_overlaps(full, empty).count) == len(cluster_overlaps(empty, full).count) == 0
