"""The Markdown of each generated block of the manual, by its name."""

import re
from collections.abc import Mapping

import pandas as pd

from quasi2d.analysis.results.study import RunGroup, Study
from quasi2d.analysis.statistics import format_estimate
from quasi2d.report.blocks import study_tables
from quasi2d.report.findings.phrases import EPSILON_RANGE_LABEL
from quasi2d.validation.claims import ClaimResults, Verdict
from quasi2d.validation.claims.cases import Case
from quasi2d.validation.entropy.study_findings import describe_divergence, get_fluctuation_exponents
from quasi2d.validation.markdown import format_markdown_table
from quasi2d.validation.report import QUICK_NOTE, tabulate_checks
from quasi2d.validation.runner import Validation

type CaseGroups = Mapping[Case, RunGroup]
type Blocks = dict[str, str]


def build_study_blocks(groups: CaseGroups, description: str) -> Blocks:
    """Return the blocks that need only the study's summaries."""
    by_calibration: dict[str, dict[Case, RunGroup]] = {}
    for case, group in groups.items():
        by_calibration.setdefault(case.calibration, {})[case] = group
    commands = dict.fromkeys(run.command for group in groups.values() for run in group.summaries)
    command_lines = "\n".join(f"    {command}" for command in commands if command)
    return {
        "study-description": description,
        "study-commands": command_lines or "The summaries do not record their command.",
        "study-transition": format_markdown_table(_tabulate_transitions(groups)),
        "study-exponents": _join_tables(
            {f"`{name}`": _tabulate_exponents(cases) for name, cases in by_calibration.items()}
        ),
        "study-runs": _join_tables({str(case): _tabulate_runs(groups[case]) for case in groups}),
        "study-specific-heat": format_markdown_table(_tabulate_specific_heat(groups)),
    }


def build_validation_blocks(validation: Validation) -> Blocks:
    """Return the verdicts, and each suite's findings, checks and tables."""
    blocks = {
        "claims": validation.claims.markdown(),
        "claims-summary": _summarize_claims(validation.claims),
    }
    power_tables = {}
    for result in validation.sections:
        slug = re.sub(r"\W+", "-", result.title.lower()).strip("-")
        blocks[f"findings-{slug}"] = "\n".join(f"- {finding}" for finding in result.findings)
        blocks[f"checks-{slug}"] = format_markdown_table(tabulate_checks(result.checks))
        for name, table in result.tables.items():
            blocks[name] = format_markdown_table(table.rows)
            if name.startswith("entropy_power"):
                power_tables[result.title] = table.rows.drop(columns="exponent")
    blocks["study-power"] = _join_tables(power_tables) or "Too few runs lie in the range of ε."
    suffix = f"\n\n{QUICK_NOTE}" if validation.quick else ""
    return {name: text + suffix for name, text in blocks.items()}


def _join_tables(tables: Mapping[str, pd.DataFrame]) -> str:
    return "\n\n".join(
        f"**{title}**\n\n{format_markdown_table(table)}" for title, table in tables.items()
    )


def _summarize_claims(claims: ClaimResults) -> str:
    """Return one list item per verdict, with the statements that have it."""
    statements: dict[str, list[str]] = {}
    for verdict in Verdict:
        for judgment in claims.judgments:
            if judgment.verdict is verdict:
                label = verdict if verdict is Verdict.UNDECIDED else judgment.format_verdict()
                statements.setdefault(label, []).append(judgment.claim.statement)
    return "\n".join(
        f"- **{label.capitalize()} ({len(texts)}).** {'; '.join(texts)}.".replace("n*", r"n\*")
        for label, texts in statements.items()
    )


def _tabulate_transitions(groups: CaseGroups) -> pd.DataFrame:
    rows = []
    for case, group in groups.items():
        study = group.statistics
        gamma_c = study.transition.gamma_c
        epsilons = [study.compute_epsilon(run.gamma) or 0 for run in study.runs]
        rows.append(
            {
                "Case": str(case),
                "Γc": study_tables.format_gamma_c(study.transition),
                "Half-width": f"{(gamma_c.high - gamma_c.low) / 2:.3f}" if gamma_c else None,
                "Runs": len(study.runs),
                f"In {EPSILON_RANGE_LABEL}": len(study.runs_in_range),
                "Above Γc": sum(epsilon < 0 for epsilon in epsilons),
                "Shown to be steady": sum(run.steady.verdict == "steady" for run in study.runs),
            }
        )
    return pd.DataFrame(rows)


def _tabulate_exponents(groups: CaseGroups) -> pd.DataFrame:
    """Return one calibration's exponents: of the clusters by order rule, then of crystallites."""
    tables = {
        case.rule_label: study_tables.tabulate_study_exponents(group.statistics)
        for case, group in groups.items()
    }
    first = next(iter(tables.values()))
    columns = {"Quantity": first["quantity"], "Paper": first["paper"]}
    for rule, table in tables.items():
        columns |= {
            f"Clusters, {rule}": table["these runs"],
            f"Shuffled, {rule}": table["shuffled"],
        }
    return pd.DataFrame(columns).assign(Crystallites=first.get("crystallites", "not measured"))


def _tabulate_runs(group: RunGroup) -> pd.DataFrame:
    return study_tables.build_group_run_table(Study([group], []), group).rows


def _tabulate_specific_heat(groups: CaseGroups) -> pd.DataFrame:
    return pd.DataFrame(
        {"Case": str(case), "Test": describe_divergence(group.statistics.divergence_score)}
        | {
            f"a of {label}": format_estimate(exponent)
            for label, exponent in get_fluctuation_exponents(group.statistics).items()
        }
        for case, group in groups.items()
    )
