"""The figure of a run in which Γ changes."""

from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics.run.ramp import RAMP_COLUMNS
from quasi2d.figures.panel import Panel
from quasi2d.figures.run.hysteresis import build_hysteresis_plot
from quasi2d.report.document import ReportFigure


def build_hysteresis_figure(summary: Summary, suffix: str = "") -> ReportFigure:
    """Return the order against Γ on both branches. `suffix` ends the names of the panels."""
    return ReportFigure(
        f"Order against Γ in {summary.source.name}." if suffix else "Order against Γ.",
        "Frames are averaged in bins of Γ, separately while it rises and while it falls. The loop "
        "area is the integral over Γ of the falling branch minus the rising one. Any finite rate "
        "opens a loop, and nucleation varies between runs, so compare rates and seeds.",
        [
            Panel.from_plot(
                f"hysteresis-{name.replace('_', '-')}{suffix}", build_hysteresis_plot(summary, name)
            )
            for name in RAMP_COLUMNS
        ],
    )
