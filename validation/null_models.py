"""Compare variants of the method: null models, resolutions, neighbor rules and thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from quasi2d.analysis.settings import AnalysisSettings, NullModel
from quasi2d.analysis.statistics import QUANTITIES, format_estimate
from quasi2d.report.document import ReportTable
from quasi2d.scoring.matching import compute_adjusted_rand_index
from quasi2d.simulate import Planting, plant
from quasi2d.validation.method.optimizer_checks import check_optimizer, compare_with_components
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
from quasi2d.validation.recovery.metrics import match_crystallites
from quasi2d.validation.recovery.trial import MIN_INTERIOR_FRACTION, MIN_SCORED_SIZE
from quasi2d.validation.result import ValidationResult

DEFAULT_VARIANT = "entropic (default)"
LOWER_THRESHOLD = "threshold −10%"
HIGHER_THRESHOLD = "threshold +10%"
# The literal Eq. 4 counts the edges that a null model cuts.
BASE_SETTINGS = AnalysisSettings(contact="literal")
VARIANTS = frozendict(
    {
        DEFAULT_VARIANT: BASE_SETTINGS,
        "geographic": replace(BASE_SETTINGS, null="geographic"),
        "newman-girvan": replace(BASE_SETTINGS, null="newman-girvan"),
        "voronoi order": replace(BASE_SETTINGS, neighbors="voronoi"),
        "nearest order": replace(BASE_SETTINGS, neighbors="nearest"),
        LOWER_THRESHOLD: replace(BASE_SETTINGS, threshold_factor=0.9),
        HIGHER_THRESHOLD: replace(BASE_SETTINGS, threshold_factor=1.1),
    }
)
NULL_MODEL_VARIANTS: frozendict[NullModel, str] = frozendict(
    {"entropic": DEFAULT_VARIANT, "geographic": "geographic", "newman-girvan": "newman-girvan"}
)
# Each range spans its model's change from few cut edges to many.
RESOLUTIONS: frozendict[NullModel, tuple[float, ...]] = frozendict(
    {
        "entropic": (1, 4, 5, 6, 8, 12, 16),
        "geographic": (0.25, 0.5, 0.75, 1, 1.25, 1.5),
        "newman-girvan": (0.1, 0.3, 1, 3, 10),
    }
)
SCANNED_FRAME_FRACTION = 0.125

type VariantResults = Mapping[str, VariantResult]


def sections(*, quick: bool) -> list[ValidationResult]:
    """Run `compare_null_models` on a simulated liquid.

    Parameters
    ----------
    quick
        Use fewer and smaller frames.

    Returns
    -------
    list of ValidationResult
        One result.
    """
    return [compare_null_models(quick=quick)]


def compare_null_models(
    runs: NamedRuns | None = None, *, symmetry: int | None = None, quick: bool = False
) -> ValidationResult:
    """Analyze each run, and planted crystallites, with every variant of the method.

    The variants are the entropic, geographic and Newman-Girvan null models, two neighbor rules for
    the order parameter, and the threshold ±10%. Each null model is also scanned over resolutions.

    Parameters
    ----------
    runs
        Simulated or experimental trajectories by name, each in any form that `read` accepts.
        Defaults to a simulated liquid. The plots are for the first run.
    symmetry
        The lattice symmetry of `runs`, 4 or 6. By default it is estimated from each run.
    quick
        Use the last 90,000 particle positions of each run instead of 700,000, and smaller
        generated data.

    Returns
    -------
    ValidationResult
        The checks of the optimizer, and the tables `variants`, `variants_on_planted`,
        `null_model_sizes` and `resolution_scan`.

    Raises
    ------
    InputError
        If `runs` is not a non-empty mapping, or a run cannot be read or has no particle with a
        defined order.
    """
    settings, particle_count = (
        replace(BASE_SETTINGS, symmetry=symmetry),
        90_000 if quick else 700_000,
    )
    if runs is None:
        runs = simulate_liquid(24 if quick else 60, quick=quick)
    planting = Planting(frames=6 if quick else 30, side=60 if quick else 100, lifespan=0)
    samples = sample_runs(runs, settings, particle_count)
    (planted,) = sample_runs({"planted": plant(planting)}, BASE_SETTINGS, particle_count)
    results_by_sample = {sample: _analyze_variants(sample) for sample in (*samples, planted)}
    recovery = pd.DataFrame(
        {"variant": name, **_score_recovery(planted, result)}
        for name, result in results_by_sample[planted].items()
    )
    variants = pd.DataFrame(
        {
            "data": sample.name,
            "variant": name,
            **_summarize_variant(result, results[DEFAULT_VARIANT]),
        }
        for sample, results in results_by_sample.items()
        for name, result in results.items()
    )
    sizes = pd.concat(
        results_by_sample[sample][name].tabulate_sizes().assign(data=sample.name, null=null)
        for sample in results_by_sample
        for null, name in NULL_MODEL_VARIANTS.items()
    )
    first_sample = samples[0]
    is_component_partition = compare_with_components(first_sample)
    return ValidationResult(
        "Null models, order rules and thresholds",
        findings=[
            *_format_recovery_findings(recovery.set_index("variant")),
            *(
                finding
                for sample in samples
                for finding in _format_findings(sample, results_by_sample[sample])
            ),
        ],
        checks=check_optimizer(first_sample, is_component_partition),
        tables={
            "variants": ReportTable("Clusters under each variant, as means over frames.", variants),
            "variants_on_planted": ReportTable(
                f"Recovery of planted crystallites of {MIN_SCORED_SIZE} particles or more.",
                recovery,
            ),
            "null_model_sizes": ReportTable(
                "Sizes under each null model.", sizes, create_size_plot("null")
            ),
            "resolution_scan": ReportTable(
                "Clusters against the resolution γ, as means over frames.",
                pd.DataFrame(
                    row
                    for sample in results_by_sample
                    for row in _scan_resolutions(sample, sample is planted)
                ),
                GroupedLinePlot(
                    ("resolution", "Resolution γ"), ("largest", "Largest cluster"), "null"
                ),
            ),
        },
    )


def _analyze_variants(sample: RunSample) -> VariantResults:
    """Return the result of each of `VARIANTS` on `sample`, by name."""
    return {
        name: sample.analyze_variant(replace(settings, symmetry=sample.settings.symmetry))
        for name, settings in VARIANTS.items()
    }


def _compute_frame_means(result: VariantResult) -> dict[str, float]:
    """Return the means over frames of the per-frame cluster statistics."""
    frames = result.tables.frames.assign(singleton_share=result.singleton_fraction)
    columns = (
        "ordered_fraction",
        "clusters",
        "largest",
        "singleton_share",
        "contacts",
        "agreement",
    )
    return {column: float(frames[column].mean()) for column in columns}


def _summarize_variant(result: VariantResult, default: VariantResult) -> dict[str, float | str]:
    """Return the row of the table `variants` for `result`, compared with `default`."""
    models = result.statistics.sizes.models
    rand_indices = map(compute_adjusted_rand_index, default.labels, result.labels, strict=True)
    return {
        **_compute_frame_means(result),
        "rand_index_with_default": float(np.mean(list(rand_indices))),
        **tabulate_interval(result.get_estimate("slope_20_200"), "slope"),
        **tabulate_interval(result.get_estimate("alpha"), "alpha"),
        "best_law": models[0].name if models else "",
    }


def _score_recovery(planted: RunSample, result: VariantResult) -> dict[str, float]:
    """Return the recovery scores of `result` against the ground truth of `planted`."""
    frames = list(zip(planted.frames, result.labels, strict=True))
    matches = pd.concat(match_crystallites(frame, labels) for frame, labels in frames)
    large = matches[matches["size"] >= MIN_SCORED_SIZE]
    rand_indices = [
        compute_adjusted_rand_index(frame.labels["true_track"], labels) for frame, labels in frames
    ]
    return {
        "crystallites": len(large),
        "found": float((large["interior_share"] >= MIN_INTERIOR_FRACTION).mean()),
        "recall": float(large["recall"].mean()),
        "precision": float(large["precision"].mean()),
        "rand_index": float(np.mean(rand_indices)),
    }


def _scan_resolutions(sample: RunSample, is_planted: bool) -> list[dict[str, float | str]]:
    """Return one row per null model and resolution, from the last frames of `sample`."""
    frame_count = max(round(SCANNED_FRAME_FRACTION * len(sample.frames)), 1)
    subsample, rows = sample.with_frames(sample.frames.frames[-frame_count:]), []
    for null, resolutions in RESOLUTIONS.items():
        for resolution in resolutions:
            result = subsample.analyze_variant(
                replace(sample.settings, null=null, resolution=resolution)
            )
            row: dict[str, float | str] = {
                "data": subsample.name,
                "null": null,
                "resolution": resolution,
            }
            rows.append(
                row
                | _compute_frame_means(result)
                | (_score_recovery(subsample, result) if is_planted else {})
            )
    return rows


def _format_recovery_findings(recovery: pd.DataFrame) -> list[str]:
    """Return a finding with the fraction of planted crystallites that each variant finds."""
    scores = [
        f"{name} {row['found']:.0%} (precision {row['precision']:.0%})"
        for name, row in recovery.iterrows()
    ]
    return [
        f"Planted crystallites of {MIN_SCORED_SIZE} particles or more that are found: "
        f"{', '.join(scores)}."
    ]


def _format_findings(sample: RunSample, results: VariantResults) -> list[str]:
    """Return a finding that compares the variants on `sample`."""

    def format_variants(names: Sequence[str]) -> str:
        """Return the largest cluster and the size slope of each variant in `names`."""
        return "; ".join(
            f"{name} {_compute_frame_means(results[name])['largest']:.0f} and "
            f"{format_estimate(results[name].get_estimate('slope_20_200'))}"
            for name in names
        )

    agreement = ", ".join(
        f"{null} {_compute_frame_means(results[name])['agreement']:.0%}"
        for null, name in NULL_MODEL_VARIANTS.items()
    )
    other_variants = [name for name in VARIANTS if name not in NULL_MODEL_VARIANTS.values()]
    return [
        f"{sample.name} ({len(sample.frames)} frames), the largest cluster and the "
        f"{QUANTITIES['slope_20_200'].label}: {format_variants([*NULL_MODEL_VARIANTS.values()])}. "
        f"Under the entropic model: {format_variants(other_variants)}. "
        f"Particles in the same cluster in consecutive restarts: {agreement}."
    ]
