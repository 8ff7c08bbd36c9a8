"""Frames and trajectories: the common form of simulated, planted and measured data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any, overload

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.core.box import Box


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """The particles at one time.

    Attributes
    ----------
    positions
        Finite (x, y) coordinates, shape (n, 2). They may lie outside a periodic box.
    number
        The frame's key in result tables: its number in a table, else its index in the source.
    step
        The source's own clock, if it has one besides `number`: cycles or time steps.
    box
        The cell, or None for data with open boundaries.
    z
        Heights, shape (n,), if the source has them.
    rows
        Each particle's index among the source's data rows, shape (n,), if it differs from its
        index in the frame.
    log
        Scalars recorded with the frame, such as temperatures.
    labels
        Per-particle arrays of shape (n,), such as the true cluster label of planted data.
    ids
        Each particle's identity, the same in every frame, shape (n,), if the source has them.
    images
        The periods to add to `positions` to unwrap them, shape (n, 2), if the source has them.
    velocities
        Shape (n, 2) or (n, 3), in the source's unit, if the source has them.
    types
        Each particle's index in `TrajectoryMetadata.type_names`, shape (n,), if there are several.
    diameters
        Shape (n,), in the unit of `positions`, if the source has them.
    """

    positions: Floats
    number: int = 0
    step: int | None = None
    box: Box | None = None
    z: Floats | None = None
    rows: Ints | None = None
    log: Mapping[str, float] = field(default_factory=dict)
    labels: Mapping[str, AnyArray] = field(default_factory=dict)
    ids: Ints | None = None
    images: Ints | None = None
    velocities: Floats | None = None
    types: Ints | None = None
    diameters: Floats | None = None

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def clock(self) -> int:
        """`step` if there is one, else `number`. Its differences distinguish strides from gaps."""
        return self.number if self.step is None else self.step


class Origin(StrEnum):
    """The producer of a trajectory's positions, before any camera model was applied."""

    EXTERNAL = auto()
    SIMULATED = auto()
    PLANTED = auto()


@dataclass(frozen=True, slots=True)
class TrajectoryMetadata:
    """The properties of a trajectory as a whole. The field names are keys of `summary.json`.

    Attributes
    ----------
    name
        The file or directory, or a description of data created in memory.
    format
        The file format, such as "GSD" or "CSV".
    understood
        How the reader interpreted the source, as labeled phrases for the user.
    gamma
        The acceleration Γ, if the source records it.
    ticks_per_second
        The increase of `Frame.clock` per second, if known.
    snapshots
        Whether the frames are unrelated, so that nothing can be tracked.
    symmetry
        The default symmetry of the analysis, for data that quasi2d generated.
    y_down
        Whether the positions are image coordinates, drawn with y downward.
    scale
        The factors by which the reader multiplied x and y.
    frame_names
        The name of each frame number, if frames are identified by text.
    parameters
        The settings and seed with which quasi2d generated the data.
    row_count
        The number of data rows of a single table, including omitted rows. `Frame.rows` indexes
        them.
    type_names
        The names that `Frame.types` indexes.
    length_unit
        The name of the positions' unit, if the source or the user states it.
    pixel_origin
        The coordinate of the first pixel's center, in pixels: 0.5 for ImageJ and 1 for MATLAB.
    input_files
        The identities of the files that were read, which no output may replace. Not stored.
    """

    name: str
    format: str = "memory"
    understood: Mapping[str, str] = field(default_factory=dict)
    gamma: float | None = None
    ticks_per_second: float | None = None
    snapshots: bool = False
    symmetry: int | None = None
    y_down: bool = False
    scale: tuple[float, float] = (1.0, 1.0)
    frame_names: Mapping[int, str] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    row_count: int | None = None
    type_names: tuple[str, ...] = ()
    length_unit: str | None = None
    pixel_origin: float = 0.0
    input_files: frozenset[tuple[int, int, int]] = field(
        default=frozenset(), compare=False, repr=False
    )

    @property
    def origin(self) -> Origin:
        """The producer of the positions. Stored formats record it only through `parameters`."""
        if "planting" in self.parameters:
            return Origin.PLANTED
        return Origin.SIMULATED if "omega" in self.parameters else Origin.EXTERNAL

    @property
    def has_camera_model(self) -> bool:
        """Whether quasi2d's camera model was applied to the positions."""
        return "camera" in self.parameters

    @property
    def is_generated(self) -> bool:
        """Whether quasi2d simulated, planted or filmed the positions."""
        return self.origin is not Origin.EXTERNAL or self.has_camera_model


class Trajectory(ABC):
    """Frames in time order, with a length and thread-safe random access.

    An integer index returns a `Frame`. A slice returns a trajectory that is held in memory.

    Attributes
    ----------
    source
        The trajectory's metadata.
    """

    source: TrajectoryMetadata

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read_frame(self, index: int) -> Frame:
        """Return the frame at `index`, which is in [0, len(self))."""

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> Trajectory: ...
    def __getitem__(self, index: int | slice) -> Frame | Trajectory:
        if isinstance(index, slice):
            frames = [self.read_frame(i) for i in range(len(self))[index]]
            return FrameList(frames, replace(self.source, understood={}))
        return self.read_frame(range(len(self))[index])

    def __iter__(self) -> Iterator[Frame]:
        return map(self.read_frame, range(len(self)))


@dataclass(eq=False)
class FrameList(Trajectory):
    """A trajectory held in memory."""

    frames: list[Frame]
    source: TrajectoryMetadata = field(
        default_factory=lambda: TrajectoryMetadata("frames in memory")
    )

    def __len__(self) -> int:
        return len(self.frames)

    def read_frame(self, index: int) -> Frame:
        return self.frames[index]


@dataclass(frozen=True, slots=True, eq=False)
class FrameStream:
    """`count` frames that are generated on demand, and so can be iterated only once."""

    frames: Iterator[Frame]
    count: int
    source: TrajectoryMetadata

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Frame]:
        return self.frames
