"""Time per frame from positions to clusters on one core, compared with scipy and freud.

All three compute the default analysis: edge-weighted Q, its threshold, and connected components.
`python -m benchmarks.analysis FILE...` times the given position files instead.
"""

import sys
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import freud
import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import Delaunay

from quasi2d import Box, Frame, read
from quasi2d.analysis.clustering.clusters import cluster_frame
from quasi2d.analysis.clustering.properties import measure_clusters
from quasi2d.analysis.geometry.voronoi import tessellate, wrap_positions
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.symmetry import survey
from quasi2d.analysis.tracking.overlaps import cluster_overlaps
from quasi2d.core.arrays import Floats, Ints
from quasi2d.simulate import Simulation, VibratedBox

FRAME_COUNT = 5
# Each method cycles through the frames for this much CPU time, and the median is reported.
MIN_CPU_SECONDS = 0.4
# A busy host slows Qhull far more than quasi2d, so the best repeat of each method is reported.
REPEAT_COUNT = 3
# In spacings: Qhull gets only the periodic images within this distance of the box.
HALO_WIDTH = 3
# freud's Voronoi fails on a million particles.
MAX_FREUD_PARTICLES = 200_000


def _compute_cluster_sizes(order: Floats, sources: Ints, targets: Ints) -> Ints:
    """Return the sizes of the connected components of two or more ordered particles."""
    is_ordered = order >= np.clip(np.nanmean(order), 0.35, 0.7)
    is_link = is_ordered[sources] & is_ordered[targets]
    endpoints = sources[is_link], targets[is_link]
    graph = coo_array((np.ones(len(endpoints[0]), np.bool_), endpoints), shape=(len(order),) * 2)
    sizes = np.bincount(csgraph.connected_components(graph, directed=False)[1])
    return sizes[sizes > 1]


def _add_periodic_halo(frame: Frame) -> tuple[Floats, Ints]:
    """Return the positions followed by nearby periodic images, and each one's particle index."""
    if frame.box is None:
        return frame.positions, np.arange(len(frame))
    fractional = frame.box.to_fractional(frame.positions) % 1
    max_offset = 0.5 + HALO_WIDTH / np.sqrt(len(frame))
    shifts = list(product((0, -1, 1), repeat=2))
    image_indices = [
        np.flatnonzero((abs(fractional + shift - 0.5) < max_offset).all(axis=1)) for shift in shifts
    ]
    points = np.concatenate(
        [fractional[rows] + shift for rows, shift in zip(image_indices, shifts, strict=True)]
    )
    return points @ frame.box.vectors, np.concatenate(image_indices)


def _run_scipy_pipeline(frame: Frame, symmetry: int) -> Ints:
    """Return the cluster sizes, computed with scipy's Delaunay triangulation."""
    points, particle_indices = _add_periodic_halo(frame)
    mesh, count = Delaunay(points), len(frame)
    corners = (points @ [1, 1j])[mesh.simplices]
    # Each side contributes the part of a Voronoi edge from its midpoint to the circumcenter.
    side = np.roll(corners, -1, axis=1) - corners
    corner_products = -np.roll(side, -1, axis=1).conj() * np.roll(side, 1, axis=1)
    length, cotangent = abs(side).ravel(), -(corner_products.real / corner_products.imag).ravel()
    tail, head = mesh.simplices.ravel(), np.roll(mesh.simplices, -1, axis=1).ravel()
    weight = length * cotangent
    term = weight * (side.ravel() / length) ** symmetry
    real, imaginary, total = (
        (np.bincount(tail, part, len(points)) + np.bincount(head, part, len(points)))[:count]
        for part in (term.real, term.imag, weight)
    )
    is_far = length**2 * (1 + cotangent**2) > (3 * np.median(length[tail < count])) ** 2
    boundary = np.concatenate([tail[is_far], mesh.convex_hull.ravel()])
    order = np.hypot(real, imaginary) / abs(total)
    order[boundary[boundary < count]] = np.nan
    is_primary = tail < count
    return _compute_cluster_sizes(order, tail[is_primary], particle_indices[head[is_primary]])


def _run_freud_pipeline(frame: Frame, symmetry: int) -> Ints:
    """Return the cluster sizes from freud. Its boxes are periodic, so an open frame is padded."""
    lower_corner, extents = frame.positions.min(axis=0), 1.1 * np.ptp(frame.positions, axis=0)
    box = frame.box or Box(*extents, origin=tuple(lower_corner))
    centered = wrap_positions(frame.positions, box) - box.origin - box.vectors.sum(axis=0) / 2
    system = freud.Box(box.lx, box.ly, xy=box.tilt / box.ly), np.pad(centered, [(0, 0), (0, 1)])
    bonds = freud.locality.Voronoi().compute(system).nlist
    order = freud.order.Hexatic(symmetry, weighted=True).compute(system, bonds).particle_order
    return _compute_cluster_sizes(abs(order), bonds.query_point_indices, bonds.point_indices)


