"""The columns that hold cluster or track labels, and the decoding of their cells."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quasi2d.core.arrays import Ints
from quasi2d.core.errors import InputError
from quasi2d.core.validators import raise_invalid_value
from quasi2d.formats.messages import format_excerpt
from quasi2d.formats.tables.columns import tokenize_header
from quasi2d.formats.tables.numbers import (
    MISSING_PATTERN,
    as_strings,
    has_numeric_type,
    parse_numbers,
)
from quasi2d.formats.tables.source import ArrowArray
from quasi2d.scoring.matching import BACKGROUND_LABEL

CLUSTER_NAMES = ("crystallite", "grain", "cluster", "community", "label", "class", "gt", "truth")
TRACK_NAMES = ("crystallitetrack", "track", "trajectory")
IDENTITY_NAMES = ("particle", "id")
"""Each in order of precedence."""
LABEL_NAMES = (*CLUSTER_NAMES, *TRACK_NAMES, *IDENTITY_NAMES)

_QUALIFIERS = {"true", "found", "predicted", "pred", "ground", "id", "index", "number", "no"}
_BACKGROUND_PATTERN = f"^(?:{MISSING_PATTERN}|(?i:false|background|liquid|noise))$"
_LABEL_ROLE_PATTERN = re.compile(r"(?:^|,)\s*(cluster|track)\s*=([^,]*)", re.IGNORECASE)

type ColumnNames = str | Mapping[str, str | int]
"""ROLE=NAME pairs, separated by commas or as a mapping."""


def get_label_stem(header: str) -> str:
    """Return the name to look up in `LABEL_NAMES`, such as "track" for "TRUE_TRACK_ID"."""
    tokens = [re.sub(r"(?<=\w{4})(?:id|s)$", "", token) for token in tokenize_header(header)]
    tokens = [token for token in tokens if token not in _QUALIFIERS] or tokens
    if len(tokens) > 1 and tokens[-1] == "label":
        tokens.pop()
    return "".join(tokens)


def split_column_names(columns: ColumnNames | None, parameter: str) -> tuple[dict[str, str], str]:
    """Return the names for the roles cluster and track, and the rest for `ReadOptions.columns`."""
    if isinstance(columns, Mapping):
        columns = ",".join(f"{role}={name}" for role, name in columns.items())
    if not isinstance(columns, str | None) or (columns and "=" not in columns):
        raise_invalid_value(parameter, columns, "ROLE=NAME pairs, as in cluster=NAME,track=NAME")
    pairs = _LABEL_ROLE_PATTERN.findall(columns or "")
    remainder = _LABEL_ROLE_PATTERN.sub("", columns or "").strip(", ")
    return {role.lower(): name.strip() for role, name in pairs}, remainder


def select_background(name: str, selected: Mapping[str, str], background: int | None) -> int | None:
    """Return the background of the column `name`: None for identities, which may start at 0."""
    is_identity = get_label_stem(name) in IDENTITY_NAMES and name != selected.get("cluster")
    return None if is_identity else background


def encode_labels(
    cells: ArrowArray, decimal: str | None, background: int | None, column_name: str
) -> Ints:
    """Return an index per distinct label, and −1 for missing, negative and `background` labels."""
    if pa.types.is_boolean(cells.type):
        cells = pc.if_else(cells, 1, BACKGROUND_LABEL)
    if has_numeric_type(cells):
        values = cells.fill_null(0).to_numpy()
        is_background = np.asarray(cells.is_null(nan_is_null=True)) | (values < 0)
    else:
        texts = pc.utf8_trim_whitespace(as_strings(cells).fill_null(""))
        texts = pc.if_else(pc.match_substring_regex(texts, _BACKGROUND_PATTERN), "", texts)
        values, invalid_index = parse_numbers(texts, decimal)
        is_background = ~(values >= 0)
        if invalid_index is not None:
            if not is_background.all():
                raise InputError(
                    f"{column_name} mixes numbers with text, such as "
                    f"{format_excerpt(texts[invalid_index].as_py())}. Use one kind of label."
                )
            is_background = np.asarray(pc.equal(texts, "")) | (values < 0)
            values = texts.to_numpy(zero_copy_only=False)
    if background is not None and not is_background.any():
        is_background = values == background
    return np.where(is_background, BACKGROUND_LABEL, pd.factorize(values, sort=True)[0])
