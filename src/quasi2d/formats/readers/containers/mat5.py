"""Loading of MATLAB files up to version 7.

SciPy's parser trusts each element's type and size, and crashes the process if they are corrupt.
The element tree is therefore validated first.
"""

import io
import math
import mmap
import struct
import warnings
import zlib
from typing import IO, Any

from scipy.io.matlab import loadmat

from quasi2d.formats.limits import (
    MAX_COMPRESSION_RATIO,
    MAX_UNCHECKED_BYTES,
    require_compression_ratio,
)

_HEADER_BYTES = 128
_PREFIX_BYTES = 1024
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX_FLAG = 0x800
_LEAF_HEADER_BYTES = 56
"""Of an unnamed 2D numeric array: its tag, flags, dimensions, name and the tag of its data."""
_MAX_DEPTH = 50

type _Buffer = bytes | mmap.mmap


def load_mat5(file: IO[bytes], source_name: str) -> dict[str, Any]:
    """Return the variables, with structs as dicts and struct arrays as lists of dicts."""
    variables: dict[str, Any] = {}
    with (
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        warnings.catch_warnings(action="ignore"),  # they concern non-numeric variables
    ):
        validator = _Validator("<" if data[126:128] == b"IM" else ">")
        elements = validator.split_elements(data, _HEADER_BYTES, len(data))
        if all(element_type == _MATRIX for element_type, _, _ in elements):
            for _, start, stop in elements:
                validator.validate_matrix(data, start, stop)
            return dict(loadmat(file, simplify_cells=True))
        for element_type, start, stop in elements:
            content = data[start - 8 : stop]
            if element_type != _COMPRESSED:
                validator.validate_variable(content, len(content))
            elif (size := _validate_prefix(content[8 : 8 + _PREFIX_BYTES], validator)) is not None:
                require_compression_ratio(size, len(data), source_name)
            else:
                content = _decompress(content[8:], len(data), source_name)
                validator.validate_variable(content, len(content))
            variables |= loadmat(io.BytesIO(data[:_HEADER_BYTES] + content), simplify_cells=True)
    return variables


def _validate_prefix(compressed: bytes, validator: _Validator) -> int | None:
    """Return the size of a variable whose tags are all in its prefix, and None for any other.

    That holds for a real numeric array, which SciPy can then decompress without further copies.
    """
    prefix = zlib.decompressobj().decompress(compressed, _PREFIX_BYTES)
    try:
        size: int = 8 + validator.read_tag(prefix, 0)[1]
        validator.validate_variable(prefix, size)
    except struct.error:  # a tag lies beyond the prefix
        return None
    return size


def _decompress(data: bytes, file_size: int, source_name: str) -> bytes:
    max_length = max(MAX_UNCHECKED_BYTES, MAX_COMPRESSION_RATIO * file_size) + 1
    content = zlib.decompressobj().decompress(data, max_length)
    require_compression_ratio(len(content), file_size, source_name)
    return content


class _Validator:
    """Raises `ValueError` unless each array has exactly the elements that its class requires."""

    def __init__(self, byte_order: str) -> None:
        self.byte_order = byte_order
        self.read_tag = struct.Struct(f"{byte_order}II").unpack_from
        self.valid_leaves: set[bytes] = set()

    def split_elements(self, data: _Buffer, offset: int, stop: int) -> list[tuple[int, int, int]]:
        """Return the type and the data range of each element."""
        elements = []
        while offset < stop:
            element_type, size = self.read_tag(data, offset)
            start, end = offset + 8, offset + 8 + size
            offset = end if element_type in (_MATRIX, _COMPRESSED) else end + -size % 8
            if small_size := element_type >> 16:  # up to 4 bytes share the tag
                element_type, start, end, offset = (
                    element_type & 0xFFFF,
                    start - 4,
                    start - 4 + small_size,
                    start,
                )
            if end > min(stop, offset):
                raise ValueError(f"the element at byte {start} is longer than its container")
            elements.append((element_type, start, end))
        return elements

    def validate_variable(self, data: bytes, size: int) -> None:
        ((element_type, start, stop),) = self.split_elements(data, 0, size)
        if element_type != _MATRIX:
            raise ValueError(f"a variable has element type {element_type}")
        self.validate_matrix(data, start, stop)

    def validate_matrix(self, data: _Buffer, start: int, stop: int, depth: int = 0) -> None:
        # The elements of a struct array mostly have identical headers.
        leaf_header = data[start - 8 : start - 8 + _LEAF_HEADER_BYTES]
        if (start == stop and depth) or leaf_header in self.valid_leaves:
            return
        elements = self.split_elements(data, start, stop)
        if depth > _MAX_DEPTH or len(elements) < 3 or elements[0][1:] != (start + 8, start + 16):
            raise ValueError(f"the array at byte {start} has no valid header")
        data_count, matrix_count = self._count_elements(data, elements)
        types = [element_type for element_type, _, _ in elements]
        if (
            len(types) != data_count + matrix_count
            or not _DATA_TYPES.issuperset(types[:data_count])
            or types[data_count:].count(_MATRIX) != matrix_count
        ):
            raise ValueError(f"the array at byte {start} has invalid elements")
        if len(elements) == 4 == data_count and elements[3][1] <= start - 8 + _LEAF_HEADER_BYTES:
            self.valid_leaves.add(leaf_header)
        for _, child_start, child_stop in elements[data_count:]:
            self.validate_matrix(data, child_start, child_stop, depth + 1)

    def _count_elements(
        self, data: _Buffer, elements: list[tuple[int, int, int]]
    ) -> tuple[int, int]:
        """Return the required numbers of leading data elements and of nested arrays."""
        flags, _ = self.read_tag(data, elements[0][1])
        array_class, part_count = flags & 0xFF, 2 if flags & _COMPLEX_FLAG else 1
        if array_class == _OPAQUE:
            return 4, 1
        shape = self._read_integers(data, elements[1])
        size = math.prod(shape)
        if len(shape) < 2 or min(shape) < 0 or not 0 < array_class <= _FUNCTION:
            raise ValueError(f"an array has class {array_class} and shape {shape}")
        if array_class in (_STRUCT, _OBJECT):
            data_count = 5 + (array_class == _OBJECT)
            (name_length,) = self._read_integers(data, elements[data_count - 2])
            _, start, stop = elements[data_count - 1]
            field_count = (stop - start) // name_length
            return data_count, size * field_count if field_count else -(size > 1_000_000)
        if array_class == _CHAR and max(shape) > max(elements[-1][2] - elements[-1][1], 1_000_000):
            raise ValueError(f"a character array has shape {shape}")
        counts = {_CELL: (3, size), _FUNCTION: (3, 1), _CHAR: (4, 0), _SPARSE: (5 + part_count, 0)}
        return counts.get(array_class, (3 + part_count, 0))

    def _read_integers(self, data: _Buffer, element: tuple[int, int, int]) -> tuple[int, ...]:
        _, start, stop = element
        return struct.unpack_from(f"{self.byte_order}{min(stop - start, 128) // 4}i", data, start)
