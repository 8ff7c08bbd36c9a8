"""Compare the paper's exponents on real frames with those on surrogate data without structure."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from quasi2d.analysis.clustering.network import DEFAULT_SETTINGS
from quasi2d.analysis.pipeline.controls import MIN_SHUFFLED_FRAME_COUNT
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics import PAPER, QUANTITIES, Estimate, format_estimate
from quasi2d.report.document import ReportTable
from quasi2d.validation.claims.paper.conventions import build_acceptance_interval
from quasi2d.validation.claims.verdicts import Verdict
from quasi2d.validation.method.surrogate_data import (
    check_euler_characteristic,
    cluster_percolation,
    cluster_shuffled_order,
    generate_random_points,
    shuffle_frames,
)
from quasi2d.validation.method.variants import (
    GroupedLinePlot,
    NamedRuns,
    RunSample,
    VariantResult,
    create_size_plot,
    sample_runs,
    simulate_liquid,
    tabulate_interval,
)
from quasi2d.validation.result import ValidationResult

REAL_FRAMES, SHUFFLED_ORDER, SHUFFLED_FRAMES = "real frames", "shuffled order", "shuffled frames"
RANDOM_POINTS, PERCOLATION = "random points", "site percolation"
# The threshold of site percolation on a triangulation.
CRITICAL_OCCUPATION = 0.5
OCCUPATIONS = (0.35, 0.4, 0.45, CRITICAL_OCCUPATION, 0.55)

# The compared keys of QUANTITIES, in the order of the table's rows.
FRAME_QUANTITIES = (
    "slope_20_200",
    "slope_50_500",
    "alpha",
    "degree_exponent",
    "cutoff",
    "mean_square",
    "largest",
    "ordered_fraction",
    "tail_decay",
)
TRACK_QUANTITIES = ("eta", "mu", "linked_share", "loose_eta", "loose_mu", "loose_linked_share")
PAPER_KEYS = frozendict(
    {name: QUANTITIES[name].paper_key for name in FRAME_QUANTITIES + TRACK_QUANTITIES}
)

type SurrogateResults = Mapping[str, VariantResult]


def sections(*, quick: bool) -> list[ValidationResult]:
    """Run `compare_with_chance` on a simulated liquid.

    Parameters
    ----------
    quick
        Use fewer and smaller frames.

    Returns
    -------
    list of ValidationResult
        One result.
    """
    return [compare_with_chance(quick=quick)]


def compare_with_chance(
    runs: NamedRuns | None = None,
    settings: AnalysisSettings = DEFAULT_SETTINGS,
    *,
    quick: bool = False,
) -> ValidationResult:
    """Fit the paper's exponents on each run and on its four surrogates.

    The surrogates are shuffled order parameters, uniform random points, site percolation at
    p = 1/2 and shuffled frames. The last is omitted for snapshots and for very short runs.

    Parameters
    ----------
    runs
        Simulated or experimental trajectories by name, each in any form that `read` accepts.
        Defaults to a simulated liquid. The plots are for the first run.
    settings
        The settings of clustering and tracking. `settings.seed` also seeds the surrogates.
    quick
        Use the last 200,000 particle positions of each run instead of 3,500,000, and a smaller
        simulated liquid.

    Returns
    -------
    ValidationResult
        A check of the percolation clusters, and the tables `chance_exponents`, `chance_sizes` and
        `percolation_scan`.

    Raises
    ------
    InputError
        If `runs` is not a non-empty mapping, or a run cannot be read or has no particle with a
        defined order.
    """
    if runs is None:
        runs = simulate_liquid(50 if quick else 150, quick=quick)
    samples = sample_runs(runs, settings, 200_000 if quick else 3_500_000)
    results_by_sample = {sample: _analyze_surrogates(sample) for sample in samples}
    exponents = pd.DataFrame(
        row for sample in samples for row in _tabulate_quantities(sample, results_by_sample[sample])
    )
    sizes = pd.concat(
        result.tabulate_sizes().assign(data=sample.name, surrogate=name)
        for sample in samples
        for name, result in results_by_sample[sample].items()
        if name != SHUFFLED_FRAMES
    )
    return ValidationResult(
        "What chance alone gives",
        findings=[
            finding
            for sample in samples
            for finding in _format_findings(sample, results_by_sample[sample])
        ],
        checks=[check_euler_characteristic(settings.seed)],
        tables={
            "chance_exponents": ReportTable(
                "Each quantity on the real frames and on each surrogate, with "
                "its 95% interval. The verdict is on the paper's value, by the rule of the claims.",
                exponents,
            ),
            "chance_sizes": ReportTable(
                "Cluster sizes of the real frames and the surrogates.",
                sizes,
                create_size_plot("surrogate"),
            ),
            "percolation_scan": ReportTable(
                "The slope on 20–200 against the ordered fraction, for the real frames and for "
                "site percolation on their triangulation.",
                pd.DataFrame(
                    row
                    for sample in samples
                    for row in _scan_occupations(sample, results_by_sample[sample])
                ),
                GroupedLinePlot(
                    ("ordered_fraction", QUANTITIES["ordered_fraction"].axis_label),
                    ("slope", QUANTITIES["slope_20_200"].axis_label),
                    "surrogate",
                    logarithmic="",
                ),
            ),
        },
    )


def _analyze_surrogates(sample: RunSample) -> SurrogateResults:
    """Return the results of the real frames of `sample` and of each surrogate, by name."""
    frames, settings = sample.frames.frames, sample.settings
    rng = np.random.default_rng(settings.seed)
    results = {
        REAL_FRAMES: sample.analyze_variant(settings),
        SHUFFLED_ORDER: sample.analyze_variant(settings, partial(cluster_shuffled_order, rng)),
        RANDOM_POINTS: sample.with_frames(
            [generate_random_points(rng, frame) for frame in frames]
        ).analyze_variant(settings),
        PERCOLATION: sample.analyze_variant(
            settings, partial(cluster_percolation, CRITICAL_OCCUPATION, rng)
        ),
    }
    if not sample.frames.source.snapshots and len(frames) >= MIN_SHUFFLED_FRAME_COUNT:
        shuffled = shuffle_frames(rng, frames)
        results[SHUFFLED_FRAMES] = sample.with_frames(shuffled).analyze_variant(settings)
    return results


def _collect_estimates(results: SurrogateResults, quantity: str) -> dict[str, Estimate | None]:
    """Return the estimate of `quantity` on the real frames and each surrogate that affects it."""
    return {
        name: result.get_estimate(quantity)
        for name, result in results.items()
        if (
            result.tables.tracks is not None
            if quantity in TRACK_QUANTITIES
            else name != SHUFFLED_FRAMES
        )
    }


def _judge_estimate(quantity: str, estimate: Estimate | None) -> Verdict | None:
    """Return the verdict on the paper's value of `quantity`, or None if the paper gives none."""
    paper_key = PAPER_KEYS[quantity]
    return build_acceptance_interval(PAPER[paper_key]).judge(estimate) if paper_key else None


