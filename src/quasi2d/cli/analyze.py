"""`quasi2d analyze`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.cli.options import Flag, get_command_line
from quasi2d.core.errors import InputError
from quasi2d.formats.options import ReadOptions
from quasi2d.imaging.settings import LocateSettings
lazy from quasi2d.analysis.pipeline.analyze import analyze as analyze_run
lazy from quasi2d.analysis.results.directory import REPORT_FILE, RESULT_OUTPUT
lazy from quasi2d.cli.findings import print_findings, print_labeled_lines
lazy from quasi2d.cli.progress import show_progress
lazy from quasi2d.core.frames import Trajectory
lazy from quasi2d.figures import read_image
lazy from quasi2d.figures.frame.camera_image import CameraImage
lazy from quasi2d.formats.reading import read
lazy from quasi2d.imaging.files.detection import is_image_source
lazy from quasi2d.imaging.locate import write_positions
lazy from quasi2d.report import write_run_report
lazy from quasi2d.report.findings import (
    CLUSTER_FINDINGS_TITLE,
    format_cluster_findings,
    format_run_findings,
)
lazy from quasi2d.runtime.output import reserve_output

POSITIONS_FILE = "positions.parquet"


@dataclass(frozen=True, slots=True, kw_only=True)
class Outputs:
    """What to write besides the tables.

    Parameters
    ----------
    per_particle
        Write particles.parquet, which joins to the input row by row.
    annotated_gsd
        Write annotated.gsd, with each particle's crystallite, order and cluster, for OVITO.
    graphml
        Write the particle and cluster networks of the first frame as GraphML.
    report
        Write report.html and its figures.
    image
        The camera image of the first frame, to draw the clusters over.
    pixel_size
        The side of a pixel of the image, if the positions are not in pixels.
    overwrite
        Replace an existing result.
    """

    per_particle: Flag = False
    annotated_gsd: Flag = False
    graphml: Flag = False
    report: bool = True
    image: Path | None = None
    pixel_size: float = 1.0
    overwrite: Flag = False

    def __post_init__(self) -> None:
        if self.image is not None and not self.report:
            raise InputError(
                "image is drawn in the report, so it conflicts with `report=False`.", "image"
            )


DEFAULT_SETTINGS, DEFAULT_READING, DEFAULT_OUTPUTS = AnalysisSettings(), ReadOptions(), Outputs()


def analyze(
    source: Annotated[str, Parameter(name="INPUT")],
    /,
    *,
    out: Path,
    gamma: float | None = None,
    experiment: str | None = None,
    workers: int | None = None,
    diameter: Annotated[float | None, Parameter(group="Images")] = None,
    mask: Annotated[Path | None, Parameter(group="Images")] = None,
    reading: Annotated[ReadOptions, Parameter(name="*", group="Reading")] = DEFAULT_READING,
    settings: Annotated[AnalysisSettings, Parameter(name="*", group="Method")] = DEFAULT_SETTINGS,
    outputs: Annotated[Outputs, Parameter(name="*", group="Output")] = DEFAULT_OUTPUTS,
) -> None:
    """Find, track and measure the crystallites and ordered clusters of one run.

    Parameters
    ----------
    source
        A file of positions, a video or an image stack, or a directory or quoted glob with one file
        or image per frame.
    out
        The output directory.
    gamma
        The acceleration Γ, if the input does not record it. `quasi2d report` needs it.
    experiment
        A name for the series of runs. `quasi2d report` never pools runs with different names.
    workers
        The number of threads; by default one per core. The result does not depend on it.
    diameter
        The diameter of a sphere in the images, in pixels. By default it is measured.
    mask
        An image of the same size that is white where the particles are, and black elsewhere.
    """
    image = read_image(outputs.image, outputs.pixel_size) if outputs.image else None
    spec = replace(RESULT_OUTPUT, names=RESULT_OUTPUT.names + (REPORT_FILE,) * outputs.report)
    # A conflict is reported before a long read, and one lock covers the tables and the report.
    with reserve_output(out, spec, overwrite=outputs.overwrite):
        if is_image_source(source):
            locating = LocateSettings(
                diameter=diameter, mask=mask, region=reading.region, frames=reading.frames
            )
            trajectory, first_image = _locate_images(
                source, out, locating, reading, outputs, workers
            )
            image = image or first_image
        elif diameter is not None or mask is not None:
            raise InputError(f"`diameter` and `mask` apply only to images, which {source} is not.")
        else:
            with show_progress("Reading") as progress:
                trajectory = read(source, reading, progress)
        print_labeled_lines(f"Read {trajectory.source.name}", trajectory.source.understood)
        with show_progress("Analyzing") as progress:
            analysis = analyze_run(
                trajectory,
                settings,
                gamma=gamma,
                experiment=experiment,
                out=out,
                overwrite=outputs.overwrite,
                per_particle=outputs.per_particle,
                annotated_gsd=outputs.annotated_gsd,
                graphml=outputs.graphml,
                command=get_command_line(),
                workers=workers,
                progress=progress,
            )
        print_labeled_lines("Found", format_run_findings(analysis))
        print_labeled_lines(CLUSTER_FINDINGS_TITLE, format_cluster_findings(analysis))
        print_findings((), analysis.summary.notes)
        if outputs.report:
            # The tables are already stored, so interrupting the report does not lose them.
            write_run_report(analysis, out, image=image, overwrite=outputs.overwrite)
    print(f"Wrote {out}" + (f". Open {out / REPORT_FILE}" if outputs.report else ""))


def _locate_images(
    source: str,
    out: Path,
    locating: LocateSettings,
    reading: ReadOptions,
    outputs: Outputs,
    workers: int | None,
) -> tuple[Trajectory, CameraImage]:
    """Store the positions of the images in `out`. Return them, and the first frame's image."""
    with show_progress("Locating") as progress:
        located = write_positions(
            out / POSITIONS_FILE,
            source,
            locating,
            overwrite=outputs.overwrite,
            workers=workers,
            progress=progress,
        )
    print(f"Check the detections in {located.preview_path}")
    trajectory = located.read_trajectory(replace(reading, frames=None))
    name = trajectory.source.frame_names.get(trajectory[0].number, "")
    return trajectory, CameraImage(located.first_image.astype("float32"), name=Path(name).stem)
