"""Reader for GSD files in HOOMD's schema, including the metadata that quasi2d stores."""

import json
import threading
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any

import gsd.fl
import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.core.box import Box
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, Origin, TrajectoryMetadata
from quasi2d.formats.attributes import encode_types, is_row_order_persistent
from quasi2d.formats.checks.boxes import is_plausible_box
from quasi2d.formats.clock import apply_clock
from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.gsd_schema import (
    GSD_METADATA_FORMAT,
    LABEL_PREFIX,
    LOG_PREFIX,
    METADATA_CHUNK,
    read_planned_frame_count,
)
from quasi2d.formats.indexed import (
    Cell,
    IndexedTrajectory,
    add_read_warning,
    assign_boxes,
    project_cell,
)
from quasi2d.formats.limits import require_particle_count
from quasi2d.formats.options import ReadOptions, reject_column_names
from quasi2d.runtime.progress import ProgressCallback

_DEFAULT_BOX = [1.0, 1.0, 1.0, 0.0, 0.0, 0.0]


def read_gsd(path: Path, options: ReadOptions, progress: ProgressCallback) -> IndexedTrajectory:
    """Open a GSD file. Frames are read from disk on demand."""
    reject_column_names(options, str(path))
    with translate_read_errors(str(path), "GSD"):
        reader = _GsdReader(path)
        counts = reader.particle_counts
        trajectory = IndexedTrajectory(
            reader.metadata,
            np.arange(len(counts)),
            counts,
            reader.load_frame,
            load_cell=reader.load_cell,
        )
        if len(counts) and not reader.file.chunk_exists(0, "configuration/box"):
            first = reader.load_frame(0)
            if first.box is not None and not is_plausible_box(first, first.box):
                note = "the schema's default of 1 × 1 does not fit the particles and is not used"
                trajectory = replace(
                    assign_boxes(trajectory, lambda _: None), load_cell=lambda _: None
                )
                trajectory = add_read_warning(trajectory, "box", note)
    return apply_clock(trajectory, reader.steps, options)


