"""Checks of quasi2d against ground truth, and verdicts on the paper."""

lazy from quasi2d.validation.comparison import compare_methods
lazy from quasi2d.validation.report import write_validation
lazy from quasi2d.validation.runner import Validation, validate

__all__ = ["Validation", "compare_methods", "validate", "write_validation"]
