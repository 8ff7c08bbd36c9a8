"""Writing a validation: the report, `checks.csv`, `claims.json` and `claims.md`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from quasi2d.analysis.results.directory import REPORT_FILE, REPORT_OUTPUT
from quasi2d.formats.writers.csv import write_csv
from quasi2d.report.blocks.tables import build_table_blocks
from quasi2d.report.document import ReportBlock, ReportPage, ReportSection, ReportTable
from quasi2d.report.html.writer import write_page
from quasi2d.runtime.output import open_output
from quasi2d.runtime.ownership import OutputSpec, read_signature
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.validation.claims import VERDICT_RULE, ClaimResults, Verdict
from quasi2d.validation.claims.results import CASE_CAPTION
from quasi2d.validation.result import Check, ValidationResult
from quasi2d.validation.runner import Validation

CLAIMS_FILE = "claims.json"
QUICK_NOTE = "This was a quick run: its samples are small, and its bounds correspondingly wide."
SIMULATION_CAVEAT = (
    "A verdict that rests on simulation is about that simulation, and cannot speak for the paper's "
    "experiment."
)


def _find_validation_files(claims_path: Path) -> list[Path]:
    """Return the files of a validation that has no manifest."""
    if not re.match(rb'\{\s*"format_version": \d+,\s*"rule": ', read_signature(claims_path)):
        return []
    signatures = {"checks.csv": b"check,holds,measured,", "claims.md": b" reproduced"}
    paths = map(claims_path.with_name, signatures)
    return [claims_path, *(path for path in paths if signatures[path.name] in read_signature(path))]


VALIDATION_OUTPUT = OutputSpec(
    CLAIMS_FILE, ("checks.csv", "claims.md", REPORT_FILE), _find_validation_files, (REPORT_OUTPUT,)
)


def format_validation_findings(validation: Validation) -> list[str]:
    """Return the outcome of the checks, the description of the study and the verdict counts."""
    check_count, failure_count = len(validation.checks), len(validation.failures)
    outcome = f"All of quasi2d's own {check_count} checks pass."
    if failure_count:
        outcome = f"{failure_count} of quasi2d's own {check_count} checks fail."
    claims = validation.claims
    return [outcome, claims.evidence.description, claims.format_verdict_counts()]


def write_validation(validation: Validation, directory: PathLike, *, command: str = "") -> Path:
    """Write `report.html`, `figures/`, `checks.csv`, `claims.md` and `claims.json`.

    Parameters
    ----------
    validation
        The result of `validate`.
    directory
        The output directory. An earlier validation in it is replaced.
    command
        The command line, for the report's footer.

    Returns
    -------
    Path
        The path of `report.html`.
    """
    with open_output(directory, VALIDATION_OUTPUT, overwrite=True) as staging:
        _write_validation_files(validation, staging, command)
    return as_path(directory) / REPORT_FILE


def _write_validation_files(validation: Validation, directory: Path, command: str) -> None:
    claims = validation.claims
    failures = [f"This check fails: {check.name}." for check in validation.failures]
    page = ReportPage(
        "Validation",
        format_validation_findings(validation),
        [_build_claims_section(claims), *map(_build_result_section, validation.sections)],
        warnings=[*failures, *claims.evidence.warnings],
        subtitle=QUICK_NOTE if validation.quick else "",
        command=command,
    )
    write_page(page, directory)
    check_rows = tabulate_checks(validation.checks).assign(
        part=[result.title for result in validation.sections for _ in result.checks]
    )
    write_csv(check_rows, directory / "checks.csv")
    contents = {
        "claims.md": claims.markdown(),
        CLAIMS_FILE: json.dumps(claims.to_dict(), indent=1, ensure_ascii=False),
    }
    for name, text in contents.items():
        (directory / name).write_text(f"{text}\n", errors="backslashreplace")


def _build_claims_section(claims: ClaimResults) -> ReportSection:
    """Return the rule, the table of verdicts and its footnotes."""
    verdicts, *case_tables = claims.to_display_tables()
    table = ReportTable(
        "Each claim of the paper. Brackets hold 95% confidence intervals.",
        verdicts,
        name="claims",
        is_highlighted=[
            judgment.verdict is Verdict.NOT_REPRODUCED for judgment in claims.judgments
        ],
        csv_rows=claims.to_table(),
    )
    blocks: list[ReportBlock] = [VERDICT_RULE, SIMULATION_CAVEAT, table, *claims.format_footnotes()]
    blocks += [ReportTable(CASE_CAPTION, rows, name="claims_by_case") for rows in case_tables]
    return ReportSection("The paper's claims", blocks)


def _build_result_section(result: ValidationResult) -> ReportSection:
    """Return the findings, the tables and the checks of `result`."""
    blocks: list[ReportBlock] = [*result.findings, *build_table_blocks(result.tables)]
    if result.checks:
        has_failed = [not check.holds for check in result.checks]
        rows = tabulate_checks(result.checks)
        blocks.append(ReportTable("Checks.", rows, is_highlighted=has_failed))
    return ReportSection(result.title, blocks)


def tabulate_checks(checks: Sequence[Check]) -> pd.DataFrame:
    """Return one row per check."""
    rows = [
        (
            check.name,
            "yes" if check.holds else "NO",
            check.measured,
            check.low,
            check.high,
            check.basis,
        )
        for check in checks
    ]
    return pd.DataFrame(rows, columns=["check", "holds", "measured", "low", "high", "basis"])
