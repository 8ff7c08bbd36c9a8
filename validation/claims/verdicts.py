"""The definition of a claim, and the rule that judges it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from quasi2d.analysis.statistics import Estimate
from quasi2d.validation.claims.cases import Case
from quasi2d.validation.claims.evidence import Evidence

VERDICT_RULE = (
    "Each claim accepts a range for one measured quantity. It is reproduced if our entire 95% "
    "interval lies in that range, not reproduced if none of it does, and otherwise undecided. A "
    "value from the paper accepts twice its stated uncertainty, and an exponent with none accepts "
    "±0.1. A reproduced claim is also given by chance if its control passes the same test, and "
    "chance is not ruled out unless the control fails it. For a claim about a sign, chance is "
    "ruled out if ours minus the control has that sign. "
    "A claim is true by construction if the data do not contradict it and the method or the "
    "calibration allows no other outcome. "
    "Each claim is judged under each calibration and order rule. It depends on one of them if that "
    "reverses its verdict, and is undecided if it is undecided in any case and reversed in none."
)

# Returns None if the evidence is insufficient.
type Estimator = Callable[[Evidence], Estimate | None]


class Verdict(StrEnum):
    """The outcomes of `VERDICT_RULE`. The values are stored in `claims.json`."""

    REPRODUCED = "reproduced"
    ALSO_BY_CHANCE = "also given by chance"
    BY_CONSTRUCTION = "true by construction"
    NOT_REPRODUCED = "not reproduced"
    DEPENDS = "depends"
    UNDECIDED = "undecided"


class EvidenceKind(StrEnum):
    """The data that a claim is judged on. The values are stored in `claims.json`."""

    STUDY = "study"
    METHOD = "simulated liquid"
    ALGEBRA = "small ensembles"


@dataclass(frozen=True, slots=True)
class AcceptanceInterval:
    """The open interval of values that agree with a claim. A bound of None is infinite.

    `is_sign_test` means that its one bound is the value of no effect, which a control should have.
    """

    low: float | None = None
    high: float | None = None
    is_sign_test: bool = False

    def judge(self, estimate: Estimate | None) -> Verdict:
        """Return whether the confidence interval of `estimate` is inside, outside or neither."""
        if estimate is None:
            return Verdict.UNDECIDED
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if low < estimate.low and estimate.high < high:
            return Verdict.REPRODUCED
        if estimate.high < low or high < estimate.low:
            return Verdict.NOT_REPRODUCED
        return Verdict.UNDECIDED

    def __str__(self) -> str:
        if self.low is None:
            text = f"below {self.high:.3g}"
        elif self.high is None:
            text = f"above {self.low:.3g}"
        else:
            text = f"{self.low:.3g} to {self.high:.3g}"
        return text.replace("-", "−")


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """A statement of the paper, and the quantity that tests it.

    Attributes
    ----------
    name
        The claim's stable key in `claims.json`.
    statement
        What the paper says.
    location
        The section, figure or equation of the paper.
    quantity
        The description of what `estimator` computes.
    estimator
        Computes the quantity from the evidence.
    accepted
        The values of the quantity that agree with `statement`.
    paper
        The paper's value, if it prints one.
    evidence_kind
        The data that `estimator` reads.
    control
        Computes the same quantity for a control without structure, if there is one.
    bounds
        The possible values of the quantity, to which its intervals are restricted.
    is_by_construction
        Returns whether the method or the calibration allows no other outcome.
    note
        A footnote.
    """

    name: str
    statement: str
    location: str
    quantity: str
    estimator: Estimator
    accepted: AcceptanceInterval
    paper: str = ""
    evidence_kind: EvidenceKind = EvidenceKind.STUDY
    control: Estimator | None = None
    bounds: tuple[float, float] = (-math.inf, math.inf)
    is_by_construction: Callable[[Evidence], bool] | None = None
    note: str = ""


@dataclass(frozen=True, slots=True)
class Judgment:
    """The verdict on one claim. Under several cases, the estimates are those of the first.

    Attributes
    ----------
    claim
        The claim.
    ours
        The estimate of the claim's quantity, or None if the evidence is insufficient.
    control
        The estimate for the control, or None if there is no control or too little data.
    verdict
        The outcome of `VERDICT_RULE`.
    is_control_undecided
        Whether the claim is reproduced but chance is not ruled out.
    case
        The calibration and order rule of `ours` and `control`.
    depends_on
        What reverses the verdict: "calibration", "order rule", both or neither.
    cases
        The judgment under each case.
    """

    claim: Claim
    ours: Estimate | None
    control: Estimate | None
    verdict: Verdict
    is_control_undecided: bool = False
    case: Case = field(default_factory=Case)
    depends_on: tuple[str, ...] = ()
    cases: tuple[Judgment, ...] = ()

    def format_verdict(self) -> str:
        """Return the verdict with its qualification: what it depends on, or where it is decided."""
        if self.depends_on:
            return f"depends on the {' and the '.join(self.depends_on)}"
        if self.is_control_undecided:
            return f"{self.verdict}, chance not ruled out"
        decided = [case.verdict for case in self.cases if case.verdict is not Verdict.UNDECIDED]
        if self.verdict is Verdict.UNDECIDED and decided:
            outcome = decided[0] if len(set(decided)) == 1 else Verdict.REPRODUCED
            return f"undecided; {outcome} in {len(decided)} of {len(self.cases)} cases"
        return self.verdict.value


def subtract_estimates(left: Estimate, right: Estimate) -> Estimate:
    """Return `left - right`, assuming independence, which is conservative if they share frames."""
    value = left.value - right.value
    return Estimate(
        value,
        value - math.hypot(left.value - left.low, right.high - right.value),
        value + math.hypot(left.high - left.value, right.value - right.low),
        math.hypot(left.error, right.error),
    )


def judge_case(claim: Claim, evidence: Evidence) -> Judgment:
    """Apply `VERDICT_RULE` to `claim`, under the one case of `evidence`."""
    estimate, control = (
        result.clip(*claim.bounds) if estimator and (result := estimator(evidence)) else None
        for estimator in (claim.estimator, claim.control)
    )
    verdict, is_control_undecided = claim.accepted.judge(estimate), False
    is_consistent = estimate is not None and verdict is not Verdict.NOT_REPRODUCED
    if is_consistent and claim.is_by_construction and claim.is_by_construction(evidence):
        verdict = Verdict.BY_CONSTRUCTION
    elif estimate and verdict is Verdict.REPRODUCED and claim.control:
        control_verdict = _judge_control(claim.accepted, estimate, control)
        is_control_undecided = control_verdict is Verdict.UNDECIDED
        if control_verdict is Verdict.REPRODUCED:
            verdict = Verdict.ALSO_BY_CHANCE
    return Judgment(claim, estimate, control, verdict, is_control_undecided, evidence.case)


def _judge_control(
    accepted: AcceptanceInterval, estimate: Estimate, control: Estimate | None
) -> Verdict:
    """Return whether `control` reproduces the claim that `estimate` does."""
    if accepted.is_sign_test and control:
        # A control without the effect straddles the bound, so it is compared with ours instead.
        excess = subtract_estimates(estimate, control)
        if excess.low > 0 if accepted.high is None else excess.high < 0:
            return Verdict.NOT_REPRODUCED
    return accepted.judge(control)
