"""A user's policy means what it means in plain Python, compiled or not."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, THREE_ARMS, greedy, study
from hypothesis import given
from hypothesis import strategies as st
from user_helpers import code_of, inspected, pulls, refused, runs, write

from mabreport import MabreportError, evaluate
from mabreport.simulation.runner import simulate
from mabreport.simulation.user.nan_watch import WATCHERS, compile_watched
from mabreport.study.inspection import notices
from mabreport.study.load import load_study

pytestmark = pytest.mark.xdist_group("users")
INTERPRETED = "\nCOMPILE = False\n"
STARTER = ROOT / "src/mabreport/starter/policy.py"


def regret(run):
    return run["final"]["regret"]["mean"]


def assert_alike(ours, theirs, episodes):
    a, b = ours["final"], theirs["final"]
    for x, y in [(a["regret"], b["regret"]), *zip(a["pulls"], b["pulls"], strict=True)]:
        assert abs(x["mean"] - y["mean"]) < 4 * math.hypot(x["std"], y["std"]) / math.sqrt(episodes)


@pytest.mark.parametrize("late", [{}, {"batch": 20, "delay": 7}])
def test_epsilon_greedy_as_a_users_policy_agrees_with_ours(tmp_path, late):
    compiled = ROOT / "tests/fixtures/policies/epsilon_greedy.py"
    (interpreted := tmp_path / "slow.py").write_text(compiled.read_text("utf-8") + INTERPRETED, "utf-8")
    agents = [greedy(0.1), *({"policy": str(path), "epsilon": 0.1} for path in (compiled, interpreted))]
    ours, fast, slow = evaluate(study(*agents, environment=THREE_ARMS | late, episodes=1000)).summary["agents"]
    assert (fast["compiled"], slow["compiled"]) == (True, False)
    assert_alike(ours, fast, 1000)
    assert_alike(ours, slow, 1000)


def test_the_examples_in_the_docs_run(tmp_path):
    bonus, window, river = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/policies.md").read_text("utf-8"))[:3]
    sizes = {"steps": 200, "episodes": 20}  # at random, the regret is 40
    assert regret(runs(tmp_path, bonus, bonus=1, **sizes)[0]) < 25
    assert regret(runs(tmp_path, window, policy="mine.py:Recent", **sizes)[0]) < 30
    assert regret(runs(tmp_path, STARTER.read_text("utf-8"), policy="mine.py:Mine", **sizes)[0]) < 30
    results = evaluate(write(tmp_path, river, policy="mine.py:RiverUCB", **sizes))
    assert regret(results.summary["agents"][0]) < 30
    assert "river" in results.study.runs[0].agent.code.packages


def test_a_whole_number_to_a_negative_power_is_a_fraction(tmp_path, capsys):
    source = """
        def choose(episode, rng, power=1.0):
            if rng.random() < episode.step ** -power:
                return rng.integers(len(episode.pulls))
            return best(episode.estimates, rng)
    """
    whole, fraction = runs(tmp_path, source, power=[1, 1.000001], steps=200, episodes=500)
    assert (whole["compiled"], fraction["compiled"]) == (False, True)
    assert_alike(whole, fraction, 500)
    [line] = capsys.readouterr().err.splitlines()
    assert re.fullmatch(
        r"mine\.py is interpreted, because .*negative whole power\. It will take about \d+ \w+ .*", line
    )


def test_the_stand_ins_stay_compiled_and_heed_size(tmp_path):
    source = """
        def choose(episode, rng, draws):
            wins = episode.estimates * episode.pulls
            return np.argmax(rng.beta(1 + wins, 1 + episode.pulls - wins, size=(draws, 3))) % 3
    """
    one, many = runs(tmp_path, source, draws=[1, 100], steps=500, episodes=200)
    for run, in_plain_numpy in [(one, 11.1), (many, 14.7)]:
        assert run["compiled"]
        assert abs(regret(run) - in_plain_numpy) < 4 * run["final"]["regret"]["std"] / math.sqrt(200)
    sampling = {"policy": str(ROOT / "tests/fixtures/policies/sampling.py"), "way": [0, 1, 2]}
    assert all(run.agent.code.compiled for run in inspected(study(sampling)).runs)


def test_compiled_code_that_differs_from_python_late_in_an_episode_is_not_used(tmp_path):
    source = """
        def choose(episode, rng):
            return int(2**53 + 1 > 2.0**53) if episode.step > 900 else 0
    """
    [run] = runs(tmp_path, source, steps=1000)
    assert (run["compiled"], pulls(run)) == (False, [900, 100, 0])


def test_a_near_tie_is_excused(tmp_path):
    source = """
        def choose(episode, rng):
            if episode.step % 40:
                return episode.step % 3
            scores = episode.estimates[:2] - episode.estimates[1::-1]
            scores[1] += 1e-14 if 2**53 + 1 > 2.0**53 else -1e-14  # Numba compares these as floats
            return np.argmax(scores)
    """
    assert code_of(tmp_path, source, environment={"kind": "bernoulli", "means": [1, 1, 1]}).compiled


RARE = """
    def choose(episode, rng, fault):
        x, n = -1.0, episode.step
        if n != 7777:
            return 0
        if fault == 0:
            return int(math.log(x))
        if fault == 1:
            return int(rng.beta(x, 1.0))
        if fault == 2:
            return int(np.random.gamma(2.0, x))
        if fault == 3:
            return int(math.exp(n) > 0)
        if fault == 4:
            return int(episode.memory[n])
        if fault == 5:
            return int(np.sqrt(x) < 1)
        if fault == 6:
            return int(n ** int(x) > 0)
        if fault == 7:
            return int(n * 2**62 > 0)
        if fault == 8:
            episode.memory[3] = np.exp(float(n))
            return 0
        a, whole = episode.memory[:3], episode.pulls.copy()
        if fault == 10:
            return (whole ** int(x))[0]
        if fault == 11:
            a[1:] += a[:-1]
        if fault == 12:
            whole[0] = math.nan
        if fault == 13:
            return len(a[whole[:2] > 0])
        return n if fault == 9 else 0
