"""The analysis of a run: `analyze`, the frame loop, the controls and the warnings."""
