"""The paper's claims about the sizes and lifespans of clusters (Secs. III.1 and IV)."""

from dataclasses import replace

from quasi2d.analysis.statistics import PAPER
from quasi2d.analysis.statistics.paper import EXPONENT_SIGN_NOTE, SIZE_RANGE
from quasi2d.validation.claims import estimators, shapes
from quasi2d.validation.claims.estimators import select_range_mean
from quasi2d.validation.claims.paper.conventions import (
    EPSILON_SPAN_LABEL,
    EXPONENT_TOLERANCE,
    LARGER,
    NEGATIVE,
    NO_CHANGE,
    POSITIVE,
    build_acceptance_interval,
    build_power_law_claim,
    build_value_claim,
)
from quasi2d.validation.claims.verdicts import AcceptanceInterval, Claim

# In two-dimensional percolation, n* ∝ ε^−91/36 and ⟨n²⟩ ∝ ε^−43/18.
PERCOLATION_CUTOFF_EXPONENT = -91 / 36
PERCOLATION_MEAN_SQUARE_EXPONENT = -43 / 18
LARGE_SIZE_RANGE = (800, 1200)


SIZE_CLAIMS = (
    build_power_law_claim(
        "power_law_decade",
        "ρ(n) is a power law from 20 to 200",
        "Fig. 4a",
        shapes.make_mean_distance_estimator(shapes.make_size_distance("sizes")),
        shapes.make_mean_distance_estimator(shapes.make_size_distance("shuffled_sizes")),
    ),
    build_value_claim(
        "alpha_limit",
        "The slope on 20–200 tends to −2 at the smallest ε",
        PAPER["alpha"],
        estimators.select_nearest_to_transition("slope_20_200"),
        estimators.select_nearest_to_transition("shuffled_slope_20_200"),
    ),
    build_value_claim(
        "alpha_50_500",
        "The slope on 50–500 is close to −2",
        PAPER["alpha"],
        select_range_mean("slope_50_500"),
        select_range_mean("shuffled_slope_50_500"),
    ),
    build_value_claim(
        "alpha_with_cutoff",
        "With an exponential cut-off, the exponent is close to −2",
        PAPER["alpha"],
        select_range_mean("alpha"),
        select_range_mean("shuffled_alpha"),
    ),
    Claim(
        name="alpha_constant",
        statement="The slope on 50–500 is independent of ε",
        location="Sec. IV",
        quantity=f"its change {EPSILON_SPAN_LABEL}",
        estimator=estimators.make_change_estimator("slope_50_500"),
        control=estimators.make_change_estimator("shuffled_slope_50_500"),
        accepted=NO_CHANGE,
    ),
    Claim(
        name="cutoff_exists",
        statement="The power law is cut off within the system's size",
        location="Fig. 4a",
        quantity="N/n*",
        estimator=estimators.make_cutoff_ratio_estimator("inverse_cutoff"),
        control=estimators.make_cutoff_ratio_estimator("shuffled_inverse_cutoff"),
        accepted=AcceptanceInterval(low=1),
    ),
    Claim(
        name="cutoff_grows",
        statement="n* grows towards the transition",
        location="Fig. 4b",
        quantity=f"change of 1/n* {EPSILON_SPAN_LABEL}",
        estimator=estimators.make_change_estimator("inverse_cutoff"),
        control=estimators.make_change_estimator("shuffled_inverse_cutoff"),
        accepted=POSITIVE,
    ),
    Claim(
        name="mean_square_grows",
        statement="n̄ grows towards the transition",
        location="Fig. 4c",
        quantity=PAPER["mean_square_exponent"].label,
        estimator=estimators.select_epsilon_exponent("mean_square"),
        control=estimators.select_epsilon_exponent("shuffled_mean_square"),
        accepted=NEGATIVE,
    ),
    *(
        build_power_law_claim(
            f"{quantity}_power_law",
            f"{symbol} is a power of ε",
            location,
            shapes.make_epsilon_power_law_estimator(quantity),
            shapes.make_epsilon_power_law_estimator(f"shuffled_{quantity}"),
        )
        for quantity, symbol, location in (
            ("cutoff", "n*", "Fig. 4b"),
            ("mean_square", "n̄", "Fig. 4c"),
        )
    ),
    *(
        Claim(
            name=f"{quantity}_exponent",
            statement=f"The exponent of {symbol} in ε is −{-paper.value}",
            location=paper.location,
            paper=str(paper),
            quantity=paper.label,
            estimator=estimators.select_epsilon_exponent(quantity),
            control=estimators.select_epsilon_exponent(f"shuffled_{quantity}"),
            accepted=build_acceptance_interval(paper),
            note=f"{EXPONENT_SIGN_NOTE} It fits them where α has converged, "
            "and gives no range for that; ours is 0.02 < ε < 0.2.",
        )
        for quantity, symbol, paper in (
            ("cutoff", "n*", PAPER["cutoff_exponent"]),
            ("mean_square", "n̄", PAPER["mean_square_exponent"]),
        )
    ),
    *(
        Claim(
            name=f"{quantity}_not_percolation",
            statement=f"{symbol} does not diverge as in percolation",
            location="Sec. III.1",
            quantity=f"its exponent in ε (percolation: −{-exponent:.2f})",
            estimator=estimators.select_epsilon_exponent(quantity),
            control=estimators.select_epsilon_exponent(f"shuffled_{quantity}"),
            accepted=AcceptanceInterval(low=exponent + EXPONENT_TOLERANCE),
        )
        for quantity, symbol, exponent in (
            ("cutoff", "n*", PERCOLATION_CUTOFF_EXPONENT),
            ("mean_square", "n̄", PERCOLATION_MEAN_SQUARE_EXPONENT),
        )
    ),
)

