"""Episodes of a user's policy are independent and repeatable, in a file and in a notebook."""

import cProfile
import linecache
import os
import random
import re
import sys
import textwrap
import warnings
from pathlib import Path

import numpy as np
import pytest
from helpers import study
from user_helpers import HEAD, pulls, refused, runs, write

from mabreport import MabreportError, evaluate

pytestmark = pytest.mark.xdist_group("users")

# Each keeps a count of its calls, in another place.
COUNTERS_TEXT = """
## global
n = 0
def count():
    global n
    n += 1
    return n
## new global
def count():
    globals()["n"] = globals().get("n", 0) + 1
    return n
## nested list
state = {"calls": ([],)}
count = lambda: state["calls"][0].append(1) or len(state["calls"][0])
## array
state = np.zeros(4)[1:]
def count():
    state[0] += 1
    return state[0]
## table
state = [0.0] * 99
def count():
    state[9] += 1
    return state[9]
## default
count = lambda seen=set(): seen.add(len(seen)) or len(seen)
## default array
def count(n=(np.zeros(1),)):
    n[0][0] += 1
    return n[0][0]
## function attribute
def count():
    count.n = getattr(count, "n", 0) + 1
    return count.n
## closure
def make(n=0):
    def count():
        nonlocal n
        n += 1
        return n
    return count
count = make()
## class attribute
class A: n = 0
class B(A): pass
def count():
    B.n += 1
    return B.n
## slot
class A:
    __slots__ = ["n"]
    def count(self):
        self.n = getattr(self, "n", 0) + 1
        return self.n
count = A().count
## deque
import collections
latest = collections.deque([0], 1)
count = lambda: latest.append(latest[0] + 1) or latest[0]
## namespace
import types
state = types.SimpleNamespace(n=0)
count = lambda: setattr(state, "n", state.n + 1) or state.n
## cache
import functools
box = functools.cache(lambda: [])
count = lambda: box().append(1) or len(box())
## generator
own, draws = np.random.default_rng(1), list(np.random.default_rng(1).random(50))
count = lambda: draws.index(own.random()) + 1
## Random
own, twin = random.Random(1), random.Random(1)
draws = [twin.random() for _ in range(50)]
count = lambda: draws.index(own.random()) + 1
"""
COUNTERS = dict(re.findall(r"## (.*)\n([^#]*)", COUNTERS_TEXT))
SEALED = {
    "iterator": "steps = iter(range(1, 10**6))\ncount = lambda: next(steps)",
    "coroutine": "steps = (n + 1 for n in range(10**6))\ncount = lambda: next(steps)",
}
CHOOSE = "\ndef choose(episode, rng):\n    return 2 if count() == episode.step else 0\n"


def cell(source, monkeypatch, keep_source=True):
    """The namespace of a notebook that has run this cell."""
    source, namespace = HEAD + textwrap.dedent(source).lstrip("\n"), {"__name__": "__main__"}
    if keep_source:
        monkeypatch.setitem(linecache.cache, "<cell>", (len(source), None, source.splitlines(True), "<cell>"))
    exec(compile(source, "<cell>", "exec"), namespace)
    return namespace


def evaluated(policy, **parameters):
    return evaluate(study({"policy": policy, **parameters}, steps=50, episodes=8)).summary["agents"]


@pytest.mark.parametrize("place", COUNTERS | SEALED)
def test_no_state_passes_between_the_episodes_of_a_file(tmp_path, place):
    (tmp_path / "counter.py").write_text(HEAD + (COUNTERS | SEALED)[place], "utf-8")
    assert pulls(runs(tmp_path, "from counter import count" + CHOOSE)[0]) == [0, 0, 50]


def test_a_helper_that_is_imported_late_starts_afresh_too(tmp_path):
    (tmp_path / "counter.py").write_text(COUNTERS["global"], "utf-8")
    source = "def count():\n    import counter\n    return counter.count()"
    assert pulls(runs(tmp_path, source + CHOOSE)[0]) == [0, 0, 50]


