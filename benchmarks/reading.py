"""Each reader compared with a direct call of the reference library.

Every timing is the minimum of three and excludes imports. Each runs in a new process, so that peak
memory is measured separately.
"""

import gzip
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import chemfiles
import gsd.hoomd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import scipy.io

import quasi2d

PARTICLE_COUNT = 11504
PAPER_FRAME_COUNT = 3000
FRAME_COUNT = 50
WORKBOOK_FRAME_COUNT = 3
REPEAT_COUNT = 3
POSITIONS = np.round(np.random.default_rng(0).uniform(0, 100, (PARTICLE_COUNT, 2)), 4)


def build_table(frame_count: int) -> pd.DataFrame:
    x, y = np.tile(POSITIONS, (frame_count, 1)).T
    return pd.DataFrame(
        {"frame": np.repeat(np.arange(frame_count), PARTICLE_COUNT), "x": x, "y": y}
    )


def write_csv(path: Path, frame_count: int, separator: str = ",", decimal: str = ".") -> None:
    rows = [f"@,{x},{y}\n" for x, y in POSITIONS]
    translation = str.maketrans({",": separator, ".": decimal})
    block = "".join(rows).translate(translation)
    with gzip.open(path, "wt", 1) if path.suffix == ".gz" else path.open("w") as file:
        file.write("frame,x,y\n".translate(translation))
        file.writelines(block.replace("@", str(frame)) for frame in range(frame_count))


def write_by_particle(path: Path, frame_count: int) -> None:
    order = np.arange(frame_count * PARTICLE_COUNT).reshape(frame_count, -1).T.ravel()
    pyarrow.csv.write_csv(pa.table(build_table(frame_count)).take(order), path)


def write_directory(path: Path, frame_count: int) -> None:
    path.mkdir()
    text = build_table(1)[["x", "y"]].to_csv(index=False)
    for frame in range(frame_count):
        (path / f"f{frame}.csv").write_text(text)


def write_gsd(path: Path, frame_count: int) -> None:
    with gsd.hoomd.open(path, "w") as file:
        for step in range(frame_count):
            frame = gsd.hoomd.Frame()
            frame.configuration.step, frame.configuration.box = step, [100, 100, 2, 0, 0, 0]
            frame.particles.N = PARTICLE_COUNT
            frame.particles.position = np.c_[
                np.roll(POSITIONS, step, 0) - 50, [0.0] * PARTICLE_COUNT
            ]
            file.append(frame)


def write_lammps(path: Path, frame_count: int) -> None:
    rows = "".join(f"{i} 1 {x} {y} 0\n" for i, (x, y) in enumerate(POSITIONS, 1))
    body = (
        f"ITEM: NUMBER OF ATOMS\n{PARTICLE_COUNT}\nITEM: BOX BOUNDS pp pp pp\n0 100\n0 100\n-1 1\n"
        f"ITEM: ATOMS id type x y z\n{rows}"
    )
    path.write_text("".join(f"ITEM: TIMESTEP\n{step}\n{body}" for step in range(frame_count)))


def write_xyz(path: Path, frame_count: int) -> None:
    path.write_text(
        (f"{PARTICLE_COUNT}\n\n" + "".join(f"A {x} {y} 0\n" for x, y in POSITIONS)) * frame_count
    )


def build_stack(frame_count: int) -> np.ndarray:
    return np.tile(POSITIONS, (frame_count, 1, 1))


def read_with_chemfiles(path: Path) -> object:
    return [len(frame.positions) for frame in chemfiles.Trajectory(str(path))]


type ReadingCase = tuple[str, Callable[[Path, int], object], str, Callable[[Path], object]]

