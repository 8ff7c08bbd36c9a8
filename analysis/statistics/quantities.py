"""The scalar quantities of a run, with the labels that figures, reports and checks print."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from quasi2d.analysis.statistics.inference.estimates import Estimate
from quasi2d.analysis.statistics.run.aggregate import RunStatistics
from quasi2d.core.validators import require_choice

FRACTION, NON_NEGATIVE = (0.0, 1.0), (0.0, math.inf)


@dataclass(frozen=True, slots=True)
class Quantity:
    """A scalar estimate of a run, and its labels.

    Parameters
    ----------
    label
        Short plain-text label, which includes the variant: "η, overlap 0.1".
    path
        Dotted path to the estimate within `RunStatistics`.
    symbol
        Label without the variant: "η". Defaults to `label`.
    long_label
        Label in words: "lifespan exponent η". Defaults to `label`.
    definition
        Label with the defining equation: "η in τ ∝ n^η". Defaults to `label`.
    unit
        Unit to print on an axis, or "" for none.
    paper_key
        Key in `PAPER` of the value to compare with, if there is one.
    control
        Key in `QUANTITIES` of the same quantity in the shuffled control, if there is one.
    shuffling
        For a control, "order shuffled" or "frames shuffled"; otherwise "".
    bounds
        The possible values, to which confidence intervals are restricted.
    """

    label: str
    path: str
    symbol: str = ""
    long_label: str = ""
    definition: str = ""
    unit: str = ""
    paper_key: str | None = None
    control: str | None = None
    shuffling: str = ""
    bounds: tuple[float, float] = (-math.inf, math.inf)

    def __post_init__(self) -> None:
        for name in ("symbol", "long_label", "definition"):
            object.__setattr__(self, name, getattr(self, name) or self.label)

    @property
    def axis_label(self) -> str:
        """The matplotlib axis label and CSV header: `long_label` with the unit."""
        return f"{self.long_label} ({self.unit})" if self.unit else self.long_label

    def get_estimate(self, run: RunStatistics) -> Estimate | None:
        """Return the estimate at `path` in `run`, or None if the run has too little data."""
        value: object = run
        for name in self.path.split("."):
            value = value.get(name) if isinstance(value, dict) else getattr(value, name)
            if value is None:
                return None
        assert isinstance(value, Estimate), self.path
        return value.clip(*self.bounds)


_SIZE_QUANTITIES = frozendict(
    alpha=Quantity(
        "α",
        "sizes.accepted_fit.alpha",
        long_label="size exponent α",
        definition="α in ρ(n) ∝ n^α exp(−n/n*)",
        paper_key="alpha",
    ),
    slope_20_200=Quantity(
        "slope on 20–200",
        "sizes.slope_20_200.exponent",
        definition="slope of ρ(n) on 20–200",
        paper_key="alpha",
    ),
    slope_50_500=Quantity(
        "slope on 50–500",
        "sizes.slope_50_500.exponent",
        definition="slope of ρ(n) on 50–500",
        paper_key="alpha",
    ),
    cutoff=Quantity(
        "n*",
        "sizes.accepted_fit.cutoff",
        bounds=NON_NEGATIVE,
        long_label="cut-off n*",
        unit="particles",
    ),
    inverse_cutoff=Quantity("1/n*", "sizes.accepted_fit.inverse_cutoff", bounds=NON_NEGATIVE),
    mean_square=Quantity("n̄ = ⟨n²⟩", "sizes.mean_square", bounds=NON_NEGATIVE, unit="particles²"),
    weighted_mean=Quantity(
        "⟨n²⟩/⟨n⟩", "sizes.weighted_mean", bounds=NON_NEGATIVE, unit="particles"
    ),
)
_LIFESPAN_QUANTITIES = frozendict(
    eta=Quantity(
        "η",
        "lifespans.eta.exponent",
        long_label="lifespan exponent η",
        definition="η in τ ∝ n^η",
        paper_key="eta",
    ),
    mu=Quantity(
        "μ",
        "lifespans.mu.exponent",
        long_label="spread exponent μ",
        definition="μ in σ ∝ τ^μ",
        paper_key="mu",
    ),
    linked_share=Quantity(
        "share of new clusters that link", "lifespans.linked_share", bounds=FRACTION
    ),
)
_LOOSE_QUANTITIES = frozendict(
    eta=Quantity(
        "η, overlap 0.1",
        "loose_lifespans.eta.exponent",
        symbol="η",
        long_label="η at an overlap of 0.1",
        definition="η at overlap 0.1",
        paper_key="eta",
    ),
    mu=Quantity(
        "μ, overlap 0.1",
        "loose_lifespans.mu.exponent",
        symbol="μ",
        definition="μ at overlap 0.1",
        paper_key="mu",
    ),
    linked_share=Quantity(
        "share of new clusters that link, overlap 0.1",
        "loose_lifespans.linked_share",
        bounds=FRACTION,
        symbol="share of new clusters that link",
    ),
)


def _add_controls(
    quantities: frozendict[str, Quantity], shuffling: str, prefix: str = ""
) -> dict[str, Quantity]:
    """Return `quantities` with `prefix` on their keys, followed by their shuffled controls."""
    measured, controls = {}, {}
    for name, quantity in quantities.items():
        control = f"{prefix}shuffled_{name}"
        measured[prefix + name] = replace(quantity, control=control)
        controls[control] = Quantity(
            f"{quantity.label}, {shuffling}",
            f"{prefix}shuffled_{quantity.path.removeprefix(prefix)}",
            symbol=quantity.symbol,
            shuffling=shuffling,
            bounds=quantity.bounds,
        )
    return measured | controls


def _add_variant(
    quantities: Mapping[str, Quantity], key: str, suffix: str, get_path: Callable[[str], str]
) -> dict[str, Quantity]:
    """Return `quantities` measured on other objects. `key` is a template for the new keys."""
    return {
        key.format(name): replace(
            quantity,
            label=f"{quantity.label}, {suffix}",
            path=get_path(quantity.path),
            paper_key=None,
            long_label=f"{quantity.long_label}, {suffix}",
            definition=f"{quantity.definition}, {suffix}",
        )
        for name, quantity in quantities.items()
    }


QUANTITIES = frozendict(
    mean_order=Quantity("⟨|Q|⟩", "means.mean_order"),
    solid_fraction=Quantity("solid fraction", "means.solid_fraction", bounds=FRACTION),
    ordered_fraction=Quantity("β", "means.ordered_fraction", bounds=FRACTION),
    crystal_fraction=Quantity("crystal fraction", "means.crystal_fraction", bounds=FRACTION),
    square_fraction=Quantity("square fraction", "means.square_fraction", bounds=FRACTION),
    hexagonal_fraction=Quantity("hexagonal fraction", "means.hexagonal_fraction", bounds=FRACTION),
    largest_crystallite=Quantity(
        "largest crystallite", "means.largest_crystallite", bounds=NON_NEGATIVE, unit="particles"
    ),
    largest=Quantity("largest cluster", "means.largest", bounds=NON_NEGATIVE, unit="particles"),
    **_add_controls(_SIZE_QUANTITIES, "order shuffled"),
    **_add_controls(_LIFESPAN_QUANTITIES, "frames shuffled"),
    **_add_controls(_LOOSE_QUANTITIES, "frames shuffled", prefix="loose_"),
    **_add_variant(
        {name: _SIZE_QUANTITIES[name] for name in ("alpha", "cutoff")},
        "finite_{}",
        "without the largest cluster",
        lambda path: path.replace("sizes", "sizes_without_largest"),
    ),
    **_add_variant(
        # Sizes are incomplete below 40 particles, which would bias the slope from 20.
        {
            name: quantity
            for name, quantity in (_SIZE_QUANTITIES | _LIFESPAN_QUANTITIES).items()
            if name != "slope_20_200"
        },
        "crystallite_{}",
        "crystallites",
        lambda path: f"crystallites.{path}",
    ),
    mean_contacts=Quantity(
        "⟨κ⟩", "connections.mean_total", bounds=NON_NEGATIVE, unit="contacts in a frame"
    ),
    degrees_of_freedom=Quantity(
        "degrees of freedom", "connections.chi_squared.degrees_of_freedom", bounds=NON_NEGATIVE
    ),
    tail_decay=Quantity(
        "decay of ρ(k)", "connections.tail.decay", bounds=NON_NEGATIVE, unit="per contact"
    ),
    degree_exponent=Quantity(
        "ζk",
        "connections.degree_law.exponent",
        long_label="contact exponent ζk",
        definition="ζk in k ∝ n^ζk",
        paper_key="degree_exponent",
    ),
    x=Quantity("x = β⟨|Q*|⟩²", "entropy.x"),
    entropy=Quantity("S", "entropy.entropy", long_label="entropy S", unit="nats"),
    printed_entropy=Quantity("S as printed", "entropy.printed_entropy"),
    entropy_per_pair=Quantity("S per pair", "entropy.per_pair", unit="nats"),
    length=Quantity(
        "ξ",
        "ornstein_zernike.length",
        bounds=NON_NEGATIVE,
        long_label="correlation length ξ",
        unit="spacings",
    ),
    susceptibility=Quantity(
        "χ", "ornstein_zernike.susceptibility", bounds=NON_NEGATIVE, long_label="susceptibility χ"
    ),
    order_variance=Quantity("N var ⟨|Q|⟩", "fluctuations.mean_order", bounds=NON_NEGATIVE),
    energy_variance=Quantity("N var e", "fluctuations.energy_per_particle", bounds=NON_NEGATIVE),
    temperature_variance=Quantity(
        "N var T", "fluctuations.horizontal_temperature", bounds=NON_NEGATIVE
    ),
)
"""Every `Quantity`, keyed by its column name in a study's table."""


def get_quantity(quantity: str) -> Quantity:
    """Look up a quantity by its key.

    Parameters
    ----------
    quantity
        A key of `QUANTITIES`.

    Returns
    -------
    Quantity
        Its labels and the path to its estimate.

    Raises
    ------
    InputError
        If `quantity` is not a key of `QUANTITIES`.
    """
    require_choice("quantity", quantity, QUANTITIES)
    return QUANTITIES[quantity]
