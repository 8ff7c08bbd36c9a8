"""The progress callback that long-running functions accept."""

from collections.abc import Callable

type ProgressCallback = Callable[[float, float], None]
"""Called periodically with the completed work and the total work, in the same unit."""


def ignore_progress(completed: float, total: float) -> None:
    """Do nothing. This is the default `ProgressCallback`."""
