"""Sweeps, whose tables must not depend on the executor or on interruptions."""

import itertools
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

from quasi2d import AnalysisSettings, InputError, Quasi2DError, Schedule
from quasi2d.runtime.manifest import MANIFEST_SUFFIX
from quasi2d.simulate import Apparatus
from quasi2d.sweep import SweepPlan, run_sweep
from quasi2d.sweep.job import SweepJob

PLAN = SweepPlan(
    gammas=[4, 6],
    replicas=2,
    apparatus=Apparatus(side=12),
    schedule=Schedule(warmup=1000, frames=30),
)
OPTIONS = shlex.split("--gamma 4:6:2 --replicas 2 --side 12 --warmup 1000 --frames 30")


def read_tables(directory):
    return {
        str(path.relative_to(directory)): path.read_bytes()
        for name in ("frames.csv", "clusters.parquet", "tracks.parquet", "events.parquet")
        for path in directory.glob(f"runs/*/analysis/{name}")
    }


@pytest.fixture(scope="module")
def sweep_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sweep")
    assert len(run_sweep(PLAN, directory, workers=1)) == 4
    return directory


def test_replicas_differ(sweep_directory):
    first, second = (
        pd.read_csv(path) for path in sweep_directory.glob("runs/gamma-4-*/analysis/frames.csv")
    )
    assert not first["mean_order"].equals(second["mean_order"])


def test_two_workers_without_trajectories_give_same_tables(sweep_directory, tmp_path):
    fractions = []
    plan = replace(PLAN, keep_trajectories=False)
    run_sweep(
        plan, tmp_path, workers=2, progress=lambda done, total: fractions.append(done / total)
    )
    assert len(read_tables(sweep_directory)) == 16
    assert read_tables(tmp_path) == read_tables(sweep_directory)
    assert not list(tmp_path.rglob("*.gsd"))
    assert fractions[-1] == 1


def test_progress_is_monotonic_with_partly_written_file(monkeypatch, tmp_path):
    readings, fractions = itertools.cycle([0.5, 0.0]), []
    monkeypatch.setattr(SweepJob, "get_progress_fraction", lambda _: next(readings))
    monkeypatch.setattr("quasi2d.sweep.runner.PROGRESS_INTERVAL_SECONDS", 0.001)
    plan = replace(PLAN, gammas=[4], replicas=1)
    run_sweep(plan, tmp_path, workers=1, progress=lambda done, _: fractions.append(done))
    assert fractions[:2] == [0.5, 0.5]


def test_dask_executor_gives_same_tables(sweep_directory, tmp_path):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster:
        run_sweep(PLAN, tmp_path, scheduler=cluster.scheduler_address)
    assert read_tables(tmp_path) == read_tables(sweep_directory)


def test_sweep_reports_scheduler_without_workers_that_stops(tmp_path, caplog):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(Quasi2DError, match="lost a run"):
            run_sweep(PLAN, tmp_path, scheduler=address, progress=lambda *_: cluster.close())
    assert "no workers yet" in caplog.text


def test_job_error_names_run(tmp_path):
    (sentinel_path := tmp_path / "sentinel").touch()
    job = SweepJob(PLAN, PLAN.list_runs()[0], tmp_path / "gamma-4-0", sentinel_path)
    job.directory.mkdir()
    job.trajectory_path.touch()
    (job.directory / "run.gsd.checkpoint.npz").touch()
    with pytest.raises(InputError, match=r"^Run gamma-4-0: .* is damaged"):
        job.execute()


def wait_until(condition, sweep):
    while not (result := condition()):
        assert sweep.poll() is None, sweep.stderr.read()
        time.sleep(0.05)
    return result


def find_busy_workers(sweep):
    return [
        child
        for child in psutil.Process(sweep.pid).children()
        if child.is_running() and any(file.path.endswith("run.gsd") for file in child.open_files())
    ]


