"""Rejection of fractional values for integer options, which cyclopts would round."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from cyclopts import App

from quasi2d.core.errors import InputError

_DECIMAL_PATTERN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def reject_fractional_integers(
    command: App, tokens: Sequence[str], settings: Mapping[str, object]
) -> None:
    """Raise `InputError` if `tokens` or the TOML `settings` give an integer option a fraction."""
    fractions = [
        (flag, value)
        for flag, value in _iter_values(tokens, settings)
        if _DECIMAL_PATTERN.fullmatch(value) and not float(value).is_integer()
    ]
    for argument in command.assemble_argument_collection() if fractions else ():
        if not _is_integer_type(argument.hint):
            continue
        for flag, value in fractions:
            if flag in argument.names:
                raise InputError(f"{flag} must be an integer, got {value}.")


def _iter_values(
    tokens: Sequence[str], settings: Mapping[str, object]
) -> Iterator[tuple[str, str]]:
    flag = ""
    for token in tokens:
        value = token
        if token.startswith("--"):
            flag, _, value = token.partition("=")
        yield flag, value
    for key, setting in settings.items():
        for item in setting if isinstance(setting, list) else [setting]:
            yield f"--{key.replace('_', '-')}", str(item)


def _is_integer_type(hint: object) -> bool:
    members = [member for member in get_args(hint) if member not in (type(None), Ellipsis)]
    return hint is int or (bool(members) and all(map(_is_integer_type, members)))
