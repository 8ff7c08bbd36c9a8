"""Files that a release wrote open completely, and can be resumed and extended."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from quasi2d import Analysis, Summary, analyze, read
from quasi2d.cli import main
from quasi2d.report import write_run_report
from quasi2d.validation.claims import judge_claims, read_evidence
from quasi2d.validation.claims.results import CLAIMS_FORMAT

VERSION_1 = Path(__file__).parent / "data" / "v1"
BOX_OPTIONS = "--side 8 --height 1.81 --warmup 20 --seed 1"


@pytest.fixture(autouse=True)
def copy_released_files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(VERSION_1, tmp_path / "v1"))


def run_command(command_line):
    main(shlex.split(command_line))


def assert_contains(current, stored, path="document"):
    """Assert that every key and value of the JSON value `stored` is in `current`."""
    if isinstance(stored, dict):
        for key in stored.keys() - {"format_version"}:
            assert_contains(current[key], stored[key], f"{path}.{key}")
    elif isinstance(stored, list):
        for index, pair in enumerate(zip(current, stored, strict=True)):
            assert_contains(*pair, f"{path}[{index}]")
    else:
        assert current == stored, path


def test_trajectory_opens_with_metadata_and_log():
    run = read("run.gsd")
    assert [frame.step for frame in run] == [30, 40, 50, 60]
    assert (run.source.gamma, run.source.ticks_per_second) == (4, 100)
    assert run.source.parameters["height"] == 1.81
    assert run[0].positions.shape == (74, 2)
    assert run[0].box.periodic == (True, True)
    assert run[0].log["gamma"] == 4


def test_checkpoint_resumes_and_extends_trajectory():
    run_command(f"simulate --gamma 4 {BOX_OPTIONS} --frames 6 --out run.gsd --resume")
    stored, extended = read(VERSION_1 / "run.gsd"), read("run.gsd")
    assert [frame.step for frame in extended] == [30, 40, 50, 60, 70, 80]
    for index, frame in enumerate(stored):
        assert np.array_equal(extended[index].positions, frame.positions)
    assert not np.array_equal(extended[4].positions, extended[3].positions)


def test_checkpoint_starts_another_run():
    options = "--gamma 4 --side 8 --height 1.81 --warmup 0 --frames 1 --cycles-per-frame 1"
    run_command(f"simulate {options} --start-from run.gsd --out next.gsd")
    start, later = read("run.gsd")[-1], read("next.gsd")[0]
    displacements = (later.positions - start.positions + 4) % 8 - 4
    assert 0 < np.abs(displacements).mean() < 0.3


def test_planted_data_open_with_ground_truth():
    run = read("planted.gsd")
    assert run.source.parameters["planting"]["sizes"] == [30, 40]
    for frame in run:
        tracks = frame.labels["true_track"]
        assert sorted(np.unique_counts(tracks[tracks >= 0]).counts) == [30, 40]


@pytest.mark.parametrize("directory", ["analysis", "sweep/runs/gamma-2-0/analysis"])
def test_summary_keeps_every_stored_value(directory):
    Summary.load(directory).save("saved.json")
    stored = json.loads(Path(directory, "summary.json").read_bytes())
    assert_contains(json.loads(Path("saved.json").read_bytes()), stored)


def test_analysis_tables_equal_those_of_a_new_analysis():
    stored, current = Analysis.load("analysis"), analyze("planted.gsd", per_particle=True)
    for name in ("frames", "clusters", "tracks", "events"):
        expected = getattr(stored, name).rename(columns={"solid_fraction": "high_order_fraction"})
        assert len(expected)
        actual = getattr(current, name)[expected.columns]
        pd.testing.assert_frame_equal(actual, expected, check_dtype=False, atol=1e-6)
    particles = pd.read_parquet("analysis/particles.parquet")
    pd.testing.assert_frame_equal(current.particles[particles.columns], particles, atol=1e-6)
    assert np.array_equal(stored.last_frame.labels["track"], current.last_frame.labels["track"])


def test_analysis_gives_a_report():
    write_run_report(Analysis.load("analysis"), "analysis")
    assert "planted.gsd" in Path("analysis/report.html").read_text()


def test_analysis_is_overwritten_without_stale_or_lost_files():
    Path("analysis/notes.txt").write_text("mine")
    run_command("analyze run.gsd --out analysis --overwrite --no-report")
    assert Summary.load("analysis").gamma == 4
    assert not Path("analysis/particles.parquet").exists()
    assert Path("analysis/notes.txt").read_text() == "mine"


def test_sweep_keeps_stored_runs_and_adds_new_ones():
    run_command(f"sweep --gamma 2,3,4 {BOX_OPTIONS} --frames 4 --workers 1 --out sweep")
    for path in VERSION_1.glob("sweep/runs/**/*.*"):
        if path.is_file():
            assert path.relative_to(VERSION_1).read_bytes() == path.read_bytes()
    assert Summary.load("sweep/runs/gamma-3-0/analysis").gamma == 3
    assert Path("sweep/report.html").is_file()


def test_sweep_repeats_missing_run_with_stored_seed():
    name = "sweep/runs/gamma-4-0"
    shutil.rmtree(name)
    run_command(f"sweep --gamma 2,4 {BOX_OPTIONS} --frames 4 --workers 1 --no-report --out sweep")
    stored, repeated = (Summary.load(root / name / "analysis") for root in (VERSION_1, Path()))
    assert repeated.source.parameters["seed"] == stored.source.parameters["seed"]


def test_claims_keep_stored_names_and_keys():
    stored = CLAIMS_FORMAT.migrate(json.loads(Path("claims.json").read_bytes()), "claims.json")
    current = judge_claims(read_evidence()).to_dict()
    assert stored.keys() <= current.keys()
    current_claims = {claim["name"]: claim for claim in current["claims"]}
    for claim in stored["claims"]:
        assert claim.keys() <= current_claims[claim["name"]].keys()
