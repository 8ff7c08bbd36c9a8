"""The summary of a run's crystallites: how much is solid, in how many grains, and for how long."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
lazy import pandas as pd

from quasi2d.analysis.statistics import MIN_CRYSTAL_FRACTION, Estimate, block_length
from quasi2d.analysis.statistics.inference.bootstrap import create_block_bootstrap, divide_or_nan
from quasi2d.core.arrays import Floats

MIN_LARGE_GRAIN_SIZE = 50
MOMENT_COLUMNS = ("square_fraction", "hexagonal_fraction", "solid_fraction", "global_order")
MAX_BINDER_CUMULANT = 2 / 3
# A dense liquid has up to this fraction of its particles in crystallites that do not last.
MAX_TRANSIENT_FRACTION = 0.1
MIN_CRYSTAL_PERSISTENCE = 0.25

CrystalState = Literal["crystal", "transient", "small", "none"]


@dataclass(frozen=True, slots=True)
class OrderMoments:
    """The moments over frames of an order parameter m.

    Attributes
    ----------
    mean, second, fourth
        ⟨m⟩, ⟨m²⟩ and ⟨m⁴⟩.
    susceptibility
        N(⟨m²⟩ − ⟨m⟩²), with N the mean particle count; None for a single frame.
    binder
        The Binder cumulant 1 − ⟨m⁴⟩ / 3⟨m²⟩²; None for a single frame, or if m is rarely nonzero.
    """

    mean: float
    second: float
    fourth: float
    susceptibility: Estimate | None
    binder: Estimate | None


@dataclass(frozen=True, slots=True)
class CrystalSummary:
    """The crystallites of a run, over its non-blank frames. The fits are in `RunStatistics`.

    Attributes
    ----------
    square_fraction, hexagonal_fraction, solid_fraction
        The mean fractions of the particles in square, hexagonal and all crystallites.
    largest
        The mean size of a frame's largest crystallite.
    max_size
        The size of the largest crystallite of any frame.
    grain_count, large_grain_count
        The mean number of crystallites per frame: all, and those of at least 50 particles.
    frame_fraction
        The fraction of the frames that have a crystallite.
    longest_track_links
        The number of links of the longest track; None if there are no tracks.
    longest_track_censored
        Whether that track touches a gap or an end of the run, so that it may have lasted longer.
    mean_track_links
        The number of links of the track of a random solid particle, averaged; None without tracks.
    moments
        The moments of the three fractions and of `global_order`, by column name.
    persistence
        `mean_track_links` divided by its value for a crystal that never ends, from 0 to 1; None
        without crystallites or without consecutive frames.
    state
        The first that applies. `none`: at most 1% is solid, and `largest` is under 50. `transient`:
        under 10% is solid, and `persistence` is under 0.25. `crystal`: `largest` is at least 50, or
        most particles are solid. Otherwise `small`.
    """

    square_fraction: float
    hexagonal_fraction: float
    solid_fraction: float
    largest: float
    max_size: int
    grain_count: float
    large_grain_count: float
    frame_fraction: float
    longest_track_links: int | None
    longest_track_censored: bool
    mean_track_links: float | None
    moments: dict[str, OrderMoments]
    persistence: float | None = None
    state: CrystalState = "none"

    def __post_init__(self) -> None:
        # Derived from the other fields, and a field so that summary.json has it.
        object.__setattr__(self, "state", self._classify_state())

    def _classify_state(self) -> CrystalState:
        is_large = self.largest >= MIN_LARGE_GRAIN_SIZE
        if not (is_large or self.solid_fraction > MIN_CRYSTAL_FRACTION):
            return "none"
        is_transient = self.persistence is not None and self.persistence < MIN_CRYSTAL_PERSISTENCE
        if is_transient and self.solid_fraction < MAX_TRANSIENT_FRACTION:
            return "transient"
        return "crystal" if is_large or self.solid_fraction > 0.5 else "small"

    @property
    def is_present(self) -> bool:
        """Whether `state` is `crystal`. The patches of a dense liquid are not a crystal."""
        return self.state == "crystal"

    @property
    def symmetry(self) -> int | None:
        """The symmetry with the larger fraction, 4 or 6; None if there is no crystallite."""
        if not self.max_size:
            return None
        return 4 if self.square_fraction >= self.hexagonal_fraction else 6


def summarize_crystallites(
    frames: pd.DataFrame, crystallites: pd.DataFrame, tracks: pd.DataFrame | None, seed: int
) -> CrystalSummary:
    """Return the summary of an analysis's tables. `tracks` is None for independent snapshots."""
    frames = frames[frames["undefined"] < frames["particles"]]
    frame_count = max(len(frames), 1)

    def compute_mean(column: str) -> float:
        return float(frames[column].sum()) / frame_count

    longest_links, is_censored, mean_links, persistence = None, False, None, None
    if tracks is not None and len(tracks):
        links = tracks["links"].to_numpy()
        longest = int(links.argmax())
        longest_links = int(links[longest])
        is_censored = not (tracks["birth_seen"].iat[longest] and tracks["death_seen"].iat[longest])
        mean_links = float(np.average(links, weights=tracks["mean_size"] * (links + 1)))
        # A gap ends every track, so the longest possible one spans a segment between two gaps.
        segment_lengths = np.bincount(np.cumsum(~frames["tracked"].to_numpy(bool)))
        if max_mean_links := float(np.average(segment_lengths - 1, weights=segment_lengths)):
            persistence = min(mean_links / max_mean_links, 1.0)
    particle_count = compute_mean("particles") - compute_mean("boundary")
    return CrystalSummary(
        square_fraction=compute_mean("square_fraction"),
        hexagonal_fraction=compute_mean("hexagonal_fraction"),
        solid_fraction=compute_mean("solid_fraction"),
        largest=compute_mean("largest_crystallite"),
        max_size=int(crystallites["size"].to_numpy().max(initial=0)),
        grain_count=compute_mean("crystallites"),
        large_grain_count=int((crystallites["size"] >= MIN_LARGE_GRAIN_SIZE).sum()) / frame_count,
        frame_fraction=int((frames["crystallites"] > 0).sum()) / frame_count,
        longest_track_links=longest_links,
        longest_track_censored=is_censored,
        mean_track_links=mean_links,
        moments={
            name: _compute_moments(
                frames[name].to_numpy(float), particle_count, tracks is None, seed
            )
            for name in MOMENT_COLUMNS
            if len(frames)
        },
        persistence=persistence,
    )


