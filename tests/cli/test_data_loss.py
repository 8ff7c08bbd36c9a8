"""No command loses a file that it read or that quasi2d did not write."""

import os
import shutil
import signal
import subprocess
import sys
from contextvars import Context
from pathlib import Path

import pandas as pd
import pytest
from output_files import (
    PLANTING_OPTIONS,
    SIMULATION_OPTIONS,
    skip_report_figures,
    snapshot_files,
    write_positions,
)

import quasi2d
from quasi2d import InputError
from quasi2d.report.html import writer
from quasi2d.runtime.manifest import MANIFEST_SUFFIX
from quasi2d.simulate.synthetic.export import write_synthetic


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    skip_report_figures(monkeypatch)


@pytest.fixture
def run_ok(run_cli):
    def run_command(*arguments):
        status, stdout, stderr = run_cli(*arguments)
        assert status == 0, stderr
        return stdout

    return run_command


@pytest.fixture
def run_rejected(run_cli, tmp_path):
    """Run a command that must fail and change no file. Return its error message."""

    def run_command(*arguments):
        before = snapshot_files(tmp_path)
        status, _, stderr = run_cli(*arguments)
        assert status == 1
        assert snapshot_files(tmp_path) == before
        return stderr

    return run_command


def remove_manifests():
    """Make the outputs look as the first release wrote them."""
    for path in Path().rglob(f"*{MANIFEST_SUFFIX}"):
        path.unlink()


@pytest.mark.parametrize("source", ["d", "d/*.csv", "~/d/frames.csv", "d/../d/frames.csv"])
def test_analyze_keeps_input_named_like_output(run_rejected, source):
    write_positions(Path("d/frames.csv"))
    assert "frames.csv" in run_rejected("analyze", source, "--out", "d", "--overwrite")


@pytest.mark.parametrize("source", ["d/annotated.gsd", "~/d/*.gsd", "d/particles.parquet"])
def test_analyze_keeps_own_export_that_is_its_input(run_ok, run_rejected, source):
    write_positions(Path("p.csv"))
    run_ok("analyze", "p.csv", "--out", "d", "--annotated-gsd", "--per-particle")
    assert "replace its input" in run_rejected("analyze", source, "--out", "d", "--overwrite")
    with pytest.raises(InputError, match="replace its input"):
        quasi2d.analyze(quasi2d.read(source)[:1]).save("d", overwrite=True)


@pytest.mark.parametrize("source", ["g.csv", "~/g.csv", "g.cs?", "g.clusters.csv"])
def test_synthesize_keeps_its_source(run_ok, run_rejected, source):
    run_ok("synthesize", "--out", "g.csv", *PLANTING_OPTIONS)
    error = run_rejected("synthesize", "--source", source, "--out", "g.csv", "--overwrite")
    assert "replace its input" in error
    with pytest.raises(InputError, match="replace its input"):
        write_synthetic("g.csv", quasi2d.read(source), overwrite=True)


def test_simulate_keeps_its_start(run_ok, run_rejected):
    command = ("simulate", *SIMULATION_OPTIONS, "--out", "a.gsd")
    run_ok(*command)
    assert "replace its input" in run_rejected(*command, "--start-from", "~/a.gsd", "--overwrite")


@pytest.mark.parametrize("name", ["summary.json", "report.html", "particles.parquet"])
def test_analyze_rejects_collision_with_foreign_file(run_rejected, name):
    write_positions(Path("p.csv"))
    Path(name).write_text('<a href="figures/mine.png">')
    assert name in run_rejected("analyze", "p.csv", "--out", ".", "--per-particle", "--overwrite")


@pytest.mark.parametrize("has_manifest", [True, False])
def test_overwrite_removes_own_exports_and_keeps_foreign_files(run_ok, has_manifest):
    command = ("analyze", write_positions(Path("p.csv")), "--out", "d")
    run_ok(*command, "--graphml", "--annotated-gsd")
    if not has_manifest:
        remove_manifests()
    pd.DataFrame({"frame": [1], "x": [2]}).to_parquet("d/particles.parquet")
    Path("d/figures/fig4a-sizes.png").write_text("mine")
    run_ok(*command, "--overwrite", "--no-report")
    assert Path("d/particles.parquet").exists()
    assert os.listdir("d/figures") == ["fig4a-sizes.png"]  # noqa: PTH208
    assert not [*Path("d").glob("*.graphml"), *Path("d").glob("*.gsd"), *Path("d").glob("*.html")]


