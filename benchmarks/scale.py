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

import numpy as np
from rebuild import SMALL, TWENTY_GAPS, sweep
from workloads import WORKLOADS

DEFAULT = WORKLOADS["egreedy"].study() | {"float16_demo": True, "authors": ["The mabreport developers"]}


def agents(count: int) -> dict[str, Any]:
    return {"agents": sweep(count)}


def arms(count: int) -> dict[str, Any]:
    return {"environment": {"kind": "bernoulli", "means": [(n + 0.5) / count for n in range(count)]}}


def write_log(path: Path) -> None:
    """Ten million pulls of three arms, of which one in twenty pays one of a thousand amounts."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("variant,revenue\n")
        for _ in range(100):
            pulled, cents = rng.integers(3, size=10**5), rng.integers(1000, size=10**5) * (rng.random(10**5) < 0.05)
            file.writelines(f"{'ABC'[arm]},{paid / 100}\n" for arm, paid in zip(pulled, cents, strict=True))


POLICY = """class Greedy:
    def __init__(self, arms):
        self.totals, self.pulls = [1.0] * arms, [1] * arms

    def choose(self):
        return max(range(len(self.pulls)), key=lambda arm: self.totals[arm] / self.pulls[arm])

    def update(self, arm, reward):
        self.totals[arm] += reward
        self.pulls[arm] += 1
"""
LOGGED = {"environment": {"kind": "data", "file": "log.csv", "arm": "variant", "reward": "revenue"}}
PLAIN = SMALL | {"float16_demo": False}
CASES = {
    "The default study": {},
    "The same, with nothing compiled": {},
    "10 episodes": {"episodes": 10},
    "10 × the episodes": {"episodes": 10_000},
    "10 × the steps": {"steps": 100_000},
    "One agent, 10⁶ episodes of 10⁴ steps": agents(1) | {"episodes": 10**6},
    "One agent, 100 episodes of 10⁸ steps": agents(1) | {"episodes": 100, "steps": 10**8},
    "40 agents on 100 arms": agents(40) | arms(100) | PLAIN,
    "200 agents": agents(200) | PLAIN,
    "20 environments × 20 agents": agents(20) | PLAIN | {"environment": None, "environments": TWENTY_GAPS},
    "1,000 arms": arms(1_000),
    "A log of 10⁷ rows": LOGGED | PLAIN,
    "An interpreted policy": PLAIN | {"agents": [{"policy": "policy.py:Greedy"}]},
}


AFTERWARDS = {
    "run again": ["run"],
    "dry run": ["run", "--dry-run"],
    "freeze": ["freeze", "v1"],
    "verify": ["verify", "frozen/v1.zip"],
    "cite": ["cite", "frozen/v1.zip"],
    "reproduce": ["reproduce", "frozen/v1.zip", "--trust-policies"],
    "diff": ["diff", "frozen/v1.zip", "results/study"],
    "clean": ["clean", "--all"],
    "init": ["init", "another"],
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
    study = {key: value for key, value in (DEFAULT | CASES[name]).items() if value is not None}
    (folder / "study.yaml").write_text(json.dumps(study))
    (folder / "policy.py").write_text(POLICY)
    if LOGGED.items() <= study.items():
        write_log(folder / "log.csv")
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
