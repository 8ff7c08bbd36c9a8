"""`ParticleTable`: the rows of a truth or a result, with their frames, positions and labels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.core.box import Box
from quasi2d.scoring.labels import CLUSTER_NAMES, IDENTITY_NAMES, TRACK_NAMES, get_label_stem
from quasi2d.scoring.matching import BACKGROUND_LABEL


@dataclass(frozen=True, eq=False)
class ParticleTable:
    """One row per particle and frame, in the order of the input.

    Attributes
    ----------
    name
        Name of the input in messages.
    frames
        Frame numbers, shape (n,).
    positions
        Shape (n, 2), or None for a table of labels only.
    labels
        By column name, indices of shape (n,), with −1 for the background.
    identities
        The cells of a `particle` column, shape (n,), for matching rows that have no positions.
    selected_columns
        The columns that the user chose for the roles "cluster" and "track".
    boxes
        The periodic box of each frame number that has one.
    frame_names
        The name of each frame number, if frames are identified by text.
    analyzed_frames
        The frame numbers of an analysis, including those without rows.
    """

    name: str
    frames: Ints
    positions: Floats | None
    labels: Mapping[str, Ints]
    identities: AnyArray | None = None
    selected_columns: Mapping[str, str] = field(default_factory=dict)
    boxes: Mapping[int, Box] = field(default_factory=dict)
    frame_names: Mapping[int, str] = field(default_factory=dict)
    analyzed_frames: Ints | None = None

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def rows_by_frame(self) -> dict[int, Ints]:
        """The row indices of each frame, in order of frame number."""
        order = np.argsort(self.frames, kind="stable")
        numbers, starts = np.unique(self.frames[order], return_index=True)
        return dict(zip(numbers.tolist(), np.split(order, starts)[1:], strict=True))

    def select_frames(self, numbers: Ints) -> Self:
        """Return the rows whose frame is in `numbers`."""
        is_selected = np.isin(self.frames, numbers)
        if is_selected.all():
            return self
        return replace(
            self,
            frames=self.frames[is_selected],
            positions=None if self.positions is None else self.positions[is_selected],
            identities=None if self.identities is None else self.identities[is_selected],
            labels={name: values[is_selected] for name, values in self.labels.items()},
        )

    def index_groups(self, column: str) -> Ints:
        """Return an index per distinct pair of frame and label, and −1 for the background."""
        labels = self.labels[column]
        is_labeled = labels != BACKGROUND_LABEL
        keys = pd.factorize(self.frames)[0] * (labels.max(initial=0) + 1) + labels
        groups = np.full(len(self), BACKGROUND_LABEL)
        groups[is_labeled] = pd.factorize(keys[is_labeled])[0]
        return groups

    def has_groups(self, column: str) -> bool:
        """Return whether `column` labels clusters, as opposed to one particle per frame each."""
        groups = self.index_groups(column)
        labeled_count = np.count_nonzero(groups != BACKGROUND_LABEL)
        return bool(labeled_count >= 1.5 * (groups.max(initial=-1) + 1))

    def find_cluster_column(self) -> str | None:
        """Return the column of cluster labels. The tracks of clusters also qualify."""
        if "cluster" in self.selected_columns:
            return self.selected_columns["cluster"]
        tracks = filter(self.has_groups, self._iter_columns(TRACK_NAMES))
        return next(self._iter_columns(CLUSTER_NAMES), None) or next(tracks, None)

    def find_track_columns(self) -> list[str]:
        """Return the columns that may hold tracks, in order of precedence."""
        if "track" in self.selected_columns:
            return [self.selected_columns["track"]]
        columns = list(self._iter_columns((*TRACK_NAMES, *IDENTITY_NAMES)))
        if get_label_stem(self.selected_columns.get("cluster", "")) == "cluster":
            return [name for name in columns if get_label_stem(name) != "crystallitetrack"]
        return columns

    def _iter_columns(self, stems: tuple[str, ...]) -> Iterator[str]:
        return (name for stem in stems for name in self.labels if get_label_stem(name) == stem)
