"""The last stage of the pipeline: the fits, the summary and the `Analysis`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from quasi2d.analysis.dynamics.linking import generate_track_warnings
from quasi2d.analysis.dynamics.summary import Dynamics
from quasi2d.analysis.pipeline.controls import SampledFrameResult
from quasi2d.analysis.pipeline.curves import (
    build_order_series,
    compute_mean_curve,
    select_common_shells,
)
from quasi2d.analysis.pipeline.plan import AnalysisPlan
from quasi2d.analysis.pipeline.sampler import FrameSampler
from quasi2d.analysis.pipeline.tables import TableBuilder
from quasi2d.analysis.pipeline.warnings import find_gap_frames, generate_warnings
from quasi2d.analysis.results.analysis import Analysis
from quasi2d.analysis.results.crystal import summarize_crystallites
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics import ControlTables, run_statistics
from quasi2d.analysis.structure.correlations import DISTANCES
from quasi2d.analysis.tracking.tracker import Tracker
from quasi2d.core.frames import TrajectoryMetadata


def build_analysis(
    metadata: TrajectoryMetadata,
    settings: AnalysisSettings,
    plan: AnalysisPlan,
    tables: TableBuilder,
    sampler: FrameSampler,
    sampled_results: Sequence[SampledFrameResult],
    controls: ControlTables,
    dynamics: Dynamics,
    command: str,
) -> Analysis:
    """Fit the statistics of `tables`, and return them with the summary."""
    ticks_per_second = metadata.ticks_per_second
    seconds_per_frame = plan.stride / ticks_per_second if ticks_per_second else None
    shells = select_common_shells([result.structure_factor for result in sampled_results])
    correlations = [result.correlations for result in sampled_results]
    run_tables = tables.build_run_tables(controls, seconds_per_frame)
    run_tables = replace(run_tables, structure_factor=shells)
    frames, crystallites = run_tables.frames, run_tables.crystallites
    assert crystallites is not None

    compute_curve = partial(compute_mean_curve, is_independent=metadata.snapshots)
    stored_numbers = {frame.number for frame in sampler.labeled_frames}
    frame_names = {
        number: name for number, name in metadata.frame_names.items() if number in stored_numbers
    }
    statistics = run_statistics(run_tables, metadata.gamma, seconds_per_frame, settings.seed)
    summary = Summary(
        command=command,
        source=replace(metadata, frame_names=frame_names, gamma=statistics.gamma),
        settings=settings,
        resolved=plan.settings,
        notes=(
            *generate_warnings(frames, metadata, plan, sampler.duplicate_examples),
            *generate_track_warnings(dynamics.continued_fraction),
        ),
        spacing=_convert_nan_to_none(frames["spacing"].median()),
        stride=plan.stride,
        gaps=len(find_gap_frames(frames, metadata)),
        seconds_per_frame=seconds_per_frame,
        mean_fourfold=_convert_nan_to_none(plan.symmetry_estimate.mean_q4),
        mean_sixfold=_convert_nan_to_none(plan.symmetry_estimate.mean_q6),
        sampled_frames=len(sampled_results),
        statistics=statistics,
        order_series=build_order_series(frames),
        pair_correlation=compute_curve(DISTANCES, [item.pair for item in correlations]),
        orientational_correlation=compute_curve(
            DISTANCES, [item.orientational for item in correlations]
        ),
        structure_factor=compute_curve(*shells),
        dynamics=dynamics,
        plugins=plan.plugins.names,
        crystal=summarize_crystallites(
            frames, crystallites, run_tables.crystallite_tracks, settings.seed
        ),
    )
    # Snapshots have no tracks to fit, but their result has an empty table with the usual columns.
    tracks, crystallite_tracks = (
        Tracker().to_table() if table is None else table
        for table in (run_tables.tracks, run_tables.crystallite_tracks)
    )
    events = tables.build_event_table()
    *samples, last_frame = sampler.labeled_frames
    return Analysis(
        summary,
        frames,
        run_tables.clusters,
        tracks,
        events,
        samples,
        last_frame,
        crystallites=crystallites,
        crystallite_tracks=crystallite_tracks,
    )


def _convert_nan_to_none(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
