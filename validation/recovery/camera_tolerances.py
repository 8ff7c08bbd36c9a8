"""Recovery of planted crystallites as a function of each error source, varied one at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd
lazy from matplotlib.axes import Axes

from quasi2d.core.frames import FrameList
from quasi2d.report.document import ReportTable
from quasi2d.simulate import Camera, Planting, film, plant
from quasi2d.validation.recovery.methods import (
    LATTICE_NAMES,
    RECOVERY_METHODS,
    RecoveryMethod,
    create_method_settings,
)
from quasi2d.validation.recovery.trial import MIN_SCORED_SIZE, TARGET_FRACTION, run_trial
from quasi2d.validation.result import ValidationResult
lazy from quasi2d.figures.style import FAINT_COLOR, PALETTE

BASE_PLANTING = Planting(side=68, sizes=(50, 50, 50, 100, 100, 200), shape="blob", seed=2)
FRAME_INTERVAL_LIFESPAN = 20
LIFESPAN_TOLERANCE = 0.1


@dataclass(frozen=True, slots=True)
class ScanSize:
    """The frames per level, the stride through the levels, and the cases that a scan covers."""

    frame_count: int
    level_stride: int
    symmetries: tuple[int, ...]
    methods: tuple[RecoveryMethod, ...]


QUICK_SCAN = ScanSize(10, 3, (4,), ("crystallites",))
FULL_SCAN = ScanSize(40, 1, (4, 6), ("crystallites", "default", "grain angle"))


@dataclass(frozen=True, slots=True)
class ErrorSource:
    """An error source. `configure_level(base, level)` returns a level's planting and camera."""

    label: str
    unit: str
    levels: tuple[float, ...]
    configure_level: Callable[[Planting, float], tuple[Planting, Camera]]


def _configure_frame_interval(base: Planting, interval: float) -> tuple[Planting, Camera]:
    """Return a planting and a camera whose frames are `interval` mean lifespans apart."""
    every = round(interval * FRAME_INTERVAL_LIFESPAN)
    planting = replace(base, lifespan=FRAME_INTERVAL_LIFESPAN, lifespan_exponent=0, drift=0)
    return replace(planting, frames=base.frames * every), Camera(every=every)


ERROR_SOURCES = frozendict(
    thermal_noise=ErrorSource(
        "Thermal noise",
        "spacings",
        (0.03, 0.05, 0.06, 0.08, 0.1, 0.12),
        lambda base, level: (replace(base, thermal_noise=level), Camera()),
    ),
    localisation_noise=ErrorSource(
        "Localisation noise",
        "spacings",
        (0.02, 0.04, 0.06, 0.08, 0.1, 0.12),
        lambda base, level: (base, Camera(noise=level)),
    ),
    missed=ErrorSource(
        "Missed detections",
        "for each particle",
        (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1),
        lambda base, level: (base, Camera(missed=level)),
    ),
    spurious=ErrorSource(
        "False detections",
        "for each particle",
        (0.02, 0.05, 0.1, 0.2),
        lambda base, level: (base, Camera(spurious=level)),
    ),
    drift=ErrorSource(
        "Motion between frames",
        "spacings",
        (0.5, 1, 2, 3, 4),
        lambda base, level: (replace(base, drift=level), Camera()),
    ),
    frame_interval=ErrorSource(
        "Frame interval", "mean lifespans", (0.05, 0.1, 0.25, 0.5, 1), _configure_frame_interval
    ),
)


