"""Option types and helpers that the commands share."""

import shlex
import sys
from typing import Annotated

from cyclopts import Parameter

Flag = Annotated[bool, Parameter(negative=())]
"""An option that is off by default, and so needs no `--no-` form."""


def get_command_line() -> str:
    """Return the command that started this process, for the provenance of its results."""
    return shlex.join(["quasi2d", *sys.argv[1:]])
