import pytest
from summaries import make_small_analysis, make_summary

from quasi2d.report.document import ReportPage
from quasi2d.report.html.writer import _write_page_files
from quasi2d.runtime.manifest import write_manifest


@pytest.fixture
def written_pages(monkeypatch):
    """Collect the pages that the command writes, and skip their sections to save time."""
    written = []

    def write_findings_only(page, directory):
        written.append(page)
        return _write_page_files(ReportPage(page.title, page.findings, []), directory)

    monkeypatch.setattr("quasi2d.report.html.writer._write_page_files", write_findings_only)
    return written


def test_report_on_single_run_uses_run_page_and_requires_overwrite(
    run_cli, written_pages, tmp_path
):
    make_small_analysis().save(tmp_path)
    assert run_cli("report", tmp_path, "--out", tmp_path)[0] == 0
    status, _, stderr = run_cli("report", tmp_path, "--out", tmp_path)
    assert status == 1
    assert "--overwrite" in stderr
    [page] = written_pages
    assert page.title.startswith("Crystals in")


def test_report_prints_study_findings(run_cli, written_pages, tmp_path):
    for gamma in (4.4, 4.6, 4.8):
        make_summary(gamma).save(tmp_path / "runs" / f"{gamma}.json")
    status, stdout, _ = run_cli("report", tmp_path / "runs", "--gamma-c", 5, "--out", tmp_path)
    assert status == 0
    assert "Γc = 5 was given" in stdout
    assert "(3 values of Γ), ρ(n) ∝ n^α exp(−n/n*) for n ≥ 20: α = −" in stdout


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "no runs"),
        (["missing"], "missing holds no finished analysis"),
        (["damaged.json"], "damaged.json is damaged"),
        (["run.json", "--gamma-c", "0"], "--gamma-c must be positive"),
    ],
)
def test_report_rejects_invalid_input_without_writing(
    run_cli, monkeypatch, tmp_path, arguments, expected_message
):
    monkeypatch.chdir(tmp_path)
    make_summary(4.4).save("run.json")
    (tmp_path / "damaged.json").write_text("{")
    status, _, stderr = run_cli("report", *arguments, "--out", "out")
    assert status == 1
    assert expected_message in stderr
    assert sorted(file.name for file in tmp_path.iterdir()) == ["damaged.json", "run.json"]


def test_report_overwrite_removes_old_figures_and_keeps_user_files(
    run_cli, written_pages, tmp_path
):
    make_summary(4.4).save(tmp_path / "run.json")
    (tmp_path / "figures").mkdir()
    old_files = [tmp_path / "report.html", tmp_path / "figures" / "old.png"]
    for path in (*old_files, tmp_path / "figures" / "user.png"):
        path.touch()
    write_manifest(tmp_path / "report.html", old_files)
    assert run_cli("report", tmp_path / "run.json", "--out", tmp_path, "--overwrite")[0] == 0
    assert [file.name for file in (tmp_path / "figures").iterdir()] == ["user.png"]
