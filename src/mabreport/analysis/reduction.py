"""From one agent's recording to its statistics, all in float64."""

import math
from typing import Any

import numpy as np

from mabreport.analysis import float16
from mabreport.analysis.checks import evidence
from mabreport.analysis.reduced import Reduced
from mabreport.analysis.statistics import describe, histogram, plain
from mabreport.analysis.theory.lock_in import LockIn
from mabreport.analysis.theory.long_run import LongRun, broken_assumption
from mabreport.core.experiment import Agent, Experiment, Json
from mabreport.simulation import recording as r
from mabreport.simulation.recording import Floats, Recording

HISTOGRAM_STEPS = (1, 10, 100, 1000)


def reduce(experiment: Experiment, agent: Agent, recording: Recording) -> Reduced:
    episodes, first = experiment.episodes, recording.first[0]
    moments = {name: recording.curves[:, index] for index, name in enumerate(r.CURVES)}
    moments |= {"estimate": recording.arms[:, r.ESTIMATE], "pulls": recording.arms[:, r.PULLS]}
    finals = recording.finals[:, None]  # of the last step alone
    moments |= {"second_half_reward": finals[r.LATE_REWARD], "mean_of_arms_pulled": finals[r.MEAN_PULLED]}
    arrays: dict[str, Any] = {
        name + ending: values
        for name in moments
        for ending, values in zip(("", "_std", "_low", "_high"), describe(moments[name], episodes), strict=True)
    }
    arrays |= {f"first_{name}": first[:, index] for index, name in enumerate(("estimate", "pulls", "total", "mean"))}
    arrays |= {"kept": recording.kept, "batches": recording.batches} | dict(evidence(experiment, agent, recording))
    arrays |= {"overlaid": recording.traces[: r.OVERLAID_EPISODES, 0].copy(), **_histograms(experiment, recording)}

    def estimate(moments: Floats) -> Json:
        mean, std, low, high = describe(moments, episodes)
        return {"mean": mean, "std": std, "ci": [low, high]}

    def at(step: int) -> Json:
        return {name: estimate(moments[name][experiment.grid.index(step)]) for name in r.PAIRED}

    def by_arm(name: str) -> list[Json]:
        return [{"mean": m, "std": s} for m, s in zip(arrays[name][-1], arrays[f"{name}_std"][-1], strict=True)]

    final = at(experiment.steps) | {
        "second_half_reward": estimate(recording.finals[r.LATE_REWARD]),
        "mean_of_arms_pulled": estimate(recording.finals[r.MEAN_PULLED]),
        "estimates": by_arm("estimate"),
        "pulls": by_arm("pulls"),
    }
    summary = {
        "digest": recording.digest(),
        "final": final,
        "horizons": [{"step": step} | at(step) for step in experiment.horizons],
        "first_episode": {
            "total_reward": first[-1, r.TOTAL].sum(),
            "mean_reward": recording.kept[0, -1, r.MEAN_REWARD],
            "pulls": first[-1, r.PULLS].astype(int),
            "estimates": first[-1, r.ESTIMATE],
        },
    }
    if agent.policy == "epsilon_greedy" and not broken_assumption(experiment, agent):
        summary["theory"] = _beside_theory(experiment, agent, final, arrays["pulls"][-1])
    if experiment.float16_demo:
        summary["precision"], curves = float16.demonstrate(recording.traces[: r.demo_episodes(experiment)])
        arrays |= curves
    return Reduced(plain(summary), arrays)


def _histograms(experiment: Experiment, recording: Recording) -> dict[str, Floats]:
    rewards, arrays = recording.kept[..., r.MEAN_REWARD], {}
    for index, step in enumerate(experiment.horizons):
        if step in (*HISTOGRAM_STEPS, experiment.steps):
            lattice = experiment.environment.bernoulli / step
            arrays[f"bins_{step}"], arrays[f"shares_{step}"] = histogram(rewards[:, index], np.ptp(rewards), lattice)
    return arrays


def _beside_theory(experiment: Experiment, agent: Agent, final: Json, pulls: Floats) -> Json:
    """ε-greedy's long-run figures, and the observed ones that the report sets beside them."""
    theory, steps = LongRun(experiment, agent.params["epsilon"]), experiment.steps
    chance, losing = theory.epsilon / len(theory.means), theory.gaps > 0
    figures = {
        "line": theory.line,
        "explores_enough": theory.explores_enough,
        "falls_short": not theory.explores_enough and final["second_half_reward"]["ci"][1] < theory.line - theory.slack,
        "cost_of_learning": theory.line - final["mean_reward"]["mean"],
        "std": math.sqrt(theory.variance / steps),
        "greedy_arm_chance": 1 - theory.epsilon + chance,
        "other_arm_chance": chance,
        "exploring_pulls": steps * chance,
        "losing_arm_pulls": pulls[losing].mean() if losing.any() else None,
    }
    if experiment.environment.bernoulli and theory.means.any() and theory.epsilon == agent.params["initial"] == 0:
        lock_in = LockIn(theory.means, steps)
        mean, variance = lock_in.moments
        by_arm = {"kept": lock_in.kept, "estimates": lock_in.kept * theory.means, "share_of_pulls": pulls / steps}
        figures["lock_in"] = {"mean": mean, "std": math.sqrt(variance)} | by_arm
    return figures
