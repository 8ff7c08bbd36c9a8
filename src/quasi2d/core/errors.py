"""Exceptions whose messages are written for the user: the cause, then the remedy.

A message names Python parameters. Those after its first word are in backticks, as in
"Pass `overwrite=True`", so that the command line can print each as its flag.
"""


class Quasi2DError(Exception):
    """A job could not be completed. The command line prints the message without a traceback."""


class InputError(Quasi2DError, ValueError):
    """A file, an array or a parameter value is invalid.

    Parameters
    ----------
    message
        The cause, then the remedy.
    parameter
        The name of the invalid Python parameter, if there is one. `message` starts with it.
    """

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter
