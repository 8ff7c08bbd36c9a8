"""Recognition of results and reports without a manifest, as the first release wrote them."""

import re
from pathlib import Path

lazy import pyarrow.parquet as pq

from quasi2d.formats.gsd_schema import is_quasi2d_gsd
from quasi2d.runtime.ownership import read_signature
lazy from quasi2d.analysis.clustering.graphs import find_graph_file

# Columns that every version of each table has.
_PARQUET_COLUMNS = {
    "samples.parquet": {"frame", "x", "y", "order", "orientation", "cluster", "track"},
    "particles.parquet": {"frame", "x", "y", "order", "orientation", "cluster", "track"},
    "clusters.parquet": {"frame", "cluster", "track", "size", "coherence"},
    "tracks.parquet": {"track", "first_frame", "last_frame", "birth_seen", "death_seen"},
    "crystallites.parquet": {"frame", "crystallite", "symmetry", "size", "coherence"},
    "crystallite_tracks.parquet": {"track", "first_frame", "last_frame", "birth_seen"},
    "events.parquet": {"frame", "kind", "earlier_cluster", "later_cluster"},
}
_SUMMARY_PATTERN = re.compile(rb'\{\s*"format_version": \d+,\s*"version": ".*",\s*"command": ')
_FRAMES_PATTERN = re.compile(rb"frame,[\w,]*particles,mean_order,ordered_fraction,")
_FIGURE_LINK_PATTERN = re.compile(rb'href="(figures/[\w-]+\.\w+)"')
_REPORT_FOOTER_PATTERN = re.compile(rb"<footer>\s*<p>Made by quasi2d ")


def find_summary_file(path: Path) -> list[Path]:
    """Return `path` in a list if it is a summary."""
    return [path] if _SUMMARY_PATTERN.match(read_signature(path)) else []


def find_result_files(summary_path: Path) -> list[Path]:
    """Return the summary, and the tables and exports beside it that have quasi2d's layout."""
    if not (files := find_summary_file(summary_path)):
        return []
    directory = summary_path.parent
    if _FRAMES_PATTERN.match(read_signature(path := directory / "frames.csv")):
        files.append(path)
    if is_quasi2d_gsd(path := directory / "annotated.gsd"):
        files.append(path)
    for name in ("particles.graphml", "clusters.graphml"):
        if (directory / name).exists():
            files += find_graph_file(directory / name)
    return files + [
        directory / name
        for name, columns in _PARQUET_COLUMNS.items()
        if columns <= _read_column_names(directory / name)
    ]


def find_report_files(report_path: Path) -> list[Path]:
    """Return the report and the figures that it links to, if it has quasi2d's footer."""
    html = report_path.read_bytes() if report_path.is_file() else b""
    if not _REPORT_FOOTER_PATTERN.search(html):
        return []
    links = set(_FIGURE_LINK_PATTERN.findall(html))
    return [report_path, *(report_path.parent / link.decode() for link in links)]


def _read_column_names(path: Path) -> set[str]:
    try:
        return set(pq.read_schema(path).names) if path.is_file() else set()
    except OSError, ValueError:
        return set()
