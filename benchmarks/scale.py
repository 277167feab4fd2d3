"""Builds large studies from nothing with `mabreport run`, and prints the time, memory and disk that each takes.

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

DEFAULT = WORKLOADS["egreedy"].study() | {"float16_demo": True}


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


def measure(name: str, folder: Path) -> str:
    (folder / "study.yaml").write_text(json.dumps(DEFAULT | CASES[name]))
    cache = {"NUMBA_CACHE_DIR": str(folder / "cache")} if "nothing compiled" in name else {}
    start, command = time.perf_counter(), [sys.executable, "-m", "mabreport", "run", "--quiet", "all"]
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | cache, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "output").read_text())
    seconds, report = time.perf_counter() - start, (folder / "results/study/report.html").stat().st_size
    stored = sum(path.stat().st_size for path in folder.glob(".mabreport/*/*.npz"))
    sizes = f"{usage.ru_maxrss * 1024 / 1e6:,.0f} MB | {stored / 1e6:,.0f} MB | {report / 1e6:.1f} MB"
    return f"| {name} | {seconds:.0f} s | {usage.ru_utime + usage.ru_stime:.0f} s | {sizes} |"


if __name__ == "__main__":
    print("| Study | Time | CPU | Largest process | Intermediates | Report |\n|---|--:|--:|--:|--:|--:|")
    for case in (name for name in CASES if "".join(sys.argv[1:]) in name):
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(case, Path(scratch)), flush=True)
