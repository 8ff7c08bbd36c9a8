"""The interface between `Simulation` and an engine."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from quasi2d.core.arrays import AnyArray
from quasi2d.simulate.model.state import State


class Engine(Protocol):
    """The dynamics of one box, constructed from `ReducedParameters` and an initial `State`.

    Every member refers to a cycle boundary. If `run_cycle` is interrupted, the next use of any
    member first finishes that cycle. Returned arrays and dictionaries are copies.
    """

    @property
    def cycle(self) -> int:
        """The number of completed cycles."""

    @property
    def state(self) -> State:
        """The positions, velocities, spins and periodic images."""

    @property
    def totals(self) -> dict[str, float]:
        """The cumulative collision counts, energies and impulses, by their logged names."""

    @property
    def previous_totals(self) -> dict[str, float]:
        """The value of `totals` at the start of the latest cycle."""

    @property
    def anchors(self) -> AnyArray:
        """Each sphere's position at its latest neighbor list rebuild, shape (n, 2)."""

    def set_gamma(self, gamma: float) -> None:
        """Set the acceleration Γ of the following cycles."""

    def run_cycle(self, sample_times: Sequence[float] = ()) -> list[State]:
        """Advance by one drive cycle, and return the laboratory state at each of `sample_times`.

        The times increase within (0, period), and change no event.
        """

    def restore(
        self, cycle: int, state: State, anchors: AnyArray, totals: Mapping[str, float]
    ) -> None:
        """Continue bit-identically from earlier values of these properties, at the current Γ."""
