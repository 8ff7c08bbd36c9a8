"""The values and fit ranges published by Navarro and Falcón (arXiv:2312.14268)."""

from dataclasses import dataclass

EPSILON_RANGE = (0.02, 0.2)
SIZE_DECADE = (20, 200)
SIZE_RANGE = (50, 500)
LIFESPAN_BIN_HALF_WIDTH = 20
DEGREE_TAIL_START = 5
LOOSE_OVERLAP = 0.1


@dataclass(frozen=True, slots=True)
class PaperValue:
    """A value published in the paper.

    Attributes
    ----------
    label
        Symbol and defining equation.
    value, error
        The value, and its uncertainty if the paper states one.
    location
        Section or figure of the paper.
    """

    label: str
    value: float
    error: float | None
    location: str

    def __str__(self) -> str:
        uncertainty = "" if self.error is None else f" ± {self.error:g}"
        return f"{self.value:g}{uncertainty}".replace("-", "−")


EXPONENT_SIGN_NOTE = (
    "The paper prints ζ* and ζ as positive, but says that n* and n̄ fall with ε, so they are taken "
    "as negative."
)
# Castillo, Mujica and Soto (arXiv:1204.0059), the experiment whose data the paper analyzes.
EXPERIMENT_ORDER_EXPONENT = PaperValue("β in Δ⟨|Q|⟩ ∝ (Γ − Γc)^β", 0.5, None, "arXiv:1204.0059")

PAPER = frozendict(
    gamma_c=PaperValue("Γc", 5.09, 0.07, "Sec. III"),
    alpha=PaperValue("α in ρ(n) ∝ n^α", -2.0, None, "Fig. 4a"),
    cutoff_exponent=PaperValue("ζ* in n* ∝ ε^ζ*", -0.23, 0.05, "Fig. 4b"),
    mean_square_exponent=PaperValue("ζ in n̄ ∝ ε^ζ", -0.21, 0.05, "Fig. 4c"),
    eta=PaperValue("η in τ ∝ n^η", 0.24, 0.05, "Fig. 6a"),
    mu=PaperValue("μ in σ ∝ τ^μ", 0.55, 0.05, "Fig. 6b"),
    degree_exponent=PaperValue("ζk in k ∝ n^ζk", 0.55, 0.05, "Fig. 7c"),
    specific_heat_exponent=PaperValue("a in dS/dε ∝ ε^−a", 0.0, None, "Fig. 8b"),
)
"""Every `PaperValue`, by name."""
