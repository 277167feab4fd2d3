"""Prints mabreport's speed beside NumPy's and JAX's, in CPU seconds on one core.

Usage: python benchmarks/speed.py [ROUNDS]. The contenders take turns, and each one's best round counts.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

if hasattr(os, "sched_setaffinity"):  # before any library starts its threads
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax_baseline
import numpy_baseline
from workloads import WORKLOADS, Workload

import mabreport
from mabreport.analysis.checks import replay

HERE = Path(__file__).parent
Contender = Callable[[], float]
"""Runs a workload, and returns the last agent's final mean reward."""


def ours(study: object) -> Contender:
    def run() -> float:
        return mabreport.evaluate(study).result.agents[-1].final.mean_reward.mean

    run()  # compiles
    return run


def replay_seconds(study: object, rounds: int) -> float:
    """The part of `evaluate` that replays the policies, in its best round."""
    evidence, spent = replay.evidence, []

    def timed(*arguments: Any) -> Any:
        start = time.process_time()
        found = evidence(*arguments)
        spent[-1] += time.process_time() - start
        return found

    with patch.object(replay, "evidence", timed):
        for _ in range(rounds):
            spent.append(0.0)
            mabreport.evaluate(study)
    return min(spent)


def contenders(name: str, work: Workload) -> dict[str, Contender]:
    entries = {"NumPy": lambda: numpy_baseline.final_mean_reward(work), name: ours(work.study())}
    if jax_baseline.runs(work):
        program = jax_baseline.compiled(work)
        entries["JAX"] = lambda: float(program()[0][-1, -1, -1])
    if name == "egreedy":
        entries["egreedy with the float16 demonstration"] = ours(HERE.parent / "config/egreedy.yaml")
        entry = {"policy": str(HERE / "epsilon_greedy.py"), "epsilon": work.epsilons}
        entries["egreedy as a user's policy"] = ours(work.study() | {"agents": [entry]})
    return entries


def best_seconds(entries: dict[str, Contender], rounds: int) -> dict[str, float]:
    seconds, rewards = {name: [] for name in entries}, {}
    for _ in range(rounds):
        for name, run in entries.items():
            start = time.process_time()
            rewards[name] = run()
            seconds[name].append(time.process_time() - start)
    if max(rewards.values()) - min(rewards.values()) > 0.003:
        sys.exit(f"The contenders do not simulate the same thing: {rewards}")
    return {name: min(times) for name, times in seconds.items()}


def main(rounds: int = 3) -> None:
    print("| Workload | mabreport | NumPy | JAX | × NumPy | × the faster | Replay | × without it |")
    print("|---|" + "--:|" * 7)
    ratios, without_replay = [], []
    for name, work in WORKLOADS.items():
        seconds = best_seconds(contenders(name, work), rounds)
        numpy, jax = seconds.pop("NumPy"), seconds.pop("JAX", None)
        faster = min(numpy, jax or numpy)
        ratios.append(faster / seconds[name])
        replayed = replay_seconds(work.study(), rounds)
        without_replay.append(faster / (seconds[name] - replayed))
        for row, own in seconds.items():
            others = f"{numpy:.2f} s | {f'{jax:.2f} s' if jax else 'not run'}"
            rest = f"{1000 * replayed:.0f} ms | {without_replay[-1]:.1f}" if row == name else " | "
            print(f"| {row} | {own:.3f} s | {others} | {numpy / own:.1f} | {faster / own:.1f} | {rest} |", flush=True)
    means = [statistics.geometric_mean(values) for values in (ratios, without_replay)]
    print(f"\nGeometric mean: {means[0]:.1f}× the faster, or {means[1]:.1f}× without the replay.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
