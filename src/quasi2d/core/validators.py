"""Validation of parameter values. Imports no numerical library, so that `--help` stays fast."""

import math
from collections.abc import Collection
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, Never

from quasi2d.core.errors import InputError


def raise_invalid_value(name: str, value: object, expected: str) -> Never:
    """Raise `InputError` with the message "`name` must be `expected`, got `value`"."""
    raise InputError(f"{name} must be {expected}, got {_to_builtin(value)!r}.", name)


def require_in_range(
    name: str, value: object, minimum: float, maximum: float, unit: str = ""
) -> None:
    """Raise `InputError` unless `value` is a number in [`minimum`, `maximum`]."""
    if not isinstance(value, Real):
        raise_invalid_value(name, value, "a number")
    if not minimum <= float(value) <= maximum:
        raise_invalid_value(name, value, f"in [{minimum:g}, {maximum:g}]{unit}")


def require_positive(name: str, value: object) -> None:
    """Raise `InputError` unless `value` is a finite number above 0."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise_invalid_value(name, value, "a finite positive number")
    if float(value) <= 0:
        raise_invalid_value(name, value, "positive")


def require_integer(name: str, value: object, minimum: int, maximum: float = math.inf) -> None:
    """Raise `InputError` unless `value` is an integer in [`minimum`, `maximum`]."""
    if not (isinstance(value, Integral) and minimum <= int(value) <= maximum):
        bounds = f"of at least {minimum}" if maximum == math.inf else f"in [{minimum}, {maximum}]"
        raise_invalid_value(name, value, f"an integer {bounds}")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `InputError` unless `value` is one of `choices`."""
    if not (isinstance(value, str) and value in choices):
        raise_invalid_value(name, value, f"one of {', '.join(choices)}")


def are_numbers(values: object, count: int) -> bool:
    """Return whether `values` is a tuple of `count` numbers."""
    return (
        isinstance(values, tuple)
        and len(values) == count
        and all(isinstance(value, Real) for value in values)
    )


def convert_numpy_fields(settings: Any) -> None:  # noqa: ANN401
    """Replace NumPy scalars, arrays and lists in a frozen dataclass with numbers and tuples.

    NumPy values cannot be stored as JSON, and a float32 would trigger another compilation.
    """
    for field in fields(settings):
        object.__setattr__(settings, field.name, _to_builtin(getattr(settings, field.name)))


def _to_builtin(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return tuple(map(_to_builtin, value)) if isinstance(value, list | tuple) else value
