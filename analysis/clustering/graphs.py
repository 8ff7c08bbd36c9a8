"""The particle network (Eq. 2) and the cluster network (Eq. 4) as networkx graphs and GraphML."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import networkx as nx
import numpy as np

from quasi2d.analysis.clustering.clusters import Clusters
from quasi2d.analysis.clustering.properties import measure_clusters
from quasi2d.analysis.geometry.voronoi import wrap_positions
from quasi2d.analysis.settings import ContactRule
from quasi2d.core.arrays import AnyArray
from quasi2d.runtime.output import open_output_file
from quasi2d.runtime.ownership import read_signature
from quasi2d.runtime.paths import PathLike
from quasi2d.runtime.version import __version__

GRAPHML_FORMAT_VERSION = 1


def particle_graph(clusters: Clusters) -> nx.Graph[int]:
    """Build the graph of the ordered particles and their links (Eq. 2).

    Parameters
    ----------
    clusters
        The clusters of one frame.

    Returns
    -------
    networkx.Graph
        Nodes are particle indices, with the attributes `x` and `y` (wrapped into the box), `order`
        (|Q|), `orientation` (degrees) and `cluster` (−1 for none). Edges have the attribute
        `weight`, |Qn||Qm|.
    """
    network, cells = clusters.network, clusters.tessellation
    nodes = np.flatnonzero(network.is_ordered)
    x, y = wrap_positions(cells.positions[nodes], cells.box).T
    columns = {
        "x": x,
        "y": y,
        "order": network.order.magnitude[nodes],
        "orientation": network.order.orientation[nodes],
        "cluster": clusters.labels[nodes],
    }
    graph = _create_graph(nodes.tolist(), columns)
    graph.add_weighted_edges_from(
        zip(*network.links.T.tolist(), network.weights.tolist(), strict=True)
    )
    return graph


def cluster_graph(clusters: Clusters, contact: ContactRule = "shared") -> nx.Graph[int]:
    """Build the graph of the clusters and their contacts (Eq. 4).

    Parameters
    ----------
    clusters
        The clusters of one frame.
    contact
        The contact rule, as in `cluster_contacts`.

    Returns
    -------
    networkx.Graph
        Nodes are cluster labels, with the per-cluster fields of `ClusterProperties` as attributes.

    Raises
    ------
    InputError
        If `contact` is unknown.
    """
    properties = measure_clusters(clusters, contact)
    graph = _create_graph(range(len(clusters)), properties.to_columns())
    graph.add_edges_from(properties.contacts.tolist())
    return graph


def find_graph_file(path: Path) -> list[Path]:
    """Return `path` in a list if it has the node attributes of a particle or cluster graph."""
    keys = set(re.findall(rb'<key id="(\w+)" for="node" attr\.name="\1"', read_signature(path)))
    return [path] if {b"x", b"y"} <= keys and keys & {b"order", b"coherence"} else []


def write_graphml(graph: nx.Graph[int], path: PathLike, *, overwrite: bool = False) -> None:
    """Write a graph atomically as GraphML, which networkx, igraph, Gephi and Cytoscape read.

    Parameters
    ----------
    graph
        A graph, such as the result of `particle_graph` or `cluster_graph`.
    path
        The output file.
    overwrite
        Whether to replace an existing file.

    Raises
    ------
    InputError
        If `path` exists and `overwrite` is False.
    """
    with open_output_file(
        path, overwrite=overwrite, find_unlisted=find_graph_file
    ) as temporary_path:
        nx.write_graphml(graph, temporary_path, named_key_ids=True)


def _create_graph(nodes: Iterable[int], columns: Mapping[str, AnyArray]) -> nx.Graph[int]:
    """Return a graph without edges. Attributes have built-in types, which GraphML supports."""
    graph: nx.Graph[int] = nx.Graph(
        format_version=GRAPHML_FORMAT_VERSION, quasi2d_version=__version__
    )
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    for node, row in zip(nodes, rows, strict=True):
        graph.add_node(node, **dict(zip(columns, row, strict=True)))
    return graph
