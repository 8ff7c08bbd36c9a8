"""Detection of the columns that hold identities, velocities and particle sizes."""

import re
from collections.abc import Sequence

from quasi2d.formats.units import find_length_unit

_SUFFIX = r"(?:id|ids|no|nr|num|number|index|idx|n)?"
TRACK_PATTERN = rf"(?:track|trajectory|traj){_SUFFIX}|particle"
"""Names that denote a persistent identity. Others can be the index of a detection in its frame."""
_UNIT = r"(?:px|pix|pixels?|[uμmnc]?m|microns?)?"
_PATTERNS = {
    "id": (TRACK_PATTERN, rf"(?:particle|atom|bead|object|part|p){_SUFFIX}(?<!^p)|ids?|tag"),
    **{
        f"v{axis}": (rf"(?:(?:v|vel|velocity){axis}|{axis}(?:vel|velocity)){_UNIT}s?",)
        for axis in "xyz"
    },
    "radius": (rf"(?:radius|radii){_UNIT}", rf"r{_UNIT}"),
    "diameter": (rf"(?:diameters?|diam){_UNIT}",),
}
"""For each role, in order of precedence."""
_NON_RADIUS_CONTEXT = {"theta", "phi", "g"}
"""Beside these columns, r is a polar coordinate or a color."""


def find_attribute_columns(
    headers: Sequence[str], names: Sequence[str], x_header: str
) -> dict[str, int]:
    """Return the column of each attribute role. `names` are the tokenized `headers`."""
    names = [name.replace(" ", "") for name in names]
    roles = {}
    for role, patterns in _PATTERNS.items():
        matches = (
            column
            for pattern in patterns
            for column, name in enumerate(names)
            if re.fullmatch(pattern, name)
        )
        if (column := next(matches, None)) is not None:
            roles[role] = column
    if "radius" in roles and names[roles["radius"]] == "r" and _NON_RADIUS_CONTEXT & set(names):
        del roles["radius"]
    for role in roles.keys() & {"radius", "diameter"}:
        if find_length_unit(headers[roles[role]]) not in (None, find_length_unit(x_header)):
            del roles[role]
    return roles
