"""On-demand parsing of indexed frames, with read-ahead during sequential access."""

import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import IO

import numpy as np

from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame
from quasi2d.formats.decoding import decode_utf8
from quasi2d.formats.readers.dumps.particles import (
    IndexEntry,
    build_frame,
    parse_particle_lines,
    select_roles,
)
from quasi2d.formats.tables.columns import ColumnRoles
from quasi2d.formats.tables.source import ColumnBlock

_READ_AHEAD_BYTES = 1 << 20


class FrameParser:
    """A thread-safe parser of the frames in `entries`.

    Each call of pyarrow has a fixed cost that would dominate for small frames, so consecutive
    frames are parsed together.
    """

    def __init__(
        self,
        file: IO[bytes],
        entries: Sequence[IndexEntry],
        source_name: str,
        skipped_roles: Collection[str] = (),
    ) -> None:
        self._file, self._entries, self._source_name = file, entries, source_name
        self._skipped_roles = skipped_roles
        self._lock = threading.Lock()
        self._next_index = -1
        self._run_length = 0
        # None marks the frames of a batch that has an error.
        self._pending: dict[int, ColumnBlock | None] = {}

    def parse_frame(self, index: int) -> tuple[Frame, list[str]]:
        """Return the frame without its step, and the names that its types index."""
        header = self._entries[index].header
        with self._lock:
            self._run_length = self._run_length + 1 if index == self._next_index else 0
            self._next_index = index + 1
            is_sequential = self._run_length > 1  # samples are often adjacent pairs
        if not header.particle_count:
            return Frame(np.empty((0, 2)), index, box=header.box), []
        roles = select_roles(header, self._skipped_roles)
        if is_sequential and index not in self._pending:
            self._read_ahead(index, roles)
        block = self._pending.pop(index, None) or self._parse_range(index, index + 1, roles)[0]
        return build_frame(block, header, roles, index, self._source_name)

    def _read_ahead(self, start: int, roles: ColumnRoles) -> None:
        entries, first, stop = self._entries, self._entries[start], start + 1
        while (
            stop < len(entries)
            and entries[stop].stop_offset - first.start_offset <= _READ_AHEAD_BYTES
            and entries[stop].header.columns == first.header.columns
            and entries[stop].header.roles == first.header.roles
        ):
            stop += 1
        blocks: Sequence[ColumnBlock | None] = [None] * (stop - start)
        with suppress(InputError):  # raised again when the corrupt frame is parsed alone
            blocks = self._parse_range(start, stop, roles)
        self._pending = dict(enumerate(blocks, start))

    def _parse_range(self, start: int, stop: int, roles: ColumnRoles) -> list[ColumnBlock]:
        entries, parts = self._entries[start:stop], []
        with self._lock:
            for entry in entries:
                self._file.seek(entry.start_offset)
                parts.append(self._file.read(entry.stop_offset - entry.start_offset))
        text = decode_utf8(b"".join(parts))
        return parse_particle_lines(text, entries, roles, start, self._source_name)
