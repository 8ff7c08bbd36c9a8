"""The directory of a stored result: its file names, and how it is created and replaced."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from quasi2d.analysis.results.unlisted_files import find_report_files, find_result_files
from quasi2d.runtime.inputs import FileIdentity
from quasi2d.runtime.output import open_output
from quasi2d.runtime.ownership import OutputSpec
from quasi2d.runtime.paths import PathLike

SUMMARY_FILE = "summary.json"
FRAMES_FILE = "frames.csv"
SAMPLES_FILE = "samples.parquet"
TABLE_FILES = frozendict(
    {
        name: f"{name}.parquet"
        for name in ("clusters", "tracks", "events", "crystallites", "crystallite_tracks")
    }
)
PARTICLES_FILE = "particles.parquet"
ANNOTATED_FILE = "annotated.gsd"
PARTICLE_GRAPH_FILE = "particles.graphml"
CLUSTER_GRAPH_FILE = "clusters.graphml"
REPORT_FILE = "report.html"

REPORT_OUTPUT = OutputSpec(REPORT_FILE, find_unlisted=find_report_files)
RESULT_OUTPUT = OutputSpec(
    SUMMARY_FILE,
    (FRAMES_FILE, SAMPLES_FILE, *TABLE_FILES.values()),
    find_result_files,
    dependents=(REPORT_OUTPUT,),
)


def open_result_directory(
    path: PathLike,
    inputs: Collection[FileIdentity],
    *,
    overwrite: bool,
    export_names: Iterable[str] = (),
) -> AbstractContextManager[Path]:
    """Return `open_output` for a result. Replacing one also removes its exports and its report."""
    spec = replace(RESULT_OUTPUT, names=(*RESULT_OUTPUT.names, *export_names))
    return open_output(path, spec, overwrite=overwrite, inputs=inputs)
