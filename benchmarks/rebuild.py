"""Times builds of the default study against a Snakemake run that has nothing to do.

Usage: python benchmarks/rebuild.py [ROUNDS]. Times are wall-clock medians, with kernels already compiled.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

IDLE = "Snakemake with nothing to do"
TARGETS = {IDLE: "", "No change": "1.5", "A text edit": "4", "Everything": "15"}


def seconds(folder: Path, *command: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main(rounds: int = 5) -> None:
    times, build = defaultdict(list), ("snakemake", "--cores", "4")
    with tempfile.TemporaryDirectory() as scratch:
        idle, study = Path(scratch), Path(scratch, "study")
        (idle / "Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
        seconds(idle, "mabreport", "init", "study", "--from", "egreedy")
        seconds(study, *build)
        for number in range(rounds):
            for generated in (".mabreport", ".snakemake", "results"):
                shutil.rmtree(study / generated)
            times["Everything"].append(seconds(study, *build))
            times[IDLE].append(seconds(idle, *build))
            times["No change"].append(seconds(study, *build))
            with (study / "discussion.md").open("a") as text:
                text.write(f"\nEdit {number}.\n")
            times["A text edit"].append(seconds(study, *build))
    print("| Run | Time | Ratio | Target |\n|---|--:|--:|--:|")
    for name, target in TARGETS.items():
        median = statistics.median(times[name])
        print(f"| {name} | {median:.2f} s | {median / statistics.median(times[IDLE]):.2f} | {target} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
