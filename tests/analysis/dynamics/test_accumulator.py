"""The dynamics that `analyze` stores, on a vibrating crystal beside a diffusing gas."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from quasi2d import AnalysisSettings, Box, Frame, Summary, analyze, compute_msd, figures
from quasi2d.analysis.dynamics.tracks import PHASE_COUNT, TILE_COUNT
from quasi2d.analysis.dynamics.velocities import VelocitySums
from quasi2d.core.frames import FrameList, TrajectoryMetadata
from quasi2d.report.blocks.dynamics_blocks import build_dynamics_blocks

BOX, VIBRATION, STEP = Box(60, 20), 0.02, 0.1
DRIFT = np.array([0.3, 0.1])


@pytest.fixture(scope="module")
def frames():
    rng = np.random.default_rng(0)
    crystal = np.indices((20, 20)).reshape(2, -1).T + rng.normal(0, VIBRATION, (32, 400, 2))
    gas = rng.uniform((24, 0), (56, 20), (640, 2)) + rng.normal(0, STEP, (32, 640, 2)).cumsum(0)
    return [
        Frame(BOX.wrap(positions + number * DRIFT), number, box=BOX, ids=np.arange(1040))
        for number, positions in enumerate(np.concatenate([crystal, gas], axis=1))
    ]


@pytest.fixture(scope="module")
def summary(frames):
    source = TrajectoryMetadata("crystal and gas", ticks_per_second=50)
    return analyze(FrameList(frames, source), AnalysisSettings(sampled_frames=4)).summary


def test_crystal_is_caged_and_liquid_diffuses(summary):
    crystal, liquid = (summary.dynamics.phases[name].msd for name in ("crystal", "liquid"))
    np.testing.assert_allclose(crystal.y[:4], 4 * VIBRATION**2, rtol=0.15)
    np.testing.assert_allclose(liquid.y, 2 * STEP**2 * np.array(liquid.x), rtol=0.15)


def test_self_scattering_of_the_liquid_is_exponential(summary):
    liquid, rate = summary.dynamics.phases["liquid"], (summary.dynamics.wavenumber * STEP) ** 2 / 2
    curve = liquid.self_scattering
    np.testing.assert_allclose(curve.y, np.exp(-rate * np.array(curve.x)), atol=0.05)
    assert liquid.relaxation_time.value == pytest.approx(1 / rate, rel=0.12)
    assert summary.dynamics.phases["crystal"].relaxation_time is None


def test_displacements_replace_missing_velocities(summary):
    crystal = summary.dynamics.phases["crystal"]
    assert not summary.dynamics.has_stored_velocities
    assert crystal.rms_velocity.value == pytest.approx(np.sqrt(2) * VIBRATION, rel=0.05)
    variances = np.repeat([2 * VIBRATION**2, STEP**2], [400, 640])
    expected = 3 * np.mean(variances**2) / np.mean(variances) ** 2
    assert summary.dynamics.phases["all"].kurtosis.value == pytest.approx(expected, rel=0.03)


def test_compute_msd_by_phase_matches_the_summary(frames, summary):
    result = compute_msd(FrameList(frames), [1], by_phase=True, remove_drift=True).set_index(
        "phase"
    )
    for name, phase in summary.dynamics.phases.items():
        assert result.msd[name] == pytest.approx(phase.msd.y[0], rel=1e-5)


def test_stored_velocities_need_no_ids(frames):
    velocities = np.random.default_rng(0).uniform(4, 6, (4, 1040, 3))
    frames = [replace(f, ids=None, velocities=v) for f, v in zip(frames, velocities, strict=False)]
    liquid = analyze(FrameList(frames)).summary.dynamics.phases["liquid"]
    assert liquid.kurtosis.covers(1.8)
    assert liquid.rms_velocity.covers(1 / np.sqrt(3))
    assert not len(liquid.msd)


def test_link_range_gives_identities_to_analyze(frames):
    unlinked = FrameList([Frame(f.positions[:400], f.number, box=BOX) for f in frames[:5]])
    assert analyze(unlinked).summary.dynamics.phases == {}
    dynamics = analyze(unlinked, AnalysisSettings(link_range=0.5)).summary.dynamics
    assert dynamics.continued_fraction == 1
    np.testing.assert_allclose(dynamics.phases["all"].msd.y, 4 * VIBRATION**2, rtol=0.15)


def test_link_range_that_loses_particles_is_warned_about(frames):
    notes = analyze(FrameList(frames[:3]), AnalysisSettings(link_range=0.35)).summary.notes
    assert any("no predecessor" in note for note in notes)


def test_snapshots_have_only_a_structure_factor(frames):
    source = TrajectoryMetadata("snapshots", snapshots=True)
    dynamics = analyze(FrameList(frames[:2], source)).summary.dynamics
    assert (dynamics.phases, dynamics.order_relaxation) == ({}, None)
    assert len(dynamics.density_structure_factor) > 100


@pytest.mark.parametrize(("law", "kurtosis"), [(stats.norm(), 3), (stats.laplace(0, 0.5**0.5), 6)])
@pytest.mark.parametrize("scale", [1e-6, 1e4])
def test_velocity_distribution_matches_its_law_at_any_scale(law, kurtosis, scale):
    sums, rng = VelocitySums(), np.random.default_rng(1)
    categories = rng.integers(TILE_COUNT * PHASE_COUNT, size=20_000, dtype=np.uint8)
    for block in range(8):
        sums.add(block, scale * (7 + law.rvs((20_000, 2), random_state=rng)), categories)
    rms_velocity, estimate = sums.estimate_moments("all")
    assert abs(estimate.value - kurtosis) < 3 * estimate.error < 0.1 * kurtosis
    table = sums.estimate_distribution("all", rms_velocity.value).table()
    assert (abs(table.y - law.pdf(table.x)) < 4 * table.error + 0.02 * table.y).all()


def test_summary_round_trip_keeps_the_dynamics(summary, tmp_path):
    summary.save(tmp_path / "summary.json")
    assert Summary.load(tmp_path / "summary.json").dynamics == summary.dynamics


def test_msd_plot_and_table_are_in_seconds(summary):
    ax = figures.plot_msd(summary)
    (line,) = (line for line in ax.lines if line.get_gid() == "liquid")
    liquid = summary.dynamics.phases["liquid"]
    np.testing.assert_allclose(line.get_xdata(), np.array(liquid.msd.x) / 50)
    rows = build_dynamics_blocks(summary)[1].rows.set_index("phase")
    rms_velocity = float(rows.loc["liquid"].iloc[0].split()[0])
    assert rms_velocity == pytest.approx(50 * liquid.rms_velocity.value, rel=0.01)
    assert rows.loc["crystal"].iloc[2] == "> 0.48"
