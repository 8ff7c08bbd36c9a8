import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from synthetic_runs import SweepModel, build_model_study, draw_run_tables

from quasi2d import InputError
from quasi2d.analysis.statistics import (
    QUANTITIES,
    RunTables,
    connection_statistics,
    run_statistics,
    study_statistics,
)
from quasi2d.analysis.statistics.run.entropy import estimate_entropy
from quasi2d.analysis.statistics.run.ornstein_zernike import fit_ornstein_zernike

pytestmark = pytest.mark.filterwarnings("error")


@settings(max_examples=20)
@given(st.integers(0, 40), st.integers(0, 60), st.booleans(), st.booleans())
def test_run_statistics_is_finite_or_none_for_small_runs(frames, clusters, snapshots, is_constant):
    tables = draw_run_tables(SweepModel(), 4.5, frames, clusters)
    if is_constant:
        tables.frames[["mean_order", "contacts"]] = 1.0
    tables.frames.loc[1:2, ["mean_order", "ordered_mean_order"]] = np.nan
    result = run_statistics(replace(tables, tracks=None) if snapshots else tables)
    assert json.loads(json.dumps(asdict(result), allow_nan=False))["frames"] == frames


def test_block_length_increases_with_correlation_time():
    tables = draw_run_tables(SweepModel(), 4.5, 600, 5)
    uncorrelated = run_statistics(tables)
    tables.frames["mean_order"] = tables.frames["mean_order"].iloc[:30].to_numpy().repeat(20)
    assert run_statistics(tables).block > 10 * uncorrelated.block


def test_connection_fits_recover_planted_distributions():
    rng = np.random.default_rng(0)
    contacts = np.round(2 * rng.chisquare(300, 5000))
    degrees = rng.geometric(0.25, 50_000) - 1
    clusters = pd.DataFrame({"frame": np.arange(50_000) // 10, "size": 5, "degree": degrees})
    result = connection_statistics(contacts, clusters)
    assert result.chi_squared.degrees_of_freedom.covers(300)
    assert result.chi_squared.distance < result.chi_squared.distance_noise
    assert result.chi_squared.compute_density(600) == pytest.approx(
        stats.chi2.pdf(300, 300) / 2, rel=0.03
    )
    assert result.tail.decay.covers(-np.log(0.75))
    assert result.tail.compute_density(7) == pytest.approx(0.25 * 0.75**7, rel=0.03)


def test_ornstein_zernike_fit_recovers_length_and_susceptibility():
    k = np.linspace(0.06, 3, 50)
    rows = (0.1 + 5 / (1 + (3 * k) ** 2)) * np.random.default_rng(0).gamma(8, 1 / 8, (100, 50))
    rows[:, k > 1] = 1
    fit = fit_ornstein_zernike(k, rows)
    assert fit.length.covers(3)
    assert fit.susceptibility.covers(5)
    assert fit_ornstein_zernike(k, rows / k**4) is None


def test_entropy_matches_geometric_and_bernoulli_entropies():
    row = {"particles": 10, "ordered_fraction": 0.5, "ordered_mean_order": 0.6, "neighbor_pairs": 7}
    result = estimate_entropy(pd.DataFrame([row] * 3))
    assert result.entropy.value == pytest.approx(
        45 * stats.geom(1 / 1.18).entropy() + 7 * np.log(2)
    )
    assert np.exp(-result.multiplier.value) == pytest.approx(0.18 / 1.18)
    assert result.printed_entropy.value < 0


def test_study_statistics_recovers_planted_parameters():
    study = build_model_study(SweepModel())
    assert study.transition.gamma_c.covers(5.09)
    assert study.order_rise.slope.covers(0.02)
    assert study.typical["alpha"].value == pytest.approx(-2, abs=0.02)
    assert study.power_laws["cutoff"].exponent.covers(-0.23)
    assert study.typical["degree_exponent"].value == pytest.approx(0.55, abs=0.05)
    assert set(QUANTITIES) <= set(study.to_table())


def test_epsilon_requires_transition_or_given_gamma_c():
    liquid = build_model_study(SweepModel()).runs[:7]
    assert study_statistics(liquid).to_table().epsilon.isna().all()
    assert study_statistics(liquid).power_laws == {}
    assert study_statistics(liquid, gamma_c=5).compute_epsilon(4.5) == pytest.approx(0.1)


def test_study_statistics_rejects_runs_without_gamma():
    tables = draw_run_tables(SweepModel(), 4.5, 2, 2)
    with pytest.raises(InputError, match="`gamma`"):
        study_statistics([run_statistics(RunTables(tables.frames, tables.clusters))])


def test_crystal_removes_exponent_and_adds_variant_without_largest():
    tables = draw_run_tables(SweepModel(cutoff=100, cutoff_exponent=0), 4.5, 200, 30)
    crystals = pd.DataFrame({"frame": range(200), "size": np.arange(3000, 3200), "degree": 5})
    clusters = pd.concat([crystals, tables.clusters]).sort_values("frame", kind="stable")
    liquid, mixed = run_statistics(tables), run_statistics(replace(tables, clusters=clusters))
    assert liquid.sizes_without_largest is None
    assert QUANTITIES["alpha"].get_estimate(mixed) is None
    assert QUANTITIES["cutoff"].get_estimate(mixed) is None
    finite_alpha = QUANTITIES["finite_alpha"].get_estimate(mixed)
    assert finite_alpha.value == pytest.approx(liquid.sizes.fit.alpha.value)


def test_crystallites_use_same_estimators_as_clusters():
    tables = draw_run_tables(SweepModel(), 4.5, 100, 30)
    result = run_statistics(
        replace(tables, crystallites=tables.clusters, crystallite_tracks=tables.tracks)
    )
    sizes = result.crystallites.sizes
    assert (sizes.distribution, sizes.fit.lower_limit) == (result.sizes.distribution, 40)
    assert sizes.fits_by_lower_limit[1:] == result.sizes.fits_by_lower_limit[-2:]
    assert QUANTITIES["crystallite_eta"].get_estimate(result) == result.lifespans.eta.exponent


def test_fractions_are_bounded_and_energy_variance_is_per_particle():
    tables = draw_run_tables(SweepModel(particles=100), 4.5, 100, 1)
    energy = np.random.default_rng(0).normal(300, 20, 100)
    frames = tables.frames.assign(
        square_fraction=[0.1] + [0] * 99, hexagonal_fraction=0.0, energy=energy
    )
    result = run_statistics(replace(tables, frames=frames))
    assert result.means["crystal_fraction"].value == pytest.approx(0.001)
    assert result.means["crystal_fraction"].low == 0
    variance = result.fluctuations["energy_per_particle"]
    assert variance.value == pytest.approx(energy.var(ddof=1) / 100)
