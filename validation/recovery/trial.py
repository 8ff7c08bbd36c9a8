"""Analyze a synthetic trajectory, and score the result against its ground truth."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from quasi2d.analysis.clustering.plugins import NO_PLUGINS, Plugins
from quasi2d.analysis.pipeline.analyze import analyze
from quasi2d.analysis.results.analysis import Analysis
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics.paper import SIZE_DECADE
from quasi2d.core.arrays import AnyArray
from quasi2d.core.frames import Frame, Trajectory
from quasi2d.scoring.matching import BACKGROUND_LABEL, compute_adjusted_rand_index
from quasi2d.simulate.synthetic.trajectory import SyntheticTrajectory
from quasi2d.validation.recovery.metrics import compute_match_columns

MIN_SCORED_SIZE = 50
MIN_INTERIOR_FRACTION = 0.95
TARGET_FRACTION = 0.95
# Below MIN_SCORED_SIZE, so that a crystallite of that size counts without its boundary particles.
MIN_TRACK_SIZE = 40


@dataclass(frozen=True, slots=True, eq=False)
class RecoveryTrial:
    """An analysis, and the match of each planted crystallite in each observed frame.

    Attributes
    ----------
    truth
        The synthetic trajectory with its true tracks.
    analysis
        The analysis of the observed frames.
    matches
        The columns of `match_crystallites`, with `frame`, `planted_size` and the `found_track` of
        the matched cluster.
    rand_index
        The adjusted Rand index, averaged over frames.
    rand_index_from_20
        The same, with clusters of fewer than 20 particles, which no fit uses, as background.
    """

    truth: SyntheticTrajectory
    analysis: Analysis
    matches: pd.DataFrame
    rand_index: float
    rand_index_from_20: float

    def compute_scores(self) -> dict[str, float]:
        """Return the scores of crystallites of at least `MIN_SCORED_SIZE` particles, by column."""
        large = self.matches[self.matches["planted_size"] >= MIN_SCORED_SIZE]
        return {
            "rand_index": self.rand_index,
            "rand_index_from_20": self.rand_index_from_20,
            **self.score_matches(large),
            "false_links": self._compute_false_link_fraction(),
            "lifespan_ratio": self.analysis.summary.stride
            * _estimate_mean_lifespan(self.analysis.tracks)
            / (_estimate_mean_lifespan(self.truth.tracks) or np.nan),
        }

    def score_matches(self, matches: pd.DataFrame) -> dict[str, float]:
        """Return the scores of `matches`, a subset of `self.matches` with complete true tracks."""
        true_tracks = matches.groupby("track")
        previous = true_tracks["found_track"].shift()
        is_linked = (matches["found_track"] == previous) & (previous != BACKGROUND_LABEL)
        true_spans = true_tracks["frame"].agg(["min", "max"]).to_numpy()
        found_tracks = self.analysis.tracks.set_index("track")[["first_frame", "last_frame"]]
        found_spans = found_tracks.reindex(true_tracks["found_track"].first()).to_numpy()
        precision = matches["precision"][matches["cluster"] != BACKGROUND_LABEL]
        return {
            "found": float((matches["interior_share"].dropna() >= MIN_INTERIOR_FRACTION).mean()),
            "recall": float(matches["recall"].mean()),
            "precision": float(precision.mean()),
            "size_ratio": float((matches["recall"] / precision).median()),
            "links_found": float(is_linked[previous.notna()].mean()),
            "whole_tracks": float((true_spans == found_spans).all(axis=1).mean()),
        }

    def match_events(self) -> list[bool]:
        """Return whether each planted merge and split is recorded, with its cluster and frame."""
        events, tracks = self.analysis.events, self.truth.tracks
        cluster_by_track_and_frame = self.matches.set_index(["track", "frame"])["cluster"].to_dict()
        merges, splits = (events[events["kind"] == kind] for kind in ("merge", "split"))
        recorded_merges = set(zip(merges["frame"] - 1, merges["earlier_cluster"], strict=True))
        recorded_splits = set(zip(splits["frame"], splits["later_cluster"], strict=True))
        frames_before_merge = tracks["last_frame"][tracks["merged_into"] != BACKGROUND_LABEL]
        frames_after_split = tracks["first_frame"][tracks["split_from"] != BACKGROUND_LABEL]
        return [
            (frame, cluster_by_track_and_frame[track, frame]) in recorded
            for frames_by_track, recorded in (
                (frames_before_merge, recorded_merges),
                (frames_after_split, recorded_splits),
            )
            for track, frame in frames_by_track.items()
        ]

    def _compute_false_link_fraction(self) -> float:
        """Return the fraction of track links into large clusters that change crystallite."""
        owners = self.matches.sort_values("precision").drop_duplicates(
            ["frame", "cluster"], keep="last"
        )
        clusters = self.analysis.clusters[["frame", "cluster", "size", "track"]].merge(
            owners[["frame", "cluster", "track"]].rename(columns={"track": "owner"}), how="left"
        )
        by_track = clusters.groupby("track")
        is_linked = (by_track.cumcount() > 0) & (clusters["size"] >= MIN_TRACK_SIZE)
        return float((clusters["owner"] != by_track["owner"].shift())[is_linked].mean())


def run_trial(
    truth: SyntheticTrajectory,
    observed: Trajectory,
    settings: AnalysisSettings,
    plugins: Plugins = NO_PLUGINS,
    *,
    score_crystallites: bool = False,
) -> RecoveryTrial:
    """Analyze `observed`, which is `truth` or `film(truth, camera)`, and match it to `truth`.

    With `score_crystallites`, the crystallites replace the clusters and their tracks.
    """
    columns: list[dict[str, AnyArray]] = []
    rand_indices: list[list[float]] = []

    def score_frame(frame: Frame) -> None:
        """Append the matches and the Rand indices of `frame`."""
        cluster_labels = frame.labels["crystallite" if score_crystallites else "cluster"]
        matched = compute_match_columns(frame, cluster_labels)
        columns.append(matched | {"frame": np.full(len(matched["track"]), frame.number)})
        class_indices = cluster_labels - BACKGROUND_LABEL
        is_large = np.bincount(class_indices)[class_indices] >= SIZE_DECADE[0]
        large_labels = np.where(is_large, cluster_labels, BACKGROUND_LABEL)
        true_labels = frame.labels["true_track"]
        rand_indices.append(
            [
                compute_adjusted_rand_index(true_labels, labels)
                for labels in (cluster_labels, large_labels)
            ]
        )

    analysis = analyze(
        observed,
        settings,
        workers=1,
        each_frame=score_frame,
        order_parameter=plugins.order_parameter,
        null_model=plugins.null_model,
        cluster_finder=plugins.cluster_finder,
    )
    if score_crystallites:
        clusters = analysis.crystallites.rename(columns={"crystallite": "cluster"})
        analysis = replace(analysis, clusters=clusters, tracks=analysis.crystallite_tracks)
    matches = pd.DataFrame(
        {
            name: np.concatenate([frame_columns[name] for frame_columns in columns])
            for name in columns[0]
        }
    )
    matches["planted_size"] = truth.tracks["mean_size"].to_numpy()[matches["track"]]
    tracks = analysis.clusters.set_index(["frame", "cluster"])["track"]
    matched = pd.MultiIndex.from_frame(matches[["frame", "cluster"]])
    matches["found_track"] = tracks.reindex(matched, fill_value=BACKGROUND_LABEL).to_numpy()
    return RecoveryTrial(truth, analysis, matches, *np.mean(rand_indices, axis=0).tolist())


def _estimate_mean_lifespan(tracks: pd.DataFrame) -> float:
    """Return the mean lifespan of large tracks for a memoryless model, with censoring."""
    large = tracks[tracks["mean_size"] >= MIN_TRACK_SIZE]
    death_count = int(large["death_seen"].sum())
    return int(large["links"].sum()) / death_count if death_count else np.nan
