"""The figures of a study that plot a quantity against Γ or ε."""

from quasi2d.analysis.results.study import Study
from quasi2d.analysis.statistics.paper import EXPONENT_SIGN_NOTE
from quasi2d.figures.panel import Panel
from quasi2d.figures.study import trends
from quasi2d.report.blocks.curve_figures import build_size_figure
from quasi2d.report.document import ReportFigure

TREND_LEGEND = "A hollow point has a run that is not steady; shading marks the paper's range of ε."


def build_transition_figure(study: Study) -> ReportFigure:
    """Return the crystal fractions, the order and the Ornstein-Zernike parameters against Γ."""
    quantities = {"order-against-gamma": "mean_order"}
    caption = "The runs have no crystallite data, so Γc is where ⟨|Q|⟩ leaves the liquid branch."
    if any("crystal_fraction" in group.statistics.points for group in study.groups):
        quantities = {
            "solid-fraction": "crystal_fraction",
            "square-fraction": "square_fraction",
            "hexagonal-fraction": "hexagonal_fraction",
        } | quantities
        caption = "Γc is where the fraction of particles in crystallites leaves the liquid branch."
    return ReportFigure(
        "Order against Γ.",
        f"{caption} The band is its interval. ξ and χ are the correlation length and the "
        "susceptibility of the Ornstein-Zernike fit. A hollow point has a run that is not steady.",
        [
            *(
                Panel.from_plot(name, trends.build_against_gamma_plot(study, quantity))
                for name, quantity in quantities.items()
            ),
            Panel.from_plot("correlation-length", trends.build_against_gamma_plot(study, "length")),
            Panel.from_plot(
                "susceptibility", trends.build_against_gamma_plot(study, "susceptibility")
            ),
        ],
    )


def build_size_trend_figure(study: Study) -> ReportFigure:
    """Return Fig. 4: the size distributions, and their parameters against ε."""
    return build_size_figure(
        study,
        [
            Panel.from_plot(
                "fig4a-alpha", trends.build_against_epsilon_plot(study, "alpha"), "(a, inset)"
            ),
            Panel.from_plot("fig4b-cutoff", trends.build_scaling_plot(study, "cutoff"), "(b)"),
            Panel.from_plot(
                "fig4c-mean-square", trends.build_scaling_plot(study, "mean_square"), "(c)"
            ),
        ],
        f"{EXPONENT_SIGN_NOTE} {TREND_LEGEND}",
    )


def build_lifespan_trend_figure(study: Study) -> ReportFigure:
    """Return the lifespan exponents and the linked fraction against ε."""
    return ReportFigure(
        "Lifespans across runs.",
        "The exponents of τ ∝ n^η and σ ∝ τ^μ, and the fraction of new clusters of 50 to 500 "
        f"particles that reach a second frame. {TREND_LEGEND}",
        [
            Panel.from_plot("fig6-eta", trends.build_against_epsilon_plot(study, "eta")),
            Panel.from_plot("fig6-mu", trends.build_against_epsilon_plot(study, "mu")),
            Panel.from_plot(
                "fig6-loose-eta", trends.build_against_epsilon_plot(study, "loose_eta")
            ),
            Panel.from_plot(
                "fig6-linked-share", trends.build_against_epsilon_plot(study, "linked_share")
            ),
        ],
    )


def build_contact_trend_figure(study: Study) -> ReportFigure:
    """Return the parameters of the cluster network against ε."""
    return ReportFigure(
        "Contacts across runs.",
        "The mean of κ, the degrees of freedom of a scaled χ² fitted to ρ(κ), the decay "
        f"rate of ρ(k) for k > 4, and the exponent of k ∝ n^ζk. {TREND_LEGEND}",
        [
            Panel.from_plot(
                "fig7-mean-contacts",
                trends.build_against_epsilon_plot(study, "mean_contacts", fit_line=True),
            ),
            Panel.from_plot(
                "fig7-freedom",
                trends.build_against_epsilon_plot(study, "degrees_of_freedom", fit_line=True),
            ),
            Panel.from_plot(
                "fig7-tail", trends.build_against_epsilon_plot(study, "tail_decay", fit_line=True)
            ),
            Panel.from_plot(
                "fig7-exponent", trends.build_against_epsilon_plot(study, "degree_exponent")
            ),
        ],
    )


def build_entropy_figure(study: Study) -> ReportFigure:
    """Return Fig. 8: the entropy and its derivative against ε."""
    return ReportFigure(
        "Entropy of the network ensemble.",
        "S = ΛL + ln Z. The paper prints −ΛL + ln Z, which the runs' CSV also has. S is a smooth "
        "function of β⟨|Q*|⟩², so dS/dε can diverge only if the slope of that does.",
        [
            Panel.from_plot("fig8a-entropy", trends.build_entropy_plot(study), "(a)"),
            Panel.from_plot("fig8b-entropy-slope", trends.build_entropy_slope_plot(study), "(b)"),
        ],
        paper_figure=8,
    )
