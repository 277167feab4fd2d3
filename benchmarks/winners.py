"""Prints how often each agent of a pair is called better on average, across seeds.

Usage: python benchmarks/winners.py [SEEDS]
"""

import sys
from collections import Counter
from dataclasses import replace

from mabreport.analysis.gaps import Reading, gap_between
from mabreport.simulation.runner import simulate
from mabreport.study.load import load_study

THREE_ARMS = [0.3, 0.5, 0.7]
THOMPSON = {"policy": "thompson"}
PAIRS = [  # the better agent comes first
    ([0.02, 0.9], 5000, [{"policy": "epsilon_greedy", "epsilon": [0.01, 0]}], (10, 30, 100, 300, 1000)),
    (THREE_ARMS, 1000, [{"policy": "explore_first", "pulls": [30, 20]}], (10, 100)),
    (THREE_ARMS, 1000, [THOMPSON, {"policy": "ucb"}], (50,)),
    (THREE_ARMS, 1000, [THOMPSON, {"policy": "kl_ucb"}], (1000,)),
]


def row(means: list[float], steps: int, agents: list[dict[str, object]], episodes: int, seeds: int) -> str:
    environment = {"kind": "bernoulli", "means": means}
    runs = load_study({"environment": environment, "agents": agents, "steps": steps, "episodes": episodes}).runs
    winners = Counter[int]()
    for experiment in (replace(runs[0].experiment, seed=seed) for seed in range(seeds)):
        first, second = (simulate(experiment, run.agent, range(episodes))._asdict() for run in runs)
        gap = gap_between(experiment, first, second, "regret", steps, agents=2)
        winners.update(sign for sign in (-1, 1) if gap.reading(sign) == Reading.ON_AVERAGE)
    shares = f"{winners[1] / seeds:.1%} | {winners[-1] / seeds:.1%}"
    return f"| {means}, {steps:,} | {runs[0].label} | {runs[1].label} | {episodes:,} | {shares} |"


if __name__ == "__main__":
    print("| Bernoulli arms, steps | Better | Worse | Episodes | The worse wins | The better wins |")
    print("|---|---|---|--:|--:|--:|")
    for *pair, counts in PAIRS:
        for count in counts:
            print(row(*pair, count, int(sys.argv[1]) if sys.argv[1:] else 1000), flush=True)
