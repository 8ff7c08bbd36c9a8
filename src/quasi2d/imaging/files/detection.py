"""Recognition of image and video files. Imports no image library."""

import glob
import re
from collections import Counter
from pathlib import Path

from quasi2d.core.errors import InputError
from quasi2d.formats.series import find_series_files
from quasi2d.runtime.ownership import read_signature
from quasi2d.runtime.paths import PathLike, as_path

SIGNATURES = frozendict(
    image=rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\x00\x00|RIFF....WEBP|P[56]\s+[#\d]",
    TIFF=rb"II[*+]\x00|MM\x00[*+]",
    video=(
        rb"....(?:ftyp|moov|mdat|wide)|RIFF....AVI |\x1aE\xdf\xa3|\x30\x26\xb2\x75|\x00\x00\x01\xba"
        rb"|(?:G@.{186})(?:G.{187}){3}|.{4}G@.{190}(?:G.{191}){3}|CI,\x00|LUCAM-RECORDER"
    ),
)
STILL_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".webp")
VIDEO_SUFFIXES = (".mp4", ".mov", ".avi", ".mkv")
PREVIEW_SUFFIX = ".detections.png"


def detect_image_format(path: Path) -> str | None:
    """Return the kind of image file that the leading bytes of `path` show, if any."""
    prefix = read_signature(path)
    return next((kind for kind, rule in SIGNATURES.items() if re.match(rule, prefix, re.S)), None)


def find_image_files(source: Path) -> list[Path]:
    """Return the file `source`, the matches of a glob, or the images of a directory.

    In a directory, only the images with the most common suffix count.
    """
    if source.is_file():
        return [source]
    if source.is_dir():
        paths = [path for path in source.iterdir() if path.suffix.lower() in STILL_SUFFIXES]
    else:
        paths = list(map(Path, glob.glob(str(source), recursive=True)))  # noqa: PTH207
    paths = sorted(
        path
        for path in paths
        if path.is_file()
        and not path.name.startswith(".")
        and not path.name.endswith(PREVIEW_SUFFIX)
    )
    if not (source.is_dir() and paths):
        return paths
    ((suffix, _),) = Counter(path.suffix.lower() for path in paths).most_common(1)
    return [path for path in paths if path.suffix.lower() == suffix]


def is_image_source(source: PathLike) -> bool:
    """Return whether `source` is an image, a video, or a directory or glob of images.

    A directory that also holds a file of positions per frame is a source of positions.
    """
    path = as_path(source)
    if not (paths := find_image_files(path)) or not str(source):
        return False
    if path.is_dir():
        try:
            return 2 * len(find_series_files(path)[0]) <= len(paths) - 1
        except InputError:
            return True
    suffix = paths[0].suffix.lower()
    is_named_as_image = suffix in (*STILL_SUFFIXES, *VIDEO_SUFFIXES)
    return is_named_as_image or detect_image_format(paths[0]) is not None