def _compute_moments(
    series: Floats, particle_count: float, is_independent: bool, seed: int
) -> OrderMoments:
    """Return the moments of `series`, with intervals from a block bootstrap."""
    count = len(series)
    # Deviations avoid the cancellation in ⟨m²⟩ − ⟨m⟩².
    deviations = series - series.mean()
    columns = np.column_stack([deviations, deviations**2, series**2, series**4])
    block = 1 if is_independent else block_length(series)
    bootstrap = create_block_bootstrap(np.arange(count), block, seed)
    block_sums = np.column_stack(
        [np.bincount(bootstrap.block_indices, column) for column in (np.ones(count), *columns.T)]
    )
    weight, *sums = bootstrap.resample(block_sums).T
    offset, squared_offset, second, fourth = np.array(sums) / weight
    variance = (squared_offset - offset**2) * count / max(count - 1, 1)
    susceptibility = bootstrap.estimate(particle_count * variance)
    binder = bootstrap.estimate(1 - divide_or_nan(fourth, 3 * second**2))
    return OrderMoments(
        float(series.mean()),
        float(second[0]),
        float(fourth[0]),
        susceptibility and susceptibility.clip(0, np.inf),
        binder and binder.clip(-np.inf, MAX_BINDER_CUMULANT),
    )
