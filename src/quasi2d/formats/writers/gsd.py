"""GSD output in HOOMD's schema, with quasi2d's metadata in the first frame."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gsd.fl
import numpy as np

from quasi2d.core.arrays import AnyArray, Floats
from quasi2d.core.errors import Quasi2DError
from quasi2d.core.frames import Frame, TrajectoryMetadata
from quasi2d.formats.gsd_schema import GSD_METADATA_FORMAT, LABEL_PREFIX, LOG_PREFIX, METADATA_CHUNK
from quasi2d.runtime.paths import PathLike
from quasi2d.runtime.version import __version__

type GsdHandle = Any
"""A `gsd.fl.GSDFile`; the library has no type annotations."""

FILE_LAYER_MAJOR_VERSION = 2
"""The GSD file layer whose index has entries of `_INDEX_ENTRY_BYTES` and grows by doubling."""
_INDEX_ENTRY_BYTES = 32


def serialize_metadata(metadata: TrajectoryMetadata, periodic: tuple[bool, bool]) -> dict[str, Any]:
    """Return the JSON object for the values that HOOMD's schema cannot store."""
    return {
        "format_version": GSD_METADATA_FORMAT.version,
        "version": __version__,
        "periodic": list(periodic),
        "gamma": metadata.gamma,
        "ticks_per_second": metadata.ticks_per_second,
        "symmetry": metadata.symmetry,
        "snapshots": metadata.snapshots,
        "y_down": metadata.y_down,
        "parameters": dict(metadata.parameters),
    }


def open_gsd(path: PathLike, mode: str) -> GsdHandle:
    """Open a GSD file in HOOMD's schema, with a `mode` of `gsd.fl.open`."""
    file = gsd.fl.open(
        str(path), mode, application=f"quasi2d {__version__}", schema="hoomd", schema_version=[1, 4]
    )
    if (major_version := file.gsd_version[0]) > FILE_LAYER_MAJOR_VERSION:
        file.close()
        raise Quasi2DError(
            f"{path} uses GSD file layer {major_version}; quasi2d can append safely only up to "
            f"layer {FILE_LAYER_MAJOR_VERSION}. Install the gsd version that quasi2d requires."
        )
    return file


def append_frame(
    file: GsdHandle,
    frame: Frame,
    metadata: TrajectoryMetadata,
    height: float = 0.0,
    *,
    is_open: bool = False,
    extra_chunks: Mapping[str, AnyArray] = frozendict(),
) -> None:
    """Append `frame` and flush it, so that it survives termination of the process.

    Parameters
    ----------
    file
        A file from `open_gsd`.
    frame
        A frame whose box is centered on the origin.
    metadata
        Stored with the first frame.
    height
        Side of the box along z, or 0 for a 2D system.
    is_open
        The data has open boundaries, and the box exists only because GSD requires one.
    extra_chunks
        Further arrays by chunk name, such as those of `build_particle_chunks`.
    """
    box = frame.box
    assert box is not None
    positions = np.zeros((len(frame), 3), np.float32)
    positions[:, :2] = frame.positions
    if frame.z is not None:
        positions[:, 2] = frame.z
    chunks: Mapping[str, AnyArray] = {
        "configuration/step": np.array([frame.clock], np.uint64),
        "configuration/dimensions": np.array([3 if height else 2], np.uint8),
        "configuration/box": np.array([box.lx, box.ly, height, box.tilt / box.ly, 0, 0], "f4"),
        "particles/N": np.array([len(frame)], np.uint32),
        "particles/position": positions,
        **extra_chunks,
        **{LOG_PREFIX + name: np.array([value]) for name, value in frame.log.items()},
        **{LABEL_PREFIX + name: values for name, values in frame.labels.items()},
    }
    if file.nframes == 0:
        text = json.dumps(serialize_metadata(metadata, box.periodic) | {"open": is_open})
        file.write_chunk(METADATA_CHUNK, np.frombuffer(text.encode(), np.uint8))
    _require_index_capacity(file, chunks)
    for name, values in chunks.items():
        file.write_chunk(name, values)
    file.end_frame()
    file.flush()


def build_particle_chunks(
    file: GsdHandle, frame: Frame, metadata: TrajectoryMetadata, masses: Floats
) -> dict[str, AnyArray]:
    """Return HOOMD's chunks for the next frame of a fixed set of spheres with 3D velocities.

    Constants go only into the first frame, which is the default of the others.
    """
    chunks: dict[str, AnyArray] = {}
    is_first = file.nframes == 0
    if frame.velocities is not None:
        chunks["particles/velocity"] = frame.velocities.astype(np.float32)
    # A file that began without images gets none: they would not match its earlier frames.
    is_periodic = frame.box is not None and any(frame.box.periodic)
    stores_images = is_first or (is_periodic and file.chunk_exists(0, "particles/image"))
    if frame.images is not None and stores_images:
        chunks["particles/image"] = np.pad(frame.images, ((0, 0), (0, 1))).astype(np.int32)
    if is_first and frame.diameters is not None:
        chunks["particles/diameter"] = frame.diameters.astype(np.float32)
        chunks["particles/mass"] = masses.astype(np.float32)
    if is_first and frame.types is not None:
        names = np.array([name.encode() + b"\0" for name in metadata.type_names])
        chunks["particles/types"] = names.view(np.int8).reshape(len(names), -1)
        chunks["particles/typeid"] = frame.types.astype(np.uint32)
    return chunks


def _require_index_capacity(file: GsdHandle, chunks: Mapping[str, AnyArray]) -> None:
    """Raise `OSError` if the index is about to double and the disk has no space for it.

    gsd corrupts earlier frames if the disk fills while it doubles the index.
    """
    min_entries, max_entries = file.nframes * len(chunks), (file.nframes + 2) * len(chunks)
    if min_entries.bit_length() == max_entries.bit_length():
        return
    frame_bytes = sum(values.nbytes for values in chunks.values())
    required_bytes = 4 * max_entries * _INDEX_ENTRY_BYTES + 2 * frame_bytes
    file_size = Path(file.name).stat().st_size
    try:
        with Path(file.name).open("ab") as stream:
            stream.write(bytes(required_bytes))
    finally:
        os.truncate(file.name, file_size)
