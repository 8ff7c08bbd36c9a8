"""Timings of quasi2d beside its peers. Run them with `python -m benchmarks`."""
