import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special
from synthetic_runs import draw_sizes

from quasi2d import InputError
from quasi2d.analysis.statistics import fit_sizes, format_estimate, size_statistics
from quasi2d.analysis.statistics.inference.likelihood import (
    SizeDistributionFamily,
    compute_summation_nodes,
)


@given(st.integers(1, 500), st.floats(1.4, 6))
def test_summation_nodes_reproduce_hurwitz_zeta(lower_limit, exponent):
    nodes, weights = compute_summation_nodes(lower_limit)
    assert weights @ nodes**-exponent == pytest.approx(special.zeta(exponent, lower_limit), 1e-5)


@pytest.mark.parametrize(("alpha", "cutoff"), [(-2, 400), (-1.2, 2000), (1, 15), (-3, 100)])
def test_fit_sizes_matches_direct_likelihood_maximization(alpha, cutoff):
    sizes = draw_sizes(np.random.default_rng(1), 20_000, alpha, cutoff, min_size=20)
    n = np.arange(20.0, 50 * cutoff)

    def compute_negative_log_likelihood(parameters):
        slope, decay = parameters[0], np.exp(parameters[1])
        log_sum = special.logsumexp(slope * np.log(n) - decay * n)
        return log_sum - slope * np.log(sizes).mean() + decay * sizes.mean()

    start, options = [alpha, -np.log(cutoff)], {"xatol": 1e-5, "fatol": 1e-12}
    best = optimize.minimize(
        compute_negative_log_likelihood, start, method="Nelder-Mead", options=options
    ).x
    fit = fit_sizes(sizes)
    assert fit.alpha.value == pytest.approx(best[0], abs=1e-3)
    assert fit.cutoff.value == pytest.approx(np.exp(-best[1]), rel=2e-3)
    assert fit.compute_density(n).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("count", [200, 200_000])
@pytest.mark.parametrize(("alpha", "cutoff"), [(-2, 400), (1, 15), (-2.5, np.inf)])
def test_true_model_has_no_outlier_bins(count, alpha, cutoff):
    sizes = draw_sizes(np.random.default_rng(2), count, alpha, cutoff, min_size=20)
    result = size_statistics(sizes)
    goodness = result.assess_fit(result.fit)
    assert goodness.outlier_count == 0 < goodness.bin_count
    assert result.accepted_fit is result.fit


@pytest.mark.parametrize("crystal_count", [30, 1000])
def test_fit_is_rejected_for_liquid_with_crystal(crystal_count):
    rng = np.random.default_rng(2)
    sizes = [*draw_sizes(rng, 2000, -2, 30, min_size=20), *rng.integers(900, 1100, crystal_count)]
    result = size_statistics(sizes)
    assert result.fit_rejected
    assert result.accepted_fit is None
    assert result.fit not in result.accepted_fits_by_lower_limit
    assert "fails the goodness-of-fit test" in result.describe_missing_fit()


def test_fit_is_accepted_if_only_negligible_tail_deviates():
    sizes = draw_sizes(np.random.default_rng(2), 400_000, -1.5, 150, min_size=20)
    result = size_statistics(sizes[(sizes < 500) | (np.arange(len(sizes)) % 8 == 0)])
    assert result.assess_fit(result.fit).outlier_count > 0
    assert not result.fit_rejected


@pytest.mark.parametrize(("alpha", "cutoff"), [(-2, 300), (-1.2, 1000), (-2.5, np.inf)])
def test_true_model_is_rarely_rejected_in_small_samples(alpha, cutoff):
    rng = np.random.default_rng(6)
    results = [size_statistics(draw_sizes(rng, 300, alpha, cutoff, 20)) for _ in range(8)]
    assert not any(result.fit_rejected for result in results)


def test_fit_sizes_recovers_zipf_exponent_without_cutoff():
    sizes = np.random.default_rng(0).zipf(2.5, 10_000)
    fit = fit_sizes(sizes, lower_limit=1)
    assert fit.alpha.covers(-2.5)
    assert fit.alpha.high - fit.alpha.low < 0.12
    assert (fit.cutoff, fit.inverse_cutoff.low) == (None, 0)
    assert fit.describe_cutoff().startswith("above ")


def test_fit_sizes_bounds_cutoff_with_crystal_in_every_frame():
    liquid = draw_sizes(np.random.default_rng(0), 3000, -3, 200, min_size=20)
    fit = fit_sizes(np.append(liquid, np.arange(3000, 3100)))
    assert fit.cutoff is None
    assert fit.cutoff_at_least == pytest.approx(3099)


