"""Assignment of `COLUMN_ROLES` to columns by their headers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from quasi2d.core.errors import InputError
from quasi2d.formats.messages import format_excerpt, format_names
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.tables.attribute_columns import find_attribute_columns

type ColumnRoles = dict[str, int]
"""The column index of each role."""

_MAX_TESTED_HEADERS = 1000
_PIXEL_TOKENS = {"px", "pix", "pixel", "pixels"}
_CENTER_TOKENS = {"center", "centre", "centroid", "cm", "com", "c", "m", "centro"}
_UNIT_TOKENS = _PIXEL_TOKENS | {"um", "μm", "mm", "nm", "micron", "microns", "s", "sec", "ms"}
_POSITION_TOKENS = {
    *("position", "positions", "pos", "posicion"),
    *("coord", "coords", "coordinate", "location"),
}
_AXIS_QUALIFIERS = (
    _CENTER_TOKENS
    | _UNIT_TOKENS
    | _POSITION_TOKENS
    | {"loc", "particle", "spot", "in", "of", "mass", "u"}
)
_AXIS_SUFFIXES = "|".join(sorted(_CENTER_TOKENS | _POSITION_TOKENS | {"u"}))
_JOINED_AXIS_PATTERN = re.compile(
    rf"^([xyz])({_AXIS_SUFFIXES})\b|^(pos|centroid|center|centre)([xyz])\b"
)
_IGNORED_TOKENS = _UNIT_TOKENS | {
    *("number", "no", "nr", "num", "n", "id", "index", "idx"),
    *("name", "position", "particle", "atom"),
}
_TIME_NAMES = {"t", "time", "timestamp", "tiempo", "temps", "zeit"}
_FRAME_NUMBER_NAMES = (
    {"frame", "fotograma", "cuadro"},
    {"frames"},
    {"slice"},
    {"timestep", "step", "cycle", "timepoint", "snapshot"},
)
_FRAME_NAMES = (
    *_FRAME_NUMBER_NAMES,
    _TIME_NAMES,
    {"image", "imagen", "img", "picture", "photo", "file", "filename"},
)
"""In order of precedence."""
_TYPE_NAMES = ({"type", "typeid", "species", "element", "kind", "matid"},)
_RUN_NAMES = (
    {
        "run",
        "experiment",
        "trial",
        "replica",
        "replicate",
        "realization",
        "realisation",
        "recording",
        "video",
        "movie",
        "simulation",
    },
)
_IMAGEJ_HEADERS = {
    "Area",
    "Mean",
    "StdDev",
    "XM",
    "BX",
    "Perim.",
    "Major",
    "Circ.",
    "Feret",
    "IntDen",
    "Slice",
}
_NUMBERED_AXES = (
    {"x": "centroid 1", "y": "centroid 0"},  # scikit-image uses (row, column) order
    {"x": "centroid 1", "y": "centroid 2"},  # MATLAB's regionprops
)


def tokenize_header(header: str) -> list[str]:
    """Return the words of `header`, without case, accents or a unit in brackets."""
    return list(_tokenize(header))


@lru_cache(1024)
def _tokenize(header: str) -> tuple[str, ...]:
    text = unicodedata.normalize("NFKD", re.split(r"[(\[{]", header[:200], maxsplit=1)[0])
    text = "".join(character for character in text if not unicodedata.combining(character))
    text = re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z]|[XYZ]$)", " ", text).casefold()
    text = _JOINED_AXIS_PATTERN.sub(lambda match: " ".join(filter(None, match.groups())), text)
    return tuple(re.findall(r"[^\W_]+", text))


def normalize_headers(headers: list[str]) -> list[str]:
    """Return `headers`, or empty names if they are the default 0, 1, 2, … of pandas."""
    is_default = headers == [str(column) for column in range(len(headers))]
    return [""] * len(headers) if is_default else headers


def has_position_headers(cells: Sequence[str], options: ReadOptions) -> bool:
    """Return whether `cells` name position columns, and so could be the header row."""
    names = [name for role, name in options.get_column_names().items() if role in ("x", "y")]
    return any(_match_headers(cells, name) for name in names) or bool(
        _find_axis_sets(list(dict.fromkeys(cells))[:_MAX_TESTED_HEADERS])
    )


def is_frame_number_header(header: str) -> bool:
    """Return whether `header` denotes integer frame numbers, as opposed to times or names."""
    return bool(set(tokenize_header(header)) & set().union(*_FRAME_NUMBER_NAMES))


def is_time_header(header: str) -> bool:
    """Return whether `header` denotes times."""
    return bool(set(tokenize_header(header)) & _TIME_NAMES)


def has_image_coordinates(headers: Sequence[str], roles: ColumnRoles) -> bool:
    """Return whether `headers` are those of an image-analysis tool, whose y points down."""
    names = {" ".join(tokenize_header(header)) for header in headers}
    x_tokens = set(re.findall(r"[a-z]+", headers[roles["x"]].lower()))
    trackpy_names = ({"mass"}, {"raw mass"}, {"particle"}) if roles["y"] < roles["x"] else ()
    tool_names = (*trackpy_names, {"quality", "frame"}, {"slice"}, {"area", "mean"})
    return (
        get_pixel_origin(headers, roles) > 0
        or bool(x_tokens & (_PIXEL_TOKENS | {"center", "centre", "centroid", "xm"}))
        or any(required <= names for required in tool_names)
    )


def get_pixel_origin(headers: Sequence[str], roles: ColumnRoles) -> float:
    """Return the coordinate of the first pixel's center: 0.5 for ImageJ, 1 for MATLAB, else 0."""
    x_header, y_header = headers[roles["x"]], headers[roles["y"]]
    # ImageJ's results start with an unnamed column of row numbers, if they have one.
    has_imagej_columns = bool(_IMAGEJ_HEADERS.intersection(headers)) or (
        not headers[0] and "Frame" in headers
    )
    if (x_header, y_header) == ("XM", "YM") or (
        (x_header, y_header) == ("X", "Y") and has_imagej_columns
    ):
        return 0.5
    return 1.0 if (x_header, y_header) == ("Centroid_1", "Centroid_2") else 0.0