"""


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (0, r", line 9: {}ValueError: math domain error"),
        (1, r", line 11: {}ValueError: a <= 0"),
        (2, r", line 13: {}ValueError: scale < 0"),
        (3, r", line 15: {}OverflowError"),
        (4, r", line 17: {}IndexError"),
        (5, r", line 19: {}a NaN decides the arm"),
        (6, r": {}compiled code cannot follow Python: .*negative whole power.\n.*Add `COMPILE = False`"),
        (7, r": {}compiled code cannot follow Python: .*64 bits.\n.*Add `COMPILE = False`"),
        (8, r", line 25: {}a number that the policy keeps has overflowed"),
        (9, r": {}choose returned 7777, but the arms are numbered 0 to 2"),
        (10, r", line 29: {}ValueError: Integers to negative"),
        (11, r": {}compiled code cannot follow Python: .*a part of itself"),
        (12, r", line 33: {}ValueError: cannot convert float NaN"),
        (13, r", line 35: {}IndexError"),
    ],
)
def test_compiled_code_stops_at_a_fault_that_no_sample_saw(tmp_path, fault, message):
    [run] = load_study(write(tmp_path, RARE, fault=fault, steps=8000)).runs
    assert run.agent.code.compiled
    with pytest.raises(MabreportError, match=r"mine\.py" + message.format("at step 7,777 of episode 3, ")):
        simulate(run.experiment, run.agent, range(2, 6))


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("n = int(round(2.675, 2) == 2.67)", "rounds to a number of digits"),
        ("n = int(~(n > 0))", "does arithmetic on booleans"),
        ("n = (episode.pulls[0] > 0) + (episode.pulls[1] > 0)", "does arithmetic on booleans"),
        ("n = int(np.float32(n) * 0.1)", "does arithmetic on a float32 number"),
        ("n = int(isinstance(episode.pulls[0], int))", "calls isinstance"),
        ("n = {n, 8}.pop()", "makes a set"),
        ("try: n = int(1 / episode.estimates[0])\n        except Exception: pass", "catches errors"),
    ],
)
def test_what_numba_does_otherwise_rules_out_compiling_in_any_branch(tmp_path, statement, reason):
    source = (
        f"def choose(episode, rng):\n    n = episode.step\n    if n == 7777:\n        {statement}\n    return n % 3"
    )
    assert re.match(rf"it {reason} \(mine\.py, line [78]\)", code_of(tmp_path, source).reason)


def test_a_recorded_decision_can_be_imposed(tmp_path):
    path = write(tmp_path, RARE, fault=[6, 7], steps=7777)
    assert [run.agent.code.compiled for run in inspected(path).runs] == [False, False]
    assert [run.agent.code.compiled for run in inspected(path, compiled=[True, False]).runs] == [True, False]
    assert pulls(evaluate(path).summary["agents"][1]) == [7776, 1, 0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return (", r", line 5: not valid Python"),
        ("import no_such_module", r", line 5: .*ModuleNotFoundError"),
        ("return episode.means.argmax()", r", line 5: at step 1 of episode 1, AttributeError.*means"),
        ("return 1.0", r": .*returned 1\.0.*whole number"),
        ("pass", r": .*returned None"),
        ("return -1", r": .*choose returned -1"),
        ("raise SystemExit(3)", r", line 5: .*SystemExit"),
        ("episode.pulls[0] = 9", r", line 5: .*\.copy\(\)"),
        ("return best(episode.estimates / episode.pulls, rng)", r", line 5: .*NaN"),
        ("return rng.beta(episode.estimates - 1, 1).argmax()", r", line 5: .*ValueError: a <= 0"),
        ("return rng.choice(3, p=[0.3, 0.3, 0.4000001])", r", line 5: .*sum to 1"),
    ],
)
def test_a_policy_that_goes_wrong_is_blamed(tmp_path, body, message):
    refused(tmp_path, f"def choose(episode, rng):\n    {body}\n", r"(?s)mine\.py" + message)


@pytest.mark.parametrize(
    "choice",
    [
        "np.argmax(x)",
        "x.argmax()",
        "np.argsort(-x)[0]",
        "np.argmax(x == x.max())",
        "np.argmax(x > 0.5)",
        "np.searchsorted(x.cumsum(), 0.5)",
        "max(range(3), key=lambda arm: x[arm])",
        "max((score, arm) for arm, score in enumerate(x))[1]",
        "sorted([(score, arm) for arm, score in enumerate(x.tolist())])[0][1]",
        "0 if float(x[1]) > 0.5 else 2",
        "np.sum(x.cumsum() < rng.random())",
        "(x.cumsum() > 0.5).argmax()",
        "x.cumsum().searchsorted(0.5)",
        "np.digitize(0.5, x.cumsum())",
        "np.where(x >= x[0])[0][-1]",
        "sorted(range(3), key=lambda arm: x[arm])[0]",
    ],
)
def test_a_nan_that_decides_the_arm_stops_the_run(tmp_path, choice):
    source = f"""
        def choose(episode, rng):
            x = np.array([0.2, math.nan if episode.step == 31 else 0.7, 0.1])
            return episode.step % 3 if episode.step < 9 else {choice}
    """
    refused(tmp_path, source, r"mine\.py, line 6: at step 31 of episode 1, a NaN decides the arm")


SPELLINGS = """
    def choose(episode, rng, way):
        n, late = episode.pulls, episode.step == 7777
        x = np.array([0.2, math.nan if late else 0.7, 0.1])
        if way == 0:
            return np.argmax(x)
        if way == 1:
            return np.sum(x.cumsum() < rng.random() * 0.99)
        if way == 2:
            return np.flatnonzero(x >= x[0])[-1] if episode.step > 3 else episode.step - 1
        if way == 3:
            return max([(x[arm], arm) for arm in range(3)])[1] if episode.step > 3 else episode.step - 1
        means, bonus = episode.estimates * n / n, np.sqrt(np.log(episode.step) / n)
        if way == 4:
            return np.argmax(episode.estimates + bonus)
        if way == 5:
            return np.argmax(np.where(n > 0, means, 0.0))
        if way == 6:
            return np.argmax(np.nan_to_num(means))
        means[n == 0] = -1.0
        return best(means, rng)
