"""The phrases that the findings of runs and of studies share."""

from collections.abc import Callable

from quasi2d.analysis.statistics import (
    EPSILON_RANGE,
    NOT_ENOUGH_DATA,
    PAPER,
    QUANTITIES,
    Estimate,
    SizeStatistics,
)

EPSILON_RANGE_LABEL = "{:g} < ε < {:g}".format(*EPSILON_RANGE)
PAPER_AUTHORS = "Navarro and Falcón"
PAPER_CITATION = f"{PAPER_AUTHORS} (arXiv:2312.14268)"
CLUSTER_SECTION_TITLE = f"The clusters of {PAPER_AUTHORS}"
CLUSTER_INTRODUCTION = (
    f"This section follows {PAPER_CITATION}, “the paper” below. Its clusters are the connected "
    "parts of the more ordered half of a frame. They are not crystallites: a liquid has many, and "
    "touching grains form one."
)

type LabeledFinding = tuple[str, str]

# Maps a key of `QUANTITIES` to its estimate in one run, or to its mean in a study.
type EstimateLookup = Callable[[str], Estimate | None]


def format_paper_comparison(symbol: str, estimate: Estimate | None, paper_key: str) -> str:
    """Return `estimate` followed by the value `PAPER[paper_key]`."""
    value = f"{symbol} = {estimate}" if estimate else f"{NOT_ENOUGH_DATA} for {symbol}"
    return f"{value} (paper: {PAPER[paper_key]})"


def format_exponent(name: str, get_estimate: EstimateLookup) -> str:
    """Return the estimate of the quantity `name` followed by the paper's value."""
    quantity = QUANTITIES[name]
    assert quantity.paper_key is not None
    return format_paper_comparison(quantity.symbol, get_estimate(name), quantity.paper_key)


def format_size_exponent(get_estimate: EstimateLookup) -> str:
    """Return the model of the size distribution and its exponent."""
    return f"ρ(n) ∝ n^α exp(−n/n*) for n ≥ 20: {format_exponent('alpha', get_estimate)}"


def format_size_fit(sizes: SizeStatistics) -> str:
    """Return α and n* of the accepted fit, or why there is none."""
    fit = sizes.accepted_fit
    return f"α = {fit.alpha}; n* {fit.describe_cutoff()}" if fit else sizes.describe_missing_fit()


def format_lifespan_exponent(get_estimate: EstimateLookup) -> str:
    """Return the model of the mean lifespan and its exponent."""
    return f"τ ∝ n^η: {format_exponent('eta', get_estimate)}"


def format_degree_exponent(get_estimate: EstimateLookup) -> str:
    """Return the model of the number of contacts per cluster and its exponent."""
    return f"k ∝ n^ζk: {format_exponent('degree_exponent', get_estimate)}"


def format_linked_fraction(fraction: Estimate) -> str:
    """Return the fraction of new clusters that are linked to the next frame."""
    return f"{fraction.value:.1%} of new clusters of 50 to 500 particles reach a second frame"
