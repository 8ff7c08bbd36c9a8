"""The progress bar that every long command shows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress
from rich.console import Console

from quasi2d.runtime.progress import ProgressCallback

LOG_INTERVAL_SECONDS = 30


@contextmanager
def show_progress(description: str) -> Iterator[ProgressCallback]:
    """Show progress and remaining time on stderr: a bar on a terminal, else periodic lines."""
    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=None)
        last_log_time = time.monotonic()

        def update_progress(completed: float, total: float) -> None:
            nonlocal last_log_time
            bar.update(task, completed=completed, total=total)
            if not console.is_terminal and time.monotonic() > last_log_time + LOG_INTERVAL_SECONDS:
                last_log_time = time.monotonic()
                remaining = bar.tasks[0].time_remaining
                suffix = "" if remaining is None else f", {timedelta(seconds=remaining)} left"
                console.print(f"{description}: {completed / total:.0%}{suffix}", markup=False)

        yield update_progress
