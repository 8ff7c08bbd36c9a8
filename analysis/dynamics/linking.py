"""Identities for frames that have none, from trackpy's Crocker-Grier linker."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
lazy import trackpy

from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame

MIN_CONTINUED_FRACTION = 0.95


class ParticleLinker:
    """Links the frames of a run, in order, with `search_range` and `memory` as in trackpy."""

    def __init__(self, search_range: float, memory: int) -> None:
        self._search_range = search_range
        self._linker = trackpy.linking.Linker(search_range, memory=memory)
        self._frame_count = 0

    def link(self, frame: Frame) -> Frame:
        """Return `frame` with new `ids`. Tracks continue across periodic boundaries."""
        if not len(frame):
            return replace(frame, ids=None)
        add_level = self._linker.next_level if self._frame_count else self._linker.init_level
        try:
            add_level(_embed_positions(frame), self._frame_count)
        except trackpy.SubnetOversizeException as error:
            raise InputError(
                f"link_range of {self._search_range:g} gives too many candidates in frame "
                f"{frame.number}. It must exceed the step between frames, and be below the "
                "distance between neighbors.",
                "link_range",
            ) from error
        self._frame_count += 1
        return replace(frame, ids=np.array(self._linker.particle_ids, np.int64), images=None)


def generate_track_warnings(fraction: float | None) -> Iterator[str]:
    """Yield a warning if so small a `fraction` of tracks continues that the MSD may be biased."""
    if fraction is not None and fraction < MIN_CONTINUED_FRACTION:
        yield (
            f"{1 - fraction:.0%} of the particles have no predecessor in the previous frame. If "
            "the fast ones were lost, displacements are underestimated: link with a larger "
            "range, record at a higher frame rate, or store unwrapped positions."
        )


def _embed_positions(frame: Frame) -> Floats:
    """Return coordinates in which short Euclidean distances are those of the minimum image.

    trackpy has no periodic boundaries, so each periodic coordinate is mapped to a circle. The cross
    term of a tilted box's metric takes a third circle.
    """
    box = frame.box
    if box is None or not any(box.periodic):
        return np.array(frame.positions, np.float64)
    u, v = box.to_fractional(frame.positions).T
    (uu, uv), (_, vv) = box.vectors @ box.vectors.T
    axes = [(u, uu - abs(uv), box.periodic[0]), (v, vv - abs(uv), box.periodic[1])]
    if uv:
        if not all(box.periodic) or abs(uv) > min(uu, vv):
            return box.wrap(frame.positions)
        axes.append((u + np.sign(uv) * v, abs(uv), True))
    columns = []
    for fraction, squared_length, is_periodic in axes:
        angle, radius = 2 * np.pi * fraction, np.sqrt(squared_length) / (2 * np.pi)
        columns += [radius * np.cos(angle), radius * np.sin(angle)] * is_periodic or [
            radius * angle
        ]
    return np.column_stack(columns)
