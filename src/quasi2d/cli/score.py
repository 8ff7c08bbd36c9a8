"""`quasi2d score`."""

from pathlib import Path

from quasi2d.cli.findings import print_labeled_lines
from quasi2d.cli.options import Flag
from quasi2d.core.errors import InputError
lazy from quasi2d.scoring import Scores, score_result


def score(
    truth: Path,
    result: Path,
    /,
    *,
    out: Path | None = None,
    tolerance: float | None = None,
    min_size: int = 1,
    frames: str | None = None,
    background: int | None = None,
    truth_columns: str | None = None,
    result_columns: str | None = None,
    overwrite: Flag = False,
) -> None:
    """Score positions, cluster labels or tracks against a ground truth.

    Parameters
    ----------
    truth
        A table or trajectory with the true positions, labels or tracks.
    result
        The same from any method, or the directory of an analysis.
    out
        A JSON file for the scores.
    tolerance
        The maximum distance of matched positions, in their unit. By default, half the median
        nearest-neighbour distance of the truth.
    min_size
        Count only clusters of at least this many particles.
    frames
        The frames to score, as START:STOP:STRIDE.
    background
        The background label of a column without negative or missing labels, such as 0.
    truth_columns
        Columns of the truth, as in cluster=NAME,track=NAME,x=NAME,y=NAME,frame=NAME.
    result_columns
        The same for the result.
    overwrite
        Replace an existing file.
    """
    if out is not None and out.resolve() in (truth.resolve(), result.resolve()):
        raise InputError(f"out must differ from the inputs, got {out}.", "out")
    scores = score_result(
        truth,
        result,
        tolerance=tolerance,
        min_size=min_size,
        frames=frames,
        background=background,
        truth_columns=truth_columns,
        result_columns=result_columns,
    )
    _print_scores(scores)
    if out is not None:
        scores.save(out, overwrite=overwrite)
        print(f"Wrote {out}")


def _print_scores(scores: Scores) -> None:
    if positions := scores.positions:
        print_labeled_lines(
            f"Positions: {positions.found_count:,} found, {positions.true_count:,} true, matched "
            f"within {positions.tolerance:.3g}",
            _format_ratios({"precision": positions.precision, "recall": positions.recall})
            | {
                "rms error": f"{positions.rms_error:.3g}, with a mean offset of "
                f"({positions.mean_offset_x:.2g}, {positions.mean_offset_y:.2g})"
            },
        )
    if clusters := scores.clusters:
        print_labeled_lines(
            f"Clusters: {clusters.found_count:,} found ({clusters.result_column}), "
            f"{clusters.true_count:,} true ({clusters.truth_column})",
            _format_ratios({"precision": clusters.precision, "recall": clusters.recall})
            | {"Rand index": f"{clusters.adjusted_rand_index:.4f} (adjusted)"},
        )
    if tracks := scores.tracks:
        print_labeled_lines(
            f"Track links: {tracks.found_link_count:,} found ({tracks.result_column}), "
            f"{tracks.true_link_count:,} true ({tracks.truth_column})",
            _format_ratios({"precision": tracks.link_precision, "recall": tracks.link_recall}),
        )


def _format_ratios(ratios: dict[str, float]) -> dict[str, str]:
    return {name: f"{value:.4f}".replace("nan", "undefined") for name, value in ratios.items()}
