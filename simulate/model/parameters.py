"""The validated parameters of a vibrated box, in reduced units."""

import math
from dataclasses import dataclass
from typing import Literal

from quasi2d.core.errors import InputError
from quasi2d.core.validators import require_choice, require_in_range, require_integer
from quasi2d.simulate.model.species import (
    MAX_POLYDISPERSITY,
    UNIFORM_HALF_WIDTH,
    Species,
    compute_species_counts,
    parse_species,
)

GRAVITY_MM_PER_S2 = 9810.0
MAX_PARTICLE_COUNT = 20_000_000

type Boundary = Literal["periodic", "walls"]

COEFFICIENT_RANGES: frozendict[str, tuple[float, float]] = frozendict(
    restitution=(0, 1), friction=(0, 10), tangential_restitution=(0, 1)
)
"""The coefficients that differ between contacts. Each has a field for every prefix."""

CONTACT_PREFIXES = ("", "plate_", "wall_")
MIN_HEIGHT, MIN_SIDE = 1.0001, 3
"""In diameters of the largest sphere."""


def require_gamma(gamma: float, name: str = "gamma") -> None:
    """Raise `InputError` for the parameter `name` unless `gamma` is a supported acceleration."""
    require_in_range(name, gamma, 0, 100)


@dataclass(frozen=True, kw_only=True)
class ReducedParameters:
    """A `VibratedBox` with its preset applied, in units of d = g = m = 1.

    The field names are stored in checkpoints, GSD files and `sweep.json`. Errors name the
    corresponding field of `VibratedBox`.
    """

    gamma: float
    particles: int
    lx: float
    ly: float
    height: float
    boundary: Boundary
    omega: float
    gravity: float
    restitution: float
    friction: float
    tangential_restitution: float
    plate_restitution: float
    plate_friction: float
    plate_tangential_restitution: float
    wall_restitution: float
    wall_friction: float
    wall_tangential_restitution: float
    restitution_exponent: float
    least_rebound: float
    species: str
    """Space-separated DIAMETER:MASS:FRACTION entries, or empty for one species of d = m = 1."""
    polydispersity: float
    diameter_mm: float
    seed: int

    def __post_init__(self) -> None:
        require_gamma(self.gamma)
        require_in_range("side", self.lx, MIN_SIDE, 10_000, " diameters")
        require_in_range("side_y", self.ly, MIN_SIDE, 10_000, " diameters")
        require_in_range("polydispersity", self.polydispersity, 0, MAX_POLYDISPERSITY)
        min_height = MIN_HEIGHT * min(self.max_diameter, 1)
        require_in_range("height", self.height, min_height, 100, " diameters")
        require_integer("particles", self.particles, 1, MAX_PARTICLE_COUNT)
        require_integer("seed", self.seed, 0, 2**63 - 1)
        require_in_range("gravity", self.gravity, 0, 100, " g")
        for prefix in CONTACT_PREFIXES:
            for name, (minimum, maximum) in COEFFICIENT_RANGES.items():
                require_in_range(prefix + name, getattr(self, prefix + name), minimum, maximum)
        require_in_range("restitution_exponent", self.restitution_exponent, 0, 1)
        require_choice("boundary", self.boundary, ("periodic", "walls"))
        if not self.is_elastic:
            require_in_range("least_rebound", self.least_rebound, 1e-6, 0.1)
        self._require_largest_sphere_fits()

    def _require_largest_sphere_fits(self) -> None:
        diameter = self.max_diameter
        for name, length, factor in (
            ("height", self.height, MIN_HEIGHT),
            ("side", self.lx, MIN_SIDE),
            ("side_y", self.ly, MIN_SIDE),
        ):
            if length < factor * diameter:
                raise InputError(
                    f"The largest sphere, of diameter {diameter:.6g} d, does not fit: `{name}` "
                    f"must be at least {factor * diameter:.6g} d, got {length:.6g}. Enlarge the "
                    "box, or change `species` or `polydispersity`."
                )

    def require_all_species_present(self) -> None:
        """Raise `InputError` if the fraction of a species rounds to no sphere."""
        counts = compute_species_counts(self.species_list, self.particles)
        if 0 in counts:
            raise InputError(
                f"species has a fraction of {self.species_list[counts.index(0)].fraction:g}, which "
                f"gives none of the {self.particles} spheres. Increase it, or `particles`.",
                "species",
            )

    def describe_box(self) -> str:
        """Return the particle count, the dimensions and the boundary as a phrase."""
        boundary = "walls" if self.boundary == "walls" else "periodic boundaries"
        return (
            f"{self.particles} spheres in {self.lx:.10g} × {self.ly:.10g} × {self.height:.10g} "
            f"diameters with {boundary}"
        )

    @property
    def is_elastic(self) -> bool:
        """Whether no contact dissipates energy."""
        return all(
            getattr(self, f"{prefix}friction") == 0 and getattr(self, f"{prefix}restitution") == 1
            for prefix in CONTACT_PREFIXES
            if prefix != "wall_" or self.boundary == "walls"
        )

    @property
    def species_list(self) -> tuple[Species, ...]:
        """The parsed `species`."""
        return parse_species(self.species)

    @property
    def has_unit_spheres(self) -> bool:
        """Whether the spheres are one species with a diameter and a mass of 1."""
        return not (self.species or self.polydispersity)

    @property
    def max_diameter(self) -> float:
        """The upper bound of the sphere diameters."""
        mean_diameter = max(species.diameter for species in self.species_list)
        return mean_diameter * (1 + UNIFORM_HALF_WIDTH * self.polydispersity)

    @property
    def period(self) -> float:
        """The duration of a drive cycle, in √(d/g)."""
        return math.tau / self.omega

    @property
    def frequency_hz(self) -> float:
        """The drive frequency in Hz."""
        return round(math.sqrt(GRAVITY_MM_PER_S2 / self.diameter_mm) / self.period, 9)
