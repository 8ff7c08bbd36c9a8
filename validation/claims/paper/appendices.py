"""The paper's claims about the entropy and the cluster network (Appendices A and B)."""

from quasi2d.analysis.statistics import PAPER
from quasi2d.validation.claims import estimators, shapes
from quasi2d.validation.claims.estimators import (
    make_study_estimator,
    select_measurement,
    select_range_mean,
)
from quasi2d.validation.claims.paper.conventions import (
    EPSILON_SPAN_LABEL,
    LINEAR,
    NEGATIVE,
    NO_CHANGE,
    NONLINEARITY_LABEL,
    POSITIVE,
    build_power_law_claim,
    build_value_claim,
)
from quasi2d.validation.claims.verdicts import AcceptanceInterval, Claim, EvidenceKind

UNIT_RATIO = AcceptanceInterval(0.9, 1.1)
GOOD_FIT = AcceptanceInterval(high=0.05)
DISTANCE_LABEL = "Kolmogorov distance"
CHI_SQUARED_NOTE = "A chi-squared distribution has one parameter: its degrees of freedom are ⟨κ⟩."

ENTROPY_CLAIMS = (
    Claim(
        name="link_probability",
        statement="Maximum entropy gives the link probability of Eq. 16",
        location="Eq. 16",
        quantity="sampled over printed probability",
        estimator=select_measurement("link_probability_ratio"),
        accepted=UNIT_RATIO,
        evidence_kind=EvidenceKind.ALGEBRA,
        note="Eq. 16 requires integer weights, although |Qn||Qm| lies between 0 and 1.",
    ),
    Claim(
        name="entropy_formula",
        statement="The entropy is −ΛL + ln Z",
        location="App. A",
        quantity="that, over the enumerated entropy of Eq. 5",
        estimator=select_measurement("printed_entropy_ratio"),
        accepted=UNIT_RATIO,
        evidence_kind=EvidenceKind.ALGEBRA,
        note="Eq. 5 gives +ΛL + ln Z.",
    ),
    Claim(
        name="constraint",
        statement="The total weight of ordered pairs is βM⟨|Q*|⟩²",
        location="Eq. 7",
        quantity="measured over stated weight",
        estimator=estimators.make_run_mean_estimator(estimators.compute_pair_weight_ratio),
        accepted=UNIT_RATIO,
        note="Ordered pairs are a fraction β² of all M pairs, so the ratio is β.",
    ),
    Claim(
        name="beta_small",
        statement="β ≪ 1",
        location="Eq. 16",
        quantity="β",
        estimator=select_range_mean("ordered_fraction"),
        accepted=AcceptanceInterval(high=0.1),
    ),
    Claim(
        name="specific_heat_exponent",
        statement="dS/dε does not diverge at the transition",
        location=PAPER["specific_heat_exponent"].location,
        quantity="signed root of χ²(smooth bend) − χ²(divergence)",
        estimator=make_study_estimator(lambda study, _: study.divergence_score),
        accepted=AcceptanceInterval(high=0),
        note="A divergence is dS/dε ∝ ε^−a with a ≥ 0.1. The report's entropy section gives the "
        "power of this test.",
    ),
)

NETWORK_CLAIMS = (
    Claim(
        name="clusters_are_linked",
        statement="Links join the clusters into a network",
        location="Eq. 4",
        quantity="edges per frame, under the entropic model",
        estimator=select_measurement("contacts_entropic"),
        accepted=AcceptanceInterval(low=1),
        evidence_kind=EvidenceKind.METHOD,
        note="Connected components share no link. So by default the claims of Fig. 7 are judged on "
        "clusters that are neighbours or share one, as the paper's words suggest.",
    ),
    Claim(
        name="contacts_fall",
        statement="⟨κ⟩ falls with ε",
        location="Fig. 7a",
        quantity=f"its change {EPSILON_SPAN_LABEL}",
        estimator=estimators.make_change_estimator("mean_contacts"),
        accepted=NEGATIVE,
        note="The paper's explanation, that merging leaves fewer links, gives ⟨κ⟩ the other slope.",
    ),
    Claim(
        name="contacts_linear",
        statement="⟨κ⟩ is linear in ε",
        location="Fig. 7a",
        quantity=NONLINEARITY_LABEL,
        estimator=shapes.make_nonlinearity_estimator("mean_contacts"),
        accepted=LINEAR,
    ),
    Claim(
        name="contacts_chi_squared",
        statement="ρ(κ) is a chi-squared distribution",
        location="Fig. 7a",
        quantity=DISTANCE_LABEL,
        estimator=shapes.make_mean_distance_estimator(shapes.estimate_chi_squared_distance),
        accepted=GOOD_FIT,
        note=CHI_SQUARED_NOTE,
    ),
    Claim(
        name="freedom_grows",
        statement="The degrees of freedom of ρ(κ) grow towards the transition",
        location="Fig. 7a",
        quantity=f"their change {EPSILON_SPAN_LABEL}",
        estimator=estimators.make_change_estimator("mean_contacts"),
        accepted=NEGATIVE,
        note=CHI_SQUARED_NOTE,
    ),
    Claim(
        name="degree_exponential",
        statement="ρ(k) is exponential for k > 4",
        location="Fig. 7b",
        quantity=DISTANCE_LABEL,
        estimator=shapes.make_mean_distance_estimator(shapes.estimate_tail_distance),
        accepted=GOOD_FIT,
    ),
    Claim(
        name="degree_tail_widens",
        statement="The tail of ρ(k) widens towards the transition",
        location="Fig. 7b",
        quantity=f"change of its decay rate {EPSILON_SPAN_LABEL}",
        estimator=estimators.make_change_estimator("tail_decay"),
        accepted=POSITIVE,
    ),
    build_power_law_claim(
        "degree_power_law",
        "k is a power of n",
        "Fig. 7c",
        shapes.make_mean_distance_estimator(shapes.estimate_degree_distance),
    ),
    build_value_claim(
        "degree_exponent",
        "The exponent of k in n is 0.55",
        PAPER["degree_exponent"],
        select_range_mean("degree_exponent"),
        select_measurement("degree_exponent_shuffled"),
    ),
    Claim(
        name="degree_exponent_constant",
        statement="The exponent of k in n is independent of ε",
        location="Fig. 7c",
        quantity=f"its change {EPSILON_SPAN_LABEL}",
        estimator=estimators.make_change_estimator("degree_exponent"),
        accepted=NO_CHANGE,
    ),
)
