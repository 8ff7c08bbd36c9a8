import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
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
from quasi2d.analysis.geometry.voronoi import tessellate, wrap_positions
from quasi2d.analysis.structure.order import bond_order

RNG = np.random.default_rng(1)
UNIFORM = RNG.random((400, 2)) * 20
CIRCLE = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(24) * np.pi / 12])
CASES = {
    "random": (UNIFORM, None),
    "periodic": (UNIFORM, Box(20, 20)),
    "offset box": (UNIFORM, Box(20, 20, origin=(-7.3, 100))),
    "tilted": (UNIFORM, Box(20, 20, tilt=-7.7)),
    "periodic in x": (UNIFORM, Box(20, 20, tilt=3, periodic=(True, False))),
    "periodic in y": (UNIFORM, Box(20, 20, periodic=(False, True))),
    "tilted, periodic in y": (
        UNIFORM @ [[1, 0], [0.3, 1]] + RNG.integers(-3, 4, (400, 1)) * [6, 20],
        Box(20, 20, tilt=6, periodic=(False, True)),
    ),
    "square": (make_square_lattice(), None),
    "rotated square": (rotate_points(make_square_lattice(), 31), None),
    "square rotated by 90°": (rotate_points(make_square_lattice(), 90), None),
    "periodic square": (make_square_lattice(), Box(20, 20)),
    "hexagonal": (make_hexagonal_lattice(), None),
    "periodic hexagonal": (make_hexagonal_lattice(), Box(20, 10 * np.sqrt(3))),
    "integer pixels": (np.unique(np.rint(UNIFORM * 2), axis=0), None),
    "horizontal strip": (add_jitter(make_square_lattice(150, 3), 0.1), None),
    "vertical strip": (add_jitter(make_square_lattice(3, 150), 0.1), None),
    "rings": (np.concatenate([[[0, 0]], *(CIRCLE * radius for radius in (1, 2, 3))]), None),
    "two distant groups": (np.concatenate([make_liquid(12), make_liquid(8) + 300]), None),
    "dense core": (np.concatenate([UNIFORM, UNIFORM[:300] / 30 + 5]), None),
}


def assert_matches_qhull(points, box, image_range=1):
    cells, expected = tessellate(points, box), compute_qhull_cells(points, box, image_range)
    is_defined = expected.cell_radius <= 1.5 * cells.spacing * (1 + 1e-6)
    assert np.array_equal(cells.is_defined, is_defined)
    areas = np.bincount(expected.particle, expected.length * abs(expected.bond) / 4)
    assert cells.areas[is_defined] == pytest.approx(areas[is_defined], rel=1e-6)
    actual_pairs = np.concatenate([cells.pairs, cells.pairs[:, ::-1]])
    expected_pairs = np.column_stack([expected.particle, expected.neighbor])
    actual_pairs, expected_pairs = (
        sorted(pairs[is_defined[pairs[:, 0]]].tolist()) for pairs in (actual_pairs, expected_pairs)
    )
    assert actual_pairs == expected_pairs
    order = bond_order(cells, 3).values
    assert order[is_defined] == pytest.approx(expected.compute_order(3)[is_defined], abs=1e-6)
    return cells, expected


@pytest.mark.parametrize("name", CASES)
def test_cells_match_qhull(name):
    cells, expected = assert_matches_qhull(*CASES[name])
    assert cells.is_defined.any()
    is_near = expected.ridge_distance <= 10 * cells.spacing
    assert cells.spacing == pytest.approx(np.median(abs(expected.bond[is_near])))
    assert 2 * cells.pair_count == is_near.sum()


@given(count=st.integers(3, 12), tilt=st.floats(-1, 1), seed=st.integers(0, 999))
def test_cells_match_qhull_in_small_periodic_boxes(count, tilt, seed):
    points = np.random.default_rng(seed).random((count, 2)) * 5
    assert_matches_qhull(points, Box(1.0, 1.3, tilt), image_range=4)


@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=8, unique=True),
    st.sampled_from([None, Box(7, 7), Box(7, 7, tilt=2), Box(7, 7, periodic=(False, True))]),
    st.sampled_from([0, 1e-15, 1e-12]),
)
def test_cells_are_stable_for_cocircular_points(pixels, box, noise):
    cells = tessellate(add_jitter(np.array(pixels, float), noise), box)
    exact, _ = assert_matches_qhull(np.array(pixels, float), box, image_range=2)
    assert cells.areas == pytest.approx(exact.areas, nan_ok=True)


def test_edge_lengths_and_areas_match_freud():
    freud = pytest.importorskip("freud")
    box = Box(20, 20, tilt=5, origin=(-12.5, -10))
    points = wrap_positions(make_liquid(), box).astype(np.float32)
    peer = freud.locality.Voronoi()
    peer.compute((freud.Box(20, 20, xy=0.25, is2D=True), np.pad(points, [(0, 0), (0, 1)])))
    expected = dict(zip(map(tuple, peer.nlist[:].tolist()), peer.nlist.weights, strict=True))
    cells = tessellate(points, box)
    assert 2 * cells.pair_count == len(expected)
    lengths = [expected[first, second] for first, second in cells.pairs.tolist()]
    assert cells.edge_lengths == pytest.approx(lengths, abs=1e-4)
    assert cells.areas[cells.is_defined] == pytest.approx(peer.volumes[cells.is_defined], abs=1e-4)


