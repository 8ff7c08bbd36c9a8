"""The data that claims are judged on, and its reader."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from quasi2d.analysis.results.discovery import find_summaries
from quasi2d.analysis.results.study import RunGroup, Study, compare_runs
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import Estimate, StudyStatistics
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Origin
from quasi2d.report.findings import generate_study_warnings
from quasi2d.report.findings.phrases import EPSILON_RANGE_LABEL
from quasi2d.runtime.paths import PathLike
from quasi2d.validation.claims import cases
from quasi2d.validation.claims.cases import Case

PACKAGED_STUDY_DIRECTORY = Path(__file__).parents[1] / "study"
# The analysis settings that reproduce the paper's method.
PAPER_SETTINGS = frozendict(
    symmetry=4, null="entropic", resolution=1, threshold_factor=1, grain_angle=None, overlap=0.5
)
PAPER_SECONDS_PER_FRAME = 0.1


@dataclass(frozen=True, slots=True)
class Evidence:
    """The input of every verdict.

    Attributes
    ----------
    study
        The statistics of runs at several Γ, if there are any.
    measured
        The estimates from the validation suites, by name.
    simulated
        Whether quasi2d's simulator produced the runs.
    calibrated
        Whether the runs have every parameter of a preset that was fitted to the paper's Γc.
    description
        A summary of the runs in a few sentences.
    warnings
        The reasons why the runs may not be comparable with the paper's.
    case
        The calibration and order rule of `study`.
    studies
        The evidence of the study under each case. The first has the same `study` as this one.
    liquids
        The estimates from a simulated liquid under each case.
    """

    study: StudyStatistics | None
    measured: Mapping[str, Estimate] = field(default_factory=dict)
    simulated: bool = False
    calibrated: bool = False
    description: str = ""
    warnings: Sequence[str] = ()
    case: Case = field(default_factory=Case)
    studies: Sequence[Evidence] = ()
    liquids: Sequence[Evidence] = ()

    def add_measurements(
        self,
        measured: Mapping[str, Estimate],
        measured_by_case: Mapping[Case, Mapping[str, Estimate]],
    ) -> Evidence:
        """Return a copy with the suites' estimates. Each study gets the liquid of its own case."""
        by_rule = {case.order_rule: values for case, values in measured_by_case.items()}
        studies = [
            replace(
                study,
                measured=measured_by_case.get(study.case) or by_rule.get(study.case.order_rule, {}),
            )
            for study in self.studies
        ]
        liquids = [Evidence(None, values, case=case) for case, values in measured_by_case.items()]
        return replace(self, measured=measured, studies=studies, liquids=liquids)


def read_evidence(sweep: PathLike | None = None, gamma_c: float | None = None) -> Evidence:
    """Read the analyzed runs that the claims are judged on.

    The largest group of comparable runs is used, together with the groups that differ from it
    only in their calibrated preset or order rule.

    Parameters
    ----------
    sweep
        A directory that contains analyses or summary files. By default, the packaged study.
    gamma_c
        The critical acceleration Γc, in units of g. By default it is estimated from the runs.

    Returns
    -------
    Evidence
        The study, with an empty `measured`.

    Raises
    ------
    InputError
        If `sweep` contains no readable run that records its Γ, or `gamma_c` is not positive.
    """
    return build_evidence(read_study(sweep, gamma_c))


def build_evidence(study: Study) -> Evidence:
    """Return the evidence of the groups of `study` that `select_case_groups` selects."""
    groups = cases.select_case_groups(study)
    studies = [
        Evidence(
            group.statistics,
            simulated=group.summaries[0].source.origin is Origin.SIMULATED,
            calibrated=cases.is_calibrated(group.summaries[0]),
            case=case,
        )
        for case, group in groups.items()
    ]
    warnings = [
        *generate_study_warnings(replace(study, groups=list(groups.values()))),
        *(
            f"The runs of the {group.name} are excluded."
            for group in study.groups
            if group not in groups.values()
        ),
        *(*_generate_method_warnings(group.summaries[0]) for group in groups.values()),
    ]
    return replace(
        studies[0],
        description=_describe_groups(groups),
        warnings=list(dict.fromkeys(warnings)),
        studies=studies,
    )


