"""Derive Eqs. 9 to 16 by computer algebra."""

import sympy

from quasi2d.analysis.statistics.run.entropy import compute_ensemble_entropy
from quasi2d.validation.result import Check


def _check_identity(name: str, left: sympy.Expr, right: sympy.Expr) -> Check:
    """Check that `left` − `right` simplifies to 0."""
    difference = sympy.simplify(sympy.expand_log(left - right, force=True))
    return Check(name, float(difference != 0), 0, 0, "0 if the two sides are identical, else 1")


def check_algebra() -> list[Check]:
    """Check Eqs. 9 to 16 for one pair of nodes, since the ensemble factorizes over pairs."""
    p, q, x, weight_multiplier, space_multiplier, norm_multiplier = sympy.symbols(
        "p q x Λ Δ μ", positive=True
    )
    weight, is_far = sympy.symbols("w far", integer=True, nonnegative=True)
    boltzmann, spatial = sympy.exp(-weight_multiplier), sympy.exp(-space_multiplier * is_far)

    def sum_over_weights(term: sympy.Expr) -> sympy.Expr:
        """Return the sum of `term` over all nonnegative integer weights."""
        total = sympy.summation(term, (weight, 0, sympy.oo))
        # q = e^−Λ with Λ > 0, so the sum converges.
        return total.subs(q < 1, sympy.true).xreplace({q**sympy.oo: 0})

    exponent = weight_multiplier * weight + space_multiplier * is_far
    (stationary,) = sympy.solve(
        sympy.diff(-p * sympy.log(p) - (exponent + norm_multiplier - 1) * p, p), p
    )

    partition = sum_over_weights(q**weight).subs(q, boltzmann)
    mean_weight = -sympy.diff(sympy.log(partition), weight_multiplier)
    (solved_multiplier,) = sympy.solve(mean_weight - x, weight_multiplier)
    distribution = q**weight * (1 - q)
    weighted_link = (1 - distribution.subs(weight, 0)).subs(q, sympy.exp(-solved_multiplier))

    spatial_partition = sum(spatial**link for link in (0, 1))
    spatial_link = spatial / spatial_partition
    far_links = -sympy.diff(sympy.log(spatial_partition), space_multiplier).subs(is_far, 1)

    entropy_in_q = -sum_over_weights(distribution * weight) * sympy.log(q) - sum_over_weights(
        distribution
    ) * sympy.log(1 - q)
    entropy = entropy_in_q.subs(q, x / (1 + x)).replace(
        sympy.log, lambda z: sympy.log(sympy.factor(z))
    )
    closed_form = (1 + x) * sympy.log(1 + x) - x * sympy.log(x)
    legendre = (weight_multiplier * x + sympy.log(partition)).subs(
        weight_multiplier, solved_multiplier
    )
    entropy_ratio = compute_ensemble_entropy(0.19, 10, 0) / float(10 * entropy.subs(x, 0.19))
    return [
        _check_identity(
            "Eq. 9: the maximum has Gibbs's form",
            stationary,
            sympy.exp(-exponent - norm_multiplier),
        ),
        _check_identity("Eq. 10: a pair's partition sum", partition, 1 / (1 - boltzmann)),
        _check_identity(
            "Eq. 12: the weights' law is normalised", sum_over_weights(distribution), sympy.S.One
        ),
        _check_identity("Eq. 13: a pair's mean weight", mean_weight, boltzmann / (1 - boltzmann)),
        _check_identity("Eq. 13: e^−Λ = x/(1 + x)", sympy.exp(-solved_multiplier), x / (1 + x)),
        _check_identity(
            "Eqs. 11, 14 and 15: links between far nodes", far_links, spatial_link.subs(is_far, 1)
        ),
        _check_identity(
            "Eq. 15: they vanish as Δ grows",
            sympy.limit(far_links, space_multiplier, sympy.oo),
            sympy.S.Zero,
        ),
        _check_identity(
            "Eq. 16: neighbours link with x/(1 + x)/2",
            weighted_link * spatial_link.subs(is_far, 0),
            x / (1 + x) / 2,
        ),
        _check_identity("Eq. 5 gives (1 + x) ln(1 + x) − x ln x", entropy, closed_form),
        _check_identity("Eq. 5 gives +ΛL + ln Z", entropy, sympy.simplify(legendre)),
        _check_identity("dS/dx = MΛ", sympy.diff(entropy, x), solved_multiplier),
        Check(
            "quasi2d's entropy over the derived one",
            float(entropy_ratio),
            1 - 1e-12,
            1 + 1e-12,
            "round-off",
        ),
    ]
