"""The mean squared displacement and the density structure factor, without the full analysis."""

import logging
import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

import numpy as np
import pandas as pd

from quasi2d.analysis.dynamics import density
from quasi2d.analysis.dynamics.accumulator import create_linker
from quasi2d.analysis.dynamics.displacements import SQUARE, DisplacementSums
from quasi2d.analysis.dynamics.jackknife import JackknifeResult, get_time_block
from quasi2d.analysis.dynamics.lags import MAX_LAG, LagBuffer, select_sparse_lags
from quasi2d.analysis.dynamics.linking import generate_track_warnings
from quasi2d.analysis.dynamics.tracks import PHASE_INDICES, Unwrapper, classify_phases
from quasi2d.analysis.geometry.voronoi import tessellate
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.crystallites import find_crystallites
from quasi2d.analysis.tracking.stride import find_stride
from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, FrameStream, Trajectory
from quasi2d.core.validators import raise_invalid_value, require_integer, require_positive
from quasi2d.formats.reading import TrajectoryLike, read

logger = logging.getLogger(__name__)

DENSE_LAG_COUNT = 10
MAX_LAG_COUNT = 10_000
MAX_SHELL_COUNT = 100_000
STRIDE_FRAME_COUNT = 10
# About 500 MB of positions and ids.
MAX_BUFFERED_PARTICLES = 20_000_000
MIN_BUFFER_CAPACITY = 3


def compute_msd(
    source: TrajectoryLike | FrameStream,
    lags: Iterable[int] | None = None,
    *,
    remove_drift: bool = False,
    by_phase: bool = False,
    link_range: float | None = None,
    link_memory: int = 0,
) -> pd.DataFrame:
    """Compute the mean squared displacement in the plane, ⟨|r(t₀ + t) − r(t₀)|²⟩, in one pass.

    The mean is over all particles that are identified at both times, and all time origins t₀.
    Only where a lag spans more than 2·10⁷ particle positions are its origins thinned, to bound the
    memory. Periodic positions are unwrapped by `Frame.images`, or else by the minimum image of
    each step.

    Parameters
    ----------
    source
        Anything that `read` accepts, or the frames of a running simulation. The frames need
        `Frame.ids` or `link_range`.
    lags
        The lags in frames. By default 1 to 10, then 12, 16, 24, 32, … up to the run's length.
    remove_drift
        Subtract the mean step of all particles between successive frames, as `analyze` does. For N
        independent particles it lowers the MSD by the factor 1 − 1/N.
    by_phase
        Also give the particles in crystallites at t₀, and those in the liquid, separately.
    link_range, link_memory
        Link the particles with trackpy, as described in `AnalysisSettings`.

    Returns
    -------
    pandas.DataFrame
        One row per lag with data: `lag` in frames, `time` in seconds (NaN without a frame rate),
        `msd` in the squared unit of the positions, its standard `error`, the `low` and `high` ends
        of its 95% interval, and the `count` of displacements. With `by_phase`, a first column
        `phase` is "all", "crystal" or "liquid".

    Raises
    ------
    InputError
        If a parameter is invalid, or no particle is identified in two frames at one of the lags.
    """
    settings = AnalysisSettings(link_range=link_range, link_memory=link_memory)
    run = source if isinstance(source, FrameStream) else read(source)
    if run.source.snapshots:
        raise InputError("source has unrelated snapshots; expected consecutive frames.", "source")
    selected_lags = _select_lags(lags, len(run))
    linker, unwrapper = create_linker(run.source, settings), Unwrapper(remove_drift=remove_drift)
    first_frames, frames = _prefetch_frames(run)
    stride = find_stride(later.clock - earlier.clock for earlier, later in pairwise(first_frames))
    capacity = MAX_BUFFERED_PARTICLES // max([1, *map(len, first_frames)])
    if selected_lags[-1] > capacity:  # each further octave of lags holds half as many frames again
        capacity = int(capacity / (1.5 + math.log2(selected_lags[-1] / max(capacity, 1))))
    buffer_capacity = max(capacity, MIN_BUFFER_CAPACITY)
    sums = DisplacementSums(
        LagBuffer(selected_lags, stride, buffer_capacity), len(run), is_msd_only=not by_phase
    )
    for index, frame in enumerate(frames if linker is None else map(linker.link, frames)):
        phases = classify_phases(find_crystallites(frame)) if by_phase else None
        if unwrapped := unwrapper.unwrap(index, frame, phases):
            sums.add(frame.clock, unwrapped, 0.0)
    if not sums.count_displacements("all").any():
        raise InputError(
            "No particle is identified in two frames at these lags. Give `source` a particle or id "
            "column, or link the frames with `link_range`. In a periodic box, steps that approach "
            "half a period need unwrapped positions or images."
        )
    for warning in generate_track_warnings(unwrapper.continued_fraction):
        logger.warning(warning)

    times = sums.lags * stride / (run.source.ticks_per_second or np.nan)
    tables = [
        pd.DataFrame(
            {"phase": phase, "lag": selected_lags, "time": times}
            | _build_columns(
                "msd", sums.estimate_mean(phase, SQUARE), sums.count_displacements(phase)
            )
        )
        for phase in (PHASE_INDICES if by_phase else ["all"])
    ]
    table = pd.concat(tables)
    table = table[table["count"] > 0].reset_index(drop=True)
    return table if by_phase else table.drop(columns="phase")


