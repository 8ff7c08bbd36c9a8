"""Generators of surrogate frames and clusters, and an exact check of the percolation."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quasi2d.analysis.clustering.clusters import Clusters, find_clusters
from quasi2d.analysis.clustering.network import build_network
from quasi2d.analysis.geometry.voronoi import Tessellation, tessellate
from quasi2d.analysis.pipeline.controls import draw_frame_permutation
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.order import BondOrder, bond_order
from quasi2d.core.box import Box
from quasi2d.core.frames import Frame
from quasi2d.validation.result import Check


def _compute_frame_order(
    frame: Frame, settings: AnalysisSettings
) -> tuple[Tessellation, BondOrder]:
    """Return the tessellation and the bond order of `frame`."""
    assert settings.symmetry is not None
    tessellation = tessellate(frame.positions, frame.box)
    return tessellation, bond_order(tessellation, settings.symmetry, settings.neighbors)


def cluster_shuffled_order(
    rng: np.random.Generator, frame: Frame, settings: AnalysisSettings
) -> Clusters:
    """Return the clusters of `frame` after permuting Q randomly among its particles."""
    tessellation, order = _compute_frame_order(frame, settings)
    return find_clusters(build_network(tessellation, order.shuffle(rng), settings), settings)


def cluster_percolation(
    occupation: float, rng: np.random.Generator, frame: Frame, settings: AnalysisSettings
) -> Clusters:
    """Return the clusters of `frame` with Q = 1 at probability `occupation`, and otherwise 0."""
    tessellation, order = _compute_frame_order(frame, settings)
    # Drawing in order of |Q| makes the result independent of the particle order.
    defined_indices = np.argsort(order.magnitude)[
        : len(tessellation) - tessellation.undefined_count
    ]
    magnitude = np.full(len(tessellation), np.nan)
    magnitude[defined_indices] = rng.random(len(defined_indices)) < occupation
    mean = float(magnitude[defined_indices].mean()) if len(defined_indices) else math.nan
    order = replace(order, values=magnitude.astype(complex), magnitude=magnitude, mean=mean)
    settings = replace(settings, threshold=1.0, threshold_factor=1.0)
    return find_clusters(build_network(tessellation, order, settings), settings)


def generate_random_points(rng: np.random.Generator, frame: Frame) -> Frame:
    """Return `frame` with uniform random positions in its box, or the unit square without one."""
    box = frame.box or Box(1, 1)
    points = rng.random((len(frame), 2)) @ box.vectors + box.origin
    return Frame(points, frame.number, frame.step, frame.box)


def shuffle_frames(rng: np.random.Generator, frames: Sequence[Frame]) -> list[Frame]:
    """Return a permutation of `frames` that keeps the frame numbers and steps, and so the gaps."""
    return [
        replace(frames[index], number=original.number, step=original.step)
        for index, original in zip(draw_frame_permutation(len(frames), rng), frames, strict=True)
    ]


def check_euler_characteristic(seed: int) -> Check:
    """Check site percolation on a periodic triangular lattice against an exact mean.

    On any triangulation, the number of occupied clusters minus that of empty ones equals the Euler
    characteristic, sites − edges + triangles, within ±1.
    """
    side, trial_count, occupation = 60, 20, 0.3
    row, column = np.indices((side, side)).reshape(2, -1)
    row_height = math.sqrt(3) / 2
    lattice = Frame(
        np.column_stack([column + row % 2 / 2, row * row_height]), box=Box(side, side * row_height)
    )
    rng, settings = np.random.default_rng(seed), AnalysisSettings(symmetry=6)

    def count_clusters(probability: float) -> int:
        """Return the number of occupied clusters, including single sites."""
        clusters = cluster_percolation(probability, rng, lattice, settings)
        return len(clusters) + clusters.singleton_count

    excess = (
        np.array(
            [
                count_clusters(occupation) - count_clusters(1 - occupation)
                for _ in range(trial_count)
            ]
        )
        / side**2
    )
    expected = occupation - 3 * occupation**2 + 2 * occupation**3
    tolerance = 4 * float(excess.std(ddof=1)) / math.sqrt(trial_count) + 1 / side**2
    return Check(
        f"Percolation clusters a site at p = {occupation}, less those at 1 − p",
        float(excess.mean()),
        expected - tolerance,
        expected + tolerance,
        basis="Sykes and Essam's exact p − 3p² + 2p³, within four standard errors",
    )
