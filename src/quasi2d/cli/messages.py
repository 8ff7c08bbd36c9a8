"""Library messages as the command line prints them: with flags for Python parameters."""

import re

from cyclopts import App

_QUOTED_PARAMETER = re.compile(r"`(\w+)(?:=([^`]+))?`")


def format_with_flags(message: str, command: App, parameter: str | None = None) -> str:
    """Return `message` with `command`'s flags for a leading `parameter` and those in backticks."""
    if command.default_command is None or not (parameter or "`" in message):
        return message
    arguments = {
        argument.field_info.name: argument
        for argument in command.assemble_argument_collection()
        if argument.name.startswith("--")
    }

    def format_flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if (argument := arguments.get(name)) is None:
            return match[0]
        if value in (None, "True"):
            return argument.name
        if value == "False":
            return next(iter(argument.negatives), match[0])
        return f"{argument.name} {value.strip('\'"')}"

    if parameter and parameter in arguments and message.startswith(parameter):
        message = arguments[parameter].name + message.removeprefix(parameter)
    return _QUOTED_PARAMETER.sub(format_flag, message)
