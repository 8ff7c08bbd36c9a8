"""The `quasi2d` command: options from a TOML file, and errors as one line."""

import atexit
import gc
import io
import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from quasi2d.cli.findings import escape_control_characters
from quasi2d.cli.integers import reject_fractional_integers
from quasi2d.cli.messages import format_with_flags
from quasi2d.core.errors import InputError, Quasi2DError
from quasi2d.runtime.inputs import track_inputs
lazy from quasi2d.cli.config_file import read_config
lazy from quasi2d.runtime.version import __version__

COMMANDS = {
    "demo": "Simulate and analyse a small box below and above the transition.",
    "simulate": "Simulate the vibrated box.",
    "synthesize": "Plant crystallites in a liquid, and write the ground truth.",
    "render": "Render a trajectory as camera images, and write the ground truth.",
    "locate": "Find the particles' centres in images or a video.",
    "analyze": "Find, track and measure ordered clusters in one run.",
    "report": "Draw the figures across several analysed runs.",
    "sweep": "Simulate, analyse and report across Γ.",
    "score": "Score positions, cluster labels or tracks against a ground truth.",
    "validate": "Check quasi2d against ground truth, and judge the paper's claims.",
}

app = App(
    name="quasi2d",
    help="Simulate vibrated granular layers; find, track and measure their ordered clusters.",
    version=lambda: __version__,
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    result_action="return_value",
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
)
for index, (name, summary) in enumerate(COMMANDS.items()):
    app.command(f"quasi2d.cli.{name}:{name}", name=name, help=summary, sort_key=index)
app.meta.suppress_keyboard_interrupt = False


@app.meta.default
def _dispatch_command(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    config_file: Annotated[Path | None, Parameter(name="--config")] = None,
) -> None:
    """Run a command.

    Parameters
    ----------
    config_file
        A TOML file of options, in a table named after the command. Flags take precedence.
    """
    config = read_config(config_file, tokens, COMMANDS) if config_file else None
    name = next((token for token in tokens if token in COMMANDS), None)
    command = app if name is None else app[name]
    if name is not None:
        settings = config.data[name] if config else {}
        reject_fractional_integers(command, tokens, settings if isinstance(settings, dict) else {})
    app.config = [config] if config else []
    try:
        with _log_to_stderr(command):
            app(tokens)
    except (Quasi2DError, CycloptsError) as error:
        # cyclopts wraps the errors that the option dataclasses raise.
        cause = error.__cause__ if isinstance(error, CycloptsError) else error
        if not isinstance(cause, Quasi2DError):
            raise
        parameter = cause.parameter if isinstance(cause, InputError) else None
        raise Quasi2DError(format_with_flags(str(cause), command, parameter)) from error
    finally:
        app.config = []


@contextmanager
def _log_to_stderr(command: App) -> Iterator[None]:
    """Print the library's log messages, with the flags of `command` for Python parameters."""

    class StderrHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            # A progress bar replaces sys.stderr, to print above itself.
            message = format_with_flags(self.format(record), command)
            print(escape_control_characters(message), file=sys.stderr)

    logger, handler = logging.getLogger("quasi2d"), StderrHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    # tifffile logs a truncation that the reader then reports in its own error.
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit with a message instead of a traceback on bad input."""
    if arguments is None:  # not embedded in another program
        # Garbage collection of numba's and pandas' objects takes a third of a short command.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # Unwinding the stack removes temporary files and locks.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack symbols such as Γ
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with track_inputs():
            app.meta(arguments)
    except (Quasi2DError, CycloptsError, OSError) as error:
        print(escape_control_characters(f"quasi2d: {error}"), file=sys.stderr)
        sys.exit(1)
    except MemoryError:
        print("quasi2d: out of memory. Use fewer particles, frames or workers.", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        print("quasi2d: interrupted.", file=sys.stderr)
        sys.exit(130)
