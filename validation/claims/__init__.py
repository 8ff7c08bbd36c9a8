"""A verdict on each quantitative claim of the paper, by one stated rule.

The claims are data, in `paper/`. The other modules are the mechanism: `evidence` reads the runs,
`cases` sorts them by calibration and order rule, `estimators` and `shapes` compute a quantity,
`verdicts` judges it under one case, `combination` under all, and `results` formats the outcome.
"""

from quasi2d.validation.claims.evidence import Evidence, read_evidence
from quasi2d.validation.claims.paper import CLAIMS
from quasi2d.validation.claims.results import ClaimResults, judge_claims
from quasi2d.validation.claims.verdicts import VERDICT_RULE, Judgment, Verdict

__all__ = [
    "CLAIMS",
    "VERDICT_RULE",
    "ClaimResults",
    "Evidence",
    "Judgment",
    "Verdict",
    "judge_claims",
    "read_evidence",
]
