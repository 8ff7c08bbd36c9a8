"""CSV output that is safe against formula injection in spreadsheets."""

import re

lazy import pandas as pd

from quasi2d.runtime.paths import PathLike

_FORMULA_PATTERN = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_SIGNED_NUMBER_PATTERN = re.compile(r"[-+][0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?")


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    """Write `table` as UTF-8 without its index, prefixing formula-like text with an apostrophe."""
    escaped = table.copy(deep=False)
    for index, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            escaped.isetitem(index, table.iloc[:, index].astype(object).map(_escape_formula).array)
    escaped.to_csv(path, index=False, header=[_escape_formula(str(name)) for name in table.columns])


def unescape_formula(cell: str) -> str:
    """Return the text that `write_csv` wrote as `cell`."""
    return cell.removeprefix("'") if _is_formula(cell) else cell


def _escape_formula[Cell](cell: Cell) -> Cell | str:
    return "'" + cell if isinstance(cell, str) and _is_formula(cell) else cell


def _is_formula(cell: str) -> bool:
    text = cell.lstrip("'")  # escaping such a cell too makes the escape reversible
    return bool(_FORMULA_PATTERN.match(text)) and not _SIGNED_NUMBER_PATTERN.fullmatch(text)