def scan_camera_tolerances(*, quick: bool) -> ValidationResult:
    """Find the highest level of each error source that still meets the recovery targets.

    Parameters
    ----------
    quick
        Use 10 frames, every third level, and only the crystallites of the square lattice.

    Returns
    -------
    ValidationResult
        The limits in the table `camera_needs`, and one table `recovery_NAME` per error source.
    """
    scan_size = QUICK_SCAN if quick else FULL_SCAN
    scans = {
        name: _scan_levels(error_source, scan_size) for name, error_source in ERROR_SOURCES.items()
    }
    limits = pd.DataFrame(
        {
            "imperfection": ERROR_SOURCES[name].label,
            "unit": ERROR_SOURCES[name].unit,
            "lattice": lattice,
            "method": method,
            "most_for_crystallites": find_highest_passing_level(
                group["level"], group["found"] >= TARGET_FRACTION
            ),
            "most_for_links": find_highest_passing_level(
                group["level"], group["links_found"] >= TARGET_FRACTION
            ),
            "most_for_lifespans": find_highest_passing_level(
                group["level"], (group["lifespan_ratio"] - 1).abs() <= LIFESPAN_TOLERANCE
            ),
            "highest_tried": group["level"].max(),
        }
        for name, rows in scans.items()
        for (lattice, method), group in rows.groupby(["lattice", "method"], sort=False)
    )
    tables = {
        "camera_needs": ReportTable(
            f"The highest tested level up to which {TARGET_FRACTION:.0%} of crystallites of "
            f"{MIN_SCORED_SIZE} to {max(BASE_PLANTING.sizes)} particles, or of their track links, "
            f"are found, or their mean lifespan is accurate to {LIFESPAN_TOLERANCE:.0%}. "
            "Empty: no level passed.",
            limits,
        )
    }
    for name, rows in scans.items():
        label, unit = ERROR_SOURCES[name].label, ERROR_SOURCES[name].unit
        caption = f"Recovery against {label.lower()}, in {scan_size.frame_count} frames per level."
        tables[f"recovery_{name}"] = ReportTable(
            caption, rows, partial(_draw_scan, f"{label} ({unit})")
        )
    return ValidationResult("Camera tolerances", _format_findings(limits), tables=tables)


def find_highest_passing_level(levels: pd.Series[float], is_passing: pd.Series[bool]) -> float:
    """Return the last of the increasing `levels` before the first failure, or NaN if none."""
    return float(levels[is_passing.cummin()].max())


def _scan_levels(error_source: ErrorSource, scan_size: ScanSize) -> pd.DataFrame:
    """Return the recovery scores, with one row per lattice, level and method."""
    rows = []
    for symmetry in scan_size.symmetries:
        base = replace(BASE_PLANTING, symmetry=symmetry, frames=scan_size.frame_count)
        for level in error_source.levels[:: scan_size.level_stride]:
            planting, camera = error_source.configure_level(base, level)
            truth = plant(planting)
            observed = FrameList(list(film(truth, camera)))
            for method in scan_size.methods:
                scores = run_trial(
                    truth,
                    observed,
                    create_method_settings(method, symmetry),
                    score_crystallites=method == "crystallites",
                ).compute_scores()
                rows.append(
                    {"lattice": LATTICE_NAMES[symmetry], "method": method, "level": level, **scores}
                )
    return pd.DataFrame(rows)


def _format_findings(limits: pd.DataFrame) -> list[str]:
    """Return one finding per error source, for the crystallites of the square lattice."""

    def format_limit(level: float, max_level: float) -> str:
        """Return the phrase for the highest passing `level`."""
        if pd.isna(level):
            return "at no tested level"
        return "at every tested level" if level == max_level else f"up to {level:g}"

    selected = limits[
        (limits["lattice"] == LATTICE_NAMES[4]) & (limits["method"] == "crystallites")
    ]
    findings = []
    for row in selected.to_dict("records"):
        crystallite_limit, link_limit, lifespan_limit = (
            format_limit(row[f"most_for_{target}"], row["highest_tried"])
            for target in ("crystallites", "links", "lifespans")
        )
        findings.append(
            f"{row['imperfection']} ({row['unit']}, tested up to {row['highest_tried']:g}): "
            f"square crystallites are found {crystallite_limit}, tracked "
            f"{link_limit}, and their mean lifespan is accurate to {LIFESPAN_TOLERANCE:.0%} "
            f"{lifespan_limit}."
        )
    return findings


def _draw_scan(label: str, rows: pd.DataFrame, ax: Axes) -> None:
    """Draw the recovery scores of the square lattice against the error level."""
    ax.axhline(TARGET_FRACTION, color=FAINT_COLOR)
    square = rows[rows["lattice"] == LATTICE_NAMES[4]]
    for method, group in square.groupby("method"):
        color = PALETTE[(*RECOVERY_METHODS, "crystallites").index(method)]
        ax.plot(group["level"], group["found"], "o-", color=color, label=method)
        ax.plot(group["level"], group["links_found"], "x--", color=color)
        ax.plot(group["level"], group["lifespan_ratio"], ":", color=color)
    ax.set(xlabel=label, title="Square lattice", ylim=(0, 1.1))
    ax.set_ylabel("Found over true: crystallites (solid),\nlinks (dashed), lifespan (dotted)")
    ax.legend()
