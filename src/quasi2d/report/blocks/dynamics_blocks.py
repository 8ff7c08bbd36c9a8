"""The run report's section on the dynamics."""

from dataclasses import astuple

import pandas as pd

from quasi2d.analysis.dynamics.lags import DECAY_THRESHOLD
from quasi2d.analysis.dynamics.summary import Dynamics, PhaseDynamics
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import Estimate, format_estimate
from quasi2d.core.frames import Origin
from quasi2d.figures.panel import Panel
from quasi2d.figures.run import dynamics as plots
from quasi2d.figures.run.run_plot import choose_time_unit
from quasi2d.figures.units import get_length_unit
from quasi2d.report.document import ReportBlock, ReportFigure, ReportOmission, ReportTable


def build_dynamics_blocks(summary: Summary) -> list[ReportBlock]:
    """Return the figures and tables of the motion, the structure factor and the relaxation."""
    dynamics = summary.dynamics
    if dynamics is None:
        reason = f"quasi2d {summary.version} analysed the run, and did not measure them."
        return [ReportOmission("Dynamics", reason)]
    blocks: list[ReportBlock] = []
    panels = [
        Panel.from_plot(
            "density-structure-factor", plots.build_density_structure_factor_plot(summary)
        )
    ]
    if dynamics.phases or not summary.source.snapshots:
        blocks.append(_build_motion_figure(summary))
    if dynamics.phases:
        blocks.append(_build_phase_table(summary, dynamics))
    if summary.source.snapshots:
        return [*blocks, ReportFigure("Density structure factor.", "", panels)]
    panels += [
        Panel.from_plot("order-correlation", plots.build_order_correlation_plot(summary)),
        Panel.from_plot("order-relaxation", plots.build_order_relaxation_plot(summary)),
    ]
    caption = "S(k) is the structure factor of the positions."
    if relaxation := dynamics.order_relaxation:
        unit, (interval,) = choose_time_unit(summary)
        caption += (
            " C is the time correlation of the Fourier modes of |Q|, and τ the lag at which it "
            "falls to 1/e. For the longest wavelength, "
        )
        if relaxation.time:
            caption += f"τ = {_scale_estimate(relaxation.time, interval)} {unit}."
        elif relaxation.correlation.y[0] < DECAY_THRESHOLD:
            caption += "τ is shorter than one frame."
        else:
            caption += "the run is too short to determine τ."
    return [*blocks, ReportFigure("Fourier modes of the density and the order.", caption, panels)]


def _build_motion_figure(summary: Summary) -> ReportFigure:
    return ReportFigure(
        "Particle motion.",
        "The drift is removed, and a particle counts for the phase that it is in at the time "
        "origin. Fs is the self-intermediate scattering function. The x and y components are "
        "pooled, and σ is their rms value in each phase.",
        [
            Panel.from_plot("msd", plots.build_msd_plot(summary)),
            Panel.from_plot("self-scattering", plots.build_self_scattering_plot(summary)),
            Panel.from_plot("velocities", plots.build_velocity_distribution_plot(summary)),
        ],
    )


def _build_phase_table(summary: Summary, dynamics: Dynamics) -> ReportTable:
    unit, (interval,) = choose_time_unit(summary)
    if dynamics.has_stored_velocities:
        is_simulated = summary.source.origin is Origin.SIMULATED
        velocity_unit, factor = "√(g d)" if is_simulated else "input units", 1.0
        origin = "The velocities are those stored with the frames."
    else:
        velocity_unit = f"{get_length_unit(summary.source)} per {'s' if unit == 's' else 'frame'}"
        factor = 1 / interval
        origin = (
            "The velocities are displacements over one frame, which underestimate σ if a particle "
            "collides in that time."
        )
    rows = [
        (
            name,
            format_estimate(_scale_estimate(phase.rms_velocity, factor)),
            format_estimate(phase.kurtosis),
            _format_relaxation_time(phase, interval),
        )
        for name, phase in dynamics.phases.items()
    ]
    columns = ["phase", f"σ ({velocity_unit})", "kurtosis", f"Fs = 1/e at ({unit})"]
    caption = f"Motion by phase. {origin} A Gaussian has a kurtosis of 3."
    return ReportTable(caption, pd.DataFrame(rows, columns=columns), name="motion")


def _format_relaxation_time(phase: PhaseDynamics, interval: float) -> str:
    """Format the relaxation time of Fs, or the bound that the range of lags puts on it."""
    curve = phase.self_scattering
    if len(curve) and curve.y[0] < DECAY_THRESHOLD:
        return f"< {curve.x[0] * interval:.3g}"
    if len(curve) and min(curve.y) >= DECAY_THRESHOLD:
        return f"> {curve.x[-1] * interval:.3g}"
    return format_estimate(_scale_estimate(phase.relaxation_time, interval))


def _scale_estimate(estimate: Estimate | None, factor: float) -> Estimate | None:
    return estimate and Estimate(*(factor * number for number in astuple(estimate)))