def start_sweep(directory, options=OPTIONS):
    command = [
        sys.executable,
        "-m",
        "quasi2d",
        "sweep",
        "--workers=2",
        "--out",
        directory,
        *options,
    ]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def test_sweep_resumes_after_killed_worker_and_killed_runner(sweep_directory, tmp_path, run_cli):
    with start_sweep(tmp_path) as sweep:
        wait_until(lambda: find_busy_workers(sweep), sweep)[0].kill()
        assert any("A worker terminated" in line for line in sweep.stderr)
        finished = wait_until(lambda: list(tmp_path.glob("runs/*/analysis/summary.json")), sweep)[0]
        sweep.kill()
        # The pipe closes only when every worker has exited.
        sweep.stderr.read()
    modification_time = finished.stat().st_mtime_ns
    assert len(read_tables(tmp_path)) < 16
    status, *_ = run_cli("sweep", "--workers=1", "--out", tmp_path, *OPTIONS)
    assert (status, finished.stat().st_mtime_ns) == (0, modification_time)
    assert read_tables(tmp_path) == read_tables(sweep_directory)
    assert (tmp_path / "report.html").exists()
    assert all(path.name.endswith(MANIFEST_SUFFIX) for path in tmp_path.rglob(".*"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_sigint_stops_sweep_and_workers(tmp_path):
    long_options = shlex.split("--gamma 4,6 --side 12 --warmup 1000000 --frames 30")
    with start_sweep(tmp_path, long_options) as sweep:
        wait_until(lambda: len(list(tmp_path.glob("runs/*/.progress"))) == 2, sweep)
        os.killpg(sweep.pid, signal.SIGINT)
        assert sweep.stderr.read().endswith("quasi2d: interrupted.\n")
    assert sweep.returncode == 130


def test_summary_omits_local_path(sweep_directory):
    summary = (sweep_directory / "runs/gamma-4-0/analysis/summary.json").read_text(encoding="utf-8")
    assert '"runs/gamma-4-0/run.gsd"' in summary
    assert sweep_directory.name not in summary


def test_sweep_rejects_changed_settings(sweep_directory):
    original_tables = read_tables(sweep_directory)
    with pytest.raises(InputError, match=r"`height` 1\.88, not 1\.9"):
        run_sweep(replace(PLAN, apparatus=Apparatus(side=12, height=1.9)), sweep_directory)
    with pytest.raises(InputError, match="`null` entropic, not geographic"):
        run_sweep(replace(PLAN, settings=AnalysisSettings(null="geographic")), sweep_directory)
    assert read_tables(sweep_directory) == original_tables


def test_finished_sweep_skips_jobs_and_returns_all_runs(sweep_directory, caplog):
    caplog.set_level("INFO", "quasi2d")
    assert len(run_sweep(replace(PLAN, gammas=[4]), sweep_directory)) == 4
    assert "0 of 2 runs to do" in caplog.text


def test_sweep_rejects_directory_with_other_result(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="not part of a sweep"):
        run_sweep(PLAN, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is damaged"),
        ("[]", "is damaged"),
        ('{"format_version": 1}', "is damaged"),
        ('{"format_version": 2, "settings": {}}', "is damaged"),
        ('{"format_version": 99, "settings": {}}', "newer quasi2d"),
    ],
)
def test_sweep_rejects_unreadable_sweep_file(tmp_path, text, message):
    (tmp_path / "sweep.json").write_text(text)
    with pytest.raises(InputError, match=message):
        run_sweep(PLAN, tmp_path)


def test_command_rejects_run_threshold_without_trajectories(run_cli, tmp_path):
    config = tmp_path / "sweep.toml"
    config.write_text('[sweep]\ntrajectories = false\nthreshold = "run"')
    status, _, error = run_cli("sweep", "--config", config, "--out", tmp_path, *OPTIONS)
    assert status == 1
    assert "combined with --no-trajectories" in error


def test_sweep_rejects_insufficient_disk_space(sweep_directory, tmp_path, monkeypatch):
    used_bytes = sum(path.stat().st_size for path in sweep_directory.rglob("*") if path.is_file())
    usage = shutil.disk_usage(tmp_path)._replace(free=used_bytes // 2)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(InputError, match="Free some space"):
        run_sweep(PLAN, tmp_path)
