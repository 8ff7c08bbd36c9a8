"""The stored results of the dynamics. The field names are keys of `summary.json`."""

from dataclasses import dataclass, field

from quasi2d.analysis.statistics import Curve, Estimate


@dataclass(frozen=True, slots=True, kw_only=True)
class PhaseDynamics:
    """The motion of the particles that are in one phase at the time origin.

    Lags and times are in frames, and lengths in the unit of the positions. An empty curve or None
    means that there is not enough data.

    Attributes
    ----------
    msd
        The mean squared displacement in the plane, without drift, against the lag.
    self_scattering
        Fs(k, t) at `Dynamics.wavenumber`, against the lag.
    relaxation_time
        The lag at which Fs falls to 1/e; None if it does so within one frame, or never.
    velocity_distribution
        The probability density of v/σ against |v|/σ, for the x and y components together.
    rms_velocity
        σ: in the unit of the stored velocities, or else in length per frame.
    kurtosis
        ⟨v⁴⟩/⟨v²⟩², which is 3 for a Gaussian.
    """

    msd: Curve = field(default_factory=Curve)
    self_scattering: Curve = field(default_factory=Curve)
    relaxation_time: Estimate | None = None
    velocity_distribution: Curve = field(default_factory=Curve)
    rms_velocity: Estimate | None = None
    kurtosis: Estimate | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class OrderRelaxation:
    """The decay of the long-wavelength Fourier modes of |Q|. Lags and times are in frames.

    Attributes
    ----------
    wavenumber
        k·a of the lowest shell of wave vectors.
    correlation
        The normalized time correlation of the modes in that shell, against the lag.
    time
        The lag at which it falls to 1/e; None if it does so within one frame, or if the run is
        shorter than 20 such times.
    times
        The same against k·a, for each shell that has one.
    """

    wavenumber: float
    correlation: Curve
    time: Estimate | None
    times: Curve


@dataclass(frozen=True, slots=True, kw_only=True)
class Dynamics:
    """The motion of the particles, the density structure factor and the relaxation of the order.

    Attributes
    ----------
    phases
        The motion of "all" particles, and of the "crystal" and the "liquid" where they occur. It is
        empty if the frames have neither identities nor velocities.
    wavenumber
        The k of Fs: 2π over the spacing of the first frame, in the inverse unit of the positions.
    has_stored_velocities
        Whether the velocities are the source's, rather than displacements over one frame.
    continued_fraction
        The fraction of particles that are also identified in the previous frame.
    density_structure_factor
        S(k) of the positions against k·a.
    order_relaxation
        None for snapshots, and for too few frames.
    """

    phases: dict[str, PhaseDynamics] = field(default_factory=dict)
    wavenumber: float | None = None
    has_stored_velocities: bool = False
    continued_fraction: float | None = None
    density_structure_factor: Curve = field(default_factory=Curve)
    order_relaxation: OrderRelaxation | None = None
