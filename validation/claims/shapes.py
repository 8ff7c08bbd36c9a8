"""Estimators of how far data lie from a claimed shape: a line, a power law or a distribution."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from quasi2d.analysis.statistics import Curve, Estimate, RunStatistics, StudyStatistics
from quasi2d.analysis.statistics.inference.estimates import NORMAL_95
from quasi2d.analysis.statistics.paper import SIZE_DECADE, SIZE_RANGE
from quasi2d.analysis.statistics.study import trends
from quasi2d.core.arrays import Floats
from quasi2d.validation.claims.estimators import (
    build_estimate,
    make_runs_estimator,
    make_study_estimator,
)
from quasi2d.validation.claims.verdicts import Estimator

MIN_LINEARITY_POINT_COUNT = 4
NOISE_DRAW_COUNT = 1000

type RunDistance = Callable[[RunStatistics], Estimate | None]


def estimate_nonlinearity(x: Floats, y: Floats, error: Floats, scale: float) -> Estimate | None:
    """Return the rms distance of the noise-free `y` from its best line, divided by `scale`.

    Points have equal weight: weighting by precision would ignore a bend at the noisy end. For each
    draw of the noise, the true residual is the one that would give the observed residual's norm.
    """
    if len(x) < MIN_LINEARITY_POINT_COUNT or scale == 0:
        return None
    basis = np.linalg.qr(np.vander(x, 2)).Q
    rows = np.vstack([y, np.random.default_rng(0).normal(0, error, (NOISE_DRAW_COUNT, len(x)))])
    rows -= rows @ basis @ basis.T
    norm, noise = float(np.linalg.norm(rows[0])), rows[1:]
    parallel = noise @ rows[0] / (norm or 1)
    distances = np.sqrt((norm**2 + parallel**2 - np.vecdot(noise, noise)).clip(0)) - parallel
    value, low, high = np.quantile(distances.clip(0), [0.5, 0.025, 0.975])
    # Points that happen to be collinear do not exclude a bend of the size of their noise.
    high = max(high, NORMAL_95 * math.sqrt(np.mean(error**2)))
    return build_estimate(*np.array([value, low, high]) / (math.sqrt(len(x)) * scale))


def _estimate_log_nonlinearity(x: Floats, y: Floats, error: Floats) -> Estimate | None:
    """Return the nonlinearity of ln y in ln x, or None if a point is not positive."""
    if (x <= 0).any() or (y <= 0).any():
        return None
    return estimate_nonlinearity(np.log(x), np.log(y), error / y, 1.0)


def _make_trend_estimator(
    quantity: str, estimate_at: Callable[[Curve, float], Estimate | None]
) -> Estimator:
    """Return an estimator of `estimate_at(points of quantity, Γc)`, including the error of Γc."""

    def estimate_trend(study: StudyStatistics, gamma_c: Estimate) -> Estimate | None:
        curve = study.steady_points.get(quantity, Curve())
        estimate = trends.mix_over_gamma_c(gamma_c, lambda trial: estimate_at(curve, trial))
        return estimate.clip(0) if estimate else None

    return make_study_estimator(estimate_trend)


def make_nonlinearity_estimator(quantity: str) -> Estimator:
    """Return an estimator of the nonlinearity of `quantity` in ε, relative to its change."""

    def estimate_at(curve: Curve, gamma_c: float) -> Estimate | None:
        points = trends.select_epsilon_range(curve, gamma_c)
        change = float(np.ptp(points.y)) if len(points.y) else 0.0
        return estimate_nonlinearity(points.epsilon, points.y, points.error, change)

    return _make_trend_estimator(quantity, estimate_at)


def make_epsilon_power_law_estimator(quantity: str) -> Estimator:
    """Return an estimator of the nonlinearity of ln `quantity` in ln ε."""

    def estimate_at(curve: Curve, gamma_c: float) -> Estimate | None:
        points = trends.select_epsilon_range(curve, gamma_c)
        return _estimate_log_nonlinearity(points.epsilon, points.y, points.error)

    return _make_trend_estimator(quantity, estimate_at)


def make_mean_distance_estimator(compute: RunDistance) -> Estimator:
    """Return an estimator of the mean of the distances `compute(run)` in the range of ε.

    Noise biases a distance upward, so averaging tightens only the upper limit. Every second run
    must have a distance, because those that do are a biased selection.
    """

    def estimate_mean(runs: Sequence[RunStatistics]) -> Estimate | None:
        distances = [distance for run in runs if (distance := compute(run))]
        if not distances or 2 * len(distances) < len(runs):
            return None
        rows = [(distance.value, distance.low, distance.high) for distance in distances]
        value, low, high = np.mean(rows, axis=0)
        return build_estimate(value, low, value + (high - value) / math.sqrt(len(distances)))

    return make_runs_estimator(estimate_mean, minimum=0)


def _select_sizes(curve: Curve, size_range: tuple[float, float]) -> Floats:
    """Return the rows x, y and error of the points of `curve` whose x is in `size_range`."""
    columns = np.array([curve.x, curve.y, curve.error])
    return columns[:, (columns[0] >= size_range[0]) & (columns[0] <= size_range[1])]


def make_size_distance(field: str) -> RunDistance:
    """Return the nonlinearity of ln ρ in ln n on 20–200, for the size statistics `field`."""
    return lambda run: (
        (sizes := getattr(run, field))
        and _estimate_log_nonlinearity(*_select_sizes(sizes.distribution, SIZE_DECADE))
    )


def estimate_lifespan_distance(run: RunStatistics) -> Estimate | None:
    """Return the nonlinearity of ln τ in ln n on 50–500."""
    if run.lifespans is None:
        return None
    return _estimate_log_nonlinearity(*_select_sizes(run.lifespans.mean, SIZE_RANGE))


def estimate_deviation_distance(run: RunStatistics) -> Estimate | None:
    """Return the nonlinearity of ln σ in ln τ on 50–500."""
    if run.lifespans is None:
        return None
    sizes, mean, _ = _select_sizes(run.lifespans.mean, SIZE_RANGE)
    deviation_sizes, deviation, error = _select_sizes(run.lifespans.spread, SIZE_RANGE)
    if not np.array_equal(sizes, deviation_sizes):
        return None
    return _estimate_log_nonlinearity(mean, deviation, error)


def estimate_memoryless_distance(run: RunStatistics) -> Estimate | None:
    """Return the same for memoryless track links, which have σ² = τ(1 + τ)."""
    if run.lifespans is None:
        return None
    _, mean, _ = _select_sizes(run.lifespans.mean, SIZE_RANGE)
    return _estimate_log_nonlinearity(mean, np.sqrt(mean * (1 + mean)), np.zeros_like(mean))


def estimate_degree_distance(run: RunStatistics) -> Estimate | None:
    """Return the nonlinearity of ln k in ln n on 20–500."""
    if run.connections is None:
        return None
    size_range = (SIZE_DECADE[0], SIZE_RANGE[1])
    return _estimate_log_nonlinearity(*_select_sizes(run.connections.degree_by_size, size_range))


def estimate_tail_distance(run: RunStatistics) -> Estimate | None:
    """Return the Kolmogorov distance of ρ(k) for k > 4 from an exponential."""
    tail = run.connections.tail if run.connections else None
    return _add_distance_noise(tail.distance, tail.distance_noise) if tail else None


def estimate_chi_squared_distance(run: RunStatistics) -> Estimate | None:
    """Return the Kolmogorov distance of ρ(κ) from the χ² with ⟨κ⟩ degrees of freedom.

    It is evaluated at the edges of the stored histogram.
    """
    connections = run.connections
    if not (connections and connections.chi_squared and connections.mean_total):
        return None
    curve = connections.total_distribution
    centers, counts = np.array(curve.x), np.array(curve.count)
    half_width = round(counts[0] / counts.sum() / curve.y[0]) / 2
    edges = np.clip([centers - half_width, centers + half_width], 0, None)
    observed = np.array([counts.cumsum() - counts, counts.cumsum()]) / counts.sum()
    distance = np.abs(observed - special.chdtr(connections.mean_total.value, edges)).max()
    return _add_distance_noise(float(distance), connections.chi_squared.distance_noise)


def _add_distance_noise(distance: float, noise: float) -> Estimate:
    return build_estimate(distance, distance - noise, distance + noise).clip(0, 1)
