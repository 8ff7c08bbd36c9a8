"""Parallel processing of images, with a bounded number in memory."""

from collections.abc import Callable, Iterable, Iterator

from quasi2d.analysis.pipeline.thread_pool import open_thread_pool
from quasi2d.core.validators import require_integer

# The pool bounds its memory by particles. An image needs about as much per this many pixels.
PIXELS_PER_PARTICLE = 40


def map_frames[T, R](
    function: Callable[[T], R], items: Iterable[T], shape: tuple[int, ...], workers: int | None
) -> Iterator[R]:
    """Yield `function` of each of `items` in order, where each involves an image of `shape`."""
    if workers is not None:
        require_integer("workers", workers, 1)
    with open_thread_pool(workers, shape[0] * shape[1] // PIXELS_PER_PARTICLE) as pool:
        yield from pool.map(function, items)
