"""A vibrated box that runs cycle by cycle on an engine, and yields frames."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, FrameStream, TrajectoryMetadata
from quasi2d.core.validators import require_integer
from quasi2d.runtime.paths import PathLike
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
from quasi2d.simulate.engines.cpu.engine import CpuEngine
from quasi2d.simulate.engines.protocol import Engine
from quasi2d.simulate.model.initial_state import create_initial_state
from quasi2d.simulate.model.parameters import ReducedParameters, require_gamma
from quasi2d.simulate.model.settings import Schedule, VibratedBox, resolve_parameters
from quasi2d.simulate.model.spheres import create_sphere_properties
from quasi2d.simulate.model.state import State, validate_state
from quasi2d.simulate.observables import (
    compute_guarded_fraction,
    compute_observables,
    warn_if_rebound_limited,
)
from quasi2d.simulate.recording.checkpoint import Checkpoint, load_checkpoint


class Simulation:
    """Hard spheres in a vibrated box. Equal arguments give bit-identical trajectories.

    Parameters
    ----------
    box
        The apparatus, the acceleration and the seed.
    start
        The initial state, or the path of a recorded run whose final state to use. By default, a
        lattice with random vacancies and displacements.

    Attributes
    ----------
    parameters : ReducedParameters
        `box` in units of d = g = m = 1.
    spheres : SphereProperties
        The `types`, `diameters` and `masses` of the spheres, each of shape (n,).

    Raises
    ------
    InputError
        If the spheres do not fit in the box, or `start` is not a valid state of it.
    """

    def __init__(self, box: VibratedBox, start: State | PathLike | None = None) -> None:
        self.parameters = resolve_parameters(box)
        self.spheres = create_sphere_properties(self.parameters)
        self._box = box
        self.engine: Engine = CpuEngine(self.parameters, _resolve_start(start, self.parameters))
        self._gamma = self.parameters.gamma
        self._has_warned = False

    @property
    def cycle(self) -> int:
        """The number of completed cycles."""
        return self.engine.cycle

    @property
    def gamma(self) -> float:
        """The acceleration Γ. Setting it changes the amplitude from the next cycle on."""
        return self._gamma

    @gamma.setter
    def gamma(self, gamma: float) -> None:
        require_gamma(gamma)
        self.engine.set_gamma(float(gamma))
        self._gamma = float(gamma)

    @property
    def state(self) -> State:
        """A copy of the positions, velocities, spins and images, in double precision."""
        return self.engine.state

    @property
    def totals(self) -> dict[str, float]:
        """The cumulative collision counts, energies and impulses."""
        return self.engine.totals

    @property
    def guarded_fraction(self) -> float:
        """The fraction of all collisions that were raised to the minimum rebound speed."""
        return compute_guarded_fraction(self.totals)

    @property
    def source(self) -> TrajectoryMetadata:
        """The metadata of this simulation's frames."""
        return TrajectoryMetadata(
            f"simulation at Γ = {self.gamma:g}",
            format="simulation",
            gamma=self.gamma,
            ticks_per_second=self.parameters.frequency_hz,
            symmetry=4,
            parameters=asdict(self.parameters),
            type_names=self.spheres.type_names if len(self.spheres.type_names) > 1 else (),
        )

    def describe_frames(self, schedule: Schedule) -> TrajectoryMetadata:
        """Return `source` with the clock of `schedule`, which ticks once per sampled phase."""
        ticks_per_second = self.parameters.frequency_hz * schedule.intervals[1]
        return replace(self.source, ticks_per_second=ticks_per_second)

    def run_cycle(self) -> None:
        """Advance by one cycle. An interruption by Ctrl-C does not change the trajectory."""
        self.engine.run_cycle()

    def run(self, cycles: int, progress: ProgressCallback = ignore_progress) -> None:
        """Advance by `cycles` drive cycles, and then call `check_guarded_fraction`.

        Parameters
        ----------
        cycles
            The number of cycles.
        progress
            Called after each cycle with the number of completed cycles and `cycles`.

        Raises
        ------
        InputError
            If `cycles` is not a non-negative integer.
        Quasi2DError
            On inelastic collapse.
        """
        require_integer("cycles", cycles, 0, 10**12)
        for completed_count in range(1, cycles + 1):
            self.run_cycle()
            progress(completed_count, cycles)
        self.check_guarded_fraction()

    def check_guarded_fraction(self) -> None:
        """Warn if `guarded_fraction` exceeds 1%, at most once per simulation."""
        self._has_warned = self._has_warned or warn_if_rebound_limited(self.totals, self.gamma)

    def get_frame(self, number: int = 0, *, velocities: bool = False) -> Frame:
        """Return the current positions, rounded to single precision as in a GSD file.

        Parameters
        ----------
        number
            The frame number to assign.
        velocities
            Include the velocities.

        Returns
        -------
        Frame
            Positions in diameters, with the observables in `log` and the cycle in `step`.
        """
        return self._build_frame(self.state, number, velocities=velocities)

    def sample_cycle(self, schedule: Schedule, first_number: int) -> list[Frame]:
        """Advance by one cycle, and return its frames at equally spaced phases, ending with 2π."""
        count, period = schedule.intervals[1], self.parameters.period
        states = self.engine.run_cycle([period * index / count for index in range(1, count)])
        return [
            self._build_frame(
                state, first_number + index, index + 1, count, velocities=schedule.velocities
            )
            for index, state in enumerate([*states, self.state])
        ]

    def _build_frame(
        self, state: State, number: int, tick: int = 1, tick_count: int = 1, *, velocities: bool
    ) -> Frame:
        """Return the frame of `state`, at the fraction `tick`/`tick_count` of the latest cycle."""
        parameters, spheres = self.parameters, self.spheres
        phase = math.tau * (tick % tick_count) / tick_count
        box_z = self.gamma / parameters.omega**2 * (math.cos(phase) - 1)
        lx, ly = float(np.float32(parameters.lx)), float(np.float32(parameters.ly))
        is_periodic = parameters.boundary == "periodic"
        observables = compute_observables(
            parameters, spheres, state, self.totals, self.engine.previous_totals
        )
        return Frame(
            _round_to_single(state.positions[:, :2]),
            number,
            step=(self.cycle - 1) * tick_count + tick,
            box=Box.from_center(lx, ly, periodic=(is_periodic, is_periodic)),
            z=_round_to_single(state.positions[:, 2] - box_z),
            log={
                "gamma": self.gamma,
                **({"phase": phase} if tick_count > 1 else {}),
                **observables,
            },
            ids=np.arange(parameters.particles),
            images=state.images,
            velocities=_round_to_single(state.velocities) if velocities else None,
            types=spheres.types if len(spheres.type_names) > 1 else None,
            diameters=None if parameters.has_unit_spheres else _round_to_single(spheres.diameters),
        )

    def frames(
        self,
        count: int,
        cycles_per_frame: int | None = None,
        *,
        frames_per_cycle: int | None = None,
        velocities: bool = False,
    ) -> FrameStream:
        """Return frames that are simulated on demand.

        Parameters
        ----------
        count
            The number of frames.
        cycles_per_frame
            The number of cycles before each frame, including the first. By default the preset's.
        frames_per_cycle
            The number of equally spaced phases of every cycle to return instead.
        velocities
            Include the velocities.

        Returns
        -------
        FrameStream
            A single-pass iterable, which advances this simulation as it is consumed.

        Raises
        ------
        InputError
            If a count is not a positive integer, or both intervals exceed 1.
        """
        require_integer("count", count, 1, 10**9)
        schedule = Schedule(
            cycles_per_frame=cycles_per_frame,
            frames_per_cycle=frames_per_cycle,
            velocities=velocities,
        ).resolve(self._box)
        cycle_count, phase_count = schedule.intervals

        def generate_frames() -> Iterator[Frame]:
            for number in range(0, count, phase_count):
                for _ in range(cycle_count - 1):
                    self.run_cycle()
                frames = self.sample_cycle(schedule, number)
                if number + phase_count >= count:
                    self.check_guarded_fraction()
                yield from frames[: count - number]

        return FrameStream(generate_frames(), count, self.describe_frames(schedule))

    def create_checkpoint(self, protocol: Mapping[str, Any]) -> Checkpoint:
        """Return the data that `restore` needs, with the recording `protocol`."""
        anchors = self.engine.anchors
        return Checkpoint(self.parameters, self.cycle, self.state, anchors, self.totals, protocol)

    def restore(self, checkpoint: Checkpoint) -> None:
        """Continue from a checkpoint of the same box."""
        validate_state(checkpoint.state, self.parameters)
        self.engine.restore(
            checkpoint.cycle, checkpoint.state, checkpoint.anchors, checkpoint.totals
        )


def _round_to_single(values: Floats) -> Floats:
    return values.astype(np.float32).astype(float, order="C")


def _resolve_start(start: State | PathLike | None, parameters: ReducedParameters) -> State:
    """Return the validated initial state that `start` specifies, in double precision."""
    if start is None:
        return create_initial_state(parameters)
    if not isinstance(start, State):
        checkpoint = load_checkpoint(start)
        stored = checkpoint.parameters
        if replace(stored, height=parameters.height).describe_box() != parameters.describe_box():
            raise InputError(
                f"{start} holds {stored.describe_box()}; expected {parameters.describe_box()}. "
                "Use the same particle count, sides and boundary."
            )
        if (stored.species, stored.polydispersity) != (
            parameters.species,
            parameters.polydispersity,
        ):
            raise InputError(
                f"{start} has `species` of {stored.species or 'none'} and `polydispersity` of "
                f"{stored.polydispersity:g}. Use the same spheres."
            )
        start = checkpoint.state
    validate_state(start, parameters)
    return State(
        *(np.asarray(values, float) for values in (start.positions, start.velocities, start.spins))
    )
