import json
from dataclasses import replace

import numpy as np
import pytest
from synthetic_runs import SweepModel, build_model_study

from quasi2d import AnalysisSettings, Frame, Summary, analyze
from quasi2d.core.frames import FrameList
from quasi2d.validation import runner
from quasi2d.validation.claims import CLAIMS, read_evidence
from quasi2d.validation.result import Check, ValidationResult


@pytest.fixture(scope="module")
def sweep_directory(tmp_path_factory):
    """Return a directory of summaries of an experiment that agrees with most claims."""
    directory = tmp_path_factory.mktemp("sweep")
    points = np.random.default_rng(0).random((200, 2))
    template = analyze(FrameList([Frame(points)])).summary
    template = replace(template, resolved=replace(template.resolved, symmetry=4), notes=())
    for number, run in enumerate(build_model_study(SweepModel()).runs):
        source = replace(template.source, gamma=run.gamma)
        replace(template, source=source, statistics=run).save(
            directory / str(number) / "summary.json"
        )
    return directory


@pytest.mark.parametrize(("measured", "expected_status"), [(1, 0), (np.nan, 1)])
def test_validate_exit_status_depends_only_on_checks(
    run_cli, monkeypatch, sweep_directory, tmp_path, measured, expected_status
):
    result = ValidationResult("A suite", checks=[Check("<b>one</b>", measured, 0, 2)])
    monkeypatch.setattr(runner, "_run_suites", lambda *_: [result])
    status, _, stderr = run_cli("validate", "--out", tmp_path, "--sweep", sweep_directory)
    claims = json.loads((tmp_path / "claims.json").read_text())["claims"]
    assert status == expected_status
    assert ("These checks fail" in stderr) == bool(expected_status)
    assert len(claims) == len(CLAIMS)
    assert {"reproduced", "not reproduced"} < {claim["verdict"] for claim in claims}
    assert "&lt;b&gt;one" in (tmp_path / "report.html").read_text()
    assert "holds a result" in run_cli("validate", "--out", tmp_path)[2]


def test_validate_rejects_sweep_without_runs(run_cli, tmp_path):
    status, _, stderr = run_cli("validate", "--out", tmp_path / "out", "--sweep", tmp_path)
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert "holds no finished analysis" in stderr


def test_read_evidence_marks_experiment_as_not_simulated(sweep_directory):
    evidence = read_evidence(sweep_directory / "0", gamma_c=5)
    assert (evidence.simulated, evidence.calibrated) == (False, False)
    assert "Γc = 5 was given" in evidence.description


@pytest.mark.parametrize(
    ("settings", "seconds", "warning"),
    [
        (AnalysisSettings(threshold=0.6), 0.1, "threshold = 0.6"),
        (AnalysisSettings(threshold="run", threshold_factor=0.9), 0.1, "threshold_factor = 0.9"),
        (AnalysisSettings(), 0.002, "0.002 s apart"),
    ],
)
def test_read_evidence_warns_about_deviations_from_paper_method(
    sweep_directory, tmp_path, settings, seconds, warning
):
    summary = Summary.load(sweep_directory / "0")
    assert read_evidence(sweep_directory / "0").warnings == []
    replace(summary, settings=settings, seconds_per_frame=seconds).save(tmp_path / "summary.json")
    evidence = read_evidence(tmp_path)
    assert [warning in text for text in evidence.warnings] == [True]
    assert "not the literal Eq. 1" in evidence.description


@pytest.mark.slow
def test_quick_validation_passes_and_measures_all_claim_inputs(run_cli, tmp_path):
    assert run_cli("validate", "--out", tmp_path, "--quick")[0] == 0
    claims = json.loads((tmp_path / "claims.json").read_text())["claims"]
    # Under Eq. 1, a higher threshold leaves a quick run too few large clusters to fit.
    assert all(
        claim["ours"] or any(case["ours"] for case in claim["cases"])
        for claim in claims
        if not claim["data"].endswith("study")
    )
