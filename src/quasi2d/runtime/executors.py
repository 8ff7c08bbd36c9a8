"""Local processes and a Dask cluster, each as a standard `Executor`."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager

from quasi2d.core.errors import InputError, Quasi2DError

logger = logging.getLogger(__name__)

CONNECT_TIMEOUT_SECONDS = 15
MAX_WINDOWS_WORKERS = 61
"""`ProcessPoolExecutor` rejects more on Windows."""


def _wait_for_parent_exit() -> None:
    """Terminate this process when its parent has exited."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _initialize_worker(log_level: int) -> None:
    # The parent process handles Ctrl-C and reports the warnings.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger("quasi2d.runtime.jit").setLevel(log_level)
    threading.Thread(target=_wait_for_parent_exit, daemon=True).start()


@contextmanager
def open_local_executor(workers: int) -> Iterator[Executor]:
    """Yield a pool of `workers` processes, which exit on an error or when this process does."""
    if sys.platform == "win32":
        workers = min(workers, MAX_WINDOWS_WORKERS)
    level = logging.getLogger("quasi2d.runtime.jit").getEffectiveLevel()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _initialize_worker, (level,)) as pool:
        try:
            yield pool
        except BaseException:
            pool.kill_workers()
            raise


@contextmanager
def open_dask_executor(scheduler: str) -> Iterator[Executor]:
    """Yield an executor on the workers of the Dask scheduler at the address `scheduler`."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            'scheduler requires Dask. In the project directory, run: pip install ".[cluster]"',
            "scheduler",
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler responds at {scheduler}. Set `scheduler` as in tcp://HOST:8786."
        ) from None
    with client:
        if not client.nthreads():
            logger.warning("The scheduler has no workers yet. Waiting for some.")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker, CancelledError:
            raise Quasi2DError(
                f"The cluster at {scheduler} lost a run: its workers terminated repeatedly, or its "
                "scheduler stopped. See their logs, and repeat the command to resume."
            ) from None
