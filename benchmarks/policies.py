"""Times every policy in every kind of environment, with and without late rewards, beside its plain definition.

Usage: python benchmarks/policies.py [POLICY ...]. Naming policies prints each of their environments too.

The definition chooses for many episodes and steps of a recorded history at once. Like the kernel, it is timed with a
reward for each pull, and the moments of the arms at the recorded steps.
Times are CPU nanoseconds for one step of one episode.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from mabreport.core.errors import StudyError
from mabreport.policies import POLICIES
from mabreport.policies.plain.past import Past
from mabreport.simulation.runner import simulate
from mabreport.study.load import load_study
from mabreport.study.model import Run

PARAMETERS = {
    "epsilon_greedy": {"epsilon": 0.1},
    "explore_first": {"pulls": 1},
    "softmax": {"temperature": 0.1},
    "gradient": {"step_size": 0.1},
    "exp3": {"gamma": 0.1},
    "sliding_window_ucb": {"window": 1200},
    "discounted_ucb": {"discount": 0.999},
}
SHAPES = {  # arms, episodes, steps
    "2 arms, 10 episodes": (2, 10, 20_000),
    "2 arms, 10⁶ episodes": (2, 10**6, 4),
    "1,000 arms, 10 episodes": (1_000, 10, 2_000),
    "1,000 arms, 1,000 episodes": (1_000, 1_000, 10),
}
DRAWS = {
    "bernoulli": lambda rng, means: rng.random(means.shape) < means,
    "gaussian": lambda rng, means: means + rng.standard_normal(means.shape),
    "poisson": lambda rng, means: rng.poisson(means),
    "exponential": lambda rng, means: means * rng.standard_exponential(means.shape),
    "student_t": lambda rng, means: means + rng.standard_t(3, means.shape),
    "data": lambda rng, means: rng.choice(means.ravel(), means.shape),
}
PLAIN_INDICES = 200_000
"""The definition is timed on as many of the first steps as make up so many indices."""


def environments(arms: int, steps: int, folder: Path) -> Iterator[tuple[str, dict[str, object]]]:
    means, log = np.linspace(0.3, 0.7, arms).tolist(), folder / f"{arms}.csv"
    rewards = np.random.default_rng(0).random((20_000 // arms, arms)) * means
    np.savetxt(log, rewards, "%.6f", ",", header=",".join(columns := [f"a{k}" for k in range(arms)]), comments="")
    kinds = {kind: {"kind": kind, "means": means} for kind in ("bernoulli", "gaussian", "poisson", "exponential")} | {
        "student_t": {"kind": "student_t", "means": means, "df": 3},
        "data": {"kind": "data", "file": str(log), "columns": columns},
    }
    for name, environment in kinds.items():
        yield name, environment
        yield f"{name}, late", environment | {"batch": max(steps // 100, 2), "delay": max(steps // 200, 1)}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def play_plainly(run: Run, past: Past) -> None:
    """Choose by the definition, draw the rewards with NumPy, and take moments as often as the kernel does."""
    experiment, environment, rng = run.experiment, run.experiment.environment, past.rng
    means = np.take(environment.means, POLICIES[run.agent.policy].plain(past, **run.agent.params).arm)
    DRAWS[environment.kind](rng, means).sum(axis=1)
    recorded = -(-len(past.steps) * len(experiment.grid) // experiment.steps)
    for values in (past.mean, past.n):
        values[:, :recorded].var(axis=0)


def nanoseconds(run: Run) -> tuple[float, float]:
    """The kernel's time, and the definition's."""
    experiment, agent = run.experiment, run.agent
    history = simulate(replace(experiment, steps=min(experiment.steps, 200)), agent, range(10))  # compiles, too
    kernel = seconds(lambda: simulate(experiment, agent, range(experiment.episodes)))

    steps = min(history.history_arms.shape[1], max(PLAIN_INDICES // (10 * experiment.environment.arms), 1))
    copies = max(PLAIN_INDICES // (10 * experiment.environment.arms * steps), 1)
    arms, rewards = (
        np.tile(values[:, :steps], (copies, 1)) for values in (history.history_arms, history.history_rewards)
    )
    past = Past(experiment, arms, rewards, np.arange(1, steps + 1), np.random.default_rng(0))
    with np.errstate(all="ignore"):
        plain = min(seconds(lambda: play_plainly(run, replace(past))) for _ in range(2))
    return kernel / experiment.steps / experiment.episodes * 1e9, plain / arms.size * 1e9


def times(policy: str, arms: int, episodes: int, steps: int, folder: Path) -> dict[str, tuple[float, float]]:
    """By each environment that the policy can play."""
    found, agents = {}, [{"policy": policy, **PARAMETERS.get(policy, {})}]
    for name, environment in environments(arms, steps, folder):
        try:
            study = load_study({"environment": environment, "agents": agents, "steps": steps, "episodes": episodes})
        except StudyError as error:
            if "needs" not in str(error):
                raise
        else:
            found[name] = nanoseconds(study.runs[0])
    return found


def cell(timed: list[tuple[float, float]]) -> str:
    """The range of the kernel's times, and the least factor by which it is faster than the definition."""
    fastest, slowest = (f"{extreme(kernel for kernel, _ in timed):,.0f}" for extreme in (min, max))
    span = fastest if fastest == slowest else f"{fastest} to {slowest}"
    return f"{span} ({min(plain / kernel for kernel, plain in timed):.1f}×)"


def main(policies: list[str]) -> None:
    print(f"| Policy | {' | '.join(SHAPES)} |\n|---|{'--:|' * len(SHAPES)}")
    with tempfile.TemporaryDirectory() as folder:
        for policy in policies or POLICIES:
            by_shape = [times(policy, *shape, Path(folder)) for shape in SHAPES.values()]
            print(f"| `{policy}` | {' | '.join(cell(list(timed.values())) for timed in by_shape)} |", flush=True)
            for name in by_shape[0] if policies else ():
                print(f"| {name} | {' | '.join(cell([timed[name]]) for timed in by_shape)} |")


if __name__ == "__main__":
    main(sys.argv[1:])
