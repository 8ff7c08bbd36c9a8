"""Reader for TrackMate's XML: a saved session, or exported tracks."""

from dataclasses import replace
from pathlib import Path
from xml.parsers import expat

import numpy as np
import pyarrow as pa
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from quasi2d.core.arrays import Ints
from quasi2d.core.errors import InputError
from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.indexed import IndexedTrajectory, add_read_note
from quasi2d.formats.messages import format_count
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.tables.reader import read_table
from quasi2d.formats.tables.source import wrap_columns
from quasi2d.formats.units import parse_length_unit
from quasi2d.runtime.progress import ProgressCallback


def read_trackmate(
    path: Path, options: ReadOptions, progress: ProgressCallback
) -> IndexedTrajectory:
    """Read the visible spots, with their tracks as identities."""
    document = _Document(str(path))
    with translate_read_errors(str(path), "XML"), path.open("rb") as file:
        parser = expat.ParserCreate()
        parser.StartElementHandler = document.start_element
        parser.ParseFile(file)
        if not document.cells:
            raise InputError(f"{path} has no visible spots. Check TrackMate's filters.")
        # Casting strings in bulk is faster than float() on each.
        values = np.asarray(pa.array(document.cells).cast(pa.float64())).reshape(-1, 5)
        columns = dict(zip(("frame", "x", "y", "z"), values.T, strict=False))
        if document.track_count:
            columns["track"] = values[:, 4]
        elif document.edges:
            columns["track"] = _link_spots(values[:, 4].astype(np.int64), document.edges)
    table = wrap_columns(str(path), "TrackMate XML", list(columns), list(columns.values()))
    trajectory = read_table(table, options)
    metadata = replace(trajectory.source, y_down=True, length_unit=parse_length_unit(document.unit))
    trajectory = replace(trajectory, source=metadata)
    if document.hidden_count:
        hidden = format_count(document.hidden_count, "spot")
        return add_read_note(trajectory, "not read", f"{hidden} hidden by TrackMate's filters")
    return trajectory


class _Document:
    """Collects five cells per spot: the frame, x, y, z, and the spot's ID or its track."""

    def __init__(self, source_name: str) -> None:
        self.source_name = source_name
        self.cells: list[str] = []
        self.edges: list[str] = []
        self.unit, self.has_root = "", False
        self.track_count = self.hidden_count = 0

    def start_element(self, name: str, fields: dict[str, str]) -> None:
        if not self.has_root and name not in ("TrackMate", "Tracks"):
            raise InputError(
                f"{self.source_name} is XML, but not TrackMate's. Export its table as CSV."
            )
        self.has_root = True
        if name == "Spot" and fields.get("VISIBILITY") in ("0", "0.0"):
            self.hidden_count += 1
        elif name == "Spot":
            self.cells += (
                fields["FRAME"],
                fields["POSITION_X"],
                fields["POSITION_Y"],
                fields.get("POSITION_Z", "0"),
                fields.get("ID", "-1"),
            )
        elif name == "Edge":
            self.edges += fields["SPOT_SOURCE_ID"], fields["SPOT_TARGET_ID"]
        elif name == "detection":
            self.cells += (
                fields["t"],
                fields["x"],
                fields["y"],
                fields.get("z", "0"),
                str(self.track_count),
            )
        elif name == "particle":
            self.track_count += 1
        elif name in ("Model", "Tracks"):
            self.unit = fields.get("spatialunits") or fields.get("spaceUnits", "")


def _link_spots(spot_ids: Ints, edges: list[str]) -> Ints:
    """Return the connected component of each spot."""
    ends = np.asarray(pa.array(edges).cast(pa.float64())).astype(np.int64)
    unique_ids, nodes = np.unique(np.r_[spot_ids, ends], return_inverse=True)
    sources, targets = nodes[len(spot_ids) :].reshape(-1, 2).T
    graph = coo_array(
        (np.ones(len(sources)), (sources, targets)), shape=(len(unique_ids), len(unique_ids))
    )
    return np.asarray(
        connected_components(graph, directed=False)[1][nodes[: len(spot_ids)]], np.int64
    )
