"""Timing the command in a new process."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure_command(
    command: str, directory: str, environment: Mapping[str, str] = frozendict()
) -> Cost:
    """Run `quasi2d COMMAND` in a directory. The memory is the peak of its largest process."""
    # A child's peak starts at its parent's, so the parent has to be small.
    with ProcessPoolExecutor(1) as launcher:
        return launcher.submit(_run_command, command, directory, environment).result()


def _run_command(command: str, directory: str, environment: Mapping[str, str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "quasi2d", *command.split()],
        cwd=directory,
        env={**os.environ, **environment},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    with process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"quasi2d {command} failed: {errors.decode()}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1e3)