def compute_density_structure_factor(
    source: TrajectoryLike | FrameStream,
    max_wavenumber: float | None = None,
    shell_count: int = density.SHELL_COUNT,
) -> pd.DataFrame:
    """Compute S(k) = ⟨|Σ exp(ik·r)|²⟩ / N over all frames, averaged over shells of wave vectors.

    The wave vectors are those of the periodic box, or else of the particles' bounding rectangle.
    Shells in which the outline of a non-rectangular sample would dominate are omitted.

    Parameters
    ----------
    source
        Anything that `read` accepts, or the frames of a running simulation.
    max_wavenumber
        The largest k, in the inverse unit of the positions. By default 15 over the spacing.
    shell_count
        The number of shells, of equal width, from 0 to `max_wavenumber`.

    Returns
    -------
    pandas.DataFrame
        One row per shell with data: its mean `wavenumber`, the `structure_factor`, its standard
        `error`, the `low` and `high` ends of its 95% interval, and the `count` of wave vectors
        over all frames.

    Raises
    ------
    InputError
        If a parameter is invalid, or no frame has enough particles to define a spacing.
    """
    if max_wavenumber is not None:
        require_positive("max_wavenumber", max_wavenumber)
    require_integer("shell_count", shell_count, 1, MAX_SHELL_COUNT)
    run = source if isinstance(source, FrameStream) else read(source)
    sums, spacing = density.DensitySums(shell_count), math.nan
    for index, frame in enumerate(run):
        if math.isnan(spacing):
            spacing = tessellate(frame.positions, frame.box).spacing
        if len(frame) and math.isfinite(spacing):
            limit = max_wavenumber or density.MAX_REDUCED_WAVENUMBER / spacing
            power = density.sum_density_power(frame, spacing, limit, shell_count)
            sums.add(get_time_block(index, len(run)), power)
    if math.isnan(spacing):
        raise InputError("source has no frame in which particles have neighbors.", "source")
    wavenumbers, result, counts = sums.estimate()
    return pd.DataFrame(
        {"wavenumber": wavenumbers} | _build_columns("structure_factor", result, counts)
    )


def _select_lags(lags: Iterable[int] | None, frame_count: int) -> list[int]:
    """Return the distinct `lags` in increasing order, or the default ones."""
    if lags is None:
        return sorted({*range(1, DENSE_LAG_COUNT + 1), *select_sparse_lags(frame_count)})
    values = list(islice(lags, MAX_LAG_COUNT + 1)) if isinstance(lags, Iterable) else []
    if not 0 < len(values) <= MAX_LAG_COUNT:
        raise_invalid_value("lags", lags, f"1 to {MAX_LAG_COUNT} integers, such as range(1, 101)")
    for lag in values:
        require_integer("lags", lag, 1, MAX_LAG)
    return sorted(set(map(int, values)))


def _prefetch_frames(run: Trajectory | FrameStream) -> tuple[list[Frame], Iterator[Frame]]:
    """Return the first frames of `run`, and an iterator over all of its frames."""
    frames = iter(run)
    first_frames = list(islice(frames, STRIDE_FRAME_COUNT))
    return first_frames, chain(first_frames, frames)


def _build_columns(name: str, result: JackknifeResult, counts: Floats) -> dict[str, object]:
    """Return the columns of a non-negative quantity `name`."""
    return {
        name: result.values,
        "error": result.errors,
        "low": np.maximum(result.values - result.half_widths, 0),
        "high": result.values + result.half_widths,
        "count": counts.astype(np.int64),
    }
