"""The runs of a sweep. Imports no numerical library eagerly, so that `--help` stays fast."""

import math
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

lazy import numpy as np

from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.core.errors import InputError
from quasi2d.core.validators import convert_numpy_fields, raise_invalid_value, require_integer
from quasi2d.simulate.model.parameters import ReducedParameters, require_gamma
from quasi2d.simulate.model.settings import (
    DEFAULT_SCHEDULE,
    Apparatus,
    Schedule,
    VibratedBox,
    resolve_parameters,
)
from quasi2d.sweep.variations import (
    ANALYSIS_PARAMETERS,
    BOX_PARAMETERS,
    MAX_RUN_COUNT,
    GridPoint,
    Variations,
    format_name_parts,
    format_value,
    list_grid_points,
    normalize_variations,
)

GAMMA_DECIMALS = 6
MAX_NAME_LENGTH = 200
MAX_WARMUP = 10**8
ANALYSIS_DIRECTORY = "analysis"
WARMUP_STEPS_PER_RECORDING = 4
"""The stationarity test compares the first quarter of a recording with its second half."""


@dataclass(frozen=True, slots=True)
class SweepRun:
    """One simulation of a sweep.

    Attributes
    ----------
    name
        The name of its directory, such as `height-1.8_gamma-3-0`.
    point
        The values of the varied box parameters.
    replica
        The index among the runs with the same `point` and Γ.
    box
        The box, with Γ and the seed.
    schedule
        The schedule before any extension of the warm-up.
    """

    name: str
    point: GridPoint
    replica: int
    box: VibratedBox
    schedule: Schedule

    def count_skipped_frames(self, extension_count: int) -> int:
        """Return how many recorded frames become warm-up after `extension_count` extensions."""
        _, frames_per_cycle = self.schedule.intervals  # Only complete cycles are skipped.
        step = math.ceil(self.schedule.frames / WARMUP_STEPS_PER_RECORDING / frames_per_cycle)
        return extension_count * step * frames_per_cycle

    def extend_schedule(self, extension_count: int) -> Schedule:
        """Return the schedule that records the skipped frames and then the frames to analyze."""
        frame_count = self.count_skipped_frames(extension_count) + self.schedule.frames
        return replace(self.schedule, frames=frame_count)

    def compute_warmup(self, extension_count: int) -> int:
        """Return the warm-up in cycles after `extension_count` extensions."""
        added_cycles = self.extend_schedule(extension_count).cycles - self.schedule.cycles
        return self.schedule.warmup + added_cycles

    def count_extensions(self, warmup: int | None) -> int:
        """Return the number of extensions that fit in `warmup` cycles; 0 for None."""
        step = self.compute_warmup(1) - self.schedule.warmup
        return 0 if warmup is None else (warmup - self.schedule.warmup) // step


