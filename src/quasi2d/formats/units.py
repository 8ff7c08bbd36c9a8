"""Recognition of length units in headers and metadata."""

import re

_UNIT_PATTERNS = {
    "px": r"px|pix|pixels?",
    "µm": r"[uμ]m|microns?|micromet(?:er|re)s?",
    "nm": r"nm|nanomet(?:er|re)s?",
    "mm": r"mm|millimet(?:er|re)s?",
    "cm": r"cm|centimet(?:er|re)s?",
    "m": r"m|met(?:er|re)s?",
    "in": r"inch(?:es)?",
}


def parse_length_unit(text: str) -> str | None:
    """Return the symbol of the unit that `text` names, optionally in brackets, or None."""
    name = text.strip("()[]{} ").casefold()
    return next(
        (unit for unit, pattern in _UNIT_PATTERNS.items() if re.fullmatch(pattern, name)), None
    )


def find_length_unit(header: str) -> str | None:
    """Return the unit at the end of a name such as "x [mm]", "x/mm" or "xy_px", or None."""
    if match := re.search(r"(?:[(\[{/]| in )\s*(\w+)\W*$", header[:200]):
        return parse_length_unit(match[1])
    unit = parse_length_unit(re.split(r"[\W_]+", header[:200])[-1])
    # Without brackets, x_cm and x_m can denote the center of mass.
    return None if unit in ("cm", "m") else unit
