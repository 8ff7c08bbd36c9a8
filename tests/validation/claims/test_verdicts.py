import functools
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plot_series import get_series
from summaries import GAMMAS, make_summary
from synthetic_runs import SweepModel, build_model_study, draw_rarely_linked_tracks

from quasi2d.analysis.results.study import compare_runs
from quasi2d.analysis.statistics import (
    Curve,
    Estimate,
    Transition,
    connection_statistics,
    lifespan_statistics,
    study_statistics,
)
from quasi2d.analysis.statistics.study import aggregate
from quasi2d.figures.study.trends import build_scaling_plot
from quasi2d.validation.claims import CLAIMS, Evidence, Verdict, judge_claims, read_evidence, shapes
from quasi2d.validation.claims.combination import judge_claim
from quasi2d.validation.claims.estimators import make_deviation_ratio_estimator
from quasi2d.validation.claims.results import CLAIMS_FORMAT
from quasi2d.validation.claims.verdicts import AcceptanceInterval

CONTRADICTING_MODEL = SweepModel(
    gamma_c=4,
    order_slope=-0.002,
    order_curvature=0.02,
    alpha=0,
    alpha_slope=-3,
    cutoff=60,
    cutoff_exponent=0.3,
    eta=-0.4,
    mu=1.5,
    loose_spread=0.7,
    degree_exponent_slope=-2,
    contacts_slope=-1000,
    contacts_curvature=9000,
    contacts_split=1000,
    ordered_fraction=0.46,
    pair_weight_ratio=0.46,
    specific_heat_exponent=0.7,
    clusters=40,
)
# The paper's ρ(n) and k(n) together rule out its exponential ρ(k), so that needs its own model.
PERCOLATING_MODEL = SweepModel(
    cutoff=100, cutoff_exponent=-2.8, alpha=-1.2, geometric_degrees=True, clusters=20
)
CURVED_MODEL = SweepModel(cutoff=400, log_curvature=1, clusters=40)
SHORT_LIVED_MODEL = SweepModel(particles=1000, lifespan=0.2, clusters=50)
# Each estimate from the suites: a value that agrees with the paper, then one that contradicts it.
MEASURED = {
    "slope_threshold_lower": (-2, -1.7),
    "slope_threshold_default": (-2, -2),
    "slope_threshold_higher": (-2, -2.3),
    "largest_threshold_lower": (500, 1500),
    "largest_threshold_higher": (500, 300),
    "exponential_gap_newman_girvan": (0.001, 0.2),
    "contacts_entropic": (500, 0),
    "contacts_newman_girvan": (500, 100),
    "contacts_geographic": (100, 500),
    "singleton_share_geographic": (0.8, 0),
    "restart_agreement_entropic": (1, 0.4),
    "link_probability_ratio": (1, 2),
    "printed_entropy_ratio": (1, -0.4),
    "degree_exponent_shuffled": (1, 1),
}
MODELS_BY_CLAIM = {
    "cutoff_exists": (SweepModel(), SHORT_LIVED_MODEL),
    "clusters_persist": (SweepModel(), SHORT_LIVED_MODEL),
    "cutoff_not_percolation": (SweepModel(), PERCOLATING_MODEL),
    "mean_square_not_percolation": (SweepModel(), PERCOLATING_MODEL),
    "degree_exponential": (PERCOLATING_MODEL, SweepModel()),
    "degree_tail_widens": (SweepModel(), PERCOLATING_MODEL),
    **dict.fromkeys(
        (
            f"{name}_power_law"
            for name in ("cutoff", "mean_square", "lifespan", "deviation", "degree")
        ),
        (SweepModel(), CURVED_MODEL),
    ),
}
# Memoryless links give ½ < μ < 1 on any range of τ, and the shuffled sizes have a constant cutoff.
ALSO_BY_CHANCE_CLAIMS = {
    "relative_spread_falls",
    "deviation_power_law",
    "cutoff_power_law",
    "mean_square_power_law",
    "cutoff_exists",
    "cutoff_not_percolation",
    "mean_square_not_percolation",
}


@functools.cache
def build_evidence(model, is_contradicting=False):
    measured = {
        name: Estimate.from_error(pair[is_contradicting], 0.002) for name, pair in MEASURED.items()
    }
    return Evidence(build_model_study(model), measured)


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.name)
def test_verdict_reverses_on_contradicting_data(claim):
    agreeing_model, contradicting_model = MODELS_BY_CLAIM.get(
        claim.name, (SweepModel(), CONTRADICTING_MODEL)
    )
    agreeing_verdict = (
        Verdict.ALSO_BY_CHANCE if claim.name in ALSO_BY_CHANCE_CLAIMS else Verdict.REPRODUCED
    )
    for evidence, verdict in (
        (build_evidence(agreeing_model), agreeing_verdict),
        (build_evidence(contradicting_model, is_contradicting=True), Verdict.NOT_REPRODUCED),
        (Evidence(None), Verdict.UNDECIDED),
    ):
        judgment = judge_claim(claim, evidence)
        assert judgment.verdict is verdict, f"{judgment.ours} against {claim.accepted}"