def assign_column_roles(
    headers: Sequence[str], options: ReadOptions, source_name: str
) -> ColumnRoles:
    """Return the roles in `options.columns` and those detected. x and y may be absent."""
    explicit_roles = {
        role: _resolve_column(headers, name, source_name)
        for role, name in options.get_column_names().items()
        if not options.is_role_disabled(role)
    }
    assigned_columns = set(explicit_roles.values())
    if len(assigned_columns) < len(explicit_roles):
        raise InputError(f"columns {options.columns} assigns two roles to one column.", "columns")
    axis_sets = _find_axis_sets(headers)
    if "x" in explicit_roles:  # use the z that belongs to the selected x
        matching_sets = [axes for axes in axis_sets if axes["x"] == explicit_roles["x"]]
        axis_sets = matching_sets[:1] or axis_sets
    if len(axis_sets) > 1 and not {"x", "y"} <= explicit_roles.keys():
        pairs = [f"{headers[axes['x']]} with {headers[axes['y']]}" for axes in axis_sets]
        raise InputError(
            f"{source_name} has several pairs of coordinates: {format_names(pairs, 4)}. "
            "Set `columns` to x=NAME,y=NAME, by name or by 1-based position."
        )
    detected_roles = axis_sets[0] if axis_sets else {}
    for role, ranked_names in (("frame", _FRAME_NAMES), ("run", _RUN_NAMES), ("type", _TYPE_NAMES)):
        if (column := _find_ranked_column(headers, ranked_names)) is not None:
            detected_roles[role] = column
    names = [" ".join(tokenize_header(header)) for header in headers]
    x_header = headers[(detected_roles | explicit_roles).get("x", 0)] if headers else ""
    for role, column in find_attribute_columns(headers, names, x_header).items():
        if column not in detected_roles.values():
            detected_roles[role] = column
    return {
        role: column
        for role, column in detected_roles.items()
        if column not in assigned_columns and not options.is_role_disabled(role)
    } | explicit_roles


def _match_headers(headers: Sequence[str], name: str) -> list[int]:
    """Return the columns named `name`: exactly, or else ignoring case and whitespace."""
    return [column for column, header in enumerate(headers) if header == name] or [
        column for column, header in enumerate(headers) if _fold_name(header) == _fold_name(name)
    ]


def _fold_name(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _resolve_column(headers: Sequence[str], name: str, source_name: str) -> int:
    """Return the index of the one column that a name or a 1-based position denotes."""
    matches = _match_headers(headers, name)
    if not matches and name.isdecimal() and 1 <= int(name) <= len(headers):
        return int(name) - 1
    if not matches and (tokens := tokenize_header(name)):
        matches = [
            column for column, header in enumerate(headers) if tokenize_header(header) == tokens
        ]
    if len(matches) != 1:
        choices = f"one of {format_names(headers, 30)}, or " if any(headers) else ""
        raise InputError(
            f"{source_name} has {'several columns' if matches else 'no column'} "
            f"{format_excerpt(name)}. In `columns`, use {choices}a position from 1 to "
            f"{len(headers)}."
        )
    return matches[0]


def _find_axis_sets(headers: Sequence[str]) -> list[ColumnRoles]:
    """Return the sets of columns whose names differ only in the axis, preferring plain x and y."""
    stems: dict[tuple[str, ...], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    token_lists = [tokenize_header(header) for header in headers]
    for column, tokens in enumerate(token_lists):
        axis_tokens = [token for token in tokens if token in ("x", "y", "z")]
        stem = tuple(token for token in tokens if token not in axis_tokens)
        if len(axis_tokens) == 1 and set(stem) <= _AXIS_QUALIFIERS:
            stems[stem][axis_tokens[0]].append(column)
    paired_stems = {stem: axes for stem, axes in stems.items() if "x" in axes and "y" in axes}
    named_sets = [
        {axis: columns[min(repetition, len(columns) - 1)] for axis, columns in axes.items()}
        for axes in ([paired_stems[()]] if () in paired_stems else paired_stems.values())
        for repetition in range(max(len(axes["x"]), len(axes["y"])))
    ]
    names = [" ".join(tokens) for tokens in token_lists]
    return named_sets or [
        {axis: names.index(name) for axis, name in axes.items()}
        for axes in _NUMBERED_AXES
        if set(axes.values()) <= set(names)
    ]


def _find_ranked_column(headers: Sequence[str], ranked_names: Sequence[set[str]]) -> int | None:
    """Return the column that matches the earliest set in `ranked_names`, or None."""
    stems = [_get_header_stem(header) for header in headers]
    for names in ranked_names:
        # Search from the end: pandas writes an index named `frame` before the column of that name.
        for column in reversed(range(len(stems))):
            if stems[column] in names:
                return column
    return None


def _get_header_stem(header: str) -> str:
    """Return `header` without units and qualifiers such as "number"."""
    tokens = tokenize_header(header)
    stem = "".join(token for token in tokens if token not in _IGNORED_TOKENS)
    # A qualified "frames", such as n_frames, is a track length.
    return "" if stem == "frames" and tokens != ["frames"] else stem
