"""The packaged study, and the generated blocks that the manual has from it."""

from pathlib import Path

from quasi2d.validation.claims import judge_claims
from quasi2d.validation.claims.cases import select_case_groups
from quasi2d.validation.claims.evidence import build_evidence, read_study
from quasi2d.validation.claims.verdicts import EvidenceKind
from quasi2d.validation.documentation.tables import build_study_blocks

RESULTS_DIRECTORY = Path(__file__).parents[2] / "docs" / "results"


def test_packaged_study_matches_documented_values():
    study = read_study()
    evidence = build_evidence(study)
    assert all(case.calibrated for case in evidence.studies)
    assert {run.statistics.frames for run in study.summaries} == {3000}
    study_text = (RESULTS_DIRECTORY / "study.md").read_text("utf-8")
    for block in build_study_blocks(select_case_groups(study), evidence.description).values():
        assert block in study_text

    lines = (RESULTS_DIRECTORY / "claims.md").read_text("utf-8").replace(r"\|", "|").splitlines()
    for judgment in judge_claims(evidence).judgments:
        claim = judgment.claim
        if claim.evidence_kind is EvidenceKind.STUDY:
            prefix = f"| {claim.statement} ({claim.location}) |"
            rows = "".join(line for line in lines if line.startswith(prefix))
            assert all(str(case.ours or "not enough data") in rows for case in judgment.cases)
