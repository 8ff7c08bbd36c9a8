import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from summaries import make_small_analysis

from quasi2d import ReadOptions, analyze, read
from quasi2d.analysis.statistics import size_statistics
from quasi2d.report.blocks.run_tables import build_exponent_table
from quasi2d.report.findings import format_cluster_findings, format_run_findings
from quasi2d.report.pages.run import build_run_page
from quasi2d.simulate import Planting, plant


def test_findings_do_not_import_matplotlib():
    script = (
        "import sys, quasi2d.report.findings, quasi2d.report.document\n"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_run_page_lists_terminal_findings():
    analysis = make_small_analysis()
    page, cluster_findings = build_run_page(analysis), format_cluster_findings(analysis)
    assert page.findings[0] == f"Crystal: {format_run_findings(analysis)['crystal']}"
    assert {"order", "largest", "sizes", "contacts", "tracks"} <= cluster_findings.keys()
    (section,) = (section for section in page.sections if "Navarro and Falcón" in section.title)
    page_texts = [item.partition(": ")[2] for item in section.blocks[1].items]
    assert page_texts == list(cluster_findings.values())


def test_findings_describe_planted_grains():
    planting = Planting(frames=3, side=40, symmetry=6, sizes=(80, 200), lifespan=math.inf)
    truth = plant(planting)
    findings = format_run_findings(analyze(read(truth, ReadOptions(fps=4, length_unit="mm"))))
    assert findings["crystal"] == "yes, hexagonal"
    percentage = float(findings["solid"].partition("%")[0])
    assert percentage == pytest.approx(100 * 280 / len(truth[0]), rel=0.25)
    assert "2.0 of 50 particles or more" in findings["grains"]
    assert findings["duration"].startswith("the longest lasts at least 3 of 3 frames (0.5 s)")
    assert " mm " in findings["spacing"]


def test_random_points_have_no_crystal():
    findings = format_run_findings(analyze(np.random.default_rng(0).random((1000, 2))))
    assert findings["crystal"].startswith("none")
    assert "solid" not in findings


def test_each_snapshot_has_its_own_symmetry():
    frames = [
        plant(Planting(frames=1, side=30, symmetry=symmetry, sizes=(150,)))[0]
        for symmetry in (4, 6)
    ]
    findings = format_run_findings(analyze(read(frames, ReadOptions(snapshots=True))))
    assert findings["snapshot 1"].startswith("frame 0: square,")
    assert findings["snapshot 2"].startswith("frame 1: hexagonal,")
    assert "duration" not in findings


def test_rejected_size_fit_gives_no_exponent_or_binned_slope():
    rng = np.random.default_rng(0)
    sizes = size_statistics([*rng.integers(20, 300, 3000), *rng.integers(2000, 2100, 1000)])
    assert sizes.fit_rejected
    assert sizes.slope_20_200
    summary = make_small_analysis().summary
    summary = replace(summary, statistics=replace(summary.statistics, sizes=sizes))
    rows = build_exponent_table(summary).rows
    size_rows = rows[rows["exponent"].str.contains("ρ(n)", regex=False)]
    assert list(size_rows["this run"]) == ["the fit is rejected"] * 3