@pytest.mark.parametrize("sizes", [[], [5] * 50, [8, 8, 3, 1], [25] * 500, [20, 21] * 500])
def test_size_fits_are_none_with_too_little_data(sizes):
    result = size_statistics(sizes)
    assert (result.fit, result.slope_20_200, result.slope_50_500) == (None, None, None)
    assert result.fits_by_lower_limit == result.models == ()
    assert format_estimate(fit_sizes(sizes, lower_limit=1)) == "not enough data"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [5, 60])
def test_size_fits_are_empty_for_narrow_peak(width):
    result = size_statistics(np.random.default_rng(0).normal(1400, width, 200).round())
    assert result.fits_by_lower_limit == result.models == ()


@pytest.mark.parametrize("sizes", [[2.5], [0], [np.nan], [np.inf], [[3, 4]]])
def test_fit_sizes_rejects_invalid_sizes(sizes):
    with pytest.raises(InputError, match=r"sizes must be .*positive integers"):
        fit_sizes(sizes)


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("power law with cut-off", lambda rng: draw_sizes(rng, 20_000, -1.5, 300, 20)),
        ("power law", lambda rng: draw_sizes(rng, 20_000, -3.5, np.inf, 20)),
        ("exponential", lambda rng: rng.geometric(0.02, 20_000)),
        ("log-normal", lambda rng: np.ceil(rng.lognormal(4, 0.8, 20_000))),
    ],
)
def test_model_comparison_ranks_true_model_first(name, draw):
    scores = size_statistics(draw(np.random.default_rng(2))).models
    assert scores[0].name == name
    assert scores[-1].log_likelihood_gap.low > 0


def test_binned_slopes_moments_and_distribution_match_definitions():
    sizes = draw_sizes(np.random.default_rng(3), 200_000, -2, np.inf, min_size=10)
    result = size_statistics(sizes)
    assert result.slope_20_200.exponent.value == pytest.approx(-2, abs=0.02)
    assert result.slope_50_500.exponent.value == pytest.approx(-2, abs=0.03)
    assert result.slope_20_200(30) == pytest.approx(np.mean(sizes == 30), rel=0.06)
    assert result.mean_square.value == pytest.approx(np.mean(sizes**2))
    assert result.weighted_mean.value == pytest.approx(np.sum(sizes**2) / np.sum(sizes))
    assert sum(result.distribution.count) == len(sizes)


@pytest.mark.parametrize(("frames", "block"), [(1, None), (60, 40)])
def test_duplicate_frames_do_not_narrow_interval(frames, block):
    sizes = draw_sizes(np.random.default_rng(4), 3000, -2, 500, min_size=20)
    frame_numbers = np.arange(3000) % frames
    repeated = np.concatenate([5 * frame_numbers + copy for copy in range(5)])
    original, duplicated = (
        fit_sizes(sizes, frame_numbers),
        fit_sizes(np.tile(sizes, 5), repeated, block=block),
    )
    assert duplicated.alpha.value == pytest.approx(original.alpha.value, abs=1e-5)
    assert 0.6 < duplicated.alpha.error / original.alpha.error < 1.6


def test_error_inflation_exceeds_one_only_without_large_clusters():
    family, n = SizeDistributionFamily(20, lambda sizes: sizes), np.arange(20.0, 9000)
    exact = n**-2 * np.exp(-n / 300)

    def compute_inflation(counts):
        _, fit = family.fit(np.average(family.compute_features(n), axis=0, weights=counts)[None])
        return family.compute_error_inflation(fit, n, counts)

    assert compute_inflation(exact) == pytest.approx(1, abs=1e-3)
    assert (compute_inflation(exact * (n < 600)) > 1.05).all()
    assert (compute_inflation(exact * np.where(n > 900, 3, 1)) == 1).all()


@pytest.mark.slow
@pytest.mark.parametrize(("alpha", "cutoff", "count"), [(-2, 500, 3000), (-2, 300, 200)])
def test_size_fit_intervals_have_nominal_coverage(alpha, cutoff, count):
    rng = np.random.default_rng(5)
    fits = [fit_sizes(draw_sizes(rng, count, alpha, cutoff, 20), seed=i) for i in range(400)]
    assert 0.9 <= np.mean([fit.alpha.covers(alpha) for fit in fits]) <= 0.99
    assert 0.9 <= np.mean([fit.inverse_cutoff.covers(1 / cutoff) for fit in fits]) <= 0.99


@pytest.mark.parametrize(
    ("arguments", "parameter"), [({"frames": [0]}, "frames"), ({"lower_limit": 0}, "lower_limit")]
)
def test_fit_sizes_error_names_invalid_parameter(arguments, parameter):
    with pytest.raises(InputError) as error:
        fit_sizes([3, 4], **arguments)
    assert error.value.parameter == parameter
