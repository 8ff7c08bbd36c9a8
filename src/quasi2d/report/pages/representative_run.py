"""Selection of the run whose particles the maps of a study report show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from quasi2d.analysis import Analysis
from quasi2d.analysis.results.directory import SAMPLES_FILE, SUMMARY_FILE
from quasi2d.analysis.results.study import RunGroup, Study, get_gamma
from quasi2d.analysis.results.summary import Summary
from quasi2d.figures.frame.scene import Scene
from quasi2d.report.blocks import (
    frame_figures,
)

# The paper's maps are at Γ = 4.95, with Γc = 5.09.
PAPER_MAP_EPSILON = 0.0275


@dataclass(frozen=True, slots=True, eq=False)
class RepresentativeRun:
    """The run whose particles the maps show.

    Attributes
    ----------
    analysis, scene
        The run and its representative frame.
    comparison_scenes
        `scene` and those of the runs at the lowest and highest Γ, in order of Γ.
    """

    analysis: Analysis
    scene: Scene
    comparison_scenes: Sequence[Scene]


def load_representative_run(
    study: Study, summaries: Mapping[Path, Summary]
) -> RepresentativeRun | None:
    """Load a run of the first group that has positions, or else the first such run without Γ."""
    directories = {
        id(summary): path.parent
        for path, summary in summaries.items()
        if path.name == SUMMARY_FILE and (path.parent / SAMPLES_FILE).is_file()
    }
    selections = [
        _select_runs(group, candidates)
        for group in study.groups
        if (candidates := [run for run in group.summaries if id(run) in directories])
    ]
    selections += [(run, [run]) for run in study.without_gamma if id(run) in directories]
    if not selections:
        return None
    representative, comparison_runs = selections[0]
    analysis = Analysis.load(directories[id(representative)])
    scene = frame_figures.select_representative_scene(analysis)
    comparison_scenes = [
        scene
        if run is representative
        else frame_figures.select_representative_scene(Analysis.load(directories[id(run)]))
        for run in comparison_runs
    ]
    return RepresentativeRun(analysis, scene, comparison_scenes)


def _select_runs(group: RunGroup, candidates: list[Summary]) -> tuple[Summary, list[Summary]]:
    """Return the run nearest `PAPER_MAP_EPSILON`, and a list of it and the runs at extreme Γ."""
    representative = candidates[len(candidates) // 2]
    if gamma_c := group.statistics.transition.gamma_c:
        target_gamma = gamma_c.value * (1 - PAPER_MAP_EPSILON)
        representative = min(candidates, key=lambda run: abs(get_gamma(run) - target_gamma))
    by_gamma = {get_gamma(run): run for run in (candidates[0], candidates[-1], representative)}
    return representative, [by_gamma[gamma] for gamma in sorted(by_gamma)]
