"""Run the benchmarks named on the command line, or all of them, on an otherwise idle machine."""

import argparse
import importlib
import os
import pkgutil
from pathlib import Path

# Peers get one core too.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

modules = pkgutil.iter_modules([str(Path(__file__).parent)])
topics = [module.name for module in modules if not module.name.startswith("_")]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", choices=topics)
    for topic in parser.parse_args().topics or topics:
        print(f"\n## {topic}\n", flush=True)
        importlib.import_module(f"benchmarks.{topic}").main()
