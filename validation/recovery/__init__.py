"""Checks of the analysis against the ground truth of planted crystallites."""

from quasi2d.validation.recovery.camera_tolerances import scan_camera_tolerances
from quasi2d.validation.recovery.crystallite_exponents import check_crystallite_exponents
from quasi2d.validation.recovery.crystallites import check_crystallite_recovery
from quasi2d.validation.recovery.detection import check_crystallite_detection
from quasi2d.validation.recovery.exponents import check_exponent_recovery
from quasi2d.validation.recovery.false_clusters import count_false_clusters
from quasi2d.validation.result import ValidationResult

__all__ = [
    "check_crystallite_detection",
    "check_crystallite_exponents",
    "check_crystallite_recovery",
    "check_exponent_recovery",
    "count_false_clusters",
    "scan_camera_tolerances",
    "sections",
]


def sections(*, quick: bool) -> list[ValidationResult]:
    """Measure how well the analysis recovers planted clusters, tracks and exponents.

    Parameters
    ----------
    quick
        Use fewer frames, seeds and error levels.

    Returns
    -------
    list of ValidationResult
        The results for clusters and tracks, exponents, camera tolerances, false clusters,
        crystallite detection and the exponents of crystallites.
    """
    functions = (
        check_crystallite_recovery,
        check_exponent_recovery,
        scan_camera_tolerances,
        count_false_clusters,
        check_crystallite_detection,
        check_crystallite_exponents,
    )
    return [function(quick=quick) for function in functions]
