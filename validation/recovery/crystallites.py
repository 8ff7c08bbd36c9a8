"""Recovery of planted crystallites and their tracks, by size and by analysis method."""

from dataclasses import replace

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from quasi2d.core.frames import FrameList
from quasi2d.report.document import ReportTable
from quasi2d.simulate import Planting, plant
from quasi2d.validation.recovery.methods import (
    GRAIN_ANGLES,
    LATTICE_NAMES,
    RECOVERY_METHODS,
    create_method_settings,
)
from quasi2d.validation.recovery.trial import MIN_SCORED_SIZE, TARGET_FRACTION, run_trial
from quasi2d.validation.result import Check, ValidationResult
lazy from quasi2d.figures.style import PALETTE

BASE_PLANTING = Planting(
    sizes=(10, 20, 50, 50, 50, 100, 100, 200, 500), thermal_noise=0.05, shape="blob"
)
EVENT_PLANTING = replace(
    BASE_PLANTING, side=80, sizes=(80, 100, 150), merges=0.5, splits=0.5, seed=1
)


def check_crystallite_recovery(*, quick: bool) -> ValidationResult:
    """Score each method on square and hexagonal crystallites with thermal noise 0.05.

    Parameters
    ----------
    quick
        Use 16 frames instead of 150.

    Returns
    -------
    ValidationResult
        The checks against the 95% targets, and the tables `recovery` and `recovery_by_size`.
    """
    frame_count = 16 if quick else 150
    overall_rows: list[dict[str, object]] = []
    size_rows: list[dict[str, object]] = []
    for symmetry, lattice in LATTICE_NAMES.items():
        truth = plant(replace(BASE_PLANTING, symmetry=symmetry, frames=frame_count))
        event_truth = plant(replace(EVENT_PLANTING, symmetry=symmetry, frames=frame_count // 2))
        observed, observed_events = (FrameList(list(run)) for run in (truth, event_truth))
        for method in RECOVERY_METHODS:
            settings = create_method_settings(method, symmetry)
            keys = {"lattice": lattice, "method": method}
            trial = run_trial(truth, observed, settings)
            events = run_trial(event_truth, observed_events, settings).match_events()
            overall_rows.append(
                {
                    **keys,
                    **trial.compute_scores(),
                    "events": len(events),
                    "events_found": np.mean(events),
                }
            )
            size_rows += [
                {**keys, "size": int(matches["size"].iloc[0]), **trial.score_matches(matches)}
                for _, matches in trial.matches.groupby("size")
            ]
    table = pd.DataFrame(overall_rows)
    return ValidationResult(
        "Planted crystallites and their tracks",
        _format_findings(table),
        _check_targets(table),
        {
            "recovery": ReportTable(
                f"Crystallites of {MIN_SCORED_SIZE} particles or more in {frame_count} frames, "
                f"with thermal noise {BASE_PLANTING.thermal_noise} and a margin of "
                f"{BASE_PLANTING.margin:g} spacings. A crystallite is found if 95% of its interior "
                "is in one cluster. Events are merges and splits.",
                table,
            ),
            "recovery_by_size": ReportTable(
                "The same by planted size. Precision is the fraction of the matched cluster that "
                "belongs to the crystallite; recall, the fraction of the crystallite in it.",
                pd.DataFrame(size_rows),
                _draw_by_size,
            ),
        },
    )


def _check_targets(table: pd.DataFrame) -> list[Check]:
    """Check the fractions of crystallites and track links found against `TARGET_FRACTION`."""
    rows = table.set_index(["lattice", "method"])
    return [
        Check(
            f"Share of {subject} found: {lattice}, {method}",
            float(rows[column][lattice, method]),
            low=TARGET_FRACTION,
            basis=f"the target from {MIN_SCORED_SIZE} particles up, "
            f"at thermal noise {BASE_PLANTING.thermal_noise}",
        )
        for lattice in LATTICE_NAMES.values()
        for subject, column, method in (
            ("crystallites", "found", "default"),
            ("crystallites", "found", "grain angle"),
            ("true links", "links_found", "grain angle"),
        )
    ]


def _format_findings(table: pd.DataFrame) -> list[str]:
    """Return one finding per lattice, which compares the default with the grain angle."""
    rows, findings = table.set_index(["lattice", "method"]).to_dict("index"), []
    for symmetry, lattice in LATTICE_NAMES.items():
        default, grain_angle = rows[lattice, "default"], rows[lattice, "grain angle"]
        verdict = "meets" if default["links_found"] >= TARGET_FRACTION else "misses"
        findings.append(
            f"The paper's clusters find {default['found']:.0%} of the {lattice} crystallites of "
            f"{MIN_SCORED_SIZE} particles or more, in clusters that are "
            f"{1 - default['precision']:.0%} other particles, and {default['links_found']:.0%} of "
            f"their track links, which {verdict} the target of {TARGET_FRACTION:.0%}. With "
            f"--grain-angle {GRAIN_ANGLES[symmetry]:g} those are {grain_angle['found']:.0%}, "
            f"{1 - grain_angle['precision']:.0%} and {grain_angle['links_found']:.0%}."
        )
    return findings


def _draw_by_size(rows: pd.DataFrame, ax: Axes) -> None:
    """Draw precision and recall against the size of square crystallites."""
    square = rows[rows["lattice"] == LATTICE_NAMES[4]]
    for method, color in zip(RECOVERY_METHODS, PALETTE, strict=False):
        group = square[square["method"] == method]
        ax.plot(group["size"], group["precision"], "o-", color=color, label=method)
        ax.plot(group["size"], group["recall"], "x--", color=color)
    ax.set(xscale="log", ylim=(0, 1.03), xlabel="Size of a square crystallite (particles)")
    ax.set_ylabel("Precision (solid), recall (dashed)")
    ax.legend()
