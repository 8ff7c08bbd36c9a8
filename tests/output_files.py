"""Small inputs and directory snapshots for the tests of output safety."""

import pandas as pd
from references.scenes import make_grid

from quasi2d.report.document import ReportPage, ReportSection, ReportTable
from quasi2d.report.html import writer

SIMULATION_OPTIONS = ("--gamma", 4, "--side", 6, "--warmup", 2, "--frames", 3)
PLANTING_OPTIONS = ("--frames", 2, "--side", 20, "--sizes", 30, 40)


def write_positions(path, frames=(0, 1), **columns):
    """Write a square lattice for each of `frames`, and return `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lattice = pd.DataFrame(make_grid(8, 8), columns=["x", "y"]).assign(**columns)
    pd.concat(lattice.assign(frame=frame) for frame in frames).to_csv(path, index=False)
    return path


def snapshot_files(directory):
    """Return the content of every file below `directory`, hidden ones included."""
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def skip_report_figures(monkeypatch):
    """Replace the sections of every report, which are slow to draw, with figures/runs.csv."""
    write_files = writer._write_page_files
    section = ReportSection("Runs", [ReportTable("", pd.DataFrame({"a": [1]}), name="runs")])
    monkeypatch.setattr(
        writer,
        "_write_page_files",
        lambda page, directory: write_files(ReportPage(page.title, [], [section]), directory),
    )
    for module in ("run", "study"):
        monkeypatch.setattr(f"quasi2d.report.pages.{module}.build_sections", lambda *_: [])
