"""Construct the ensemble of Appendix A by enumeration, numerical maximization and sampling."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import special

from quasi2d.analysis.statistics import Estimate, mean_of
from quasi2d.analysis.statistics.run.entropy import (
    compute_ensemble_entropy,
    compute_lagrange_multiplier,
    compute_log_partition,
)
from quasi2d.core.arrays import Floats
from quasi2d.validation.result import Check

# Three nodes in a row: two neighbor pairs and one non-neighbor pair.
IS_FAR = np.array([False, False, True])
PAIR_COUNT, NEIGHBOR_PAIR_COUNT = len(IS_FAR), int((~IS_FAR).sum())
MAX_WEIGHT = 14
# Approximates the limit Δ → ∞ of Eq. 15.
SPACE_MULTIPLIER = 50.0
TRUNCATION_TOLERANCE = 1e-8
NEWTON_STEP_COUNT = 150
SAMPLED_PAIR_COUNT, CHAIN_COUNT, SWEEP_COUNT = 2000, 40, 120
MAX_SAMPLING_ERRORS = 4.5


@dataclass(frozen=True, slots=True, eq=False)
class Multiplexes:
    """Two-layer networks on three nodes. `weights` and `spatial` have shape (states, pairs)."""

    weights: Floats
    spatial: Floats

    @property
    def total_weight(self) -> Floats:
        """The sum of the weights of each state."""
        return self.weights.sum(axis=1)

    @property
    def far_links(self) -> Floats:
        """The number of spatial edges between non-neighbors in each state."""
        return self.spatial[:, IS_FAR].sum(axis=1)

    def compute_gibbs_factors(self, x: float) -> Floats:
        """Return the unnormalized probability of each state (Eq. 9) at mean weight `x`."""
        return np.exp(
            -compute_lagrange_multiplier(x) * self.total_weight - SPACE_MULTIPLIER * self.far_links
        )


def enumerate_multiplexes() -> Multiplexes:
    """Return every multiplex on three nodes with weights up to `MAX_WEIGHT`."""
    ranges = [range(MAX_WEIGHT + 1)] * PAIR_COUNT + [range(2)] * PAIR_COUNT
    states = np.array(list(itertools.product(*ranges)), dtype=np.float64)
    return Multiplexes(states[:, :PAIR_COUNT], states[:, PAIR_COUNT:])


def compute_enumerated_entropy(states: Multiplexes, x: float) -> float:
    """Return −Σ P ln P (Eq. 5), summed over `states`, at mean weight `x`."""
    factors = states.compute_gibbs_factors(x)
    return float(special.entr(factors / factors.sum()).sum())


def compute_printed_entropy(x: float) -> float:
    """Return the paper's −ΛL + ln Z for three nodes at mean weight `x`."""
    return float(
        -compute_lagrange_multiplier(x) * x * PAIR_COUNT
        + compute_log_partition(x, PAIR_COUNT, NEIGHBOR_PAIR_COUNT)
    )


def compute_link_probability(x: float) -> float:
    """Return the probability of an edge between neighbors (Eq. 16) at mean weight `x`."""
    return x / (1 + x) / 2


def _check_exact_value(name: str, measured: float, expected: float) -> Check:
    """Check that `measured` equals `expected` within the error of truncating the weights."""
    basis = f"weights stop at {MAX_WEIGHT}"
    return Check(
        name,
        float(measured),
        expected - TRUNCATION_TOLERANCE,
        expected + TRUNCATION_TOLERANCE,
        basis,
    )


