"""Options from a TOML file."""

import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path

from cyclopts import config

from quasi2d.core.errors import InputError
from quasi2d.runtime.inputs import register_inputs
from quasi2d.runtime.paths import as_path


def read_config(path: Path, tokens: Sequence[str], commands: Collection[str]) -> config.Dict:
    """Return the options in the TOML file `path`. Raise `InputError` if any would be ignored."""
    register_inputs(path)
    try:
        tables = tomllib.loads(as_path(path).read_text("utf-8-sig", errors="replace"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    command = next((token for token in tokens if token in commands), None)
    remedy = f"Put the options under a line [{command or 'COMMAND'}]."
    if unknown_names := [name for name in tables if name not in commands]:
        raise InputError(
            f"{path} has {unknown_names[0]!r} where a command's name should be. {remedy}"
        )
    if command is not None and command not in tables:
        raise InputError(f"{path} has no options for {command}. {remedy}")
    return config.Dict(tables, source=str(path))
