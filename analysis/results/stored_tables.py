"""Reading the tables of a stored result, which a spreadsheet or pandas may have saved again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from quasi2d.analysis.results.summary import Summary
from quasi2d.core.errors import InputError
from quasi2d.formats.writers.csv import unescape_formula
from quasi2d.runtime.inputs import register_inputs

# The columns of format version 1, which every later version has too.
_TRACK_COLUMNS = "track first_frame last_frame links lifespan mean_size birth_seen death_seen"
_REGION_COLUMNS = "frame size x y area gyration_radius orientation coherence touches_rim track"
REQUIRED_COLUMNS = frozendict(
    frames="""frame particles undefined duplicates spacing mean_order order_variance global_order
        threshold ordered_fraction ordered_mean_order solid_fraction clusters largest singletons
        neighbor_pairs links contacts ordered_pair_weight modularity agreement tracked""",
    clusters=f"{_REGION_COLUMNS} cluster degree",
    crystallites=f"{_REGION_COLUMNS} crystallite symmetry",
    tracks=_TRACK_COLUMNS,
    crystallite_tracks=_TRACK_COLUMNS,
    events="frame overlap earlier_cluster later_cluster earlier_track later_track",
)


@contextmanager
def translate_table_errors(path: Path) -> Iterator[None]:
    """Register `path` as an input, and raise `InputError` naming it if the block cannot read it."""
    register_inputs(path)
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} is missing or damaged, or another program has saved it again ({error}). "
            "Restore it, or analyze again into another directory."
        ) from error


def read_frames_table(path: Path, summary: Summary) -> pd.DataFrame:
    """Return `frames.csv` in frame order, with one row for each frame of `summary`."""
    with translate_table_errors(path):
        table = _require_columns(pd.read_csv(path, converters={"name": unescape_formula}), "frames")
        table = table.sort_values("frame", ignore_index=True)
        if not len(table) == table["frame"].nunique() == summary.statistics.frames:
            raise ValueError(f"it has {len(table)} rows for {summary.statistics.frames} frames")
        if table["tracked"].dtype != bool:
            raise ValueError("the column tracked is not True or False in every row")
    return table


def read_parquet_table(path: Path, name: str) -> pd.DataFrame:
    """Return the table that is the attribute `name` of `Analysis`."""
    with translate_table_errors(path):
        return _require_columns(pd.read_parquet(path), name)


def _require_columns(table: pd.DataFrame, name: str) -> pd.DataFrame:
    for column in REQUIRED_COLUMNS.get(name, "").split():
        if column not in table:
            raise ValueError(f"it has no column {column}")
        if len(table) and not pd.api.types.is_numeric_dtype(table[column]):
            raise ValueError(f"the column {column} is not numeric")
    return table
