"""Formatting of counts, names and input text for messages."""

from collections.abc import Sequence


def format_count(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_names(names: Sequence[str], max_count: int = 12) -> str:
    """Return the first `max_count` names, separated by commas."""
    return ", ".join([name[:40] for name in names[:max_count]] + ["…"] * (len(names) > max_count))


def format_excerpt(value: object, max_length: int = 60) -> str:
    """Return the start of `value` in quotes, with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= max_length else text[:max_length] + "…")
