"""The files that a job has read, by identity, so that no output replaces them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from quasi2d.runtime.paths import PathLike, as_path

type FileIdentity = tuple[int, int, int]
"""Device, inode and modification time. The time distinguishes files that reuse an inode."""

_scopes: ContextVar[tuple[set[FileIdentity], ...]] = ContextVar("input_scopes", default=())


def identify_files(*paths: PathLike) -> frozenset[FileIdentity]:
    """Return the identities of the `paths` that exist, following symbolic links."""
    statuses = (path.stat() for path in map(as_path, paths) if path.exists())
    return frozenset((status.st_dev, status.st_ino, status.st_mtime_ns) for status in statuses)


@contextmanager
def track_inputs() -> Iterator[set[FileIdentity]]:
    """Yield the set that `register_inputs` fills during the block. Blocks can be nested."""
    identities: set[FileIdentity] = set()
    token = _scopes.set((*_scopes.get(), identities))
    try:
        yield identities
    finally:
        _scopes.reset(token)


def register_inputs(*paths: PathLike) -> None:
    """Protect `paths` from every output until the enclosing `track_inputs` blocks end."""
    identities = identify_files(*paths)
    for scope in _scopes.get():
        scope |= identities


def get_tracked_inputs() -> frozenset[FileIdentity]:
    """Return the files registered in the enclosing `track_inputs` blocks."""
    return frozenset().union(*_scopes.get())
