"""The figures that need no positions, most of them for both one run and a study."""

from collections.abc import Sequence

from quasi2d.analysis import Analysis
from quasi2d.analysis.statistics import LOOSE_OVERLAP
from quasi2d.figures.panel import Panel
from quasi2d.figures.run import correlations, distributions, lifespans, time_series
from quasi2d.figures.run.run_plot import RunData
from quasi2d.report.document import ReportFigure

UNCERTAINTY_NOTE = "Brackets are 95% confidence intervals; error bars are one standard error."


def build_size_figure(
    runs: RunData, extra_panels: Sequence[Panel], extra_caption: str
) -> ReportFigure:
    """Return Fig. 4: the size distribution, followed by `extra_panels`."""
    return ReportFigure(
        "Cluster sizes.",
        "The fit is ρ(n) ∝ n^α exp(−n/n*), by maximum likelihood on n ≥ 20. Grey is the control: "
        f"the same frames with the order shuffled among the particles. {extra_caption}",
        [
            Panel.from_plot("fig4a-sizes", distributions.build_size_distribution_plot(runs), "(a)"),
            *extra_panels,
        ],
        paper_figure=4,
    )


def build_lifespan_figure(runs: RunData) -> ReportFigure:
    """Return Fig. 6: the mean and the standard deviation of the lifespan."""
    return ReportFigure(
        "Lifespans.",
        "Kaplan-Meier means over the tracks whose birth was observed, in bins of n ± 20. Grey is "
        "the control: frames in shuffled order, where every track link is spurious. Bins in which "
        "no cluster reaches a second frame have τ = 0 and are omitted.",
        [
            Panel.from_plot("fig6a-lifespans", lifespans.build_lifespans_plot(runs), "(a)"),
            Panel.from_plot("fig6b-spread", lifespans.build_lifespan_spread_plot(runs), "(b)"),
            Panel.from_plot(
                "fig6c-loose",
                lifespans.build_lifespans_plot(runs, loose=True),
                f"(c) with an overlap of {LOOSE_OVERLAP}",
            ),
        ],
        paper_figure=6,
    )


def build_contact_figure(runs: RunData) -> ReportFigure:
    """Return Fig. 7: the edge count and the degrees of the cluster network."""
    return ReportFigure(
        "Contacts between clusters.",
        "κ is the number of edges in a frame's cluster network, and k the degree of one cluster. "
        "The degree of a compact cluster grows with its perimeter, as √n.",
        [
            Panel.from_plot(
                "fig7a-contacts", distributions.build_contact_distribution_plot(runs), "(a)"
            ),
            Panel.from_plot(
                "fig7b-degrees", distributions.build_degree_distribution_plot(runs), "(b)"
            ),
            Panel.from_plot(
                "fig7c-degree-by-size", distributions.build_degree_by_size_plot(runs), "(c)"
            ),
        ],
        paper_figure=7,
    )


def build_spatial_correlation_figure(runs: RunData) -> ReportFigure:
    """Return the pair correlation, the orientational correlation and the structure factor."""
    return ReportFigure(
        "Spatial correlations.",
        "Of positions, of the complex order Q, and of its magnitude |Q|, on a sample of the "
        "frames. In a liquid, the orientational correlation decays within a few spacings.",
        [
            Panel.from_plot("pair-correlation", correlations.build_pair_correlation_plot(runs)),
            Panel.from_plot(
                "orientational-correlation", correlations.build_orientational_correlation_plot(runs)
            ),
            Panel.from_plot("structure-factor", correlations.build_structure_factor_plot(runs)),
        ],
    )


def build_temperature_figure(analysis: Analysis) -> ReportFigure:
    """Return the time series of the logged temperatures."""
    return ReportFigure(
        "Temperatures.",
        "As logged with each frame: twice the mean kinetic energy per degree of freedom.",
        [Panel.from_plot("temperatures", time_series.build_temperature_plot(analysis))],
    )


def build_time_series_figure(runs: RunData) -> ReportFigure:
    """Return the time series of the mean order and its autocorrelation."""
    return ReportFigure(
        "Order in time.",
        "A steady run has no trend. The correlation time of the order sets the block length of "
        "the bootstrap.",
        [
            Panel.from_plot("order-series", correlations.build_order_series_plot(runs)),
            Panel.from_plot("autocorrelation", correlations.build_autocorrelation_plot(runs)),
        ],
    )
