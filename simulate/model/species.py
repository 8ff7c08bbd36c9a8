"""The species of a mixture. Imports no numerical library, so that `--help` stays fast."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from quasi2d.core.errors import InputError
from quasi2d.core.validators import raise_invalid_value

MAX_SPECIES_COUNT = 26
"""Species are named A to Z."""

DIAMETER_RANGE, MASS_RANGE = (0.1, 10.0), (1e-3, 1e3)
FRACTION_SUM_TOLERANCE = 1.001e-3
"""Admits thirds written as 0.333."""

MAX_POLYDISPERSITY = 0.3
UNIFORM_HALF_WIDTH = math.sqrt(3)
"""The half-width of a uniform distribution, in standard deviations."""


class Species(NamedTuple):
    """A diameter in d, a mass in m, and a fraction of the particle count."""

    diameter: float
    mass: float
    fraction: float


UNIT_SPECIES = Species(1.0, 1.0, 1.0)


def parse_species(entries: str | Sequence[object]) -> tuple[Species, ...]:
    """Return the validated species, or `UNIT_SPECIES` alone if `entries` is empty.

    An entry is DIAMETER:MASS:FRACTION or three numbers. A string may hold several entries,
    separated by spaces.
    """
    if isinstance(entries, str):
        entries = [entries]
    if not isinstance(entries, Sequence):
        raise_invalid_value("species", entries, "a list of DIAMETER:MASS:FRACTION")
    items = [*(entry.split() if isinstance(entry, str) else [entry]) for entry in entries]
    if len(items) > MAX_SPECIES_COUNT:
        raise_invalid_value("species", len(items), f"at most {MAX_SPECIES_COUNT} in number")
    species = tuple(map(_parse_entry, items)) or (UNIT_SPECIES,)
    total = math.fsum(entry.fraction for entry in species)
    if abs(total - 1) > FRACTION_SUM_TOLERANCE:
        raise InputError(f"species must have fractions that sum to 1, got {total:g}.", "species")
    return species


def format_species(species: Sequence[Species]) -> str:
    """Return the canonical text of `species`, which is empty for `UNIT_SPECIES` alone."""
    if tuple(species) == (UNIT_SPECIES,):
        return ""
    return " ".join(":".join(f"{value:.15g}" for value in entry) for entry in species)


def compute_species_counts(species: Sequence[Species], particle_count: int) -> list[int]:
    """Apportion `particle_count` by the largest remainder method."""
    total = math.fsum(entry.fraction for entry in species)
    quotas = [particle_count * entry.fraction / total for entry in species]
    counts = [math.floor(quota) for quota in quotas]
    by_remainder = sorted(range(len(counts)), key=lambda index: counts[index] - quotas[index])
    for index in by_remainder[: particle_count - sum(counts)]:
        counts[index] += 1
    return counts


def _parse_entry(entry: object) -> Species:
    values = entry.split(":") if isinstance(entry, str) else entry
    try:
        species = Species(*map(float, values))  # type: ignore[call-overload]
    except TypeError, ValueError:
        raise_invalid_value("species", entry, "DIAMETER:MASS:FRACTION, such as 0.5:0.125:0.3")
    for name, (minimum, maximum) in (("diameter", DIAMETER_RANGE), ("mass", MASS_RANGE)):
        if not minimum <= getattr(species, name) <= maximum:
            raise InputError(
                f"species must have a {name} in [{minimum:g}, {maximum:g}], got {entry!r}.",
                "species",
            )
    if not 0 < species.fraction <= 1:
        raise InputError(f"species must have a fraction in (0, 1], got {entry!r}.", "species")
    return species
