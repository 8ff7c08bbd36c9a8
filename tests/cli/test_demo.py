import pytest

from quasi2d import Analysis


@pytest.mark.slow
def test_demo_produces_liquid_and_coexisting_crystal(run_cli, tmp_path):
    assert run_cli("demo", "--out", tmp_path)[0] == 0
    below, above = (Analysis.load(tmp_path / side) for side in ("below", "above"))
    liquid, crystal = (run.clusters.query("cluster == 0") for run in (below, above))
    assert liquid["coherence"].mean() < 0.4 < 0.6 < crystal["coherence"].mean()
    assert below.frames["solid_fraction"].mean() < 0.01
    assert above.frames["solid_fraction"].between(0.25, 0.6).all()
    assert abs(above.crystallites[["x", "y"]].iloc[0]).max() < 1
    assert (tmp_path / "figures" / "crystallites-above.png").is_file()


def test_demo_keeps_existing_demo(run_cli, tmp_path):
    (tmp_path / "above").mkdir()
    (tmp_path / "report.html").write_text("first demo")
    status, stdout, _ = run_cli("demo", "--out", tmp_path)
    assert status == 0
    assert "already run" in stdout
    assert (tmp_path / "report.html").read_text() == "first demo"


def test_demo_rejects_directory_with_other_report(run_cli, tmp_path):
    (tmp_path / "report.html").write_text("user report")
    status, _, stderr = run_cli("demo", "--out", tmp_path)
    assert status == 1
    assert "never replaced" in stderr
    assert (tmp_path / "report.html").read_text() == "user report"
