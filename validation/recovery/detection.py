"""The default crystallites against ground truth: planted lattices, grain boundaries and liquids."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.crystallites import find_crystallites
from quasi2d.core.frames import Frame
from quasi2d.report.document import ReportTable
from quasi2d.simulate import Planting, Simulation, VibratedBox, plant
from quasi2d.validation.recovery.bicrystals import generate_bent_lattice, generate_bicrystal
from quasi2d.validation.recovery.crystallites import BASE_PLANTING
from quasi2d.validation.recovery.methods import LATTICE_NAMES, PLANTED_SYMMETRIES
from quasi2d.validation.recovery.trial import MIN_SCORED_SIZE, TARGET_FRACTION, run_trial
from quasi2d.validation.result import Check, ValidationResult

THERMAL_NOISES = (0.01, 0.03, 0.05)
MIN_PRECISION_AND_RECALL = 0.9
MAX_FALSE_FRACTION = 0.001
GRAIN_ANGLE, GRAIN_SIDES = 8.0, (16, 40)
# Each half of a bicrystal must have this fraction of its particles in a crystallite of its own.
MIN_GRAIN_RECALL = 0.8
LIQUID_GAMMA, WARMUP_CYCLES = 2.0, 100


def check_crystallite_detection(*, quick: bool) -> ValidationResult:
    """Score the crystallites of the default analysis.

    Parameters
    ----------
    quick
        Use 12 planted frames instead of 150, 40 bicrystals instead of 400, and a smaller liquid.

    Returns
    -------
    ValidationResult
        The checks, and the tables `crystallite_recovery`, `grain_boundaries` and
        `false_crystallites`.
    """
    frame_count, trial_count = (12, 40) if quick else (150, 400)
    recovery, grains = _score_planted(frame_count), _score_grains(trial_count)
    liquids = _measure_liquids(quick=quick)
    basis = f"the target from {MIN_SCORED_SIZE} particles up, in the worst row"
    grain_basis = "the target, over all lattices and sizes"
    checks = [
        Check(
            "Recall of crystallites",
            recovery["recall"].min(),
            MIN_PRECISION_AND_RECALL,
            basis=basis,
        ),
        Check(
            "Precision of crystallites",
            recovery["precision"].min(),
            MIN_PRECISION_AND_RECALL,
            basis=basis,
        ),
        Check(
            "Track links of crystallites found",
            recovery["links_found"].min(),
            TARGET_FRACTION,
            basis=basis,
        ),
        Check("Touching grains split", grains["split"].mean(), TARGET_FRACTION, basis=grain_basis),
        Check(
            "Bent lattices not split",
            grains["bent_intact"].mean(),
            TARGET_FRACTION,
            basis=grain_basis,
        ),
        Check(
            "Solid fraction without a crystal",
            liquids["solid_fraction"].max(),
            high=MAX_FALSE_FRACTION,
            basis="the target, in the worst liquid",
        ),
    ]
    recall, precision, links, split, intact, false_fraction = (check.measured for check in checks)
    findings = [
        f"In {frame_count} frames per row, crystallites of {MIN_SCORED_SIZE} particles or more "
        f"have a recall of at least {recall:.3f} and a precision of at least {precision:.3f}, and "
        f"at least {links:.1%} of their track links are found.",
        f"In {trial_count} trials per row, {split:.1%} of touching grains {GRAIN_ANGLE:g}° apart "
        f"are split, and {intact:.1%} of lattices that bend by {GRAIN_ANGLE:g}° are not.",
        f"Without a crystal, at most {false_fraction:.3%} of the particles are in crystallites.",
    ]
    tables = {
        "crystallite_recovery": ReportTable(
            f"Crystallites of {MIN_SCORED_SIZE} to {max(BASE_PLANTING.sizes)} particles.", recovery
        ),
        "grain_boundaries": ReportTable(
            "The fractions of bicrystals that are split, and of bent lattices that are not.", grains
        ),
        "false_crystallites": ReportTable("The solid fraction of data without a crystal.", liquids),
    }
    return ValidationResult("Crystallite detection", findings, checks, tables)


def _score_planted(frame_count: int) -> pd.DataFrame:
    """Return one row of scores per lattice and thermal noise."""
    rows, settings = [], AnalysisSettings(sampled_frames=1)
    columns = ("recall", "precision", "links_found", "false_links", "lifespan_ratio")
    for (lattice, symmetry), noise in product(PLANTED_SYMMETRIES.items(), THERMAL_NOISES):
        truth = plant(
            replace(BASE_PLANTING, symmetry=symmetry, thermal_noise=noise, frames=frame_count)
        )
        scores = run_trial(truth, truth, settings, score_crystallites=True).compute_scores()
        rows.append({"lattice": lattice, "noise": noise} | {name: scores[name] for name in columns})
    return pd.DataFrame(rows)


def _score_grains(trial_count: int) -> pd.DataFrame:
    """Return one row per lattice and side length, at the largest thermal noise."""
    rows, rng = [], np.random.default_rng(0)
    for (symmetry, lattice), side in product(LATTICE_NAMES.items(), GRAIN_SIDES):
        arguments = symmetry, GRAIN_ANGLE, side, max(THERMAL_NOISES), rng
        split_count = intact_count = 0
        for _ in range(trial_count):
            positions, grains = generate_bicrystal(*arguments)
            labels = find_crystallites(positions).labels
            recalls = np.array(
                [[np.mean(labels[grains == g] == c) for c in (0, 1)] for g in (0, 1)]
            )
            is_separated = (
                max(recalls.diagonal().min(), recalls[::-1].diagonal().min()) > MIN_GRAIN_RECALL
            )
            split_count += bool(is_separated and labels.max() == 1)
            intact_count += len(find_crystallites(generate_bent_lattice(*arguments))) == 1
        fractions = {"split": split_count / trial_count, "bent_intact": intact_count / trial_count}
        rows.append({"lattice": lattice, "side": side} | fractions)
    return pd.DataFrame(rows)


def _measure_liquids(*, quick: bool) -> pd.DataFrame:
    """Return the solid fraction of random points, and of the planted and the simulated liquid."""
    frame_count, side = (100, 50) if quick else (200, 100)
    simulation = Simulation(VibratedBox(gamma=LIQUID_GAMMA, side=side))
    simulation.run(WARMUP_CYCLES)
    rng = np.random.default_rng(0)
    runs: dict[str, Iterable[Frame]] = {
        "random points": (Frame(rng.random((side**2, 2))) for _ in range(frame_count)),
        "planted liquid": plant(Planting(frames=frame_count, side=side, coverage=0)),
        f"simulated, Γ = {LIQUID_GAMMA:g}": simulation.frames(frame_count, cycles_per_frame=2),
    }
    rows = []
    for name, frames in runs.items():
        counts, fractions = np.array(
            [(len(frame), find_crystallites(frame).solid_fraction) for frame in frames]
        ).T
        rows.append((name, int(counts.sum()), np.average(fractions, weights=counts)))
    return pd.DataFrame(rows, columns=["data", "particles", "solid_fraction"])
