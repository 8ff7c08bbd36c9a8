"""Agreement between detected clusters and planted crystallites. The label −1 is the background."""

import numpy as np
import pandas as pd

from quasi2d.core.arrays import AnyArray
from quasi2d.core.frames import Frame
from quasi2d.scoring.matching import BACKGROUND_LABEL, count_overlaps


def compute_match_columns(frame: Frame, cluster_labels: AnyArray) -> dict[str, AnyArray]:
    """Return the columns of `match_crystallites` as arrays, for concatenation over frames."""
    true_labels, is_interior = frame.labels["true_track"], frame.labels["true_interior"] > 0
    tracks, sizes = np.unique(true_labels[true_labels != BACKGROUND_LABEL], return_counts=True)
    pair_tracks, pair_clusters, pair_counts = count_overlaps(true_labels, cluster_labels)
    order = np.lexsort((-pair_counts, pair_tracks))
    best = order[np.unique(pair_tracks[order], return_index=True)[1]]
    rows = np.searchsorted(tracks, pair_tracks[best])
    clusters, overlaps = np.full(len(tracks), BACKGROUND_LABEL), np.zeros(len(tracks))
    clusters[rows], overlaps[rows] = pair_clusters[best], pair_counts[best]
    interior_rows = np.searchsorted(tracks, true_labels[is_interior])
    interior_labels = cluster_labels[is_interior]
    is_found = (interior_labels == clusters[interior_rows]) & (interior_labels != BACKGROUND_LABEL)
    interior_sizes = np.bincount(interior_rows, minlength=len(tracks))
    cluster_sizes = np.bincount(cluster_labels - BACKGROUND_LABEL, minlength=1)
    return {
        "track": tracks,
        "size": sizes,
        "cluster": clusters,
        "interior_share": np.bincount(interior_rows, is_found, minlength=len(tracks))
        / np.where(interior_sizes, interior_sizes, np.nan),
        "recall": overlaps / sizes,
        "precision": overlaps / np.maximum(cluster_sizes[clusters - BACKGROUND_LABEL], 1),
    }


def match_crystallites(frame: Frame, cluster_labels: AnyArray) -> pd.DataFrame:
    """Match each planted crystallite to the cluster that contains the largest part of it.

    Parameters
    ----------
    frame
        A synthetic frame with the labels `true_track` and `true_interior`. Particles that the
        camera missed are not counted.
    cluster_labels
        The detected cluster of each particle, shape (n,).

    Returns
    -------
    pandas.DataFrame
        One row per crystallite: its `track` and `size`, the matched `cluster`, the fractions of its
        interior (`interior_share`) and of all its particles (`recall`) in that cluster, and the
        fraction of the cluster that belongs to it (`precision`).
    """
    return pd.DataFrame(compute_match_columns(frame, cluster_labels))
