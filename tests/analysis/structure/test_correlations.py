from itertools import pairwise

import freud
import numpy as np
import pytest
from references.scenes import make_grid

from quasi2d.analysis.geometry.voronoi import tessellate
from quasi2d.analysis.structure.correlations import BIN_COUNT, DISTANCES, compute_correlations
from quasi2d.analysis.structure.order import bond_order
from quasi2d.analysis.structure.structure_factor import SHELL_EDGES, compute_structure_factor
from quasi2d.core.box import Box


def compute_for_positions(function, positions, box=None):
    tessellation = tessellate(positions, box)
    order = bond_order(tessellation)
    return function(tessellation, order), tessellation, order


def make_noisy_lattice(tilt):
    """Return 900 positions, some displaced by whole periods, and their box."""
    rng = np.random.default_rng(0)
    positions = make_grid(30, 30) + rng.normal(0, 0.17, (900, 2))
    positions += rng.integers(-2, 3, (900, 2)) @ np.array([[30, 0], [tilt, 30]])
    return positions, Box(30, 30, tilt, origin=(-3, 5))


@pytest.mark.parametrize("tilt", [0, 6])
def test_correlations_match_freud_in_periodic_box(tilt):
    positions, box = make_noisy_lattice(tilt)
    actual, tessellation, order = compute_for_positions(compute_correlations, positions, box)
    freud_box = freud.Box(30, 30, xy=tilt / 30, is2D=True)
    system = freud_box, freud_box.wrap(np.column_stack([positions, np.zeros(900)]))
    max_distance = 12 * tessellation.spacing
    pair = freud.density.RDF(BIN_COUNT, max_distance).compute(system).rdf
    freud_correlation = freud.density.CorrelationFunction(BIN_COUNT, max_distance).compute(
        system, order.values
    )
    # freud's single precision moves a few pairs to the next bin.
    assert actual.pair == pytest.approx(pair, abs=0.01)
    assert np.nan_to_num(actual.orientational) == pytest.approx(
        freud_correlation.correlation.real, abs=0.005
    )


@pytest.mark.parametrize("shape", ["strip", "disk"])
def test_pair_correlation_is_unbiased_by_open_boundary(shape):
    rng = np.random.default_rng(1)
    curves = []
    for _ in range(10):
        positions = rng.uniform(-1, 1, (3000, 2))
        if shape == "strip":
            positions = np.vstack([positions * [50, 18], [1e6, 1e6]])
        else:
            positions = positions[np.hypot(*positions.T) < 1]
        curves.append(compute_for_positions(compute_correlations, positions)[0].pair)
    assert np.mean(curves, axis=0).reshape(4, -1).mean(axis=1) == pytest.approx(1, abs=0.03)


def test_correlations_resolve_shells_of_small_open_crystal():
    actual, tessellation, _ = compute_for_positions(compute_correlations, make_grid(20, 20))
    assert tessellation.spacing == pytest.approx(1)
    neighbor_counts = np.cumsum(actual.pair * 2 * np.pi * DISTANCES / 20)
    assert neighbor_counts[np.searchsorted(DISTANCES, [0.9, 1.2, 1.7])] == pytest.approx(
        [0, 4, 8], 0.01
    )
    assert np.isnan(actual.pair[DISTANCES > 8.6]).all()
    assert actual.orientational[np.isfinite(actual.orientational)] == pytest.approx(1)


@pytest.mark.parametrize("tilt", [0, 6])
def test_structure_factor_matches_direct_sum(tilt):
    positions, box = make_noisy_lattice(tilt)
    actual, tessellation, order = compute_for_positions(compute_structure_factor, positions, box)
    vectors = 2 * np.pi * (make_grid(41, 41) - 20) @ np.linalg.inv([[30, 0], [tilt, 30]]).T
    power = np.abs(np.exp(1j * vectors @ positions.T) @ (order.magnitude - order.mean)) ** 2 / 900
    k = np.hypot(*vectors.T) * tessellation.spacing
    for shell, (low, high) in enumerate(pairwise(SHELL_EDGES)):
        is_in_shell = (k > low) & (k <= high)
        if is_in_shell.any():
            assert actual.wavenumber[shell] == pytest.approx(k[is_in_shell].mean())
            assert actual.power[shell] == pytest.approx(power[is_in_shell].mean(), rel=0.04)
        else:
            assert np.isnan(actual.power[shell])


def test_structure_factor_equals_variance_for_shuffled_order():
    rng = np.random.default_rng(2)
    tessellation = tessellate(rng.uniform(0, 70, (4000, 2)))
    order = bond_order(tessellation)
    power = [compute_structure_factor(tessellation, order.shuffle(rng)).power for _ in range(30)]
    mean_power = np.mean(power, axis=0)[-15:]
    assert mean_power == pytest.approx(np.nanvar(order.magnitude), rel=0.15)


@pytest.mark.parametrize(
    "positions", [make_grid(0, 0), make_grid(2, 1), make_grid(30, 1), make_grid(30, 3)]
)
def test_pair_correlation_is_nan_without_interior(positions):
    assert np.isnan(compute_for_positions(compute_correlations, positions)[0].pair).all()
