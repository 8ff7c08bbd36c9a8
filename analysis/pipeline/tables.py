"""The tables of frames, clusters, crystallites, tracks and events, built frame by frame."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from quasi2d.analysis.growable_array import GrowableArray
from quasi2d.analysis.pipeline.stages import FrameLinks, FrameResult
from quasi2d.analysis.statistics import ControlTables, RunTables
from quasi2d.analysis.tracking.tracker import NO_TRACK, Tracker
from quasi2d.core.arrays import AnyArray, Ints32
from quasi2d.core.frames import TrajectoryMetadata

EVENT_KINDS = ("merge", "split")


@dataclass(eq=False)
class _GroupTable:
    """Accumulates one row per cluster or crystallite, numbered in the column `index_name`."""

    index_name: str
    columns: dict[str, GrowableArray] = field(default_factory=dict)
    row_count: int = 0

    def add(self, frame_number: int, properties: dict[str, AnyArray], tracks: Ints32) -> None:
        if self.columns and not len(tracks):
            return
        columns: dict[str, AnyArray] = {
            "frame": np.full(len(tracks), frame_number),
            self.index_name: np.arange(len(tracks), dtype=np.int32),
            **properties,
            "track": tracks,
        }
        if not self.columns:
            self.columns = {name: GrowableArray(values.dtype) for name, values in columns.items()}
        for name, values in columns.items():
            self.columns[name].extend(values)
        self.row_count += len(tracks)

    def to_table(self) -> pd.DataFrame:
        columns = {name: column.as_array() for name, column in self.columns.items()}
        return pd.DataFrame(columns, copy=False)


@dataclass(eq=False)
class TableBuilder:
    """Accumulates the results of the frame loop. It stores nothing per particle."""

    metadata: TrajectoryMetadata
    tracker: Tracker = field(default_factory=Tracker)
    loose_tracker: Tracker = field(default_factory=Tracker)
    crystallite_tracker: Tracker = field(default_factory=Tracker)
    _frame_rows: list[dict[str, Any]] = field(default_factory=list)
    _clusters: _GroupTable = field(default_factory=lambda: _GroupTable("cluster"))
    _crystallites: _GroupTable = field(default_factory=lambda: _GroupTable("crystallite"))
    _events: GrowableArray = field(default_factory=lambda: GrowableArray(np.int64))

    def add(self, result: FrameResult, links: FrameLinks | None) -> tuple[Ints32, Ints32]:
        """Append a frame, and return the tracks of its clusters and of its crystallites.

        `links` is None after a gap.
        """
        number, sizes = result.frame.number, result.clusters.sizes
        crystallite_sizes = result.crystallite_properties.get("size", sizes[:0])
        if self.metadata.snapshots:
            tracks = np.full(len(sizes), NO_TRACK, np.int32)
            crystallite_tracks = np.full(len(crystallite_sizes), NO_TRACK, np.int32)
        elif links is None:
            tracks = self.tracker.add(number, sizes, None)
            self.loose_tracker.add(number, sizes, None)
            crystallite_tracks = self.crystallite_tracker.add(number, crystallite_sizes, None)
        else:
            tracks = self.tracker.add(number, sizes, links.predecessors)
            self.loose_tracker.add(number, sizes, links.loose_predecessors)
            crystallite_tracks = self.crystallite_tracker.add(
                number, crystallite_sizes, links.crystallite_predecessors
            )
            self._add_events(links)
        self._frame_rows.append(self._build_frame_row(result, is_tracked=links is not None))
        self._clusters.add(number, result.properties.to_columns(), tracks)
        self._crystallites.add(number, result.crystallite_properties, crystallite_tracks)
        return tracks, crystallite_tracks

    def build_run_tables(
        self, controls: ControlTables, seconds_per_frame: float | None = None
    ) -> RunTables:
        """Return the input of `run_statistics`, with the loose tracks added to `controls`."""
        tables = RunTables(
            pd.DataFrame(self._frame_rows),
            self._clusters.to_table(),
            controls=controls,
            crystallites=self._crystallites.to_table()
            if "size" in self._crystallites.columns
            else None,
        )
        if self.metadata.snapshots:
            return tables
        return replace(
            tables,
            tracks=self.tracker.to_table(seconds_per_frame),
            controls=replace(controls, loose_tracks=self.loose_tracker.to_table()),
            crystallite_tracks=self.crystallite_tracker.to_table(seconds_per_frame),
        )

    def build_event_table(self) -> pd.DataFrame:
        """Return one row per part of a merge or a split."""
        kinds, earlier_rows, later_rows, overlaps = self._events.as_array().reshape(-1, 4).T
        endpoints = {
            f"{side}_{name}": self._clusters.columns[name].as_array()[rows]
            for name in ("cluster", "track", "size")
            for side, rows in (("earlier", earlier_rows), ("later", later_rows))
        }
        columns: dict[str, Any] = {
            "kind": pd.Series(EVENT_KINDS).array.take(kinds),
            "frame": self._clusters.columns["frame"].as_array()[later_rows],
            **endpoints,
            "overlap": overlaps,
        }
        return pd.DataFrame(columns, copy=False)

    def _build_frame_row(self, result: FrameResult, *, is_tracked: bool) -> dict[str, Any]:
        """Return the frame's row of `frames.csv`."""
        frame, metadata = result.frame, self.metadata
        row: dict[str, Any] = {"frame": frame.number}
        if metadata.frame_names:
            row["name"] = metadata.frame_names.get(frame.number, "")
        if frame.step is not None:
            row["step"] = frame.step
        if metadata.ticks_per_second:
            row["time"] = frame.clock / metadata.ticks_per_second
        row |= {**result.totals, "tracked": is_tracked}
        return row | {f"log_{name}" if name in row else name: frame.log[name] for name in frame.log}

    def _add_events(self, links: FrameLinks) -> None:
        """Store each part's kind, its two rows in the cluster table, and its overlap."""
        overlaps = links.overlaps
        kinds, pairs = np.argwhere([links.is_merge, links.is_split]).T
        earlier_offset = self._clusters.row_count - self._frame_rows[-1]["clusters"]
        earlier_rows = overlaps.earlier[pairs] + earlier_offset
        later_rows = overlaps.later[pairs] + self._clusters.row_count
        self._events.extend(
            np.column_stack([kinds, earlier_rows, later_rows, overlaps.count[pairs]])
        )
