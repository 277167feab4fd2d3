"""Times interpreted policies against a bare Python loop that calls the same code, on episodes of 1,000 steps.

The loop draws the rewards, counts each arm's pulls and rewards, and adds up the regret curve. It checks nothing.
"""

import argparse
import runpy
import tempfile
import time
from pathlib import Path

import numpy as np

from mabreport import Episode
from mabreport.simulation.runner import simulate
from mabreport.study.inspection import inspect_policies
from mabreport.study.load import load_study

STEPS, MEANS, LIMIT = 1000, [0.3, 0.5, 0.7], 2
GAPS = [max(MEANS) - mean for mean in MEANS]
POLICIES = {
    "A function that returns 0": "def choose(episode, rng):\n    return 0",
    "A greedy function of one line": """
def choose(episode, rng):
    return max(range(3), key=episode.estimates.tolist().__getitem__)
""",
    "UCB in NumPy": """
import numpy as np
def choose(episode, rng):
    return np.argmax(episode.estimates + np.sqrt(2 * np.log(episode.step) / (episode.pulls + 1e-9)))
""",
    "KL-UCB by bisection, in plain floats": """
import math
def upper(p, level, low, high=1.0):
    while high - low > 1e-2:
        q = (low + high) / 2
        if p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q)) > level:
            high = q
        else:
            low = q
    return low
def choose(episode, rng):
    means = [min(max(p, 0.01), 0.99) for p in episode.estimates.tolist()]
    scores = [upper(p, math.log(episode.step) / (n + 1e-9), p) for p, n in zip(means, episode.pulls.tolist())]
    return scores.index(max(scores))
""",
    "An ε-greedy class with lists": """
import random
class Mine:
    def __init__(self, arms):
        self.counts, self.values = [0] * arms, [0.0] * arms
    def choose(self):
        if random.random() < 0.1:
            return random.randrange(len(self.values))
        return max(range(len(self.values)), key=self.values.__getitem__)
    def update(self, arm, reward):
        self.counts[arm] += 1
        self.values[arm] += (reward - self.values[arm]) / self.counts[arm]
""",
    "A greedy class of two lines": """
class Mine:
    def __init__(self, arms):
        self.values = [1.0] * arms
    def choose(self):
        return self.values.index(max(self.values))
    def update(self, arm, reward):
        self.values[arm] += 0.1 * (reward - self.values[arm])
""",
    "The same with `max` over pairs": """
class Mine:
    def __init__(self, arms):
        self.values = [1.0] * arms
    def choose(self):
        return max((value, arm) for arm, value in enumerate(self.values))[1]
    def update(self, arm, reward):
        self.values[arm] += 0.1 * (reward - self.values[arm])
""",
    "A loop over 200 scores": """
def choose(episode, rng):
    leader, top = 0, -1.0
    for index, score in enumerate(rng.random(200).tolist()):
        if score > top:
            leader, top = index, score
    return leader % 3
""",
    "A table that is slow to make at import": """
import math
BONUS = [[math.sqrt(math.log(t + 1) / (n + 1e-9)) for n in range(t + 1)] for t in range(1001)]
def choose(episode, rng):
    scores = [mean + BONUS[episode.step][n] for mean, n in zip(episode.estimates.tolist(), episode.pulls.tolist())]
    return scores.index(max(scores))
""",
}


def function_loop(choose, episodes):
    rng, curve = np.random.default_rng(0), [0.0] * STEPS
    for _ in range(episodes):
        pulls, estimates, memory, arm, reward = np.zeros(3, int), np.zeros(3), np.zeros(88), -1, 0.0
        counts, totals, regret = [0] * 3, [0.0] * 3, 0.0
        for step, luck in enumerate(rng.random(STEPS).tolist()):
            arm = choose(Episode(step + 1, STEPS, pulls, estimates, arm, reward, memory), rng)
            reward = float(luck < MEANS[arm])
            counts[arm] += 1
            totals[arm] += reward
            pulls[arm], estimates[arm] = counts[arm], totals[arm] / counts[arm]
            regret += GAPS[arm]
            curve[step] += regret


def class_loop(kind, episodes):
    rng, curve = np.random.default_rng(0), [0.0] * STEPS
    for _ in range(episodes):
        policy, counts, totals, regret = kind(len(MEANS)), [0] * 3, [0.0] * 3, 0.0
        for step, luck in enumerate(rng.random(STEPS).tolist()):
            arm = policy.choose()
            reward = float(luck < MEANS[arm])
            policy.update(arm, reward)
            counts[arm] += 1
            totals[arm] += reward
            regret += GAPS[arm]
            curve[step] += regret


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def measure(path, episodes):
    """The least CPU time of ours and of the loop, over five rounds side by side. Both include the import."""
    is_class = "class Mine" in path.read_text("utf-8")
    agent = {"policy": f"{path}:Mine" if is_class else str(path)}
    study = {"environment": {"kind": "bernoulli", "means": MEANS}, "steps": STEPS, "episodes": episodes}
    [run] = inspect_policies(load_study(study | {"agents": [agent]}), compiled=[False]).runs

    def bare():
        names = runpy.run_path(str(path))
        class_loop(names["Mine"], episodes) if is_class else function_loop(names["choose"], episodes)

    rounds = [(seconds(simulate, run.experiment, run.agent, range(episodes)), seconds(bare)) for _ in range(5)]
    return np.min(rounds, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100)
    episodes, ratios = parser.parse_args().episodes, []
    print("| Policy | mabreport, µs a step | Bare loop | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, source in POLICIES.items():
            (path := Path(folder, "policy.py")).write_text(source, "utf-8")
            ours, bare = measure(path, episodes) * 1e6 / (episodes * STEPS)
            ratios.append(ours / bare)
            print(f"| {name} | {ours:.2f} | {bare:.2f} | {ratios[-1]:.2f} |", flush=True)
    print(f"\n{sum(ratio > LIMIT for ratio in ratios)} of {len(ratios)} take more than {LIMIT} times the bare loop.")


if __name__ == "__main__":
    main()
