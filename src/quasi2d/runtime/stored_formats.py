"""The version check and the migrations of every format that quasi2d stores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from quasi2d.core.errors import InputError
from quasi2d.runtime.paths import PathLike

type JsonObject = dict[str, Any]
type Migration = Callable[[JsonObject], JsonObject]


@dataclass(frozen=True, slots=True)
class StoredFormat:
    """A JSON document format with a `format_version` key.

    To change a format, append a migration. That increments `version`.

    Attributes
    ----------
    name
        What error messages call a file of this format.
    migrations
        `migrations[i]` converts a document of version i + 1 to version i + 2.
    """

    name: str
    migrations: tuple[Migration, ...] = ()

    @property
    def version(self) -> int:
        """The version that this release writes."""
        return 1 + len(self.migrations)

    def migrate(self, document: object, path: PathLike) -> JsonObject:
        """Return `document`, which was read from `path`, converted to the current version.

        Raises
        ------
        InputError
            If `document` has no valid `format_version`, or a newer release wrote it.
        """
        damaged = InputError(f"{path} is damaged, or is not a quasi2d {self.name}.")
        if not isinstance(document, dict):
            raise damaged
        stored_version = document.get("format_version")
        if type(stored_version) is not int or stored_version < 1:
            raise damaged
        if stored_version > self.version:
            raise InputError(
                f"{path} was written by a newer quasi2d: it has format version {stored_version}, "
                f"and this release reads versions up to {self.version}. Upgrade quasi2d."
            )
        try:
            for migration in self.migrations[stored_version - 1 :]:
                document = migration(document)
        except (LookupError, TypeError, AttributeError) as error:
            raise damaged from error
        return {**document, "format_version": self.version}
