"""The simulations of a study as a grid: its axes, its phases and its slices."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from quasi2d.analysis.results.grouping import SIMULATION_KIND, VARIED_KEY, make_group_key
from quasi2d.analysis.results.study import RunGroup, Study
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics.study.onset import ONSET_CRYSTAL_FRACTION

type Phase = Literal["liquid", "square", "hexagonal"]
type Coordinates = frozendict[str, Any]

GAMMA = "gamma"
SIZE_AXES = frozenset({"side", "side_y"})
ANALYSIS_AXES = frozenset(field.name for field in fields(AnalysisSettings))


@dataclass(frozen=True, slots=True, eq=False)
class ParameterGrid:
    """The groups of simulations of a study, located by the parameters that distinguish them.

    Attributes
    ----------
    axes
        The names of those parameters, as options. One that follows from others is left out, as the
        particle count is if the side varies at constant density.
    groups
        Each group by its values of `axes`.
    """

    axes: tuple[str, ...]
    groups: Mapping[Coordinates, RunGroup]

    @property
    def box_axes(self) -> list[str]:
        """The axes that are parameters of the box, by decreasing number of values."""
        names = [name for name in self.axes if name not in ANALYSIS_AXES]
        return sorted(names, key=lambda name: (name in SIZE_AXES, -len(self.list_values(name))))

    def list_values(self, axis: str) -> list[Any]:
        """Return the distinct values of `axis` or of `GAMMA`, in ascending order."""
        if axis == GAMMA:
            values = {run.gamma for group in self.groups.values() for run in group.summaries}
        else:
            values = {coordinates[axis] for coordinates in self.groups}
        return sorted(values, key=_get_sort_key)

    def split(self, free_axes: Collection[str]) -> dict[Coordinates, ParameterGrid]:
        """Return the slices in which only `free_axes` vary, by the values of the other axes."""
        slices: dict[Coordinates, dict[Coordinates, RunGroup]] = {}
        for coordinates, group in self.groups.items():
            fixed = {name: coordinates[name] for name in self.axes if name not in free_axes}
            slices.setdefault(frozendict(fixed), {})[coordinates] = group
        axes = tuple(name for name in self.axes if name in free_axes)
        return {fixed: ParameterGrid(axes, groups) for fixed, groups in slices.items()}


def build_grid(study: Study) -> ParameterGrid:
    """Return the grid of the simulations in `study` whose crystallites were measured."""
    groups = [
        group
        for group in study.groups
        if make_group_key(group.summaries[0])["kind"] == SIMULATION_KIND
        and any(run.crystal for run in group.summaries)
    ]
    candidates = _list_candidate_axes(groups)
    axes: list[str] = []
    rows: list[tuple[object, ...]] = [()] * len(groups)
    for name, values in candidates.items():
        extended_rows = [(*row, value) for row, value in zip(rows, values, strict=True)]
        if len(set(extended_rows)) > len(set(rows)):
            axes.append(name)
            rows = extended_rows
    order = sorted(range(len(groups)), key=lambda index: list(map(_get_sort_key, rows[index])))
    return ParameterGrid(
        tuple(axes), {frozendict(zip(axes, rows[i], strict=True)): groups[i] for i in order}
    )


def classify_phase(square_fraction: float, hexagonal_fraction: float) -> Phase:
    """Return "liquid" below `ONSET_CRYSTAL_FRACTION`, and otherwise the more abundant crystal."""
    if square_fraction + hexagonal_fraction < ONSET_CRYSTAL_FRACTION:
        return "liquid"
    return "square" if square_fraction >= hexagonal_fraction else "hexagonal"


def has_equal_density(groups: Collection[RunGroup]) -> bool:
    """Return whether one density gives the particle count of every group, after rounding."""
    boxes = [group.summaries[0].source.parameters for group in groups]
    lower, upper = (
        [(box["particles"] + offset) / (box["lx"] * box["ly"]) for box in boxes]
        for offset in (-0.5, 0.5)
    )
    return bool(max(lower) <= min(upper))


def format_coordinates(coordinates: Mapping[str, object]) -> str:
    """Return the values as a phrase, such as "height 1.8, side 20"."""
    return ", ".join(
        f"{name.replace('_', ' ')} {format_coordinate(value)}"
        for name, value in coordinates.items()
    )


def format_coordinate(value: object) -> str:
    """Return a value of an axis as text."""
    if value is None or value == "":
        return "none"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _list_candidate_axes(groups: Sequence[RunGroup]) -> dict[str, list[Any]]:
    """Return each group's values by name: a sweep's varied options, then all other parameters."""
    runs = [group.summaries[0] for group in groups]
    varied = [run.source.parameters.get(VARIED_KEY, {}) for run in runs]
    keys = list(map(make_group_key, runs))
    candidates = {
        name: [values[name] for values in varied]
        for name in (varied[0] if varied else ())
        if all(name in values for values in varied)
    }
    # The sides precede the particle count, which follows from them by default.
    stored_names = {"side": "lx", "side_y": "ly"} | {name: name for key in keys for name in key}
    for name, stored_name in stored_names.items():
        candidates.setdefault(name, [key.get(stored_name) for key in keys])
    return candidates


def _get_sort_key(value: object) -> tuple[bool, float | str]:
    return (False, value) if isinstance(value, int | float) else (True, str(value))
