"""The findings of a run in which Γ changes."""

from collections.abc import Iterator

from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import NOT_ENOUGH_DATA, QUANTITIES
from quasi2d.analysis.statistics.run.ramp import HysteresisLoop, find_first_crossing
from quasi2d.analysis.statistics.study.onset import ONSET_CRYSTAL_FRACTION
from quasi2d.report.findings.phrases import LabeledFinding

MAX_LISTED_TURNING_POINTS = 7


def describe_ramp(summary: Summary) -> Iterator[LabeledFinding]:
    """Yield the label and the text of each finding of a ramp."""
    if (ramp := summary.statistics.ramp) is None:
        yield "ramp", "this result predates the measurement of ramps; analyze the run again"
        return
    points = [f"{gamma:.3g}" for gamma in ramp.turning_points]
    if len(points) > MAX_LISTED_TURNING_POINTS:
        points[MAX_LISTED_TURNING_POINTS - 1 : -1] = ["…"]
    yield "ramp", f"Γ = {' → '.join(points)}, so nothing is averaged as a steady state"
    if loop := ramp.loops.get("crystal_fraction"):
        yield from _describe_crossings(loop)
    areas = [
        f"{loop.area} in {'the ' * (name == 'crystal_fraction')}{QUANTITIES[name].label}"
        for name, loop in ramp.loops.items()
        if loop.area
    ]
    if len(ramp.turning_points) == 2:
        yield "hysteresis", "none can be measured, since Γ moves in one direction"
    elif not areas:
        yield "hysteresis", NOT_ENOUGH_DATA
    else:
        is_open = any(loop.area and loop.area.low > 0 for loop in ramp.loops.values())
        conclusion = (
            "the order lags behind Γ; a slower ramp shows whether the lag persists"
            if is_open
            else "no lag is resolved"
        )
        yield "hysteresis", f"the loop's area is {' and '.join(areas)}: {conclusion}"


def _describe_crossings(loop: HysteresisLoop) -> Iterator[LabeledFinding]:
    """Yield where the crystal forms on the rising branch, and melts on the falling one."""
    level = ONSET_CRYSTAL_FRACTION
    for label, verb, branch in (
        ("rising", "forms", loop.rising),
        ("falling", "melts", loop.falling),
    ):
        if not len(branch):
            continue
        gamma = find_first_crossing(branch, level, is_rising=label == "rising")
        if gamma is None:
            fractions = f"between {min(branch.y):.0%} and {max(branch.y):.0%}"
            yield label, f"no crystal {verb}: the crystal fraction is {fractions}"
        else:
            yield label, f"the crystal {verb} at Γ = {gamma:.3g}, passing {level:.0%}"