class _GsdReader:
    """Reads only the chunks that are needed; `gsd.hoomd` reads every chunk of a frame."""

    def __init__(self, path: Path) -> None:
        self.source_name = str(path)
        self.file = gsd.fl.open(str(path), "r")
        # A file that is still open at interpreter exit prints an error.
        weakref.finalize(self, self.file.close)
        self.lock = threading.Lock()
        if self.file.schema != "hoomd":
            raise InputError(f"{path} has GSD schema {self.file.schema!r}; expected 'hoomd'.")
        indices = range(self.file.nframes)
        self.particle_counts = np.fromiter(
            (self._read_integer(index, "particles/N") for index in indices), np.int64
        )
        require_particle_count(int(self.particle_counts.max(initial=0)), self.source_name)
        self.steps = [self._read_integer(index, "configuration/step") for index in indices]
        self.stored_metadata = self._read_stored_metadata()
        log_chunks = self.file.find_matching_chunk_names(LOG_PREFIX)
        self.log_chunks = [name for name in log_chunks if name != METADATA_CHUNK]
        self.label_chunks = list(self.file.find_matching_chunk_names(LABEL_PREFIX))
        self.last_box: tuple[list[float], Box] | None = None
        self.particle_chunks = set(self.file.find_matching_chunk_names("particles/"))
        self.metadata = metadata = self._build_metadata()
        is_simulated = metadata.origin is Origin.SIMULATED and not metadata.has_camera_model
        # quasi2d's other output has no identities.
        self.has_row_ids = (is_simulated or not self.stored_metadata) and (
            len(np.unique(self.particle_counts)) == 1
        )
        # HOOMD and the simulator keep the row order; a converter may not.
        if self.has_row_ids and not (is_simulated or self.file.application.startswith("HOOMD")):
            self.has_row_ids = is_row_order_persistent(self.load_frame, self.file.nframes)
        if LABEL_PREFIX + "order" in self.label_chunks:  # annotated: diameters are for display
            self.particle_chunks.discard("particles/diameter")

    def _build_metadata(self) -> TrajectoryMetadata:
        stored, frame_count = self.stored_metadata, len(self.particle_counts)
        understood = {"format": "GSD"}
        if version := stored.get("version"):
            understood["format"] = f"GSD, written by quasi2d {version}"
        end_frames = (0, frame_count - 1) if frame_count else ()
        type_names = [name for index in end_frames for name in self._read_type_names(index)]
        parameters = dict(stored.get("parameters", {}))
        if expected_count := read_planned_frame_count(self.file):
            parameters["frames"] = expected_count
        if expected_count and frame_count < expected_count:
            understood["unfinished"] = f"{frame_count:,} of {expected_count:,} frames were written"
        return TrajectoryMetadata(
            self.source_name,
            "GSD",
            understood,
            gamma=stored.get("gamma"),
            ticks_per_second=stored.get("ticks_per_second"),
            symmetry=stored.get("symmetry"),
            snapshots=stored.get("snapshots", False),
            y_down=stored.get("y_down", False),
            parameters=parameters,
            type_names=tuple(dict.fromkeys(type_names)),
            length_unit=stored.get("length_unit"),
        )

    def load_frame(self, index: int) -> Frame:
        particle_count = int(self.particle_counts[index])
        location = f"Frame {index} of {self.source_name}"
        with self.lock, translate_read_errors(location, "GSD"):
            xyz = (
                self._read_chunk(index, "particles/position")
                if particle_count
                else np.empty((0, 3))
            )
            if xyz is None or xyz.shape != (particle_count, 3):
                raise InputError(
                    f"{location}: expected {particle_count:,} positions in particles/position, "
                    f"got {'no such chunk' if xyz is None else f'shape {xyz.shape}'}."
                )
            positions = np.empty((particle_count, 2))
            # Copying by column is several times faster than one strided copy.
            positions[:, 0], positions[:, 1] = xyz[:, 0], xyz[:, 1]
            is_2d = self._read_integer(index, "configuration/dimensions") == 2
            return Frame(
                positions,
                index,
                self.steps[index],
                self._read_box(index),
                None if is_2d else xyz[:, 2].astype(np.float64),
                log=self._read_log(index),
                labels=self._read_labels(index, particle_count),
                ids=np.arange(particle_count) if self.has_row_ids else None,
                **self._read_attributes(index, particle_count, 2 if is_2d else 3),
            )

    def load_cell(self, index: int) -> Cell | None:
        if self.stored_metadata:  # quasi2d's layers are in the x–y plane
            return None
        with self.lock, translate_read_errors(self.source_name, "GSD"):
            chunk = self._read_chunk(index, "configuration/box")
            lx, ly, lz, xy, xz, yz = _DEFAULT_BOX if chunk is None else chunk.tolist()
            edges = np.array([(lx, 0, 0), (xy * ly, ly, 0), (xz * lz, yz * lz, lz)])
            return Cell(np.vstack([edges, -edges.sum(axis=0) / 2]), (True, True, True))

    def _read_stored_chunk(self, index: int, name: str) -> AnyArray | None:
        return self.file.read_chunk(index, name) if self.file.chunk_exists(index, name) else None

    def _read_chunk(self, index: int, name: str) -> AnyArray | None:
        """Return a chunk of frame `index`, defaulting to frame 0 as HOOMD's schema specifies."""
        values = self._read_stored_chunk(index, name)
        return self._read_stored_chunk(0, name) if values is None else values

    def _read_integer(self, index: int, name: str) -> int:
        values = self._read_chunk(index, name)
        return 0 if values is None else int(values.item())

    def _read_stored_metadata(self) -> dict[str, Any]:
        chunk = self._read_stored_chunk(0, METADATA_CHUNK)
        if chunk is None:
            return {}
        return GSD_METADATA_FORMAT.migrate(json.loads(chunk.tobytes()), self.source_name)

    def _read_box(self, index: int) -> Box | None:
        chunk = self._read_chunk(index, "configuration/box")
        if self.stored_metadata.get("open"):
            return None
        lx, ly, _, shear = values = _DEFAULT_BOX[:4] if chunk is None else chunk[:4].tolist()
        # Most files have a constant box, and validating a new one is slow.
        if self.last_box is not None and self.last_box[0] == values:
            return self.last_box[1]
        periodic_x, periodic_y = self.stored_metadata.get("periodic", (True, True))
        origin = (-(lx + shear * ly) / 2, -ly / 2, 0)
        cell = np.array([(lx, 0, 0), (shear * ly, ly, 0), (0, 0, 0), origin])
        location = f"{self.source_name}, frame {index}"
        box = project_cell(cell, (bool(periodic_x), bool(periodic_y)), location)
        self.last_box = values, box
        return box

    def _read_log(self, index: int) -> dict[str, float]:
        return {
            name.removeprefix(LOG_PREFIX): values.item()
            for name in self.log_chunks
            if (values := self._read_chunk(index, name)) is not None and values.size == 1
        }

    def _read_labels(self, index: int, particle_count: int) -> dict[str, AnyArray]:
        return {
            name.removeprefix(LABEL_PREFIX): values
            for name in self.label_chunks
            if (values := self._read_chunk(index, name)) is not None
            and len(values) == particle_count
        }

    def _read_attributes(self, index: int, particle_count: int, dimension: int) -> dict[str, Any]:
        """Return the images, velocities, diameters and types that the file has."""
        attributes = {}
        for name, field_name, dtype, column_count in (
            ("particles/image", "images", np.int64, 2),
            ("particles/velocity", "velocities", np.float64, dimension),
            ("particles/diameter", "diameters", np.float64, None),
        ):
            if name not in self.particle_chunks:
                continue
            values = self._read_chunk(index, name)
            if values is not None and len(values) == particle_count:
                values = (
                    values.reshape(particle_count)
                    if column_count is None
                    else values[:, :column_count]
                )
                attributes[field_name] = values.astype(dtype)
            elif field_name == "images":  # gsd.hoomd omits a chunk that has its default value
                attributes[field_name] = np.zeros((particle_count, 2), np.int64)
        if len(type_names := self.metadata.type_names) > 1:
            codes = self._read_chunk(index, "particles/typeid")
            if codes is None or codes.shape != (particle_count,):
                codes = np.zeros(particle_count, np.int64)
            attributes["types"] = encode_types(codes, self._read_type_names(index), type_names)
        return attributes

    def _read_type_names(self, index: int) -> list[str]:
        chunk = self._read_chunk(index, "particles/types")
        return ["A"] if chunk is None else [row.tobytes().rstrip(b"\0").decode() for row in chunk]
