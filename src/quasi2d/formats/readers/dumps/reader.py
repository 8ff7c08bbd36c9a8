"""Reader for any `DumpFormat`: index the file once, then parse frames on demand."""

import logging
import os
import weakref
from dataclasses import replace

import numpy as np

from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, TrajectoryMetadata
from quasi2d.formats.attributes import (
    are_ids_persistent,
    assign_row_ids,
    encode_types,
    has_unique_ids,
    sort_type_names,
)
from quasi2d.formats.checks.boxes import build_aligned_box, compute_box_span, is_plausible_box
from quasi2d.formats.clock import apply_clock
from quasi2d.formats.decoding import TextFile
from quasi2d.formats.indexed import DROPPED_KEY, IndexedTrajectory, add_read_note, assign_boxes
from quasi2d.formats.limits import require_particle_count
from quasi2d.formats.options import ReadOptions, reject_column_names
from quasi2d.formats.readers.dumps.frame_parser import FrameParser
from quasi2d.formats.readers.dumps.header import DumpFormat
from quasi2d.formats.readers.dumps.lines import LineCursor, TruncatedFileError
from quasi2d.formats.readers.dumps.particles import IndexEntry
from quasi2d.runtime.progress import ProgressCallback

logger = logging.getLogger(__name__)

_MIN_BOX_SPAN = 0.7
"""Unlabeled numbers are a box only if the particles span this fraction of it."""


def read_dump(
    text_file: TextFile, dump_format: DumpFormat, options: ReadOptions, progress: ProgressCallback
) -> IndexedTrajectory:
    """Open a text trajectory. Frames are read from disk on demand."""
    source_name = str(text_file.path)
    reject_column_names(options, source_name)
    file = text_file.open_utf8()

    def load_frame(index: int) -> Frame:
        # `apply_options` loads the samples again at once.
        sample = samples.pop(index, None)
        frame, names = sample or parser.parse_frame(index)
        ids, types = frame.ids if has_ids else None, None
        if frame.types is not None and "type" not in skipped_roles:
            types = encode_types(frame.types, names, type_names)
        if has_row_ids:
            ids = np.arange(len(frame))
        if ids is frame.ids and types is frame.types:
            return frame
        return replace(frame, ids=ids, types=types)

    weakref.finalize(load_frame, file.close)
    entries, notes = _build_index(LineCursor(file, source_name), dump_format, progress)
    counts = np.array([entry.header.particle_count for entry in entries], np.int64)
    last_index = len(entries) - 1
    parser = FrameParser(file, entries, source_name)
    sample_indices = sorted({0, min(1, last_index), last_index // 2, last_index})
    samples = {index: parser.parse_frame(index) for index in sample_indices}
    type_names = sort_type_names(name for _, names in samples.values() for name in names)
    skipped_roles = ("type",) if len(type_names) < 2 and options.types is None else ()
    parser = FrameParser(file, entries, source_name, skipped_roles)
    has_ids = any(len(frame) and has_unique_ids(frame) for frame, _ in samples.values())
    has_row_ids = (
        not (has_ids or np.ptp(counts))
        and last_index > 0
        and are_ids_persistent(assign_row_ids(samples[0][0]), assign_row_ids(samples[1][0]))
    )
    header, first_frame = entries[0].header, samples[0][0]
    roles = [role for role in ("x", "y", "z", "type") if role in header.roles]
    columns = ", ".join(f"{role}={header.columns[header.roles[role]]}" for role in roles)
    metadata = TrajectoryMetadata(
        source_name,
        dump_format.name,
        {"format": dump_format.name, "columns": columns} | notes,
        type_names=type_names,
        length_unit=header.length_unit,
    )
    trajectory = IndexedTrajectory(
        metadata,
        np.arange(len(entries)),
        counts,
        load_frame,
        load_cell=lambda index: entries[index].header.cell,
    )
    trajectory = _apply_possible_sides(trajectory, entries, first_frame)
    return apply_clock(trajectory, [entry.header.time for entry in entries], options)


def _apply_possible_sides(
    trajectory: IndexedTrajectory, entries: list[IndexEntry], first_frame: Frame
) -> IndexedTrajectory:
    """Assign the boxes that the headers may state, if the first one fits its frame."""
    sides = [pair for entry in entries if (pair := entry.header.possible_sides)]
    if not sides:
        return trajectory
    box = build_aligned_box(first_frame, *sides[0])
    if (
        len(sides) < len(entries)
        or compute_box_span(first_frame, box).min()
        < _MIN_BOX_SPAN - 1 / (1 + len(first_frame)) ** 0.5
        or not is_plausible_box(first_frame, box)
    ):
        note = "{:g} × {:g} in the header does not fit the particles and is not used"
        return add_read_note(trajectory, "box", note.format(*sides[0]))
    x, y = box.origin[0] / box.lx, box.origin[1] / box.ly

    def get_box(index: int) -> Box:
        lx, ly = sides[index]
        return Box(lx, ly, origin=(x * lx, y * ly))

    return assign_boxes(trajectory, get_box)


def _build_index(
    cursor: LineCursor, dump_format: DumpFormat, progress: ProgressCallback
) -> tuple[list[IndexEntry], dict[str, str]]:
    """Return an entry per complete frame, and notes about an incomplete end of the file."""
    file, entries, notes = cursor.file, list[IndexEntry](), {}
    file_size = file.seek(0, os.SEEK_END)
    file.seek(0)
    try:
        while cursor.skip_blank_lines():
            header = dump_format.read_header(cursor)
            location = f"{cursor.source_name}, frame {len(entries)}"
            require_particle_count(header.particle_count, location)
            first_line_number, offset = cursor.line_number + 1, file.tell()
            missing_count = cursor.skip_lines(header.particle_count)
            if missing_count == 1 and len(cursor.peek_line().split()) == len(header.columns):
                notes["last line"] = "has no line terminator; its last number may be truncated"
                file.seek(file_size)
            elif missing_count:
                if not cursor.has_match_after(dump_format.frame_pattern, max(offset - 1, 0)):
                    raise TruncatedFileError
                raise InputError(
                    f"{location}: the header declares {header.particle_count:,} particles, but "
                    "the next frame starts earlier. Correct the count, or delete the frame."
                )
            entries.append(IndexEntry(header, first_line_number, offset, file.tell()))
            progress(file.tell(), file_size)
    except TruncatedFileError:
        if not entries:
            raise InputError(
                f"{cursor.source_name} is truncated inside its first frame, or that frame's "
                "particle count is too high. Write the file again."
            ) from None
        notes[DROPPED_KEY] = f"frame {len(entries)}, which is truncated"
        logger.warning("%s: dropped %s.", cursor.source_name, notes[DROPPED_KEY])
    return entries, notes
