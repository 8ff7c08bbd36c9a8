"""The dynamics of one run, accumulated frame by frame."""

import math
from collections.abc import Set

import numpy as np

from quasi2d.analysis.dynamics import density
from quasi2d.analysis.dynamics.displacements import SCATTERING, SQUARE, DisplacementSums
from quasi2d.analysis.dynamics.jackknife import get_time_block
from quasi2d.analysis.dynamics.lags import LagBuffer, select_sparse_lags
from quasi2d.analysis.dynamics.linking import ParticleLinker
from quasi2d.analysis.dynamics.order_modes import MIN_FRAME_COUNT, OrderModeSums
from quasi2d.analysis.dynamics.summary import Dynamics, PhaseDynamics
from quasi2d.analysis.dynamics.tracks import (
    PHASE_COUNT,
    PHASE_INDICES,
    Categories,
    Unwrapper,
    assign_tiles,
    classify_phases,
)
from quasi2d.analysis.dynamics.velocities import VelocitySums
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics import Curve
from quasi2d.analysis.structure.crystallites import Crystallites
from quasi2d.analysis.structure.order import BondOrder
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, TrajectoryMetadata

# Origins per lag. Displacements that overlap by more than this add little information.
BUFFER_CAPACITY = 3


class DynamicsAccumulator:
    """Accumulates `frame_count` frames, and S(k) from those at `sampled_indices`."""

    def __init__(
        self,
        source: TrajectoryMetadata,
        settings: AnalysisSettings,
        frame_count: int,
        stride: int,
        sampled_indices: Set[int],
    ) -> None:
        self._linker = create_linker(source, settings)
        self._frame_count, self._stride = frame_count, stride
        self._sampled_indices, self._is_sequence = sampled_indices, not source.snapshots
        self._unwrapper = Unwrapper(remove_drift=True)
        self._displacements = DisplacementSums(
            LagBuffer(select_sparse_lags(frame_count), stride, BUFFER_CAPACITY), frame_count
        )
        self._velocities = VelocitySums()
        self._density = density.DensitySums(density.SHELL_COUNT)
        self._order_modes: OrderModeSums | None = None
        self._wavenumber: float | None = None
        self._has_stored_velocities = False

    def add(self, index: int, frame: Frame, order: BondOrder, crystallites: Crystallites) -> None:
        """Add the frame at `index`. Frames must be added in order."""
        spacing = crystallites.tessellation.spacing
        if self._linker:
            frame = self._linker.link(frame)
        if not math.isfinite(spacing):
            return
        if self._wavenumber is None:
            self._wavenumber = 2 * math.pi / spacing
            # Files from Monte Carlo codes and converters hold zeros for velocities.
            self._has_stored_velocities = frame.velocities is not None and bool(
                frame.velocities.any()
            )
        block = get_time_block(index, self._frame_count)
        if index in self._sampled_indices:
            sums = density.sum_density_power(
                frame, spacing, density.MAX_REDUCED_WAVENUMBER / spacing, density.SHELL_COUNT
            )
            self._density.add(block, sums * (1, spacing, 1))
        if self._is_sequence and self._frame_count >= MIN_FRAME_COUNT and math.isfinite(order.mean):
            self._order_modes = self._order_modes or OrderModeSums(
                frame, spacing, self._frame_count, self._stride
            )
            self._order_modes.add(index, frame, order)
        if frame.ids is not None or frame.velocities is not None:
            phases = classify_phases(crystallites)
            self._add_motion(index, frame, phases, self._wavenumber)

    def _add_motion(self, index: int, frame: Frame, phases: Categories, wavenumber: float) -> None:
        block = get_time_block(index, self._frame_count)
        if self._has_stored_velocities and frame.velocities is not None:
            categories = assign_tiles(frame.positions) * np.uint8(PHASE_COUNT) + phases
            self._velocities.add(block, frame.velocities, categories)
        current = self._unwrapper.unwrap(index, frame, phases) if self._is_sequence else None
        if current is None:
            return
        previous = self._displacements.add(frame.clock, current, wavenumber)
        if previous is not None and not self._has_stored_velocities:
            previous_rows, rows = current.match_origin(previous)
            steps = current.get_positions(rows) - previous.get_positions(previous_rows)
            self._velocities.add(block, steps, previous.categories[previous_rows])

    def summarize(self) -> Dynamics:
        """Return the curves and estimates of the frames added so far."""
        phases = {phase: self._summarize_phase(phase) for phase in PHASE_INDICES}
        wavenumbers, structure_factor, mode_counts = self._density.estimate()
        return Dynamics(
            phases={name: phase for name, phase in phases.items() if phase != PhaseDynamics()},
            wavenumber=self._wavenumber,
            has_stored_velocities=self._has_stored_velocities,
            continued_fraction=self._unwrapper.continued_fraction,
            density_structure_factor=structure_factor.to_curve(wavenumbers, mode_counts),
            order_relaxation=self._order_modes.summarize() if self._order_modes else None,
        )

    def _summarize_phase(self, phase: str) -> PhaseDynamics:
        displacements = self._displacements
        lags, counts = displacements.lags, displacements.count_displacements(phase)
        rms_velocity, kurtosis = self._velocities.estimate_moments(phase)
        if not (counts.any() or rms_velocity):
            return PhaseDynamics()
        distribution = Curve()
        if rms_velocity and kurtosis:
            distribution = self._velocities.estimate_distribution(phase, rms_velocity.value)
        return PhaseDynamics(
            msd=displacements.estimate_mean(phase, SQUARE).to_curve(lags, counts),
            self_scattering=displacements.estimate_mean(phase, SCATTERING).to_curve(lags, counts),
            relaxation_time=displacements.estimate_relaxation_time(phase),
            velocity_distribution=distribution,
            rms_velocity=rms_velocity,
            kurtosis=kurtosis,
        )


def create_linker(source: TrajectoryMetadata, settings: AnalysisSettings) -> ParticleLinker | None:
    """Return the linker that `settings` request, if any."""
    if settings.link_range is None:
        return None
    if source.snapshots:
        raise InputError(
            "link_range needs consecutive frames, but these are unrelated snapshots.", "link_range"
        )
    return ParticleLinker(settings.link_range, settings.link_memory)
