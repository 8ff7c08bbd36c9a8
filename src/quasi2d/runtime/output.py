"""The one way to write files: locked, atomic, and replacing only what quasi2d wrote.

`open_output` writes a result directory, and `open_output_file` a file with its companions. Neither
replaces or removes an input, or a file that the earlier output does not own, even with `overwrite`.
"""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from quasi2d.core.errors import InputError
from quasi2d.runtime.atomic import make_temporary_path, remove_temporary_files
from quasi2d.runtime.inputs import FileIdentity
from quasi2d.runtime.locks import lock_output
from quasi2d.runtime.manifest import (
    MANIFEST_SUFFIX,
    find_listed_files,
    get_manifest_path,
    write_manifest,
)
from quasi2d.runtime.ownership import FileFinder, OutputSpec, find_no_files, validate_output
from quasi2d.runtime.paths import PathLike, as_path

DIRECTORY_LOCK_NAME = "result"


@contextmanager
def reserve_output(
    directory: PathLike,
    spec: OutputSpec,
    *,
    overwrite: bool = False,
    inputs: Collection[FileIdentity] = (),
    lock_name: str = DIRECTORY_LOCK_NAME,
) -> Iterator[dict[Path, list[Path]]]:
    """Lock `directory`, and raise `InputError` unless `spec` can be written there.

    Enclose several `open_output` calls in this to keep the lock between them. It yields the files
    that the output would replace, by marker path. The parameters are those of `open_output`.
    """
    directory = as_path(directory)
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file. Give the name of a directory.")
    is_directory_lock = lock_name == DIRECTORY_LOCK_NAME
    label = directory if is_directory_lock else directory / spec.marker
    with lock_output(directory / lock_name, label=label):
        if is_directory_lock:  # the first release staged a new directory beside its final path
            remove_temporary_files(directory.resolve())
        names = (spec.marker, *spec.names)
        yield validate_output(directory, spec, names, overwrite=overwrite, inputs=inputs)


@contextmanager
def open_output(
    directory: PathLike,
    spec: OutputSpec,
    *,
    overwrite: bool = False,
    inputs: Collection[FileIdentity] = (),
    lock_name: str = DIRECTORY_LOCK_NAME,
) -> Iterator[Path]:
    """Yield a staging directory whose files are moved to `directory` if the block succeeds.

    Parameters
    ----------
    directory
        The output directory. It is created if necessary.
    spec
        The output. Every file in the staging directory becomes part of it, unless a nested call
        wrote the file as one of `spec.dependents`.
    overwrite
        Remove all files of the earlier output with this marker, and of its dependents.
    inputs
        Files that were read, in addition to those registered with `register_inputs`.
    lock_name
        Outputs with different lock names can be written to one directory concurrently.

    Raises
    ------
    InputError
        If another process holds the lock; if an input or a foreign file would be replaced; or if
        an earlier output exists and `overwrite` is false. No file has then been changed.
    """
    directory = as_path(directory)
    with reserve_output(directory, spec, overwrite=overwrite, inputs=inputs, lock_name=lock_name):
        staging = make_temporary_path(directory / lock_name)
        staging.mkdir()
        try:
            yield staging
            manifest_names, names = _write_manifests(staging, spec)
            replaced = validate_output(directory, spec, names, overwrite=overwrite, inputs=inputs)
            remove_outputs(replaced)
            # In this order, every file that a killed process leaves is in a manifest.
            for name in (*manifest_names, *names):
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(directory / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def open_output_file(
    path: PathLike,
    *,
    overwrite: bool = False,
    inputs: Collection[FileIdentity] = (),
    companions: Sequence[str] = (),
    find_unlisted: FileFinder = find_no_files,
) -> Iterator[Path]:
    """Yield a staging path that becomes `path` if the block succeeds, as in `open_output`.

    Files and directories written beside the staging path are part of the same output.
    `companions` and `find_unlisted` are the `names` and `find_unlisted` of its `OutputSpec`.
    """
    path = as_path(path)
    if path.is_dir():
        raise InputError(f"{path} is a directory. Give the name of a file.")
    spec = OutputSpec(path.name, tuple(companions), find_unlisted)
    with open_output(
        path.parent, spec, overwrite=overwrite, inputs=inputs, lock_name=get_lock_name(path)
    ) as staging:
        yield staging / path.name


def get_lock_name(path: Path) -> str:
    """Return the lock name of a file. It has no suffix, since companions share the stem."""
    return f"{path.stem}.files"


def remove_outputs(files_by_marker: Mapping[Path, Sequence[Path]]) -> None:
    """Remove the files that `reserve_output` yielded, and their manifests."""
    for marker_path, files in files_by_marker.items():
        manifest_path = get_manifest_path(marker_path)
        if len(files) > 1 and not manifest_path.exists():
            write_manifest(marker_path, files)  # they are unrecognizable without their marker
        for file in (*files, manifest_path):
            file.unlink(missing_ok=True)


def _write_manifests(staging: Path, spec: OutputSpec) -> tuple[list[str], list[str]]:
    """Write the manifest of `spec`. Return the names of all manifests and of all other files."""
    marker_path, *dependent_paths = (staging / part.marker for part in spec.iter_specs())
    dependent_manifests = set(map(get_manifest_path, dependent_paths))
    for path in set(staging.rglob(f"*{MANIFEST_SUFFIX}")) - dependent_manifests:
        path.unlink()
    files = {path for path in staging.rglob("*") if path.is_file()} - dependent_manifests
    own_files = files.difference(*(find_listed_files(path) or () for path in dependent_paths))
    is_self_identifying = files == {marker_path} and marker_path in spec.find_unlisted(marker_path)
    if not is_self_identifying:
        write_manifest(marker_path, own_files)
    manifests = staging.rglob(f"*{MANIFEST_SUFFIX}")
    marker_last = sorted(files, key=lambda path: (path == marker_path, path in dependent_paths))
    return (
        [path.relative_to(staging).as_posix() for path in manifests],
        [path.relative_to(staging).as_posix() for path in marker_last],
    )
