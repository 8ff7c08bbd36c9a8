"""The findings and warnings of a study: several runs across Γ."""

import itertools
import math
from collections.abc import Iterator, Sequence

from quasi2d.analysis.results.study import RunGroup, Study, get_gamma, is_drifting
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import (
    NOT_ENOUGH_DATA,
    PAPER,
    QUANTITIES,
    Estimate,
    StudyStatistics,
    format_estimate,
)
from quasi2d.analysis.statistics.paper import EXPERIMENT_ORDER_EXPONENT, EXPONENT_SIGN_NOTE
from quasi2d.analysis.statistics.quantities import Quantity
from quasi2d.analysis.statistics.study.aggregate import ORDER_PARAMETERS
from quasi2d.core.frames import Origin
from quasi2d.report.findings import phrases
from quasi2d.report.findings.phrases import EPSILON_RANGE_LABEL

MAX_LISTED_DRIFTING_RUNS = 5


def generate_study_findings(study: Study) -> Iterator[str]:
    """Yield the main results of a study, with their shuffled controls and the paper's values.

    Parameters
    ----------
    study
        The runs, from `compare_runs`.

    Yields
    ------
    str
        One finding, prefixed with the name of its group if `study` has several groups.
    """
    if study.without_gamma and not study.groups:
        yield "No run has a Γ, so the figures overlay the runs and fit no trend."
    for group in study.groups:
        prefix = f"{group.name[0].upper()}{group.name[1:]}: " if len(study.groups) > 1 else ""
        yield from (prefix + finding for finding in _describe_group(group))


def generate_study_warnings(study: Study) -> Iterator[str]:
    """Yield the caveats of a study.

    Parameters
    ----------
    study
        The runs, from `compare_runs`.

    Yields
    ------
    str
        Warnings on steady state, missing Γ and unequal frame rates, then each run's `notes`.
    """
    drifting_runs = list(filter(is_drifting, study.summaries))
    for run in drifting_runs[:MAX_LISTED_DRIFTING_RUNS]:
        yield (
            f"{_format_run_name(run)} is not steady. {run.statistics.steady.reason} "
            "It enters Γc, but no trend."
        )
    if (omitted_count := len(drifting_runs) - MAX_LISTED_DRIFTING_RUNS) > 0:
        yield f"Not steady either: {omitted_count} more of the runs, which the tables mark."
    if any(run.source.name.startswith("runs/") for run in drifting_runs):
        yield "To continue the runs of a sweep until they are steady, repeat it with --max-warmup."
    short_runs = [run for run in study.summaries if run.statistics.steady.verdict == "too short"]
    if short_runs:
        gammas = [f"{gamma:g}" for gamma in sorted({run.gamma for run in short_runs if run.gamma})]
        gamma_list = f" (Γ = {', '.join(gammas)})" if gammas else ""
        yield (
            f"Too short to test for a steady state: {len(short_runs)} of the runs{gamma_list}. "
            "Their intervals may be too narrow."
        )
    for run in study.ramps:
        yield f"{run.source.name} is a ramp of Γ, so it is excluded from the trends."
    if study.duplicates:
        yield (
            f"{_format_run_names(study.duplicates)}: the frames are those of another run, so they "
            "are counted once."
        )
    for run in study.without_gamma:
        yield (
            f"{_format_run_name(run)} has no Γ, so it is excluded from the trends. Analyse it "
            "again with --gamma."
        )
    for group in study.groups:
        if group.statistics.has_mixed_frame_rates:
            yield f"The runs of the {group.name} differ in frame rate, so lifespans get no trend."
        yield from _generate_replica_warnings(group)
    runs_by_note: dict[str, list[Summary]] = {}
    for run in study.summaries:
        for note in run.notes:
            runs_by_note.setdefault(note, []).append(run)
    for note, runs in runs_by_note.items():
        yield f"{_format_run_names(runs)}: {note}"


def get_epsilon_exponent(statistics: StudyStatistics, quantity: str) -> Estimate | None:
    """Return the exponent of `quantity` as a power of ε, or None if it was not fitted."""
    power_law = statistics.power_laws.get(quantity)
    return power_law.exponent if power_law else None


def _generate_replica_warnings(group: RunGroup) -> Iterator[str]:
    """Yield a warning for each Γ whose replicas disagree on an order parameter."""
    for gamma, grouped_runs in itertools.groupby(group.summaries, get_gamma):
        runs = list(grouped_runs)
        descriptions = (_describe_disagreement(runs, QUANTITIES[name]) for name in ORDER_PARAMETERS)
        if description := next(filter(None, descriptions), None):
            remedy = " If they are different experiments, analyze each with its own --experiment."
            yield (
                f"The replicas at Γ = {gamma:g} {description}. Their scatter widens the pooled "
                f"interval.{'' if runs[0].source.is_generated else remedy}"
            )


