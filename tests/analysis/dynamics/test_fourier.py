"""The density structure factor and the relaxation of the order's Fourier modes."""

import freud
import numpy as np
import pytest

from quasi2d import Box, Frame, InputError, compute_density_structure_factor
from quasi2d.analysis import BondOrder
from quasi2d.analysis.dynamics import density
from quasi2d.analysis.dynamics.order_modes import OrderModeSums

LATTICE = np.indices((16, 16)).reshape(2, -1).T + 0.5


def compute_direct_sum(positions, box, max_wavenumber, shell_count):
    indices = np.indices((121, 121)).reshape(2, -1).T - 60
    waves = 2 * np.pi * indices[indices.any(axis=1)] @ np.linalg.inv(box.vectors).T
    waves = waves[np.hypot(*waves.T) < max_wavenumber]
    power = np.abs(np.exp(1j * waves @ positions.T).sum(axis=1)) ** 2 / len(positions)
    shells = (np.hypot(*waves.T) * shell_count / max_wavenumber).astype(int)
    counts = np.bincount(shells)
    return np.bincount(shells, power)[counts > 0] / counts[counts > 0]


@pytest.mark.parametrize("box", [Box(16, 16), Box(16, 12, tilt=5, origin=(-3, 2))])
def test_structure_factor_matches_direct_sum(box):
    positions = LATTICE / 16 @ box.vectors + np.random.default_rng(0).normal(0, 0.15, (256, 2))
    result = compute_density_structure_factor([Frame(positions, box=box)], 14.1, 60)
    expected = compute_direct_sum(positions, box, 14.1, 60)
    np.testing.assert_allclose(result.structure_factor, expected, rtol=0.02)


def test_structure_factor_matches_freud():
    rng = np.random.default_rng(0)
    positions = Box.from_center(16, 16).wrap(LATTICE + rng.normal(0, 0.15, (256, 2)))
    # freud's direct sum needs a 3D box. One this thin has no wave vector out of the plane.
    peer = freud.diffraction.StaticStructureFactorDirect(30, 10.1)
    # freud samples one quadrant of the wave vectors, so give it the mirror image as well.
    for points in (positions, positions * (1, -1)):
        peer.compute((freud.Box(16, 16, 0.1), np.pad(points, [(0, 0), (0, 1)])), reset=False)
    frame = Frame(positions, box=Box.from_center(16, 16))
    result = compute_density_structure_factor([frame], 10.1, 30)
    np.testing.assert_allclose(result.structure_factor, peer.S_k[1:], rtol=0.02)


@pytest.mark.parametrize("max_mode_index", [1024, 20])
def test_ideal_gas_has_a_structure_factor_of_one(monkeypatch, max_mode_index):
    monkeypatch.setattr(density, "MAX_MODE_INDEX", max_mode_index)
    positions = np.random.default_rng(0).uniform(0, 20, (16, 400, 2))
    frames = [Frame(points, number, box=Box(20, 20)) for number, points in enumerate(positions)]
    result = compute_density_structure_factor(frames)
    assert ((result.low < 1) & (result.high > 1)).mean() > 0.85
    assert np.average(result.structure_factor, weights=result["count"]) == pytest.approx(1, 0.03)


@pytest.mark.parametrize("radius", [20, 24])
def test_outline_of_a_rounded_sample_does_not_scatter(radius):
    positions = np.random.default_rng(0).uniform(-20, 20, (16, 1600, 2))
    result = compute_density_structure_factor([p[np.hypot(*p.T) < radius] for p in positions])
    assert result.structure_factor.between(0.7, 1.3).all()


def test_structure_factor_rejects_frames_without_neighbors():
    with pytest.raises(InputError, match="no frame"):
        compute_density_structure_factor([Frame(np.zeros((1, 2)))])


def measure_relaxation(relaxation_time, frame_count):
    """Give each site of a lattice an Ornstein-Uhlenbeck order, on top of a static pattern."""
    rng, decay = np.random.default_rng(3), np.exp(-1 / relaxation_time)
    sums = OrderModeSums(Frame(LATTICE, box=Box(16, 16)), 1.0, frame_count, 1)
    noise = rng.normal(size=256)
    for index in range(frame_count):
        noise = decay * noise + np.sqrt(1 - decay**2) * rng.normal(size=256)
        magnitude = 0.5 + 0.05 * noise + 0.1 * np.cos(2 * np.pi * LATTICE[:, 0] / 16)
        order = BondOrder(magnitude + 0j, magnitude, magnitude.mean(), 4, "weighted")
        sums.add(index, Frame(LATTICE, index), order)
    return sums.summarize()


def test_order_relaxation_recovers_the_time_of_an_ornstein_uhlenbeck_field():
    result = measure_relaxation(5.0, 1000)
    assert result.time.covers(5.0)
    assert result.time.error < 1
    assert np.mean(result.times.y) == pytest.approx(5.0, rel=0.08)


@pytest.mark.parametrize("relaxation_time", [0.2, 100])
def test_order_relaxation_time_outside_the_resolved_range_is_none(relaxation_time):
    assert measure_relaxation(relaxation_time, 100).time is None
