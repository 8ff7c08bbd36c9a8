"""Sequences of commands that the output rules and the grouping of runs must allow."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from quasi2d import Analysis, Schedule, Summary, VibratedBox, read, record
from quasi2d.figures import compare_runs
from quasi2d.report.findings import generate_study_warnings

RELEASED_SWEEP = Path(__file__).parents[1] / "data" / "v1" / "sweep"
LATTICE = np.indices((12, 12)).reshape(2, -1).T


def write_frames(directory, noise):
    directory.mkdir()
    for index, offsets in enumerate(np.random.default_rng(0).normal(0, noise, (4, 144, 2))):
        np.savetxt(directory / f"f{index}.csv", LATTICE + offsets, delimiter=",")


@pytest.mark.parametrize("pattern", ["", "*.csv", "*"])
def test_analysis_among_its_frame_files_can_be_repeated(run_cli, tmp_path, pattern):
    write_frames(directory := tmp_path / "frames", 0.02)
    arguments = ("analyze", directory / pattern, "--out", directory, "--no-report", "--overwrite")
    assert [run_cli(*arguments)[0] for _ in range(2)] == [0, 0]
    assert Analysis.load(directory).frames["particles"].tolist() == [144] * 4


@pytest.mark.parametrize("is_named", [False, True])
def test_different_experiments_at_one_gamma_are_flagged_or_separate(run_cli, tmp_path, is_named):
    for name, noise in (("crystal", 0.04), ("liquid", 0.2)):
        write_frames(tmp_path / name, noise)
        options = ["--gamma", 4, "--symmetry", 4, "--no-report"] + ["--experiment", name] * is_named
        assert run_cli("analyze", tmp_path / name, "--out", tmp_path / name, *options)[0] == 0
    study = compare_runs(map(Summary.load, sorted(tmp_path.iterdir())))
    warnings = [text for text in generate_study_warnings(study) if "disagree" in text]
    if is_named:
        names = [group.name for group in study.groups]
        assert (names, warnings) == (["experiment crystal", "experiment liquid"], [])
    else:
        assert ["crystal has" in text and "liquid has" in text for text in warnings] == [True]
        assert study.groups[0].statistics.points["mean_order"].error[0] > 0.15


def test_released_and_new_runs_form_one_group(run_cli, tmp_path):
    sweep = shutil.copytree(RELEASED_SWEEP, tmp_path / "sweep")
    options = ["--side", 8, "--height", 1.81, "--warmup", 20, "--frames", 4]
    # A periodic box has no walls, so their friction changes nothing.
    run_cli("simulate", "--gamma", 3, "--wall-friction", 0.3, *options, "--out", sweep / "new.gsd")
    run_cli("analyze", sweep / "new.gsd", "--no-report", "--out", sweep / "new")
    run_cli("analyze", sweep / "runs/gamma-4-0/run.gsd", "--no-report", "--out", sweep / "updated")
    study = compare_runs(map(Summary.load, sorted(sweep.rglob("summary.json"))))
    (group,) = study.groups
    versions = [(run.gamma, run.crystal is not None) for run in group.summaries]
    assert versions == [(2, False), (3, True), (4, True)]
    assert [run.gamma for run in study.duplicates] == [4]


def test_omega_and_frequency_are_mutually_exclusive(run_cli, tmp_path):
    options = ("--gamma", 4, "--side", 8, "--omega", 6, "--frequency", 50)
    status, _, error = run_cli("simulate", *options, "--out", tmp_path / "run.gsd")
    assert (status, "--omega of 6.0 and --frequency of 50.0" in error) == (1, True)


def test_sweep_copied_without_manifests_can_be_repeated(run_cli, tmp_path):
    options = ["--gamma", "2,4", "--side", 8, "--height", 1.81, "--warmup", 20, "--frames", 4]
    sweep = shutil.copytree(RELEASED_SWEEP, tmp_path / "sweep")
    assert run_cli("sweep", *options, "--seed", 1, "--no-report", "--out", sweep)[0] == 0
    copy = shutil.copytree(sweep, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    assert run_cli("sweep", *options, "--seed", 1, "--no-report", "--out", copy)[0] == 0
    assert (copy / "runs.csv").read_bytes() == (sweep / "runs.csv").read_bytes()


def test_record_accepts_a_single_ramp_value(tmp_path):
    path = tmp_path / "run.gsd"
    record(path, VibratedBox(gamma=4, side=8), Schedule(warmup=0, frames=2), ramp=6)
    assert read(path)[-1].log["gamma"] == 6
