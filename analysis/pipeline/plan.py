"""The choices that are made once per run, before the frame loop, from a few of its frames."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np

from quasi2d.analysis.clustering.network import compute_order_threshold
from quasi2d.analysis.clustering.plugins import NO_PLUGINS, Plugins
from quasi2d.analysis.geometry.voronoi import tessellate
from quasi2d.analysis.pipeline.thread_pool import OrderedThreadPool
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.symmetry import SymmetryEstimate, survey
from quasi2d.analysis.tracking.stride import find_stride
from quasi2d.core.errors import InputError
from quasi2d.core.frames import FrameList, FrameStream, Trajectory

# Each sample has a maximum number of frames, and a maximum total number of particles.
MAX_SYMMETRY_FRAMES, MAX_SYMMETRY_PARTICLES = 8, 200_000
MAX_STRIDE_INTERVALS, MAX_STRIDE_PARTICLES = 24, 5_000_000
MAX_STORED_FRAMES, MAX_STORED_PARTICLES = 20, 250_000
MAX_SAMPLED_FRAMES, MAX_SAMPLED_PARTICLES = 200, 2_500_000
MIN_SAMPLED_FRAMES = 20
FRAMES_PER_SAMPLED_FRAME = 20


@dataclass(frozen=True, slots=True)
class AnalysisPlan:
    """How one run is analyzed.

    Attributes
    ----------
    settings
        The settings, with `symmetry` resolved.
    symmetry_estimate
        The bond order and the anisotropy of a few frames.
    particle_count
        The size of the largest of three evenly spaced frames.
    stride
        The difference of `Frame.clock` between consecutive frames.
    sampled_indices
        The indices of the frames for the controls and the correlation functions.
    stored_frame_count
        How many of the first frames are kept for figures.
    has_frame_symmetry
        Whether each frame has its own symmetry, because they are unrelated snapshots.
    plugins
        The user's own steps.
    """

    settings: AnalysisSettings
    symmetry_estimate: SymmetryEstimate
    particle_count: int
    stride: int
    sampled_indices: frozenset[int]
    stored_frame_count: int
    has_frame_symmetry: bool
    plugins: Plugins

    @property
    def frame_settings(self) -> AnalysisSettings:
        """The settings of the frame loop, where a `symmetry` of None is estimated per frame."""
        return replace(self.settings, symmetry=None) if self.has_frame_symmetry else self.settings


def plan_run(
    run: Trajectory, frame_count: int, settings: AnalysisSettings, plugins: Plugins = NO_PLUGINS
) -> AnalysisPlan:
    """Return the plan for `frame_count` frames, of which `run` holds all or the first few."""
    particle_count = max(len(run[index]) for index in select_spaced_indices(len(run), 3))

    symmetry_count = _limit_frame_count(MAX_SYMMETRY_FRAMES, MAX_SYMMETRY_PARTICLES, particle_count)
    estimate = _estimate_symmetry(run, select_spaced_indices(len(run), symmetry_count))
    if math.isnan(estimate.mean_q4):  # all selected frames are blank
        estimate = _estimate_symmetry(run, range(len(run)))
    given_symmetry = settings.symmetry or run.source.symmetry
    symmetry = given_symmetry or estimate.symmetry
    if plugins.order_parameter is not None:  # a `BondOrder` has its own symmetry
        frame = run[len(run) // 2]
        cells = tessellate(frame.positions, frame.box)
        symmetry = plugins.compute_order(cells, replace(settings, symmetry=symmetry)).symmetry

    default_count = max(frame_count // FRAMES_PER_SAMPLED_FRAME, MIN_SAMPLED_FRAMES)
    sampled_count = settings.sampled_frames or _limit_frame_count(
        min(default_count, MAX_SAMPLED_FRAMES), MAX_SAMPLED_PARTICLES, particle_count
    )
    return AnalysisPlan(
        replace(settings, symmetry=symmetry),
        estimate,
        particle_count,
        _estimate_stride(run, particle_count),
        frozenset(select_spaced_indices(frame_count, sampled_count)),
        _limit_frame_count(MAX_STORED_FRAMES, MAX_STORED_PARTICLES, particle_count),
        has_frame_symmetry=run.source.snapshots and not given_symmetry,
        plugins=plugins,
    )


def prefetch_frames(stream: FrameStream) -> tuple[Trajectory, FrameStream]:
    """Return the first frames of `stream`, and a stream that still starts with them."""
    remaining = iter(stream)
    first_frames = list(islice(remaining, 1))
    if not first_frames:
        raise InputError("The stream has no frames left. It can be read once; create a new one.")
    count = _limit_frame_count(MAX_STRIDE_INTERVALS, MAX_STRIDE_PARTICLES, len(first_frames[0]))
    first_frames += islice(remaining, count)
    restored = replace(stream, frames=chain(first_frames, remaining))
    return FrameList(first_frames, stream.source), restored


def resolve_run_threshold(
    plan: AnalysisPlan,
    run: Trajectory,
    pool: OrderedThreadPool,
    on_progress: Callable[[], None] = lambda: None,
) -> AnalysisPlan:
    """Return `plan` with a fixed threshold from ⟨|Q|⟩ over all particles. Reads all of `run`."""
    totals = np.zeros(2)
    for sums in pool.map(partial(_sum_order, run, plan), range(len(run))):
        totals += sums
        on_progress()
    order_sum, defined_count = totals
    threshold = compute_order_threshold(float(order_sum / max(defined_count, 1)), plan.settings)
    # A large `threshold_factor` can exceed the maximum of |Q|, which is 1.
    settings = replace(plan.settings, threshold=min(threshold, 1.0), threshold_factor=1.0)
    return replace(plan, settings=settings)


def select_spaced_indices(length: int, requested_count: int) -> list[int]:
    """Split `range(length)` into up to `requested_count` equal parts, and return their centers."""
    count = min(requested_count, length)
    return [(2 * part + 1) * length // (2 * count) for part in range(count)]


def _limit_frame_count(max_frames: int, max_particles: int, particles_per_frame: int) -> int:
    """Return the largest number of frames within both limits, but at least 2."""
    return max(2, min(max_frames, max_particles // max(particles_per_frame, 1)))


def _estimate_symmetry(run: Trajectory, indices: Iterable[int]) -> SymmetryEstimate:
    frames = map(run.read_frame, indices)
    return survey(tessellate(frame.positions, frame.box) for frame in frames)


def _estimate_stride(run: Trajectory, particle_count: int) -> int:
    """Return the stride, from evenly spaced pairs of adjacent frames."""
    interval_count = _limit_frame_count(MAX_STRIDE_INTERVALS, MAX_STRIDE_PARTICLES, particle_count)
    starts = select_spaced_indices(len(run) - 1, interval_count)
    clocks = {index: run[index].clock for index in {*starts, *(start + 1 for start in starts)}}
    return find_stride(clocks[start + 1] - clocks[start] for start in starts)


def _sum_order(run: Trajectory, plan: AnalysisPlan, index: int) -> tuple[float, int]:
    """Return Σ|Q| of frame `index`, and its number of particles with a defined order."""
    frame = run[index]
    tessellation = tessellate(frame.positions, frame.box)
    order = plan.plugins.compute_order(tessellation, plan.frame_settings)
    return float(np.nansum(order.magnitude)), len(frame) - tessellation.undefined_count
