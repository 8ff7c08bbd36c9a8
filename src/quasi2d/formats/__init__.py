"""Input and output of particle positions.

`read` passes a file to `dispatch`, whose table of signatures selects a module of `readers`. The
reader returns an `IndexedTrajectory`, to which `selection` applies the `ReadOptions`. Readers of
tabular formats share `tables`. Output formats are in `writers`.
"""

lazy from quasi2d.formats.options import ReadOptions
lazy from quasi2d.formats.reading import TrajectoryLike, read

__all__ = ["ReadOptions", "TrajectoryLike", "read"]
