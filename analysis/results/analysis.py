"""The result of analyzing a run: its tables, and how they are saved and loaded."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from quasi2d.analysis.results.directory import (
    FRAMES_FILE,
    PARTICLES_FILE,
    SAMPLES_FILE,
    SUMMARY_FILE,
    TABLE_FILES,
    open_result_directory,
)
from quasi2d.analysis.results.samples import read_samples, write_samples
from quasi2d.analysis.results.stored_tables import (
    read_frames_table,
    read_parquet_table,
    translate_table_errors,
)
from quasi2d.analysis.results.summary import Summary
from quasi2d.core.frames import Frame
from quasi2d.formats.writers.csv import write_csv
from quasi2d.runtime.paths import PathLike, as_path


@dataclass(frozen=True, slots=True, eq=False)
class Analysis:
    """The result of `analyze` for one run.

    Lengths are in the unit of the positions, and angles are in degrees.

    Attributes
    ----------
    summary
        Settings, provenance, fits and curves.
    frames
        One row per frame.
    clusters
        One row per cluster in each frame.
    tracks
        One row per track.
    events
        One row per part of a merge or a split.
    samples
        The first frames, up to 20, with the columns of the particle table as labels.
    last_frame
        The last frame, with the same labels.
    particles
        One row per input particle if `analyze` got `per_particle=True` and no `out`, else None.
    crystallites
        One row per crystallite in each frame.
    crystallite_tracks
        One row per track of a crystallite, with the columns of `tracks`. Both tables are empty if
        the result was stored in format version 1.
    """

    summary: Summary
    frames: pd.DataFrame
    clusters: pd.DataFrame
    tracks: pd.DataFrame
    events: pd.DataFrame
    samples: Sequence[Frame]
    last_frame: Frame
    particles: pd.DataFrame | None = None
    _: KW_ONLY
    crystallites: pd.DataFrame
    crystallite_tracks: pd.DataFrame

    def __repr__(self) -> str:
        return (
            f"<Analysis of {self.summary.source.name}: {len(self.frames):,} frames, "
            f"{len(self.clusters):,} clusters, {len(self.tracks):,} tracks>"
        )

    def linked_share(self, smallest: int = 50) -> float | None:
        """Return the fraction of clusters whose track continues in the next frame.

        Parameters
        ----------
        smallest
            The minimum size of the clusters that count, in particles.

        Returns
        -------
        float or None
            The fraction among the clusters whose next frame was tracked, or None if there are none.
        """
        has_successor = self.frames["tracked"].shift(-1, fill_value=False)
        clusters = self.clusters[self.clusters["size"] >= smallest]
        clusters = clusters[clusters["frame"].isin(self.frames["frame"][has_successor])]
        last_frames = self.tracks["last_frame"].to_numpy()[clusters["track"]]
        return float((clusters["frame"] != last_frames).mean()) if len(clusters) else None

    def save(self, directory: PathLike, *, overwrite: bool = False) -> None:
        """Store the result, as `quasi2d analyze --no-report` does.

        Parameters
        ----------
        directory
            The output directory. It is created if necessary.
        overwrite
            Replace an existing result, and remove its exports and report.

        Raises
        ------
        InputError
            If a file would be replaced and `overwrite` is false, or if that file is the input.
        """
        inputs = self.summary.source.input_files
        with open_result_directory(directory, inputs, overwrite=overwrite) as staging:
            write_result(self, staging)

    @classmethod
    def load(cls, directory: PathLike) -> Self:
        """Read a stored result.

        Parameters
        ----------
        directory
            The directory of the result, or its `summary.json`.

        Returns
        -------
        Analysis
            The result without `particles`, which may be too large for memory.

        Raises
        ------
        InputError
            If a file is missing or damaged, or was written by a newer release.
        """
        summary, path = Summary.load(directory), as_path(directory)
        path = path if path.is_dir() else path.parent
        frames = read_frames_table(path / FRAMES_FILE, summary)
        tables = _read_tables(path, has_crystallites=summary.crystal is not None)
        with translate_table_errors(path / SAMPLES_FILE):
            *samples, last_frame = read_samples(path / SAMPLES_FILE)
        return cls(
            summary, frames, samples=samples, last_frame=last_frame, particles=None, **tables
        )


def write_result(analysis: Analysis, staging: Path) -> None:
    """Write the tables and the summary into a directory from `open_result_directory`."""
    write_csv(analysis.frames, staging / FRAMES_FILE)
    for name, file_name in TABLE_FILES.items():
        _write_parquet(getattr(analysis, name), staging / file_name)
    if analysis.particles is not None:
        _write_parquet(analysis.particles, staging / PARTICLES_FILE)
    write_samples([*analysis.samples, analysis.last_frame], staging / SAMPLES_FILE)
    analysis.summary.save(staging / SUMMARY_FILE)


def _read_tables(directory: Path, *, has_crystallites: bool) -> dict[str, pd.DataFrame]:
    """Return the Parquet tables by their names in `Analysis`."""
    names = TABLE_FILES if has_crystallites else ("clusters", "tracks", "events")
    tables = {name: read_parquet_table(directory / TABLE_FILES[name], name) for name in names}
    if not has_crystallites:
        columns = tables["clusters"].iloc[:0].drop(columns="degree")
        columns.insert(2, "symmetry", columns["cluster"])
        tables["crystallites"] = columns.rename(columns={"cluster": "crystallite"})
        tables["crystallite_tracks"] = tables["tracks"].iloc[:0]
    return tables


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    """Write `table`, with dictionary encoding only for the columns whose values repeat."""
    table.to_parquet(path, index=False, use_dictionary=["frame", "kind"])
