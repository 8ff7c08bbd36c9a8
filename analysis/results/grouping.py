"""Which runs have the same physics and analysis, and so are pooled."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

from quasi2d.analysis.results.summary import Summary
from quasi2d.core.frames import Origin, TrajectoryMetadata
from quasi2d.formats.parameter_migrations import upgrade_simulation_parameters

SIMULATION_KIND, IMPORTED_KIND = "simulation", "imported data"
VARIED_KEY = "varied"
"""The key of `source.parameters` under which a sweep records its varied options of the box."""

# Every parameter that is not listed below separates groups, so a new one is never pooled silently.
# `frames_per_cycle` does, since a mean over the drive's phases differs from that at one phase.
IGNORED_SOURCE_PARAMETERS = frozenset(
    {
        *("gamma", "seed"),  # The independent variable, and the replica.
        *("warmup", "frames", "cycles_per_frame", "ramp", "start", "velocities"),  # The protocol.
        VARIED_KEY,  # Their effect is in the other parameters.
        "diameter_mm",  # A unit; its physical effect is in omega.
        *("planting", "camera"),  # See `_separate_unequal_generators`.
    }
)
IGNORED_ANALYSIS_SETTINGS = frozenset(
    {
        *("seed", "sampled_frames", "restarts", "backend"),  # These affect only sampling noise.
        "symmetry",  # The resolved symmetry must be equal in all runs.
        *("link_range", "link_memory"),  # These affect only the dynamics, which no study pools.
    }
)
MAX_PARTICLE_COUNT_RATIO = 1.25
"""A larger ratio between the sorted particle counts of imported runs separates two experiments."""

type GroupKey = Mapping[str, object]


def partition_runs(runs: Iterable[Summary]) -> dict[GroupKey, list[Summary]]:
    """Return the `runs` of each group in their given order, by the values that define the group."""
    runs_by_key: dict[GroupKey, list[Summary]] = {}
    for run in runs:
        runs_by_key.setdefault(make_group_key(run), []).append(run)
    groups: dict[GroupKey, list[Summary]] = {}
    for key, members in runs_by_key.items():
        is_unidentified = key["kind"] == IMPORTED_KIND and "experiment" not in key
        separate = _separate_particle_counts if is_unidentified else _separate_unequal_generators
        for run, subgroup_key in zip(members, separate(members), strict=True):
            groups.setdefault(frozendict({**key, **subgroup_key}), []).append(run)
    return groups


def make_group_key(run: Summary) -> GroupKey:
    """Return the kind, parameters and settings that all runs of a group have in common."""
    key: dict[str, object] = {"kind": _classify_source(run.source)}
    for values, ignored_names in (
        (upgrade_simulation_parameters(run.source.parameters), IGNORED_SOURCE_PARAMETERS),
        (asdict(run.settings) | run.plugins, IGNORED_ANALYSIS_SETTINGS),
    ):
        key |= {
            name: _make_hashable(value)
            for name, value in values.items()
            if name not in ignored_names
        }
    return frozendict(key)


def split_duplicates(runs: Sequence[Summary]) -> tuple[list[Summary], list[Summary]]:
    """Return the distinct runs of a group, and the further analyses of the same frames.

    Of several analyses of the same frames, the first with the latest format version is kept.
    """
    distinct: dict[tuple[object, ...], Summary] = {}
    for run in sorted(runs, key=lambda run: run.crystal is None):
        mean_order = run.statistics.means.get("mean_order")
        # Equal to 10 digits, since a CSV copy or another release may round differently.
        order = f"{mean_order.value:.10g}" if mean_order else id(run)
        distinct.setdefault((run.gamma, run.statistics.frames, order), run)
    kept = {id(run) for run in distinct.values()}
    unique_runs = list({id(run): run for run in runs if id(run) in kept}.values())
    return unique_runs, [run for run in runs if id(run) not in kept]


def format_group_name(key: GroupKey, keys: Iterable[GroupKey], runs: Sequence[Summary]) -> str:
    """Return the kind of a group, and the values of `key` that differ among `keys` of that kind."""
    others = [other for other in keys if other["kind"] == key["kind"]]
    differences = [
        f"{name.replace('_', ' ')} {f'{value:g}' if isinstance(value, float) else value}"
        for name, value in key.items()
        if name != "experiment" and any(other.get(name) != value for other in others)
    ]
    if "experiment" in key:
        kind = f"experiment {key['experiment']}"
    else:
        is_experiment = key["kind"] == IMPORTED_KIND and all(run.source.y_down for run in runs)
        kind = "experiment" if is_experiment else str(key["kind"])
    return ", ".join([kind, *differences])


def _classify_source(source: TrajectoryMetadata) -> str:
    if source.origin is Origin.SIMULATED:
        return "filmed simulation" if source.has_camera_model else SIMULATION_KIND
    return "synthetic data" if source.is_generated else IMPORTED_KIND


def _separate_particle_counts(runs: Sequence[Summary]) -> list[GroupKey]:
    """Return each imported run's subgroup, by the gaps between the runs' mean particle counts.

    Imported data records no parameters, but one experiment keeps its particles as Γ changes. Runs
    that all have one Γ give no trend, and stay together so that their disagreement is reported.
    """
    classes: list[list[float]] = []
    for count in sorted(run.statistics.particles for run in runs):
        if not classes or count > MAX_PARTICLE_COUNT_RATIO * classes[-1][-1]:
            classes.append([])
        classes[-1].append(count)
    if len(classes) == 1 or len({run.gamma for run in runs}) == 1:
        return [{}] * len(runs)
    means = {count: round(sum(counts) / len(counts)) for counts in classes for count in counts}
    return [{"particles": means[run.statistics.particles]} for run in runs]


def _separate_unequal_generators(runs: Sequence[Summary]) -> list[GroupKey]:
    """Return each run's subgroup, if runs of equal Γ differ in `Planting` or `Camera`.

    These may vary with Γ, to imitate a sweep, but runs that differ in them are not replicas.
    """
    keys = list(map(_make_generator_key, runs))
    gammas = [run.gamma for run in runs]
    is_mixed = len(set(zip(gammas, keys, strict=True))) > len(set(gammas))
    return keys if is_mixed else [{}] * len(runs)


def _make_generator_key(run: Summary) -> GroupKey:
    return frozendict(
        (f"{generator}_{name}", _make_hashable(value))
        for generator in ("planting", "camera")
        if isinstance(values := run.source.parameters.get(generator), Mapping)
        for name, value in values.items()
        if name not in ("seed", "frames")
    )


def _make_hashable(value: object) -> object:
    """Return a JSON value with its lists and objects converted to immutable types."""
    if isinstance(value, Mapping):
        return frozendict({name: _make_hashable(item) for name, item in value.items()})
    return tuple(map(_make_hashable, value)) if isinstance(value, list | tuple) else value
