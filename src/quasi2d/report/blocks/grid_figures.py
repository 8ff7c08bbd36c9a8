"""The figures of simulations that differ in parameters of the box."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

from quasi2d.analysis.results.grid import GAMMA, Coordinates, ParameterGrid, format_coordinates
from quasi2d.analysis.statistics.study.onset import ONSET_CRYSTAL_FRACTION
from quasi2d.figures.panel import Panel
from quasi2d.figures.study import finite_size
from quasi2d.figures.study.onset import draw_onsets, tabulate_onsets
from quasi2d.figures.study.phase_diagram import (
    PHASE_STYLES,
    draw_phase_diagram,
    select_diagram_axes,
    tabulate_phases,
)
from quasi2d.report.blocks.study_tables import format_gamma_c
from quasi2d.report.document import ReportBlock, ReportFigure, ReportTable

MAX_SLICE_COUNT = 12
FINITE_SIZE_PANELS: frozendict[str, tuple[finite_size.Statistic, str]] = frozendict(
    {
        "size-susceptibility": ("susceptibility", "global_order"),
        "size-binder": ("binder", "global_order"),
        "size-fraction-susceptibility": ("susceptibility", "solid_fraction"),
    }
)


def describe_phases(grid: ParameterGrid) -> str:
    """Return a sentence with the number of grid points in each phase."""
    counts = Counter(tabulate_phases(grid)["phase"])
    axes = " × ".join(name.replace("_", " ") for name in (*grid.axes, "Γ"))
    phases = ", ".join(f"{counts[phase]} {phase}" for phase in PHASE_STYLES)
    return f"Phases at {counts.total()} points of {axes}: {phases}."


def describe_onsets(grid: ParameterGrid) -> Iterator[str]:
    """Yield a sentence with the onset of each box, for at most `MAX_SLICE_COUNT` boxes."""
    if len(grid.list_values(GAMMA)) == 1 or len(grid.groups) > MAX_SLICE_COUNT:
        return
    rows = tabulate_onsets(grid).to_dict("records")
    for (coordinates, group), row in zip(grid.groups.items(), rows, strict=True):
        text = {
            "above the range": f"no crystal forms as Γ rises to {row['low']:g}",
            "hexagonal to square": "hexagonal at the lowest Γ; a square crystal forms between "
            f"Γ = {row['low']:.3g} and {row['high']:.3g}",
            "below the range": f"a crystal at every Γ from {row['high']:g}",
        }.get(row["onset"], f"Γc is {format_gamma_c(group.statistics.transition)}")
        yield f"At {format_coordinates(coordinates)}: {text}."


def build_phase_blocks(grid: ParameterGrid) -> list[ReportBlock]:
    """Return the phase diagram, and the onset against each parameter with its table."""
    if not grid.box_axes:
        return []
    axes = select_diagram_axes(grid)
    slices = grid.split(axes)
    panels = []
    for suffix, title, part in _label_slices(slices):
        table = tabulate_phases(part)
        draw = partial(draw_phase_diagram, table, *axes)
        panels.append(Panel(f"phase-diagram{suffix}", table, draw, title=title))
    diagram = ReportFigure(
        "Phase diagram.",
        f"A point is liquid if less than {ONSET_CRYSTAL_FRACTION:.0%} of its particles are in "
        "crystallites, and is otherwise named after the more abundant crystal. The shading is the "
        f"fraction in crystallites, averaged over replicas.{_describe_omitted_slices(slices)}",
        panels,
    )
    if len(grid.list_values(GAMMA)) == 1:
        return [diagram]
    onsets = tabulate_onsets(grid)
    onset_figure = ReportFigure(
        "Onset against each parameter.",
        "A bar is the 95% interval of a fitted Γc, or the bracket between runs whose midpoint is "
        "marked. A triangle is a limit: no crystal forms as Γ rises, or every run has one. "
        "If a hexagonal crystal never melts, a square marks the onset of the square one.",
        [
            # A name comes from a stored file, so it is not trusted as a file name.
            Panel(
                f"onset-against-{re.sub(r'[^a-z]', '-', name)}",
                onsets,
                partial(draw_onsets, onsets, name),
            )
            for name in grid.box_axes
        ],
    )
    return [diagram, onset_figure, ReportTable("The onset of each box.", onsets, name="onsets")]


def build_finite_size_blocks(grid: ParameterGrid) -> list[ReportBlock]:
    """Return the susceptibility and the Binder cumulant, if boxes of one density differ in size."""
    slices = finite_size.find_size_slices(grid)
    panels = [
        Panel.from_plot(name + suffix, finite_size.build_finite_size_plot(part, *arguments), title)
        for suffix, title, part in _label_slices(slices)
        for name, arguments in FINITE_SIZE_PANELS.items()
    ]
    caption = (
        "Moments over each run's frames, averaged over replicas. |⟨Q⟩| is the modulus of a "
        "frame's mean Q. U = 1 − ⟨m⁴⟩/3⟨m²⟩² is 1/3 in an isotropic liquid and 2/3 in a crystal "
        "of that symmetry. "
        "At a continuous transition the curves of U cross and the peak of the susceptibility grows "
        f"with the size; at a discontinuous one U dips.{_describe_omitted_slices(slices)}"
    )
    return [ReportFigure("Fluctuations across sizes.", caption, panels)] if panels else []


def _label_slices(
    slices: Mapping[Coordinates, ParameterGrid],
) -> Iterator[tuple[str, str, ParameterGrid]]:
    """Yield the file name suffix, the title and the grid of the first `MAX_SLICE_COUNT` slices."""
    for number, (coordinates, part) in enumerate(islice(slices.items(), MAX_SLICE_COUNT), 1):
        yield f"-{number}" if len(slices) > 1 else "", format_coordinates(coordinates), part


def _describe_omitted_slices(slices: Mapping[Coordinates, ParameterGrid]) -> str:
    if len(slices) <= MAX_SLICE_COUNT:
        return ""
    return (
        f" The first {MAX_SLICE_COUNT} of {len(slices)} slices are drawn; for others, pass only "
        "their runs to `quasi2d report`."
    )
