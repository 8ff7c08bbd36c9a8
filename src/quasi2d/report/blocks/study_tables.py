"""The tables of a study."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial

import pandas as pd

from quasi2d.analysis.results.study import RunGroup, Study, get_gamma, is_drifting
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import (
    NOT_ENOUGH_DATA,
    PAPER,
    QUANTITIES,
    StudyStatistics,
    Transition,
    format_estimate,
)
from quasi2d.analysis.statistics.paper import EXPERIMENT_ORDER_EXPONENT, EXPONENT_SIGN_NOTE
from quasi2d.report.blocks.tables import build_settings_table
from quasi2d.report.document import ReportTable
from quasi2d.report.findings.phrases import EPSILON_RANGE_LABEL, EstimateLookup
from quasi2d.report.findings.study import get_epsilon_exponent

RUN_TABLE_QUANTITIES = ("crystal_fraction", "mean_order", "alpha", "finite_alpha", "eta")


def build_group_exponent_table(study: Study, group: RunGroup) -> ReportTable:
    """Return Γc and the exponents of `group`, with the shuffled controls and the paper's values."""
    return ReportTable(
        f"The {group.name}, over {EPSILON_RANGE_LABEL}. Intervals include the uncertainty of Γc. "
        f"{EXPONENT_SIGN_NOTE}",
        tabulate_study_exponents(group.statistics),
        name=f"exponents{_format_group_suffix(study, group)}",
    )


def tabulate_study_exponents(statistics: StudyStatistics) -> pd.DataFrame:
    """Return one row of text per exponent: of the clusters, their control and the crystallites."""
    has_crystallites = any(run.crystallites for run in statistics.runs)
    get_exponent = partial(get_epsilon_exponent, statistics)

    def build_row(
        label: str, name: str, get_estimate: EstimateLookup, paper_key: str
    ) -> tuple[str | None, ...]:
        keys = (name, QUANTITIES[name].control, f"crystallite_{name}")
        texts = (
            format_estimate(get_estimate(key)) if key and key in QUANTITIES else None
            for key in keys
        )
        return label, *texts, str(PAPER[paper_key])

    heat, order = PAPER["specific_heat_exponent"], EXPERIMENT_ORDER_EXPONENT
    rows = [
        ("Γc", format_gamma_c(statistics.transition), None, None, str(PAPER["gamma_c"])),
        *(
            build_row(quantity.definition, name, statistics.typical.get, quantity.paper_key)
            for name, quantity in QUANTITIES.items()
            if quantity.paper_key
        ),
        *(
            build_row(PAPER[f"{name}_exponent"].label, name, get_exponent, f"{name}_exponent")
            for name in ("cutoff", "mean_square")
        ),
        (heat.label, format_estimate(statistics.specific_heat_exponent), None, None, str(heat)),
        (
            order.label,
            format_estimate(statistics.order_exponents.get("mean_order")),
            None,
            format_estimate(statistics.order_exponents.get("crystal_fraction")),
            str(order),
        ),
    ]
    columns = ["quantity", "these runs", "shuffled", "crystallites", "paper"]
    table = pd.DataFrame(rows, columns=columns)
    return table if has_crystallites else table.drop(columns="crystallites")


def format_gamma_c(transition: Transition) -> str:
    """Return Γc with its interval, as a bracket or as given, or "not found"."""
    if transition.bracket:
        return "between {:.2f} and {:.2f}".format(*transition.bracket)
    if transition.gamma_c and transition.given:
        return f"{transition.gamma_c.value:g} (given)"
    return str(transition.gamma_c or "not found")


def build_group_run_table(study: Study, group: RunGroup) -> ReportTable:
    """Return the main results of each run in `group`. The CSV has every quantity, as numbers."""
    quantities = [
        QUANTITIES[name] for name in RUN_TABLE_QUANTITIES if name in group.statistics.points
    ]
    rows = []
    for run in group.summaries:
        statistics, fit = run.statistics, run.statistics.sizes.accepted_fit
        epsilon = group.statistics.compute_epsilon(run.gamma)
        rows.append(
            {
                "Γ": get_gamma(run),
                "ε": None if epsilon is None else round(epsilon, 3),
                "frames": statistics.frames,
                "state": "snapshots" if run.source.snapshots else statistics.steady.verdict,
                **{quantity.label: quantity.get_estimate(statistics) for quantity in quantities},
                QUANTITIES["cutoff"].label: fit.describe_cutoff() if fit else None,
            }
        )
    sources = pd.Series([run.source.name for run in group.summaries], name="source")
    return ReportTable(
        f"Each run of the {group.name}. Runs that drift are highlighted, and a dash means "
        f"{NOT_ENOUGH_DATA} or a rejected fit. The CSV has every quantity.",
        pd.DataFrame(rows),
        name=f"runs{_format_group_suffix(study, group)}",
        is_highlighted=[is_drifting(run) for run in group.summaries],
        csv_rows=pd.concat([sources, group.statistics.to_table()], axis=1),
    )


def build_study_provenance_tables(study: Study) -> list[ReportTable]:
    """Return the settings that the runs of each group have in common, and each run's source."""
    tables = [
        *build_common_settings_tables(group.summaries, f"all runs of the {group.name}")
        for group in study.groups
    ]
    sources = pd.DataFrame(
        [
            (run.gamma, run.source.name, str(run.source.parameters.get("seed", "")), run.command)
            for run in study.summaries
        ],
        columns=["Γ", "source", "seed", "command"],
    )
    return [*tables, ReportTable("The source of each run.", sources.loc[:, (sources != "").any()])]


def build_common_settings_tables(runs: Sequence[Summary], description: str) -> list[ReportTable]:
    """Return the analysis settings and the parameters that are equal in all `runs`."""
    return [
        build_settings_table(f"The {subject} common to {description}.", common_settings)
        for subject, run_settings in (
            ("analysis settings", [asdict(run.resolved) for run in runs]),
            ("parameters", [run.source.parameters for run in runs]),
        )
        if (common_settings := _find_common_items(run_settings))
    ]


def _find_common_items(mappings: Sequence[Mapping[str, object]]) -> dict[str, object]:
    """Return the items of the first mapping that have the same value in all `mappings`."""
    return {
        name: value
        for name, value in mappings[0].items()
        if all(mapping.get(name) == value for mapping in mappings)
    }


def _format_group_suffix(study: Study, group: RunGroup) -> str:
    """Return the file name suffix of `group`, which is empty if it is the only group."""
    return f"-{study.groups.index(group) + 1}" if len(study.groups) > 1 else ""
