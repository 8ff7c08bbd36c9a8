"""A trajectory of planted crystallites, with its ground truth."""

import cmath
import functools
import math
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
lazy import pandas as pd

from quasi2d.core.arrays import Complexes, Floats
from quasi2d.core.box import Box, wrap_centered
from quasi2d.core.frames import Frame, Trajectory, TrajectoryMetadata
from quasi2d.simulate.synthetic.lattice_patches import LatticePatch
from quasi2d.simulate.synthetic.liquid import fill_with_liquid
from quasi2d.simulate.synthetic.placement import assign_centers
from quasi2d.simulate.synthetic.population import NO_TRUE_TRACK, draw_population
from quasi2d.simulate.synthetic.settings import Planting


class SyntheticTrajectory(Trajectory):
    """Planted frames, generated on demand and deterministically. `plant` creates one.

    A frame's `labels` contain `true_track`, which is −1 in the liquid, and `true_interior`, which
    is 1 where all of a site's lattice neighbors belong to its crystallite.

    Parameters
    ----------
    planting
        The settings and the seed.
    """

    def __init__(self, planting: Planting) -> None:
        self.planting = planting
        # JSON has no infinity.
        settings = {
            name: "inf" if value == math.inf else value for name, value in asdict(planting).items()
        }
        self.source = TrajectoryMetadata(
            "planted crystallites",
            symmetry=None if planting.symmetry == "mixed" else planting.symmetry,
            parameters={"planting": settings},
        )
        rng = np.random.default_rng(planting.seed)
        self._box = Box.from_center(planting.side, planting.side)
        self._population = draw_population(planting, rng)
        self._centers = assign_centers(planting, self._population, rng)

    def __len__(self) -> int:
        return self.planting.frames

    def read_frame(self, index: int) -> Frame:
        planting, side = self.planting, self.planting.side
        rng = np.random.default_rng(np.random.SeedSequence(planting.seed, spawn_key=[index]))
        clusters = list(self._iter_clusters(index))
        sites = _to_xy(np.concatenate([np.empty(0, complex), *(sites for *_, sites in clusters)]))
        liquid = fill_with_liquid(sites, side, planting.liquid_density, rng)
        crystal = wrap_centered(sites + rng.normal(0, planting.thermal_noise, sites.shape), side)
        tracks = [np.full(len(patch), track) for track, patch, _ in clusters]
        is_interior = [patch.is_interior for _, patch, _ in clusters]
        liquid_tracks = np.full(len(liquid), NO_TRUE_TRACK)
        return Frame(
            np.concatenate([crystal, liquid]),
            number=index,
            box=self._box,
            labels={
                "true_track": np.concatenate([*tracks, liquid_tracks], dtype="i4"),
                "true_interior": np.concatenate([*is_interior, np.zeros(len(liquid), "u1")]),
            },
        )

    @functools.cached_property
    def clusters(self) -> pd.DataFrame:
        """One row per crystallite and frame: `frame`, `track`, `size`, and the center `x`, `y`."""
        rows = [
            (frame, track, len(sites), sites.mean())
            for frame in range(len(self))
            for track, _, sites in self._iter_clusters(frame)
        ]
        table = pd.DataFrame(rows, columns=["frame", "track", "size", "center"])
        x, y = wrap_centered(_to_xy(np.array(table.pop("center"), complex)), self.planting.side).T
        return table.astype(int).assign(x=x, y=y).sort_values(["frame", "track"], ignore_index=True)

    @functools.cached_property
    def tracks(self) -> pd.DataFrame:
        """One row per true track. The larger cluster of a merge or a split keeps its track."""
        return self._population.build_track_table()

    def _iter_clusters(self, frame: int) -> Iterator[tuple[int, LatticePatch, Complexes]]:
        """Yield the track, patch and unwrapped sites of each cluster in `frame`."""
        for index in self._population.slots[frame]:
            crystallite = self._population.crystallites[index]
            center = self._centers[index] + self.planting.drift * frame
            for track, patch in crystallite.get_patches(frame):
                yield track, patch, center + patch.sites * cmath.rect(1, crystallite.angle)


def _to_xy(points: Complexes) -> Floats:
    """Return a view of `points` with shape (n, 2)."""
    return points.view(float).reshape(-1, 2)


def plant(planting: Planting | None = None) -> SyntheticTrajectory:
    """Generate a trajectory of crystallites in a liquid, with known clusters and tracks.

    Parameters
    ----------
    planting
        The settings and the seed. Defaults to `Planting()`.

    Returns
    -------
    SyntheticTrajectory
        The frames, in lattice spacings, with the ground truth in `tracks`, `clusters` and each
        frame's `labels`.

    Raises
    ------
    InputError
        If the crystallites do not fit in the box, or exceed 20 million summed over frames.
    """
    return SyntheticTrajectory(planting or Planting())
