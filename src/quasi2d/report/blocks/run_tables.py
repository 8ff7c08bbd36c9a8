"""The tables of one run."""

from dataclasses import asdict

import pandas as pd

from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import NOT_ENOUGH_DATA, QUANTITIES
from quasi2d.report.blocks.tables import (
    build_exponent_rows,
    build_key_value_table,
    build_settings_table,
)
from quasi2d.report.document import ReportOmission, ReportTable


def build_exponent_table(summary: Summary) -> ReportTable | ReportOmission:
    """Return the run's exponents, those of its shuffled controls, and the paper's."""
    rows = build_exponent_rows(lambda name: QUANTITIES[name].get_estimate(summary.statistics))
    table = pd.DataFrame(rows, columns=["exponent", "this run", "shuffled", "paper"])
    statistics = summary.statistics
    # The binned slopes estimate α too, so a rejected power law leaves them without meaning.
    is_alpha = table["exponent"].isin(
        [quantity.definition for quantity in QUANTITIES.values() if quantity.paper_key == "alpha"]
    )
    for column, sizes in (("this run", statistics.sizes), ("shuffled", statistics.shuffled_sizes)):
        if sizes and sizes.fit_rejected:
            table.loc[is_alpha, column] = "the fit is rejected"
    measured = table[table["this run"] != NOT_ENOUGH_DATA]
    if measured.empty:
        return ReportOmission("Exponents", "No fit has enough independent clusters or tracks.")
    return ReportTable(
        "The exponents that this run has data for, with its shuffled controls and the paper.",
        measured,
        csv_rows=table,
        name="exponents",
    )


def build_size_model_table(summary: Summary) -> ReportTable | ReportOmission:
    """Return the comparison of size distribution models, or an omission if none was fitted."""
    models = summary.statistics.sizes.models
    if not models:
        return ReportOmission(
            "Model comparison", "There are too few independent clusters of 20 or more."
        )
    rows = [(model.name, model.excess_aic, str(model.log_likelihood_gap)) for model in models]
    return ReportTable(
        "Model comparison for n ≥ 20, best first. The gap is the log-likelihood deficit per "
        "cluster relative to the power law with a cutoff: a model is significantly worse if its "
        "entire interval is positive.",
        pd.DataFrame(rows, columns=["law", "excess AIC", "gap"]),
        name="size-laws",
    )


def build_entropy_table(summary: Summary) -> ReportTable | ReportOmission:
    """Return the entropy of the network ensemble, or an omission if it is undefined."""
    entropy = summary.statistics.entropy
    if entropy is None:
        return ReportOmission("Entropy", "It needs two frames with ordered particles.")
    estimates = {
        QUANTITIES["x"].label: entropy.x,
        "Λ": entropy.multiplier,
        "S = ΛL + ln Z": entropy.entropy,
        "−ΛL + ln Z, as the paper prints it": entropy.printed_entropy,
    }
    return ReportTable(
        "This run's point on the paper's Fig. 8, the entropy of the network ensemble. Its trend "
        "with ε requires several runs: pass them to quasi2d report.",
        pd.DataFrame({"quantity": list(estimates), "value": list(map(str, estimates.values()))}),
        name="entropy",
    )


def build_provenance_tables(summary: Summary) -> list[ReportTable]:
    """Return the tables of the input, the analysis settings and the generator's parameters."""
    source = summary.source
    properties = {
        "source": source.name,
        **source.understood,
        "Γ": source.gamma,
        "spacing": summary.spacing,
        "seconds per frame": summary.seconds_per_frame,
        "⟨|Q₄|⟩ in a sample": summary.mean_fourfold,
        "⟨|Q₆|⟩ in a sample": summary.mean_sixfold,
        "frames in the controls": summary.sampled_frames,
        **{name.replace("_", " "): method for name, method in summary.plugins.items()},
        "steady state": summary.statistics.steady.reason,
        "analysed by": f"quasi2d {summary.version}",
    }
    tables = [
        build_key_value_table("The input, as it was read.", properties),
        build_settings_table("The resolved analysis settings.", asdict(summary.resolved)),
    ]
    if source.parameters:
        tables.append(build_settings_table("The parameters of the data.", source.parameters))
    return tables
