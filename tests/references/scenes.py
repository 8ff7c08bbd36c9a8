"""Small runs whose clusters and tracks are known by construction."""

import numpy as np

from quasi2d.core.box import Box
from quasi2d.core.frames import Frame, FrameList, TrajectoryMetadata


def make_grid(column_count, row_count, corner=(0, 0)):
    """Return a square lattice of unit spacing whose lower left point is `corner`."""
    return np.indices((column_count, row_count)).reshape(2, -1).T + np.array(corner, float)


def make_patches(*shapes):
    """Return isolated lattices, one per `make_grid` argument tuple. Their edges have no order."""
    return np.concatenate([make_grid(*shape) for shape in shapes])


def make_trajectory(positions, numbers=None, box=None, source=None):
    """Return an in-memory trajectory with one frame per array of `positions`."""
    numbers = range(len(positions)) if numbers is None else numbers
    frames = [
        Frame(points, number, box=box) for points, number in zip(positions, numbers, strict=True)
    ]
    return FrameList(frames, source or TrajectoryMetadata("a test"))


def make_diffusing_gas(frame_count=8, particle_count=1500, seed=0, periodic=True):
    """Return slowly diffusing random points, whose clusters persist, merge and split."""
    rng, side = np.random.default_rng(seed), particle_count**0.5
    start = rng.uniform(0, side, (particle_count, 2))
    positions = start + rng.normal(0, 0.01, (frame_count, particle_count, 2)).cumsum(axis=0)
    return make_trajectory(list(positions), box=Box(side, side) if periodic else None)