def set_small_lifespan_range(lifespans):
    return replace(lifespans, mu=replace(lifespans.mu, x_min=0.01, x_max=0.05))


def test_verdict_is_also_by_chance_when_control_matches_data():
    evidence = build_evidence(SweepModel())
    runs = [
        replace(
            run,
            lifespans=set_small_lifespan_range(run.lifespans),
            loose_lifespans=set_small_lifespan_range(run.loose_lifespans),
            shuffled_sizes=run.sizes,
            shuffled_lifespans=run.lifespans,
            loose_shuffled_lifespans=run.loose_lifespans,
        )
        for run in evidence.study.runs
    ]
    measured = {**evidence.measured, "degree_exponent_shuffled": Estimate.from_error(0.5, 0.01)}
    claims = judge_claims(Evidence(study_statistics(runs), measured))
    with_control = {claim.name for claim in CLAIMS if claim.control}
    by_chance = {
        judgment.claim.name
        for judgment in claims.judgments
        if judgment.verdict is Verdict.ALSO_BY_CHANCE
    }
    assert by_chance == with_control


def test_undecided_control_does_not_rule_out_chance():
    claims = judge_claims(build_evidence(SweepModel()))
    assert claims["eta"].control is None
    rows = dict(zip((claim.name for claim in CLAIMS), claims.to_table()["Verdict"], strict=True))
    assert rows["eta"] == "reproduced, chance not ruled out"
    assert rows["alpha_with_cutoff"] == rows["order_rises"] == "reproduced"
    count = sum(claim["chance_not_ruled_out"] for claim in claims.to_dict()["claims"])
    assert f"Chance is not ruled out for {count} of" in claims.format_verdict_counts()


def test_rare_track_links_are_judged_on_pooled_runs():
    gammas = np.linspace(4.1, 4.8, 8)
    template = build_model_study(SweepModel()).runs[0]
    lifespans = [
        lifespan_statistics(draw_rarely_linked_tracks(seed, 1.2)) for seed in range(len(gammas))
    ]
    assert not any(statistics.eta for statistics in lifespans)
    runs = [
        replace(template, gamma=gamma, lifespans=statistics)
        for gamma, statistics in zip(gammas, lifespans, strict=True)
    ]
    claims = judge_claims(Evidence(study_statistics(runs, gamma_c=5)))
    assert claims["eta"].ours.covers(1.2)
    assert claims["eta"].verdict is claims["clusters_persist"].verdict is Verdict.NOT_REPRODUCED
    assert claims["lifespan_grows"].is_control_undecided
    assert claims["mu"].verdict is Verdict.ALSO_BY_CHANCE


@pytest.mark.parametrize(
    ("model", "verdict"),
    [(SweepModel(), Verdict.BY_CONSTRUCTION), (CONTRADICTING_MODEL, Verdict.NOT_REPRODUCED)],
)
def test_judge_prefers_not_reproduced_to_by_construction(model, verdict):
    evidence = build_evidence(model, is_contradicting=model is CONTRADICTING_MODEL)
    measured = {**evidence.measured, "entropic_equals_components": Estimate.from_error(1, 0)}
    claims = judge_claims(replace(evidence, measured=measured, calibrated=True))
    assert claims["gamma_c"].verdict is claims["restarts_agree"].verdict is verdict


def test_gamma_c_claim_is_undecided_when_gamma_c_is_given():
    study = study_statistics(build_model_study(SweepModel()).runs[:3], gamma_c=5.09)
    assert judge_claims(Evidence(study))["gamma_c"].verdict is Verdict.UNDECIDED


@pytest.mark.parametrize("value", [0, 1])
def test_verdict_is_undecided_when_interval_contains_limit(value):
    assert AcceptanceInterval(0, 1).judge(Estimate.from_error(value, 0.1)) is Verdict.UNDECIDED


@pytest.mark.parametrize("noise", [1e-7, 3e-4, 3e-3])
def test_nonlinearity_estimate_excludes_noise(noise):
    gamma = np.linspace(4.05, 4.85, 9)
    y = (gamma - 4) ** 2 / 10
    nonlinearity = np.std(y - np.polyval(np.polyfit(gamma, y, 1), gamma)) / np.ptp(y)
    curve = Curve.from_arrays(gamma, np.random.default_rng(0).normal(y, noise), noise)
    study = replace(
        study_statistics(build_model_study(SweepModel()).runs[:1], 5), steady_points={"y": curve}
    )
    assert shapes.make_nonlinearity_estimator("y")(Evidence(study)).covers(nonlinearity)


def test_json_and_markdown_contain_every_claim():
    claims = judge_claims(build_evidence(SweepModel()))
    document = json.loads(json.dumps(claims.to_dict(), allow_nan=False))
    assert CLAIMS_FORMAT.migrate(document, "claims.json")["format_version"] == 2
    stored = document["claims"]
    assert len({claim["name"] for claim in stored}) == len(CLAIMS)
    rows = [line for line in claims.markdown().splitlines() if line.startswith("|")]
    assert len(rows) == len(CLAIMS) + 2
    assert {row.replace(r"\|", "").count("|") for row in rows} == {8}


