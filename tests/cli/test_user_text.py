"""Text from users' files stays text, in tables, in pages and on the terminal."""

import io
import sys
from pathlib import Path

import pytest
from output_files import write_positions

from quasi2d import Analysis, analyze
from quasi2d.cli import main
from quasi2d.report import ReportPage, write_page


def test_load_returns_frame_names_unchanged(tmp_path):
    names = ["=a.png", "'=b.png", "@c", "NA!"]
    analysis = analyze(write_positions(tmp_path / "p.csv", names), out=tmp_path / "out")
    assert set(analysis.frames["name"]) == set(names)
    assert Analysis.load(tmp_path / "out").frames["name"].equals(analysis.frames["name"])


def test_report_typesets_formulas_but_not_file_names(tmp_path):
    page = ReportPage("Title", ["ρ(n) ∝ n^α near Γc."], [], warnings=["n^α_Γc.csv is not steady."])
    html = write_page(page, tmp_path).read_text()
    assert "n<sup>α</sup> near Γ<sub>c</sub>." in html
    assert "n^α_Γc.csv" in html


@pytest.mark.parametrize("options", [(), ("--types", "absent")])
def test_terminal_gets_no_control_codes_from_input(run_cli, tmp_path, options):
    path = write_positions(tmp_path / "p\x1b[1m.csv", type=["\x1b[2Ja", "b\x9b"] * 32)
    _, *streams = run_cli("analyze", path, "--out", tmp_path / "out", "--no-report", *options)
    text = "".join(streams)
    assert r"\x1b[2Ja" in text
    assert not {"\x1b", "\x9b"} & set(text)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_command_works_if_stdout_is_not_utf8(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    write_positions(Path("Γ.csv"))
    monkeypatch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO(), encoding))
    main(["analyze", "Γ.csv", "--out", "out", "--no-report"])
    main(["simulate", "--help"])
    stdout.flush()
    assert b"Wrote out" in stdout.buffer.getvalue()
