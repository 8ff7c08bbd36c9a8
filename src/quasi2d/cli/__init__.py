"""The command line: one module per command, each loaded only when it is run."""

from quasi2d.cli.app import main

__all__ = ["main"]
