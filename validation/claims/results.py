"""The verdicts on all claims, as a table, as Markdown and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from quasi2d.analysis.statistics import format_estimate
from quasi2d.runtime.stored_formats import JsonObject, StoredFormat
from quasi2d.validation.claims.combination import judge_claim
from quasi2d.validation.claims.evidence import Evidence
from quasi2d.validation.claims.paper import CLAIMS
from quasi2d.validation.claims.verdicts import (
    VERDICT_RULE,
    EvidenceKind,
    Judgment,
    Verdict,
)
from quasi2d.validation.markdown import format_markdown_table

CASE_CAPTION = "The verdict and the estimate under each calibration and order rule:"
CASE_KEYS = ("verdict", "chance_not_ruled_out", "ours", "chance")


def _add_cases(document: JsonObject) -> JsonObject:
    """Migrate version 1, which has one unnamed case per claim."""
    unnamed = {"calibration": None, "order_rule": None}
    claims = [
        claim | {"depends_on": [], "cases": [unnamed | {key: claim[key] for key in CASE_KEYS}]}
        for claim in document["claims"]
    ]
    return document | {"claims": claims}


CLAIMS_FORMAT = StoredFormat("claims file", (_add_cases,))


@dataclass(frozen=True, slots=True)
class ClaimResults:
    """The verdict on each claim. Index it with a claim's name to get that claim's `Judgment`.

    Attributes
    ----------
    evidence
        The data that the verdicts were computed from.
    judgments
        One judgment per claim, in the paper's order.
    """

    evidence: Evidence
    judgments: Sequence[Judgment]

    def __getitem__(self, name: str) -> Judgment:
        return {judgment.claim.name: judgment for judgment in self.judgments}[name]

    def format_verdict_counts(self) -> str:
        """Return a sentence with the number of claims per verdict."""
        counts = Counter(judgment.verdict for judgment in self.judgments)
        labels = {verdict: verdict.value for verdict in Verdict if counts[verdict]}
        if Verdict.DEPENDS in labels:
            labels[Verdict.DEPENDS] = "dependent on the calibration or the order rule"
        parts = ", ".join(f"{counts[verdict]} {label}" for verdict, label in labels.items())
        text = f"Of the paper's {len(self.judgments)} claims: {parts}."
        if count := sum(judgment.is_control_undecided for judgment in self.judgments):
            text += f" Chance is not ruled out for {count} of those reproduced."
        return text

    def format_footnotes(self) -> list[str]:
        """Return the claims' notes, numbered as `to_table` refers to them."""
        return [f"({number}) {note}" for note, number in self._get_footnote_numbers().items()]

    def to_table(self) -> pd.DataFrame:
        """Return one row of text per claim. "Ours" and "Chance" are those of the first case."""
        footnote_numbers = self._get_footnote_numbers()
        rows = []
        for judgment in self.judgments:
            claim, verdict = judgment.claim, judgment.format_verdict()
            if claim.note:
                verdict += f" ({footnote_numbers[claim.note]})"
            rows.append(
                {
                    "Claim": f"{claim.statement} ({claim.location})",
                    "Verdict": verdict,
                    "Test": f"{claim.quantity}: {claim.accepted}",
                    "Paper": claim.paper,
                    "Ours": format_estimate(judgment.ours),
                    "Chance": format_estimate(judgment.control) if claim.control else "",
                    "Data": self._describe_data(claim.evidence_kind),
                }
            )
        return pd.DataFrame(rows)

    def to_display_tables(self) -> list[pd.DataFrame]:
        """Return the verdicts, then the estimates under each case if there are several cases."""
        if all(len(judgment.cases) == 1 for judgment in self.judgments):
            return [self.to_table()]
        verdicts, rows = self.to_table().drop(columns=["Ours", "Chance"]), []
        for judgment, statement in zip(self.judgments, verdicts["Claim"], strict=True):
            cells = {str(case.case): _format_case_cell(case) for case in judgment.cases}
            if judgment.claim.evidence_kind is EvidenceKind.ALGEBRA:
                cells = {"any case": _format_case_cell(judgment)}
            rows.append({"Claim": statement} | cells)
        cases = pd.DataFrame(rows)
        shared = cases.pop("any case")
        return [verdicts, cases.apply(lambda column: column.fillna(shared)).fillna("not judged")]

    def markdown(self) -> str:
        """Format the verdicts as Markdown.

        Returns
        -------
        str
            The description of the study, the verdict counts, the table and its footnotes, and a
            table of each case if there are several.
        """
        verdicts, *case_tables = map(format_markdown_table, self.to_display_tables())
        header = f"{self.evidence.description} {self.format_verdict_counts()}"
        footnotes = "\n".join(f"- {note}" for note in self.format_footnotes())
        return "\n\n".join(
            [header, verdicts, footnotes, *(f"{CASE_CAPTION}\n\n{table}" for table in case_tables)]
        )

    def to_dict(self) -> JsonObject:
        """Return the content of `claims.json`. A missing estimate or bound is None."""
        return {
            "format_version": CLAIMS_FORMAT.version,
            "rule": VERDICT_RULE,
            "study": self.evidence.description,
            "warnings": list(self.evidence.warnings),
            "claims": [self._serialize_judgment(judgment) for judgment in self.judgments],
        }

    def _serialize_judgment(self, judgment: Judgment) -> JsonObject:
        claim = judgment.claim
        return {
            "name": claim.name,
            "statement": claim.statement,
            "where": claim.location,
            **_serialize_outcome(judgment),
            "depends_on": list(judgment.depends_on),
            "quantity": claim.quantity,
            "paper": claim.paper or None,
            "accepted": {"low": claim.accepted.low, "high": claim.accepted.high},
            "data": self._describe_data(claim.evidence_kind),
            "note": claim.note or None,
            "cases": [
                {key: value or None for key, value in asdict(case.case).items()}
                | _serialize_outcome(case)
                for case in judgment.cases
            ],
        }

    def _get_footnote_numbers(self) -> dict[str, int]:
        """Return the number of each distinct note, starting at 1."""
        notes = dict.fromkeys(filter(None, (judgment.claim.note for judgment in self.judgments)))
        return {note: number for number, note in enumerate(notes, 1)}

    def _describe_data(self, kind: EvidenceKind) -> str:
        if kind is EvidenceKind.STUDY and self.evidence.simulated:
            return f"simulated {kind}"
        return kind.value


def _serialize_outcome(judgment: Judgment) -> JsonObject:
    return {
        "verdict": judgment.verdict.value,
        "chance_not_ruled_out": judgment.is_control_undecided,
        "ours": judgment.ours and asdict(judgment.ours),
        "chance": judgment.control and asdict(judgment.control),
    }


def _format_case_cell(judgment: Judgment) -> str:
    """Return the verdict under one case, with its estimate and its control's."""
    text = f"{judgment.format_verdict()}: {format_estimate(judgment.ours)}"
    return f"{text}; control {judgment.control}" if judgment.control else text


def judge_claims(evidence: Evidence) -> ClaimResults:
    """Judge every claim of the paper.

    Parameters
    ----------
    evidence
        The data, from `read_evidence`.

    Returns
    -------
    ClaimResults
        The verdicts. A claim whose data are missing from `evidence` is undecided.
    """
    return ClaimResults(evidence, [judge_claim(claim, evidence) for claim in CLAIMS])
