"""Encoding of a stream of gray frames as a TIFF stack, PNG files or a video."""

from collections.abc import Iterable
from pathlib import Path

from PIL import Image
lazy import av
lazy import tifffile

from quasi2d.core.arrays import AnyArray

TIFF_SUFFIXES = (".tif", ".tiff")
LOSSY_SUFFIXES = (".mp4", ".mov")
PLAYBACK_RATE = 25
MAX_CLASSIC_TIFF_BYTES = 4_000_000_000


def write_stack(path: Path, images: Iterable[AnyArray], byte_count: int) -> None:
    """Write a TIFF stack of about `byte_count` bytes, as BigTIFF only if it has to be."""
    with tifffile.TiffWriter(path, bigtiff=byte_count > MAX_CLASSIC_TIFF_BYTES) as writer:
        for image in images:
            writer.write(image, photometric="minisblack", metadata=None)


def write_sequence(paths: Iterable[Path], images: Iterable[AnyArray]) -> None:
    """Write each of `images` as a PNG file."""
    for image, path in zip(images, paths, strict=True):
        path.parent.mkdir(exist_ok=True)
        # Noise hardly compresses, so higher levels only cost time.
        Image.fromarray(image).save(path, compress_level=1)


def write_video(
    path: Path, images: Iterable[AnyArray], shape: tuple[int, int], bit_depth: int
) -> None:
    """Write H.264 for `LOSSY_SUFFIXES`, which any player shows, and otherwise lossless FFV1."""
    gray_format = "gray" if bit_depth == 8 else "gray16le"
    # Without this flag, Matroska files get random identifiers.
    with av.open(str(path.absolute()), "w", container_options={"fflags": "bitexact"}) as container:
        if path.suffix.lower() in LOSSY_SUFFIXES:
            options = {"crf": "16", "preset": "veryfast", "threads": "1"}
            stream = container.add_stream("libx264", PLAYBACK_RATE, options)
            stream.codec_context.pix_fmt = "yuv420p"
        else:
            stream = container.add_stream("ffv1", PLAYBACK_RATE)
            stream.codec_context.pix_fmt = gray_format
        stream.codec_context.height, stream.codec_context.width = shape
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, gray_format)))
        container.mux(stream.encode())
