"""Alignment of a result with its truth: first the frames, then the rows."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from quasi2d.core.arrays import Floats, Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.selection import select_frame_indices
from quasi2d.scoring.matching import compute_nearest_distances, match_points
from quasi2d.scoring.particles import ParticleTable

_SPACING_FRAME_COUNT = 10
_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, eq=False)
class Alignment:
    """The rows of a truth and of a result that are the same particles.

    Attributes
    ----------
    truth, result
        The scored frames, with the frame numbers of the truth.
    true_rows, found_rows
        The rows of each matched pair, shape (pairs,).
    offsets
        Found minus true position, shape (pairs, 2), or None if an input has no positions.
    tolerance
        The maximum length of an offset.
    """

    truth: ParticleTable
    result: ParticleTable
    true_rows: Ints
    found_rows: Ints
    offsets: Floats | None = None
    tolerance: float = np.nan


def align_tables(
    truth: ParticleTable, result: ParticleTable, tolerance: float | None, options: ReadOptions
) -> Alignment:
    """Match the rows by position if both tables have one, else by identity, else by order."""
    truth, result = _align_frames(truth, result, options)
    if truth.positions is None or result.positions is None:
        return Alignment(truth, result, *_match_unpositioned(truth, result))
    if tolerance is None:
        tolerance = _estimate_spacing(truth) / 2
    empty = np.empty(0, np.int64)
    matches = [(empty, empty, np.empty((0, 2)))]
    for number, found_rows in result.rows_by_frame.items():
        if (true_rows := truth.rows_by_frame.get(number)) is not None:
            box = truth.boxes.get(number) or result.boxes.get(number)
            true, found, offsets = match_points(
                truth.positions[true_rows], result.positions[found_rows], tolerance, box
            )
            matches.append((true_rows[true], found_rows[found], offsets))
    true_rows, found_rows, offsets = map(np.concatenate, zip(*matches, strict=True))
    return Alignment(truth, result, true_rows, found_rows, offsets, tolerance)


def _align_frames(
    truth: ParticleTable, result: ParticleTable, options: ReadOptions
) -> tuple[ParticleTable, ParticleTable]:
    """Return the frames to score, with the result numbered as the truth."""
    true_numbers, found_numbers = np.unique(truth.frames), np.unique(result.frames)
    if truth.frame_names and result.frame_names:
        result = _renumber_by_name(result, truth)
    elif len(truth) == len(result) and result.positions is None and len(found_numbers) == 1:
        result = replace(result, frames=truth.frames)
    elif len(truth) == len(result) and truth.positions is None and len(true_numbers) == 1:
        truth = replace(truth, frames=result.frames)
    elif len(true_numbers) == len(found_numbers) and (true_numbers != found_numbers).any():
        # For example, frames counted from 1, or indices instead of time steps.
        is_shifted = np.ptp(found_numbers - true_numbers) == 0
        is_index = any(np.ptp(side) < len(side) for side in (true_numbers, found_numbers))
        if is_shifted or (is_index and np.ptp(true_numbers) >= 2 * np.ptp(found_numbers)):
            _logger.info("The frames are numbered differently, and are paired in order.")
            frames = true_numbers[np.searchsorted(found_numbers, result.frames)]
            result = replace(result, frames=frames, boxes={}, analyzed_frames=None)
    if result.analyzed_frames is not None:
        truth = truth.select_frames(result.analyzed_frames)
    numbers = np.union1d(truth.frames, result.frames)
    numbers = numbers[select_frame_indices(numbers, options, truth.name)]
    truth, result = truth.select_frames(numbers), result.select_frames(numbers)
    if not truth.rows_by_frame.keys() & result.rows_by_frame.keys():
        raise InputError(f"{truth.name} and {result.name} have no frame number in common.")
    for table, other in ((truth, result), (result, truth)):
        if missing_count := len(other.rows_by_frame.keys() - table.rows_by_frame.keys()):
            _logger.warning(
                "%s lacks %d of the %d frames of %s, which count as errors. Select with `frames`.",
                *(table.name, missing_count, len(other.rows_by_frame), other.name),
            )
    return truth, result


def _renumber_by_name(result: ParticleTable, truth: ParticleTable) -> ParticleTable:
    """Return `result` with the frame numbers that `truth` gives to the same names."""
    numbers = {name: number for number, name in truth.frame_names.items()}
    unused = max(numbers.values()) + 1
    mapping = pd.Series(
        {
            number: numbers.get(name, unused + index)
            for index, (number, name) in enumerate(result.frame_names.items())
        }
    )
    analyzed = result.analyzed_frames
    return replace(
        result,
        frames=np.asarray(mapping.reindex(result.frames)),
        analyzed_frames=None if analyzed is None else np.asarray(mapping.reindex(analyzed)),
    )


def _match_unpositioned(truth: ParticleTable, result: ParticleTable) -> tuple[Ints, Ints]:
    """Return the matched rows of tables that cannot be compared by position."""
    # Without other labels, the `particle` column is the tracks to score, and so is no key.
    has_other_labels = all(len(table.labels) > 1 for table in (truth, result))
    if has_other_labels and truth.identities is not None and result.identities is not None:
        true_keys = pd.MultiIndex.from_arrays([truth.frames, truth.identities])
        found_keys = pd.MultiIndex.from_arrays([result.frames, result.identities])
        if true_keys.is_unique and found_keys.is_unique:
            true_rows = true_keys.get_indexer(found_keys)
            return true_rows[true_rows >= 0], np.flatnonzero(true_rows >= 0)
    for number in sorted(truth.rows_by_frame.keys() | result.rows_by_frame.keys()):
        counts = [len(table.rows_by_frame.get(number, ())) for table in (truth, result)]
        if counts[0] != counts[1]:
            raise InputError(
                f"Frame {number} has {counts[0]:,} rows in {truth.name} and {counts[1]:,} in "
                f"{result.name}. Give both the columns x and y, or the same rows in the same order."
            )
    return np.argsort(truth.frames, kind="stable"), np.argsort(result.frames, kind="stable")


def _estimate_spacing(truth: ParticleTable) -> float:
    """Return the median nearest-neighbor distance in evenly spaced frames of `truth`."""
    assert truth.positions is not None
    frames = list(truth.rows_by_frame.values())
    samples = frames[:: 1 + len(frames) // _SPACING_FRAME_COUNT]
    distances = np.concatenate([compute_nearest_distances(truth.positions[r]) for r in samples])
    distances = distances[np.isfinite(distances) & (distances > 0)]
    if not len(distances):
        raise InputError(
            f"tolerance is required, because {truth.name} has one position per frame.", "tolerance"
        )
    return float(np.median(distances))