"""


@pytest.mark.parametrize("compiled", [True, False])
def test_nans_stop_a_run_and_zero_pulls_do_not_whether_compiled_or_interpreted(tmp_path, compiled):
    for way, run in enumerate(load_study(write(tmp_path, SPELLINGS, way=list(range(8)), steps=8000)).runs):
        agent = replace(run.agent, code=replace(run.agent.code, compiled=compiled))
        if way < 4:
            with pytest.raises(MabreportError, match=rf"line {8 + 2 * way}: at step 7,777 of episode 1, a NaN decides"):
                simulate(run.experiment, agent, range(1))
        else:
            tried = set(simulate(run.experiment, agent, range(1)).history_arms[0].tolist())
            assert len(tried) == (3 if way == 4 else 1)  # the others are greedy


def test_a_nan_in_a_condition_stops_the_run(tmp_path):
    source = """
        def choose(episode, rng):
            weights = np.exp(episode.pulls * 100.0)
            draw = rng.random()
            for arm, share in enumerate(weights / weights.sum()):
                if draw < share:
                    return arm
                draw -= share
            return episode.last_arm
    """
    refused(tmp_path, source, r"mine\.py, line 8: at step 9 of episode 1, a NaN decides the arm")


@pytest.mark.parametrize("ending", ["", INTERPRETED])
def test_dividing_by_zero_pulls_and_a_passing_overflow_are_no_faults(tmp_path, ending):
    source = """def choose(episode, rng):
    episode.memory[0] = 1 / (1 + np.exp(800.0 * episode.step))
    share = np.where(episode.pulls > 0, episode.pulls / episode.pulls, 1.0)
    return np.argmax(share / episode.pulls)
