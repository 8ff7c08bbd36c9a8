"""`analyze`: from the frames of a run to its tables and fits, in one streaming pass."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from quasi2d.analysis.clustering.plugins import (
    ClusterFinder,
    NullModelPlugin,
    OrderParameter,
    Plugins,
)
from quasi2d.analysis.dynamics.accumulator import DynamicsAccumulator
from quasi2d.analysis.pipeline.controls import compute_controls
from quasi2d.analysis.pipeline.frame_loop import process_frames
from quasi2d.analysis.pipeline.plan import plan_run, prefetch_frames, resolve_run_threshold
from quasi2d.analysis.pipeline.sampler import FrameSampler
from quasi2d.analysis.pipeline.summarize import build_analysis
from quasi2d.analysis.pipeline.tables import TableBuilder
from quasi2d.analysis.pipeline.thread_pool import open_thread_pool
from quasi2d.analysis.results.analysis import Analysis, write_result
from quasi2d.analysis.results.directory import (
    ANNOTATED_FILE,
    CLUSTER_GRAPH_FILE,
    PARTICLE_GRAPH_FILE,
    PARTICLES_FILE,
    open_result_directory,
)
from quasi2d.analysis.results.exports import open_annotated_export, write_graphs
from quasi2d.analysis.results.particle_table import (
    FrameSink,
    ParticleTableBuilder,
    open_particle_table,
)
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.core.errors import InputError
from quasi2d.core.frames import FrameList, FrameStream, Trajectory, TrajectoryMetadata
from quasi2d.core.validators import raise_invalid_value, require_integer, require_positive
from quasi2d.formats.reading import TrajectoryLike, read
from quasi2d.runtime.paths import PathLike
from quasi2d.runtime.progress import ProgressCallback, ignore_progress

DEFAULT_SETTINGS = AnalysisSettings()
# The cost of a frame's controls relative to the frame loop. It affects only the progress reports.
SAMPLED_FRAME_COST = 4


def analyze(
    source: TrajectoryLike | FrameStream,
    settings: AnalysisSettings = DEFAULT_SETTINGS,
    *,
    gamma: float | None = None,
    experiment: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    per_particle: bool = False,
    annotated_gsd: bool = False,
    graphml: bool = False,
    command: str = "",
    workers: int | None = None,
    progress: ProgressCallback = ignore_progress,
    each_frame: FrameSink | None = None,
    order_parameter: OrderParameter | None = None,
    null_model: NullModelPlugin | None = None,
    cluster_finder: ClusterFinder | None = None,
) -> Analysis:
    """Find, track, measure and fit the crystallites and the ordered clusters of one run.

    Parameters
    ----------
    source
        A path, a DataFrame, arrays of shape (n, 2), a trajectory, or the frames of a running
        simulation. To pass `ReadOptions`, call `read` first; for images or a video, `read_images`.
    settings
        How clusters are found and tracked.
    gamma
        The dimensionless acceleration Γ. It overrides the value that `source` records.
    experiment
        A name for the series of runs. `compare_runs` never pools runs with different names.
    out
        A directory to store the result in.
    overwrite
        Replace an existing result in `out`.
    per_particle
        Also build the particle table: `particles.parquet` in `out`, or `Analysis.particles` if
        `out` is None.
    annotated_gsd
        Write `annotated.gsd`, with each particle's results, for OVITO. Requires `out`.
    graphml
        Write the particle and cluster networks of the first frame as GraphML. Requires `out`.
    command
        The command line to record in the summary.
    workers
        The number of threads; by default one per core, or one if a user-supplied function is given.
        The result does not depend on it.
    progress
        Called with the completed work and the total work.
    each_frame
        Called with each frame in order. Its labels include the columns of the particle table, such
        as `crystallite`, `order`, `cluster` and `track`, each of shape (n,).
    order_parameter, null_model, cluster_finder
        Functions that replace a step of the clustering, as described in `Plugins`. Tracks, fits,
        controls, figures and exports use the resulting clusters. Crystallites are unaffected.

    Returns
    -------
    Analysis
        The tables of frames, crystallites, clusters, tracks and events, and the fitted summary.

    Raises
    ------
    InputError
        If a parameter is invalid, `source` cannot be read, `out` holds a result and `overwrite`
        is false, or a user-supplied function returns the wrong shape or NaN.
    """
    plugins = Plugins(
        order_parameter=order_parameter, null_model=null_model, cluster_finder=cluster_finder
    )
    _validate_arguments(settings, plugins, gamma, workers)
    if plugins.names:  # the functions need not be thread-safe
        workers = workers or 1
    for name, is_requested in (("annotated_gsd", annotated_gsd), ("graphml", graphml)):
        if is_requested and out is None:
            raise InputError(f"{name} requires an output directory, but `out` is None.", name)
    run = source if isinstance(source, FrameStream) else read(source)
    metadata = run.source if gamma is None else replace(run.source, gamma=float(gamma))
    if experiment:
        parameters = {**metadata.parameters, "experiment": str(experiment)}
        metadata = replace(metadata, parameters=parameters)
    run_pipeline = partial(
        _run_pipeline, run, metadata, settings, plugins, workers, progress, command
    )
    sinks = [each_frame] if each_frame else []

    if out is None:
        if not per_particle:
            return run_pipeline(sinks)
        particles = ParticleTableBuilder(metadata.row_count)
        analysis = run_pipeline([*sinks, particles.add])
        return replace(analysis, particles=particles.to_table())

    export_names = (
        [PARTICLES_FILE] * per_particle
        + [ANNOTATED_FILE] * annotated_gsd
        + [PARTICLE_GRAPH_FILE, CLUSTER_GRAPH_FILE] * graphml
    )
    with open_result_directory(
        out, metadata.input_files, overwrite=overwrite, export_names=export_names
    ) as staging:
        with ExitStack() as exports:
            if per_particle:
                sinks.append(exports.enter_context(open_particle_table(staging, metadata)))
            if annotated_gsd:
                sinks.append(exports.enter_context(open_annotated_export(staging, run.source)))
            analysis = run_pipeline(sinks)
        if graphml:
            write_graphs(analysis, staging)
        write_result(analysis, staging)
    return analysis


def _run_pipeline(
    run: Trajectory | FrameStream,
    metadata: TrajectoryMetadata,
    settings: AnalysisSettings,
    plugins: Plugins,
    workers: int | None,
    progress: ProgressCallback,
    command: str,
    sinks: Sequence[FrameSink],
) -> Analysis:
    """Plan the run, process its frames, compute the controls, and return the fitted result."""
    has_run_threshold = settings.threshold == "run"
    if isinstance(run, Trajectory):
        seekable = run
    elif has_run_threshold:
        raise InputError(
            "threshold 'run' needs two passes, but a stream can be read only once. Record the run "
            "first, or choose another threshold.",
            "threshold",
        )
    else:
        seekable, run = prefetch_frames(run)
    plan = plan_run(seekable, len(run), settings, plugins)
    total = len(run) * (1 + has_run_threshold) + len(plan.sampled_indices) * SAMPLED_FRAME_COST
    counter = _ProgressCounter(progress, total)

    with open_thread_pool(workers, plan.particle_count) as pool:
        if has_run_threshold:
            plan = resolve_run_threshold(plan, seekable, pool, counter.advance)

        tables, sampler = TableBuilder(run.source), FrameSampler(plan)
        dynamics = DynamicsAccumulator(
            metadata, settings, len(run), plan.stride, plan.sampled_indices
        )
        tracked_frames = process_frames(
            run, plan.frame_settings, plan.stride, tables, pool, plugins.cluster_frame
        )
        for tracked in tracked_frames:
            sampler.add(tracked)
            result = tracked.result
            assert result.crystallites is not None
            order = result.clusters.network.order
            dynamics.add(tracked.index, result.frame, order, result.crystallites)
            if sinks:
                frame = tracked.to_labeled_frame()
                for sink in sinks:
                    sink(frame)
            counter.advance()
        sampler.finish(tracked)

        sampled_results, controls = compute_controls(
            FrameList(sampler.control_frames, metadata),
            plan.frame_settings,
            plugins,
            pool,
            partial(counter.advance, SAMPLED_FRAME_COST),
        )
    return build_analysis(
        metadata,
        settings,
        plan,
        tables,
        sampler,
        sampled_results,
        controls,
        dynamics.summarize(),
        command,
    )


def _validate_arguments(
    settings: object, plugins: Plugins, gamma: float | None, workers: int | None
) -> None:
    """Raise `InputError` for an invalid argument of `analyze`."""
    if not isinstance(settings, AnalysisSettings):
        raise InputError(
            f"settings must be an AnalysisSettings, got {settings!r}. Pass ReadOptions to read().",
            "settings",
        )
    if plugins.null_model is not None and settings.backend == "python-louvain":
        raise_invalid_value("backend", settings.backend, "'quasi2d' when `null_model` is given")
    if gamma is not None:
        require_positive("gamma", gamma)
    if workers is not None:
        require_integer("workers", workers, 1)


@dataclass(slots=True)
class _ProgressCounter:
    """Accumulates the work of all stages, in frames, and reports it to `callback`."""

    callback: ProgressCallback
    total: int
    completed: int = 0

    def advance(self, work: int = 1) -> None:
        self.completed += work
        self.callback(min(self.completed, self.total), self.total)
