"""Checkpoints: the state between two cycles, from which a run continues bit-identically."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.formats.gsd_schema import METADATA_CHUNK
from quasi2d.formats.parameter_migrations import upgrade_simulation_parameters
from quasi2d.formats.writers.gsd import GsdHandle, open_gsd
from quasi2d.runtime.atomic import replace_file_atomically
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.stored_formats import JsonObject, StoredFormat
from quasi2d.simulate.model.parameters import ReducedParameters
from quasi2d.simulate.model.state import State


def _migrate_version_1(header: JsonObject) -> JsonObject:
    """Add the parameters of side walls, mixtures, e(v), and the content of frames."""
    keys = ("parameters", "protocol")
    return {**header, **{key: upgrade_simulation_parameters(header[key]) for key in keys}}


CHECKPOINT_FORMAT = StoredFormat("checkpoint", (_migrate_version_1,))
CHECKPOINT_SUFFIX = ".checkpoint.npz"


@dataclass(frozen=True, slots=True, eq=False)
class Checkpoint:
    """A run between two cycles.

    Attributes
    ----------
    anchors
        Each sphere's position at its latest neighbor list rebuild, shape (n, 2).
    protocol
        The schedule, ramp and start of the recording, which a resumed run must match.
    frame_checksums
        The index and checksum of the latest recorded frame, if any. They identify the GSD file.
    """

    parameters: ReducedParameters
    cycle: int
    state: State
    anchors: AnyArray
    totals: Mapping[str, float]
    protocol: Mapping[str, Any]
    frame_checksums: Sequence[tuple[int, str]] = ()


def get_checkpoint_path(run_path: PathLike) -> Path:
    """Return the checkpoint path of a GSD file. A checkpoint path is returned unchanged."""
    path = as_path(run_path)
    if path.name.endswith(CHECKPOINT_SUFFIX):
        return path
    return path.with_name(path.name + CHECKPOINT_SUFFIX)


def save_checkpoint(run_path: PathLike, checkpoint: Checkpoint) -> None:
    """Atomically replace the checkpoint of the run at `run_path`."""
    images = checkpoint.state.images
    header = {
        "format_version": CHECKPOINT_FORMAT.version,
        "parameters": asdict(checkpoint.parameters),
        "cycle": checkpoint.cycle,
        "totals": dict(checkpoint.totals),
        "protocol": dict(checkpoint.protocol),
        "frame_checksums": list(checkpoint.frame_checksums),
    }
    with (
        replace_file_atomically(get_checkpoint_path(run_path)) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        np.savez(
            file,
            header=json.dumps(header),
            positions=checkpoint.state.positions,
            velocities=checkpoint.state.velocities,
            spins=checkpoint.state.spins,
            anchors=checkpoint.anchors,
            images=np.zeros(checkpoint.anchors.shape, np.int64) if images is None else images,
        )
        file.flush()
        os.fsync(file.fileno())


def load_checkpoint(run_path: PathLike) -> Checkpoint:
    """Read the checkpoint of the run at `run_path`, or raise `InputError`."""
    path = get_checkpoint_path(run_path)
    if not path.is_file():
        raise InputError(
            f"{path} is missing. It holds the velocities and spins that a run continues from, "
            "so keep it beside its GSD file."
        )
    with _translate_checkpoint_errors(path), np.load(path) as archive:
        arrays = dict(archive)
        stored_header = json.loads(arrays["header"].item())
    header = CHECKPOINT_FORMAT.migrate(stored_header, path)
    with _translate_checkpoint_errors(path):
        checkpoint = Checkpoint(
            ReducedParameters(**header["parameters"]),
            header["cycle"],
            State(arrays["positions"], arrays["velocities"], arrays["spins"], arrays.get("images")),
            arrays["anchors"],
            header["totals"],
            header["protocol"],
            header.get("frame_checksums", ()),
        )
    trajectory_path = as_path(run_path)
    if trajectory_path != path and trajectory_path.is_file():
        _require_same_run(trajectory_path, checkpoint, stored_header["parameters"])
    return checkpoint


def compute_frame_checksum(file: GsdHandle, index: int) -> str:
    """Return the SHA-256 of the positions in frame `index`."""
    return hashlib.sha256(file.read_chunk(index, "particles/position")).hexdigest()


def _require_same_run(path: Path, checkpoint: Checkpoint, parameters: Mapping[str, Any]) -> None:
    """Raise `InputError` unless the GSD file `path` has the settings and frames of `checkpoint`."""
    try:
        with open_gsd(path, "r") as file:
            if not file.nframes:
                return
            stored = json.loads(file.read_chunk(0, METADATA_CHUNK).tobytes())["parameters"]
            expected = {**parameters, **checkpoint.protocol}
            # An extension changes `frames`, and a later release can add parameters.
            names = (expected.keys() & stored.keys() | {"seed", "warmup"}) - {"frames"}
            is_same_run = all(stored[name] == expected[name] for name in names) and all(
                compute_frame_checksum(file, index) == checksum
                for index, checksum in checkpoint.frame_checksums
                if index < file.nframes
            )
    except KeyError:
        is_same_run = False
    except RuntimeError, ValueError:
        raise InputError(f"{path} is damaged. Restore it, or restart the run.") from None
    if not is_same_run:
        raise InputError(
            f"{get_checkpoint_path(path)} belongs to another run than {path}. "
            "Move or copy a GSD file and its checkpoint together."
        )


@contextmanager
def _translate_checkpoint_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError:
        raise InputError(f"{path} is damaged. Restore it, or restart the run.") from None


def require_same_settings(
    stored: Mapping[str, object], requested: Mapping[str, object], path: Path
) -> None:
    """Raise `InputError` if a `requested` value differs from the one `stored` at `path`."""
    differences = [
        f"`{name}` {stored.get(name)}, not {value}"
        for name, value in requested.items()
        if stored.get(name) != value
    ]
    if differences:
        raise InputError(
            f"{path} was written with other settings ({'; '.join(differences)}). "
            "Repeat its settings, or choose another output path."
        )
