import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from references.scenes import make_diffusing_gas, make_grid, make_trajectory

from quasi2d import Analysis, AnalysisSettings, InputError, Summary, analyze
from quasi2d.core.frames import FrameList, TrajectoryMetadata
from quasi2d.runtime.manifest import get_manifest_path, write_manifest


@pytest.fixture(scope="module")
def analysis():
    source = TrajectoryMetadata(
        "gas «1»",
        gamma=4.5,
        ticks_per_second=100.0,
        frame_names={number: f"00{number}" for number in range(22)},
        parameters={"seed": 1, "lifespan": 5.0},
    )
    frames = [replace(frame, step=10 * frame.number) for frame in make_diffusing_gas(22, 600)]
    return analyze(FrameList(frames, source), AnalysisSettings(seed=np.int64(3)), per_particle=True)


@pytest.fixture
def result_directory(analysis, tmp_path):
    analysis.save(tmp_path / "result")
    return tmp_path / "result"


def test_load_restores_saved_analysis(analysis, result_directory):
    loaded = Analysis.load(result_directory)
    assert loaded.summary == analysis.summary
    for name in ("frames", "clusters", "tracks", "events", "crystallites", "crystallite_tracks"):
        pd.testing.assert_frame_equal(
            getattr(loaded, name), getattr(analysis, name), check_exact=True
        )
    assert [frame.number for frame in [*loaded.samples, loaded.last_frame]] == [*range(20), 21]
    for actual, expected in [
        (loaded.samples[1], analysis.samples[1]),
        (loaded.last_frame, analysis.last_frame),
    ]:
        assert (actual.step, actual.box) == (expected.step, expected.box)
        np.testing.assert_array_equal(actual.positions, expected.positions)
        np.testing.assert_equal(actual.labels, expected.labels)


def test_summary_is_small_standalone_strict_json(analysis, tmp_path):
    source = replace(analysis.summary.source, parameters={"lifespan": math.inf})
    replace(analysis.summary, source=source).save(path := tmp_path / "one.json")
    assert json.loads(path.read_text(), parse_constant=pytest.fail)["format_version"] == 2
    assert path.stat().st_size < 100_000
    assert Summary.load(path).statistics == analysis.summary.statistics


def test_load_restores_result_without_clusters(tmp_path):
    analyze(make_trajectory([make_grid(0, 0)]), out=tmp_path, per_particle=True)
    loaded = Analysis.load(tmp_path)
    assert (len(loaded.frames), len(loaded.clusters), len(loaded.last_frame)) == (1, 0, 0)
    assert pd.read_parquet(tmp_path / "particles.parquet").empty


def test_save_replaces_entire_result_only_with_overwrite(analysis, result_directory):
    (result_directory / "mine.txt").write_text("notes")
    with pytest.raises(InputError, match="holds a result"):
        analysis.save(result_directory)
    analyze(make_trajectory([make_grid(5, 5)]), out=result_directory, overwrite=True)
    assert len(Analysis.load(result_directory).frames) == 1
    assert not (result_directory / "particles.parquet").exists()
    assert (result_directory / "mine.txt").read_text() == "notes"


def test_analyze_rejects_conflicting_file_before_processing(tmp_path):
    pd.DataFrame(make_grid(5, 5), columns=["x", "y"]).to_csv(tmp_path / "frames.csv", index=False)
    with pytest.raises(InputError, match=r"frames\.csv exists"):
        analyze(make_trajectory([make_grid(5, 5)]), out=tmp_path, each_frame=pytest.fail)
    with pytest.raises(InputError, match="replace its input"):
        analyze(tmp_path / "frames.csv", out=tmp_path, overwrite=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("summary.json", None, "no finished analysis"),
        ("summary.json", '{"format_version": 1', "damaged"),
        ("summary.json", '{"format_version": 1}', "damaged"),
        ("summary.json", "[]", "damaged"),
        ("summary.json", '{"format_version": 3}', "has format version 3"),
        ("clusters.parquet", None, "missing or damaged"),
        ("samples.parquet", "PAR1", "missing or damaged"),
    ],
)
def test_load_rejects_damaged_result(result_directory, name, content, message):
    (result_directory / name).unlink()
    if content:
        (result_directory / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Analysis.load(result_directory)


def test_particle_table_follows_input_row_order(monkeypatch, tmp_path):
    monkeypatch.setattr("quasi2d.analysis.results.particle_table.ROWS_PER_GROUP", 400)
    run = make_diffusing_gas(3, 300, periodic=False)
    table = pd.concat(
        pd.DataFrame(f.positions, columns=["x", "y"]).assign(frame=f.number) for f in run
    )
    expected = analyze(run, per_particle=True).particles
    permutation = np.random.default_rng(0).permutation(900)
    missing = pd.DataFrame({"x": [np.nan], "y": [1.0], "frame": [1]})
    table = pd.concat([table.iloc[permutation[:5]], missing, table.iloc[permutation[5:]]])

    particles = analyze(table, per_particle=True).particles
    assert particles["row"].tolist() == list(range(901))
    assert particles.loc[5, "cluster"] == -1
    assert particles.loc[5, ["frame", "x", "order"]].isna().all()
    columns = ["frame", "x", "y", "order", "cluster", "track"]
    np.testing.assert_allclose(particles.drop(5)[columns], expected.iloc[permutation][columns])

    analyze(table, out=tmp_path, per_particle=True)
    stored = pd.read_parquet(tmp_path / "particles.parquet")
    pd.testing.assert_frame_equal(particles, stored, check_exact=True)


def test_manifest_lists_every_written_file(result_directory):
    manifest = get_manifest_path(result_directory / "summary.json")
    names = {file.name for file in result_directory.iterdir()} - {manifest.name}
    assert set(json.loads(manifest.read_text())["sha256"]) == names


def test_overwrite_keeps_unlisted_file_with_export_name(analysis, result_directory):
    (result_directory / "annotated.gsd").write_text("mine")
    analysis.save(result_directory, overwrite=True)
    assert (result_directory / "annotated.gsd").read_text() == "mine"


@pytest.mark.parametrize("has_manifest", [True, False])
def test_overwrite_removes_report_and_keeps_other_figures(analysis, result_directory, has_manifest):
    figures = result_directory / "figures"
    figures.mkdir()
    names = ["report.html", "figures/fig4a-sizes.png", "figures/exponents.csv"]
    for name in [*names, "figures/fig4a-mine.png"]:
        (result_directory / name).touch()
    links = "".join(f'<a href="{name}">' for name in names[1:])
    (result_directory / "report.html").write_text(f"{links}<footer><p>Made by quasi2d 0.1.0")
    if has_manifest:
        write_manifest(result_directory / "report.html", [result_directory / n for n in names])
    analysis.save(result_directory, overwrite=True)
    assert not list(result_directory.glob("report.*"))
    assert [file.name for file in figures.iterdir()] == ["fig4a-mine.png"]
