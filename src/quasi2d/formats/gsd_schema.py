"""The chunks that quasi2d adds to HOOMD's GSD schema, shared by the reader and the writer."""

import json
import re
from pathlib import Path
from typing import Any

from quasi2d.runtime.ownership import read_signature
from quasi2d.runtime.stored_formats import StoredFormat

GSD_METADATA_FORMAT = StoredFormat("GSD file")
LOG_PREFIX = "log/quasi2d/"
LABEL_PREFIX = "log/particles/quasi2d/"
METADATA_CHUNK = "log/quasi2d/metadata"
"""UTF-8 JSON in the first frame. `writers.gsd.serialize_metadata` defines its keys."""
PLANNED_FRAMES_CHUNK = "quasi2d/planned_frames"
"""The new frame count of an extended run, in the first frame of each extension."""

# The header has 48 bytes before the name of the application that created the file.
_HEADER_PATTERN = re.compile(rb"(?:\xdf\x65){4}.{40}quasi2d ", re.DOTALL)


def is_quasi2d_gsd(path: Path) -> bool:
    """Return whether `path` is a GSD file that quasi2d created."""
    return _HEADER_PATTERN.match(read_signature(path)) is not None


def read_planned_frame_count(file: Any) -> int | None:  # noqa: ANN401
    """Return the frame count that the run in a `gsd.fl.GSDFile` has when it is finished."""
    if file.find_matching_chunk_names(PLANNED_FRAMES_CHUNK):
        for index in reversed(range(file.nframes)):
            if file.chunk_exists(index, PLANNED_FRAMES_CHUNK):
                return int(file.read_chunk(index, PLANNED_FRAMES_CHUNK).item())
    if not (file.nframes and file.chunk_exists(0, METADATA_CHUNK)):
        return None
    stored = json.loads(file.read_chunk(0, METADATA_CHUNK).tobytes())
    frame_count = stored.get("parameters", {}).get("frames")
    return frame_count if isinstance(frame_count, int) else None
