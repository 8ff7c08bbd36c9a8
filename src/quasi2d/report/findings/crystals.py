"""The findings on the crystallites of one run."""

from collections.abc import Iterator

import pandas as pd

from quasi2d.analysis.results.analysis import Analysis
from quasi2d.analysis.results.crystal import MIN_LARGE_GRAIN_SIZE, CrystalSummary
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import MIN_CRYSTAL_FRACTION
from quasi2d.report.findings.phrases import LabeledFinding, format_size_fit

SYMMETRY_NAMES = frozendict({4: "square", 6: "hexagonal"})
MAX_LISTED_SNAPSHOTS = 8
# The minority symmetry is named if it has this fraction of the solid particles.
MIN_MINORITY_FRACTION = 0.1


def describe_crystals(analysis: Analysis) -> Iterator[LabeledFinding]:
    """Yield whether there is a crystal, and its symmetry, amount, grains and duration."""
    summary, crystal = analysis.summary, analysis.summary.crystal
    if crystal is None:
        yield "crystal", f"quasi2d {summary.version} did not search for one; analyse the run again"
        return
    is_tracked = bool(analysis.frames["tracked"].any())
    if not crystal.max_size:
        yield "crystal", "none, neither square nor hexagonal"
    else:
        yield "crystal", _describe_presence(crystal)
        yield "solid", _describe_fraction(summary, crystal)
        yield "grains", _describe_grains(crystal, len(analysis.frames))
        if summary.source.snapshots and len(analysis.frames) > 1:
            yield from _describe_snapshots(analysis)
        elif is_tracked:
            yield "duration", _describe_duration(analysis, crystal)
        yield from _describe_fits(summary)
    if summary.spacing is not None:
        unit = f" {summary.source.length_unit}" if summary.source.length_unit else ""
        yield "spacing", f"{summary.spacing:.4g}{unit} between neighbours"


def tabulate_snapshots(analysis: Analysis) -> pd.DataFrame:
    """Return one row per frame, with its own symmetry, fractions and crystallites."""
    frames = analysis.frames
    square, hexagonal = (frames[f"{name}_fraction"].fillna(0) for name in SYMMETRY_NAMES.values())
    return pd.DataFrame(
        {
            "snapshot": frames["name"] if "name" in frames else frames["frame"],
            "symmetry": [_format_symmetries(*pair) for pair in zip(square, hexagonal, strict=True)],
            "square fraction": square,
            "hexagonal fraction": hexagonal,
            "crystallites": frames["crystallites"],
            "largest": frames["largest_crystallite"],
        }
    )


def _format_symmetries(square_fraction: float, hexagonal_fraction: float) -> str:
    """Return the symmetries with a substantial part of the solid, the larger first."""
    fractions = {"square": square_fraction, "hexagonal": hexagonal_fraction}
    threshold = MIN_MINORITY_FRACTION * sum(fractions.values())
    names = sorted(fractions, key=fractions.__getitem__, reverse=True)
    return " and ".join(name for name in names if fractions[name] > threshold) or "none"


def _describe_presence(crystal: CrystalSummary) -> str:
    symmetry = _format_symmetries(crystal.square_fraction, crystal.hexagonal_fraction)
    return {
        "crystal": f"yes, {symmetry}",
        "transient": f"only short-lived crystallites, {symmetry}",
        "small": f"small {symmetry} crystallites, usually of under {MIN_LARGE_GRAIN_SIZE} "
        "particles",
        "none": f"none; {symmetry} crystallites hold under {MIN_CRYSTAL_FRACTION:.0%} of the "
        "particles",
    }[crystal.state]


def _describe_fraction(summary: Summary, crystal: CrystalSummary) -> str:
    text = _format_percentage(crystal.solid_fraction)
    estimate = summary.statistics.means.get("crystal_fraction")
    if estimate and not summary.source.snapshots:
        text += f" [{_format_percentage(estimate.low)}, {_format_percentage(estimate.high)}]"
    text += " of the particles are in crystallites"
    if summary.source.snapshots and summary.statistics.frames > 1:
        text += " on average"
    if crystal.square_fraction and crystal.hexagonal_fraction:
        square, hexagonal = crystal.square_fraction, crystal.hexagonal_fraction
        text += f": {_format_percentage(square)} square, {_format_percentage(hexagonal)} hexagonal"
    return text


def _describe_grains(crystal: CrystalSummary, frame_count: int) -> str:
    large = f"of {MIN_LARGE_GRAIN_SIZE} particles or more"
    if frame_count == 1:
        return (
            f"{crystal.grain_count:,.0f}, with {crystal.large_grain_count:,.0f} {large}; the "
            f"largest has {crystal.max_size:,}"
        )
    return (
        f"{_format_mean_count(crystal.grain_count)} per frame, with "
        f"{_format_mean_count(crystal.large_grain_count)} {large}; the largest has "
        f"{crystal.largest:,.0f} on average, and at most {crystal.max_size:,}"
    )


def _describe_duration(analysis: Analysis, crystal: CrystalSummary) -> str:
    if not crystal.longest_track_links:
        return "no crystallite is found again in the next frame"
    links, interval = crystal.longest_track_links, analysis.summary.seconds_per_frame
    bound = "at least " * crystal.longest_track_censored
    seconds = f" ({links * interval:.3g} s)" if interval else ""
    text = f"the longest lasts {bound}{links + 1:,} of {len(analysis.frames):,} frames{seconds}"
    if crystal.mean_track_links is not None:
        text += f"; the mean by size is {crystal.mean_track_links + 1:,.1f} frames"
    return text


def _describe_snapshots(analysis: Analysis) -> Iterator[LabeledFinding]:
    rows = tabulate_snapshots(analysis)
    if len(rows) > MAX_LISTED_SNAPSHOTS:
        counts = rows["symmetry"].value_counts()
        yield "snapshots", "; ".join(f"{count:,} {name}" for name, count in counts.items())
        return
    for number, (name, symmetry, square, hexagonal, count, largest) in enumerate(
        rows.to_numpy(), 1
    ):
        text = "no crystallite"
        if count:
            solid = _format_percentage(square + hexagonal)
            grains = f"{count:,} grain{'s' * (count > 1)}"
            text = f"{symmetry}, {solid} solid in {grains} of {'up to ' * (count > 1)}{largest:,}"
        yield (
            f"snapshot {number}",
            f"{name if 'name' in analysis.frames else f'frame {name}'}: {text}",
        )


def _describe_fits(summary: Summary) -> Iterator[LabeledFinding]:
    """Yield the fits to the sizes and lifespans, where the data allow one."""
    if (statistics := summary.statistics.crystallites) is None:
        return
    if statistics.sizes.fit:
        yield "grain sizes", format_size_fit(statistics.sizes)
    if (finite := statistics.sizes_without_largest) and finite.accepted_fit:
        yield "small grains", f"without each frame's largest, {format_size_fit(finite)}"
    if statistics.lifespans and (fit := statistics.lifespans.eta):
        yield "lifetimes", f"τ ∝ n^η with η = {fit.exponent}"


def _format_percentage(fraction: float) -> str:
    """Return `fraction` in percent, with three decimals if it is under 0.1%."""
    return f"{fraction:.3%}" if 0 < fraction < 0.001 else f"{fraction:.1%}"


def _format_mean_count(count: float) -> str:
    return f"{count:.2g}" if count < 1 else f"{count:,.1f}"