"""
    [run] = runs(tmp_path, source + ending, steps=30)
    assert (run["compiled"], pulls(run)) == (not ending, [10, 10, 10])


@pytest.mark.parametrize("weights", ["[1.0, 1.0, -math.inf]", "np.array([1, 1, -np.inf])"])
def test_weights_that_overflow_stop_the_run(tmp_path, weights):
    source = f"""
        class Mine:
            def __init__(self):
                self.weights = {weights}
            def choose(self):
                return int(1 / (1 + np.exp(800)))
            def update(self, arm, reward):
                self.weights[arm] *= 1e10
    """
    refused(tmp_path, source, r"mine\.py.*: at step 31 of episode 1, .* overflowed", policy="mine.py:Mine")


numbers = st.sampled_from([0, 1, -2, 0.5, math.inf, math.nan])


@given(
    st.lists(numbers, min_size=1, max_size=4),
    st.sampled_from(
        [
            "max(x)",
            "min(v for v in x)",
            "max(x, key=abs)",
            "min(x, key=abs)",
            "max(x, key=None)",
            "sorted(x, reverse=True)",
            "sorted(x, key=abs)",
            "x.sort(key=None), x",
        ]
    )
    | st.sampled_from(["np.argmax(x)", "np.array(x).argmin()", "max(*x, 0)", "-1 < x[0] <= x.pop() < 1, x"]),
)
def test_watching_for_nans_changes_no_value(x, expression):
    plain, watched = {"np": np, "x": list(x)}, {"np": np, "x": list(x), **WATCHERS}
    exec(f"y = {expression}", plain)
    exec(compile_watched(f"y = {expression}", "<test>"), watched)
    assert repr(plain["y"]) == repr(watched["y"])


@pytest.mark.parametrize(("batch", "delay"), [(1, 0), (7, 0), (1, 4), (5, 3)])
def test_a_policy_sees_just_the_rewards_that_are_known(tmp_path, batch, delay):
    function = """def choose(episode, rng, batch, delay):
    known = max(batch * ((episode.step - 1) // batch) - delay, 0)
    assert episode.pulls.sum() == known and episode.estimates[1] == (known > 0)
    assert episode.last_arm == (known % 3 if known else -1) and episode.last_reward == (known % 3 == 1)
    return episode.step % 3
"""
    a_class = """
        class Mine:
            def __init__(self, batch, delay):
                self.batch, self.delay, self.step, self.seen = batch, delay, 0, []
            def choose(self):
                known = max(self.batch * (self.step // self.batch) - self.delay, 0)
                assert self.seen == [(s % 3, s % 3 == 1) for s in range(1, known + 1)]
                self.step += 1
                return self.step % 3
            def update(self, arm, reward):
                self.seen.append((arm, reward))
    """
    late = {"batch": batch, "delay": delay}
    keys = {"environment": {"kind": "bernoulli", "means": [0, 1, 0], **late}, "steps": 30, **late}
    played = runs(tmp_path, function, **keys) + runs(tmp_path, function + INTERPRETED, **keys)
    played += runs(tmp_path, a_class, policy="mine.py:Mine", **keys)
    assert [(run["compiled"], pulls(run)) for run in played] == [(c, [10, 10, 10]) for c in (True, False, False)]


def test_an_interpreted_episode_does_not_depend_on_its_shard(tmp_path):
    source = "def choose(episode, rng):\n    return (rng.integers(3) + random.randrange(3) + np.random.randint(3)) % 3"
    [run] = inspected(write(tmp_path, source + INTERPRETED)).runs
    whole, part = (simulate(run.experiment, run.agent, episodes) for episodes in (range(8), range(5, 8)))
    assert np.array_equal(whole.history_arms[5:8], part.history_arms[:3])
    assert len({episode.tobytes() for episode in whole.history_arms[:8]}) == 8
    other = simulate(replace(run.experiment, seed=run.experiment.seed + 1), run.agent, range(8))
    assert not np.array_equal(whole.history_arms, other.history_arms)


def test_parameters_may_be_text_null_or_lists_and_defaults_any_expression(tmp_path):
    source = """
        def choose(episode, rng, order, mode="first", cap=None, *, scale=math.sqrt(2), seen=[], **more):
            seen.append(0)
            assert (type(order), scale, len(seen), more) == (list, 2**0.5, episode.step, {"extra": 4})
            return cap if cap is not None else order[0 if mode == "first" else -1]
    """
    played = runs(tmp_path, source, order=[[1, 2]], mode=["first", "no"], cap=[None, 0], extra=4)
    assert [(run["params"]["cap"], run["params"]["mode"], pulls(run).index(50)) for run in played] == [
        (None, "first", 1),
        (None, "no", 2),
        (0, "first", 0),
        (0, "no", 0),
    ]
    assert played[0]["params"].keys() == {"order", "mode", "cap", "extra"}


def test_an_array_of_functions_is_left_to_the_interpreter(tmp_path):
    [run] = runs(tmp_path, "RULES = np.array([lambda: 1])\ndef choose(episode, rng):\n    return RULES[0]()")
    assert (run["compiled"], pulls(run)) == (False, [0, 50, 0])


def test_a_null_parameter_can_be_compiled(tmp_path):
    source = "def choose(episode, rng, arm=None):\n    return 2 if arm is None else arm"
    assert [(run["compiled"], pulls(run)) for run in runs(tmp_path, source)] == [(True, [0, 0, 50])]


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        ("def choose(episode, rng, c=1): ...", {"c": "0,25"}, "without commas"),
        ("def choose(episode, rng, c): ...", {}, r"\.c is missing"),
        ("def choose(episode, rng, window=1): ...", {"windw": 2}, "window"),
        ("def choose(episode): ...", {}, "must take episode and rng"),
        ("def choose(episode, rng, label): ...", {}, "no parameter can be named label"),
        ("class Mine: ...", {}, r"no function named choose[\s\S]*mine\.py:Mine"),
        ("class Mine: ...", {"policy": "mine.py:Mien"}, r"no class named Mien[\s\S]*mine\.py:Mine"),
        (
            "class A:\n  def __init__(self, c): ...\nclass B(A): ...",
            {"policy": "mine.py:B", "d": 1},
            "B cannot be called",
        ),
        (
            "class A:\n  def choose(self): return 0\n  def learn(self, a, r): ...",
            {"policy": "mine.py:A"},
            "no method update",
        ),
        ("MEMORY = -1\ndef choose(episode, rng): ...", {}, "MEMORY is -1"),
    ],
)
def test_an_entry_that_does_not_fit_its_policy_is_refused(tmp_path, source, keys, message):
    (path := write(tmp_path, source, **keys)).write_text(
        path.read_text().replace("'0,25'", "0,25").replace('"0,25"', "0,25")
    )
    with pytest.raises(MabreportError, match=message):
        evaluate(path)


def test_reading_a_study_runs_none_of_its_code(tmp_path):
    source = (
        f"open({str(tmp_path / 'ran')!r}, 'w')\ndef choose(episode, rng, c=open({str(tmp_path / 'ran')!r}, 'w')): ..."
    )
    assert load_study(write(tmp_path, source)).runs[0].agent.params == {}
    assert not (tmp_path / "ran").exists()


def test_a_notice_covers_all_runs_of_a_policy(tmp_path):
    loaded = inspected(write(tmp_path, "def choose(episode, rng, c): return 0" + INTERPRETED, c=[1, 2], episodes=10**6))
    timed = [replace(r, agent=replace(r.agent, code=replace(r.agent.code, step_seconds=3e-6))) for r in loaded.runs]
    assert notices(replace(loaded, runs=timed)) == [
        "mine.py is interpreted, because it sets COMPILE = False. It will take about 5 minutes on one core."
    ]
