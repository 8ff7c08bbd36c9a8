"""Recording of runs as GSD files, with checkpoints."""
