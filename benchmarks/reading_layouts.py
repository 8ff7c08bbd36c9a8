"""Readers of wide, quoted, XML, DEM and struct files, compared with a bare read by the library."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree as ET

import numpy as np
import pandas as pd
import scipy.io

import quasi2d

SIDE = 50
FRAME_COUNT = 40
REPEAT_COUNT = 3

type Reader = Callable[[Path], object]


def write_files(directory: Path) -> dict[str, tuple[str, Reader]]:
    """Write one file per layout, and return the name and function of each one's peer."""
    sites = np.mgrid[:SIDE, :SIDE].reshape(2, -1).T
    stack = np.round(sites + np.random.default_rng(0).normal(0, 0.05, (FRAME_COUNT, SIDE**2, 2)), 4)
    frame, particle = np.indices(stack.shape[:2]).reshape(2, -1)
    x, y = stack.reshape(-1, 2).T
    table = pd.DataFrame({"frame": frame, "x": x, "y": y, "particle": particle})
    table.assign(contour="[[10 10]\n [11 10]]").to_csv(directory / "quoted.csv", index=False)
    names = [f"{axis}{index}" for index in range(SIDE**2) for axis in "xy"]
    pd.DataFrame(stack.reshape(FRAME_COUNT, -1), columns=names).to_csv(directory / "wide.csv")
    spots = (
        f'<Spot ID="{index}" FRAME="{number}" POSITION_X="{x}" POSITION_Y="{y}"/>\n'
        for index, number, x, y, _ in table.itertuples()
    )
    (directory / "trackmate.xml").write_text(f"<TrackMate>{''.join(spots)}</TrackMate>")
    with (directory / "mercury.data").open("w") as file:
        for number, rows in enumerate(stack.tolist()):
            file.write(f"{len(rows)} {number} -1 -1 {SIDE} {SIDE}\n")
            file.writelines(f"{x} {y} 0.1 0.2 0.5 0 0 0\n" for x, y in rows)
    tracks = np.empty(SIDE**2, [("x", object), ("y", object), ("frame", object)])
    tracks[:] = [(x, y, np.arange(FRAME_COUNT)) for x, y in stack.transpose(1, 2, 0)]
    scipy.io.savemat(directory / "structs.mat", {"tracks": tracks})
    return {
        "quoted.csv": ("pandas.read_csv", pd.read_csv),
        "wide.csv": ("pandas.read_csv", pd.read_csv),
        "trackmate.xml": ("ElementTree.parse", ET.parse),
        "mercury.data": (
            "pandas.read_csv",
            lambda path: pd.read_csv(path, sep=" ", names=range(8)),
        ),
        "structs.mat": (
            "scipy.io.loadmat",
            lambda path: scipy.io.loadmat(path, simplify_cells=True),
        ),
    }


def measure_seconds(read: Reader, path: Path) -> float:
    start = time.process_time()
    read(path)
    return time.process_time() - start


def main() -> None:
    """Print the least CPU time to read a file and iterate over its frames."""
    print("| Input | Ours (s) | Peer | Peer (s) | Ratio |\n|---|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        for name, (peer, read_with_peer) in write_files(Path(directory)).items():
            readers = (lambda path: list(quasi2d.read(path)), read_with_peer)
            times = [
                [measure_seconds(read, Path(directory, name)) for read in readers]
                for _ in range(REPEAT_COUNT)
            ]
            actual, reference = np.min(times, axis=0)
            print(
                f"| {name} | {actual:.3f} | {peer} | {reference:.3f} | {actual / reference:.2f} |"
            )
