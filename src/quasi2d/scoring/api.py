"""The scoring functions."""

import logging

import numpy as np

from quasi2d.core.errors import InputError
from quasi2d.core.validators import require_integer, require_positive
from quasi2d.formats.options import FrameSelection, ReadOptions
from quasi2d.scoring.alignment import Alignment, align_tables
from quasi2d.scoring.labels import ColumnNames
from quasi2d.scoring.loading import Scorable, load_particles
from quasi2d.scoring.metrics import (
    compute_cluster_scores,
    compute_position_scores,
    compute_track_scores,
)
from quasi2d.scoring.particles import ParticleTable
from quasi2d.scoring.scores import ClusterScores, PositionScores, Scores, TrackScores

_logger = logging.getLogger(__name__)


def score_result(
    truth: Scorable,
    result: Scorable,
    *,
    tolerance: float | None = None,
    min_size: int = 1,
    frames: FrameSelection | None = None,
    background: int | None = None,
    truth_columns: ColumnNames | None = None,
    result_columns: ColumnNames | None = None,
) -> Scores:
    """Score the positions, cluster labels and tracks that `truth` and `result` both have.

    Rows are matched within each frame: by position if both inputs have one, else by a `particle`
    column, else by order. Negative and missing labels are the background.

    Parameters
    ----------
    truth, result
        Anything that `read` takes, a table of labels without positions, an `Analysis` or its
        directory, or an array of labels per frame.
    tolerance
        The maximum distance of matched positions, in their unit. By default, half the median
        nearest-neighbor distance of `truth`.
    min_size
        Count only the true clusters of this many particles in a recall, and only such found
        clusters in a precision.
    frames
        The frames to score, as START:STOP:STRIDE. By default all, or those of an `Analysis`.
    background
        The background label of a column without negative or missing labels, such as 0.
    truth_columns, result_columns
        Columns by name, as in cluster=NAME,track=NAME,x=NAME,y=NAME,frame=NAME.

    Returns
    -------
    Scores
        The scores of `score_positions`, `score_clusters` and `score_tracks`, where they apply.

    Raises
    ------
    InputError
        If an input cannot be read, the rows cannot be matched, or there is nothing to compare.
    """
    alignment = _load_and_align(
        truth, result, tolerance, min_size, frames, background, truth_columns, result_columns
    )
    cluster_columns, track_columns = (
        _find_cluster_columns(alignment),
        _find_track_columns(alignment),
    )
    if alignment.offsets is None and not (cluster_columns or track_columns):
        raise _create_column_error(alignment, "positions or labels", "cluster")
    if cluster_columns:
        _check_labels(alignment, cluster_columns, background)
    offsets = alignment.offsets
    return Scores(
        None if offsets is None else compute_position_scores(alignment, offsets),
        compute_cluster_scores(alignment, cluster_columns, min_size) if cluster_columns else None,
        compute_track_scores(alignment, track_columns, min_size) if track_columns else None,
    )


def score_positions(
    truth: Scorable,
    result: Scorable,
    *,
    tolerance: float | None = None,
    frames: FrameSelection | None = None,
    truth_columns: ColumnNames | None = None,
    result_columns: ColumnNames | None = None,
) -> PositionScores:
    """Score located particles against their true positions.

    In each frame, pairs within `tolerance` are matched one to one, nearest first. The parameters
    are those of `score_result`.

    Returns
    -------
    PositionScores
        The precision and recall of the detections, and the error of the matched ones.

    Raises
    ------
    InputError
        If an input cannot be read or has no positions.
    """
    alignment = _load_and_align(
        truth, result, tolerance, 1, frames, None, truth_columns, result_columns
    )
    if alignment.offsets is None:
        raise _create_column_error(alignment, "positions", "x=NAME,y")
    return compute_position_scores(alignment, alignment.offsets)


def score_clusters(
    truth: Scorable,
    result: Scorable,
    *,
    tolerance: float | None = None,
    min_size: int = 1,
    frames: FrameSelection | None = None,
    background: int | None = None,
    truth_columns: ColumnNames | None = None,
    result_columns: ColumnNames | None = None,
) -> ClusterScores:
    """Score a cluster label per particle against the true labels.

    In each frame, clusters are matched one to one, by decreasing number of shared particles. The
    parameters are those of `score_result`.

    Returns
    -------
    ClusterScores
        The precision and recall in particles, and the adjusted Rand index.

    Raises
    ------
    InputError
        If an input cannot be read or has no cluster labels, or the rows cannot be matched.
    """
    alignment = _load_and_align(
        truth, result, tolerance, min_size, frames, background, truth_columns, result_columns
    )
    if not (columns := _find_cluster_columns(alignment)):
        raise _create_column_error(alignment, "cluster labels", "cluster")
    _check_labels(alignment, columns, background)
    return compute_cluster_scores(alignment, columns, min_size)


