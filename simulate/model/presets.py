"""The presets: the values that an `Apparatus` takes for the options that it leaves unset."""

from dataclasses import dataclass

from quasi2d.simulate.model.parameters import Boundary

PRESET_PARTICLE_COUNT, PRESET_SIDE = 11504, 100.0


@dataclass(frozen=True, kw_only=True)
class Preset:
    """Default values of the fields of `Apparatus` that have the same names.

    A plate coefficient of None follows the spheres', and a wall coefficient of None the plates'.
    `frame_rate` is in frames per second; None selects the default interval in cycles.
    """

    height: float
    boundary: Boundary
    frequency: float = 100.0
    restitution: float = 0.95
    friction: float = 0.1
    tangential_restitution: float = 0.35
    restitution_exponent: float = 0.0
    plate_restitution: float | None = None
    plate_friction: float | None = None
    plate_tangential_restitution: float | None = None
    wall_restitution: float | None = None
    wall_friction: float | None = None
    wall_tangential_restitution: float | None = None
    least_rebound: float = 1e-3
    frame_rate: float | None = None


PRESETS: frozendict[str, Preset] = frozendict(
    transition=Preset(height=1.88, boundary="periodic"),
    paper=Preset(height=1.94, boundary="walls"),
    experiment=Preset(
        height=1.94,
        boundary="walls",
        frequency=80.0,
        restitution=0.97,
        friction=0.38,
        restitution_exponent=0.2,
        plate_restitution=0.72,  # Fitted to Γc by `quasi2d.validation.calibration`.
        plate_friction=0.35,
        wall_restitution=0.97,
        wall_friction=0.05,
        least_rebound=5e-3,
        frame_rate=10.0,
    ),
)
