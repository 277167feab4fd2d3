"""Times builds against a Snakemake run that has nothing to do.

Usage: python benchmarks/rebuild.py [ROUNDS [PART OF A BUILD'S NAME]]
Times are medians, with kernels already compiled. The ratio is that of wall-clock times.
"""

import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SNAKEMAKE, RUN = ("snakemake", "--cores", "4"), ("mabreport", "run")


def sweep(agents: int) -> list[dict[str, Any]]:
    return [{"policy": "epsilon_greedy", "epsilon": [(n + 1) / (2 * agents) for n in range(agents)]}]


SMALL = {"episodes": 200, "steps": 2_000}
FORTY_AGENTS = SMALL | {"environment": {"kind": "bernoulli", "means": [0.3, 0.5, 0.7]}, "agents": sweep(40)}
TWENTY_GAPS = [{"kind": "bernoulli", "arms": 3, "best": 0.7, "gap": [(n + 1) / 50 for n in range(20)]}]
TWENTY_BY_TWENTY = SMALL | {"environments": TWENTY_GAPS, "agents": sweep(20)}


def from_nothing(folder: Path) -> None:
    for generated in (".mabreport", ".snakemake", "results"):
        shutil.rmtree(folder / generated, ignore_errors=True)


def edit_text(folder: Path) -> None:
    with (folder / "discussion.md").open("a") as text:
        text.write("\nOne more sentence.\n")


@dataclass(frozen=True)
class Build:
    name: str
    target: float
    before: Callable[[Path], None]
    command: tuple[str, ...] = SNAKEMAKE
    study: dict[str, Any] | None = None
    """None for the default study."""


BUILDS = [
    Build("The default study", 7, from_nothing),
    Build("40 ε-greedy agents of 200 episodes × 2,000 steps", 14, from_nothing, study=FORTY_AGENTS),
    Build("20 environments × 20 such agents", 80, from_nothing, study=TWENTY_BY_TWENTY),
    Build("No change", 1.5, lambda folder: None),
    Build("A text edit, `mabreport run`", 2.5, edit_text, RUN),
]


def timed(folder: Path, *command: str) -> tuple[float, float]:
    """Wall-clock and CPU seconds."""
    wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def measure(build: Build, rounds: int, scratch: Path) -> str:
    """A row of the table. The idle run and the build take turns, so that both meet the same load."""
    folder, idle, built = scratch / "study", [], []
    (scratch / "Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
    timed(scratch, "mabreport", "init", "study", "--from", "egreedy")
    if build.study:
        (folder / "study.yaml").write_text(json.dumps(build.study))
    timed(folder, *build.command)
    for _ in range(rounds):
        idle.append(timed(scratch, *SNAKEMAKE)[0])
        build.before(folder)
        built.append(timed(folder, *build.command))
    unit, (wall, cpu) = statistics.median(idle), map(statistics.median, zip(*built, strict=True))
    return f"| {build.name} | {wall:.2f} s | {cpu:.2f} s | {unit:.2f} s | {wall / unit:.2f} | {build.target} |"


def main(rounds: str = "5", part: str = "") -> None:
    print("| Build | Time | CPU time | Idle Snakemake | Ratio | Target |\n|---|--:|--:|--:|--:|--:|")
    for build in (build for build in BUILDS if part in build.name):
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(build, int(rounds), Path(scratch)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
