"""The report on a run of the paper's size, and the scoring of its labels."""

import tempfile
import time
from pathlib import Path

import igraph

from benchmarks._command import measure_command
from quasi2d import analyze, score_clusters
from quasi2d.core.frames import FrameList
from quasi2d.simulate import Planting, plant

FRAME_COUNT = 100


def main() -> None:
    truth = FrameList(list(plant(Planting(frames=FRAME_COUNT, side=112))))
    analysis = analyze(truth, per_particle=True)
    print("| Task | Seconds |\n|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        analysis.save(Path(directory, "run"))
        command = "report run --out report --overwrite"
        seconds = min(measure_command(command, directory).seconds for _ in range(2))
        panel_count = len(list(Path(directory).glob("report/figures/*.png")))
    print(f"| `report` on {FRAME_COUNT} frames, with {panel_count} panels | {seconds:.2f} |")

    assert analysis.particles is not None
    true_labels = [frame.labels["true_track"] + 1 for frame in truth]
    labels = [rows.to_numpy() + 1 for _, rows in analysis.particles.groupby("frame")["crystallite"]]
    tasks = {
        f"`score_clusters` on {len(analysis.particles):,} rows, matched by position": lambda: (
            score_clusters(truth, analysis)
        ),
        "the same on arrays of labels": lambda: score_clusters(true_labels, labels, background=0),
        "igraph, the adjusted Rand index only": lambda: [
            igraph.compare_communities(first.tolist(), second.tolist(), "adjusted_rand")
            for first, second in zip(true_labels, labels, strict=True)
        ],
    }
    for name, run_task in tasks.items():
        start = time.perf_counter()
        run_task()
        print(f"| {name} | {time.perf_counter() - start:.2f} |", flush=True)
