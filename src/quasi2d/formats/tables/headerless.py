"""Inference of the x and y columns of a table without a header."""

import numpy as np

from quasi2d.core.errors import InputError
from quasi2d.formats.messages import format_excerpt, format_names
from quasi2d.formats.tables.columns import ColumnRoles
from quasi2d.formats.tables.numbers import as_strings, detect_decimal_separator, parse_numbers
from quasi2d.formats.tables.source import ColumnSource

_MAX_CANDIDATE_COLUMNS = 20


def infer_position_roles(
    table: ColumnSource, roles: ColumnRoles, decimal: str | None
) -> ColumnRoles:
    """Return `roles` including x and y. Raise `InputError` if their assignment is ambiguous."""
    if {"x", "y"} <= roles.keys():
        return roles
    if any(table.headers):
        raise InputError(
            f"{table.name} has no columns recognized as x and y among "
            f"{format_names(table.headers, 20)}. Set `columns` to x=NAME,y=NAME,frame=NAME."
        )
    candidates = [column for column in range(len(table.headers)) if column not in roles.values()]
    if 2 < len(candidates) <= _MAX_CANDIDATE_COLUMNS:
        candidates = _find_varying_columns(table, candidates, decimal)
    if len(candidates) != 2 or roles.keys() & {"x", "y"}:
        raise InputError(
            f"{table.name} has no header, and its first row is {_format_first_row(table)}. "
            "Set `columns` to 1-based positions, as in x=1,y=2,frame=3."
        )
    return roles | {"x": candidates[0], "y": candidates[1]}


def _format_first_row(table: ColumnSource) -> str:
    block = next(table.iter_blocks(range(min(len(table.headers), 12))), None)
    columns = block.columns if block else []
    cells = [cell for column in columns for cell in as_strings(column[:1]).to_pylist()]
    return format_excerpt(" ".join(cell or "(empty)" for cell in cells), 100)


def _find_varying_columns(
    table: ColumnSource, columns: list[int], decimal: str | None
) -> list[int]:
    """Return the `columns` that are not text, constant or a leading row counter."""
    varying_columns: set[int] = set()
    first_values: dict[int, float] = {}
    row_count = 0
    for block in table.iter_blocks(columns):
        decimal = decimal or detect_decimal_separator(block.columns, table)
        for column, cells in zip(columns, block.columns, strict=True):
            values, _ = parse_numbers(cells, decimal)
            if not (is_finite := np.isfinite(values)).any():
                continue
            first_value = first_values.setdefault(column, values[is_finite][0])
            counter = first_value + row_count + np.arange(len(values))
            is_constant = not (values != first_value)[is_finite].any()
            if not is_constant and (column > 0 or (values != counter).any()):
                varying_columns.add(column)
        row_count += len(block.line_numbers)
        if len(varying_columns) > 2:
            break
    return sorted(varying_columns)