@pytest.mark.parametrize("place", COUNTERS)
def test_no_state_passes_in_a_notebook_and_the_notebook_is_left_as_it_was(monkeypatch, place):
    namespace = cell(COUNTERS[place] + CHOOSE, monkeypatch)
    names, code = set(namespace), namespace["choose"].__code__
    assert pulls(evaluated(namespace["choose"])[0]) == [0, 0, 50]
    assert (set(namespace), namespace["choose"].__code__, namespace["count"]()) == (names, code, 1)


@pytest.mark.parametrize("place", SEALED)
def test_a_notebooks_state_that_cannot_be_reset_is_refused(monkeypatch, place):
    with pytest.raises(MabreportError, match=r"choose: .*(iterator|generator), which cannot be reset"):
        evaluated(cell(SEALED[place] + CHOOSE, monkeypatch)["choose"])


def test_a_notebooks_class_gives_the_numbers_of_the_same_class_in_a_file(tmp_path, monkeypatch):
    source = """
        class Mine:
            wins = {}
            def __init__(self, arms, rng, prior=1):
                self.arms, self.rng, self.prior = arms, rng, prior
            def choose(self):
                return max(range(self.arms), key=lambda arm: self.rng.gamma(self.prior + self.wins.get(arm, 0)))
            def update(self, arm, reward):
                self.wins[arm] = self.wins.get(arm, 0) + reward
    """
    in_file = runs(tmp_path, source, policy="mine.py:Mine", prior=[1, 5])
    in_cell = evaluated(cell(source, monkeypatch, keep_source=False)["Mine"], prior=[1, 5])
    assert [(run["id"], run["digest"]) for run in in_cell] == [(run["id"], run["digest"]) for run in in_file]


def test_a_notebooks_function_is_compiled_and_follows_its_globals(monkeypatch):
    namespace = cell("ARM = 1\ndef choose(episode, rng):\n    return ARM", monkeypatch)
    for namespace["ARM"] in (1, 2):
        [run] = evaluated(namespace["choose"])
        assert (run["compiled"], pulls(run).index(50)) == (True, namespace["ARM"])


def test_a_function_means_what_it_did_when_it_was_defined(monkeypatch):
    old = cell("COMPILE = False\ndef choose(episode, rng):\n    return 1", monkeypatch)["choose"]
    cell("COMPILE = False\ndef choose(episode, rng):\n    return 2", monkeypatch)
    assert pulls(evaluated(old)[0]) == [0, 50, 0]


def test_a_nan_in_a_notebook_is_blamed(monkeypatch):
    namespace = cell("def choose(episode, rng):\n    return np.argmax([math.nan, 1])", monkeypatch)
    with pytest.raises(MabreportError, match="choose, line 5: at step 2 of episode 1, a NaN decides"):
        evaluated(namespace["choose"])


def test_the_global_generators_are_seeded_at_import(tmp_path):
    source = "PLAN = [np.random.randint(2) + random.randrange(2) for _ in range(51)]\n"
    source += "def choose(episode, rng):\n    return PLAN[episode.step]"
    first, again, other = (runs(tmp_path, source, seed=seed)[0] for seed in (1, 1, 2))
    assert pulls(first) == pulls(again) != pulls(other)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x = np.random.default_rng().random()", "line 5: it does not repeat: .*without a seed"),
        ("x = random.Random().random()", "line 5: .*without a seed"),
        ("np.random.seed(); x = 0", "line 5: .*without a seed"),
        ("x = os.urandom(1)[0]", "line 5: .*without a seed"),
        ("import time; x = time.time() // 10**6", "line 5: .*it does not repeat: it reads the clock"),
        ("import datetime; x = datetime.datetime.now().year", "line 5: .*reads the clock"),
        ("import tempfile; x = ord(next(tempfile._RandomNameSequence())[0])", "line 5: .*without a seed"),
        ("np.calls = x = getattr(np, 'calls', 0) + 1", "it does not repeat: the same episode"),
        ("x = hash(f'step {episode.step}')", "it does not repeat: another process"),
    ],
)
def test_a_policy_that_does_not_repeat_is_refused_with_the_cause(tmp_path, monkeypatch, line, message):
    monkeypatch.setattr(np, "calls", 0, raising=False)
    refused(tmp_path, f"def choose(episode, rng):\n    {line}\n    return int(x) % 3", message)


