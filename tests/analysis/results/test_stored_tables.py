"""Stored results that were damaged, or saved again by another program."""

import itertools

import pandas as pd
import pytest
from summaries import make_small_analysis

from quasi2d import Analysis


def resave_csv(edit=lambda table: table, **options):
    return lambda path: edit(pd.read_csv(path)).to_csv(path, **{"index": False} | options)


def resave_parquet(edit=lambda table: table):
    return lambda path: edit(pd.read_parquet(path)).to_parquet(path)


@pytest.fixture
def directory(tmp_path):
    make_small_analysis().save(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("frames.csv", lambda path: path.write_text("")),
        ("frames.csv", resave_csv(lambda table: table[:0])),
        ("frames.csv", resave_csv(lambda table: table[:-1])),
        ("frames.csv", resave_csv(sep=";", decimal=",")),
        ("frames.csv", resave_csv(encoding="utf-16")),
        ("frames.csv", resave_csv(lambda table: table.assign(tracked="WAHR"))),
        ("frames.csv", resave_csv(lambda table: table.drop(columns="particles"))),
        ("samples.parquet", resave_parquet()),
        ("clusters.parquet", resave_parquet(lambda table: table.drop(columns="size"))),
        ("tracks.parquet", lambda path: path.write_bytes(path.read_bytes()[:100])),
        ("summary.json", lambda path: path.write_bytes(path.read_bytes()[:900])),
        ("summary.json", lambda path: path.write_text("[" * 100_000)),
        ("summary.json", lambda path: path.write_text(path.read_text().replace("spacing", "x"))),
    ],
    ids=itertools.count(),
)
def test_report_names_damaged_file(run_cli, directory, name, damage):
    damage(directory / name)
    status, _, stderr = run_cli("report", directory, "--out", directory / "report")
    assert status == 1
    assert f"{directory / name} is" in stderr


def test_load_accepts_frames_sorted_and_saved_by_spreadsheet(directory):
    def reformat_table(table):
        return table.assign(tracked=table["tracked"].map({True: "TRUE", False: "FALSE"}))[::-1]

    expected = Analysis.load(directory).frames
    resave_csv(reformat_table, encoding="utf-8-sig", lineterminator="\r\n")(
        directory / "frames.csv"
    )
    pd.testing.assert_frame_equal(Analysis.load(directory).frames, expected)
