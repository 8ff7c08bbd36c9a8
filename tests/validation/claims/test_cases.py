"""Verdicts under several calibrations and order rules, and their packaging for the manual."""

import json
from dataclasses import asdict, replace

import pytest
from PIL import Image
from summaries import make_small_analysis
from synthetic_runs import SweepModel, build_model_study

from quasi2d import InputError
from quasi2d.analysis.statistics import CrystalliteStatistics, Estimate
from quasi2d.core.errors import Quasi2DError
from quasi2d.simulate import VibratedBox
from quasi2d.simulate.model.settings import resolve_parameters
from quasi2d.validation import runner
from quasi2d.validation.claims import Verdict, judge_claims, read_evidence
from quasi2d.validation.claims.cases import Case, find_calibration, is_calibrated
from quasi2d.validation.claims.combination import combine_judgments
from quasi2d.validation.claims.verdicts import Judgment
from quasi2d.validation.documentation import manual
from quasi2d.validation.documentation.packaging import package_study

CASES = [
    Case(name, rule) for name in ("experiment", "transition") for rule in ("voronoi", "weighted")
]
HOLDS, FAILS, CHANCE, UNDECIDED = (
    Verdict.REPRODUCED,
    Verdict.NOT_REPRODUCED,
    Verdict.ALSO_BY_CHANCE,
    Verdict.UNDECIDED,
)


def make_run(gamma=4.5, rule="weighted", **options):
    template = replace(make_small_analysis().summary, notes=())
    parameters = asdict(resolve_parameters(VibratedBox(gamma=gamma, **options)))
    settings = replace(template.settings, neighbors=rule)
    source = replace(template.source, gamma=gamma, parameters=parameters)
    statistics = replace(template.statistics, gamma=gamma)
    return replace(
        template, source=source, settings=settings, resolved=settings, statistics=statistics
    )


def shift_exponent(fit, shift):
    return fit and replace(fit, exponent=Estimate.from_error(fit.exponent.value + shift, 0.005))


@pytest.fixture(scope="module")
def sweep_directory(tmp_path_factory):
    """Return runs in which Eq. 1 changes the size slope, and `transition` changes η."""
    directory = tmp_path_factory.mktemp("sweep")
    for case in CASES:
        for run in build_model_study(SweepModel()).runs:
            slope = shift_exponent(run.sizes.slope_50_500, -2 * (case.order_rule == "voronoi"))
            eta = shift_exponent(run.lifespans.eta, case.calibration == "transition")
            fraction = Estimate.from_error(0.002 + 0.2 * (run.gamma > 5.09), 0.001)
            statistics = replace(
                run,
                means=run.means | {"crystal_fraction": fraction},
                sizes=replace(run.sizes, slope_50_500=slope),
                lifespans=replace(run.lifespans, eta=eta),
                crystallites=CrystalliteStatistics(run.shuffled_sizes, None, run.lifespans),
            )
            summary = make_run(run.gamma, case.order_rule, preset=case.calibration)
            replace(summary, statistics=statistics).save(
                directory / f"{case}-{run.gamma}" / "summary.json"
            )
    return directory


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ([FAILS] * 4, "not reproduced"),
        ([HOLDS, FAILS, HOLDS, FAILS], "depends on the order rule"),
        ([HOLDS, CHANCE, HOLDS, CHANCE], "depends on the order rule"),
        ([HOLDS, HOLDS, FAILS, UNDECIDED], "depends on the calibration"),
        ([HOLDS, HOLDS, HOLDS, FAILS], "depends on the calibration and the order rule"),
        ([HOLDS, UNDECIDED, UNDECIDED, FAILS], "depends on the calibration and the order rule"),
        ([UNDECIDED, FAILS, FAILS, FAILS], "undecided; not reproduced in 3 of 4 cases"),
    ],
)
def test_combined_verdict_names_factor_that_reverses_it(verdicts, expected):
    judgments = [
        Judgment(None, None, None, verdict, case=case)
        for verdict, case in zip(verdicts, CASES, strict=True)
    ]
    assert combine_judgments(judgments).format_verdict() == expected


