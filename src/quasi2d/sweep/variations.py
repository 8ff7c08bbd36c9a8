"""The values that a sweep varies: their text form, their validation and their directory names."""

import difflib
import functools
import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any, get_args, get_type_hints

lazy import numpy as np

from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.core.errors import InputError
from quasi2d.core.validators import raise_invalid_value
from quasi2d.simulate.model.settings import Apparatus
from quasi2d.simulate.model.species import format_species, parse_species
lazy from quasi2d.analysis.results.grouping import IGNORED_ANALYSIS_SETTINGS

MAX_RUN_COUNT = 10_000
RANGE_DIGITS, VALUE_DIGITS = 7, 10
"""Significant digits of the values of a START:STOP:COUNT range, and of any value."""

BOX_PARAMETERS = frozenset(field.name for field in fields(Apparatus))
ANALYSIS_PARAMETERS = frozenset(field.name for field in fields(AnalysisSettings))
REMEDIES = frozendict(
    gamma="Give its values with `gamma`.",
    seed="Use `replicas` for independent runs.",
    symmetry="Every analysis measures both the square and the hexagonal fraction.",
)

type Variations = Mapping[str, Sequence[Any]]
type GridPoint = frozendict[str, Any]


def _parse_range(text: str) -> list[float]:
    """Return the values of START:STOP:COUNT, or raise `ValueError`."""
    start, stop, count = text.split(":")
    if not 2 <= int(count) <= MAX_RUN_COUNT:
        raise ValueError(count)
    with np.errstate(all="ignore"):  # Non-finite values are rejected with the parameter's name.
        return list(np.linspace(float(start), float(stop), int(count)).tolist())


def parse_gammas(text: str) -> list[float]:
    """Parse comma-separated values and START:STOP:COUNT ranges."""
    try:
        parts = [_parse_range(part) if ":" in part else [float(part)] for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"gamma must be START:STOP:COUNT with an integer COUNT in [2, {MAX_RUN_COUNT}], as in "
            f"4.1:5.6:16, or a list such as 4.2:5:9,5.3,5.6; got {text!r}.",
            "gamma",
        ) from None
    return [gamma for part in parts for gamma in part]


def parse_variations(texts: Iterable[str]) -> dict[str, list[Any]]:
    """Parse each NAME=VALUES. The values are comma-separated, and may be START:STOP:COUNT ranges.

    The values of a repeated NAME are concatenated.
    """
    variations: dict[str, list[Any]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        name = name.strip().lstrip("-").replace("-", "_")
        try:
            for part in values.split(","):
                variations.setdefault(name, []).extend(_parse_values(name, part.strip()))
        except InputError:
            raise
        except ValueError:
            raise InputError(
                "vary must be NAME=A,B,C or NAME=START:STOP:COUNT with an integer COUNT in "
                f"[2, {MAX_RUN_COUNT}], as in height=1.7:1.95:6; got {text!r}.",
                "vary",
            ) from None
    return variations


def _parse_values(name: str, text: str) -> list[Any]:
    """Return the values of one list item, or raise `ValueError`."""
    if not text:
        raise ValueError(text)
    if name == "species":  # Its colons are no range.
        return ["" if text.lower() == "none" else re.sub(r"(?<![eE])\+", " ", text)]
    if ":" in text:
        values = _parse_range(text)
        if int in _get_value_types(name) and np.isfinite(values).all():
            return [round(value) for value in values]
        return [float(f"{value:.{RANGE_DIGITS}g}") for value in values]
    for convert in (int, float):
        with suppress(ValueError):
            return [convert(text)]
    return [None if text.lower() == "none" else text]


@functools.cache
def _get_value_types(name: str) -> tuple[object, ...]:
    """Return the members of the type of the parameter `name`, or raise `InputError`."""
    types = get_type_hints(Apparatus) | get_type_hints(AnalysisSettings)
    names = types.keys() - IGNORED_ANALYSIS_SETTINGS
    if name not in names:
        if name in REMEDIES:
            remedy = REMEDIES[name]
        elif name in types:
            remedy = "It affects no quantity that a sweep compares."
        else:
            similar_names = difflib.get_close_matches(str(name), sorted(names))
            remedy = (
                f"Did you mean {' or '.join(similar_names)}?"
                if similar_names
                else f"Expected one of {', '.join(sorted(names))}."
            )
        raise InputError(f"vary cannot take {name!r}. {remedy}", "vary")
    return get_args(types[name]) or (types[name],)


def normalize_variations(variations: Variations) -> frozendict[str, tuple[Any, ...]]:
    """Return `variations` sorted by name, with rounded built-in values and no duplicates."""
    if not isinstance(variations, Mapping):
        raise_invalid_value("vary", variations, "a mapping from a parameter's name to its values")
    normalized = {}
    for name, values in variations.items():
        types = _get_value_types(name)
        if isinstance(values, str) or not isinstance(values, Collection) or not len(values):
            raise_invalid_value("vary", values, f"a non-empty list of values for {name!r}")
        if name == "species":
            values = [format_species(parse_species(mixture)) for mixture in values]
        normalized[name] = tuple(dict.fromkeys(normalize_value(item, types) for item in values))
    return frozendict(sorted(normalized.items()))


def normalize_value(value: Any, types: Collection[object] = ()) -> Any:  # noqa: ANN401
    """Return a hashable, built-in form of `value`, so that equal values name one directory."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(normalize_value, value))
    if isinstance(value, float) and int in types and value.is_integer():
        return int(value)
    if isinstance(value, float) or (isinstance(value, int) and float in types):
        return float(f"{value:z.{VALUE_DIGITS}g}")
    return value


def list_grid_points(variations: Variations, names: Collection[str]) -> list[GridPoint]:
    """Return every combination of the values of those `variations` that are in `names`."""
    selected = {name: values for name, values in variations.items() if name in names}
    return [
        frozendict(zip(selected, values, strict=True))
        for values in itertools.product(*selected.values())
    ]


def format_value(value: object) -> str:
    """Return a value as it is written after `--vary`."""
    if isinstance(value, float):
        return f"{value:.{VALUE_DIGITS}g}"
    return "none" if value in (None, "") else str(value).replace(" ", "+")


def format_name_parts(point: Mapping[str, object]) -> list[str]:
    """Return the parts of a directory name, such as `height-1.8`, in the order of the names."""
    # Windows allows no colon in a file name.
    return [f"{name}-{format_value(point[name]).replace(':', 'x')}" for name in sorted(point)]
