import shutil
import subprocess
import sys
from pathlib import Path

import gsd.hoomd
import networkx as nx
import pandas as pd
import pytest
from references.scenes import make_patches

from quasi2d import Analysis


@pytest.fixture
def input_arguments(tmp_path):
    """Return arguments for a CSV of crystals with 100 and 36 interior particles in 3 frames."""
    frame = pd.DataFrame(make_patches((12, 12, (0, 0)), (8, 8, (30, 0))), columns=["a", "b"])
    pd.concat(frame.assign(shot=shot) for shot in (0, 2, 4)).to_csv(
        tmp_path / "in.csv", index=False
    )
    return tmp_path / "in.csv", "--columns", "x=a,y=b,frame=shot"


def test_options_reach_result_and_findings_are_printed(run_cli, input_arguments, tmp_path):
    options = "--no-report --gamma 4.5 --fps 10 --scale 2 2 --overlap 0.3 --threshold 0.6"
    status, out, _ = run_cli(
        "analyze", *input_arguments, "--out", tmp_path / "out", *options.split()
    )
    assert status == 0
    for phrase in ("CSV", "2 between neighbours", "4-fold, from the data", "not enough data"):
        assert phrase in out
    analysis = Analysis.load(tmp_path / "out")
    assert (analysis.summary.gamma, analysis.summary.settings.overlap) == (4.5, 0.3)
    assert analysis.frames["threshold"].tolist() == [0.6] * 3
    assert analysis.clusters["area"].tolist() == pytest.approx([400, 144] * 3)
    assert analysis.tracks["lifespan"].tolist() == [0.4, 0.4]


def test_exports_open_in_their_own_libraries(run_cli, input_arguments, tmp_path):
    options = "--no-report --per-particle --annotated-gsd --graphml"
    assert run_cli("analyze", *input_arguments, "--out", tmp_path, *options.split())[0] == 0
    particles = pd.read_parquet(tmp_path / "particles.parquet")
    assert particles["x"].tolist() == pd.read_csv(input_arguments[0])["a"].tolist()
    with gsd.hoomd.open(tmp_path / "annotated.gsd") as file:
        tracks = file[2].log["particles/quasi2d/track"]
    assert tracks.tolist() == particles.query("frame == 4")["track"].tolist()
    assert len(nx.read_graphml(tmp_path / "particles.graphml")) == 136
    assert len(nx.read_graphml(tmp_path / "clusters.graphml")) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--workers 0", "workers must be"),
        ("--gamma -1", "gamma must be"),
        ("--overlap 1.5", "overlap must be"),
        ("--threshold 2", "threshold must be"),
        ("--null potts", "potts"),
        ("--image nowhere.png", "nowhere.png"),
        ("--image a.png --no-report", "--no-report"),
    ],
)
def test_invalid_option_prints_message_and_writes_nothing(
    run_cli, input_arguments, tmp_path, options, message
):
    status, _, error = run_cli(
        "analyze", *input_arguments, "--out", tmp_path / "out", *options.split()
    )
    assert status == 1
    assert message in error
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_help_imports_no_numerical_library():
    script = (
        "import sys; from quasi2d.cli import main; main(['analyze', '--help']);"
        "assert not {'numpy', 'pandas', 'numba'} & set(sys.modules)"
    )
    assert b"--per-particle" in subprocess.check_output([sys.executable, "-c", script])


@pytest.mark.slow
def test_overwrite_removes_report_and_keeps_user_figure(run_cli, input_arguments, tmp_path):
    out = tmp_path / "out"
    assert run_cli("analyze", *input_arguments, "--out", out)[0] == 0
    assert "in.csv" in (out / "report.html").read_text()
    (out / "figures" / "mine.png").touch()
    assert run_cli("analyze", *input_arguments, "--out", out, "--no-report", "--overwrite")[0] == 0
    assert not (out / "report.html").exists()
    assert [file.name for file in (out / "figures").iterdir()] == ["mine.png"]


def test_existing_result_is_rejected_before_reading(run_cli, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "data" / "v1" / "analysis" / "summary.json", tmp_path)
    status, _, error = run_cli("analyze", tmp_path / "missing.csv", "--out", tmp_path)
    assert status == 1
    assert "holds a result" in error
    assert "--overwrite" in error
