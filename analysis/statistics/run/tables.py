"""The tables from which the statistics of a run are computed."""

from dataclasses import dataclass, field

lazy import pandas as pd

from quasi2d.core.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class ControlTables:
    """The tables of a run's controls. Each is None if it was not computed.

    Attributes
    ----------
    shuffled_clusters
        Clusters with the bond order shuffled among the particles.
    shuffled_tracks
        Tracks with the frames shuffled.
    loose_tracks, loose_shuffled_tracks
        Tracks at an overlap threshold of 0.1, with the frames in order and shuffled.
    """

    shuffled_clusters: pd.DataFrame | None = None
    shuffled_tracks: pd.DataFrame | None = None
    loose_tracks: pd.DataFrame | None = None
    loose_shuffled_tracks: pd.DataFrame | None = None


@dataclass(frozen=True, slots=True, eq=False)
class RunTables:
    """The input of `run_statistics`.

    Attributes
    ----------
    frames, clusters, tracks
        The tables of an `Analysis`. `tracks` is None for independent snapshots.
    controls
        The tables of the controls.
    structure_factor
        Wavenumbers in inverse spacings, shape (k,), and S(k), shape (frames, k).
    crystallites, crystallite_tracks
        The counterparts of `clusters` and `tracks` for crystallites, if they were searched for.
    """

    frames: pd.DataFrame
    clusters: pd.DataFrame
    tracks: pd.DataFrame | None = None
    controls: ControlTables = field(default_factory=ControlTables)
    structure_factor: tuple[Floats, Floats] | None = None
    crystallites: pd.DataFrame | None = None
    crystallite_tracks: pd.DataFrame | None = None
