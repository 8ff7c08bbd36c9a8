"""What users wait for at the command line, each in a new process."""

import tempfile
from pathlib import Path

from benchmarks._command import measure_command

SMALL_RUN = "simulate --gamma 5 --side 20 --warmup 100 --frames 10 --out small.gsd --overwrite"
SMALL_ANALYSIS = "analyze small.gsd --out small --overwrite"
STUDY = Path(__file__).parents[1] / "validation" / "study"


def main() -> None:
    print("| Command | Seconds |\n|---|---|")
    with tempfile.TemporaryDirectory() as directory:

        def print_timing(name: str, command: str, repeats: int = 1, cache: str = "cache") -> None:
            environment = {"NUMBA_CACHE_DIR": str(Path(directory, cache))}
            seconds = min(
                measure_command(command, directory, environment).seconds for _ in range(repeats)
            )
            print(f"| {name} | {seconds:.2f} |", flush=True)

        print_timing("`--help`", "--help", repeats=5)
        print_timing("`sweep --help`", "sweep --help", repeats=5)
        print_timing("`simulate`, 460 spheres for 200 cycles, compiling", SMALL_RUN)
        print_timing("the same, compiled", SMALL_RUN, repeats=3)
        print_timing(
            "`analyze --no-report` of its 10 frames, compiling", f"{SMALL_ANALYSIS} --no-report"
        )
        print_timing("the same, compiled", f"{SMALL_ANALYSIS} --no-report", repeats=3)
        print_timing("the same with its report, compiling the optimiser", SMALL_ANALYSIS)
        print_timing("the same, compiled", SMALL_ANALYSIS, repeats=3)
        print_timing("`synthesize`, compiling", "synthesize --out planted.gsd")
        for summary in STUDY.glob("transition-*.json"):
            summary.copy(Path(directory, summary.name))
        runs = " ".join(path.name for path in Path(directory).glob("transition-*.json"))
        print_timing("`report` on the study's summaries", f"report {runs} --out study")
        print_timing("`validate --quick`", "validate --quick --out checks")
        print_timing("`demo`, compiling", "demo", cache="empty")
