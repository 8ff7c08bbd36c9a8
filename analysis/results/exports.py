"""Optional files of a result for other programs: the annotated GSD and the GraphML networks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quasi2d.analysis.clustering.clusters import restore_clusters
from quasi2d.analysis.results.analysis import Analysis
from quasi2d.analysis.results.directory import (
    ANNOTATED_FILE,
    CLUSTER_GRAPH_FILE,
    PARTICLE_GRAPH_FILE,
)
from quasi2d.analysis.results.particle_table import RESULT_LABELS, FrameSink
from quasi2d.core.frames import TrajectoryMetadata
lazy from quasi2d.analysis.clustering.graphs import cluster_graph, particle_graph, write_graphml
lazy from quasi2d.formats.writers.annotated_gsd import open_annotated_gsd


@contextmanager
def open_annotated_export(directory: Path, metadata: TrajectoryMetadata) -> Iterator[FrameSink]:
    """Yield a sink that appends each labeled frame to `annotated.gsd` in `directory`."""
    with open_annotated_gsd(directory / ANNOTATED_FILE, metadata) as append:
        yield lambda frame: append(frame, {name: frame.labels[name] for name in RESULT_LABELS})


def write_graphs(analysis: Analysis, directory: Path) -> None:
    """Write the particle and cluster networks of the first frame, from its stored labels."""
    settings = analysis.summary.resolved
    clusters = restore_clusters(analysis.samples[0], settings)
    write_graphml(particle_graph(clusters), directory / PARTICLE_GRAPH_FILE)
    write_graphml(cluster_graph(clusters, settings.contact), directory / CLUSTER_GRAPH_FILE)
