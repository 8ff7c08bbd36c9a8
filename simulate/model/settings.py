"""The user's description of a run. The command line and the API share these defaults."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from quasi2d.core.errors import InputError
from quasi2d.core.validators import (
    convert_numpy_fields,
    raise_invalid_value,
    require_choice,
    require_in_range,
    require_integer,
    require_positive,
)
from quasi2d.simulate.model.parameters import (
    COEFFICIENT_RANGES,
    CONTACT_PREFIXES,
    GRAVITY_MM_PER_S2,
    MAX_PARTICLE_COUNT,
    Boundary,
    ReducedParameters,
    require_gamma,
)
from quasi2d.simulate.model.presets import PRESET_PARTICLE_COUNT, PRESET_SIDE, PRESETS
from quasi2d.simulate.model.species import format_species, parse_species

DEFAULT_CYCLES_PER_FRAME = 10
MAX_FRAMES_PER_CYCLE = 1000
MAX_SAMPLED_SPHERES = 20_000_000
"""The limit on `frames_per_cycle` × `particles`: the frames of one cycle are held in memory."""


@dataclass(frozen=True, kw_only=True)
class Apparatus:
    """The box, its spheres and its drive, without an acceleration.

    Parameters
    ----------
    preset
        `transition` is periodic and 1.88 d high, which puts the transition where the experiment
        has it. `paper` has walls and the experiment's 1.94 d, and forms no crystal. `experiment` is
        that box at 80 Hz, with contacts that are fitted so that it does. Other options override it.
    particles
        The number of spheres. By default, the preset's density: 11504 in 100 × 100 d².
    density
        The number of spheres per d² of plate area, instead of a number of particles.
    species
        The species of a mixture, each as DIAMETER:MASS:FRACTION, in units of d and m. The
        fractions of the particle count sum to 1.
    polydispersity
        The standard deviation of the diameters over their mean, within each species. They are
        uniformly distributed, and the mass grows as the diameter cubed.
    side
        The side length of the box (default 100 d).
    side_y
        The second side length of a rectangular box.
    height
        The distance between the plates.
    units
        The unit of the sides and the height. Results are always in diameters.
    diameter
        The sphere diameter d in mm.
    frequency
        The drive frequency in Hz (default 100; 80 in `experiment`).
    omega
        The drive's angular frequency in √(g/d), instead of a frequency in Hz.
    boundary
        Periodic boundaries, or side walls that move with the plates.
    restitution
        Normal restitution e at an impact speed of √(g·d) (default 0.95; 0.97 in `experiment`).
    friction
        Coulomb friction μ (default 0.1; 0.38 in `experiment`).
    tangential_restitution
        Tangential restitution β₀ of a sticking contact (default 0.35).
    restitution_exponent
        p in e(v) = e^(v^p), for the impact speed v of any contact (default 0, a constant
        restitution; 0.2 in `experiment`).
    plate_restitution
        e at the plates. By default that of the spheres; `experiment` has its own.
    plate_friction
        μ at the plates. By default that of the spheres; `experiment` has its own.
    plate_tangential_restitution
        β₀ at the plates. By default that of the spheres.
    wall_restitution
        e at the side walls. By default that of the plates; `experiment` has its own.
    wall_friction
        μ at the side walls. By default that of the plates; `experiment` has its own.
    wall_tangential_restitution
        β₀ at the side walls. By default that of the plates.
    least_rebound
        The minimum rebound speed in √(g·d), which prevents inelastic collapse (default 0.001;
        0.005 in `experiment`).
    gravity
        The gravitational acceleration of the spheres in g; may be 0. Γ stays in units of g.

    Raises
    ------
    InputError
        If a value has the wrong type or is out of range.
    """

    preset: Literal["transition", "paper", "experiment"] = "transition"
    particles: int | None = None
    density: float | None = None
    species: tuple[str, ...] = ()
    polydispersity: float = 0.0
    side: float | None = None
    side_y: float | None = None
    height: float | None = None
    units: Literal["diameters", "mm"] = "diameters"
    diameter: float = 1.0
    frequency: float | None = None
    omega: float | None = None
    boundary: Boundary | None = None
    restitution: float | None = None
    friction: float | None = None
    tangential_restitution: float | None = None
    restitution_exponent: float | None = None
    plate_restitution: float | None = None
    plate_friction: float | None = None
    plate_tangential_restitution: float | None = None
    wall_restitution: float | None = None
    wall_friction: float | None = None
    wall_tangential_restitution: float | None = None
    least_rebound: float | None = None
    gravity: float = 1.0

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        resolve_parameters(self)


@dataclass(frozen=True, kw_only=True)
class VibratedBox(Apparatus):
    """An `Apparatus` driven at one acceleration. It takes all parameters of `Apparatus` too.

    Parameters
    ----------
    gamma
        The acceleration Γ = Aω²/g.
    seed
        The seed of the initial positions and velocities.

    Raises
    ------
    InputError
        If a value has the wrong type or is out of range.
    """

    gamma: float
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The length of a run, its frame interval and the content of its frames.

    Parameters
    ----------
    warmup
        The number of cycles before the recording. Near the transition a crystal needs thousands.
    frames
        The number of frames to record.
    cycles_per_frame
        The number of cycles between frames. By default 10; in `experiment`, 10 frames per second.
    frames_per_cycle
        Record this many equally spaced phases of every cycle instead. It changes no event.
    velocities
        Store the velocities in every frame.

    Raises
    ------
    InputError
        If a value has the wrong type or is out of range, or both intervals exceed 1.
    """

    warmup: int = 5000
    frames: int = 3000
    cycles_per_frame: int | None = None
    frames_per_cycle: int | None = None
    velocities: bool = False

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        require_integer("warmup", self.warmup, 0, 10**12)
        require_integer("frames", self.frames, 1, 10**9)
        if self.cycles_per_frame is not None:
            require_integer("cycles_per_frame", self.cycles_per_frame, 1, 10**9)
        if self.frames_per_cycle is not None:
            require_integer("frames_per_cycle", self.frames_per_cycle, 1, MAX_FRAMES_PER_CYCLE)
        if not isinstance(self.velocities, bool):
            raise_invalid_value("velocities", self.velocities, "True or False")
        if min(self.intervals) > 1:
            raise InputError(
                f"`cycles_per_frame` of {self.cycles_per_frame} contradicts `frames_per_cycle` of "
                f"{self.frames_per_cycle}. Pass only one."
            )

    @property
    def intervals(self) -> tuple[int, int]:
        """The cycles per frame and the frames per cycle. `resolve` applies a preset to them."""
        default = 1 if self.frames_per_cycle else DEFAULT_CYCLES_PER_FRAME
        return self.cycles_per_frame or default, self.frames_per_cycle or 1

    @property
    def cycles(self) -> int:
        """The total number of cycles, including the warm-up. `resolve` applies a preset to it."""
        cycles_per_frame, frames_per_cycle = self.intervals
        return self.warmup + -(-self.frames // frames_per_cycle) * cycles_per_frame

    @property
    def checkpoint_cycle(self) -> int:
        """The cycle of the final checkpoint, which precedes a partly recorded last cycle."""
        return self.cycles - (self.count_frames(self.cycles) > self.frames)

    def count_frames(self, cycle: int) -> int:
        """Return the number of frames that are due by the end of `cycle`, ignoring `frames`."""
        cycles_per_frame, frames_per_cycle = self.intervals
        return max(cycle - self.warmup, 0) // cycles_per_frame * frames_per_cycle

    def resolve(self, apparatus: Apparatus) -> Schedule:
        """Return this schedule with both intervals set, by default from the preset of `apparatus`.

        Raises
        ------
        InputError
            If the frames of one cycle would exceed `MAX_SAMPLED_SPHERES`.
        """
        cycles_per_frame, frames_per_cycle = self.intervals
        parameters, frame_rate = resolve_parameters(apparatus), PRESETS[apparatus.preset].frame_rate
        if frame_rate and self.cycles_per_frame is None and self.frames_per_cycle is None:
            cycles_per_frame = max(round(parameters.frequency_hz / frame_rate), 1)
        if frames_per_cycle > (max_count := MAX_SAMPLED_SPHERES // parameters.particles):
            expected = f"at most {max_count} for {parameters.particles} spheres"
            raise_invalid_value("frames_per_cycle", frames_per_cycle, expected)
        return replace(self, cycles_per_frame=cycles_per_frame, frames_per_cycle=frames_per_cycle)


DEFAULT_SCHEDULE = Schedule()


def resolve_parameters(box: Apparatus) -> ReducedParameters:
    """Validate `box`, apply its preset and convert it to reduced units.

    An `Apparatus` that is not a `VibratedBox` gets `gamma` and `seed` of 0.
    """
    gamma, seed = (box.gamma, box.seed) if isinstance(box, VibratedBox) else (0.0, 0)
    require_gamma(gamma)
    require_choice("preset", box.preset, PRESETS)
    require_choice("units", box.units, ("diameters", "mm"))
    require_in_range("diameter", box.diameter, 1e-3, 1e3, " mm")

    def get_option(name: str) -> Any:  # noqa: ANN401
        return _get_or_default(getattr(box, name), getattr(PRESETS[box.preset], name))

    omega_per_hz = math.tau * math.sqrt(box.diameter / GRAVITY_MM_PER_S2)
    if box.omega is None:
        frequency = get_option("frequency")
        require_in_range("frequency", frequency, 0.1 / omega_per_hz, 1000 / omega_per_hz, " Hz")
        omega = frequency * omega_per_hz
    elif box.frequency is not None:
        raise InputError(
            f"`omega` of {box.omega} and `frequency` of {box.frequency} both set the drive. Pass "
            "only one."
        )
    else:
        require_in_range("omega", box.omega, 0.1, 1000)
        omega = box.omega

    def convert_length(name: str, value: float | None, default: float) -> float:
        if value is None:
            return default
        require_positive(name, value)
        return value / (box.diameter if box.units == "mm" else 1.0)

    coefficients: dict[str, Any] = {}
    for name in COEFFICIENT_RANGES:
        value = None
        for prefix in CONTACT_PREFIXES:
            coefficients[prefix + name] = value = _get_or_default(get_option(prefix + name), value)
    lx = convert_length("side", box.side, PRESET_SIDE)
    # The default particle count needs validated sides, so it is filled in afterwards.
    parameters = ReducedParameters(
        gamma=float(gamma),
        particles=_get_or_default(box.particles, 1),
        lx=lx,
        ly=convert_length("side_y", box.side_y, lx),
        height=convert_length("height", box.height, PRESETS[box.preset].height),
        boundary=get_option("boundary"),
        omega=omega,
        gravity=box.gravity,
        restitution_exponent=get_option("restitution_exponent"),
        least_rebound=get_option("least_rebound"),
        species=format_species(parse_species(box.species)),
        polydispersity=box.polydispersity,
        diameter_mm=box.diameter,
        seed=seed,
        **coefficients,
    )
    if parameters.boundary == "periodic":  # Unused wall coefficients must not distinguish runs.
        unused = {f"wall_{name}": coefficients[f"plate_{name}"] for name in COEFFICIENT_RANGES}
        parameters = replace(parameters, **unused)
    parameters = replace(
        parameters,
        particles=_resolve_particle_count(box, parameters.lx, parameters.ly),
        least_rebound=0.0 if parameters.is_elastic else parameters.least_rebound,
    )
    parameters.require_all_species_present()
    return parameters


def _resolve_particle_count(box: Apparatus, lx: float, ly: float) -> int:
    if box.density is None:
        default_count = round(PRESET_PARTICLE_COUNT * lx * ly / PRESET_SIDE**2)
        return _get_or_default(box.particles, default_count)
    if box.particles is not None:
        raise InputError(
            f"`density` of {box.density} and `particles` of {box.particles} both set the number of "
            "spheres. Pass only one."
        )
    area = lx * ly
    require_in_range("density", box.density, 1 / area, MAX_PARTICLE_COUNT / area, " per d²")
    return round(box.density * area)


def _get_or_default[T](value: T | None, default: T) -> T:
    return default if value is None else value
