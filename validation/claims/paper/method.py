"""The paper's claims about its method and the transition (Secs. II and III)."""

from quasi2d.analysis.statistics import PAPER
from quasi2d.analysis.statistics.quantities import FRACTION
from quasi2d.validation.claims import estimators, shapes
from quasi2d.validation.claims.estimators import make_study_estimator, select_measurement
from quasi2d.validation.claims.evidence import Evidence
from quasi2d.validation.claims.paper.conventions import (
    LINEAR,
    NO_CHANGE,
    NONLINEARITY_LABEL,
    POSITIVE,
    build_acceptance_interval,
)
from quasi2d.validation.claims.verdicts import AcceptanceInterval, Claim, EvidenceKind

NEWMAN_GIRVAN_NOTE = (
    "In the paper's form: P = kn·km/κ, where k counts edges and κ = 2Σk is twice the usual."
)


def _is_optimum_components(evidence: Evidence) -> bool:
    """Return whether the entropic optimum equaled the connected components in every frame."""
    fraction = evidence.measured.get("entropic_equals_components")
    return fraction is not None and fraction.value == 1


METHOD_CLAIMS = (
    *(
        Claim(
            name=f"threshold_{side}",
            statement=f"The size exponent is the same with the threshold 10% {side}",
            location="Sec. II",
            quantity="change of the slope on 20–200",
            estimator=estimators.make_difference_estimator(
                select_measurement(f"slope_threshold_{side}"),
                select_measurement("slope_threshold_default"),
            ),
            accepted=NO_CHANGE,
            evidence_kind=EvidenceKind.METHOD,
        )
        for side in ("lower", "higher")
    ),
    Claim(
        name="threshold_largest",
        statement="The largest cluster is the same with the threshold ±10%",
        location="Sec. II",
        quantity="its size at −10% over that at +10%",
        estimator=estimators.make_ratio_estimator(
            select_measurement("largest_threshold_lower"),
            select_measurement("largest_threshold_higher"),
        ),
        accepted=AcceptanceInterval(0.8, 1.25),
        evidence_kind=EvidenceKind.METHOD,
    ),
    Claim(
        name="newman_girvan_exponential",
        statement="Newman-Girvan clusters have exponential sizes",
        location="Fig. 2a",
        quantity="log-likelihood deficit of the exponential per cluster",
        estimator=select_measurement("exponential_gap_newman_girvan"),
        accepted=AcceptanceInterval(high=0.02),
        note=NEWMAN_GIRVAN_NOTE,
        evidence_kind=EvidenceKind.METHOD,
    ),
    Claim(
        name="newman_girvan_contacts",
        statement="Newman-Girvan gives many more links between clusters than the geographic model",
        location="Fig. 2",
        quantity="ratio of the edges per frame (Eq. 4)",
        estimator=estimators.make_ratio_estimator(
            select_measurement("contacts_newman_girvan"), select_measurement("contacts_geographic")
        ),
        accepted=AcceptanceInterval(low=2),
        note=NEWMAN_GIRVAN_NOTE,
        evidence_kind=EvidenceKind.METHOD,
    ),
    Claim(
        name="geographic_singletons",
        statement="The geographic model leaves single particles as clusters",
        location="Fig. 2b",
        quantity="their fraction of the communities",
        estimator=select_measurement("singleton_share_geographic"),
        accepted=AcceptanceInterval(low=0.05),
        bounds=FRACTION,
        evidence_kind=EvidenceKind.METHOD,
    ),
    Claim(
        name="restarts_agree",
        statement="Twenty restarts find the same clusters",
        location="Sec. II",
        quantity="fraction of frames where they agree",
        estimator=select_measurement("restart_agreement_entropic"),
        accepted=AcceptanceInterval(low=0.95),
        bounds=FRACTION,
        evidence_kind=EvidenceKind.METHOD,
        is_by_construction=_is_optimum_components,
        note="At resolution 1 the entropic optimum is exactly the network's connected components.",
    ),
)

TRANSITION_CLAIMS = (
    Claim(
        name="gamma_c",
        statement="The transition is at Γc = 5.09",
        location=PAPER["gamma_c"].location,
        paper=str(PAPER["gamma_c"]),
        quantity="Γc",
        estimator=make_study_estimator(
            lambda study, gamma_c: None if study.transition.given else gamma_c
        ),
        accepted=build_acceptance_interval(PAPER["gamma_c"]),
        is_by_construction=lambda evidence: evidence.calibrated,
        note="The height of the `transition` preset and the plate restitution of the `experiment` "
        "preset were chosen to give this value.",
    ),
    Claim(
        name="order_rises",
        statement="⟨|Q|⟩ grows with Γ below Γc",
        location="Sec. III",
        quantity="d⟨|Q|⟩/dΓ",
        estimator=make_study_estimator(
            lambda study, _: study.order_rise.slope if study.order_rise else None
        ),
        accepted=POSITIVE,
    ),
    Claim(
        name="order_linear",
        statement="⟨|Q|⟩ is linear in Γ below Γc",
        location="Sec. III",
        quantity=NONLINEARITY_LABEL,
        estimator=shapes.make_nonlinearity_estimator("mean_order"),
        accepted=LINEAR,
    ),
)
