"""Exclusive access to an output path."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

lazy import filelock

from quasi2d.core.errors import InputError
from quasi2d.runtime.atomic import remove_temporary_files

_held_paths: ContextVar[frozenset[Path]] = ContextVar("held_paths", default=frozenset())


@contextmanager
def lock_output(path: Path, timeout: float = 2, *, label: Path | None = None) -> Iterator[None]:
    """Hold an exclusive, reentrant file lock on `path`, and remove its stale temporary files.

    Missing parent directories are created, and are removed again if they stay empty. Raise
    `InputError`, naming `label` or else `path`, after waiting `timeout` seconds.
    """
    label, path = label or path, path.parent.resolve() / path.name
    if path in _held_paths.get():
        yield
        return
    new_directories = [parent for parent in path.parents if not parent.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path.with_name(f".{path.name}.quasi2d-lock"), timeout=timeout)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another process is writing {label}. Wait for it, or stop it.") from None
    token = _held_paths.set(_held_paths.get() | {path})
    try:
        remove_temporary_files(path)
        yield
    finally:
        _held_paths.reset(token)
        with suppress(PermissionError):  # Windows removes the file on release
            Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()
        with suppress(OSError):  # not empty
            for directory in new_directories:
                directory.rmdir()
