"""The files of a recorded run: their ownership, and the disk space that they need."""

import shutil
from pathlib import Path

lazy from rich import filesize

from quasi2d.core.errors import InputError
from quasi2d.formats.gsd_schema import is_quasi2d_gsd
from quasi2d.runtime.ownership import read_signature
from quasi2d.simulate.model.parameters import ReducedParameters
from quasi2d.simulate.model.settings import Schedule
from quasi2d.simulate.recording.checkpoint import get_checkpoint_path


def find_run_files(path: Path) -> list[Path]:
    """Return those of the GSD file `path` and its checkpoint that quasi2d wrote."""
    checkpoint_path = get_checkpoint_path(path)
    signature = read_signature(checkpoint_path)
    is_checkpoint = signature.startswith(b"PK") and b"header.npy" in signature
    return [path] * is_quasi2d_gsd(path) + [checkpoint_path] * is_checkpoint


def estimate_trajectory_bytes(parameters: ReducedParameters, schedule: Schedule) -> int:
    """Return the approximate size of a GSD file and its checkpoint."""
    vector_count = 1 + (parameters.boundary == "periodic") + schedule.velocities
    frame_bytes = 12 * vector_count * parameters.particles + 2000
    return schedule.frames * frame_bytes + 120 * parameters.particles


def require_disk_space(path: Path, frame_count: int, required_bytes: int) -> None:
    """Raise `InputError` if the file `path` cannot grow to `required_bytes`."""
    directory = next(parent for parent in path.resolve().parents if parent.exists())
    free_bytes = shutil.disk_usage(directory).free + (path.stat().st_size if path.exists() else 0)
    if required_bytes > free_bytes:
        raise InputError(
            f"frames of {frame_count:,} need about {filesize.decimal(required_bytes)} for {path}, "
            f"but {filesize.decimal(free_bytes)} is free. Record fewer frames, or free some space.",
            "frames",
        )
