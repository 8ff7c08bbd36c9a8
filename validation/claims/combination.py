"""The rule that combines a claim's verdicts under several cases into one."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from quasi2d.validation.claims.evidence import Evidence
from quasi2d.validation.claims.verdicts import Claim, EvidenceKind, Judgment, Verdict, judge_case

FACTOR_LABELS = frozendict(calibration="calibration", order_rule="order rule")


def judge_claim(claim: Claim, evidence: Evidence) -> Judgment:
    """Apply `VERDICT_RULE` to `claim`, under each case of `evidence`."""
    cases = {
        EvidenceKind.STUDY: evidence.studies,
        EvidenceKind.METHOD: evidence.liquids,
        EvidenceKind.ALGEBRA: (),
    }[claim.evidence_kind]
    return combine_judgments([judge_case(claim, case) for case in cases or [evidence]])


def combine_judgments(judgments: Sequence[Judgment]) -> Judgment:
    """Return the first of `judgments`, with the verdict that all of them together support."""
    verdicts = {judgment.verdict for judgment in judgments}
    conflicts = [pair for pair in itertools.combinations(judgments, 2) if _is_conflict(*pair)]
    if conflicts:
        verdict = Verdict.DEPENDS
    elif Verdict.UNDECIDED in verdicts:
        verdict = Verdict.UNDECIDED
    else:
        # Verdicts that differ without a conflict all confirm the claim.
        verdict = next(iter(verdicts)) if len(verdicts) == 1 else Verdict.REPRODUCED
    is_chance_possible = Verdict.ALSO_BY_CHANCE in verdicts or any(
        judgment.is_control_undecided for judgment in judgments
    )
    return replace(
        judgments[0],
        verdict=verdict,
        is_control_undecided=verdict is Verdict.REPRODUCED and is_chance_possible,
        depends_on=_find_factors(conflicts),
        cases=tuple(judgments),
    )


def _is_conflict(first: Judgment, second: Judgment) -> bool:
    """Return whether two verdicts exclude each other. An undecided one excludes nothing."""
    verdicts = {first.verdict, second.verdict}
    if len(verdicts) == 1 or Verdict.UNDECIDED in verdicts:
        return False
    if verdicts == {Verdict.REPRODUCED, Verdict.ALSO_BY_CHANCE}:
        return not (first.is_control_undecided or second.is_control_undecided)
    return Verdict.NOT_REPRODUCED in verdicts


def _find_factors(conflicts: Sequence[tuple[Judgment, Judgment]]) -> tuple[str, ...]:
    """Return the factors that alone reverse a verdict, or all that differ if none does alone."""
    differences = [
        {name for name in FACTOR_LABELS if getattr(first.case, name) != getattr(second.case, name)}
        for first, second in conflicts
    ]
    names = {*names for names in [names for names in differences if len(names) == 1] or differences}
    return tuple(label for name, label in FACTOR_LABELS.items() if name in names)
