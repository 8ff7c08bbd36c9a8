"""Checks of the modularity optimizer against independent implementations."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from quasi2d.analysis.clustering.clusters import Clusters, cluster_frame, find_clusters
from quasi2d.validation.method.variants import RunSample
from quasi2d.validation.result import Check


def _has_component_labels(clusters: Clusters) -> bool:
    """Return whether the communities of `clusters` are scipy's connected components."""
    sources, targets = clusters.network.links.T
    adjacency = coo_array(
        (np.ones(len(sources)), (sources, targets)), shape=(len(clusters.labels),) * 2
    )
    return np.array_equal(csgraph.connected_components(adjacency)[1], clusters.communities.labels)


def compare_with_components(sample: RunSample) -> pd.Series[bool]:
    """Return, per frame, whether the communities are the network's connected components."""
    clusters = (cluster_frame(frame, sample.settings) for frame in sample.frames)
    return pd.Series([_has_component_labels(frame_clusters) for frame_clusters in clusters])


def check_optimizer(sample: RunSample, is_component_partition: pd.Series[bool]) -> list[Check]:
    """Check the optimizer against python-louvain, and against the connected components.

    `is_component_partition` is the result of `compare_with_components(sample)`. The
    comparison with python-louvain is omitted if the last frame's network has no edges.
    """
    settings = replace(sample.settings, null="newman-girvan")
    clusters = cluster_frame(sample.frames[-1], settings)
    reference = find_clusters(
        clusters.network, replace(settings, backend="python-louvain", restarts=1)
    )
    checks = [
        Check(
            "Newman-Girvan modularity, less python-louvain's",
            clusters.communities.modularity - reference.communities.modularity,
            low=-1e-4,
            basis="20 restarts against one run of the reference, on the last frame",
        ),
        Check(
            "Share of frames whose entropic clusters are scipy's connected components",
            float(is_component_partition.mean()),
            low=1,
            basis="At resolution 1 every link has W > P",
        ),
    ]
    return checks if len(clusters.network.links) else checks[1:]