def score_tracks(
    truth: Scorable,
    result: Scorable,
    *,
    tolerance: float | None = None,
    min_size: int = 1,
    frames: FrameSelection | None = None,
    background: int | None = None,
    truth_columns: ColumnNames | None = None,
    result_columns: ColumnNames | None = None,
) -> TrackScores:
    """Score the tracks of particles or of clusters against the true tracks.

    The rows of one track in one frame are matched as in `score_clusters`. The parameters are those
    of `score_result`.

    Returns
    -------
    TrackScores
        The precision and recall of the links between frames.

    Raises
    ------
    InputError
        If an input cannot be read or has no tracks, or the rows cannot be matched.
    """
    alignment = _load_and_align(
        truth, result, tolerance, min_size, frames, background, truth_columns, result_columns
    )
    if not (columns := _find_track_columns(alignment, accepts_clusters=True)):
        raise _create_column_error(alignment, "tracks of the same kind in 2 frames", "track")
    return compute_track_scores(alignment, columns, min_size)


def _load_and_align(
    truth: Scorable,
    result: Scorable,
    tolerance: float | None,
    min_size: int,
    frames: FrameSelection | None,
    background: int | None,
    truth_columns: ColumnNames | None,
    result_columns: ColumnNames | None,
) -> Alignment:
    if tolerance is not None:
        require_positive("tolerance", tolerance)
    if background is not None:
        require_integer("background", background, -1)
    require_integer("min_size", min_size, 1)
    options = ReadOptions(frames=frames)
    return align_tables(
        load_particles(truth, "truth", truth_columns, background),
        load_particles(result, "result", result_columns, background),
        tolerance,
        options,
    )


def _find_cluster_columns(alignment: Alignment) -> tuple[str, str] | None:
    true, found = alignment.truth.find_cluster_column(), alignment.result.find_cluster_column()
    return (true, found) if true and found else None


def _find_track_columns(
    alignment: Alignment, *, accepts_clusters: bool = False
) -> tuple[str, str] | None:
    """Return the first pair of columns that both track clusters, or both track particles.

    With `accepts_clusters`, a table without a track column has tracks as its cluster labels.
    """
    truth, result = alignment.truth, alignment.result
    if len(truth.rows_by_frame) < 2:
        return None
    is_explicit = "track" in truth.selected_columns and "track" in result.selected_columns
    true_columns, found_columns = (
        table.find_track_columns() or [table.find_cluster_column() or ""] * accepts_clusters
        for table in (truth, result)
    )
    pairs = (
        (true, found)
        for true in filter(None, true_columns)
        for found in filter(None, found_columns)
        if is_explicit
        or (result.labels[found] < 0).all()
        or truth.has_groups(true) == result.has_groups(found)
    )
    return next(pairs, None)


def _check_labels(alignment: Alignment, columns: tuple[str, str], background: int | None) -> None:
    """Warn about the likely causes of a low score that are not the method's errors."""
    truth, result = alignment.truth, alignment.result
    if 2 * len(alignment.true_rows) < min(len(truth), len(result)):
        _logger.warning("Under half of the positions match. Check their units and their origin.")
    for table, column in zip((truth, result), columns, strict=True):
        labels = table.labels[column]
        if background is None and labels.min() == 0 < labels.max() and np.mean(labels == 0) > 0.5:
            _logger.warning(
                "The lowest label of %s counts as a cluster. Pass it as `background` if it is not.",
                table.name,
            )


def _create_column_error(alignment: Alignment, subject: str, role: str) -> InputError:
    contents = "; ".join(map(_describe_columns, (alignment.truth, alignment.result)))
    return InputError(
        f"Expected {subject} in both inputs: {contents}. Set `truth_columns` or `result_columns` "
        f"to {role}=NAME."
    )


def _describe_columns(table: ParticleTable) -> str:
    columns = [*([] if table.positions is None else ["x", "y"]), *table.labels]
    return f"{table.name} has {', '.join(columns)}"
