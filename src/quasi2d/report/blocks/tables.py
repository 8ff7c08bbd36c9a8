"""Table builders that several reports share."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from string import ascii_lowercase

import pandas as pd

from quasi2d.analysis.statistics import PAPER, QUANTITIES, format_estimate
from quasi2d.figures.panel import Panel
from quasi2d.report.document import ReportBlock, ReportFigure, ReportTable
from quasi2d.report.findings.phrases import EstimateLookup

# The definition, the estimate, the shuffled control (if there is one) and the paper's value.
type ExponentRow = tuple[str, str, str | None, str]


def build_exponent_rows(get_estimate: EstimateLookup) -> list[ExponentRow]:
    """Return one row per quantity for which the paper gives a value."""
    return [
        (
            quantity.definition,
            format_estimate(get_estimate(name)),
            format_estimate(get_estimate(quantity.control)) if quantity.control else None,
            str(PAPER[quantity.paper_key]),
        )
        for name, quantity in QUANTITIES.items()
        if quantity.paper_key
    ]


def build_key_value_table(caption: str, values: Mapping[str, object]) -> ReportTable:
    """Return a table of `values` with the columns "name" and "value"."""
    rows = pd.DataFrame(list(values.items()), columns=["name", "value"], dtype=object)
    return ReportTable(caption, rows)


def build_settings_table(caption: str, settings: Mapping[str, object]) -> ReportTable:
    """Return a table of `settings` in full precision, with spaces for underscores in the names."""
    values = {
        name.replace("_", " "): None if value is None else str(value)
        for name, value in settings.items()
    }
    return build_key_value_table(caption, values)


def build_table_blocks(tables: Mapping[str, ReportTable]) -> list[ReportBlock]:
    """Return one figure of the `tables` that have `draw`, then the others. Keys are file stems."""
    captions: list[str] = []
    panels: list[Panel] = []
    blocks: list[ReportBlock] = []
    for name, table in tables.items():
        if table.draw is None:
            blocks.append(replace(table, name=name))
        else:
            label = f"({ascii_lowercase[len(panels)]})"
            captions.append(f"{label} {table.caption}")
            panels.append(Panel(name, table.rows, partial(table.draw, table.rows), title=label))
    return [ReportFigure("", " ".join(captions), panels), *blocks] if panels else blocks
