"""Estimates and fits with 95% confidence intervals, for one run and across runs.

A result of None means that there is not enough data.
"""

from quasi2d.analysis.statistics.inference.estimates import (
    NOT_ENOUGH_DATA,
    Curve,
    Estimate,
    LinearFit,
    PowerLaw,
    format_estimate,
)
from quasi2d.analysis.statistics.inference.time_series import (
    SteadyState,
    block_length,
    correlation_time,
    mean_of,
    steady_state,
)
from quasi2d.analysis.statistics.paper import EPSILON_RANGE, LOOSE_OVERLAP, PAPER, PaperValue
from quasi2d.analysis.statistics.quantities import QUANTITIES, Quantity, get_quantity
from quasi2d.analysis.statistics.run.aggregate import (
    MIN_CRYSTAL_FRACTION,
    CrystalliteStatistics,
    RunStatistics,
    run_statistics,
)
from quasi2d.analysis.statistics.run.connections import (
    ChiSquared,
    ConnectionStatistics,
    ExponentialTail,
    connection_statistics,
)
from quasi2d.analysis.statistics.run.entropy import Entropy
from quasi2d.analysis.statistics.run.lifespans import LifespanStatistics, lifespan_statistics
from quasi2d.analysis.statistics.run.ornstein_zernike import OrnsteinZernike
from quasi2d.analysis.statistics.run.size_fit import ModelScore, SizeFit, fit_sizes
from quasi2d.analysis.statistics.run.sizes import SizeStatistics, size_statistics
from quasi2d.analysis.statistics.run.tables import ControlTables, RunTables
from quasi2d.analysis.statistics.study.aggregate import StudyStatistics, study_statistics
from quasi2d.analysis.statistics.study.transition import Transition, find_transition

__all__ = [
    "EPSILON_RANGE",
    "LOOSE_OVERLAP",
    "MIN_CRYSTAL_FRACTION",
    "NOT_ENOUGH_DATA",
    "PAPER",
    "QUANTITIES",
    "ChiSquared",
    "ConnectionStatistics",
    "ControlTables",
    "CrystalliteStatistics",
    "Curve",
    "Entropy",
    "Estimate",
    "ExponentialTail",
    "LifespanStatistics",
    "LinearFit",
    "ModelScore",
    "OrnsteinZernike",
    "PaperValue",
    "PowerLaw",
    "Quantity",
    "RunStatistics",
    "RunTables",
    "SizeFit",
    "SizeStatistics",
    "SteadyState",
    "StudyStatistics",
    "Transition",
    "block_length",
    "connection_statistics",
    "correlation_time",
    "find_transition",
    "fit_sizes",
    "format_estimate",
    "get_quantity",
    "lifespan_statistics",
    "mean_of",
    "run_statistics",
    "size_statistics",
    "steady_state",
    "study_statistics",
]
