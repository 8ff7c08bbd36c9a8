"""Detection of a text table whose writer or transfer stopped inside the last frame."""

import re
from dataclasses import dataclass

import numpy as np

from quasi2d.core.arrays import Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.tables.dialect import TableDialect, is_comment, split_line

_REFERENCE_COUNT = 20


@dataclass(eq=False)
class TextEnding:
    """The state of a text's last line, which is known once the text has been read.

    Attributes
    ----------
    is_unterminated
        The line has no terminator.
    cut_line_number
        The number of the line, if it is evidently incomplete and was withheld from the parser.
    """

    is_unterminated: bool = False
    cut_line_number: int | None = None

    def set_unterminated(self) -> None:
        self.is_unterminated = True


def has_cut_last_line(text: str, dialect: TableDialect) -> bool:
    """Return whether the last line lacks cells, or digits that the preceding lines have."""
    *previous, last = text.rsplit("\n", _REFERENCE_COUNT + 2)[1:-1] or [""]
    if not last.strip() or is_comment(last):
        return False
    cells = split_line(last, dialect.delimiter)
    if len(cells) < len(dialect.headers) or last.count('"') % 2:
        return True
    if len(previous) < _REFERENCE_COUNT or not re.fullmatch(r"-?[0-9]*[.,]?[0-9]*", cells[-1]):
        return False
    *decimal_counts, last_count = (
        len(match[1]) if (match := re.search(r"[.,]([0-9]*)$", row[-1] if row else "")) else 0
        for row in (split_line(line, dialect.delimiter) for line in [*previous, last])
    )
    minimum = min(decimal_counts)
    if all(row.rstrip()[-1:].isdigit() for row in previous) and cells[-1] in ("", "-"):
        return True
    if minimum == max(decimal_counts) and any(row.endswith("0") for row in previous):
        return last_count < minimum  # a fixed format
    return last_count <= minimum - 4 or (last_count == 0 and minimum >= 2)


def is_last_frame_truncated(particle_counts: Ints, ending: TextEnding) -> bool:
    """Return whether the last frame has too few rows, given how much the others vary."""
    *previous, last = particle_counts[-_REFERENCE_COUNT - 1 :].tolist()
    if ending.cut_line_number is not None:
        return bool(last < max(previous))
    spread, minimum = int(np.ptp(previous)), min(previous)
    if ending.is_unterminated:
        return bool(last < minimum - (spread if len(previous) > 2 else 0.1 * minimum))
    return len(previous) > 1 and minimum >= 20 and last < minimum - max(3 * spread, 0.1 * minimum)


def reject_cut_line(ending: TextEnding | None, source_name: str) -> None:
    """Raise `InputError` if the text has a cut line that no frame can be dropped for."""
    if ending is not None and ending.cut_line_number is not None:
        raise InputError(
            f"{source_name}, line {ending.cut_line_number}: the line is incomplete, so the file "
            "is truncated. Copy or export it again, or delete the incomplete frame."
        )