def _measure_milliseconds(function: Callable[[Frame], object], frames: list[Frame]) -> float:
    """Return the median CPU time of `function` per frame."""
    durations: list[float] = []
    while sum(durations) < MIN_CPU_SECONDS:
        start = time.process_time()
        function(frames[len(durations) % len(frames)])
        durations.append(time.process_time() - start)
    return 1000 * float(np.median(durations))


def _benchmark_frames(name: str, frames: list[Frame]) -> str:
    """Time every method on `frames`, and return a Markdown table row."""
    symmetry = survey([tessellate(frames[0].positions, frames[0].box)]).symmetry
    settings = AnalysisSettings(symmetry=symmetry)
    previous = cluster_frame(frames[-1], settings)
    measure_clusters(previous), cluster_overlaps(previous, previous)
    counts, peer_counts = [], []

    def run_clustering(frame: Frame) -> None:
        counts.append(len(cluster_frame(frame, settings)))

    def run_full_frame(frame: Frame) -> None:
        nonlocal previous
        clusters = cluster_frame(frame, settings)
        measure_clusters(clusters), cluster_overlaps(previous, clusters)
        previous = clusters

    functions = (
        run_clustering,
        run_full_frame,
        lambda frame: peer_counts.append(len(_run_scipy_pipeline(frame, symmetry))),
        lambda frame: Delaunay(frame.positions),
    )
    timings = [
        [_measure_milliseconds(function, frames) for function in functions]
        for _ in range(REPEAT_COUNT)
    ]
    clustering_ms, full_frame_ms, scipy_ms, delaunay_ms = np.min(timings, axis=0)
    fastest_peer_ms, freud_cell = scipy_ms, "–"
    if len(frames[0]) <= MAX_FREUD_PARTICLES:
        freud_ms = _measure_milliseconds(lambda frame: _run_freud_pipeline(frame, symmetry), frames)
        fastest_peer_ms, freud_cell = min(scipy_ms, freud_ms), f"{freud_ms:.1f}"
    return (
        f"| {name} | {len(frames[0]):,} | {clustering_ms:.2f} | {scipy_ms:.1f} | {freud_cell} "
        f"| {fastest_peer_ms / clustering_ms:.1f}× | {counts[0]:,} / {peer_counts[0]:,} "
        f"| {full_frame_ms:.2f} | {delaunay_ms:.1f} | {delaunay_ms / full_frame_ms:.1f}× |"
    )


def _generate_inputs() -> Iterator[tuple[str, list[Frame]]]:
    simulation = Simulation(VibratedBox(gamma=4.5, seed=1))
    simulation.run(20)
    frames = list(simulation.frames(FRAME_COUNT, cycles_per_frame=1))
    yield "simulated, periodic", frames
    yield "a corner of it, open", [Frame(f.positions[abs(f.positions).max(1) < 10]) for f in frames]
    rng = np.random.default_rng(0)
    lattice = np.indices((210, 210)).reshape(2, -1).T @ [[1, 0], [0.5, 3**0.5 / 2]]
    in_drop = np.sin(lattice[:, 0] / 9) * np.sin(lattice[:, 1] / 7) > 0.3
    drops = rng.permutation(lattice[in_drop | (rng.random(len(lattice)) < 0.02)])
    yield "drops in a gas, open", [Frame(rng.normal(drops, 0.1)) for _ in range(FRAME_COUNT)]
    large_lattice = rng.permutation(np.indices((1000, 1000)).reshape(2, -1).T)
    yield "disordered, periodic", [Frame(rng.normal(large_lattice, 0.25), box=Box(1000, 1000))]


def _print_table(inputs: Iterator[tuple[str, list[Frame]]]) -> None:
    freud.parallel.set_num_threads(1)
    print(
        "| Frame | Particles | quasi2d (ms) | scipy pipeline (ms) | freud pipeline (ms) | Speedup "
        "| Clusters, quasi2d / scipy | With properties, contacts and overlaps (ms) "
        "| scipy's Delaunay alone (ms) | Speedup |"
    )
    print("|---" + "|---:" * 9 + "|")
    for name, frames in inputs:
        print(_benchmark_frames(name, frames), flush=True)


def _read_first_frames(path: str) -> tuple[str, list[Frame]]:
    trajectory = read(path)
    return Path(path).name, [
        trajectory[index] for index in range(min(FRAME_COUNT, len(trajectory)))
    ]


def main() -> None:
    _print_table(_generate_inputs())


if __name__ == "__main__":
    _print_table(map(_read_first_frames, sys.argv[1:]))