LIFESPAN_CLAIMS = (
    Claim(
        name="clusters_persist",
        statement="τ is a time scale of slow dynamics, so clusters outlive a frame",
        location="Sec. III.1",
        quantity="linked fraction of new clusters of size 50–500",
        estimator=select_range_mean("linked_share"),
        control=select_range_mean("shuffled_linked_share"),
        accepted=AcceptanceInterval(low=0.5),
        note="Where this fraction is small, τ is a link probability and not a time, and η and μ "
        "describe that probability.",
    ),
    Claim(
        name="lifespan_grows",
        statement="Larger clusters live longer on average, from 50 to 500",
        location="Fig. 6a",
        quantity=PAPER["eta"].label,
        estimator=select_range_mean("eta"),
        control=select_range_mean("shuffled_eta"),
        accepted=POSITIVE,
    ),
    build_power_law_claim(
        "lifespan_power_law",
        "τ is a power of n from 50 to 500",
        "Fig. 6a",
        shapes.make_mean_distance_estimator(shapes.estimate_lifespan_distance),
    ),
    build_value_claim(
        "eta",
        "The exponent of τ in n is 0.24",
        PAPER["eta"],
        select_range_mean("eta"),
        select_range_mean("shuffled_eta"),
    ),
    Claim(
        name="large_clusters_scatter",
        statement="Lifespans scatter more near n = 1000 than from 50 to 500",
        location="Fig. 6a",
        quantity="σ on 800–1200 over σ on 50–500",
        estimator=estimators.make_deviation_ratio_estimator("lifespans", LARGE_SIZE_RANGE),
        control=estimators.make_deviation_ratio_estimator(
            "shuffled_lifespans", LARGE_SIZE_RANGE, "shuffled_lifespans"
        ),
        accepted=LARGER,
    ),
    build_power_law_claim(
        "deviation_power_law",
        "σ is a power of τ",
        "Fig. 6b",
        shapes.make_mean_distance_estimator(shapes.estimate_deviation_distance),
        shapes.make_mean_distance_estimator(shapes.estimate_memoryless_distance),
    ),
    replace(
        build_value_claim(
            "mu",
            "The exponent of σ in τ is 0.55",
            PAPER["mu"],
            select_range_mean("mu"),
            estimators.make_memoryless_mu_estimator(""),
        ),
        note="Memoryless links give σ² = τ(1 + τ), and so μ ≈ 0.5 where they are rare.",
    ),
    Claim(
        name="relative_spread_falls",
        statement="σ grows with τ, and σ/τ falls",
        location="Fig. 6b",
        quantity=PAPER["mu"].label,
        estimator=select_range_mean("mu"),
        control=estimators.make_memoryless_mu_estimator(""),
        accepted=AcceptanceInterval(0, 1),
    ),
    build_value_claim(
        "loose_eta",
        "η is also 0.24 at an overlap of 0.1",
        PAPER["eta"],
        select_range_mean("loose_eta"),
        select_range_mean("loose_shuffled_eta"),
    ),
    build_value_claim(
        "loose_mu",
        "μ is also 0.55 at an overlap of 0.1",
        PAPER["mu"],
        select_range_mean("loose_mu"),
        estimators.make_memoryless_mu_estimator("loose_"),
    ),
    Claim(
        name="loose_scatter",
        statement="Lifespans scatter more at an overlap of 0.1",
        location="Sec. III.1",
        quantity="ratio of σ on 50–500",
        estimator=estimators.make_deviation_ratio_estimator("loose_lifespans", SIZE_RANGE),
        control=estimators.make_deviation_ratio_estimator(
            "loose_shuffled_lifespans", SIZE_RANGE, "shuffled_lifespans"
        ),
        accepted=LARGER,
    ),
)
