"""The modularity optimizer against networkit, igraph, python-louvain and leidenalg, on one core.

quasi2d is timed from the list of links to the labels. Each peer gets a prebuilt graph that
omits the particles without links.
"""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

import community as python_louvain
import igraph
import leidenalg
import networkit
import networkx as nx
import numpy as np

from quasi2d.analysis.clustering.clusters import cluster_frame
from quasi2d.analysis.clustering.modularity import find_communities
from quasi2d.analysis.clustering.network import Network
from quasi2d.analysis.settings import AnalysisSettings, NullModel
from quasi2d.core.arrays import Ints
from quasi2d.core.frames import Frame
from quasi2d.simulate import Planting, Simulation, VibratedBox, plant

FRAME_COUNT = 4
# Methods run interleaved until each has used this time. The fastest repetition is reported.
TIME_BUDGET_SECONDS, MAX_REPETITIONS = 0.3, 15

type ModularityScorer = Callable[[], float]
type TimedJob = Callable[[], ModularityScorer]
"""The timed work on one frame. It returns an untimed function that scores the result."""


def _renumber_links(network: Network) -> Ints:
    """Return the links with the linked particles numbered consecutively."""
    return np.unique(network.links, return_inverse=True)[1]


def _build_weighted_graph(network: Network) -> nx.Graph[int]:
    """Return the weighted graph of the linked particles."""
    graph: nx.Graph[int] = nx.empty_graph(_renumber_links(network).max() + 1)
    rows = zip(*_renumber_links(network).T.tolist(), network.weights.tolist(), strict=True)
    graph.add_weighted_edges_from(rows)
    return graph


def _prepare_quasi2d(null: NullModel, restarts: int, network: Network) -> TimedJob:
    """Return a job that runs `find_communities`."""
    order, positions = network.order.magnitude, network.tessellation.positions
    settings = AnalysisSettings(null=null, restarts=restarts)

    def run_job() -> ModularityScorer:
        partition = find_communities(
            network.links, order, network.ordered_fraction, positions, settings
        )
        return lambda: partition.modularity

    return run_job


def _prepare_networkit(network: Network, *, refine: bool = False) -> TimedJob:
    """Return a job that runs networkit's PLM on one thread."""
    networkit.setNumberOfThreads(1)
    graph = networkit.nxadapter.nx2nk(_build_weighted_graph(network), "weight")

    def run_job() -> ModularityScorer:
        louvain = networkit.community.PLM(graph, refine=refine)
        louvain.run()
        return lambda: networkit.community.Modularity().getQuality(louvain.getPartition(), graph)

    return run_job


def _prepare_igraph(network: Network) -> TimedJob:
    """Return a job that runs igraph's multilevel method."""
    graph, weights = igraph.Graph(_renumber_links(network).tolist()), network.weights.tolist()

    def run_job() -> ModularityScorer:
        partition = graph.community_multilevel(weights=weights)
        return lambda: partition.modularity

    return run_job


def _prepare_python_louvain(network: Network) -> TimedJob:
    """Return a job that runs python-louvain."""
    graph = _build_weighted_graph(network)

    def run_job() -> ModularityScorer:
        partition = python_louvain.best_partition(graph, random_state=0)
        return lambda: python_louvain.modularity(partition, graph)

    return run_job


def _prepare_leidenalg(network: Network) -> TimedJob:
    """The constant Potts model at resolution 0 sums the signed weights inside communities."""
    graph, weights = igraph.Graph(_renumber_links(network).tolist()), network.weights
    signed_weights = (weights - weights.mean()).tolist()

    def run_job() -> ModularityScorer:
        partition = leidenalg.find_partition(
            graph,
            leidenalg.CPMVertexPartition,
            weights=signed_weights,
            resolution_parameter=0,
            seed=0,
        )
        return lambda: partition.quality() / 2 / weights.sum()

    return run_job


ONE_PASS = "quasi2d, one pass"
METHODS: dict[tuple[NullModel, str], Callable[[Network], TimedJob]] = {
    ("entropic", ONE_PASS): partial(_prepare_quasi2d, "entropic", 1),
    ("newman-girvan", ONE_PASS): partial(_prepare_quasi2d, "newman-girvan", 1),
    ("newman-girvan", "networkit"): _prepare_networkit,
    ("newman-girvan", "networkit, refined"): partial(_prepare_networkit, refine=True),
    ("newman-girvan", "igraph"): _prepare_igraph,
    ("newman-girvan", "python-louvain"): _prepare_python_louvain,
    ("newman-girvan", "quasi2d, 20 restarts"): partial(_prepare_quasi2d, "newman-girvan", 20),
    ("geographic", ONE_PASS): partial(_prepare_quasi2d, "geographic", 1),
    ("geographic", "leidenalg"): _prepare_leidenalg,
    ("geographic", "quasi2d, 20 restarts"): partial(_prepare_quasi2d, "geographic", 20),
}


def compare_optimizers(name: str, frames: Sequence[Frame]) -> None:
    """Print one table row per method. Distinct frames keep branch prediction realistic."""
    networks = [cluster_frame(frame, AnalysisSettings(symmetry=4)).network for frame in frames]
    jobs = {method: [*map(prepare, networks)] for method, prepare in METHODS.items()}
    jobs["geographic", ONE_PASS][0]()  # Trigger JIT compilation.
    durations: dict[tuple[NullModel, str], list[float]] = {method: [] for method in METHODS}
    results = {}
    for _ in range(MAX_REPETITIONS):
        for method, times in durations.items():
            if math.fsum(times) < TIME_BUDGET_SECONDS:
                start = time.perf_counter()
                results[method] = [job() for job in jobs[method]]
                times.append(time.perf_counter() - start)
    for (null, method), times in durations.items():
        ratio = min(times) / min(durations[null, ONE_PASS])
        modularity = np.mean([score() for score in results[null, method]])
        milliseconds = 1e3 * min(times) / len(frames)
        print(
            f"| {name} | {null} | {method} | {milliseconds:.2f} | {ratio:.1f} | {modularity:.5f} |"
        )


def main() -> None:
    """Print the comparison for a simulated liquid and a planted crystal."""
    print("| Frames | Null model | Method | ms per frame | Relative to one pass | Modularity |")
    print("|---|---|---|---:|---:|---:|")
    liquid = Simulation(VibratedBox(gamma=4.5))
    liquid.run(100)
    compare_optimizers("simulated liquid", list(liquid.frames(FRAME_COUNT)))
    crystal = plant(Planting(frames=FRAME_COUNT, side=112, sizes=(2500,), thermal_noise=0.06))
    compare_optimizers("planted crystal in liquid", list(crystal))
