"""`quasi2d report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from quasi2d.cli.findings import print_findings
from quasi2d.cli.options import Flag, get_command_line
lazy from quasi2d.analysis.results.analysis import Analysis
lazy from quasi2d.analysis.results.directory import SAMPLES_FILE
lazy from quasi2d.analysis.results.discovery import find_summaries
lazy from quasi2d.report.html.writer import publish_page
lazy from quasi2d.report.pages.run import build_run_page
lazy from quasi2d.report.pages.study import build_study_page


def report(
    *runs: Annotated[Path, Parameter(name="ANALYSIS_DIR")],
    out: Path,
    gamma_c: float | None = None,
    overwrite: Flag = False,
) -> None:
    """Draw the figures across several analysed runs, or the report on a single one.

    Parameters
    ----------
    runs
        Directories that `analyze` or `sweep` wrote, or summary files.
    out
        The output directory for report.html and its figures.
    gamma_c
        The Γc of the transition. By default it is estimated from the runs.
    overwrite
        Replace an existing report.
    """
    summary_paths = find_summaries(runs)
    is_single_run = len(summary_paths) == 1 and gamma_c is None
    if is_single_run and (summary_paths[0].parent / SAMPLES_FILE).is_file():
        page = build_run_page(Analysis.load(summary_paths[0]))
    else:
        page = build_study_page(summary_paths, gamma_c, get_command_line())
    path = publish_page(page, out, overwrite=overwrite)
    print_findings(page.findings, page.warnings)
    print(f"Wrote {out}. Open {path}")
