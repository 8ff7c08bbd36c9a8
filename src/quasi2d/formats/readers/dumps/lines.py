"""Line-oriented access to a large file in constant memory."""

import math
import re
from typing import IO, Never

import numpy as np

from quasi2d.core.errors import InputError
from quasi2d.formats.decoding import decode_utf8
from quasi2d.formats.limits import MAX_BLANK_LENGTH, MAX_LINE_LENGTH, raise_line_too_long
from quasi2d.formats.messages import format_excerpt


class TruncatedFileError(Exception):
    """The file ends inside a frame."""


class LineCursor:
    """A position in a seekable UTF-8 stream, with the number and text of the last line read."""

    def __init__(self, file: IO[bytes], source_name: str) -> None:
        self.file, self.source_name = file, source_name
        self.line_number = 0
        self.last_line = ""
        self._mean_line_length = 128.0

    def read_line(self) -> str:
        """Return the next line, stripped. Raise `TruncatedFileError` if it is unterminated."""
        line = self.file.readline(MAX_LINE_LENGTH + 2)
        if len(line) > MAX_LINE_LENGTH + 1:
            raise_line_too_long(self.source_name)
        if not line.endswith(b"\n"):
            raise TruncatedFileError
        self.line_number += 1
        self.last_line = decode_utf8(line).strip()
        return self.last_line

    def peek_line(self) -> str:
        """Return the next line, terminated or not, without advancing."""
        offset = self.file.tell()
        line = self.file.readline(MAX_LINE_LENGTH)
        self.file.seek(offset)
        return decode_utf8(line)

    def skip_blank_lines(self) -> bool:
        """Advance to the next non-blank line, and return whether one exists."""
        start = self.file.tell()
        while (line := self.peek_line()).endswith("\n") and not line.strip():
            if (offset := self.file.tell()) - start > MAX_BLANK_LENGTH:
                self.reject_line(f"at most {MAX_BLANK_LENGTH:,} whitespace characters in a row")
            chunk = self.file.read(4096)
            self.file.seek(offset)
            self.skip_lines(max(chunk.count(b"\n", 0, len(chunk) - len(chunk.lstrip())), 1))
        return bool(line.strip())

    def skip_lines(self, line_count: int) -> int:
        """Advance by `line_count` complete lines, and return how many of them are missing."""
        while line_count:
            offset = self.file.tell()
            byte_count = int(1.05 * self._mean_line_length * line_count) + 4096
            chunk = self.file.read(min(byte_count, MAX_LINE_LENGTH + 1))
            newlines = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))[:line_count]
            if not len(newlines):
                self.file.seek(offset)
                try:
                    self.read_line()
                except TruncatedFileError:
                    self.file.seek(offset)
                    break
                line_count -= 1
                continue
            self.file.seek(offset + int(newlines[-1]) + 1)
            self._mean_line_length = (int(newlines[-1]) + 1) / len(newlines)
            self.line_number += len(newlines)
            line_count -= len(newlines)
        return line_count

    def has_match_after(self, pattern: re.Pattern[bytes], offset: int) -> bool:
        """Return whether `pattern` occurs after the byte `offset`. This moves the cursor."""
        self.file.seek(offset)
        overlap = b""
        while chunk := self.file.read(MAX_LINE_LENGTH):
            if pattern.search(overlap + chunk):
                return True
            overlap = chunk[-100:]
        return False

    def reject_line(self, expected: str) -> Never:
        """Raise `InputError` for the last line read."""
        raise InputError(
            f"{self.source_name}, line {self.line_number}: expected {expected}, got "
            f"{format_excerpt(self.last_line)}. Correct the line, or the particle count of the "
            "preceding frame."
        ) from None

    def read_integer(self, expected: str) -> int:
        """Return the next line as a non-negative integer."""
        if not re.fullmatch(r"[0-9]{1,30}", self.read_line()):
            self.reject_line(expected)
        return int(self.last_line)

    def read_time(self) -> float:
        """Return the next line as a time step, or as a time if it is not an integer."""
        if re.fullmatch(r"[0-9]{1,30}", line := self.read_line()):
            return int(line)
        return self.parse_floats(line, (1,), "a time step")[0]

    def parse_floats(self, text: str, valid_counts: tuple[int, ...], expected: str) -> list[float]:
        """Return the finite numbers in `text`, which is part of the last line read."""
        try:
            values = [float(token) for token in text.split()]
        except ValueError:
            self.reject_line(expected)
        if len(values) not in valid_counts or not all(map(math.isfinite, values)):
            self.reject_line(expected)
        return values
