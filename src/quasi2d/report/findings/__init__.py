"""The findings and warnings as text, for both the terminal and the reports.

This package does not import matplotlib.
"""

from quasi2d.report.findings.run import (
    CLUSTER_FINDINGS_TITLE,
    format_cluster_findings,
    format_run_findings,
    generate_run_warnings,
)
from quasi2d.report.findings.study import generate_study_findings, generate_study_warnings

__all__ = [
    "CLUSTER_FINDINGS_TITLE",
    "format_cluster_findings",
    "format_run_findings",
    "generate_run_warnings",
    "generate_study_findings",
    "generate_study_warnings",
]
