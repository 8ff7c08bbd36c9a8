"""The units on the axes."""

from quasi2d.core.frames import Origin, TrajectoryMetadata
from quasi2d.figures.style import escape_mathtext


def get_length_unit(source: TrajectoryMetadata) -> str:
    """Return the unit of the positions, for axis labels."""
    if source.length_unit:
        return escape_mathtext(source.length_unit)
    if source.scale != (1, 1):
        return "input units"
    if source.origin is not Origin.EXTERNAL:
        if source.parameters.get("camera", {}).get("pixels"):
            return "px"
        return "d" if source.origin is Origin.SIMULATED else "lattice spacings"
    return "px" if source.y_down else "input units"
