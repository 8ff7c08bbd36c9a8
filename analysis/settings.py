"""The parameters of an analysis. Imports no numerical library, so that `--help` stays fast."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from quasi2d.core.errors import InputError
from quasi2d.core.validators import (
    convert_numpy_fields,
    raise_invalid_value,
    require_choice,
    require_in_range,
    require_integer,
    require_positive,
)

NeighborRule = Literal["weighted", "voronoi", "nearest"]
NullModel = Literal["entropic", "geographic", "newman-girvan"]
Backend = Literal["quasi2d", "python-louvain"]
ContactRule = Literal["shared", "literal"]
ThresholdRule = Literal["frame", "run"]

MAX_SYMMETRY = 24
MAX_RESTARTS = 10_000
MAX_LINK_MEMORY = 1000
DEFAULT_MISORIENTATION = 5.0


def validate_misorientation(degrees: float) -> None:
    """Raise `InputError` unless `degrees` is a misorientation that thermal noise does not mask."""
    require_in_range("misorientation", degrees, 1, 45, " degrees")


@dataclass(frozen=True, slots=True, kw_only=True)
class AnalysisSettings:
    """How clusters and crystallites are found and tracked.

    Parameters
    ----------
    symmetry
        The k of the bond order Q: 4 for square, 6 for hexagonal. It applies to the clusters;
        crystallites always have both. By default that of the data, or of each unrelated snapshot.
    neighbors
        How Q averages over neighbors: weighted by the shared Voronoi edge length, equally (the
        paper's Eq. 1), or over the k nearest.
    threshold
        The minimum |Q| of an ordered particle: a number, or the mean of each `frame` or of the
        entire `run`.
    threshold_factor
        Multiplies a threshold that is a mean; 0.9 and 1.1 give the paper's ±10% test.
    grain_angle
        Connect only neighbors whose lattice orientations agree within this many degrees.
    null
        The null model of the modularity.
    resolution
        The γ of the modularity; larger values give smaller clusters.
    restarts
        The number of independent runs of the optimizer.
    backend
        The optimizer. python-louvain is a slow reference for newman-girvan.
    contact
        When clusters are in contact: as neighbors or through a `shared` neighbor that is in no
        cluster, or only through an edge of the network (`literal`, the paper's Eq. 4).
    overlap
        The fraction of both clusters that the overlap must exceed for a track to continue.
    sampled_frames
        The number of frames for the correlation functions and the shuffled controls. By default
        one in 20, from 20 to 200, and fewer if frames are very large.
    seed
        Seeds the optimizer, the shuffled controls and the bootstrap.
    misorientation
        The smallest jump of the lattice angle that separates two crystallites, in degrees.
    link_range
        Give the particles identities by linking consecutive frames with trackpy. The largest step
        per frame, in the unit of the positions; it must be below the distance between neighbors.
    link_memory
        The number of frames for which a linked particle may be missing.

    Raises
    ------
    InputError
        If a value is out of range, or two values are incompatible.
    """

    symmetry: int | None = None
    neighbors: NeighborRule = "weighted"
    threshold: float | ThresholdRule = "frame"
    threshold_factor: float = 1.0
    grain_angle: float | None = None
    null: NullModel = "entropic"
    resolution: float = 1.0
    restarts: int = 20
    backend: Backend = "quasi2d"
    contact: ContactRule = "shared"
    overlap: float = 0.5
    sampled_frames: int | None = None
    seed: int = 0
    misorientation: float = DEFAULT_MISORIENTATION
    link_range: float | None = None
    link_memory: int = 0

    def __post_init__(self) -> None:
        convert_numpy_fields(self)
        if self.symmetry is not None:
            require_integer("symmetry", self.symmetry, 2, MAX_SYMMETRY)
        require_choice("neighbors", self.neighbors, get_args(NeighborRule))
        require_choice("null", self.null, get_args(NullModel))
        require_choice("backend", self.backend, get_args(Backend))
        require_choice("contact", self.contact, get_args(ContactRule))
        require_positive("threshold_factor", self.threshold_factor)
        if self.threshold not in get_args(ThresholdRule):
            if not (isinstance(self.threshold, Real) and 0 < self.threshold <= 1):
                raise_invalid_value(
                    "threshold", self.threshold, "'frame', 'run', or a number in (0, 1]"
                )
            if self.threshold_factor != 1:
                raise_invalid_value(
                    "threshold_factor", self.threshold_factor, "1 when `threshold` is a number"
                )
        if self.grain_angle is not None:
            require_positive("grain_angle", self.grain_angle)
        require_positive("resolution", self.resolution)
        require_integer("restarts", self.restarts, 1, MAX_RESTARTS)
        if not (isinstance(self.overlap, Real) and 0 <= self.overlap < 1):
            raise_invalid_value("overlap", self.overlap, "a number in [0, 1)")
        if self.sampled_frames is not None:
            require_integer("sampled_frames", self.sampled_frames, 1)
        require_integer("seed", self.seed, 0)
        validate_misorientation(self.misorientation)
        require_integer("link_memory", self.link_memory, 0, MAX_LINK_MEMORY)
        if self.link_range is not None:
            require_positive("link_range", self.link_range)
        elif self.link_memory:
            raise_invalid_value("link_memory", self.link_memory, "0 without `link_range`")
        is_standard_modularity = self.null == "newman-girvan" and self.resolution == 1
        if self.backend == "python-louvain" and not is_standard_modularity:
            raise InputError(
                "backend 'python-louvain' requires `null='newman-girvan'` and `resolution=1`, "
                f"got {self.null!r} and {self.resolution:g}.",
                "backend",
            )
