"""One module per kind of report, each of which lists its sections."""
