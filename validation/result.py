"""The results that validation suites return."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from quasi2d.analysis.statistics import Estimate
from quasi2d.report.document import ReportTable
from quasi2d.validation.claims.cases import Case


@dataclass(frozen=True, slots=True)
class Check:
    """One test of quasi2d against ground truth.

    Attributes
    ----------
    name
        What is tested.
    measured
        The measured value.
    low, high
        The inclusive bounds on `measured`.
    basis
        The justification of the bounds.
    """

    name: str
    measured: float
    low: float = -math.inf
    high: float = math.inf
    basis: str = ""

    @property
    def holds(self) -> bool:
        """Whether `low <= measured <= high`. False if `measured` is NaN."""
        return bool(self.low <= self.measured <= self.high)


@dataclass(frozen=True, slots=True, eq=False)
class ValidationResult:
    """The outcome of one validation experiment, which becomes one section of the report.

    Attributes
    ----------
    title
        The section heading.
    findings
        The results as paragraphs.
    checks
        The tests that determine the exit status of `quasi2d validate`.
    tables
        The measurements, keyed by the stem of their CSV file.
    measured
        The estimates that claims read through `Evidence.measured`.
    measured_by_case
        The estimates that depend on the calibration and the order rule.
    """

    title: str
    findings: Sequence[str] = ()
    checks: Sequence[Check] = ()
    tables: Mapping[str, ReportTable] = field(default_factory=dict)
    measured: Mapping[str, Estimate] = field(default_factory=dict)
    measured_by_case: Mapping[Case, Mapping[str, Estimate]] = field(default_factory=dict)
