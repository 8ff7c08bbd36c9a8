"""Errors shared by the readers."""

from collections.abc import Iterator
from contextlib import contextmanager

from quasi2d.core.errors import InputError, Quasi2DError
from quasi2d.formats.messages import format_excerpt


class NoPositionsError(InputError):
    """A table is valid but empty. In a series of files it becomes an empty frame."""


@contextmanager
def translate_read_errors(source_name: str, format_name: str) -> Iterator[None]:
    """Convert any exception that a parsing library raises to `InputError`."""
    try:
        yield
    except Quasi2DError:
        raise
    except Exception as error:
        raise InputError(
            f"{source_name} cannot be read as {format_name} ({format_excerpt(error, 160)}). "
            "It may be corrupt or truncated: copy or export it again."
        ) from error