def read_study(sweep: PathLike | None = None, gamma_c: float | None = None) -> Study:
    """Return the grouped runs of `sweep`, or by default of the packaged study."""
    paths = find_summaries([PACKAGED_STUDY_DIRECTORY if sweep is None else sweep])
    study = compare_runs([Summary.load(path) for path in paths], gamma_c)
    if not study.groups:
        raise InputError(
            f"No run in {sweep} records its Γ. Analyse each run again, and set `gamma`."
        )
    return study


def _describe_groups(groups: Mapping[Case, RunGroup]) -> str:
    """Return a description of each calibration's runs, and of the cases that are missing."""
    first_groups: dict[str, RunGroup] = {}
    for case, group in groups.items():
        first_groups.setdefault(case.calibration, group)
    sentences = [_describe_group(name, group) for name, group in first_groups.items()]
    rules = list(dict.fromkeys(case.order_rule for case in groups))
    if "voronoi" not in rules:
        sentences.append(f"The order uses the {' or '.join(rules)} rule, not the literal Eq. 1.")
    if cases.find_calibration(next(iter(groups.values())).summaries[0]):
        expected = (Case(name, rule) for name in cases.CALIBRATIONS for rule in cases.ORDER_RULES)
        if missing := [f"({case})" for case in expected if case not in groups]:
            sentences.append(f"No verdict on the study covers the cases {', '.join(missing)}.")
    if not any(run.crystallites for group in groups.values() for run in group.statistics.runs):
        sentences.append("The runs were analysed without crystallites, so Γc rests on ⟨|Q|⟩.")
    return " ".join(sentences)


def _describe_group(name: str, group: RunGroup) -> str:
    """Return a few sentences on the runs of `group` and on their Γc."""
    first_run, last_run, statistics = group.summaries[0], group.summaries[-1], group.statistics
    runs = f"one run at Γ = {first_run.gamma:g}"
    if first_run is not last_run:
        runs = f"{len(statistics.runs)} runs from Γ = {first_run.gamma:g} to {last_run.gamma:g}"
    frame_count = sum(run.frames for run in statistics.runs)
    subject = f"of the {name} preset" if cases.find_calibration(first_run) else f"({name})"
    text = (
        f"The study {subject} has {runs}, {frame_count:,} frames in all. "
        f"{statistics.transition.reason}"
    )
    if statistics.transition.gamma_c:
        run_count = len(statistics.runs_in_range)
        return f"{text} The paper's {EPSILON_RANGE_LABEL} contains {run_count} of the runs."
    return f"{text} Without Γc there is no ε: set it with --gamma-c."


def _generate_method_warnings(run: Summary) -> Iterator[str]:
    """Yield a warning for each setting of `run` that differs from the paper's method."""
    # Use the requested settings: the resolved threshold is a number that includes its factor.
    settings = replace(run.settings, symmetry=run.symmetry)
    names = [name for name, value in PAPER_SETTINGS.items() if getattr(settings, name) != value]
    if not isinstance(settings.threshold, str):
        names.append("threshold")
    for name in names:
        yield (
            f"The runs were analysed with {name} = {getattr(settings, name)}, so this is not the "
            "paper's method."
        )
    for parameter, name in run.plugins.items():
        yield f"The runs used {parameter} = {name}, which is not the paper's method."
    seconds = run.seconds_per_frame
    if seconds and not math.isclose(seconds, PAPER_SECONDS_PER_FRAME, rel_tol=0.05):
        yield (
            f"Frames are {seconds:.3g} s apart and the paper's {PAPER_SECONDS_PER_FRAME} s, so the "
            "lifespans are not comparable."
        )
