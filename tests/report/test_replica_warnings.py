from dataclasses import replace

import pytest
from summaries import make_summary

from quasi2d.analysis.results.study import compare_runs
from quasi2d.analysis.statistics import Estimate
from quasi2d.report.findings import generate_study_warnings


def make_replica(name, order):
    run = make_summary(4.4, name=name)
    means = {"mean_order": Estimate.from_error(order, 0.01)}
    return replace(run, statistics=replace(run.statistics, means=means))


@pytest.mark.parametrize(("order", "is_named"), [(0.48, False), (0.89, True)])
def test_disagreeing_replicas_are_named_and_widen_interval(order, is_named):
    study = compare_runs([make_replica("monday", 0.47), make_replica("friday", order)])
    warnings = [text for text in generate_study_warnings(study) if "disagree" in text]
    assert ["monday" in text and "friday" in text for text in warnings] == [True] * is_named
    assert (study.groups[0].statistics.points["mean_order"].error[0] > 0.2) == is_named


def test_replicas_that_disagree_only_on_crystal_fraction_are_named():
    runs = [make_replica("monday", 0.47), make_replica("friday", 0.48)]
    for run, fraction in zip(runs, (0.0, 0.2), strict=True):
        run.statistics.means["crystal_fraction"] = Estimate.from_error(fraction, 0.01)
    warnings = generate_study_warnings(compare_runs(runs))
    assert any("disagree on crystal fraction" in text for text in warnings)
