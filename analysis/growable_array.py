"""A one-dimensional array that is extended frame by frame."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from quasi2d.core.arrays import AnyArray


@dataclass(slots=True)
class GrowableArray:
    """An array that grows in place. Concatenating chunks at the end would double the memory."""

    dtype: DTypeLike
    _buffer: bytearray = field(default_factory=bytearray)

    def extend(self, values: ArrayLike) -> None:
        """Append `values`, flattened and converted to `dtype`."""
        self._buffer += np.asarray(values, self.dtype).tobytes()

    def as_array(self) -> AnyArray:
        """Return a view of all values. `extend` raises `BufferError` while the view exists."""
        return np.frombuffer(self._buffer, self.dtype)
