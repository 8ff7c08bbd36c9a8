import numpy as np
import pandas as pd
import pytest
from scipy import stats

from quasi2d.analysis.statistics import lifespan_statistics


def draw_censored_tracks(seed, count, frame_count, mean_lifespan, sizes=(50, 490)):
    """Return tracks with geometric lifespans, censored after `frame_count` frames."""
    rng = np.random.default_rng(seed)
    size, first_frame = rng.uniform(*sizes, count), rng.integers(0, frame_count, count)
    lifespan = rng.geometric(1 / (1 + mean_lifespan(size))) - 1
    max_links = frame_count - 1 - first_frame
    return pd.DataFrame(
        {
            "first_frame": first_frame,
            "links": np.minimum(lifespan, max_links),
            "mean_size": size,
            "birth_seen": first_frame > 0,
            "death_seen": lifespan < max_links,
        }
    )


def test_mean_and_deviation_are_unbiased_with_censored_tracks():
    tracks = draw_censored_tracks(0, 100_000, 70, lambda size: 9.1 + 0 * size, sizes=(50, 90))
    result = lifespan_statistics(tracks)
    assert tracks.links.mean() < 8.2
    assert result.mean.y[0] == pytest.approx(9.1, abs=0.1)
    assert result.spread.y[0] == pytest.approx(np.sqrt(9.1 * 10.1), abs=0.2)
    assert result.linked_share.value == pytest.approx(9.1 / 10.1, abs=0.004)


def test_survival_matches_scipy_kaplan_meier():
    tracks = draw_censored_tracks(1, 2000, 20, lambda size: 4.0 + 0 * size)
    observed = tracks[tracks.birth_seen]
    data = stats.CensoredData(
        observed.links[observed.death_seen], right=observed.links[~observed.death_seen] - 0.5
    )
    curve = lifespan_statistics(tracks).survival
    assert curve.y == pytest.approx(stats.ecdf(data).sf.evaluate(np.array(curve.x) - 0.25))


def test_eta_recovers_planted_exponent():
    result = lifespan_statistics(
        draw_censored_tracks(2, 40_000, 500, lambda size: 5 * (size / 100) ** 0.4)
    )
    assert result.eta.exponent.covers(0.4)
    assert result.eta.exponent.error < 0.02


def test_mu_is_one_half_with_rare_links():
    result = lifespan_statistics(draw_censored_tracks(3, 300_000, 500, lambda size: size / 20_000))
    assert result.mu.exponent.value == pytest.approx(0.5, abs=0.03)


def test_mu_is_none_with_constant_lifespan():
    assert (
        lifespan_statistics(draw_censored_tracks(4, 20_000, 500, lambda size: 3 + 0 * size)).mu
        is None
    )


@pytest.mark.parametrize("count", [0, 5, 5000])
def test_mean_is_empty_when_tracks_outlive_recording(count):
    result = lifespan_statistics(draw_censored_tracks(5, count, 10, lambda size: size))
    assert (len(result.mean), result.eta, result.mu) == (0, None, None)


def test_linked_fraction_has_positive_upper_limit_without_links():
    result = lifespan_statistics(draw_censored_tracks(6, 1000, 500, lambda size: 0 * size))
    assert (result.linked_share.low, result.eta) == (0, None)
    assert result.linked_share.high == pytest.approx(0.003, rel=0.02)
