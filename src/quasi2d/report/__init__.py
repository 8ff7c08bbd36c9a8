"""Self-contained HTML reports, with each figure also as a PNG, a PDF and a CSV.

Data flows from `findings/` (text) and `blocks/` (figures, tables) through `pages/` into the model
in `document.py`, which `html/` writes.

To add a section, write a function that returns its blocks, and list it under its title in
`RUN_SECTIONS` (`pages/run.py`) or `STUDY_SECTIONS` (`pages/study.py`).
"""

lazy from quasi2d.figures.panel import Panel
lazy from quasi2d.report.document import ReportFigure, ReportPage, ReportSection, ReportTable
lazy from quasi2d.report.html.writer import write_page
lazy from quasi2d.report.pages.run import write_run_report
lazy from quasi2d.report.pages.study import write_study_report

__all__ = [
    "Panel",
    "ReportFigure",
    "ReportPage",
    "ReportSection",
    "ReportTable",
    "write_page",
    "write_run_report",
    "write_study_report",
]
