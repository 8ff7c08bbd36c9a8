"""`open_images`: any source of images as a stream of numbered gray frames."""

import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from types import ModuleType

import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.numbering import FrameNumbering
from quasi2d.formats.series import infer_file_numbering
from quasi2d.imaging.files.detection import detect_image_format, find_image_files
from quasi2d.imaging.files.pixels import convert_to_gray
from quasi2d.runtime.inputs import register_inputs
from quasi2d.runtime.paths import PathLike, as_path
lazy import quasi2d.imaging.files.stills as stills
lazy import quasi2d.imaging.files.tiff as tiff
lazy import quasi2d.imaging.files.video as video

type ImageSource = PathLike | AnyArray | Iterable[AnyArray] | Iterable[PathLike]


@dataclass(frozen=True, slots=True, eq=False)
class ImageStream:
    """Gray frames that are decoded on demand, and so can be iterated only once.

    Attributes
    ----------
    name, format
        The source and its kind, for messages.
    frames
        The number and the pixels of each frame. It raises `InputError` at a damaged one.
    count
        The expected number of frames, or 0 if it is unknown.
    paths
        The files that are read.
    numbering
        The numbers and names of a sequence of files.
    """

    name: str
    format: str
    frames: Iterator[tuple[int, AnyArray]]
    count: int
    paths: list[Path] = field(default_factory=list)
    numbering: FrameNumbering | None = None


def open_images(source: ImageSource) -> ImageStream:
    """Open an image, stack, video, directory, glob, list of files, array or iterable of arrays."""
    if isinstance(source, str | os.PathLike):
        path = as_path(source)
        if not str(source) or not (paths := find_image_files(path)):
            problem = "contains no images" if path.is_dir() else "does not exist"
            raise InputError(f"{source} {problem}. Check the path.")
        return _open_files(paths, str(path))
    if isinstance(source, np.ndarray):
        is_single = source.ndim <= 2 or (source.ndim == 3 and source.shape[2] <= 4)
        source = [source] if is_single else source
    if not isinstance(source, Iterable):
        raise InputError(
            f"images must be a path, an array or a list of arrays, got {type(source).__name__}."
        )
    if isinstance(source, list | tuple) and source and isinstance(source[0], str | os.PathLike):
        return _open_files([as_path(item) for item in source], "the list")
    frames = (convert_to_gray(np.asarray(pixels), "the image") for pixels in source)
    count = len(source) if isinstance(source, Sized) else 0
    return ImageStream("the images", "array", enumerate(frames), count)


def _open_files(paths: list[Path], name: str) -> ImageStream:
    register_inputs(*paths)
    if len(paths) == 1:
        decoder, kind = _get_decoder(paths[0])
        with translate_read_errors(str(paths[0]), kind):
            count = decoder.count_frames(paths[0])
        return ImageStream(name, kind, enumerate(_decode_file(paths[0])), count, paths)
    numbering = infer_file_numbering(paths)
    frames = (
        (int(numbering.numbers[index]), _decode_single_frame(paths[index]))
        for index in np.argsort(numbering.numbers)
    )
    return ImageStream(name, "image sequence", frames, len(paths), paths, numbering)


def _get_decoder(path: Path) -> tuple[ModuleType, str]:
    """Return the module with `count_frames` and `decode_frames` for `path`, and the format."""
    match kind := detect_image_format(path):
        case "image":
            return stills, kind
        case "TIFF":
            return tiff, kind
        case "video":
            return video, kind
    raise InputError(
        f"{path} is not an image or a video; expected PNG, JPEG, TIFF, BMP, MP4, AVI, MOV or MKV. "
        "It may be empty or corrupt."
    )


def _decode_file(path: Path) -> Iterator[AnyArray]:
    decoder, kind = _get_decoder(path)
    with translate_read_errors(str(path), kind):
        for pixels in decoder.decode_frames(path):
            yield convert_to_gray(pixels, str(path))


def _decode_single_frame(path: Path) -> AnyArray:
    frames = list(islice(_decode_file(path), 2))
    if len(frames) != 1:
        raise InputError(
            f"{path} is a stack or a video; a sequence of files must have one frame per file. "
            "Process the files separately."
        )
    return frames[0]
