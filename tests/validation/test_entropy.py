from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from synthetic_runs import SweepModel, build_model_study

from quasi2d.analysis.statistics import Estimate, study_statistics
from quasi2d.validation import entropy
from quasi2d.validation.entropy import divergence, ensembles, study_findings


def test_check_ensemble_passes():
    result = entropy.check_ensemble()
    assert [check.name for check in result.checks if not check.holds] == []
    assert result.measured["link_probability_ratio"].covers(1)


def test_check_enumeration_fails_with_printed_sign(monkeypatch):
    monkeypatch.setattr(
        ensembles, "compute_ensemble_entropy", lambda x, *_: ensembles.compute_printed_entropy(x)
    )
    checks = ensembles.check_enumeration(ensembles.enumerate_multiplexes(), 0.19)
    assert [check.name for check in checks if not check.holds] == ["Enumerated entropy at x = 0.19"]


def test_maximize_entropy_solves_jaynes_die_problem():
    probabilities = ensembles.maximize_entropy(np.arange(1.0, 7), 4.5)
    assert probabilities == pytest.approx(
        [0.0544, 0.0788, 0.1142, 0.1654, 0.2398, 0.3475], abs=1e-4
    )


@pytest.mark.parametrize("x", [1e-3, 0.09, 0.4])
def test_solve_bounded_multiplier_gives_requested_mean(x):
    rate = study_findings.solve_bounded_multiplier(x)
    assert stats.truncexpon(rate, scale=1 / rate).mean() == pytest.approx(x)


def test_detection_power_decreases_with_noise():
    precise = divergence.StudyDesign(
        np.linspace(4.1, 4.8, 8), 0.18, 0.185, np.full(8, 1e-6), Estimate.from_error(5, 0)
    )
    noisy = replace(precise, error=np.full(8, 3e-3))
    powers = [divergence.estimate_detection_power(design, 10) for design in (precise, noisy)]
    assert powers[0]["divergence found"].tolist()[2:] == [1, 0, 0]
    assert powers[0]["divergence excluded"].tolist()[2:] == [0, 1, 1]
    assert powers[1][["divergence found", "divergence excluded"]].max(axis=None) < 0.3
    assert "no evidence against" in divergence.format_power_finding(powers[1])
    assert "no evidence against" not in divergence.format_power_finding(powers[0])


def test_analyze_study_entropy_has_tables_only_with_transition():
    study = build_model_study(SweepModel())
    result = entropy.analyze_study_entropy(study, quick=True)
    assert len(result.findings) == 8
    assert "Σw is 1.000 of" in result.findings[2]
    assert result.tables["entropy_slope"].rows["dS/dε"].max() < 0
    assert entropy.analyze_study_entropy(study_statistics(study.runs[:2])).tables == {}