def test_a_function_that_its_author_has_compiled_draws_from_seeded_generators(tmp_path):
    source = """
        import numba
        draw = numba.njit(lambda: np.random.randint(3))
        class Mine:
            def choose(self):
                return draw()
    """
    [run] = runs(tmp_path, source, policy="mine.py:Mine")
    assert all(arm["std"] > 0 for arm in run["final"]["pulls"])


def test_a_profiler_outlasts_a_trial(tmp_path):
    with cProfile.Profile() as profiler:
        runs(tmp_path, "class Mine:\n    def choose(self):\n        return 0", policy="mine.py:Mine")
        assert sys.getprofile() is profiler


TIMED = """
    import datetime, time
    from timeit import default_timer as timer
    STARTED = time.time()
    class Mine:
        spent, laps, arm = 0, [], 1
        def pick(self, start=0):
            return self.arm + start
        def choose(self):
            start = timer()
            arm = self.pick()
            self.spent += timer() - start
            self.laps.append(time.time() - STARTED)
            if self.laps[-1] > 60:
                print(f"{datetime.datetime.now():%H:%M} {self.spent / len(self.laps):.3f}")
                LINE
            return arm
"""


def test_a_policy_may_time_and_log_itself(tmp_path, monkeypatch):
    source = TIMED.replace("LINE", "self.spent = 0")
    assert pulls(runs(tmp_path, source, policy="mine.py:Mine")[0]) == [0, 50, 0]
    assert pulls(evaluated(cell(source.replace("STARTED", "_"), monkeypatch)["Mine"])[0]) == [0, 50, 0]


@pytest.mark.parametrize("line", ["return 0", "arm = 0", "self.arm = 0", "random.random()", "print(self.pick())"])
def test_the_time_may_not_decide_even_in_a_branch_that_is_not_taken(tmp_path, line):
    refused(tmp_path, TIMED.replace("LINE", line), r"(?s)line 6: .*reads the clock.*see mine", policy="mine.py:Mine")


def test_a_clock_that_is_first_read_after_the_trial_stops_the_run(tmp_path):
    source = "import time\ndef choose(episode, rng):\n    return int(time.time() < 0) if episode.step == 6000 else 0"
    refused(tmp_path, source, "line 6: at step 6,000 of episode 1, it does not repeat: it reads the clock", steps=6000)


def test_a_log_may_read_the_clock(tmp_path):
    source = "import logging\ndef choose(episode, rng):\n    logging.makeLogRecord({})\n    return 1"
    assert pulls(runs(tmp_path, source)[0]) == [0, 50, 0]


@pytest.mark.parametrize("answer", ["0", "1 / 0"])
def test_a_policy_leaves_nothing_behind_in_the_process(tmp_path, answer):
    def state():
        own = {name for name in sys.modules if name in ("helpers", "tools") or "_mabreport_policy" in name}
        generators = random.getstate(), np.random.get_state()[1].tolist()
        settings = np.geterr(), list(warnings.filters), dict(os.environ), type(os.environ), sys.getprofile()
        return (
            {name: sys.modules[name] for name in own},
            sys.path[:],
            sys.meta_path[:],
            Path.cwd(),
            generators,
            settings,
        )

    for name in ("helpers", "tools"):
        (tmp_path / f"{name}.py").write_text("MINE = True", "utf-8")
    source = f"""
        import sys, warnings, helpers, tools
        sys.path.append("elsewhere"), warnings.simplefilter("error"), np.seterr(all="raise"), random.seed(1)
        os.environ["MINE"] = str(helpers.MINE)
        def choose(episode, rng, unused=[]):
            return {answer}
    """
    path, before = write(tmp_path, source), state()
    try:
        evaluate(path)
    except MabreportError as error:
        assert "ZeroDivisionError" in str(error)
    assert state() == before
    assert {file.name for file in tmp_path.iterdir()} == {"helpers.py", "tools.py", "mine.py", "study.yaml"}
