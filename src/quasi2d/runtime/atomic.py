"""Temporary files beside their target, so that an incomplete file never has its final name."""

import glob
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def make_temporary_path(path: Path) -> Path:
    """Return an unused hidden path beside `path`, which `remove_temporary_files` recognizes."""
    return path.with_name(f".unfinished-{uuid.uuid4().hex[:8]}-{path.name}")


def remove_temporary_files(path: Path) -> None:
    """Remove the temporary files of `path` that killed processes left. Requires its lock."""
    for temporary_path in path.parent.glob(
        f".unfinished-{'[0-9a-f]' * 8}-{glob.escape(path.name)}"
    ):
        if temporary_path.is_dir(follow_symlinks=False):
            shutil.rmtree(temporary_path)
        else:
            temporary_path.unlink()


@contextmanager
def replace_file_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds.

    Nothing is checked. This updates a file of an output that the caller has locked and validated;
    all other files are written through `quasi2d.runtime.output`.
    """
    temporary_path = make_temporary_path(path)
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
