"""The rate and the sizes of false clusters in a liquid without crystallites."""

import numpy as np
import pandas as pd

from quasi2d.analysis.pipeline.analyze import analyze
from quasi2d.core.arrays import AnyArray
from quasi2d.core.frames import FrameList
from quasi2d.report.document import ReportTable
from quasi2d.simulate import Planting, Simulation, VibratedBox, plant
from quasi2d.validation.recovery.methods import RECOVERY_METHODS, create_method_settings
from quasi2d.validation.result import ValidationResult

PARTICLES_PER_FRAME = 10_000
FRAMES_PER_FALSE_CLUSTER = 20
LIQUID_GAMMA = 4.0


def count_false_clusters(*, quick: bool) -> ValidationResult:
    """Count the clusters in a planted liquid, and in a simulated one far below the transition.

    Parameters
    ----------
    quick
        Use 30 frames instead of 200, in a box with half the side length.

    Returns
    -------
    ValidationResult
        The table `false_clusters`, with counts per 10,000 particles.
    """
    frame_count, side, warmup_cycles = (30, 50, 100) if quick else (200, 100, 200)
    simulation = Simulation(VibratedBox(gamma=LIQUID_GAMMA, side=side * 0.8, seed=3))
    simulation.run(warmup_cycles)
    simulated = FrameList(list(simulation.frames(frame_count, cycles_per_frame=1)))
    planted = FrameList(list(plant(Planting(frames=frame_count, side=side, coverage=0, seed=3))))
    rows = []
    for liquid, run, symmetry in (
        ("planted", planted, 4),
        ("planted", planted, 6),
        (f"simulated, Γ = {LIQUID_GAMMA:g}", simulated, 4),
    ):
        for method in RECOVERY_METHODS:
            analysis = analyze(run, create_method_settings(method, symmetry), workers=1)
            sizes = analysis.clusters["size"].to_numpy()
            equivalent_frame_count = analysis.frames["particles"].sum() / PARTICLES_PER_FRAME
            rows.append(
                {"liquid": liquid, "symmetry": symmetry, "method": method}
                | {
                    f"from_{size}": (sizes >= size).sum() / equivalent_frame_count
                    for size in (2, 20, 50)
                }
                | {"unlikely_above": compute_critical_size(sizes, equivalent_frame_count)}
            )
    table = pd.DataFrame(rows)
    caption = (
        f"Clusters of at least 2, 20 and 50 particles per {PARTICLES_PER_FRAME:,} particles of "
        f"pure liquid, from {frame_count} frames, and the size that is exceeded in at most one "
        f"such frame in {FRAMES_PER_FALSE_CLUSTER}."
    )
    return ValidationResult(
        "False clusters in a liquid",
        _format_findings(table),
        tables={"false_clusters": ReportTable(caption, table)},
    )


def compute_critical_size(sizes: AnyArray, frame_count: float) -> int:
    """Return the size exceeded at most once per `FRAMES_PER_FALSE_CLUSTER` frames."""
    allowed_count = int(frame_count / FRAMES_PER_FALSE_CLUSTER)
    return int(np.sort(sizes)[-1 - allowed_count]) if allowed_count < len(sizes) else 1


def _format_findings(table: pd.DataFrame) -> list[str]:
    """Return one finding per liquid, for square order."""
    findings = []
    for liquid, group in table[table["symmetry"] == 4].groupby("liquid"):
        rows = group.set_index("method").to_dict("index")
        default, grain_angle = rows["default"], rows["grain angle"]
        findings.append(
            f"By default, {PARTICLES_PER_FRAME:,} particles of pure liquid ({liquid}) contain "
            f"{default['from_50']:.1f} square clusters of 50 or more. A cluster is unlikely to be "
            f"false above {default['unlikely_above']} particles, or above "
            f"{grain_angle['unlikely_above']} with the grain angle."
        )
    return findings
