"""Discrete maximum likelihood for distributions p(n) ∝ n^α exp(−λ·g(n)), with λ ≥ 0.

The cutoff term g(n) = n gives a power law with an exponential cutoff, and (ln n)² a log-normal.
⟨ln n⟩ and ⟨g⟩ are sufficient statistics, so all bootstrap replicates are solved at once.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quasi2d.core.arrays import Floats

EXACT_TERM_COUNT = 48
# Quadrature panels in ln n: narrow where the data are, wide in a power law's far tail.
PANEL_EDGES = (0, 0.25, 0.5, 1, 1.5, *range(2, 13), 14, 16, 18, 21, 25, 30, 40, 60)
NODES_PER_PANEL = 5
MAX_NEWTON_ITERATIONS = 200
LIKELIHOOD_TOLERANCE = 1e-12
MIN_VARIANCE = 1e-12
# With more probability than this on one node, the quadrature does not resolve the peak.
MAX_NODE_PROBABILITY = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class LikelihoodSolution:
    """Per replicate: α, λ, the log of the normalizing sum, and the log-likelihood per sample."""

    alpha: Floats
    decay: Floats
    log_sum: Floats
    log_likelihood: Floats


def compute_summation_nodes(lower_limit: int) -> tuple[Floats, Floats]:
    """Return nodes and weights that sum a smooth function over n ≥ `lower_limit`, to about 1e-7.

    The first terms are summed exactly, and the rest by Euler-Maclaurin and Gauss-Legendre.
    """
    exact_nodes = lower_limit + np.arange(EXACT_TERM_COUNT + 1.0)
    exact_weights = np.concatenate([np.ones(EXACT_TERM_COUNT - 1), [23 / 24, 1 / 24]])
    gauss_nodes, gauss_weights = np.polynomial.legendre.leggauss(NODES_PER_PANEL)
    edges = np.array(PANEL_EDGES)[:, None]
    half_width = np.diff(edges, axis=0) / 2
    tail_nodes = (exact_nodes[-1] - 0.5) * np.exp(edges[:-1] + half_width * (1 + gauss_nodes))
    tail_weights = tail_nodes * half_width * gauss_weights
    return np.append(exact_nodes, tail_nodes), np.append(exact_weights, tail_weights)


class SizeDistributionFamily:
    """The exponential family with cutoff term g = `cutoff_term`, on n ≥ `lower_limit`."""

    def __init__(self, lower_limit: int, cutoff_term: Callable[[Floats], Floats]) -> None:
        nodes, weights = compute_summation_nodes(lower_limit)
        self.cutoff_term = cutoff_term
        self._log_weights = np.log(weights)
        self._features = self.compute_features(nodes)
        first, second = self._features.T
        self._feature_products = np.stack([first**2, first * second, second**2], axis=1)

    def compute_features(self, sizes: Floats) -> Floats:
        """Return the sufficient statistics (ln n, −g(n)) of each size, shape (sizes, 2)."""
        return np.stack([np.log(sizes), -self.cutoff_term(sizes)], axis=-1)

    def fit(self, means: Floats) -> tuple[LikelihoodSolution, LikelihoodSolution]:
        """Return the fits with λ = 0 and with λ ≥ 0, for each row of mean features."""
        initial_alpha = -1 - 1 / (means[:, 0] - self._features[0, 0] + 0.1)
        start = np.stack([initial_alpha, np.zeros(len(means))], axis=1)
        pure = self._maximize_likelihood(start, means, fit_decay=False)
        # The maximum has λ > 0 only if the data's tail is lighter than the pure power law's.
        has_cutoff = self._compute_probabilities(pure)[0] @ self._features[:, 1] < means[:, 1]
        full = pure.copy()
        if has_cutoff.any():
            # The solution for one replicate is the initial guess for all.
            first_means = means[has_cutoff][:1]
            start = np.array([[-1.0, 1 / (self._features[0, 1] - first_means[0, 1])]])
            start = self._maximize_likelihood(start, first_means, fit_decay=True)
            start = start.repeat(has_cutoff.sum(), axis=0)
            full[has_cutoff] = self._maximize_likelihood(start, means[has_cutoff], fit_decay=True)
        return self._build_solution(pure, means), self._build_solution(full, means)

    def compute_error_inflation(
        self, fit: LikelihoodSolution, sizes: Floats, counts: Floats
    ) -> Floats:
        """Return the factors, at least 1, that scale the bootstrap standard errors of α and λ.

        Each is the model-based standard error of `fit` divided by the sandwich estimate from
        `sizes` and `counts`. The bootstrap underestimates the error when the sample has no large
        clusters. The lower bound of 1 allows for a misspecified model.
        """
        probabilities = self._compute_probabilities(np.array([[fit.alpha[0], fit.decay[0]]]))[0][0]
        model_based = np.linalg.inv(np.cov(self._features.T, aweights=probabilities, ddof=0))
        sample_covariance = np.cov(self.compute_features(sizes).T, aweights=counts, ddof=0)
        sandwich = model_based @ sample_covariance @ model_based
        return np.asarray(np.sqrt((model_based.diagonal() / sandwich.diagonal()).clip(1)))

    def _compute_probabilities(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return each node's probability and the log of the normalizing sum, per row of (α, λ)."""
        # In place, because allocating temporaries of this size costs more than the arithmetic.
        terms = parameters @ self._features.T
        terms += self._log_weights
        max_exponent = terms.max(axis=1, keepdims=True)
        terms -= max_exponent
        np.exp(np.maximum(terms, -500, out=terms), out=terms)
        total = terms.sum(axis=1, keepdims=True)
        terms /= total
        return terms, (max_exponent + np.log(total))[:, 0]

    def _build_solution(self, parameters: Floats, means: Floats) -> LikelihoodSolution:
        """Return `parameters` with their normalization and log-likelihood."""
        log_sum = self._compute_probabilities(parameters)[1]
        alpha, decay = parameters.T
        return LikelihoodSolution(alpha, decay, log_sum, np.vecdot(parameters, means) - log_sum)

    def _maximize_likelihood(self, start: Floats, means: Floats, *, fit_decay: bool) -> Floats:
        """Return (α, λ) per row, by Newton's method with step halving.

        A row is NaN if it does not converge, or if its sizes form a narrow peak, as those of a
        single crystal do.
        """
        best, best_likelihood = start.copy(), np.full(len(start), -np.inf)
        step, active = np.zeros_like(start), np.arange(len(start))
        for _ in range(MAX_NEWTON_ITERATIONS):
            trial = best[active] + step[active]
            probabilities, log_sum = self._compute_probabilities(trial)
            likelihood = np.vecdot(trial, means[active]) - log_sum
            gain = likelihood - best_likelihood[active]
            is_accepted = gain >= 0
            step[active[~is_accepted]] /= 2
            accepted = active[is_accepted]
            best[accepted], best_likelihood[accepted] = trial[is_accepted], likelihood[is_accepted]
            step[accepted] = self._compute_newton_step(
                probabilities[is_accepted], means[accepted], trial[is_accepted, 1], fit_decay
            )
            max_probability = probabilities[:, EXACT_TERM_COUNT + 1 :].max(axis=1)
            is_peaked = is_accepted & (max_probability > MAX_NODE_PROBABILITY)
            best[active[is_peaked]] = np.nan
            active = active[(np.abs(gain) > LIKELIHOOD_TOLERANCE) & ~is_peaked]
            # Limit the step in α: at large |α|, round-off error would be accepted as a gain.
            relative_step = np.abs(step[active, :1]) / (2 + np.abs(best[active, :1]))
            step[active] /= relative_step.clip(1)
            if not len(active):
                break
        best[active] = np.nan
        return best

    def _compute_newton_step(
        self, probabilities: Floats, means: Floats, decay: Floats, fit_decay: bool
    ) -> Floats:
        """Return the Newton step in (α, λ) per row, with λ fixed unless `fit_decay`."""
        expected = probabilities @ self._features
        alpha_gradient, decay_gradient = (means - expected).T
        products = probabilities @ self._feature_products
        variance, covariance, cutoff_variance = (
            products - expected[:, [0, 0, 1]] * expected[:, [0, 1, 1]]
        ).T
        variance = variance.clip(MIN_VARIANCE)
        if not fit_decay:
            return np.stack([alpha_gradient / variance, np.zeros_like(alpha_gradient)], axis=1)
        coupling = covariance / variance
        schur_complement = (cutoff_variance - coupling * covariance).clip(MIN_VARIANCE)
        decay_step = (decay_gradient - coupling * alpha_gradient) / schur_complement
        # λ stays positive because it decreases at most tenfold per step.
        decay_step = np.maximum(decay_step, -0.9 * decay)
        return np.stack([alpha_gradient / variance - coupling * decay_step, decay_step], axis=1)
