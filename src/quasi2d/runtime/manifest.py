"""Manifests: the names and checksums of the files that quasi2d wrote as one output.

An output is identified by its marker file, and its manifest is a hidden file beside the marker.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from quasi2d.runtime.stored_formats import StoredFormat

MANIFEST_FORMAT = StoredFormat("manifest")
MANIFEST_SUFFIX = ".quasi2d-manifest"


def get_manifest_path(marker_path: Path) -> Path:
    """Return the path of the manifest, such as `.report.html.quasi2d-manifest`."""
    return marker_path.with_name(f".{marker_path.name}{MANIFEST_SUFFIX}")


def _compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_manifest(marker_path: Path, files: Iterable[Path]) -> None:
    """Record `files`, which are in or below the directory of `marker_path`, as its output."""
    checksums = {
        file.relative_to(marker_path.parent).as_posix(): _compute_checksum(file)
        for file in sorted(files)
    }
    document = {"format_version": MANIFEST_FORMAT.version, "sha256": checksums}
    get_manifest_path(marker_path).write_text(json.dumps(document, indent=1) + "\n")


def find_listed_files(marker_path: Path) -> list[Path] | None:
    """Return the recorded files that are unchanged, or None without a valid manifest.

    A manifest that lists a path outside its directory is invalid.
    """
    path = get_manifest_path(marker_path)
    try:
        checksums = MANIFEST_FORMAT.migrate(json.loads(path.read_bytes()), path).get("sha256")
    except OSError, ValueError, RecursionError:
        return None
    if not isinstance(checksums, dict) or any(
        name.anchor or ".." in name.parts for name in map(Path, checksums)
    ):
        return None
    return [
        file
        for name, checksum in checksums.items()
        if (file := path.parent / name).is_file() and _compute_checksum(file) == checksum
    ]
