"""`samples.parquet`: the labeled frames that figures draw."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from quasi2d.analysis.clustering.clusters import ORDER_SYMMETRY_KEY
from quasi2d.analysis.results.particle_table import RESULT_LABELS
from quasi2d.core.box import Box
from quasi2d.core.frames import Frame


def write_samples(frames: Sequence[Frame], path: Path) -> None:
    """Write one row per particle, with each frame's size, clock and box in the metadata."""
    x, y = np.concatenate([frame.positions for frame in frames]).T
    columns = {
        "frame": np.repeat([frame.number for frame in frames], [len(frame) for frame in frames]),
        "x": x,
        "y": y,
    }
    for name in RESULT_LABELS:
        if name in frames[0].labels:  # format version 1 has no crystallite labels
            columns[name] = np.concatenate([frame.labels[name] for frame in frames])
    diameters = [frame.diameters for frame in frames if frame.diameters is not None]
    if len(diameters) == len(frames):
        columns["diameter"] = np.concatenate(diameters)
    headers = [
        {
            "size": len(frame),
            "number": frame.number,
            "step": frame.step,
            "log": {key: value for key, value in frame.log.items() if key == ORDER_SYMMETRY_KEY},
            "box": frame.box and asdict(frame.box),
        }
        for frame in frames
    ]
    metadata = {"frames": json.dumps(headers, default=np.generic.item)}
    pq.write_table(pa.table(columns, metadata=metadata), path, use_dictionary=["frame"])


def read_samples(path: Path) -> Iterator[Frame]:
    """Yield the frames that `write_samples` stored."""
    table = pq.read_table(path)
    if b"frames" not in (table.schema.metadata or {}):
        raise ValueError("the metadata with each frame's box is lost")
    headers = json.loads(table.schema.metadata[b"frames"])
    if sum(header["size"] for header in headers) != len(table):
        raise ValueError("rows were added or removed")
    start = 0
    for header in headers:
        rows = table.slice(start, header["size"])
        start += header["size"]
        yield Frame(
            np.column_stack([rows["x"], rows["y"]]),
            header["number"],
            header["step"],
            header["box"] and Box(**header["box"]),
            log=header.get("log", {}),
            diameters=np.array(rows["diameter"]) if "diameter" in table.column_names else None,
            labels={
                name: np.array(rows[name]) for name in RESULT_LABELS if name in table.column_names
            },
        )
