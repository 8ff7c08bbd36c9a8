"""The analysis settings that are compared on planted data."""

from dataclasses import replace
from typing import Literal

from quasi2d.analysis.settings import AnalysisSettings

type RecoveryMethod = Literal["crystallites", "default", "fixed threshold", "grain angle"]

# The variants of the paper's clusters. `crystallites` scores those of the default settings.
RECOVERY_METHODS: tuple[RecoveryMethod, ...] = ("default", "fixed threshold", "grain angle")
LATTICE_NAMES = frozendict({4: "square", 6: "hexagonal"})
PLANTED_SYMMETRIES: frozendict[str, int | Literal["mixed"]] = frozendict(
    square=4, hexagonal=6, mixed="mixed"
)

# Tuned to match the planted sizes, on different seeds from those that are scored.
FIXED_THRESHOLD = 0.6
GRAIN_ANGLES = frozendict({4: 10.0, 6: 7.0})


def create_method_settings(method: RecoveryMethod, symmetry: int) -> AnalysisSettings:
    """Return the default settings with the change that `method` names, and minimal controls."""
    default = AnalysisSettings(symmetry=symmetry, sampled_frames=1)
    match method:
        case "default" | "crystallites":
            return default
        case "fixed threshold":
            return replace(default, threshold=FIXED_THRESHOLD)
        case "grain angle":
            return replace(default, grain_angle=GRAIN_ANGLES[symmetry])
