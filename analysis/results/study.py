"""A study: analyzed runs in groups, with each group's transition and trends."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from quasi2d.analysis.results.grouping import (
    SIMULATION_KIND,
    format_group_name,
    partition_runs,
    split_duplicates,
)
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import StudyStatistics, study_statistics
from quasi2d.core.errors import InputError
from quasi2d.core.validators import require_positive


@dataclass(frozen=True, slots=True, eq=False)
class RunGroup:
    """Runs that differ only in Γ and in ignored parameters. Runs of equal Γ are replicas.

    Attributes
    ----------
    name
        The kind of data, and the parameters that distinguish the group from others of that kind.
    summaries
        The runs, sorted by Γ.
    statistics
        The transition, trends and exponents of the group.
    """

    name: str
    summaries: Sequence[Summary]
    statistics: StudyStatistics

    @property
    def has_transition(self) -> bool:
        """Whether Γc was given or could be estimated."""
        return self.statistics.transition.gamma_c is not None


@dataclass(frozen=True, slots=True, eq=False)
class Study:
    """Runs to compare across Γ, as returned by `compare_runs`.

    Attributes
    ----------
    groups
        The run groups: simulations first, then by decreasing run count.
    without_gamma
        The runs whose Γ is unknown, which are in no group.
    ramps
        The runs in which Γ changes. They are in no group, and not in `summaries`.
    duplicates
        Further analyses of the frames of a run in a group. They are not replicas, so are left out.
    """

    groups: Sequence[RunGroup]
    without_gamma: Sequence[Summary]
    ramps: Sequence[Summary] = ()
    duplicates: Sequence[Summary] = ()

    @property
    def summaries(self) -> list[Summary]:
        """All runs at constant Γ, in group order, followed by `without_gamma`."""
        return [*(run for group in self.groups for run in group.summaries), *self.without_gamma]

    @property
    def has_epsilon(self) -> bool:
        """Whether every group has a Γc, so that ε = (Γc − Γ)/Γc is defined for all of them."""
        return bool(self.groups) and all(group.has_transition for group in self.groups)


def compare_runs(summaries: Iterable[Summary], gamma_c: float | None = None) -> Study:
    """Partition runs into groups, and estimate each group's Γc and exponents.

    Runs are in one group if they have the same origin, physical parameters (except Γ) and
    analysis settings. Imported runs are grouped by their `experiment`, or else by particle count.

    Parameters
    ----------
    summaries
        One summary per run.
    gamma_c
        The transition's Γc for all groups. By default it is estimated for each group.

    Returns
    -------
    Study
        The groups, the runs without a Γ, and the ramps.

    Raises
    ------
    InputError
        If `summaries` is empty or mixes symmetries, or `gamma_c` is not positive.
    """
    runs = list(summaries)
    if not runs:
        raise InputError("There are no runs to compare; expected at least one analyzed run.")
    if gamma_c is not None:
        require_positive("gamma_c", gamma_c)
    _require_equal_symmetry(runs)
    ramps, runs = list(filter(is_ramp, runs)), [run for run in runs if not is_ramp(run)]
    runs_by_key = partition_runs(sorted((r for r in runs if r.gamma is not None), key=get_gamma))
    groups, duplicates = [], []
    for key, members in sorted(
        runs_by_key.items(), key=lambda item: (item[0]["kind"] != SIMULATION_KIND, -len(item[1]))
    ):
        distinct_runs, copies = split_duplicates(members)
        statistics = study_statistics(
            [run.statistics for run in distinct_runs],
            gamma_c,
            strides=[run.stride for run in distinct_runs],
        )
        name = format_group_name(key, runs_by_key, distinct_runs)
        groups.append(RunGroup(name, distinct_runs, statistics))
        duplicates += copies
    return Study(groups, [run for run in runs if run.gamma is None], ramps, duplicates)


def get_gamma(run: Summary) -> float:
    """Return the Γ of a run that is in a group."""
    assert run.gamma is not None
    return run.gamma


def is_drifting(run: Summary) -> bool:
    """Return whether `run` is not stationary. Snapshots have no time order, so they never drift."""
    return run.statistics.steady.verdict == "drifting" and not run.source.snapshots


def is_ramp(run: Summary) -> bool:
    """Return whether Γ changes during `run`. Format version 1 has only the recording protocol."""
    if run.crystal is None:
        return bool(run.source.parameters.get("ramp"))
    return run.statistics.ramp is not None


def _require_equal_symmetry(runs: Sequence[Summary]) -> None:
    names_by_symmetry = {run.symmetry: run.source.name for run in runs}
    if len(names_by_symmetry) > 1:
        examples = " and ".join(f"{name} with {k}" for k, name in names_by_symmetry.items())
        raise InputError(
            f"The runs were analyzed with different symmetries: {examples}. "
            "Analyze all of them with the same symmetry."
        )
