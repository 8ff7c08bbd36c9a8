"""The paper's claims about its method, measured on a liquid under each calibration and rule."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from quasi2d.analysis.clustering.clusters import Clusters, build_frame_network, find_clusters
from quasi2d.analysis.clustering.null_models import NullExpectation, WeightedLinks
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics import QUANTITIES, Estimate, format_estimate
from quasi2d.core.frames import Frame
from quasi2d.report.document import ReportTable
from quasi2d.validation.claims.cases import CALIBRATIONS, ORDER_RULES, Case
from quasi2d.validation.method.optimizer_checks import compare_with_components
from quasi2d.validation.method.surrogate_data import cluster_shuffled_order, generate_random_points
from quasi2d.validation.method.variants import (
    LIQUID_GAMMA,
    RunSample,
    VariantResult,
    sample_runs,
    simulate_liquid,
)
from quasi2d.validation.result import ValidationResult

PAPER_PARTICLE_COUNT = 11504
THRESHOLD_FACTORS = frozendict(lower=0.9, default=1.0, higher=1.1)
TABULATED_QUANTITIES = ("slope_20_200", "alpha", "degree_exponent", "largest")
MAX_PARTICLE_COUNT = 10**7


def sections(*, quick: bool) -> list[ValidationResult]:
    """Analyze a liquid of each calibrated preset, and its surrogates, under each order rule.

    Parameters
    ----------
    quick
        Use 24 frames of a quarter of the box, instead of 100 frames of the whole.

    Returns
    -------
    list of ValidationResult
        One result, with the table `chance_by_case` and the estimates in `measured_by_case`.
    """
    rows, measured_by_case = [], {}
    for preset in CALIBRATIONS:
        runs = simulate_liquid(24 if quick else 100, quick=quick, preset=preset)
        (liquid,) = sample_runs(runs, AnalysisSettings(symmetry=4), MAX_PARTICLE_COUNT)
        for rule in ORDER_RULES:
            case = Case(preset, rule)
            sample = replace(liquid, settings=replace(liquid.settings, neighbors=rule))
            surrogates = _analyze_surrogates(sample)
            rows += [
                {"calibration": preset, "order rule": case.rule_label, "data": name}
                | {
                    QUANTITIES[quantity].label: format_estimate(result.get_estimate(quantity))
                    for quantity in TABULATED_QUANTITIES
                }
                for name, result in surrogates.items()
            ]
            measured_by_case[case] = measure_method(sample, surrogates["shuffled order"])
    table = ReportTable(
        f"The simulated liquid at Γ = {LIQUID_GAMMA} and its surrogates, with 95% intervals.",
        pd.DataFrame(rows),
    )
    return [
        ValidationResult(
            "Calibrations and order rules",
            tables={"chance_by_case": table},
            measured_by_case=measured_by_case,
        )
    ]


def measure_method(sample: RunSample, shuffled: VariantResult) -> dict[str, Estimate]:
    """Return the estimates that the claims read, omitting those with insufficient data."""
    # The literal Eq. 4 counts the edges that a null model cuts.
    settings = replace(sample.settings, contact="literal")
    thresholds = {
        side: sample.analyze_variant(replace(settings, threshold_factor=factor))
        for side, factor in THRESHOLD_FACTORS.items()
    }
    default = thresholds["default"]
    geographic = sample.analyze_variant(replace(settings, null="geographic"))
    newman_girvan = sample.analyze_variant(settings, _cluster_with_paper_null)
    gaps = {model.name: model.log_likelihood_gap for model in newman_girvan.statistics.sizes.models}
    estimates = {
        "restart_agreement_entropic": default.estimate_mean(
            default.tables.frames["agreement"] == 1
        ),
        "entropic_equals_components": default.estimate_mean(compare_with_components(sample)),
        "singleton_share_geographic": geographic.estimate_mean(geographic.singleton_fraction),
        "exponential_gap_newman_girvan": gaps.get("exponential"),
        "contacts_entropic": default.get_estimate("mean_contacts"),
        "contacts_newman_girvan": newman_girvan.get_estimate("mean_contacts"),
        "contacts_geographic": geographic.get_estimate("mean_contacts"),
        "degree_exponent_shuffled": shuffled.get_estimate("degree_exponent"),
    }
    for side, result in thresholds.items():
        estimates[f"slope_threshold_{side}"] = result.get_estimate("slope_20_200")
        estimates[f"largest_threshold_{side}"] = result.get_estimate("largest")
    return {name: estimate for name, estimate in estimates.items() if estimate}


def compute_paper_newman_girvan_null(network: WeightedLinks) -> NullExpectation:
    """Return the paper's P = kn·km/κ, where k counts a particle's edges and κ = 2Σk.

    The communities shrink with κ, so it is rescaled to that of the paper's particle count.
    """
    degrees = np.bincount(network.links.ravel(), minlength=len(network.order)).astype(float)
    kappa = 2 * float(degrees.mean()) * PAPER_PARTICLE_COUNT
    return NullExpectation(pair_coefficient=1 / kappa, strength=degrees)


def _cluster_with_paper_null(frame: Frame, settings: AnalysisSettings) -> Clusters:
    network = build_frame_network(frame, settings)
    return find_clusters(network, settings, compute_paper_newman_girvan_null)


def _analyze_surrogates(sample: RunSample) -> dict[str, VariantResult]:
    """Return the results of `sample`, of its shuffled order and of random points, by name."""
    settings = sample.settings
    rng = np.random.default_rng(settings.seed)
    random_frames = [generate_random_points(rng, frame) for frame in sample.frames.frames]
    return {
        "liquid": sample.analyze_variant(settings),
        "shuffled order": sample.analyze_variant(settings, partial(cluster_shuffled_order, rng)),
        "random points": sample.with_frames(random_frames).analyze_variant(settings),
    }