@pytest.mark.parametrize(
    ("options", "calibration", "expected"),
    [
        ({"preset": "experiment"}, "experiment", True),
        ({}, "transition", True),
        ({"side": 30}, "transition", False),
        ({"friction": 0.2}, None, False),
        ({"frequency": 80}, None, False),
        ({"particles": 9000}, None, False),
        ({"least_rebound": 0.01}, None, False),
    ],
)
def test_calibration_requires_whole_preset(options, calibration, expected):
    run = make_run(**options)
    assert (find_calibration(run), is_calibrated(run)) == (calibration, expected)


def test_claims_are_judged_under_each_case(sweep_directory):
    evidence = read_evidence(sweep_directory)
    claims = judge_claims(evidence)
    assert [study.case for study in evidence.studies] == CASES
    assert evidence.study.transition.quantity == "crystal_fraction"
    assert "No verdict" not in evidence.description
    assert claims["alpha_50_500"].depends_on == ("order rule",)
    assert claims["eta"].depends_on == ("calibration",)
    assert claims["order_rises"].verdict is HOLDS
    assert claims["gamma_c"].verdict is Verdict.BY_CONSTRUCTION
    (stored,) = (claim for claim in claims.to_dict()["claims"] if claim["name"] == "eta")
    assert stored["verdict"] == "depends"
    assert [case["verdict"] for case in stored["cases"]] == [HOLDS, HOLDS, FAILS, FAILS]


def test_method_claims_are_judged_on_each_liquid(sweep_directory):
    measured = {
        case: {"contacts_entropic": Estimate.from_error(9 * (case.order_rule == "voronoi"), 0.1)}
        for case in CASES
    }
    evidence = read_evidence(next(sweep_directory.iterdir())).add_measurements({}, measured)
    assert judge_claims(evidence)["clusters_are_linked"].depends_on == ("order rule",)
    assert "No verdict on the study covers" in evidence.description


def test_packaging_rejects_other_runs_without_changes(tmp_path):
    make_run(height=1.9).save(tmp_path / "sweep" / "summary.json")
    (tmp_path / "old.json").write_text("{}")
    with pytest.raises(InputError, match="not part of the study"):
        package_study([tmp_path / "sweep"], tmp_path)
    assert (tmp_path / "old.json").exists()


def test_manual_is_regenerated_from_packaged_sweep(sweep_directory, tmp_path, monkeypatch):
    study_directory, page = tmp_path / "validation" / "study", tmp_path / "README.md"
    study_directory.mkdir(parents=True)
    (study_directory / "stale.json").write_text("{}")
    names = ("study-exponents", "study-specific-heat", "claims", "unknown")
    page.write_text(
        "".join(f"a\n<!-- generated: {name} -->\nold\n<!-- /generated -->\n" for name in names)
    )
    monkeypatch.setattr(runner, "_run_suites", lambda *_: [])
    grids = {}
    monkeypatch.setattr(manual.images, "write_images", lambda built, _: grids.update(built))

    paths = package_study([sweep_directory], study_directory)
    assert sorted(paths) == sorted(study_directory.iterdir())
    original_size = sum(path.stat().st_size for path in sweep_directory.rglob("summary.json"))
    assert sum(path.stat().st_size for path in paths) < 0.7 * original_size
    assert json.loads(paths[0].read_bytes())["source"]["name"] == paths[0].stem
    with pytest.raises(Quasi2DError, match="unknown generated blocks"):
        manual.regenerate_manual(tmp_path)
    text = page.read_text()
    assert text.count("\nold\n") == 1
    assert "| Clusters, Eq. 1 | Shuffled, Eq. 1 | Clusters, weighted |" in text
    assert "| The exponent of τ in n is 0.24 (Fig. 6a) | depends on the calibration |" in text
    assert [len(grid) for grid in grids.values()] == [len(CASES)] * 3

    monkeypatch.undo()
    manual.images.write_images({"row": [grids["study-transition"][0][:2]]}, tmp_path)
    with Image.open(tmp_path / "row.png") as image:
        assert image.width > 2 * image.height
