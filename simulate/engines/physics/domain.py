"""The box in the plane, and the minimum image convention."""

from typing import NamedTuple

from quasi2d.runtime.jit import compile_fused, compile_inline
from quasi2d.simulate.engines.physics.intrinsics import round_to_nearest


class Domain(NamedTuple):
    """The box in the plane, centered on the origin, and its division into cells."""

    lx: float
    ly: float
    inverse_period_x: float
    """1/lx in a periodic box, and 0 with walls."""
    inverse_period_y: float
    skin: float
    """The maximum distance of a sphere from its anchor."""
    list_range: float
    """The maximum distance between the anchors of two spheres that can touch."""
    column_count: int
    row_count: int


@compile_fused
def wrap_displacement(displacement: float, length: float, inverse_period: float) -> float:
    """Return the minimum image along one axis. `inverse_period` is 1/`length`, or 0 with walls."""
    return displacement - length * round_to_nearest(displacement * inverse_period)  # type: ignore[no-any-return]


@compile_inline
def wrap_position(position: float, length: float, inverse_period: float) -> tuple[float, float]:
    """Return a coordinate wrapped into the box, and the number of periods that were subtracted.

    Unlike `wrap_displacement`, it has the same rounding at every call site.
    """
    image = round_to_nearest(position * inverse_period)
    return position - length * image, image