@pytest.mark.slow
def test_sweep_keeps_foreign_report(run_ok, run_cli):
    command = ("sweep", *SIMULATION_OPTIONS, "--workers", 1, "--out", "s")
    run_ok(*command, "--no-report")
    Path("s/figures").mkdir(exist_ok=True)
    Path("s/figures/mine.png").write_text("mine")
    Path("s/report.html").write_text('<a href="figures/mine.png">')
    status, _, stderr = run_cli(*command)
    assert (status, "report.html exists" in stderr) == (1, True)
    assert Path("s/report.html").read_text() == '<a href="figures/mine.png">'
    assert Path("s/figures/mine.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize("missing_name", ["run.gsd", "run.gsd.checkpoint.npz"])
def test_sweep_repeats_run_with_missing_file(run_ok, missing_name):
    command = ("sweep", *SIMULATION_OPTIONS, "--workers", 1, "--no-report", "--out", "s")
    run_ok(*command)
    [directory] = Path("s/runs").iterdir()
    expected = (directory / "analysis/frames.csv").read_bytes()
    (directory / "analysis/summary.json").unlink()
    (directory / missing_name).unlink()
    run_ok(*command)
    assert (directory / "analysis/frames.csv").read_bytes() == expected
    assert (directory / missing_name).exists()


@pytest.mark.parametrize("other_options", [("--seed", 7), ("--start-from", "other/start.gsd")])
def test_checkpoint_of_another_run_is_rejected(run_ok, run_rejected, other_options):
    simulate = ("simulate", *SIMULATION_OPTIONS)
    run_ok(*simulate, "--seed", 1, "--out", "start.gsd")
    run_ok(*simulate, "--seed", 2, "--out", "other/start.gsd")
    start = ("--start-from", "start.gsd")
    run_ok(*simulate, *start, "--out", "a.gsd")
    run_ok(*simulate, *other_options, "--out", "b.gsd")
    shutil.move("b.gsd", "a.gsd")
    assert "another run" in run_rejected(*simulate, *start, "--out", "a.gsd", "--resume")
    assert "another run" in run_rejected(*simulate, "--out", "c.gsd", "--start-from", "a.gsd")


def test_second_analysis_is_rejected_until_report_is_written(run_ok, run_cli, monkeypatch):
    command = ("analyze", write_positions(Path("p.csv")), "--out", "d", "--overwrite")
    write_files, results = writer._write_page_files, []

    def run_second_analysis(page, directory):
        # A new context holds none of this one's locks, like another process.
        results.append(Context().run(run_cli, *command, "--no-report"))
        write_files(page, directory)

    monkeypatch.setattr(writer, "_write_page_files", run_second_analysis)
    run_ok(*command)
    [(status, _, stderr)] = results
    assert (status, "Another process is writing d" in stderr) == (1, True)


@pytest.mark.parametrize("has_manifest", [True, False])
def test_ground_truth_always_describes_data_beside_it(run_ok, run_rejected, has_manifest):
    write_positions(Path("p.csv"))
    for name in ("g.csv", "h.gsd"):
        run_ok("synthesize", "--out", name, *PLANTING_OPTIONS)
    if not has_manifest:
        remove_manifests()
    run_ok("synthesize", "--source", "p.csv", "--out", "g.csv", "--overwrite")
    assert sorted(path.name for path in Path().glob("g.*")) == ["g.csv", "g.labels.csv"]
    for options in (PLANTING_OPTIONS, ("--source", "p.csv")):
        assert "h.gsd" in run_rejected("synthesize", "--out", "h.csv", "--overwrite", *options)
    assert "g.csv" in run_rejected("synthesize", "--out", "g.gsd", "--overwrite", *PLANTING_OPTIONS)


def test_next_run_removes_staging_directories_of_killed_runs(run_ok):
    for name in ("d/.unfinished-0123abcd-result", ".unfinished-0123abcd-d", "d/.unfinished-mine"):
        write_positions(Path(name, "frames.csv"))
    run_ok("analyze", write_positions(Path("p.csv")), "--out", "d")
    assert list(Path().rglob(".unfinished-*")) == [Path("d/.unfinished-mine")]


KILLED_SCRIPT = """
import os
from quasi2d.analysis.pipeline import analyze
from quasi2d.cli import main
analyze._run_pipeline = lambda *_: os.kill(os.getpid(), {signal_number})
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
def test_killed_analysis_leaves_nothing_after_next_run(run_ok, signal_number):
    command = ("analyze", str(write_positions(Path("p.csv"))), "--out", "d")
    script = KILLED_SCRIPT.format(signal_number=int(signal_number))
    assert subprocess.run([sys.executable, "-c", script, *command], check=False).returncode
    assert bool(list(Path().rglob(".unfinished-*"))) == (signal_number == signal.SIGKILL)
    run_ok(*command)
    assert not [*Path().rglob(".unfinished-*"), *Path().rglob("*-lock")]


def test_simulate_rejects_run_larger_than_free_space(run_rejected):
    error = run_rejected("simulate", "--gamma", 4, "--frames", 10**9, "--out", "new/run.gsd")
    assert "--frames of 1,000,000,000 need about" in error


def test_interrupted_extension_is_reported_as_unfinished():
    box = quasi2d.VibratedBox(gamma=4, side=6)
    quasi2d.record("a.gsd", box, quasi2d.Schedule(warmup=0, frames=3, cycles_per_frame=1))

    def raise_interrupt(cycle, _):
        if cycle == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        quasi2d.record(
            "a.gsd",
            box,
            quasi2d.Schedule(warmup=0, frames=9, cycles_per_frame=1),
            resume=True,
            progress=raise_interrupt,
        )
    assert quasi2d.read("a.gsd").source.understood["unfinished"].startswith("5 of 9 frames")
    quasi2d.record(
        "a.gsd", box, quasi2d.Schedule(warmup=0, frames=9, cycles_per_frame=1), resume=True
    )
    assert "unfinished" not in quasi2d.read("a.gsd").source.understood
