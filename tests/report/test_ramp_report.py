"""A run in which Γ changes is reported as a ramp, and never pooled as a steady run."""

from dataclasses import replace

import pytest
from matplotlib.figure import Figure
from summaries import GAMMAS, make_summary

from quasi2d import AnalysisSettings, Schedule, VibratedBox, analyze, read, record
from quasi2d.analysis.results.summary import Summary
from quasi2d.figures import compare_runs, plot_hysteresis
from quasi2d.report.findings import format_cluster_findings, format_run_findings
from quasi2d.report.pages.run import build_run_page
from quasi2d.report.pages.study import build_study_page

SETTINGS = AnalysisSettings(sampled_frames=1)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ramp")
    box = VibratedBox(gamma=1.5, side=16, height=1.78)
    schedule = Schedule(warmup=20, frames=90, cycles_per_frame=4)
    record(directory / "ramp.gsd", box, schedule, ramp=[6, 6, 2.5])
    return directory


@pytest.fixture(scope="module")
def analysis(directory):
    return analyze(directory / "ramp.gsd", SETTINGS, gamma=4, out=directory / "analysis")


def test_ramp_has_branches_of_its_frames_and_no_gamma(analysis, directory):
    summary = Summary.load(directory / "analysis")
    assert (summary.gamma, summary.statistics.steady.verdict) == (None, "ramp")
    assert summary.statistics.ramp == analysis.summary.statistics.ramp
    assert summary.statistics.ramp.turning_points == pytest.approx((1.65, 6, 2.5))
    loop, order = summary.statistics.ramp.loops["mean_order"], analysis.frames["mean_order"]
    for branch, values in ((loop.rising, order[:60]), (loop.falling, order[60:])):
        table = branch.table()
        assert table["y"] @ table["count"] == pytest.approx(values.sum())


def test_constant_part_of_ramp_is_no_ramp(directory):
    summary = analyze(read(directory / "ramp.gsd")[35:55], SETTINGS, gamma=6).summary
    assert len(compare_runs([summary]).groups) == 1


def test_run_report_shows_loop_and_no_pooled_statistics(analysis):
    assert list(format_run_findings(analysis)) == ["ramp", "rising", "falling", "hysteresis"]
    assert "not pooled" in format_cluster_findings(analysis)["clusters"]
    sections = build_run_page(analysis).sections
    assert [section.title for section in sections] == ["Ramp", "Temperatures", "Settings"]
    assert set(sections[0].blocks[0].panels[0].rows["series"]) == {"rising", "falling"}
    ax = plot_hysteresis(analysis, "mean_order", Figure().add_subplot())
    expected = analysis.summary.statistics.ramp.loops["mean_order"].rising.y
    assert tuple(ax.lines[0].get_ydata()) == expected


def test_study_excludes_ramps(analysis):
    runs = [make_summary(gamma) for gamma in GAMMAS]
    source = replace(runs[0].source, parameters={**runs[0].source.parameters, "ramp": [6]})
    version_1_ramp = replace(runs[0], source=source, crystal=None)
    study = compare_runs([*runs, analysis.summary, version_1_ramp])
    assert (len(study.summaries), len(study.groups), len(study.ramps)) == (len(runs), 1, 2)


@pytest.mark.usefixtures("analysis")
def test_study_report_of_ramps_alone_has_their_loops(directory):
    page = build_study_page([directory / "analysis"])
    assert [section.title for section in page.sections] == ["Ramps"]
    assert "excluded from the trends" in page.warnings[0]
