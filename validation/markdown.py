"""Markdown tables."""

import math

import pandas as pd


def format_markdown_table(table: pd.DataFrame) -> str:
    """Return `table` as Markdown, with floats to 4 significant digits and missing cells empty."""
    rows = [
        list(table.columns),
        ["---"] * table.shape[1],
        *table.astype(object).to_numpy().tolist(),
    ]
    return "\n".join("| " + " | ".join(map(_format_cell, row)) + " |" for row in rows)


def _format_cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e7 else f"{value:.4g}"
    return str(value).replace("|", r"\|")
