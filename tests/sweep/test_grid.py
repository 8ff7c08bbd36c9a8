"""Sweeps over several parameters, with several analyses, and with an extended warm-up."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

from quasi2d import AnalysisSettings, InputError, Quasi2DError, Schedule, analyze, read
from quasi2d.analysis.results.grid import build_grid
from quasi2d.analysis.results.study import compare_runs
from quasi2d.analysis.results.summary import Summary
from quasi2d.simulate import Apparatus
from quasi2d.sweep import SweepPlan, run_sweep

PLAN = SweepPlan(
    gammas=[2, 4],
    vary={"height": [1.8, 1.9]},
    apparatus=Apparatus(side=8),
    schedule=Schedule(warmup=20, frames=8),
    settings=AnalysisSettings(sampled_frames=1),
)


@pytest.fixture(autouse=True, scope="module")
def use_thread_executor():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("quasi2d.sweep.runner.open_local_executor", lambda _: ThreadPoolExecutor(1))
        yield


@pytest.fixture(scope="module")
def stored_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("grid")
    run_sweep(PLAN, directory)
    return directory


@pytest.fixture
def directory(stored_directory, tmp_path):
    return shutil.copytree(stored_directory, tmp_path / "sweep")


def get_modification_times(directory):
    return {
        path: path.stat().st_mtime_ns for path in directory.glob("runs/**/*.*") if path.is_file()
    }


def read_frames(analysis_directory):
    return pd.read_csv(analysis_directory / "frames.csv")


def test_run_table_has_parameters_and_results_of_each_run(stored_directory):
    table = pd.read_csv(stored_directory / "runs.csv")
    assert table[["height", "gamma", "replica"]].to_numpy().tolist() == [
        [height, gamma, 0] for height in (1.8, 1.9) for gamma in (2, 4)
    ]
    for row in table.itertuples():
        run_directory = stored_directory / "runs" / row.run
        parameters = read(run_directory / "run.gsd").source.parameters
        for name in ("height", "gamma", "particles", "plate_restitution", "boundary", "warmup"):
            assert getattr(row, name) == parameters[name]
        assert (row.side, row.run_seed) == (parameters["lx"], parameters["seed"])
        frames = read_frames(run_directory / row.analysis)
        for name in ("square_fraction", "hexagonal_fraction", "mean_order"):
            assert getattr(row, name) == pytest.approx(frames[name].mean())


def test_new_values_are_added_to_stored_runs(directory):
    times = get_modification_times(directory)
    assert len(run_sweep(replace(PLAN, gammas=[2], vary={"height": [1.7, 1.8]}), directory)) == 5
    assert times.items() <= get_modification_times(directory).items()
    assert sorted(pd.read_csv(directory / "runs.csv")["height"]) == [1.7, 1.8, 1.8, 1.9, 1.9]


def test_analysis_variation_adds_analyses_and_no_simulation(directory):
    times = get_modification_times(directory)
    plan = replace(PLAN, gammas=[4], vary={"height": [1.8], "neighbors": ["weighted", "voronoi"]})
    assert len(run_sweep(plan, directory)) == 5
    assert times.items() <= get_modification_times(directory).items()
    run_directory = directory / "runs/height-1.8_gamma-4-0"
    expected = analyze(run_directory / "run.gsd", replace(PLAN.settings, neighbors="voronoi"))
    frames = read_frames(run_directory / "analysis_neighbors-voronoi")
    assert frames["mean_order"].tolist() == pytest.approx(expected.frames["mean_order"].tolist())
    table = pd.read_csv(directory / "runs.csv")
    assert table["neighbors"][table["run"] == run_directory.name].tolist() == [
        "weighted",
        "voronoi",
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vary": {}}, "a sweep of Γ and height, not of Γ\\."),
        ({"vary": {"height": [1.8], "friction": [0.1]}}, "not of Γ and friction and height"),
        ({"vary": {"height": [1.7]}, "apparatus": Apparatus(side=9)}, "`lx` 8.0, not 9.0"),
        ({"schedule": Schedule(warmup=30, frames=8)}, "`warmup` 20, not 30"),
    ],
)
def test_sweep_rejects_other_grid(directory, changes, message):
    stored = (directory / "sweep.json").read_bytes()
    with pytest.raises(InputError, match=message):
        run_sweep(replace(PLAN, **changes), directory)
    assert (directory / "sweep.json").read_bytes() == stored


def test_sweep_rejects_option_that_changes_only_later_box(tmp_path):
    plan = replace(PLAN, gammas=[2], vary={"restitution": [0.95, 0.9]})
    run_sweep(plan, tmp_path)
    apparatus = replace(plan.apparatus, plate_restitution=0.95)
    with pytest.raises(InputError, match=r"`plate_restitution` 0\.9, not 0\.95"):
        run_sweep(replace(plan, vary={"restitution": [0.95]}, apparatus=apparatus), tmp_path)


def test_sweep_rejects_overfull_box_before_any_run(tmp_path):
    with pytest.raises(InputError, match=r"vary with height=1\.01: .* do not fit"):
        run_sweep(replace(PLAN, vary={"height": [1.8, 1.01]}), tmp_path / "sweep")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "changes",
    [{"vary": {"side": [8, 2000]}}, {"max_warmup": 10**8}],
)
def test_sweep_rejects_grid_beyond_free_disk(tmp_path, monkeypatch, changes):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**11)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="Free some space"):
        run_sweep(replace(PLAN, gammas=[2], replicas=50, **changes), tmp_path)
    assert not list(tmp_path.iterdir())


def test_failed_run_does_not_stop_others(directory):
    shutil.rmtree(directory / "runs/height-1.9_gamma-4-0/analysis")
    (directory / "runs/height-1.9_gamma-4-0/run.gsd.checkpoint.npz").write_text("damaged")
    shutil.rmtree(directory / "runs/height-1.8_gamma-2-0")
    with pytest.raises(Quasi2DError, match=r"1 of 4 runs failed\. Run height-1\.9_gamma-4-0: "):
        run_sweep(PLAN, directory)
    assert len(pd.read_csv(directory / "runs.csv")) == 3


@pytest.mark.parametrize(("max_warmups", "expected_warmup"), [([59], 40), ([40, 200], 80)])
def test_extended_warmup_equals_longer_warmup(
    directory, tmp_path, monkeypatch, max_warmups, expected_warmup
):
    def is_drifting(summary):
        return summary.settings.neighbors == "voronoi" and summary.source.parameters["warmup"] < 80

    monkeypatch.setattr("quasi2d.sweep.job.is_drifting", is_drifting)
    plan = replace(PLAN, gammas=[4], vary={"height": [1.8], "neighbors": ["weighted", "voronoi"]})
    for max_warmup in max_warmups:
        run_sweep(replace(plan, max_warmup=max_warmup), directory)
    schedule = replace(PLAN.schedule, warmup=expected_warmup)
    for expected in run_sweep(replace(plan, schedule=schedule), tmp_path / "reference"):
        extended = directory / expected.relative_to(tmp_path / "reference")
        assert Summary.load(extended).source.parameters == Summary.load(expected).source.parameters
        columns = ["step", "mean_order", "energy"]
        pd.testing.assert_frame_equal(
            read_frames(extended)[columns], read_frames(expected)[columns]
        )
    warmups = pd.read_csv(directory / "runs.csv")["warmup"].tolist()
    assert warmups == [20, expected_warmup, expected_warmup, 20, 20]


@pytest.mark.parametrize("frame_count", [9, 12])
def test_extended_warmup_skips_complete_cycles(tmp_path, monkeypatch, frame_count):
    monkeypatch.setattr("quasi2d.sweep.job.is_drifting", lambda _: True)
    schedule = Schedule(warmup=20, frames=frame_count, frames_per_cycle=4)
    plan = replace(PLAN, gammas=[4], vary={}, schedule=schedule)
    [extended] = run_sweep(replace(plan, max_warmup=22), tmp_path / "extended")
    [expected] = run_sweep(replace(plan, schedule=replace(schedule, warmup=22)), tmp_path / "fixed")
    assert read_frames(extended)["energy"].equals(read_frames(expected)["energy"])


def test_presets_densities_and_mixtures_resume_and_form_grid(tmp_path):
    mixture = "1:1:0.5 0.5:0.125:0.5"
    vary = {"preset": ["transition", "experiment"], "density": [0.5], "species": [(), mixture]}
    plan = replace(PLAN, gammas=[4], vary=vary)
    analyses, times = run_sweep(plan, tmp_path), get_modification_times(tmp_path)
    assert (run_sweep(plan, tmp_path), get_modification_times(tmp_path)) == (analyses, times)
    columns = ["particles", "frequency", "cycles_per_frame", "species"]
    assert pd.read_csv(tmp_path / "runs.csv")[columns].to_numpy().tolist() == [
        [32, *drive, species] for drive in ((100, 10), (80, 8)) for species in ("none", mixture)
    ]
    assert build_grid(compare_runs(map(Summary.load, analyses))).axes == ("preset", "species")


def test_max_warmup_skips_crystallization(tmp_path):
    plan = SweepPlan(
        gammas=[4],
        apparatus=Apparatus(side=30, height=1.81),
        schedule=Schedule(warmup=0, frames=100, cycles_per_frame=3),
        settings=AnalysisSettings(sampled_frames=1),
    )
    verdicts = [
        Summary.load(
            *run_sweep(replace(plan, max_warmup=limit), tmp_path)
        ).statistics.steady.verdict
        for limit in (None, 2000)
    ]
    assert verdicts[0] == "drifting" != verdicts[1]
