"""Finding the summary files of analyzed runs."""

from collections.abc import Iterable
from pathlib import Path

from quasi2d.analysis.results.directory import SUMMARY_FILE
from quasi2d.runtime.paths import PathLike, as_path

# The first pattern that matches in a directory is used.
SUMMARY_PATTERNS = (SUMMARY_FILE, f"**/{SUMMARY_FILE}", "*.json")


def find_summaries(paths: Iterable[PathLike]) -> list[Path]:
    """Return the summary files in `paths`, without duplicates.

    A path is a summary file, or a directory that contains analyses or summary files. A path with
    no match is returned unchanged, so that `Summary.load` reports it.
    """
    files: dict[Path, Path] = {}
    for path in map(as_path, paths):
        matches = (_find_visible_files(path, pattern) for pattern in SUMMARY_PATTERNS)
        files |= {file.resolve(): file for file in next(filter(None, matches), [path])}
    return list(files.values())


def _find_visible_files(directory: Path, pattern: str) -> list[Path]:
    """Return the matches of `pattern` outside hidden directories, which hold unfinished results."""
    return [
        file
        for file in sorted(directory.glob(pattern))
        if not any(part.startswith(".") for part in file.relative_to(directory).parts)
    ]
