"""Located positions as a trajectory, with the metadata of their images."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from quasi2d.core.errors import InputError
from quasi2d.core.frames import Trajectory
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.reading import read
from quasi2d.imaging.location_run import LocationRun
from quasi2d.runtime.inputs import identify_files


def build_trajectory(
    run: LocationRun, table: Path | pd.DataFrame, options: ReadOptions | None, hint: str = ""
) -> Trajectory:
    """Read the `table` of `run`. If it is empty, raise `InputError`, with `hint` in its message."""
    stream, options = run.stream, options or ReadOptions()
    if not run.particle_count:
        raise InputError(
            f"No particles were located in {stream.name}{hint}. If it shows some, pass their "
            "`diameter`, or a `mask` that excludes the apparatus."
        )
    numbering = stream.numbering
    if options.snapshots is None and numbering is not None and numbering.are_snapshots:
        options = replace(options, snapshots=True)
    if options.length_unit is None and options.scale[0] == 1:
        options = replace(options, length_unit="px")
    trajectory = read(table, options)
    source = trajectory.source
    details = {
        key: text for key, text in source.understood.items() if key not in ("format", "columns")
    }
    trajectory.source = replace(
        source,
        name=stream.name,
        format=stream.format,
        understood=run.describe_run() | details,
        y_down=True,
        frame_names={} if numbering is None else numbering.names,
        input_files=source.input_files | identify_files(*stream.paths),
    )
    return trajectory
