"""A thread pool that returns results in order, with a bounded number of frames in flight."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

# Smaller frames spend their time in Python, where threads contend for the GIL.
MIN_PARTICLES_FOR_THREADS = 1500
# Bounds the memory on a machine with many cores.
MAX_PARTICLES_IN_FLIGHT = 2_500_000


@dataclass(frozen=True, slots=True)
class OrderedThreadPool:
    """Maps in `executor`, at most `buffer_size` items ahead, or serially if it is None."""

    executor: ThreadPoolExecutor | None = None
    buffer_size: int = 1

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield the results in order. `items` is consumed lazily, in the calling thread."""
        if self.executor is None:
            return map(function, items)
        return self.executor.map(function, items, buffersize=self.buffer_size)


@contextmanager
def open_thread_pool(workers: int | None, particles_per_frame: int) -> Iterator[OrderedThreadPool]:
    """Yield a pool of up to `workers` threads, by default one per core."""
    max_frames = MAX_PARTICLES_IN_FLIGHT // max(particles_per_frame, 1)
    thread_count = min(workers or os.process_cpu_count() or 1, max_frames)
    if thread_count <= 1 or (workers is None and particles_per_frame < MIN_PARTICLES_FOR_THREADS):
        yield OrderedThreadPool()
        return
    executor = ThreadPoolExecutor(thread_count)
    try:
        yield OrderedThreadPool(executor, buffer_size=min(3 * thread_count, max_frames))
    finally:
        executor.shutdown(cancel_futures=True)
