"""The document model of every report: a page has sections, and a section has blocks.

All strings are plain text, which the writer escapes. This module does not import matplotlib.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, astuple, dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import pandas as pd

# A lazy import would not help: `dataclass` evaluates the annotations.
if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from quasi2d.figures.panel import Panel

OMISSIONS_TITLE = "Panels without data"


@dataclass(frozen=True, slots=True, eq=False)
class ReportFigure:
    """A figure of one or more panels.

    Attributes
    ----------
    title
        The bold start of the caption.
    caption
        The rest of the caption.
    panels
        The plots. Each is also saved in `figures/` as PNG, PDF and CSV.
    paper_figure
        The number of the corresponding figure of the paper. The page numbers its own in order.
    """

    title: str
    caption: str
    panels: Sequence[Panel]
    paper_figure: int | None = None


@dataclass(frozen=True, slots=True)
class ReportHeading:
    """A heading within a section."""

    title: str


@dataclass(frozen=True, slots=True)
class ReportList:
    """A bulleted list."""

    items: Sequence[str]


@dataclass(frozen=True, slots=True)
class ReportOmission:
    """The `subject` of a panel or table without data, which `build_sections` lists at the end."""

    subject: str
    reason: str


@dataclass(frozen=True, slots=True, eq=False)
class ReportTable:
    """A table, with an optional plot of its rows.

    Attributes
    ----------
    caption
        The description of the table.
    rows
        The data.
    draw
        Plots `rows` on the axes. `build_table_blocks` presents such a table as a figure panel.
    name
        If not empty, the table is also saved as `figures/NAME.csv`.
    is_highlighted
        One flag per row, or empty to highlight no row.
    csv_rows
        The content of the CSV file, if it differs from `rows`.
    """

    caption: str
    rows: pd.DataFrame
    draw: Callable[[pd.DataFrame, Axes], object] | None = None
    _: KW_ONLY
    name: str = ""
    is_highlighted: Sequence[bool] = ()
    csv_rows: pd.DataFrame | None = None


@dataclass(frozen=True, slots=True, eq=False)
class ReportAnimation:
    """An animation of particles.

    Attributes
    ----------
    title
        The bold start of the caption.
    caption
        The rest of the caption.
    payload
        The JSON object that `html/animation.js` reads.
    """

    title: str
    caption: str
    payload: Mapping[str, object]


type ReportBlock = (
    str | ReportFigure | ReportTable | ReportAnimation | ReportHeading | ReportList | ReportOmission
)


@dataclass(frozen=True, slots=True, eq=False)
class ReportSection:
    """A heading and its content.

    Attributes
    ----------
    title
        The heading.
    blocks
        The content in order. A string is a paragraph.
    """

    title: str
    blocks: Sequence[ReportBlock]


@dataclass(frozen=True, slots=True, eq=False)
class ReportPage:
    """A complete report. Its panels are not drawn until it is written.

    Attributes
    ----------
    title, subtitle
        The page header.
    findings
        The main results, listed before the first section.
    sections
        The content in order.
    warnings
        Caveats, listed after the findings.
    command
        The command line that produced the report, for the footer.
    """

    title: str
    findings: Sequence[str]
    sections: Sequence[ReportSection]
    warnings: Sequence[str] = ()
    subtitle: str = ""
    command: str = ""


type SectionBuilder[Context] = Callable[[Context], Sequence[ReportBlock]]


def build_sections[Context](
    builders: Mapping[str, SectionBuilder[Context]], context: Context
) -> list[ReportSection]:
    """Return the sections that have blocks, followed by a list of the panels without data."""
    sections, omissions = [], []
    for title, build in builders.items():
        blocks = list(_separate_omissions(build(context)))
        omissions += [block for block in blocks if isinstance(block, ReportOmission)]
        blocks = [block for block in blocks if not isinstance(block, ReportOmission)]
        blocks = [
            block
            for block, following in pairwise([*blocks, ReportHeading("")])
            if not (isinstance(block, ReportHeading) and isinstance(following, ReportHeading))
        ]
        sections.append(ReportSection(title, blocks))
    if omissions:
        rows = pd.DataFrame(map(astuple, omissions), columns=["omitted", "reason"])
        table = ReportTable("What this report leaves out, and why.", rows)
        sections.append(ReportSection(OMISSIONS_TITLE, [table]))
    return [section for section in sections if section.blocks]


def _separate_omissions(blocks: Iterable[ReportBlock]) -> Iterator[ReportBlock]:
    """Yield `blocks`, with each panel without data as a `ReportOmission` after its figure."""
    for block in blocks:
        if not isinstance(block, ReportFigure):
            yield block
            continue
        if panels := [panel for panel in block.panels if not panel.no_data_reason]:
            yield replace(block, panels=panels)
        name = block.title.removesuffix(".")
        reasons = {panel.no_data_reason for panel in block.panels}
        if not panels and len(reasons) == 1:
            yield ReportOmission(name, reasons.pop())
            continue
        for panel in block.panels:
            if panel.no_data_reason:
                subject = panel.subject or panel.title or panel.name
                yield ReportOmission(f"{name}: {subject}", panel.no_data_reason)
