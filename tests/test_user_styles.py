"""Policies written as tutorials and libraries write them, against a bare Python loop that runs the same file."""

import inspect
import random
import sys
import types

import numpy as np
import pytest
from helpers import ROOT, THREE_ARMS, study

from mabreport import Episode, evaluate

pytestmark = pytest.mark.xdist_group("users")
STYLES = sorted((ROOT / "tests/fixtures/styles").glob("*.py"))
STEPS, EPISODES, MEANS = 100, 40, np.array(THREE_ARMS["means"])


def bare_episode(path, seed, module):
    """The pulls of each arm. It shares nothing with mabreport but the names of `Episode`."""
    if "njit" not in vars(module):  # compiling for each episode would take long
        exec(compile(path.read_text("utf-8"), path, "exec"), vars(module))
    rng = np.random.default_rng([seed, 1])
    np.random.seed(seed), random.seed(seed)
    if kind := getattr(module, "Policy", None):
        offered = {"arms": 3, "steps": STEPS, "rng": rng}
        instance = kind(**{name: offered[name] for name in offered if name in inspect.signature(kind).parameters})
    pulls, totals, arm, reward = np.zeros(3, int), np.zeros(3), -1, 0.0
    for step in range(1, STEPS + 1):
        episode = Episode(step, STEPS, pulls, totals / np.maximum(pulls, 1), arm, reward, np.zeros(0))
        arm = np.asarray(instance.choose() if kind else module.choose(episode, rng)).item()
        reward = float(rng.random() < MEANS[arm])
        pulls[arm] += 1
        totals[arm] += reward
        if kind:
            instance.update(arm, reward)
    return pulls


def test_there_are_twenty_or_more():
    assert len(STYLES) >= 20


@pytest.mark.parametrize("path", STYLES, ids=lambda path: path.stem)
def test_a_policy_plays_as_it_does_in_a_bare_loop(path, monkeypatch):
    policy = f"{path}:Policy" if "class Policy" in path.read_text("utf-8") else str(path)
    [run] = evaluate(study({"policy": policy}, steps=STEPS, episodes=EPISODES)).summary["agents"]
    monkeypatch.setitem(sys.modules, "bare", module := types.ModuleType("bare"))
    with np.errstate(all="ignore"):
        bare = np.array([bare_episode(path, seed, module) for seed in range(EPISODES)])
    for ours, theirs in zip(run["final"]["pulls"], bare.T, strict=True):
        assert abs(ours["mean"] - theirs.mean()) <= 4 * np.hypot(ours["std"], theirs.std()) / np.sqrt(EPISODES)
    assert run["final"]["regret"]["mean"] < 18  # at random it is 20
