"""Tracks: chains of linked clusters through consecutive frames."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from quasi2d.analysis.growable_array import GrowableArray
from quasi2d.analysis.tracking.links import NO_PREDECESSOR
from quasi2d.core.arrays import Ints, Ints32

NO_TRACK = -1


@dataclass(eq=False)
class Tracker:
    """Assigns clusters to tracks frame by frame, and numbers the tracks in order of birth."""

    # One entry per frame.
    _frame_numbers: list[int] = field(default_factory=list)
    _is_linked: list[bool] = field(default_factory=list)
    _birth_counts: list[int] = field(default_factory=list)
    # One entry per cluster of every frame.
    _sizes: GrowableArray = field(default_factory=lambda: GrowableArray(np.int32))
    _tracks: GrowableArray = field(default_factory=lambda: GrowableArray(np.int32))

    _previous_tracks: Ints32 = field(default_factory=lambda: np.empty(0, np.int32))
    _track_count: int = 0

    def add(self, frame_number: int, sizes: Ints, predecessors: Ints | None) -> Ints32:
        """Return the track of each cluster. `predecessors` is None at the start and after a gap."""
        tracks = np.empty(len(sizes), np.int32)
        if predecessors is None:
            is_born = np.ones(len(sizes), np.bool_)
        else:
            is_born = predecessors == NO_PREDECESSOR
            tracks[~is_born] = self._previous_tracks[predecessors[~is_born]]
        birth_count = int(np.count_nonzero(is_born))
        tracks[is_born] = np.arange(self._track_count, self._track_count + birth_count)
        self._track_count += birth_count
        self._frame_numbers.append(frame_number)
        self._is_linked.append(predecessors is not None)
        self._birth_counts.append(birth_count)
        self._sizes.extend(sizes)
        self._tracks.extend(tracks)
        self._previous_tracks = tracks
        return tracks

    def to_table(self, seconds_per_frame: float | None = None) -> pd.DataFrame:
        """Return one row per track. A birth or death at a gap or an end of the run is censored."""
        tracks, sizes = self._tracks.as_array(), self._sizes.as_array()
        lengths = np.bincount(tracks)
        link_counts = (lengths - 1).astype(np.int32)
        birth_counts = np.array(self._birth_counts, np.int64)
        first_indices = np.arange(len(birth_counts)).repeat(birth_counts)
        frame_numbers = np.array(self._frame_numbers, np.int64)
        is_linked = np.array([*self._is_linked, False])
        columns = {
            "track": np.arange(self._track_count, dtype=np.int32),
            "first_frame": frame_numbers[first_indices],
            "last_frame": frame_numbers[first_indices + link_counts],
            "links": link_counts,
            "lifespan": link_counts * (seconds_per_frame or np.nan),
            "mean_size": np.bincount(tracks, sizes) / lengths,
            "birth_seen": is_linked[first_indices],
            "death_seen": is_linked[first_indices + lengths],
        }
        return pd.DataFrame(columns, copy=False)
