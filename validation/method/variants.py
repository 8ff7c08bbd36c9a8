"""Variants of the method, applied to the same frames through the frame loop of `analyze`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
lazy from matplotlib.axes import Axes

from quasi2d.analysis.clustering.clusters import cluster_frame
from quasi2d.analysis.pipeline.frame_loop import SERIAL_POOL, process_frames
from quasi2d.analysis.pipeline.plan import plan_run, resolve_run_threshold
from quasi2d.analysis.pipeline.stages import FrameClusterer
from quasi2d.analysis.pipeline.tables import TableBuilder
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics import (
    QUANTITIES,
    ControlTables,
    Estimate,
    RunStatistics,
    RunTables,
    mean_of,
    run_statistics,
)
from quasi2d.core.arrays import Ints32
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, FrameList
from quasi2d.figures.style import draw_no_data_message, escape_mathtext, set_log_scale
from quasi2d.formats.reading import TrajectoryLike, read
from quasi2d.simulate import Simulation, VibratedBox
from quasi2d.validation.claims.cases import Calibration

LIQUID_GAMMA = 4.5
# The liquid's order and temperature reach a steady state within tens of cycles.
WARMUP_CYCLES = 150

type NamedRuns = Mapping[str, TrajectoryLike]
"""Inputs of `read`, by the name under which they appear in tables."""


@dataclass(frozen=True, eq=False)
class VariantResult:
    """The tables of one variant, and the cluster labels of each frame."""

    tables: RunTables
    labels: list[Ints32]
    seed: int

    @cached_property
    def statistics(self) -> RunStatistics:
        """The fits of `tables`."""
        return run_statistics(self.tables, seed=self.seed)

    @property
    def singleton_fraction(self) -> pd.Series[float]:
        """The fraction of communities that have one particle, per frame."""
        frames = self.tables.frames
        return frames["singletons"] / (frames["singletons"] + frames["clusters"])

    def get_estimate(self, quantity: str) -> Estimate | None:
        """Return the estimate of a key of `QUANTITIES`, or None if there is not enough data."""
        return QUANTITIES[quantity].get_estimate(self.statistics)

    def estimate_mean(self, series: pd.Series[float] | pd.Series[bool]) -> Estimate | None:
        """Return the mean of `series`, which has one value per frame."""
        return mean_of(series.astype(float), independent=self.tables.tracks is None, seed=self.seed)

    def tabulate_sizes(self) -> pd.DataFrame:
        """Return the cluster size distribution, with the columns `size` and `density`."""
        return self.statistics.sizes.distribution.table("size", "density")


@dataclass(frozen=True, slots=True, eq=False)
class RunSample:
    """Consecutive frames of a run, and settings with its symmetry and threshold resolved."""

    name: str
    frames: FrameList
    settings: AnalysisSettings
    stride: int

    def with_frames(self, frames: list[Frame]) -> RunSample:
        """Return a copy with other `frames` and the same metadata."""
        return replace(self, frames=FrameList(frames, self.frames.source))

    def analyze_variant(
        self, settings: AnalysisSettings, clusterer: FrameClusterer = cluster_frame
    ) -> VariantResult:
        """Cluster and track the frames with `settings` and `clusterer`."""
        tables = TableBuilder(self.frames.source)
        tracked_frames = process_frames(
            self.frames, settings, self.stride, tables, clusterer=clusterer, with_crystallites=False
        )
        labels = [tracked.result.clusters.labels for tracked in tracked_frames]
        return VariantResult(tables.build_run_tables(ControlTables()), labels, settings.seed)


def sample_runs(
    runs: NamedRuns, settings: AnalysisSettings, particle_count: int
) -> list[RunSample]:
    """Return the last, most stationary frames of each run: about `particle_count` particles."""
    if not isinstance(runs, Mapping) or not runs:
        raise InputError(
            'runs must give one run or more by name, as in {"my run": "positions.csv"}.', "runs"
        )
    samples = []
    for name, source in runs.items():
        run = read(source)
        plan = plan_run(run, len(run), settings)
        if math.isnan(plan.symmetry_estimate.spacing):
            raise InputError(f"No particle of {name} has a defined order. Give denser frames.")
        frame_count = min(math.ceil(particle_count / plan.particle_count), len(run))
        frames = FrameList([run[index] for index in range(-frame_count, 0)], run.source)
        if settings.threshold == "run":
            plan = resolve_run_threshold(plan, frames, SERIAL_POOL)
        samples.append(RunSample(str(name), frames, plan.settings, plan.stride))
    return samples


def simulate_liquid(
    frame_count: int, *, quick: bool, preset: Calibration = "transition"
) -> NamedRuns:
    """Simulate a liquid below the transition in the paper's box, or a quarter of it if `quick`."""
    simulation = Simulation(
        VibratedBox(gamma=LIQUID_GAMMA, preset=preset, side=50 if quick else None)
    )
    simulation.run(WARMUP_CYCLES)
    stream = simulation.frames(frame_count)
    return {f"simulated liquid, Γ = {LIQUID_GAMMA}": FrameList(list(stream), stream.source)}


def tabulate_interval(estimate: Estimate | None, name: str = "") -> dict[str, float]:
    """Return `estimate` as three table columns, which are NaN if it is None."""
    names = (name, f"{name}_low", f"{name}_high") if name else ("value", "low", "high")
    values = (estimate.value, estimate.low, estimate.high) if estimate else (math.nan,) * 3
    return dict(zip(names, values, strict=True))


@dataclass(frozen=True, slots=True)
class GroupedLinePlot:
    """Plots the first run of a table: one line of `y` against `x` per value of the column `by`."""

    x: tuple[str, str]
    """The column name and its axis label."""
    y: tuple[str, str]
    by: str
    logarithmic: str = "xy"

    def __call__(self, rows: pd.DataFrame, ax: Axes) -> None:
        (x, x_label), (y, y_label) = self.x, self.y
        rows = rows[rows["data"].isin(rows["data"].head(1))].dropna(subset=[x, y])
        if not rows[y].any():
            draw_no_data_message(ax)
            return
        for name, line in rows.groupby(self.by, sort=False):
            ax.plot(line[x], line[y], "o-", markersize=3, label=str(name))
        set_log_scale(ax, self.logarithmic)
        ax.set(xlabel=x_label, ylabel=y_label, title=escape_mathtext(rows["data"].iloc[0]))
        ax.legend()


def create_size_plot(by: str) -> GroupedLinePlot:
    """Return a plot of the size distribution, with one line per value of the column `by`."""
    return GroupedLinePlot(("size", "Cluster size n (particles)"), ("density", "ρ(n)"), by)
