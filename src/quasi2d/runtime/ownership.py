"""Which files an output owns, and so may replace."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from quasi2d.core.errors import InputError
from quasi2d.runtime.inputs import FileIdentity, get_tracked_inputs, identify_files
from quasi2d.runtime.manifest import find_listed_files

OVERWRITE_REMEDY = "Choose another path, or pass `overwrite=True`."
SIGNATURE_BYTES = 8192

type FileFinder = Callable[[Path], Iterable[Path]]
"""Given the path of a marker, returns the files that their content shows to be of its output."""


def find_no_files(marker_path: Path) -> Iterable[Path]:
    """Return nothing. This is the `FileFinder` of outputs that always have a manifest."""
    return ()


def read_signature(path: Path) -> bytes:
    """Return the leading bytes of `path`, or no bytes if it is not a regular file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(SIGNATURE_BYTES)


@dataclass(frozen=True, slots=True)
class OutputSpec:
    """A set of files that are written and replaced together. Names are relative to a directory.

    Attributes
    ----------
    marker
        The file whose presence shows that the output is complete.
    names
        Other files that will be written, so that a collision is reported before the work starts.
    find_unlisted
        Recognizes the files of an output that has no manifest, as in the first release.
    dependents
        Outputs with their own manifests that are stale once this one is replaced.
    """

    marker: str
    names: tuple[str, ...] = ()
    find_unlisted: FileFinder = find_no_files
    dependents: tuple[OutputSpec, ...] = ()

    def prefix_names(self, subdirectory: str) -> OutputSpec:
        """Return this output as seen from the parent of `subdirectory`."""
        return replace(
            self,
            marker=f"{subdirectory}/{self.marker}",
            names=tuple(f"{subdirectory}/{name}" for name in self.names),
            dependents=tuple(spec.prefix_names(subdirectory) for spec in self.dependents),
        )

    def iter_specs(self) -> Iterator[OutputSpec]:
        """Yield this output and its dependents, recursively."""
        yield self
        for dependent in self.dependents:
            yield from dependent.iter_specs()


def find_owned_files(directory: Path, spec: OutputSpec) -> list[Path]:
    """Return the files of `spec` in `directory` that quasi2d wrote, with the marker first."""
    marker_path = directory / spec.marker
    files = find_listed_files(marker_path)
    if files is None:
        files = list(spec.find_unlisted(marker_path))
    return sorted(
        (file for file in files if file.is_file(follow_symlinks=False)),
        key=lambda file: file != marker_path,
    )


def find_replaced_files(
    directory: Path, spec: OutputSpec, names: Collection[str]
) -> dict[Path, list[Path]]:
    """Return, by marker path, the owned files that writing `names` as `spec` makes obsolete."""
    files = {directory / spec.marker: find_owned_files(directory, spec)}
    for dependent in spec.dependents:
        if files[directory / spec.marker] or dependent.marker in names:
            files |= find_replaced_files(directory, dependent, names)
    return files


def validate_output(
    directory: Path,
    spec: OutputSpec,
    names: Collection[str],
    *,
    overwrite: bool,
    inputs: Collection[FileIdentity],
) -> dict[Path, list[Path]]:
    """Return `find_replaced_files`, or raise `InputError` if `names` cannot be written safely."""
    replaced = find_replaced_files(directory, spec, names)
    owned_files = [file for files in replaced.values() for file in files]
    targets = [directory / name for name in names]
    protected = get_tracked_inputs().union(inputs)
    for path in (*targets, *owned_files):
        if identify_files(path) & protected:
            raise InputError(f"The output would replace its input, {path}. Choose another path.")
    owned_identities = identify_files(*owned_files)
    for path in targets:
        if path.is_dir():
            raise InputError(f"{path} is a directory; expected a file. Choose another path.")
        if path.exists(follow_symlinks=False) and not (
            # The identity covers a name in another case, on a case-insensitive file system.
            path.is_file(follow_symlinks=False) and identify_files(path) <= owned_identities
        ):
            raise InputError(
                f"{path} exists, and is not part of an earlier quasi2d output at this path or has "
                "been changed since. It is never replaced: move it, or choose another path."
            )
        if blocker := next((p for p in path.parents if p.exists() and not p.is_dir()), None):
            raise InputError(f"{blocker} is a file; expected a directory. Choose another path.")
    if owned_files and not overwrite:
        raise InputError(
            f"{owned_files[0]} exists: the directory already holds a result. {OVERWRITE_REMEDY}"
        )
    return replaced
