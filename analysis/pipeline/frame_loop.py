"""The frame loop, shared by `analyze`, its shuffled controls and the validation's variants."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

import numpy as np

from quasi2d.analysis.clustering.clusters import ORDER_SYMMETRY_KEY, cluster_frame
from quasi2d.analysis.pipeline.stages import (
    FrameClusterer,
    FrameLinks,
    FrameResult,
    link_frames,
    measure_frame,
)
from quasi2d.analysis.pipeline.tables import TableBuilder
from quasi2d.analysis.pipeline.thread_pool import OrderedThreadPool
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.tracking.stride import is_one_stride
from quasi2d.analysis.tracking.tracker import NO_TRACK
from quasi2d.core.arrays import AnyArray, Ints32
from quasi2d.core.frames import Frame, FrameStream, Trajectory

SERIAL_POOL = OrderedThreadPool()


@dataclass(frozen=True, slots=True, eq=False)
class TrackedFrame:
    """A frame's result, its index in the run, and the tracks of its clusters and crystallites."""

    index: int
    result: FrameResult
    tracks: Ints32
    crystallite_tracks: Ints32

    def to_labeled_frame(self) -> Frame:
        """Return the frame with `RESULT_LABELS` added to its labels."""
        frame, clusters = self.result.frame, self.result.clusters
        crystallites = self.result.crystallites
        assert crystallites is not None
        labels: dict[str, AnyArray] = {
            "order": clusters.network.order.magnitude,
            "orientation": clusters.network.order.orientation,
            "cluster": clusters.labels,
            # The cluster label −1 selects the appended entry.
            "track": np.append(self.tracks, np.int32(NO_TRACK))[clusters.labels],
            "symmetry": crystallites.particle_symmetries,
            "crystallite": crystallites.labels,
            "crystallite_track": np.append(self.crystallite_tracks, np.int32(NO_TRACK))[
                crystallites.labels
            ],
            "local_density": 1 / clusters.tessellation.areas,
            "coordination": crystallites.coordination,
            "defect": crystallites.is_defect,
        }
        log = {**frame.log, ORDER_SYMMETRY_KEY: clusters.network.order.symmetry}
        return replace(frame, labels={**frame.labels, **labels}, log=log)


def process_frames(
    run: Trajectory | FrameStream,
    settings: AnalysisSettings,
    stride: int,
    tables: TableBuilder,
    pool: OrderedThreadPool = SERIAL_POOL,
    clusterer: FrameClusterer = cluster_frame,
    *,
    with_crystallites: bool = True,
) -> Iterator[TrackedFrame]:
    """Cluster, measure and link each frame in `pool`, add it to `tables`, and yield it, in order.

    A frame is linked to its predecessor only if their clocks differ by one `stride`, both have a
    particle with a defined order, and the frames are not snapshots. Controls and variants of
    the clustering do not need `with_crystallites`.
    """
    measure = partial(
        measure_frame, settings=settings, clusterer=clusterer, with_crystallites=with_crystallites
    )

    def link_pair(
        pair: tuple[FrameResult | None, FrameResult | None],
    ) -> tuple[FrameResult, FrameLinks | None]:
        earlier, later = pair
        assert later is not None
        if earlier is None or run.source.snapshots or not _are_consecutive(earlier, later, stride):
            return later, None
        return later, link_frames(earlier, later, settings.overlap)

    if isinstance(run, Trajectory):  # random access lets the threads also read and parse
        results = pool.map(lambda index: measure(run[index]), range(len(run)))
    else:
        results = pool.map(measure, run)
    for index, (result, links) in enumerate(pool.map(link_pair, pairwise(chain([None], results)))):
        yield TrackedFrame(index, result, *tables.add(result, links))


def _are_consecutive(earlier: FrameResult, later: FrameResult, stride: int) -> bool:
    """Return whether no gap separates the two frames."""
    interval = later.frame.clock - earlier.frame.clock
    return not (earlier.is_blank or later.is_blank) and is_one_stride(interval, stride)