def judge_named_claim(name, evidence):
    return judge_claim(next(claim for claim in CLAIMS if claim.name == name), evidence)


def build_curve_evidence(quantity, gamma, y, error):
    study = study_statistics(build_model_study(SweepModel()).runs[:1], 5)
    return Evidence(replace(study, steady_points={quantity: Curve.from_arrays(gamma, y, error)}))


@pytest.mark.parametrize(("bend", "verdict"), [(0, "reproduced"), (0.35, "not reproduced")])
def test_linearity_detects_bend_at_imprecise_end(bend, verdict):
    x = np.linspace(0, 1, 8)
    error = 0.002 * np.exp(2 * x)
    evidence = build_curve_evidence("mean_order", 4.2 + 0.7 * x, x + bend * x**8, error)
    assert judge_named_claim("order_linear", evidence).verdict == verdict


def test_collinear_noisy_points_do_not_establish_linearity():
    gamma = np.linspace(4.2, 4.9, 8)
    evidence = build_curve_evidence("mean_order", gamma, gamma, 0.1)
    assert judge_named_claim("order_linear", evidence).verdict is Verdict.UNDECIDED


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ((0, 0.1), "reproduced"),
        ((0.2, 0.02), "reproduced"),
        ((0.9, 0.1), "also given by chance"),
        ((0.5, 0.5), "reproduced, chance not ruled out"),
    ],
)
def test_sign_claim_tests_excess_over_control(control, expected):
    typical = {"eta": Estimate.from_error(1, 0.1), "shuffled_eta": Estimate.from_error(*control)}
    evidence = Evidence(replace(build_model_study(SweepModel()), typical=typical))
    assert judge_named_claim("lifespan_grows", evidence).format_verdict() == expected


def test_chi_squared_claim_rejects_rescaled_distribution():
    evidence = build_evidence(SweepModel())
    counts = np.round(4 * np.random.default_rng(0).chisquare(200, 3000))
    clusters = pd.DataFrame({"frame": [0], "size": [2], "degree": [0]})
    connections = connection_statistics(counts, clusters)
    assert connections.chi_squared.distance < 0.03
    runs = [replace(run, connections=connections) for run in evidence.study.runs]
    evidence = Evidence(replace(evidence.study, runs=runs))
    assert judge_named_claim("contacts_chi_squared", evidence).verdict is Verdict.NOT_REPRODUCED


def test_pooled_exponent_includes_uncertainty_of_gamma_c(monkeypatch):
    template = build_model_study(SweepModel()).runs[0]
    runs = [
        replace(
            template,
            gamma=gamma,
            lifespans=lifespan_statistics(draw_rarely_linked_tracks(seed, *parameters)),
        )
        for seed, gamma in enumerate(np.linspace(4.2, 5, 9))
        for parameters in [(1.2, 0.002) if gamma < 4.95 else (-0.5, 0.3)]
    ]
    exact = study_statistics(runs, gamma_c=5.05).typical["eta"]
    transition = Transition(Estimate.from_error(5.05, 0.06), "")
    monkeypatch.setattr(aggregate, "find_transition", lambda *_: transition)
    uncertain = study_statistics(runs).typical["eta"]
    assert uncertain.value == exact.value
    assert uncertain.low < 0.24 < exact.low


def test_intervals_of_ratios_and_fractions_are_not_negative():
    judgments = judge_claims(read_evidence()).judgments
    estimates = [
        estimate
        for judgment in judgments
        if re.search("ratio|fraction|distance|σ on", judgment.claim.quantity)
        for case in judgment.cases
        for estimate in (case.ours, case.control)
        if estimate
    ]
    assert len(estimates) > 10
    assert min(estimate.low for estimate in estimates) >= 0


def test_figure_draws_paper_exponent_with_judged_sign():
    study = compare_runs([make_summary(gamma) for gamma in GAMMAS], 5.09)
    series = get_series(build_scaling_plot(study, "cutoff"))
    ((x, y, *_),) = (values for name, values in series.items() if "paper" in name)
    accepted = next(claim.accepted for claim in CLAIMS if claim.name == "cutoff_exponent")
    assert accepted.low < np.polyfit(np.log(x), np.log(y), 1)[0] < accepted.high < 0


def test_claims_pool_no_lifespans_across_frame_intervals():
    runs = [make_summary(gamma).statistics for gamma in GAMMAS]
    estimator = make_deviation_ratio_estimator("loose_lifespans", (50, 500))
    equal, mixed = (
        estimator(Evidence(study=study_statistics(runs, 5.09, strides=strides)))
        for strides in ([1] * len(runs), range(1, len(runs) + 1))
    )
    assert (equal is None, mixed is None) == (False, True)