def check_enumeration(states: Multiplexes, x: float) -> list[Check]:
    """Check ln Z, the mean weight, the edge probabilities and the entropy by direct summation."""
    factors = states.compute_gibbs_factors(x)
    probability = factors / factors.sum()
    mean_weight = float(probability @ states.total_weight) / PAIR_COUNT
    linked = probability @ ((states.weights > 0) * states.spatial)
    expected = float(compute_log_partition(x, PAIR_COUNT, NEIGHBOR_PAIR_COUNT))
    return [
        _check_exact_value(f"Enumerated ln Z at x = {x}", np.log(factors.sum()), expected),
        _check_exact_value(f"Enumerated mean weight at x = {x}", mean_weight, x),
        _check_exact_value(
            f"Enumerated link probability at x = {x}", linked[0], compute_link_probability(x)
        ),
        _check_exact_value(f"Enumerated probability of a far link at x = {x}", linked[-1], 0),
        _check_exact_value(
            f"Enumerated entropy at x = {x}",
            compute_enumerated_entropy(states, x),
            float(compute_ensemble_entropy(x, PAIR_COUNT, NEIGHBOR_PAIR_COUNT)),
        ),
    ]


def maximize_entropy(total_weight: Floats, mean_total: float) -> Floats:
    """Return the maximum-entropy probabilities under which `total_weight` has mean `mean_total`.

    Newton's method acts on the probabilities directly, so it assumes no functional form.
    """
    constraints = np.stack([np.ones_like(total_weight), total_weight])
    probability = np.full(len(total_weight), 1 / len(total_weight))
    for _ in range(NEWTON_STEP_COUNT):
        gradient, weighted_constraints = -np.log(probability) - 1, constraints * probability
        residual = [1, mean_total] - constraints @ probability
        multipliers = np.linalg.solve(
            weighted_constraints @ constraints.T, weighted_constraints @ gradient - residual
        )
        relative_step = gradient - multipliers @ constraints
        probability *= 1 + relative_step / max(1, -relative_step.min() / 0.9)
    return probability


def check_maximization(states: Multiplexes, x: float) -> list[Check]:
    """Check the numerical maximum against Eq. 9 and the closed-form entropy."""
    is_allowed = states.far_links == 0  # Required by Eq. 8.
    probability = maximize_entropy(states.total_weight[is_allowed], PAIR_COUNT * x)
    factors = states.compute_gibbs_factors(x)
    distance = np.abs(probability - factors[is_allowed] / factors.sum()).sum()
    expected = float(compute_ensemble_entropy(x, PAIR_COUNT, NEIGHBOR_PAIR_COUNT))
    return [
        _check_exact_value(
            f"Numerical maximum of the entropy at x = {x}",
            special.entr(probability).sum(),
            expected,
        ),
        _check_exact_value(f"Its distance from Eq. 9 at x = {x}", distance, 0),
    ]


def sample_ensemble(x: float) -> tuple[Estimate, Estimate]:
    """Estimate the mean weight and the neighbors' edge probability by Metropolis sampling."""
    rng, shape = np.random.default_rng(0), (CHAIN_COUNT, SAMPLED_PAIR_COUNT)
    is_far = np.arange(SAMPLED_PAIR_COUNT) % 2 == 1
    weights, spatial = np.zeros(shape, dtype=int), np.zeros(shape, dtype=int)
    for _ in range(SWEEP_COUNT):
        step, flip = rng.integers(-1, 2, shape), rng.integers(0, 2, shape) * (1 - 2 * spatial)
        energy_change = compute_lagrange_multiplier(x) * step + SPACE_MULTIPLIER * is_far * flip
        is_accepted = (weights + step >= 0) & (rng.exponential(size=shape) >= energy_change)
        weights += is_accepted * step
        spatial += is_accepted * flip
    linked = (weights > 0) * spatial
    weight = mean_of(weights.mean(axis=1), independent=True)
    link = mean_of(linked[:, ~is_far].mean(axis=1), independent=True)
    assert weight
    assert link
    return weight, link


def check_sampled_value(name: str, measured: Estimate, expected: float) -> Check:
    """Check that `measured` is within `MAX_SAMPLING_ERRORS` standard errors of `expected`."""
    tolerance, basis = (
        MAX_SAMPLING_ERRORS * measured.error,
        f"{MAX_SAMPLING_ERRORS} standard errors",
    )
    return Check(name, measured.value, expected - tolerance, expected + tolerance, basis)
