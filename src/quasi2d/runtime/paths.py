"""Paths given by the user."""

import os
from pathlib import Path

type PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    """Return `path` with ~ expanded, which no shell does in TOML, Python or `--out=~/run`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for ~name.csv)
