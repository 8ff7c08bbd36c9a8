"""TIFF images and stacks, including ImageJ's."""

import json
import math
import struct
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from quasi2d.core.arrays import AnyArray
from quasi2d.imaging.files.pixels import require_pixel_count


def count_frames(path: Path) -> int:
    """Return the number of frames that the file declares."""
    with TiffFile(path) as file:
        return _count_pages(file) // _count_channels(file)


def decode_frames(path: Path) -> Iterator[AnyArray]:
    """Yield each frame. ImageJ's channels, which are consecutive pages, are averaged."""
    with TiffFile(path) as file:
        for channels in batched(_decode_pages(file), _count_channels(file), strict=True):
            first, *others = channels
            yield np.mean(channels, axis=0).astype(first.dtype) if others else first


def _count_channels(file: TiffFile) -> int:
    is_gray = file.pages.first.samplesperpixel == 1
    return int((file.imagej_metadata or {}).get("channels", 1)) if is_gray else 1


def _count_pages(file: TiffFile) -> int:
    """Return the page count of the description, which a truncated file still has, or the index."""
    first = file.pages.first
    declared_count = int((file.imagej_metadata or {}).get("images", 1))
    if first.shaped_description and "[" in first.shaped_description:
        declared_count = math.prod(json.loads(first.shaped_description)["shape"]) // first.size
    return max(declared_count, len(file.pages))


def _decode_pages(file: TiffFile) -> Iterator[AnyArray]:
    first, handle, page_count = file.pages.first, file.filehandle, _count_pages(file)
    require_pixel_count(first.imagewidth, first.imagelength, handle.path)
    if len(file.pages) < page_count and first.is_final and first.dtype is not None:
        # The pixels are contiguous. The index of pages follows them, and above 4 GB is absent.
        handle.seek(first.dataoffsets[0])
        for _ in range(page_count):
            pixels = handle.read_array(file.byteorder + first.dtype.char, first.size)
            yield _arrange_samples(first, pixels.reshape(first.shape))
        return
    for index in range(len(file.pages)):
        page = file.pages[index].aspage()
        if page.is_reduced and index:  # a thumbnail
            continue
        require_pixel_count(page.imagewidth, page.imagelength, handle.path)
        ends = np.add(page.dataoffsets, page.databytecounts)
        if not len(ends) or ends.max() > handle.size:
            raise EOFError(f"page {index} extends beyond the end of the file")
        yield _arrange_samples(page, page.asarray())
    # tifffile only logs a broken chain of pages. A complete chain ends with the offset 0.
    handle.seek(file.pages.next_page_offset or 0)
    (offset,) = struct.unpack(file.tiff.offsetformat, handle.read(file.tiff.offsetsize))
    if offset or len(file.pages) < page_count:
        raise EOFError(f"the pages after the first {len(file.pages)} are missing")


def _arrange_samples(page: TiffPage, pixels: AnyArray) -> AnyArray:
    """Return `pixels` with colors looked up, and with the samples on the last axis."""
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return np.asarray(page.colormap.T[pixels])
    return np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels
