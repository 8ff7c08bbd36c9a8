"""The acceptance intervals and labels that several claims share."""

from quasi2d.analysis.statistics import PaperValue
from quasi2d.validation.claims.verdicts import AcceptanceInterval, Claim, Estimator

EXPONENT_TOLERANCE = 0.1
NO_CHANGE = AcceptanceInterval(-EXPONENT_TOLERANCE, EXPONENT_TOLERANCE)
POSITIVE = AcceptanceInterval(low=0, is_sign_test=True)
NEGATIVE = AcceptanceInterval(high=0, is_sign_test=True)
LARGER = AcceptanceInterval(low=1, is_sign_test=True)
POWER_LAW = AcceptanceInterval(high=0.1)
# The nonlinearity of a parabola whose slope changes by about half of its mean.
LINEAR = AcceptanceInterval(high=0.02)
NONLINEARITY_LABEL = "rms distance from a line, over the change"
EPSILON_SPAN_LABEL = "from ε = 0.02 to 0.2"


def build_acceptance_interval(paper: PaperValue) -> AcceptanceInterval:
    """Return `paper.value` ± twice its uncertainty, or ± `EXPONENT_TOLERANCE` without."""
    tolerance = EXPONENT_TOLERANCE if paper.error is None else 2 * paper.error
    return AcceptanceInterval(paper.value - tolerance, paper.value + tolerance)


def build_value_claim(
    name: str,
    statement: str,
    paper: PaperValue,
    estimator: Estimator,
    control: Estimator | None = None,
) -> Claim:
    """Return the claim that a quantity has the value `paper`."""
    return Claim(
        name=name,
        statement=statement,
        location=paper.location,
        paper=str(paper),
        quantity=paper.label,
        estimator=estimator,
        accepted=build_acceptance_interval(paper),
        control=control,
    )


def build_power_law_claim(
    name: str,
    statement: str,
    location: str,
    estimator: Estimator,
    control: Estimator | None = None,
) -> Claim:
    """Return the claim that a curve is a power law, whatever its exponent."""
    return Claim(
        name=name,
        statement=statement,
        location=location,
        quantity="rms distance of the logarithm from a line",
        estimator=estimator,
        accepted=POWER_LAW,
        control=control,
    )
