"""The tables of a sweep, drawn from distributions with known parameters."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from quasi2d.analysis.statistics import ControlTables, RunTables, run_statistics, study_statistics

EPSILONS = (0.19, 0.16, 0.13, 0.1, 0.07, 0.05, 0.03, 0.002, -0.002, -0.03, -0.06)


@dataclass(frozen=True)
class SweepModel:
    """Parameters of the tables. The defaults mostly match the paper; the controls do not."""

    gamma_c: float = 5.09
    particles: int = 11504
    order_slope: float = 0.02
    order_curvature: float = 0
    alpha: float = -2
    alpha_slope: float = 0
    cutoff: float = 4000
    cutoff_exponent: float = -0.23
    lifespan: float = 30
    eta: float = 0.24
    mu: float = 0.55
    loose_spread: float = 1.3
    degree_exponent: float = 0.55
    degree_exponent_slope: float = 0
    geometric_degrees: bool = False
    contacts_slope: float = -1000
    contacts_curvature: float = 0
    contacts_split: float = 0
    ordered_fraction: float = 0.05
    pair_weight_ratio: float = 1
    specific_heat_exponent: float = 0
    clusters: int = 200
    log_curvature: float = 0


def draw_sizes(rng, count, alpha, cutoff, min_size):
    """Draw from n^alpha exp(−n/cutoff) exactly, by rejection sampling if `cutoff` is infinite."""
    if np.isinf(cutoff):
        sizes = np.floor(min_size * (1 + rng.pareto(-alpha - 1, 3 * count)))
        proposal = sizes ** (alpha + 1) - (sizes + 1) ** (alpha + 1)
        acceptance = sizes**alpha / proposal
        return sizes[rng.random(len(sizes)) < acceptance / acceptance.max()][:count]
    n = np.arange(min_size, min_size + 30.0 * cutoff)
    weights = n**alpha * np.exp(-n / cutoff)
    return rng.permutation(n.repeat(rng.multinomial(count, weights / weights.sum())))


def _compute_bend(model, x):
    """Return a factor that makes a power of `x` a parabola on logarithmic axes."""
    return np.exp(-model.log_curvature * np.log(x) ** 2)


def _draw_frames(model, rng, epsilon, count):
    positive_epsilon, noise = max(epsilon, 0), rng.normal(size=(3, count))
    distance = model.gamma_c * epsilon
    order = 0.45 - model.order_slope * distance + model.order_curvature * distance**2
    x = (
        0.6
        * model.ordered_fraction
        * (1 - 0.05 * positive_epsilon ** (1 - model.specific_heat_exponent))
    )
    contacts = (
        900
        + model.contacts_slope * positive_epsilon
        + model.contacts_curvature * positive_epsilon**2
    )
    pairs = model.particles * (model.particles - 1) / 2
    split = model.contacts_split * (0.25 - positive_epsilon) * rng.choice([-1, 1], count)
    return pd.DataFrame(
        {
            "frame": np.arange(count),
            "particles": model.particles,
            "mean_order": order + 0.03 * (epsilon < 0) + 0.002 * noise[0],
            "ordered_fraction": model.ordered_fraction,
            "ordered_mean_order": np.sqrt(x / model.ordered_fraction) + 1e-5 * noise[1],
            "ordered_pair_weight": model.pair_weight_ratio * pairs * x * (1 + 1e-3 * noise[2]),
            "neighbor_pairs": 3 * model.particles,
            "largest": 100,
            "contacts": np.round(rng.chisquare(contacts, count) + split),
        }
    )


def _draw_clusters(model, rng, epsilon, frames, clusters_per_frame):
    clipped_epsilon = np.clip(epsilon, 0.02, None)
    cutoff = model.cutoff * (clipped_epsilon / 0.1) ** model.cutoff_exponent
    cutoff *= _compute_bend(model, clipped_epsilon / 0.08)
    # Equally spaced quantiles, so that no verdict depends on the seed.
    n = np.arange(20, 20 + 15 * cutoff)
    cumulative = np.cumsum(
        n ** (model.alpha + model.alpha_slope * clipped_epsilon) * np.exp(-n / cutoff)
    )
    steps = np.linspace(0, cumulative[-1], 2 * frames * clusters_per_frame + 1)[1::2]
    sizes = rng.permutation(n[np.searchsorted(cumulative, steps)])
    degrees = 0.5 * sizes ** (model.degree_exponent + model.degree_exponent_slope * clipped_epsilon)
    degrees *= _compute_bend(model, sizes / 100)
    if model.geometric_degrees:
        degrees = rng.exponential(3 + 20 * clipped_epsilon, len(sizes))
    frame = np.arange(frames).repeat(clusters_per_frame)
    return pd.DataFrame({"frame": frame, "size": sizes, "degree": rng.poisson(degrees)})


def _draw_tracks(model, rng, frames, deviation_factor=1):
    sizes = np.exp(rng.uniform(np.log(50), np.log(1000), 30 * frames))
    mean = model.lifespan * (sizes / 200) ** model.eta * _compute_bend(model, sizes / 300)
    deviation = deviation_factor * 10 * (mean / 30) ** model.mu * _compute_bend(model, mean / 12)
    links = rng.gamma((mean / deviation) ** 2, deviation**2 / mean).round()
    columns = {"first_frame": np.arange(frames).repeat(30), "links": links, "mean_size": sizes}
    return pd.DataFrame(columns).assign(birth_seen=True, death_seen=True)


def draw_rarely_linked_tracks(seed, eta, link_fraction=0.002):
    """Return tracks with geometric lifespans of mean `link_fraction` · (size/100)^`eta`."""
    rng = np.random.default_rng(seed)
    sizes = 1 / rng.uniform(1 / 500, 1 / 50, 6000)
    links = rng.geometric(1 / (1 + link_fraction * (sizes / 100) ** eta)) - 1
    columns = {"first_frame": np.arange(len(sizes)) // 20, "links": links, "mean_size": sizes}
    return pd.DataFrame(columns).assign(birth_seen=True, death_seen=True)


def draw_run_tables(model, gamma, frames, clusters):
    rng, epsilon = np.random.default_rng(round(1000 * gamma)), 1 - gamma / model.gamma_c
    shuffled = SweepModel(alpha=-1, cutoff=30)
    return RunTables(
        _draw_frames(model, rng, epsilon, frames),
        _draw_clusters(model, rng, epsilon, frames, clusters),
        _draw_tracks(model, rng, frames),
        ControlTables(
            shuffled_clusters=_draw_clusters(shuffled, rng, 0.1, frames // 20, clusters),
            loose_tracks=_draw_tracks(model, rng, frames, model.loose_spread),
        ),
    )


@functools.cache
def build_model_study(model):
    gammas = [model.gamma_c * (1 - epsilon) for epsilon in EPSILONS]
    # Runs outside the paper's range of ε only locate the transition.
    lengths = [(1000, model.clusters) if epsilon > 0.02 else (40, 1) for epsilon in EPSILONS]
    return study_statistics(
        [
            run_statistics(draw_run_tables(model, gamma, *length), gamma)
            for gamma, length in zip(gammas, lengths, strict=True)
        ]
    )