def _describe_disagreement(runs: Sequence[Summary], quantity: Quantity) -> str | None:
    """Return each run's value of `quantity` if two differ beyond their errors, otherwise None."""
    estimates = [
        (run.source.name, estimate)
        for run in runs
        if (estimate := quantity.get_estimate(run.statistics))
    ]
    if not any(
        abs(left.value - right.value) > math.hypot(left.high - left.low, right.high - right.low)
        for (_, left), (_, right) in itertools.combinations(estimates, 2)
    ):
        return None
    values = "; ".join(f"{name} has {estimate}" for name, estimate in estimates)
    return f"disagree on {quantity.label} beyond their errors: {values}"


def _describe_group(group: RunGroup) -> Iterator[str]:
    """Yield the findings on the transition and the exponents of `group`."""
    statistics, transition = group.statistics, group.statistics.transition
    if not group.has_transition:
        yield f"{transition.reason} Without Γc there is no ε; set it with --gamma-c."
        return
    finding = f"{transition.reason} The paper has {PAPER['gamma_c']}."
    if group.summaries[0].source.origin is Origin.SIMULATED and not transition.given:
        finding += (
            " A simulated Γc depends on the box height and the contact coefficients, which the "
            "presets calibrate to the paper's Γc."
        )
    yield finding
    if exponents := statistics.order_exponents:
        values = " and ".join(
            f"{exponents[name]} for {QUANTITIES[name].label}" for name in exponents
        )
        yield (
            f"Above Γc, the excess over the liquid grows as (Γ − Γc)^β with β = {values} "
            f"(experiment: {EXPERIMENT_ORDER_EXPONENT})."
        )

    gamma_count = len({run.gamma for run in statistics.runs_in_range})
    if statistics.typical:
        yield from _describe_exponents(statistics, gamma_count)
    else:
        yield (
            f"The paper's exponents are for {EPSILON_RANGE_LABEL}, which contains {gamma_count} "
            f"of these values of Γ: {NOT_ENOUGH_DATA}."
        )


def _describe_exponents(statistics: StudyStatistics, gamma_count: int) -> Iterator[str]:
    """Yield the findings on the exponents, which `gamma_count` values of Γ determine."""
    get_estimate = statistics.typical.get
    finding = (
        f"Sizes over {EPSILON_RANGE_LABEL} ({gamma_count} values of Γ), "
        f"{phrases.format_size_exponent(get_estimate)}."
    )
    if control := get_estimate("shuffled_alpha"):
        finding += f" With the order shuffled, α = {control}."
    yield finding

    cutoff, mean_square = (
        phrases.format_paper_comparison(
            symbol, get_epsilon_exponent(statistics, quantity), f"{quantity}_exponent"
        )
        for symbol, quantity in (("ζ*", "cutoff"), ("ζ", "mean_square"))
    )
    yield (
        f"Cutoff, n* ∝ ε^ζ*: {cutoff}. Second moment, ⟨n²⟩ ∝ ε^ζ: {mean_square}. "
        f"{EXPONENT_SIGN_NOTE}"
    )

    finding = f"Lifespans, {phrases.format_lifespan_exponent(get_estimate)}"
    if linked_fraction := get_estimate("linked_share"):
        finding += f"; {phrases.format_linked_fraction(linked_fraction)}"
        if control := get_estimate("shuffled_linked_share"):
            finding += f", against {control.value:.1%} with the frames shuffled"
    yield f"{finding}."
    yield f"Contacts per cluster, {phrases.format_degree_exponent(get_estimate)}."
    if any(run.crystallites for run in statistics.runs):
        alpha, eta = (
            format_estimate(get_estimate(f"crystallite_{name}")) for name in ("alpha", "eta")
        )
        yield f"The same exponents for crystallites, α: {alpha}; η: {eta}."


def _format_run_name(run: Summary) -> str:
    name = run.source.name
    return name if run.gamma is None else f"The run at Γ = {run.gamma:g} ({name})"


def _format_run_names(runs: Sequence[Summary]) -> str:
    """Return the name of the first run, and the count of the others."""
    return _format_run_name(runs[0]) + (f" and {len(runs) - 1} more" if len(runs) > 1 else "")
