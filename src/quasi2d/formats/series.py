"""Trajectories stored as one file, or one variable, per frame."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame
from quasi2d.formats.attributes import are_ids_persistent, encode_types, sort_type_names
from quasi2d.formats.clock import apply_clock
from quasi2d.formats.errors import NoPositionsError
from quasi2d.formats.indexed import (
    DROPPED_KEY,
    Cell,
    IndexedTrajectory,
    build_frame_index,
)
from quasi2d.formats.messages import format_count, format_names
from quasi2d.formats.numbering import FrameNumbering, infer_numbering_from_names
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.selection import select_frame_indices
from quasi2d.runtime.manifest import find_listed_files
from quasi2d.runtime.progress import ProgressCallback, ignore_progress

_RESULT_MARKERS = ("summary.json", "report.html")
_IGNORED_FILE_PATTERN = re.compile(
    r"(?i)^(\.|readme|licen[sc]e|log\.|~\$)"
    r"|\.(png|jpe?g|tiff?|bmp|gif|avi|mp4|pdf|html|md|log|json|toml|ya?ml|ini|db|py|ipynb|m|sh)$"
)


def find_series_files(pattern: Path) -> tuple[list[Path], list[str]]:
    """Return the data files of a directory or glob, and the names with another extension."""
    if not pattern.is_dir():
        matches = [Path(match) for match in glob.glob(str(pattern), recursive=True)]  # noqa: PTH207
        if not (paths := sorted(path for path in matches if path.is_file())):
            problem = "matches no file" if glob.has_magic(str(pattern)) else "does not exist"
            raise InputError(f"{pattern} {problem}. Check the path.")
        return _exclude_results(paths) or paths, []
    paths = _exclude_results(
        sorted(
            path
            for path in pattern.iterdir()
            if path.is_file() and not _IGNORED_FILE_PATTERN.search(path.name)
        )
    )
    if not paths:
        raise InputError(f"{pattern} contains no position files. Check the directory.")
    (extension, file_count), *other_counts = Counter(map(_get_extension, paths)).most_common()
    if other_counts and 2 * other_counts[0][1] > file_count:
        names = format_names([path.name for path in paths], 6)
        raise InputError(
            f"{pattern} contains files of several types: {names}. "
            f"Specify one file, or a quoted glob such as '{pattern}/*{extension}'."
        )
    ignored_names = [path.name for path in paths if _get_extension(path) != extension]
    return [path for path in paths if _get_extension(path) == extension], ignored_names


def _exclude_results(paths: list[Path]) -> list[Path]:
    """Return `paths` without the files of an analysis or a report that was written among them."""
    parents = {path.parent for path in paths}
    results = {
        file
        for directory in parents | {parent.parent for parent in parents}  # for figures/
        for marker in _RESULT_MARKERS
        for file in find_listed_files(directory / marker) or ()
    }
    return [path for path in paths if path not in results]


def _get_extension(path: Path) -> str:
    """Return the last suffix that is neither a number nor .gz."""
    suffixes = [suffix for suffix in path.suffixes if not re.fullmatch(r"(?i)\.(\d+|gz)", suffix)]
    return suffixes[-1].lower() if suffixes else ""


def infer_file_numbering(paths: Sequence[Path]) -> FrameNumbering:
    """Return the numbering of `paths`, taken relative to their common directory."""
    paths = [path.absolute() for path in paths]
    common_directory = os.path.commonpath([path.parent for path in paths])
    return infer_numbering_from_names([str(path.relative_to(common_directory)) for path in paths])


def concatenate_frames(
    loaders: Sequence[Callable[[], IndexedTrajectory]],
    numbering: FrameNumbering,
    source_name: str,
    options: ReadOptions,
    progress: ProgressCallback = ignore_progress,
) -> IndexedTrajectory:
    """Load one frame from each of `loaders` and return them in the order of `numbering`."""
    order = np.argsort(numbering.numbers)
    if options.fps is None:  # the tick rate depends on the unselected frames too
        order = order[select_frame_indices(numbering.numbers[order], options, source_name)]
    frames: list[Frame] = []
    type_names_by_index: dict[int, tuple[str, ...]] = {}
    cells: dict[int, Cell | None] = {}
    times: dict[int, float | None] = {}
    metadata, empty_names, dropped_count = None, [], 0
    for index in order.tolist():
        number = int(numbering.numbers[index])
        try:
            part = loaders[index]()
        except NoPositionsError:
            empty_names.append(numbering.names.get(number, str(number)))
            frames.append(Frame(np.empty((0, 2)), number))
            continue
        if len(part) != 1:
            raise InputError(
                f"{part.source.name} has {format_count(len(part), 'frame')}; a series of files "
                "must have one frame per file. Read the files separately."
            )
        metadata, frame = metadata or part.source, part[0]
        dropped_count += (part.source.row_count or len(frame)) - len(frame)
        rows = frame.rows if (part.source.row_count or 0) > len(frame) else None
        type_names_by_index[len(frames)] = part.source.type_names
        cells[len(frames)] = part.load_cell(0)
        # A step derived from a single time has no meaning across files.
        times[len(frames)] = None if "times" in part.source.understood else frame.step
        frames.append(replace(frame, number=number, rows=rows))
        progress(len(frames), len(order))
    if metadata is None:
        raise InputError(f"{source_name} has no positions. Check the export.")
    type_names = _merge_types(frames, type_names_by_index)
    # Each file can number its particles anew.
    pair = [frame for frame in frames if len(frame)][:2]
    if len(pair) == 2 and pair[0].ids is not None and not are_ids_persistent(*pair):
        frames = [replace(frame, ids=None) for frame in frames]
    understood = {
        key: text for key, text in metadata.understood.items() if key not in (DROPPED_KEY, "times")
    }
    understood["format"] = f"{understood.get('format', metadata.format)}; one for each frame"
    if dropped_count:
        understood[DROPPED_KEY] = f"{format_count(dropped_count, 'row')} with no position"
    if empty_names:
        understood["empty"] = format_names(empty_names)
    metadata = replace(
        metadata,
        name=source_name,
        understood=understood,
        snapshots=numbering.are_snapshots,
        frame_names=numbering.names,
        row_count=None,
        type_names=type_names,
    )
    trajectory = replace(build_frame_index(frames, metadata), load_cell=cells.get)
    return apply_clock(
        trajectory, [times.get(index) for index in range(len(frames))], options, keep_numbers=True
    )


def _merge_types(
    frames: list[Frame], names_by_index: dict[int, tuple[str, ...]]
) -> tuple[str, ...]:
    """Return the type names of all `frames`, and recode each frame's types in place."""
    type_names = sort_type_names(name for names in names_by_index.values() for name in names)
    for index, names in names_by_index.items() if len(type_names) > 1 else ():
        frame = frames[index]
        codes = np.zeros(len(frame), np.int64) if frame.types is None else frame.types
        frames[index] = replace(frame, types=encode_types(codes, [*names, ""], type_names))
    return type_names
