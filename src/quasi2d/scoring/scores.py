"""The results of scoring. Each is also a mapping from field name to value."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from quasi2d.runtime.output import open_output_file
from quasi2d.runtime.paths import PathLike


@dataclass(frozen=True, kw_only=True)
class MatchScores(Mapping[str, Any]):
    """Precision and recall. A ratio with a zero denominator is NaN.

    Attributes
    ----------
    precision
        The fraction of the result that is true.
    recall
        The fraction of the truth that is in the result.
    f1
        Their harmonic mean.
    """

    precision: float
    recall: float
    f1: float

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in fields(self))

    def __len__(self) -> int:
        return len(fields(self))

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        return vars(self)[name]


@dataclass(frozen=True, kw_only=True)
class PositionScores(MatchScores):
    """Detection scores, with `precision`, `recall` and `f1` counted in particles.

    Attributes
    ----------
    rms_error
        The root mean square distance of matched pairs, in the unit of the positions.
    mean_offset_x, mean_offset_y
        The mean of result minus truth, which reveals another pixel convention.
    tolerance
        The maximum distance of a matched pair.
    true_count, found_count, matched_count
        The particles of the truth, of the result and of both, summed over frames.
    """

    rms_error: float
    mean_offset_x: float
    mean_offset_y: float
    tolerance: float
    true_count: int
    found_count: int
    matched_count: int


@dataclass(frozen=True, kw_only=True)
class ClusterScores(MatchScores):
    """Scores of cluster labels, with `precision`, `recall` and `f1` counted in particles.

    A particle is correct if its found cluster is matched with its true cluster. The matching is
    one to one, so a split lowers the recall and a merge lowers the precision.

    Attributes
    ----------
    adjusted_rand_index
        The mean over frames, with the background as one class: 1 for equal partitions, and about 0
        for independent ones.
    membership_precision, membership_recall
        Precision and recall of belonging to any cluster, which ignore splits and merges.
    true_count, found_count
        The clusters of the truth and of the result, summed over frames.
    truth_column, result_column
        The columns that were compared.
    """

    adjusted_rand_index: float
    membership_precision: float
    membership_recall: float
    true_count: int
    found_count: int
    truth_column: str
    result_column: str


@dataclass(frozen=True, kw_only=True)
class TrackScores(MatchScores):
    """Scores of tracks, with `precision`, `recall` and `f1` counted in tracked particles.

    A link joins two consecutive appearances of a track.

    Attributes
    ----------
    link_precision
        The fraction of found links whose ends are matched with the same true track.
    link_recall
        The fraction of true links whose ends are matched with the same found track.
    true_link_count, found_link_count
        The links of the truth and of the result.
    truth_column, result_column
        The columns that were compared.
    """

    link_precision: float
    link_recall: float
    true_link_count: int
    found_link_count: int
    truth_column: str
    result_column: str


@dataclass(frozen=True, slots=True)
class Scores:
    """Every score that two inputs allow.

    Attributes
    ----------
    positions, clusters, tracks
        None if an input lacks the columns.
    """

    positions: PositionScores | None
    clusters: ClusterScores | None
    tracks: TrackScores | None

    def to_dict(self) -> dict[str, Any]:
        """Return the main scores, followed by each group in full, with None for NaN.

        `precision`, `recall` and `f1` are those of the clusters, else of the positions, else of the
        tracks.
        """
        groups = {
            name: {key: None if _is_nan(value) else value for key, value in scores.items()}
            for name in ("tracks", "positions", "clusters")
            if (scores := getattr(self, name)) is not None
        }
        merged = {key: value for scores in groups.values() for key, value in scores.items()}
        return {key: merged[key] for key in _MAIN_KEYS if key in merged} | groups

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write `to_dict()` to `path` as JSON. An existing file needs `overwrite`."""
        with open_output_file(path, overwrite=overwrite) as temporary_path:
            temporary_path.write_text(json.dumps(self.to_dict(), indent=2) + "\n")


_MAIN_KEYS = (
    *("precision", "recall", "f1", "rms_error"),
    *("adjusted_rand_index", "link_precision", "link_recall"),
)


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
