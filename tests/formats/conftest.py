import numpy as np
import pandas as pd
import pytest

from quasi2d import ReadOptions, read


@pytest.fixture(scope="session")
def lattice_table():
    """Three frames of a jittered 6 × 6 lattice, with negative and four-digit coordinates."""
    rng = np.random.default_rng(0)
    lattice = np.mgrid[-1:5, -1:5].reshape(2, -1).T * 400.0
    positions = np.round(np.tile(lattice, (3, 1)) + rng.normal(0, 9, (108, 2)), 2)
    return pd.DataFrame(
        {"frame": np.repeat([0, 1, 2], 36), "x": positions[:, 0], "y": positions[:, 1]}
    )


@pytest.fixture(scope="session")
def tabulate_trajectory():
    """Return a function that converts a trajectory to rows of frame, x and y."""

    def to_rows(trajectory):
        return np.vstack(
            [np.c_[np.full(len(frame), frame.number), frame.positions] for frame in trajectory]
        )

    return to_rows


@pytest.fixture
def read_text(tmp_path):
    """Return a function that writes text or bytes to a file and reads it."""

    def write_and_read(content, name="positions.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, ReadOptions(**options))

    return write_and_read
