"""Builds small and large studies from nothing, and prints the time, memory and disk that each command takes.

Usage: python benchmarks/scale.py [PART OF A CASE'S NAME]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from workloads import WORKLOADS

DEFAULT = WORKLOADS["egreedy"].study() | {"float16_demo": True, "authors": ["The mabreport developers"]}


def sweep(agents: int) -> dict[str, Any]:
    return {"agents": [{"policy": "epsilon_greedy", "epsilon": [(n + 1) / (2 * agents) for n in range(agents)]}]}


def arms(count: int) -> dict[str, Any]:
    return {"environment": {"kind": "bernoulli", "means": [(n + 0.5) / count for n in range(count)]}}


PLAIN = {"float16_demo": False, "episodes": 200, "steps": 2_000}
CASES = {
    "The default study": {},
    "The same, with nothing compiled": {},
    "10 episodes": {"episodes": 10},
    "10 × the episodes": {"episodes": 10_000},
    "10 × the steps": {"steps": 100_000},
    "One agent, 10⁶ episodes of 10⁴ steps": sweep(1) | {"episodes": 10**6},
    "One agent, 100 episodes of 10⁸ steps": sweep(1) | {"episodes": 100, "steps": 10**8},
    "40 agents on 100 arms": sweep(40) | arms(100) | PLAIN,
    "200 agents": sweep(200) | PLAIN,
    "1,000 arms": arms(1_000),
}


AFTERWARDS = {
    "run again": ["run"],
    "freeze": ["freeze", "v1"],
    "verify": ["verify", "frozen/v1.zip"],
    "reproduce": ["reproduce", "frozen/v1.zip"],
    "diff": ["diff", "frozen/v1.zip", "results/study"],
}


def timed(folder: Path, arguments: list[str], variables: dict[str, str]) -> tuple[float, float]:
    """The seconds, and the megabytes of the largest process."""
    start, command = time.perf_counter(), [sys.executable, "-m", "mabreport", *arguments]
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | variables, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "output").read_text())
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure(name: str, folder: Path) -> list[str]:
    (folder / "study.yaml").write_text(json.dumps(DEFAULT | CASES[name]))
    variables = {"NUMBA_CACHE_DIR": str(folder / "cache")} if "nothing compiled" in name else {}
    seconds, memory = timed(folder, ["run"], variables)
    stored = sum(path.stat().st_size for path in folder.glob(".mabreport/*/*.npz")) / 1e6
    report = (folder / "results/study/report.html").stat().st_size / 1e6
    later = [f"{timed(folder, arguments, variables)[0]:.1f} s" for arguments in AFTERWARDS.values()]
    return [name, f"{seconds:.0f} s", f"{memory:,.0f} MB", f"{stored:,.0f} MB", f"{report:.1f} MB", *later]


if __name__ == "__main__":
    headings = ["run", "Largest job", "Intermediates", "Report", *AFTERWARDS]
    print(f"| Study | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
    for case in (name for name in CASES if "".join(sys.argv[1:]) in name):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"| {' | '.join(measure(case, Path(scratch)))} |", flush=True)
