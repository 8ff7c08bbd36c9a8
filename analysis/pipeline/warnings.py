"""Warnings about the input that affect the result. The summary stores them as `notes`."""

from collections.abc import Iterator, Sequence

import pandas as pd

from quasi2d.analysis.pipeline.plan import AnalysisPlan
from quasi2d.analysis.pipeline.sampler import MAX_EXAMPLE_COUNT
from quasi2d.core.frames import TrajectoryMetadata
from quasi2d.formats.messages import format_count


def find_gap_frames(frames: pd.DataFrame, metadata: TrajectoryMetadata) -> list[int]:
    """Return the numbers of the non-blank frames, except the first, that have no predecessor."""
    if metadata.snapshots:
        return []
    observed = frames[frames["undefined"] < frames["particles"]].iloc[1:]
    return observed["frame"][~observed["tracked"]].tolist()


def generate_warnings(
    frames: pd.DataFrame,
    metadata: TrajectoryMetadata,
    plan: AnalysisPlan,
    duplicate_examples: Sequence[tuple[int, int, int]],
) -> Iterator[str]:
    """Yield a message for duplicates, blank frames, gaps, anisotropy and an unsuitable symmetry."""
    if duplicate_count := int(frames["duplicates"].sum()):
        examples = [
            f"frame {number}, rows {first_row} and {second_row}"
            for number, first_row, second_row in duplicate_examples
        ]
        yield (
            f"{format_count(duplicate_count, 'particle')} excluded for duplicating another's "
            f"position: {_format_examples(examples, duplicate_count, '; ')}. "
            "Rows count from 0, without the header."
        )
    if blank := frames["frame"][frames["undefined"] == frames["particles"]].tolist():
        yield (
            f"{format_count(len(blank), 'frame')} in which no particle is surrounded by others, so "
            f"there is no order and no cluster: {_format_examples(blank, len(blank), ', ')}."
        )
    if gaps := find_gap_frames(frames, metadata):
        yield (
            f"{format_count(len(gaps), 'gap')} in time, which no track crosses: before frame "
            f"{_format_examples(gaps, len(gaps), ', ')}."
        )
    estimate = plan.symmetry_estimate
    if estimate.is_anisotropic:
        yield (
            f"Bonds extend {estimate.anisotropy:.2f} times as far in x as in y. If the image has "
            "different scales in x and y, correct them with --scale. An aligned, strained crystal "
            "has the same effect."
        )
    if plan.settings.symmetry == 4 and estimate.symmetry == 6 and not plan.plugins.order_parameter:
        yield "The data appear hexagonal, so fourfold clusters may be spurious. Try --symmetry 6."


def _format_examples(examples: Sequence[object], total_count: int, separator: str) -> str:
    """Join the first few `examples`, and append how many of `total_count` are omitted."""
    omitted_count = total_count - MAX_EXAMPLE_COUNT
    suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return separator.join(map(str, examples[:MAX_EXAMPLE_COUNT])) + suffix