def test_bonds_point_from_first_particle_to_second():
    cells = tessellate(UNIFORM)
    assert cells.bonds == pytest.approx(np.diff(UNIFORM[cells.pairs], axis=1)[:, 0], abs=1e-9)


@pytest.mark.parametrize("name", CASES)
def test_find_nearest_matches_kd_tree(name):
    points, box = CASES[name]
    queries = add_jitter(points, 0.7, seed=2)
    tree = KDTree(add_periodic_images(points, box, 2))
    expected = tree.query(add_periodic_images(queries, box)[: len(points)])[1] % len(points)
    assert np.array_equal(tessellate(points, box).find_nearest(queries), expected)


def test_find_nearest_returns_undefined_cell_for_distant_point():
    cells = tessellate(make_liquid())
    distant_points = np.concatenate(
        [CIRCLE * radius + 10 for radius in np.geomspace(20, 1e30, 200)]
    )
    assert not cells.is_defined[cells.find_nearest(distant_points)].any()


@pytest.mark.parametrize("box", [None, Box(20, 20)])
@pytest.mark.parametrize(
    "points",
    [
        [],
        [[1, 2]],
        [[1, 2], [3, 3]],
        [[1, 2]] * 9,
        make_square_lattice(20, 1),
        rotate_points(make_square_lattice(20, 1), 17),
    ],
)
def test_tessellate_returns_no_cells_for_collinear_points(points, box):
    cells = tessellate(points, box)
    assert cells.undefined_count == len(points)
    assert cells.pair_count == 0
    assert np.isnan(cells.spacing)
    assert cells.find_nearest([[0, 0]]) == [-1]


@pytest.mark.parametrize("box", [None, Box(20, 20)])
@pytest.mark.parametrize("gap", [0, 1e-9])
@pytest.mark.parametrize("repeated", [[210], [210, 210, 210, 7], list(range(400))])
def test_duplicates_are_listed_and_do_not_change_bond_order(repeated, gap, box):
    points = make_liquid()
    cells = tessellate(np.concatenate([points, add_jitter(points[repeated], gap)]), box)
    assert cells.duplicates.tolist() == [[400 + k, row] for k, row in enumerate(repeated)]
    assert not cells.is_defined[400:].any()
    for rule in ("weighted", "voronoi", "nearest"):
        expected = bond_order(tessellate(points, box), 4, rule).values
        order = bond_order(cells, 4, rule).values[:400]
        assert order == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_periodic_image_is_listed_as_duplicate():
    points = np.concatenate([make_square_lattice(), [[20, 3], [5, -1e-12]]])
    assert tessellate(points, Box(20, 20)).duplicates.tolist() == [[400, 3], [401, 100]]


@pytest.mark.parametrize("outlier", [(60, 9), (-1e4, 3e3), (10, 1e9), (3.4e38, -3.4e38)])
@pytest.mark.parametrize(
    "points", [make_liquid(), UNIFORM, make_hexagonal_lattice()], ids=["liquid", "gas", "hex"]
)
def test_outlier_does_not_change_spacing_or_areas(points, outlier):
    expected, cells = tessellate(points), tessellate(np.concatenate([points, [outlier]]))
    assert cells.spacing == pytest.approx(expected.spacing, rel=1e-9)
    assert cells.areas == pytest.approx(np.append(expected.areas, np.nan), nan_ok=True)


def test_wrap_positions_translates_by_integer_periods():
    box = Box(4, 2, tilt=1, origin=(10, 0))
    assert wrap_positions([[11, 1], [25, 5], [9, -1]], box).tolist() == [[11, 1], [11, 1], [14, 1]]
    assert wrap_positions([[25, 5]], Box(4, 2, periodic=(True, False))).tolist() == [[1, 5]]


@pytest.mark.parametrize(
    ("points", "box_arguments", "message"),
    [
        (np.zeros((5, 3)), None, "shape"),
        ([[0, 0], [1, np.nan], [2, 5]], None, "NaN"),
        ([[0, 0], [1, np.inf], [2, 5]], None, "NaN"),
        (UNIFORM, {"lx": 20, "ly": 0}, "ly must be positive"),
        (UNIFORM, {"lx": 20, "ly": 20, "tilt": np.nan}, "tilt must be a finite"),
        (UNIFORM, {"lx": 20, "ly": 1e-20}, "aspect ratio"),
    ],
)
def test_tessellate_rejects_invalid_input(points, box_arguments, message):
    with pytest.raises(InputError, match=message):
        tessellate(points, Box(**box_arguments) if box_arguments else None)
