"""All statistics of one run, computed from its tables."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from quasi2d.analysis.statistics.inference.estimates import Curve, Estimate
from quasi2d.analysis.statistics.inference.time_series import (
    SteadyState,
    block_length,
    compute_autocorrelation,
    correlation_time,
    mean_of,
    steady_state,
)
from quasi2d.analysis.statistics.run.connections import ConnectionStatistics, connection_statistics
from quasi2d.analysis.statistics.run.entropy import Entropy, estimate_entropy
from quasi2d.analysis.statistics.run.lifespans import LifespanStatistics, lifespan_statistics
from quasi2d.analysis.statistics.run.ornstein_zernike import OrnsteinZernike, fit_ornstein_zernike
from quasi2d.analysis.statistics.run.ramp import RampStatistics, measure_ramp
from quasi2d.analysis.statistics.run.sizes import SizeStatistics, size_statistics
from quasi2d.analysis.statistics.run.tables import RunTables
from quasi2d.core.arrays import Floats

VARIANCE_COLUMNS = (
    "mean_order",
    "global_order",
    "crystal_fraction",
    "horizontal_temperature",
    "vertical_temperature",
    "energy_per_particle",
)
FRACTION_COLUMNS = (
    "ordered_fraction",
    "solid_fraction",
    "square_fraction",
    "hexagonal_fraction",
    "crystal_fraction",
    "agreement",
)
MEAN_COLUMNS = (
    *VARIANCE_COLUMNS,
    *FRACTION_COLUMNS,
    "ordered_mean_order",
    "ordered_pair_weight",
    "clusters",
    "largest",
    "largest_crystallite",
)
# With a larger fraction of its particles in crystallites, a run contains a crystal.
MIN_CRYSTAL_FRACTION = 0.01
# A smaller square crystallite has too few core particles to recover all of its surface. That size
# error changes with the size, which flattens the distribution.
MIN_FITTED_CRYSTALLITE_SIZE = 40
AUTOCORRELATION_POINT_COUNT = 40
RAMP_STATE = SteadyState("ramp", "Γ changes during the run, so it has no steady state.")


@dataclass(frozen=True, slots=True)
class CrystalliteStatistics:
    """The statistics of a run's crystallites, by the same estimators as for its clusters.

    Attributes
    ----------
    sizes
        Crystallite sizes.
    sizes_without_largest
        The same without each frame's largest crystallite, if the fit to `sizes` is rejected.
    lifespans
        Lifespans of the crystallites' tracks; None for independent snapshots.
    """

    sizes: SizeStatistics
    sizes_without_largest: SizeStatistics | None
    lifespans: LifespanStatistics | None


@dataclass(frozen=True, slots=True)
class RunStatistics:
    """The statistics of one run. The field names are keys of `summary.json`.

    Attributes
    ----------
    gamma, seconds_per_frame
        The acceleration Γ and the frame interval, if known.
    frames
        Number of frames.
    particles
        Mean number of particles with a defined bond order, over the frames that have any.
    correlation_time
        Integrated autocorrelation time of ⟨|Q|⟩, in frames. It is ½ for independent frames.
    block
        Bootstrap block length for clusters, in frames; None if the correlation is unknown.
    autocorrelation
        Autocorrelation of ⟨|Q|⟩ against the lag in frames.
    steady
        Result of the stationarity test.
    means
        Means of columns of the frames table, by column name.
    fluctuations
        N times the variance between frames, for the order, the temperatures and the energy.
    sizes, shuffled_sizes
        Cluster sizes, as measured and with the bond order shuffled.
    lifespans, shuffled_lifespans, loose_lifespans, loose_shuffled_lifespans
        Lifespans of the run's tracks and of each tracking control in `ControlTables`.
    connections, entropy, ornstein_zernike
        The cluster network, the ensemble entropy and the correlation length.
    sizes_without_largest
        Cluster sizes without each frame's largest cluster, as in percolation studies. None unless
        the run contains a crystal or the fit to `sizes` is rejected.
    crystallites
        The crystallites; None in summaries of format version 1.
    ramp
        The order against Γ, if the column `gamma` of the frames changes. The other statistics then
        describe no steady state, and `gamma` is None.
    """

    gamma: float | None
    seconds_per_frame: float | None
    frames: int
    particles: float
    correlation_time: float | None
    block: int | None
    autocorrelation: Curve
    steady: SteadyState
    means: dict[str, Estimate]
    fluctuations: dict[str, Estimate]
    sizes: SizeStatistics
    shuffled_sizes: SizeStatistics | None
    lifespans: LifespanStatistics | None
    shuffled_lifespans: LifespanStatistics | None
    loose_lifespans: LifespanStatistics | None
    loose_shuffled_lifespans: LifespanStatistics | None
    connections: ConnectionStatistics | None
    entropy: Entropy | None
    ornstein_zernike: OrnsteinZernike | None
    sizes_without_largest: SizeStatistics | None = None
    crystallites: CrystalliteStatistics | None = None
    ramp: RampStatistics | None = None


def run_statistics(
    tables: RunTables,
    gamma: float | None = None,
    seconds_per_frame: float | None = None,
    seed: int = 0,
) -> RunStatistics:
    """Compute every statistic of one run.

    Parameters
    ----------
    tables
        The run's tables.
    gamma, seconds_per_frame
        The acceleration Γ and the frame interval, which are copied to the result.
    seed
        Seed of every bootstrap.

    Returns
    -------
    RunStatistics
        The estimates. One is None, or absent from its mapping, if there is too little data.
    """
    frames = tables.frames[np.isfinite(tables.frames["mean_order"].to_numpy(dtype=float))]
    frames = _add_derived_columns(frames)
    clusters, controls = tables.clusters, tables.controls
    series = {name: frames[name].to_numpy(dtype=float) for name in MEAN_COLUMNS if name in frames}
    order, is_time_series = series["mean_order"], tables.tracks is not None
    # β and every mean are over the particles with a defined bond order, so N must be too.
    frames = frames.assign(particles=frames["particles"] - frames.get("undefined", 0))
    particle_count = float(frames["particles"].mean()) if len(frames) else 0.0
    block = block_length(order) if is_time_series else 1
    if is_time_series and block:
        block = max(block, block_length(series["largest"]) or 1)

    def measure_sizes(table: pd.DataFrame) -> SizeStatistics:
        # A control subsamples the frames, so its blocks contain proportionally fewer.
        sampled_fraction = table["frame"].nunique() / max(clusters["frame"].nunique(), 1)
        scaled_block = block and max(round(block * sampled_fraction), 1)
        return size_statistics(table["size"], table["frame"], block=scaled_block, seed=seed)

    def measure_lifespans(
        table: pd.DataFrame | None, block: int | None
    ) -> LifespanStatistics | None:
        return None if table is None else lifespan_statistics(table, block=block, seed=seed)

    def estimate_means(
        columns: dict[str, Floats], bounded_names: Collection[str] = ()
    ) -> dict[str, Estimate]:
        return {
            name: mean.clip(0, 1 if name in bounded_names else math.inf)
            if mean.value >= 0
            else mean
            for name, values in columns.items()
            if (mean := mean_of(values, independent=not is_time_series, seed=seed))
        }

    scaled_deviations = {
        name: particle_count * _compute_squared_deviations(series[name])
        for name in VARIANCE_COLUMNS
        if name in series
    }
    shuffled, structure_factor = controls.shuffled_clusters, tables.structure_factor
    means, sizes = estimate_means(series, FRACTION_COLUMNS), measure_sizes(clusters)
    crystal_fraction = means.get("crystal_fraction")
    has_crystal = crystal_fraction is not None and crystal_fraction.value > MIN_CRYSTAL_FRACTION
    ramp = measure_ramp(frames["gamma"], series) if "gamma" in frames else None
    return RunStatistics(
        gamma=None if ramp else gamma,
        seconds_per_frame=seconds_per_frame,
        frames=len(tables.frames),
        particles=particle_count,
        correlation_time=correlation_time(order) if is_time_series else None,
        block=block,
        autocorrelation=_build_autocorrelation_curve(order) if is_time_series else Curve(),
        steady=RAMP_STATE if ramp else steady_state(order),
        means=means,
        fluctuations=estimate_means(scaled_deviations),
        sizes=sizes,
        shuffled_sizes=None if shuffled is None else measure_sizes(shuffled),
        lifespans=measure_lifespans(tables.tracks, block),
        shuffled_lifespans=measure_lifespans(controls.shuffled_tracks, 1),
        loose_lifespans=measure_lifespans(controls.loose_tracks, block),
        loose_shuffled_lifespans=measure_lifespans(controls.loose_shuffled_tracks, 1),
        connections=connection_statistics(frames["contacts"], clusters, block=block, seed=seed)
        if "contacts" in frames
        else None,
        entropy=estimate_entropy(frames, seed=seed),
        ornstein_zernike=None
        if structure_factor is None
        else fit_ornstein_zernike(*structure_factor, seed=seed),
        sizes_without_largest=measure_sizes(_drop_largest(clusters))
        if has_crystal or sizes.fit_rejected
        else None,
        crystallites=_measure_crystallites(tables, block, seed),
        ramp=ramp,
    )


def _add_derived_columns(frames: pd.DataFrame) -> pd.DataFrame:
    """Return `frames` with `crystal_fraction` and `energy_per_particle`, given their inputs."""
    columns = {}
    if "square_fraction" in frames:
        columns["crystal_fraction"] = frames["square_fraction"] + frames["hexagonal_fraction"]
    if "energy" in frames:
        columns["energy_per_particle"] = frames["energy"] / frames["particles"]
    return frames.assign(**columns)


def _drop_largest(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns `frame` and `size` of `table` without the largest row of each frame."""
    table = table[["frame", "size"]].reset_index(drop=True)
    return table.drop(index=table.groupby("frame")["size"].idxmax().tolist())


