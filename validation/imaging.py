"""The closed loop: simulate, render, locate and analyze, against the analysis of the truth.

The true positions are analyzed in the same pixels and with the same open boundaries as the located
ones, so every difference is due to the camera and the locator.
"""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from quasi2d.analysis import AnalysisSettings, Summary, analyze
from quasi2d.analysis.statistics import QUANTITIES
from quasi2d.core.arrays import AnyArray
from quasi2d.core.frames import FrameList
from quasi2d.imaging import RenderSettings, locate_particles, render_frames
from quasi2d.report.document import ReportTable
from quasi2d.scoring import score_positions
from quasi2d.simulate import Schedule, Simulation, VibratedBox
from quasi2d.validation.result import Check, ValidationResult

type Row = dict[str, float | str]

SPOT, RING = RenderSettings(), RenderSettings(lighting="ring")
BACKLIT = RenderSettings(lighting="backlit")
CAMERAS = (
    SPOT,
    RING,
    BACKLIT,
    RenderSettings(pixels=8),
    RenderSettings(pixels=8, lighting="ring"),
    RenderSettings(pixels=12),
    RenderSettings(pixels=24),
    RenderSettings(noise=0.1),
    RenderSettings(noise=0.2),
)
CRYSTAL_BOX = VibratedBox(gamma=6, side=20, height=1.81)
LIQUID_BOX = VibratedBox(gamma=4.5, side=40)
MATCH_DISTANCE = 0.125  # diameters
SETTINGS = AnalysisSettings(symmetry=4)
MIN_DETECTION_RATE, MAX_RMS_ERROR, MAX_FRACTION_ERROR = 0.995, 0.12, 0.03
CAMERA_COLUMNS = ["lighting", "pixels", "noise", "recall", "precision"]
EXPONENTS = ("alpha", "degree_exponent", "loose_linked_share")
TRUTH = "true positions"


def sections(*, quick: bool) -> list[ValidationResult]:
    """Measure how resolution, noise and lighting change the crystallites and the exponents.

    Parameters
    ----------
    quick
        Use 4 cameras and 4 frames of the crystal, and omit the exponents.

    Returns
    -------
    list of ValidationResult
        One result, with the tables `camera_crystallites` and, unless `quick`, `camera_exponents`.
    """
    schedule = Schedule(warmup=600, frames=4 if quick else 20)
    crystal = compare_cameras(
        simulate_frames(CRYSTAL_BOX, schedule), CAMERAS[: 4 if quick else None]
    )
    columns = [*CAMERA_COLUMNS, "rms_error", "square_fraction", "largest", "mean_order"]
    tables = {
        "camera_crystallites": ReportTable(
            f"A simulated square bilayer crystal in its liquid, {schedule.frames} frames. `pixels` "
            "is per diameter, `noise` a fraction of full scale, and `rms_error` in pixels, for "
            f"matches within {MATCH_DISTANCE} diameters. `largest` is the largest crystallite.",
            crystal[columns],
        )
    }
    if not quick:
        schedule = Schedule(warmup=100, frames=100, cycles_per_frame=2)
        liquid = compare_cameras(simulate_frames(LIQUID_BOX, schedule), CAMERAS)
        exponent_columns = [name + suffix for name in EXPONENTS for suffix in ("", "_error")]
        tables["camera_exponents"] = ReportTable(
            f"Exponents and persistence in {schedule.frames} frames of a simulated liquid, with "
            "standard errors. Every row has the same frames. A cell is empty if there is no fit.",
            liquid[[*CAMERA_COLUMNS, *exponent_columns]],
        )
    return [ValidationResult("Images", _format_findings(crystal), check_cameras(crystal), tables)]


def simulate_frames(box: VibratedBox, schedule: Schedule) -> FrameList:
    """Return the frames of one run in memory."""
    simulation = Simulation(box)
    simulation.run(schedule.warmup)
    stream = simulation.frames(schedule.frames, schedule.cycles_per_frame)
    return FrameList(list(stream), stream.source)


