import numpy as np
import pytest
from references.point_sets import (
    add_jitter,
    add_periodic_images,
    compute_qhull_cells,
    make_hexagonal_lattice,
    make_liquid,
    make_square_lattice,
    rotate_points,
)
from scipy.spatial import KDTree

from quasi2d import Box, InputError
from quasi2d.analysis.geometry.voronoi import tessellate
from quasi2d.analysis.structure.order import bond_order
from quasi2d.analysis.structure.symmetry import survey

RULES = ["weighted", "voronoi", "nearest"]
BOX = Box(20, 20, tilt=3)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("lattice", "symmetry"), [(make_square_lattice, 4), (make_hexagonal_lattice, 6)]
)
@pytest.mark.parametrize("angle", [0, 17])
def test_bond_order_gives_unit_magnitude_and_angle_of_perfect_lattice(
    lattice, symmetry, rule, angle
):
    tessellation = tessellate(rotate_points(lattice(), angle))
    order = bond_order(tessellation, symmetry, rule)
    assert len(tessellation) - tessellation.undefined_count >= 18 * 18
    assert np.array_equal(np.isnan(order.magnitude), ~tessellation.is_defined)
    is_inside = tessellation.is_defined & (abs(lattice() - lattice().mean(axis=0)).max(axis=1) < 7)
    assert order.magnitude[is_inside] == pytest.approx(1)
    assert order.orientation[is_inside] == pytest.approx(angle)


def test_only_voronoi_rule_degrades_on_noisy_square_lattice():
    tessellation = tessellate(add_jitter(make_square_lattice(), 0.01), Box(20, 20))
    assert bond_order(tessellation, 4, "weighted").magnitude.min() > 0.9
    assert bond_order(tessellation, 4, "weighted").mean > 0.95
    assert bond_order(tessellation, 4, "voronoi").mean == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize("symmetry", [2, 3, 4, 5, 6, 12, 24])
def test_bond_order_matches_definition_of_each_rule(symmetry):
    points = make_liquid()
    tessellation, expected = tessellate(points, BOX), compute_qhull_cells(points, BOX)
    images = add_periodic_images(points, BOX)
    nearest = KDTree(images).query(images[:400], symmetry + 1)[1][:, 1:]
    angles = np.angle((images[nearest] - images[:400, None]) @ [1, 1j])
    definitions = {
        "weighted": expected.compute_order(symmetry),
        "voronoi": expected.compute_order(symmetry, weighted=False),
        "nearest": np.exp(1j * symmetry * angles).mean(axis=1),
    }
    for rule, values in definitions.items():
        order = bond_order(tessellation, symmetry, rule)
        assert order.values[tessellation.is_defined] == pytest.approx(
            values[tessellation.is_defined], abs=1e-8
        )
        assert order.mean == pytest.approx(abs(values[tessellation.is_defined]).mean())


def test_nearest_rule_divides_weight_among_tied_neighbors():
    # Four bonds at exp(6iθ) = ±1 cancel, as do the four diagonals tied for the last two ranks.
    assert bond_order(
        tessellate(make_square_lattice(), Box(20, 20)), 6, "nearest"
    ).mean == pytest.approx(0)
    assert bond_order(tessellate(make_hexagonal_lattice()), 4, "nearest").magnitude[
        210
    ] == pytest.approx(0, abs=1e-8)


def test_nearest_rule_uses_available_neighbors_in_small_frame():
    tessellation = tessellate([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1], [500, 123]])
    assert bond_order(tessellation, 8, "nearest").values[0] == pytest.approx(1)


def test_shuffle_preserves_values_and_ignores_row_order():
    points, rows = make_liquid(), np.random.default_rng(0).permutation(400)
    order = bond_order(tessellate(points))
    shuffled = order.shuffle(np.random.default_rng(1))
    assert np.array_equal(np.isnan(shuffled.magnitude), np.isnan(order.magnitude))
    assert np.array_equal(np.sort(shuffled.magnitude), np.sort(order.magnitude), equal_nan=True)
    assert np.mean(shuffled.values == order.values) < 0.05
    reordered = bond_order(tessellate(points[rows])).shuffle(np.random.default_rng(1))
    assert reordered.values == pytest.approx(shuffled.values[rows], nan_ok=True)


@pytest.mark.parametrize(("symmetry", "rule"), [(0, "weighted"), (4.5, "weighted"), (4, "knn")])
def test_bond_order_rejects_invalid_arguments(symmetry, rule):
    with pytest.raises(InputError):
        bond_order(tessellate(make_square_lattice()), symmetry, rule)


@pytest.mark.parametrize(
    ("points", "symmetry", "is_anisotropic"),
    [
        (add_jitter(make_square_lattice(), 0.05), 4, False),
        (make_liquid(), 4, False),
        (add_jitter(make_hexagonal_lattice(), 0.05), 6, False),
        (add_jitter(make_hexagonal_lattice(), 0.05) * [1, 0.75], 6, True),
        (add_jitter(make_hexagonal_lattice(), 0.05) * [0.75, 1], 6, True),
        (make_square_lattice(20, 1), 4, False),
    ],
)
def test_survey_detects_symmetry_and_anisotropy(points, symmetry, is_anisotropic):
    estimate = survey([tessellate(points), tessellate([])])
    assert (estimate.symmetry, estimate.is_anisotropic) == (symmetry, is_anisotropic)
