"""Decompression and decoding of text files. No other module handles encodings."""

import gzip
import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import IO, cast

lazy import charset_normalizer

from quasi2d.core.errors import InputError
from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.limits import (
    MAX_BLANK_LENGTH,
    MAX_LINE_LENGTH,
    raise_line_too_long,
    require_compression_ratio,
)
from quasi2d.runtime.progress import ProgressCallback, ignore_progress

_BLOCK_LENGTH = 2_000_000
_SAMPLE_BYTES = 1 << 14
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_ERROR_HANDLER = "backslashreplace"


@dataclass(frozen=True, slots=True)
class TextFile:
    """A text file, optionally gzipped, with its encoding.

    Attributes
    ----------
    path
        Location of the file.
    encoding
        Name of the codec.
    is_plain_utf8
        The file is uncompressed UTF-8 without a byte order mark, and its lines end in LF or CRLF.
    """

    path: Path
    encoding: str
    is_plain_utf8: bool

    def iter_blocks(
        self,
        progress: ProgressCallback = ignore_progress,
        on_unterminated_line: Callable[[], None] = lambda: None,
    ) -> Iterator[str]:
        """Yield the text in blocks of complete lines, each line terminated by LF.

        If the last line needs a terminator, call `on_unterminated_line` before yielding it.
        """
        file_size, blank_length = self.path.stat().st_size, 0
        with (
            _open_decompressed(self.path) as (content, raw_file),
            io.TextIOWrapper(content, self.encoding, _ERROR_HANDLER) as stream,
        ):
            # The first block is shorter, because format detection reads it repeatedly.
            for length in chain([_BLOCK_LENGTH // 4], repeat(_BLOCK_LENGTH)):
                if not (block := stream.read(length)):
                    return
                block += stream.readline(MAX_LINE_LENGTH + 1)
                block = block.removeprefix("\ufeff")
                if not block.endswith("\n"):
                    block += "\n"
                    on_unterminated_line()
                blank_length = blank_length + len(block) if block.isspace() else 0
                if blank_length > MAX_BLANK_LENGTH:
                    raise InputError(
                        f"{self.path} has more than the limit of {MAX_BLANK_LENGTH:,} consecutive "
                        "whitespace characters. Delete the blank lines."
                    )
                require_compression_ratio(content.tell(), raw_file.tell(), str(self.path))
                # A line over the limit must span one of these offsets.
                for offset in range(0, len(block), MAX_LINE_LENGTH):
                    line_length = block.find("\n", offset) - block.rfind("\n", 0, offset) - 1
                    if line_length > MAX_LINE_LENGTH:
                        raise_line_too_long(str(self.path))
                progress(raw_file.tell(), file_size)
                yield block

    def open_utf8(self) -> IO[bytes]:
        """Return a seekable UTF-8 stream: the file itself, or a transcoded temporary copy."""
        if self.is_plain_utf8:
            return self.path.open("rb")
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        copy.writelines(block.encode() for block in self.iter_blocks())
        copy.seek(0)
        return copy


def decode_utf8(data: bytes) -> str:
    """Return the text of bytes read from `TextFile.open_utf8`."""
    return data.decode(errors=_ERROR_HANDLER)


def detect_encoding(path: Path) -> TextFile:
    """Return the file at `path` with the encoding that charset_normalizer finds at its start."""
    with _open_decompressed(path) as (content, raw_file):
        sample, is_compressed = _read_sample(content), content is not raw_file
    match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None:
        raise InputError(f"{path} is not a text file. Save it as CSV in UTF-8.")
    has_cr_newlines = io.StringIO(str(match), newline="").readline().endswith("\r")
    is_plain_utf8 = match.encoding == "utf_8" and not (
        is_compressed or match.bom or has_cr_newlines
    )
    return TextFile(path, match.encoding, is_plain_utf8)


def _read_sample(content: IO[bytes]) -> bytes:
    """Return the leading bytes, ending before an aligned ASCII byte to split no character."""
    sample = content.read(2 * _SAMPLE_BYTES)
    offsets = range(_SAMPLE_BYTES, len(sample), 4)
    return sample[: next((offset for offset in offsets if sample[offset] < 128), None)]


@contextmanager
def _open_decompressed(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield the decompressed content and the underlying file, whose offset measures progress."""
    with path.open("rb") as file, translate_read_errors(str(path), "text"):
        is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
        yield cast("IO[bytes]", gzip.GzipFile(fileobj=file)) if is_gzipped else file, file