def _tabulate_quantities(sample: RunSample, results: SurrogateResults) -> list[dict[str, object]]:
    """Return the rows of `chance_exponents`: one per quantity and surrogate."""
    return [
        {
            "data": sample.name,
            "quantity": quantity,
            "surrogate": name,
            **tabulate_interval(estimate),
            "paper": PAPER[paper_key].value if paper_key else math.nan,
            "verdict": str(_judge_estimate(quantity, estimate) or ""),
        }
        for quantity, paper_key in PAPER_KEYS.items()
        for name, estimate in _collect_estimates(results, quantity).items()
    ]


def _scan_occupations(sample: RunSample, results: SurrogateResults) -> list[dict[str, object]]:
    """Return the rows of `percolation_scan`: the size slope at each ordered fraction."""
    rng = np.random.default_rng([sample.settings.seed, 1])
    scanned = [(REAL_FRAMES, results[REAL_FRAMES]), (SHUFFLED_ORDER, results[SHUFFLED_ORDER])]
    for occupation in OCCUPATIONS:
        result = results[PERCOLATION]
        if occupation != CRITICAL_OCCUPATION:
            result = sample.analyze_variant(
                sample.settings, partial(cluster_percolation, occupation, rng)
            )
        scanned.append((PERCOLATION, result))
    return [
        {
            "data": sample.name,
            "surrogate": name,
            "ordered_fraction": float(result.tables.frames["ordered_fraction"].mean()),
            **tabulate_interval(result.get_estimate("slope_20_200"), "slope"),
        }
        for name, result in scanned
    ]


def _format_findings(sample: RunSample, results: SurrogateResults) -> list[str]:
    """Return one finding per exponent of the paper that a surrogate could estimate."""
    findings = []
    for quantity, paper_key in PAPER_KEYS.items():
        estimates = _collect_estimates(results, quantity)
        real = format_estimate(estimates.pop(REAL_FRAMES, None))
        surrogate_estimates = {name: estimate for name, estimate in estimates.items() if estimate}
        if paper_key is None or not surrogate_estimates:
            continue
        reproducing = [
            name
            for name, estimate in surrogate_estimates.items()
            if _judge_estimate(quantity, estimate) is Verdict.REPRODUCED
        ]
        values = ", ".join(f"{name} {estimate}" for name, estimate in surrogate_estimates.items())
        findings.append(
            f"{sample.name}, {QUANTITIES[quantity].label}: paper {PAPER[paper_key]}, "
            f"real frames {real}, {values}."
            + (f" The paper's value is given by {', '.join(reproducing)}." if reproducing else "")
        )
    return findings or [f"{sample.name}: not enough data to fit any exponent."]
