"""Checks of the maximum-entropy ensemble of Appendix A, and the entropy of a study."""

from dataclasses import astuple, replace

from quasi2d.analysis.statistics import Estimate, StudyStatistics
from quasi2d.report.document import ReportTable
from quasi2d.validation.claims import Evidence
from quasi2d.validation.entropy import divergence, ensembles, study_findings
from quasi2d.validation.entropy.algebra import check_algebra
from quasi2d.validation.result import ValidationResult

# About β⟨|Q|⟩² and β⟨|Q*|⟩² in the liquid.
MEAN_WEIGHTS = (0.09, 0.19)
QUICK_TRIAL_COUNT, FULL_TRIAL_COUNT = 10, 100


def sections(*, quick: bool, study: StudyStatistics | None = None) -> list[ValidationResult]:
    """Check the ensemble of Appendix A, and analyze the entropy of `study`.

    Parameters
    ----------
    quick
        Estimate the statistical power from 10 trials instead of 100.
    study
        The statistics of a set of runs, or None to check only the ensemble.

    Returns
    -------
    list of ValidationResult
        The result of `check_ensemble`, followed by that of `analyze_study_entropy` if `study` is
        given.
    """
    return [check_ensemble(), *([analyze_study_entropy(study, quick=quick)] if study else [])]


def run_suite(evidence: Evidence, *, quick: bool) -> list[ValidationResult]:
    """Check the ensemble, and analyze the entropy of the study under each case of `evidence`."""
    results = [check_ensemble()]
    for number, case in enumerate(evidence.studies, 1):
        assert case.study is not None
        result = analyze_study_entropy(case.study, quick=quick)
        suffix = f"_{number}" if number > 1 else ""
        tables = {name + suffix: table for name, table in result.tables.items()}
        results.append(replace(result, title=f"{result.title} ({case.case})", tables=tables))
    return results


def check_ensemble() -> ValidationResult:
    """Check Eqs. 9 to 16 by algebra, enumeration, numerical maximization and sampling.

    With M pairs of mean weight x, the ensemble has e^−Λ = x/(1 + x) and the entropy
    S = ΛL + ln Z = M[(1 + x) ln(1 + x) − x ln x] + (neighbor pairs)·ln 2.

    Returns
    -------
    ValidationResult
        The checks. `measured` has `link_probability_ratio` (sampled over printed) and
        `printed_entropy_ratio` (printed over enumerated).
    """
    states, x = ensembles.enumerate_multiplexes(), MEAN_WEIGHTS[-1]
    mean_weight, link_probability = ensembles.sample_ensemble(x)
    printed_probability = ensembles.compute_link_probability(x)
    checks = [
        *check_algebra(),
        *(*ensembles.check_enumeration(states, x) for x in MEAN_WEIGHTS),
        *ensembles.check_maximization(states, x),
        ensembles.check_sampled_value(f"Sampled mean weight at x = {x}", mean_weight, x),
        ensembles.check_sampled_value(
            f"Sampled link probability at x = {x}", link_probability, printed_probability
        ),
        *divergence.check_planted_singularities(),
    ]
    entropy = ensembles.compute_enumerated_entropy(states, x)
    printed = ensembles.compute_printed_entropy(x)
    finding = (
        f"Summed over all {len(states.weights):,} multiplexes of three nodes at x = {x}, Eq. 5 "
        f"gives an entropy of {entropy:.4f}. The paper's −ΛL + ln Z gives {printed:.4f}."
    )
    measured = {
        "link_probability_ratio": Estimate(
            *(number / printed_probability for number in astuple(link_probability))
        ),
        "printed_entropy_ratio": Estimate.from_error(printed / entropy, 0),
    }
    return ValidationResult("The ensemble of Appendix A", [finding], checks, measured=measured)


def analyze_study_entropy(study: StudyStatistics, *, quick: bool = False) -> ValidationResult:
    """Tabulate S(ε) and dS/dε, and estimate the power to detect a divergence of dS/dε.

    Parameters
    ----------
    study
        The statistics of a set of runs.
    quick
        Estimate the power from 10 trials instead of 100.

    Returns
    -------
    ValidationResult
        Findings and tables. The tables need Γc, and `entropy_power` also needs 6 values of Γ with
        0.02 < ε < 0.2.
    """
    findings = list(study_findings.format_entropy_findings(study))
    gamma_c = study.transition.gamma_c
    tables = study_findings.tabulate_entropy(study, gamma_c.value) if gamma_c else {}
    if design := divergence.StudyDesign.from_study(study):
        trial_count = QUICK_TRIAL_COUNT if quick else FULL_TRIAL_COUNT
        power = divergence.estimate_detection_power(design, trial_count)
        tables["entropy_power"] = ReportTable(
            f"Planted curves, each tested {trial_count} times with the study's spacing, "
            "range of x, noise and uncertainty in Γc.",
            power,
        )
        findings.append(divergence.format_power_finding(power))
    return ValidationResult("The study's entropy", findings, tables=tables)
