"""Scaling with the core count: a sweep's processes, and the threads of one analysis."""

import os
import tempfile

from benchmarks._command import measure_command
from benchmarks.whole_run import measure_analysis_cost, simulate_frames

SWEEP_COMMAND = "sweep --gamma 4.5 --warmup 300 --frames 20 --no-report"


def main() -> None:
    frames, core_count = simulate_frames(), os.process_cpu_count() or 1
    print(
        f"| Workers, on {core_count} cores | Sweep (s) | Analysis (s) "
        "| With `--null geographic` (s) |"
    )
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        measure_analysis_cost(frames, 2, "--null geographic", directory)  # compiles
        for worker_count in (2**power for power in range(core_count.bit_length())):
            workers = f"--workers {worker_count}"
            sweep_options = f"--replicas {worker_count} {workers} --out sweep-{worker_count}"
            costs = (
                measure_command(
                    f"{SWEEP_COMMAND} {sweep_options}",
                    directory,
                ),
                measure_analysis_cost(frames, 1000, workers, directory),
                measure_analysis_cost(frames, 200, f"{workers} --null geographic", directory),
            )
            print(f"| {worker_count} |", *(f"{cost.seconds:.1f} |" for cost in costs), flush=True)