def compare_cameras(frames: FrameList, cameras: Sequence[RenderSettings]) -> pd.DataFrame:
    """Return a row for the true positions of `frames`, and one for each of `cameras`."""
    rows: list[Row] = []
    for camera in cameras:
        truth, located = _render_and_locate(frames, camera)
        is_interior = truth.pop("is_interior")
        if not rows:
            rows.append({"lighting": TRUTH} | _analyze_positions(truth))
        row: Row = {"lighting": camera.lighting, "pixels": camera.pixels, "noise": camera.noise}
        if located.empty:
            rows.append(row | {"recall": 0.0})
            continue
        tolerance = MATCH_DISTANCE * camera.pixels
        scores = score_positions(truth, located, tolerance=tolerance)
        recall = score_positions(truth[is_interior], located, tolerance=tolerance).recall
        row |= {
            "recall": recall,
            "precision": scores.precision,
            "rms_error": scores.rms_error,
        }
        rows.append(row | _analyze_positions(located))
    return pd.DataFrame(rows)


def check_cameras(table: pd.DataFrame) -> list[Check]:
    """Check the rows of `compare_cameras` for the default camera with spot and with ring light."""
    checks, basis = [], "the locator's specification"
    for camera in (SPOT, RING):
        row, label = _get_row(table, camera), f"{camera.lighting} lighting"
        error = row["square_fraction"] - table["square_fraction"].iloc[0]
        checks += [
            Check(f"Recall, {label}", row["recall"], MIN_DETECTION_RATE, basis=basis),
            Check(f"Precision, {label}", row["precision"], MIN_DETECTION_RATE, basis=basis),
            Check(f"RMS error in pixels, {label}", row["rms_error"], 0, MAX_RMS_ERROR, basis),
            Check(
                f"Error of the square fraction, {label}",
                error,
                -MAX_FRACTION_ERROR,
                MAX_FRACTION_ERROR,
                "a missed sphere disturbs about six neighbors, at the least admissible recall",
            ),
        ]
    return checks


def _render_and_locate(
    frames: FrameList, camera: RenderSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the true and the located positions, keeping one image in memory at a time."""
    tables = []

    def generate_images() -> Iterator[AnyArray]:
        for frame in render_frames(frames, camera, workers=1):
            table, (height, width) = frame.positions[["frame", "x", "y"]], frame.image.shape
            # A periodic box cuts spheres in half, and the outermost pixels hold no local maximum.
            is_interior = table["x"].between(1, width - 2) & table["y"].between(1, height - 2)
            tables.append(table.assign(is_interior=is_interior))
            yield frame.image

    located = locate_particles(generate_images(), workers=1)
    return pd.concat(tables, ignore_index=True), located


def _analyze_positions(positions: pd.DataFrame) -> Row:
    analysis = analyze(positions, SETTINGS, workers=1)
    means = analysis.frames[["square_fraction", "largest_crystallite", "mean_order"]].mean()
    return {
        "square_fraction": means["square_fraction"],
        "largest": means["largest_crystallite"],
        "mean_order": means["mean_order"],
    } | _extract_exponents(analysis.summary)


def _extract_exponents(summary: Summary) -> Row:
    row: Row = {}
    for name in EXPONENTS:
        estimate = QUANTITIES[name].get_estimate(summary.statistics)
        row[name] = estimate.value if estimate else math.nan
        row[f"{name}_error"] = estimate.error if estimate else math.nan
    return row


def _get_row(table: pd.DataFrame, camera: RenderSettings) -> pd.Series[float]:
    is_camera = (table[CAMERA_COLUMNS[:3]] == [camera.lighting, camera.pixels, camera.noise]).all(
        axis=1
    )
    return table[is_camera].iloc[0]


def _format_findings(table: pd.DataFrame) -> list[str]:
    fraction = table["square_fraction"].iloc[0]
    findings = [f"The true positions have {fraction:.1%} of the spheres in square crystallites."]
    for camera in CAMERAS[:4]:
        row = _get_row(table, camera)
        findings.append(
            f"With {camera.lighting} lighting at {camera.pixels:g} pixels per diameter, the "
            f"locator finds {row['recall']:.1%} of the spheres, and the analysis puts "
            f"{row['square_fraction']:.1%} of its detections in square crystallites."
        )
    return [" ".join(findings)]
