"""Limits on the size of input."""

from typing import Never

from quasi2d.core.errors import InputError

MAX_PARTICLES_PER_FRAME = 20_000_000
MAX_FRAMES_PER_TABLE = 2_000_000
MAX_ROWS_PER_TABLE = 400_000_000
MAX_LINE_LENGTH = 1_000_000
MAX_BLANK_LENGTH = 4_000_000
"""Consecutive whitespace characters in a text."""
MAX_SKIPPED_LINES = 1_000_000
"""Blank and comment lines in a table, besides four per data row."""
MAX_COMPRESSION_RATIO = 300
"""Applies beyond `MAX_UNCHECKED_BYTES`. Real positions compress by less than 10."""
MAX_UNCHECKED_BYTES = 64_000_000
MAX_LENGTH = 1e15
"""Of the extent of a frame, a box side and a scale factor; its inverse is the minimum."""
MAX_SCALE_RATIO = 1000


def require_particle_count(particle_count: int, location: str) -> None:
    """Raise `InputError` if `particle_count` exceeds `MAX_PARTICLES_PER_FRAME`."""
    if particle_count > MAX_PARTICLES_PER_FRAME:
        raise InputError(
            f"{location}: {particle_count:,} particles in one frame exceeds the limit of "
            f"{MAX_PARTICLES_PER_FRAME:,}. Check that the file is complete and labels its frames."
        )


def require_frame_count(frame_count: int, source_name: str) -> None:
    """Raise `InputError` if `frame_count` exceeds `MAX_FRAMES_PER_TABLE`."""
    if frame_count > MAX_FRAMES_PER_TABLE:
        raise InputError(
            f"{source_name}: {frame_count:,} frames exceeds the limit of {MAX_FRAMES_PER_TABLE:,}. "
            "Check that frames are on the first axis."
        )


def require_row_count(row_count: int, source_name: str) -> None:
    """Raise `InputError` if `row_count` exceeds `MAX_ROWS_PER_TABLE`."""
    if row_count > MAX_ROWS_PER_TABLE:
        raise InputError(
            f"{source_name}: {row_count:,} rows exceeds the limit of {MAX_ROWS_PER_TABLE:,}. "
            "Split the table, or save it as GSD or as a .npy stack, which are read on demand."
        )


def require_compression_ratio(content_bytes: int, stored_bytes: int, location: str) -> None:
    """Raise `InputError` if `stored_bytes` expand to more than positions plausibly could."""
    if content_bytes > max(MAX_UNCHECKED_BYTES, MAX_COMPRESSION_RATIO * stored_bytes):
        raise InputError(
            f"{location}: {stored_bytes:,} bytes expand to {content_bytes:,}, which exceeds the "
            f"limit of {MAX_COMPRESSION_RATIO} times. Check the content, or save it uncompressed."
        )


def raise_line_too_long(source_name: str) -> Never:
    """Raise the `InputError` for a line longer than `MAX_LINE_LENGTH`."""
    raise InputError(
        f"{source_name} has a line longer than the limit of {MAX_LINE_LENGTH:,} characters. "
        "Save it with one particle per line."
    )