@dataclass(frozen=True, slots=True, kw_only=True)
class SweepPlan:
    """The runs of a sweep.

    Parameters
    ----------
    gammas
        The accelerations Γ. They are rounded to 6 decimals, and duplicates are dropped.
    vary
        Values by the name of a field of `Apparatus` or `AnalysisSettings`, which they override.
        Each combination of box values is simulated at every Γ, and each run is analyzed with every
        combination of analysis values.
    replicas
        The number of independent runs of each box at each Γ.
    apparatus
        The box parameters that are not varied.
    schedule
        The length and the frame interval of every run.
    max_warmup
        While a run drifts, extend its warm-up by a quarter of the recording, up to this many
        cycles in all. By default the warm-up is fixed.
    settings
        The analysis settings that are not varied. Their seed also determines the seed of every run.
    keep_trajectories
        Record each run as a GSD file. Otherwise frames are analyzed as they are simulated.
    command
        The command line to record in each new summary.

    Raises
    ------
    InputError
        If a value is out of range, two combinations give the same box, or the plan has no runs or
        more than 10,000, where a run counts once per analysis.
    """

    gammas: Sequence[float]
    vary: Variations = field(default_factory=frozendict)
    replicas: int = 1
    apparatus: Apparatus = field(default_factory=Apparatus)
    schedule: Schedule = DEFAULT_SCHEDULE
    max_warmup: int | None = None
    settings: AnalysisSettings = field(default_factory=AnalysisSettings)
    keep_trajectories: bool = True
    command: str = ""

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        object.__setattr__(self, "vary", normalize_variations(self.vary))
        if isinstance(self.gammas, str) or not isinstance(self.gammas, Sized):
            raise_invalid_value("gammas", self.gammas, "a list of numbers")
        require_integer("replicas", self.replicas, 1, MAX_RUN_COUNT)
        self._validate_run_count()
        for gamma in self.gammas:
            require_gamma(gamma)
        self._validate_boxes()
        self._validate_analyses()

    def list_box_points(self) -> list[GridPoint]:
        """Return the combinations of varied box values; one empty point if there are none."""
        return list_grid_points(self.vary, BOX_PARAMETERS)

    def create_box(
        self, gamma: float, seed: int = 0, point: Mapping[str, Any] = frozendict()
    ) -> VibratedBox:
        """Return `apparatus` with the values of `point`, the acceleration `gamma` and `seed`."""
        options = {item.name: getattr(self.apparatus, item.name) for item in fields(Apparatus)}
        with name_point_in_errors(point):
            return VibratedBox(**options | dict(point), gamma=gamma, seed=seed)

    def create_run(self, point: GridPoint, gamma: float, replica: int) -> SweepRun:
        """Return a run, whose name and seed depend only on the arguments and `settings.seed`."""
        parts = format_name_parts(point)
        entropy = [self.settings.seed, round(gamma * 10**GAMMA_DECIMALS), replica]
        seed = np.random.SeedSequence([*entropy, *"_".join(parts).encode()]).generate_state(1)[0]
        name = "_".join([*parts, f"gamma-{gamma:.10g}-{replica}"])
        box = self.create_box(gamma, int(seed), point)
        return SweepRun(name, point, replica, box, self.schedule.resolve(box))

    def list_runs(self) -> list[SweepRun]:
        """Return the runs in order of Γ."""
        gammas = sorted({round(float(gamma), GAMMA_DECIMALS) for gamma in self.gammas})
        points = self.list_box_points()
        return [
            self.create_run(point, gamma, replica)
            for gamma in gammas
            for point in points
            for replica in range(self.replicas)
        ]

    def list_analyses(self) -> dict[str, AnalysisSettings]:
        """Return each analysis by its directory name, which has the values unlike `settings`."""
        analyses, defaults = {}, asdict(self.settings)
        for point in list_grid_points(self.vary, ANALYSIS_PARAMETERS):
            changes = {name: value for name, value in point.items() if value != defaults[name]}
            with name_point_in_errors(point):
                settings = replace(self.settings, **changes)
            analyses["_".join([ANALYSIS_DIRECTORY, *format_name_parts(changes)])] = settings
        return analyses

    def _validate_run_count(self) -> None:
        factors = {"Γ": len(self.gammas), **{name: len(self.vary[name]) for name in self.vary}}
        run_count = math.prod(factors.values()) * self.replicas
        if not 1 <= run_count <= MAX_RUN_COUNT:
            counts = " × ".join(f"{count} values of {name}" for name, count in factors.items())
            raise InputError(
                f"A sweep must have 1 to {MAX_RUN_COUNT} runs, got {run_count}: {counts} "
                f"with `replicas` of {self.replicas}."
            )

    def _validate_boxes(self) -> None:
        points: dict[ReducedParameters, GridPoint] = {}
        for point in self.list_box_points():
            run = self.create_run(point, 0.0, 0)
            if len(run.name) > MAX_NAME_LENGTH:
                raise InputError(
                    f"vary gives a directory name of {len(run.name)} characters; expected at most "
                    f"{MAX_NAME_LENGTH}. Vary fewer parameters, or mixtures of fewer species.",
                    "vary",
                )
            if self.max_warmup is not None:
                require_integer("max_warmup", self.max_warmup, run.compute_warmup(1), MAX_WARMUP)
            first = points.setdefault(replace(resolve_parameters(run.box), seed=0), point)
            if first != point:
                raise InputError(
                    f"vary gives the same box for {describe_point(first)} and for "
                    f"{describe_point(point)}. Remove one, or the option that overrides them.",
                    "vary",
                )

    def _validate_analyses(self) -> None:
        analyses = self.list_analyses().values()
        if self.keep_trajectories:
            return
        for subject, is_used in {
            'A `threshold` of "run"': any(settings.threshold == "run" for settings in analyses),
            "Varying an analysis setting": len(analyses) > 1,
            "`max_warmup`": self.max_warmup is not None,
        }.items():
            if is_used:
                raise InputError(
                    f"{subject} reads each run more than once, so it cannot be combined with "
                    "`keep_trajectories=False`."
                )


def describe_point(point: Mapping[str, object]) -> str:
    """Return the values of `point` as a phrase, such as "height=1.8, side=20"."""
    return ", ".join(f"{name}={format_value(value)}" for name, value in point.items())


@contextmanager
def name_point_in_errors(point: Mapping[str, object]) -> Iterator[None]:
    """Prefix the message of an `InputError` with the values of `point`, if it has any."""
    try:
        yield
    except InputError as error:
        if not point:
            raise
        raise InputError(f"vary with {describe_point(point)}: {error}", "vary") from None
