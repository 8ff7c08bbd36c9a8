"""The installed release, as recorded in every file that quasi2d writes."""

from importlib.metadata import version

__version__ = version("quasi2d")
