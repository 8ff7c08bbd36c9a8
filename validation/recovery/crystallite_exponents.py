"""Bias and coverage of the α, n* and η of the crystallites that the default analysis finds."""

from dataclasses import replace

import pandas as pd

from quasi2d.analysis.pipeline.analyze import analyze
from quasi2d.report.document import ReportTable
from quasi2d.simulate import Planting, plant
from quasi2d.validation.recovery.exponents import (
    SHORT_RUN,
    ExponentEstimates,
    check_bias_and_coverage,
    extract_estimates,
    format_estimates,
    summarize_fits,
)
from quasi2d.validation.recovery.methods import PLANTED_SYMMETRIES, create_method_settings
from quasi2d.validation.result import ValidationResult

# More crystallites than SHORT_RUN, so that η can be fitted in nearly every seed.
CRYSTALLITE_RUN = replace(SHORT_RUN, smallest=20, frames=150)
SEEDS_PER_LATTICE = 44
# Lower seeds were used to choose the detection's constants and the fit's lower limit.
FIRST_SEED = 10_000
POOLED_SOURCE = "all lattices"


def check_crystallite_exponents(*, quick: bool) -> ValidationResult:
    """Fit the crystallites of many planted runs, and compare with the planted values.

    Parameters
    ----------
    quick
        Use 2 seeds per lattice instead of `SEEDS_PER_LATTICE`.

    Returns
    -------
    ValidationResult
        The checks of bias and coverage, and the table `crystallite_exponents`.
    """
    seed_count, lattice_count = 2 if quick else SEEDS_PER_LATTICE, len(PLANTED_SYMMETRIES)
    # No two lattices share a seed, so the pooled runs are independent.
    seeds = range(FIRST_SEED, FIRST_SEED + seed_count * lattice_count)
    fits_by_source = {
        lattice: [
            fit_crystallites(replace(CRYSTALLITE_RUN, symmetry=symmetry, seed=seed))
            for seed in seeds[index::lattice_count]
        ]
        for index, (lattice, symmetry) in enumerate(PLANTED_SYMMETRIES.items())
    }
    fits_by_source[POOLED_SOURCE] = [*fits for fits in fits_by_source.values()]
    table = pd.DataFrame(
        [*summarize_fits(name, CRYSTALLITE_RUN, fits) for name, fits in fits_by_source.items()]
    )
    finding = (
        f"Over {seed_count} seeds each of square, hexagonal and mixed crystallites: "
        f"{format_estimates(table, POOLED_SOURCE)}."
    )
    caption = "Fits of the default crystallites, with the columns of the planted exponents."
    return ValidationResult(
        "Crystallite exponents",
        [finding],
        check_bias_and_coverage(table),
        {"crystallite_exponents": ReportTable(caption, table)},
    )


def fit_crystallites(planting: Planting) -> ExponentEstimates:
    """Return the exponents of the crystallites that the default analysis finds in `planting`."""
    settings = create_method_settings("crystallites", planting.symmetries[0])
    statistics = analyze(plant(planting), settings, workers=1).summary.statistics.crystallites
    assert statistics is not None
    return extract_estimates(statistics.sizes.accepted_fit, statistics.lifespans)
