"""The shuffled controls and the correlation functions, computed on a sample of a run's frames."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from quasi2d.analysis.clustering.clusters import Clusters
from quasi2d.analysis.clustering.network import build_network
from quasi2d.analysis.clustering.plugins import Plugins
from quasi2d.analysis.pipeline.frame_loop import TrackedFrame, process_frames
from quasi2d.analysis.pipeline.tables import TableBuilder
from quasi2d.analysis.pipeline.thread_pool import OrderedThreadPool
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics import ControlTables
from quasi2d.analysis.structure.correlations import Correlations, compute_correlations
from quasi2d.analysis.structure.structure_factor import StructureFactor, compute_structure_factor
from quasi2d.core.arrays import Ints
from quasi2d.core.frames import FrameList

# No permutation of 2 or 3 frames separates every adjacent pair.
MIN_SHUFFLED_FRAME_COUNT = 4


@dataclass(frozen=True, slots=True, eq=False)
class SampledFrameResult:
    """One frame's correlation functions, and its cluster sizes with Q shuffled."""

    correlations: Correlations
    structure_factor: StructureFactor
    shuffled_sizes: Ints


def draw_frame_permutation(frame_count: int, rng: np.random.Generator) -> Ints:
    """Return a random permutation that separates all adjacent frames, if there are at least 4."""
    while True:
        permutation = rng.permutation(frame_count)
        if frame_count < MIN_SHUFFLED_FRAME_COUNT or (np.abs(np.diff(permutation)) > 1).all():
            return permutation


def compute_controls(
    sample: FrameList,
    settings: AnalysisSettings,
    plugins: Plugins,
    pool: OrderedThreadPool,
    on_progress: Callable[[], None],
) -> tuple[list[SampledFrameResult], ControlTables]:
    """Run the frame loop on `sample` in shuffled order.

    Return each frame's result, in the order of `sample`, and the tables of the controls.
    """
    permutation = draw_frame_permutation(len(sample), np.random.default_rng(settings.seed)).tolist()
    can_track = not sample.source.snapshots and len(sample) >= MIN_SHUFFLED_FRAME_COUNT
    shuffled = FrameList(
        [replace(sample[index], number=number) for number, index in enumerate(permutation)],
        replace(sample.source, snapshots=not can_track),
    )

    def measure_tracked_frame(tracked: TrackedFrame) -> SampledFrameResult:
        rng = np.random.default_rng([settings.seed, permutation[tracked.index] + 1])
        return _measure_sampled_frame(tracked.result.clusters, settings, plugins, rng)

    tables, results_by_index = TableBuilder(shuffled.source), {}
    tracked_frames = process_frames(
        shuffled, settings, 1, tables, pool, plugins.cluster_frame, with_crystallites=False
    )
    shuffled_results = pool.map(measure_tracked_frame, tracked_frames)
    for index, result in zip(permutation, shuffled_results, strict=True):
        results_by_index[index] = result
        on_progress()

    results = [results_by_index[index] for index in range(len(sample))]
    sizes_by_frame = [result.shuffled_sizes for result in results]
    shuffled_clusters = {
        "frame": np.arange(len(results)).repeat([len(sizes) for sizes in sizes_by_frame]),
        "size": np.concatenate(sizes_by_frame),
    }
    return results, ControlTables(
        shuffled_clusters=pd.DataFrame(shuffled_clusters),
        shuffled_tracks=tables.tracker.to_table() if can_track else None,
        loose_shuffled_tracks=tables.loose_tracker.to_table() if can_track else None,
    )


def _measure_sampled_frame(
    clusters: Clusters, settings: AnalysisSettings, plugins: Plugins, rng: np.random.Generator
) -> SampledFrameResult:
    """Compute a frame's correlation functions, and cluster it again with Q shuffled by `rng`."""
    tessellation, order = clusters.tessellation, clusters.network.order
    shuffled_network = build_network(tessellation, order.shuffle(rng), settings)
    return SampledFrameResult(
        compute_correlations(tessellation, order),
        compute_structure_factor(tessellation, order),
        plugins.find_clusters(shuffled_network, settings).sizes,
    )
