"""The cases under which each claim is judged: a calibration of the simulator and an order rule."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from quasi2d.analysis.results.grouping import IGNORED_SOURCE_PARAMETERS
from quasi2d.analysis.results.study import RunGroup, Study
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.settings import NeighborRule
from quasi2d.core.frames import Origin
from quasi2d.simulate.model.settings import Apparatus, resolve_parameters

type Calibration = Literal["experiment", "transition"]

# The presets that were fitted to the paper's Γc, and the rules, each closest to the paper first.
CALIBRATIONS: tuple[Calibration, ...] = ("experiment", "transition")
ORDER_RULES: tuple[NeighborRule, ...] = ("voronoi", "weighted")
ORDER_RULE_LABELS = frozendict(voronoi="Eq. 1")
SIZE_PARAMETERS = frozenset({"particles", "lx", "ly"})
NON_PRESET_PARAMETERS = IGNORED_SOURCE_PARAMETERS | {"frames_per_cycle", "experiment"}
DENSITY_TOLERANCE = 0.01


@dataclass(frozen=True, slots=True)
class Case:
    """A model and an analysis under which the claims are judged.

    Attributes
    ----------
    calibration
        The name of a preset, or of the data if they are from no preset.
    order_rule
        The value of `AnalysisSettings.neighbors`. "voronoi" is the paper's Eq. 1.
    """

    calibration: str = ""
    order_rule: str = ""

    @property
    def rule_label(self) -> str:
        """The order rule as tables name it."""
        return ORDER_RULE_LABELS.get(self.order_rule, self.order_rule)

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.calibration, self.rule_label)))


def find_calibration(run: Summary) -> Calibration | None:
    """Return the calibrated preset whose parameters `run` has, in a box of any size."""
    if run.source.origin is not Origin.SIMULATED or run.source.has_camera_model:
        return None
    parameters = run.source.parameters
    for name in CALIBRATIONS:
        if _find_differences(parameters, name) <= SIZE_PARAMETERS and math.isclose(
            _compute_density(parameters),
            _compute_density(_get_preset_parameters(name)),
            rel_tol=DENSITY_TOLERANCE,
        ):
            return name
    return None


def is_calibrated(run: Summary) -> bool:
    """Return whether every parameter of `run`, including its size, is a calibrated preset's."""
    name = find_calibration(run)
    return name is not None and not _find_differences(run.source.parameters, name)


def select_case_groups(study: Study) -> dict[Case, RunGroup]:
    """Return the largest group, and those that differ from it only in calibration or order rule."""
    groups = sorted(study.groups, key=lambda group: -len(group.summaries))
    reference = groups[0].summaries[0]
    reference_calibration = find_calibration(reference)
    selected: dict[Case, RunGroup] = {}
    for group in groups:
        run = group.summaries[0]
        calibration = find_calibration(run)
        if calibration and reference_calibration:
            is_comparable = True
        else:
            is_comparable = _get_physical_identity(run) == _get_physical_identity(reference)
        settings = replace(run.settings, neighbors=reference.settings.neighbors)
        if is_comparable and replace(settings, seed=reference.settings.seed) == reference.settings:
            name = calibration or group.name.partition(",")[0]
            selected.setdefault(Case(name, run.resolved.neighbors), group)
    return dict(sorted(selected.items(), key=lambda item: _get_case_rank(item[0])))


def _get_case_rank(case: Case) -> tuple[int, ...]:
    return tuple(
        (*names, name).index(name)
        for names, name in ((CALIBRATIONS, case.calibration), (ORDER_RULES, case.order_rule))
    )


def _get_physical_identity(run: Summary) -> object:
    source = run.source
    return source.origin, source.has_camera_model, _select_physical(source.parameters)


def _select_physical(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return `parameters` without Γ, the seed and the protocol, with sequences as in JSON."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in parameters.items()
        if name not in NON_PRESET_PARAMETERS
    }


def _get_preset_parameters(name: Calibration) -> dict[str, Any]:
    return _select_physical(asdict(resolve_parameters(Apparatus(preset=name))))


def _find_differences(parameters: Mapping[str, Any], preset: Calibration) -> set[str]:
    """Return the names of the `parameters` whose values are not those of `preset`."""
    # A parameter that an earlier release did not store had the value of its default preset.
    actual = _get_preset_parameters("transition") | _select_physical(parameters)
    expected = _get_preset_parameters(preset)
    return {name for name, value in actual.items() if value != expected.get(name)}


def _compute_density(parameters: Mapping[str, Any]) -> float:
    return float(parameters["particles"] / (parameters["lx"] * parameters["ly"]))
