"""Loading of a truth or a result from a table, a trajectory, an analysis or arrays of labels."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from quasi2d.analysis.results.analysis import Analysis
from quasi2d.analysis.results.directory import PARTICLES_FILE, SUMMARY_FILE
from quasi2d.core.arrays import AnyArray
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame
from quasi2d.formats.errors import translate_read_errors
from quasi2d.formats.messages import format_names
from quasi2d.formats.options import ReadOptions
from quasi2d.formats.readers.memory import open_columns
from quasi2d.formats.reading import TrajectoryLike, read
from quasi2d.formats.tables.columns import tokenize_header
from quasi2d.formats.tables.opening import open_table
from quasi2d.formats.tables.source import ColumnSource, wrap_columns
from quasi2d.runtime.inputs import register_inputs
from quasi2d.runtime.ownership import read_signature
from quasi2d.runtime.paths import as_path
from quasi2d.scoring.labels import (
    LABEL_NAMES,
    ColumnNames,
    encode_labels,
    get_label_stem,
    select_background,
    split_column_names,
)
from quasi2d.scoring.particles import ParticleTable
from quasi2d.scoring.tables import load_table
from quasi2d.simulate.synthetic.export import TRUTH_SIGNATURES

type Scorable = TrajectoryLike | Analysis | pd.Series


def load_particles(
    source: Scorable, role: str, columns: ColumnNames | None, background: int | None = None
) -> ParticleTable:
    """Return the rows of `source`. `role` is "truth" or "result"."""
    selected, other_columns = split_column_names(columns, f"{role}_columns")
    try:
        options = ReadOptions(columns=other_columns or None)
        name = str(source) if isinstance(source, str | os.PathLike) else f"the {role}"
        if role == "truth" and (joined := _join_synthetic_truth(source)) is not None:
            source = joined
        table = _load_source(source, name, options, selected, background)
    except InputError as error:
        message = str(error).replace("`columns`", f"`{role}_columns`")
        if error.parameter == "columns":
            message = message.replace("each of ", "each of cluster, track, ")
            raise InputError(f"{role}_{message}", f"{role}_columns") from error
        raise InputError(message, error.parameter) from error
    if missing := [name for name in selected.values() if name not in table.labels]:
        raise InputError(
            f"{role}_columns names {missing[0]!r}, which {table.name} lacks. Its label columns are "
            f"{format_names(list(table.labels)) or 'none'}.",
            f"{role}_columns",
        )
    if role == "result":  # exports keep the labels of their input, which are not their result
        labels = {
            name: values
            for name, values in table.labels.items()
            if "true" not in tokenize_header(name) or name in selected.values()
        }
        table = replace(table, labels=labels or table.labels)
    return replace(table, selected_columns={**table.selected_columns, **selected})


def _join_synthetic_truth(source: Scorable) -> pd.DataFrame | None:
    """Return NAME.csv and NAME.labels.csv of `write_synthetic` joined, if `source` is either."""
    if not isinstance(source, str | os.PathLike) or as_path(source).suffix != ".csv":
        return None
    path = as_path(source)
    path = path.with_name(f"{path.stem.removesuffix('.labels')}.csv")
    paths = path, path.with_suffix(".labels.csv")
    signatures = b"frame,x,y\n", TRUTH_SIGNATURES["labels"]
    if not all(map(bytes.startswith, map(read_signature, paths), signatures, strict=True)):
        return None
    register_inputs(*paths)
    with translate_read_errors(str(source), "CSV"):
        positions, labels = map(pd.read_csv, paths)
    return positions.join(labels.drop(columns="frame")) if len(positions) == len(labels) else None


def _load_source(
    source: Any,  # noqa: ANN401
    name: str,
    options: ReadOptions,
    selected: Mapping[str, str],
    background: int | None,
) -> ParticleTable:
    table: ColumnSource | None = None
    if isinstance(source, str | os.PathLike):
        path = as_path(source)
        directory = path.parent if path.name in (SUMMARY_FILE, PARTICLES_FILE) else path
        register_inputs(path)
        if (directory / SUMMARY_FILE).is_file():
            source = Analysis.load(directory)
            if (directory / PARTICLES_FILE).is_file():
                source = replace(source, particles=pd.read_parquet(directory / PARTICLES_FILE))
        elif path.is_file() and path.suffix == ".npy":
            with translate_read_errors(name, "NumPy"):
                source = np.load(path, mmap_mode="r", allow_pickle=False)
        elif path.is_file():
            table = open_table(path, options)
    if isinstance(source, Analysis):
        return _load_analysis(source, name, selected)
    if isinstance(source, pd.DataFrame | Mapping):
        table = open_columns(source, name, "DataFrame")
    elif arrays := _get_label_arrays(source):
        frames = np.repeat(np.arange(len(arrays)), [len(labels) for labels in arrays])
        table = wrap_columns(name, "array", ["frame", "label"], [frames, np.concatenate(arrays)])
        selected = {"cluster": "label", "track": "label"}
        return replace(load_table(table, options, {}, background), selected_columns=selected)
    if table is not None:
        return load_table(table, options, selected, background)
    trajectory = read(source, options)
    particles = _load_frames(trajectory, name, selected, background)
    return replace(particles, frame_names=trajectory.source.frame_names)


def _get_label_arrays(source: object) -> list[AnyArray]:
    """Return one array per frame if `source` holds labels, or else an empty list."""
    if not isinstance(source, list | tuple | np.ndarray | pd.Series) or not len(source):
        return []
    first = next(iter(source))
    if np.isscalar(first) and not isinstance(first, str | np.void):
        return [np.asarray(source)]
    # A row of two numbers is a position, and one of three also has a height.
    if isinstance(first, np.ndarray | pd.Series | list) and np.ndim(first) == 1:
        is_labels = len(first) > 3 and np.asarray(first).dtype.kind in "iub"
        return [np.asarray(labels) for labels in source] if is_labels else []
    return []


def _load_analysis(analysis: Analysis, name: str, selected: Mapping[str, str]) -> ParticleTable:
    """Return the particles of `analysis`, in the coordinates of its input."""
    if analysis.particles is not None:
        columns = open_columns(analysis.particles, name, "DataFrame")
        table = load_table(columns, ReadOptions(), selected, None)
    elif len(analysis.samples) == len(analysis.frames):
        table = _load_frames(analysis.samples, name, selected, None)
    else:
        raise InputError(
            f"{name} has no label per particle. Run `quasi2d analyze --per-particle`, or call "
            "analyze(per_particle=True)."
        )
    source = analysis.summary.source
    assert table.positions is not None
    return replace(
        table,
        positions=table.positions / source.scale,
        selected_columns=_select_analysis_columns(analysis, selected),
        boxes={},
        frame_names=source.frame_names,
        analyzed_frames=analysis.frames["frame"].to_numpy(),
    )


def _select_analysis_columns(analysis: Analysis, selected: Mapping[str, str]) -> dict[str, str]:
    """Return the cluster column of a user's own method, which precedes the crystallites."""
    return {"cluster": "cluster"} if analysis.summary.plugins and not selected else {}


def _load_frames(
    frames: Iterable[Frame], name: str, selected: Mapping[str, str], background: int | None
) -> ParticleTable:
    numbers, positions, boxes = [], [], {}
    columns: dict[str, list[AnyArray]] = {}
    for frame in frames:
        numbers.append(np.full(len(frame), frame.number))
        positions.append(frame.positions)
        if frame.box is not None and any(frame.box.periodic):
            boxes[frame.number] = frame.box
        identities = {} if frame.ids is None else {"particle": frame.ids}
        for key, values in {**identities, **frame.labels}.items():
            if get_label_stem(key) in LABEL_NAMES or key in selected.values():
                columns.setdefault(key, []).append(values)
    labels = {
        key: encode_labels(
            pa.array(np.concatenate(parts)),
            None,
            select_background(key, selected, background),
            f"{name}: {key}",
        )
        for key, parts in columns.items()
        if len(parts) == len(numbers)
    }
    ids = np.concatenate(columns["particle"]) if "particle" in labels else None
    return ParticleTable(
        name, np.concatenate(numbers), np.concatenate(positions), labels, ids, boxes=boxes
    )
