"""Settings of the planted crystallites. Importing this loads no numerical library."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from quasi2d.core.errors import InputError
from quasi2d.core.validators import (
    convert_numpy_fields,
    raise_invalid_value,
    require_choice,
    require_in_range,
    require_integer,
)

CrystalliteShape = Literal["disc", "square", "blob"]

REFERENCE_SIZE = 100
MIN_CRYSTALLITE_SIZE = 4
MIN_EVENT_SIZE = 60


@dataclass(frozen=True, kw_only=True)
class Planting:
    """Crystallites in a liquid, in a periodic square. Lengths are in lattice spacings.

    Parameters
    ----------
    frames
        Number of frames.
    side
        Side length of the box.
    symmetry
        4 for square crystallites, 6 for hexagonal ones, or `mixed` for both in alternation.
    sizes
        Keep one crystallite of each of these sizes in every frame, instead of a size distribution.
    size_exponent
        Exponent α of the size distribution within a frame, n^α exp(−n/n*).
    size_cutoff
        Cutoff n* of the size distribution, in particles.
    smallest
        Lower limit of the size distribution, in particles. The upper limit is side²/6.
    coverage
        Mean area fraction of the size distribution's crystallites; 0 is pure liquid.
    lifespan
        Mean number of track links of a crystallite of 100 particles. With 0, frames are
        independent; with inf, no crystallite ends.
    lifespan_exponent
        Exponent η of the mean lifespan, which is proportional to n^η.
    shape
        Shape of a crystallite. Blobs are irregular.
    aspect
        Ratio of a crystallite's length to its width.
    orientations
        Lattice angles in degrees, assigned cyclically to a frame's crystallites. Random by default.
    thermal_noise
        Standard deviation of each coordinate about its lattice site.
    drift
        Displacement of the crystallites along x per frame.
    merges
        Fraction of crystallites that merge with a smaller one, among those of at least 60 particles
        that have a track link.
    splits
        Fraction of the same crystallites from which a smaller one splits off.
    margin
        Minimum distance between the sites of two crystallites. With 1 they may touch.
    liquid_density
        Liquid particles per unit area. The square lattice has 1.
    seed
        Random seed. The same seed and settings give the same data.

    Raises
    ------
    InputError
        If a value is outside its range.
    """

    frames: int = 100
    side: float = 100.0
    symmetry: int | Literal["mixed"] = 4
    sizes: tuple[int, ...] = ()
    size_exponent: float = -2.0
    size_cutoff: float = 300.0
    smallest: int = 20
    coverage: float = 0.12
    lifespan: float = 5.0
    lifespan_exponent: float = 0.25
    shape: CrystalliteShape = "disc"
    aspect: float = 1.0
    orientations: tuple[float, ...] = ()
    thermal_noise: float = 0.03
    drift: float = 0.1
    merges: float = 0.0
    splits: float = 0.0
    margin: float = 4.0
    liquid_density: float = 0.9
    seed: int = 0

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        require_integer("frames", self.frames, 1, 1_000_000)
        require_in_range("side", self.side, 10, 2000, " spacings")
        if self.symmetry not in (4, 6, "mixed"):
            raise_invalid_value("symmetry", self.symmetry, "4, 6 or 'mixed'")
        require_choice("shape", self.shape, get_args(CrystalliteShape))
        # Any iterable becomes a tuple, which can be compared and stored.
        for name in ("sizes", "orientations"):
            if not isinstance(values := getattr(self, name), Iterable):
                raise_invalid_value(name, values, "a sequence of numbers")
            object.__setattr__(self, name, tuple(values))
        for size in self.sizes:
            require_integer("sizes", size, MIN_CRYSTALLITE_SIZE, int(self.side**2))
        for angle in self.orientations:
            require_in_range("orientations", angle, -360, 360, " degrees")
        object.__setattr__(self, "sizes", tuple(map(int, self.sizes)))
        object.__setattr__(self, "orientations", tuple(map(float, self.orientations)))
        require_in_range("size_exponent", self.size_exponent, -10, 10)
        require_in_range("size_cutoff", self.size_cutoff, 1, math.inf)
        require_in_range("coverage", self.coverage, 0, 0.5)
        if self.coverage and not self.sizes:
            require_integer("smallest", self.smallest, MIN_CRYSTALLITE_SIZE)
            if self.smallest > self.max_size:
                expected = f"at most {self.max_size} with `side={self.side:g}`"
                raise_invalid_value("smallest", self.smallest, expected)
        require_in_range("lifespan", self.lifespan, 0, math.inf)
        require_in_range("lifespan_exponent", self.lifespan_exponent, -3, 3)
        require_in_range("aspect", self.aspect, 1, 10)
        require_in_range("thermal_noise", self.thermal_noise, 0, 1, " spacings")
        require_in_range("drift", self.drift, -self.side, self.side)
        require_in_range("merges", self.merges, 0, 1)
        require_in_range("splits", self.splits, 0, 1)
        if self.merges + self.splits > 1:
            raise InputError(
                f"merges + `splits` must be at most 1, got {self.merges:g} + {self.splits:g}.",
                "merges",
            )
        require_in_range("margin", self.margin, 1, self.side / 2, " spacings")
        # Above this range liquid particles fit between lattice sites; below it they form a gas.
        require_in_range("liquid_density", self.liquid_density, 0.6, 1.1)
        require_integer("seed", self.seed, 0, 2**63 - 1)

    @property
    def max_size(self) -> int:
        """The upper limit of the size distribution, at which a few crystallites fit at once."""
        return int(self.side**2 / 6)

    @property
    def lattice_density(self) -> float:
        """Lattice sites per unit area, averaged over `symmetries`."""
        areas = [1.0 if symmetry == 4 else math.sqrt(3) / 2 for symmetry in self.symmetries]
        return len(areas) / sum(areas)

    @property
    def symmetries(self) -> tuple[int, ...]:
        """The symmetries, which are assigned cyclically to a frame's crystallites."""
        return (4, 6) if self.symmetry == "mixed" else (self.symmetry,)

    def compute_mean_links(self, size: float) -> float:
        """Return the mean lifespan in track links, `lifespan` · (`size`/100)^η."""
        return self.lifespan * math.pow(size / REFERENCE_SIZE, self.lifespan_exponent)
