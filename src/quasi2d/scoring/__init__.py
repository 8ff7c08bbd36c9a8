"""Scoring of positions, cluster labels and tracks from any method against a ground truth."""

lazy from quasi2d.scoring.api import score_clusters, score_positions, score_result, score_tracks
lazy from quasi2d.scoring.scores import ClusterScores, PositionScores, Scores, TrackScores

__all__ = [
    "ClusterScores",
    "PositionScores",
    "Scores",
    "TrackScores",
    "score_clusters",
    "score_positions",
    "score_result",
    "score_tracks",
]