def _measure_crystallites(
    tables: RunTables, block: int | None, seed: int
) -> CrystalliteStatistics | None:
    """Return the statistics of `tables.crystallites`, with blocks of at least `block` frames."""
    table, tracks = tables.crystallites, tables.crystallite_tracks
    if table is None:
        return None
    if block and tracks is not None and "largest_crystallite" in tables.frames:
        block = max(block, block_length(tables.frames["largest_crystallite"]) or 1)

    def measure_sizes(rows: pd.DataFrame) -> SizeStatistics:
        return size_statistics(
            rows["size"],
            rows["frame"],
            block=block,
            seed=seed,
            lower_limit=MIN_FITTED_CRYSTALLITE_SIZE,
        )

    sizes = measure_sizes(table)
    return CrystalliteStatistics(
        sizes,
        measure_sizes(_drop_largest(table)) if sizes.fit_rejected else None,
        None if tracks is None else lifespan_statistics(tracks, block=block, seed=seed),
    )


def _compute_squared_deviations(series: Floats) -> Floats:
    """Return values whose mean is the sample variance; empty for a constant or short `series`."""
    values = series[np.isfinite(series)]
    if correlation_time(values) is None:
        return np.empty(0)
    return np.asarray((values - values.mean()) ** 2 * len(values) / (len(values) - 1))


def _build_autocorrelation_curve(order: Floats) -> Curve:
    """Return the autocorrelation of `order` at log-spaced lags, with Bartlett's standard error."""
    correlation = compute_autocorrelation(order)
    if not len(correlation):
        return Curve()
    lags = np.unique(np.geomspace(1, len(order) // 2, AUTOCORRELATION_POINT_COUNT).astype(int)) - 1
    error = np.sqrt((2 * np.cumsum(correlation**2) - 1) / len(order))
    return Curve.from_arrays(lags, correlation[lags], error[lags], len(order) - lags)
