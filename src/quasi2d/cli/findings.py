"""Terminal output of findings."""

import re
from collections.abc import Iterable, Mapping

_CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def escape_control_characters(text: str) -> str:
    """Return `text`, which may quote a file, with the codes that a terminal obeys as escapes."""
    return _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def print_labeled_lines(title: str, lines: Mapping[str, str]) -> None:
    """Print `title`, then each label and text of `lines` in two columns."""
    print(escape_control_characters(title))
    for label, text in lines.items():
        print(escape_control_characters(f"  {label:<12} {text}"), flush=True)


def print_findings(findings: Iterable[str], warnings: Iterable[str]) -> None:
    """Print one line per finding, then one per warning."""
    for line in (*findings, *(f"Note: {warning}" for warning in warnings)):
        print(escape_control_characters(line), flush=True)