CSV: ReadingCase = ("run.csv", write_csv, "pandas.read_csv", pd.read_csv)
CASES: dict[str, ReadingCase] = {
    "CSV, paper size": CSV,
    "CSV": CSV,
    "CSV sorted by particle": ("run.csv", write_by_particle, "pandas.read_csv", pd.read_csv),
    "CSV, gzipped": ("run.csv.gz", write_csv, "pandas.read_csv", pd.read_csv),
    "CSV, decimal commas": (
        "run.csv",
        lambda path, frame_count: write_csv(path, frame_count, ";", ","),
        "pandas.read_csv",
        lambda path: pd.read_csv(path, sep=";", decimal=","),
    ),
    "Text, runs of spaces": (
        "run.txt",
        lambda path, frame_count: write_csv(path, frame_count, "   "),
        "pandas.read_csv",
        lambda path: pd.read_csv(path, sep=r"\s+"),
    ),
    "One CSV per frame": (
        "run",
        write_directory,
        "pandas.read_csv",
        lambda path: [pd.read_csv(file) for file in path.iterdir()],
    ),
    "Parquet": (
        "run.parquet",
        lambda path, frame_count: build_table(frame_count).to_parquet(path),
        "pandas.read_parquet",
        lambda path: pd.read_parquet(path, use_threads=False),
    ),
    "xlsx": (
        "run.xlsx",
        lambda path, frame_count: build_table(frame_count).to_excel(path, index=False),
        "pandas.read_excel (calamine)",
        lambda path: pd.read_excel(path, engine="calamine"),
    ),
    "npy": (
        "run.npy",
        lambda path, frame_count: np.save(path, build_stack(frame_count)),
        "numpy.load",
        np.load,
    ),
    "mat": (
        "run.mat",
        lambda path, frame_count: scipy.io.savemat(
            path, {"r": build_stack(frame_count)}, do_compression=True
        ),
        "scipy.io.loadmat",
        scipy.io.loadmat,
    ),
    "GSD": (
        "run.gsd",
        write_gsd,
        "gsd.hoomd",
        lambda path: [frame.particles.N for frame in gsd.hoomd.open(path)],
    ),
    "LAMMPS dump": ("run.lammpstrj", write_lammps, "chemfiles", read_with_chemfiles),
    "XYZ": ("run.xyz", write_xyz, "chemfiles", read_with_chemfiles),
}


def read_with_quasi2d(path: Path) -> object:
    return [len(frame) for frame in quasi2d.read(path)]


def measure_read(
    label: str, use_quasi2d: bool, warmup_path: Path, path: Path
) -> tuple[float, float, float]:
    """Return wall time (s), CPU time (s) and peak memory (GB), after a warm-up read."""
    read = read_with_quasi2d if use_quasi2d else CASES[label][3]
    read(warmup_path)
    start, cpu_start = time.perf_counter(), time.process_time()
    read(path)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    # Unlike getrusage, this is not inherited from the parent.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return seconds, cpu_seconds, int(peak) * 1024 / 1e9


def compare_readers(label: str, frame_count: int) -> str:
    name, write, peer, _ = CASES[label]
    with tempfile.TemporaryDirectory() as directory:
        warmup_path, path = Path(directory, f"warmup-{name}"), Path(directory, name)
        write(warmup_path, 1)
        write(path, frame_count)
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["benchmarks.reading"])
        with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
            jobs = [
                pool.submit(measure_read, label, use_quasi2d, warmup_path, path)
                for use_quasi2d in (True, False) * REPEAT_COUNT
            ]
            results = [job.result() for job in jobs]
    actual, reference = min(results[::2]), min(results[1::2])
    return (
        f"| {label} | {frame_count * PARTICLE_COUNT:,} | {actual[0]:.3f} | {actual[2]:.2f} "
        f"| {peer} | {reference[0]:.3f} "
        f"| {actual[0] / reference[0]:.2f} | {actual[1] / reference[1]:.2f} |"
    )


def main(paper_frame_count: int = PAPER_FRAME_COUNT) -> None:
    """Print the time to read a file and iterate over its frames."""
    print("| Input | Rows | Ours (s) | Peak (GB) | Peer | Peer (s) | Time ratio | CPU ratio |")
    print("|---|--:|--:|--:|---|--:|--:|--:|")
    frame_counts = {"CSV, paper size": paper_frame_count, "xlsx": WORKBOOK_FRAME_COUNT}
    for label in CASES:
        print(compare_readers(label, frame_counts.get(label, FRAME_COUNT)), flush=True)
