"""A policy file of the user's own."""

import math
import re

import pytest
from helpers import ROOT, greedy, study

from mabreport import MabreportError, evaluate


def run(folder, source, **parameters):
    (folder / "mine.py").write_text(source, "utf-8")
    return evaluate(study({"policy": str(folder / "mine.py"), **parameters}, episodes=200))


def test_epsilon_greedy_as_a_users_policy_agrees_with_ours():
    mine = {"policy": str(ROOT / "benchmarks/epsilon_greedy.py"), "epsilon": 0.1}
    ours, theirs = (
        a["final"] for a in evaluate(study(greedy(0.1), mine, steps=300, episodes=20_000)).summary["agents"]
    )
    for a, b in [(ours["regret"], theirs["regret"]), *zip(ours["pulls"], theirs["pulls"], strict=True)]:
        assert abs(a["mean"] - b["mean"]) < 4 * math.hypot(a["std"], b["std"]) / math.sqrt(20_000)


def test_the_examples_in_the_docs_run(tmp_path):
    bonus, stay = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/policies.md").read_text("utf-8"))
    assert run(tmp_path, bonus, bonus=1).summary["agents"][0]["final"]["regret"]["mean"] < 15  # at random it is 20
    patient = run(tmp_path, stay, patience=1)
    # Win-stay, lose-shift stays on an arm for 1 / (1 - p) steps on average.
    stays = [1 / (1 - p) for p in (0.3, 0.5, 0.7)]
    assert patient.arms(0)["pulls"][-1] == pytest.approx([100 * stay / sum(stays) for stay in stays], abs=2.5)
    assert patient.holds


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return (", r"mine\.py, line 3: not valid Python"),
        ("import os.path, helpers", r"mine\.py, line 3: a policy cannot import helpers"),
        ("return episode.means.argmax()", r"(?s)mine\.py, line 3: this does not compile.*means"),
        ("return 0.5", r"(?s)mine\.py.*whole number"),
        ("episode.pulls[0] = 9\n    return 0", r"(?s)mine\.py, line 3.*read-only"),
    ],
)
def test_a_policy_that_cannot_be_compiled_is_blamed(tmp_path, body, message):
    with pytest.raises(MabreportError, match=message):
        run(tmp_path, f"import numpy as np\ndef choose(episode, rng):\n    {body}\n")


def test_a_policy_that_goes_wrong_is_blamed(tmp_path):
    source = """from mabreport import best
def choose(episode, rng, fault):
    if fault == 1:
        raise ValueError("no luck")
    if fault == 2:
        episode.memory[10**6] = 1
    if fault == 3:
        return best(episode.estimates / episode.pulls, rng)
    return 0 if episode.step < 7 else fault
"""
    messages = {
        1: r"mine\.py, line 4: at step 1 of episode 1, ValueError: no luck",
        2: r"mine\.py, line 6: .*IndexError",
        3: r"mine\.py, line 8: .*NaN",
        4: r"mine\.py: at step 7 of episode 1, choose returned 4, but the arms are numbered 0 to 2",
        -1: r"choose returned -1",
    }
    for fault, message in messages.items():
        with pytest.raises(MabreportError, match=message):
            run(tmp_path, source, fault=fault)
