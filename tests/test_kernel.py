"""The kernel's own machinery: packs, the tournament, its bounds on memory, and the keys of its code."""

import shutil
import subprocess
import sys
import tracemalloc

import numba
import numpy as np
import pytest
from helpers import ROOT, greedy, study
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mabreport.lockstep import tournament
from mabreport.lockstep.block import ARM, BLOCK, LANES
from mabreport.lockstep.elementary import exp, log
from mabreport.lockstep.jit import compiled
from mabreport.lockstep.packs import (
    SHORT_PACK,
    converted,
    filled,
    first_flag,
    flag_count,
    flags,
    largest,
    neighbours,
    packs,
    short_pack_at,
    sqrt,
    where,
)
from mabreport.lockstep.world import TRUE_ARM
from mabreport.simulation.player import SIGNATURE
from mabreport.simulation.runner import simulate
from mabreport.study.load import load_study

pytestmark = pytest.mark.xdist_group("policies")


def recording_of(agent, environment, **settings):
    (run,) = load_study(study(agent, environment=environment, **settings)).runs
    return simulate(run.experiment, run.agent, range(run.experiment.episodes))


def use_packs(x, y, table, keys, out):
    for lanes in packs(LANES):
        a, b = x[lanes], y[lanes]
        whole = converted(a, np.int64)
        out[0][lanes] = where((a < b) | (a >= 3.0), a * b - 1.0, 2.0 / (abs(b) + 1.0))
        out[1][lanes] = converted((whole >> 1) ^ (whole << 2) & 29, np.float64)
        out[2][lanes] = sqrt(abs(a)) + filled(largest(b))
        out[3][lanes] = log(abs(a) + 0.5) + exp(b)
        out[4][lanes] = flags(a == b) + flag_count(flags(a > 0.0)) + first_flag(flags(a <= b) | 2**40)
    for start in range(0, LANES, SHORT_PACK):
        short = short_pack_at(start)
        out[5][short], out[6][short] = neighbours(table, keys, short)


@pytest.fixture(scope="module")
def use_compiled_packs():
    return compiled(use_packs, (*[numba.float64[::1]] * 3, numba.int64[::1], numba.float64[:, ::1]))


ROWS = arrays(float, LANES, elements=st.floats(-60, 60))


@given(x=ROWS, y=ROWS)
def test_compiled_packs_mean_what_numpy_slices_do(use_compiled_packs, x, y):
    table, keys = np.sqrt(np.arange(257.0)), x.view(np.int64)
    ours, numpys = np.zeros((2, 7, LANES))
    use_compiled_packs(x, y, table, keys, ours)
    use_packs(x, y, table, keys, numpys)
    assert (ours == numpys).all()


@given(
    arms=st.sampled_from([1, 2, 31, 33, 100, 1025]),
    kind=st.sampled_from(["bernoulli", "gaussian"]),
    late=st.sampled_from([{}, {"batch": 7}, {"delay": 3}]),
    epsilon=st.sampled_from([0, 0.1, 1]),
    estimates=st.sampled_from([{}, {"initial": 2}, {"initial": -1, "step_size": 0.5}]),
    episodes=st.sampled_from([1, 40, 70]),
)
def test_the_tournament_picks_as_a_scan_of_all_arms_does(arms, kind, late, epsilon, estimates, episodes):
    histories = []
    for threshold in (0, arms):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tournament, "WORTH_IT_ABOVE", threshold)
            environment = {"kind": kind, "arms": arms} | late
            histories.append(recording_of(greedy(epsilon, **estimates), environment, episodes=episodes).history_arms)
    assert (histories[0] == histories[1]).all()


def test_a_policy_is_given_no_true_mean():
    assert "mean" in TRUE_ARM.names
    assert not [name for name in (*ARM.names, *BLOCK.names) if "mean" in name or "regret" in name]
    assert numba.from_dtype(TRUE_ARM)[::1] not in SIGNATURE.args


@pytest.mark.parametrize("agent", [{"policy": "exp3", "gamma": 0.1}, {"policy": "sliding_window_ucb", "window": 10**7}])
def test_the_longest_waits_and_windows_stay_within_memory(agent):
    environment = {"kind": "bernoulli", "means": [0.3, 0.7], "batch": 10**6, "delay": 10**6}
    (run,) = load_study(study(agent, environment=environment, steps=10**8, episodes=1000)).runs
    recording_of(agent, {"kind": "bernoulli", "means": [0.3, 0.7]})  # compiles

    def stop(share):
        raise InterruptedError

    tracemalloc.start()
    with pytest.raises(InterruptedError):  # everything is allocated before the first step
        simulate(run.experiment, run.agent, range(1000), stop)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 100e6 < peak < 600e6


KEYS = """
import sys
from mabreport.core.experiment import Agent, Environment, Experiment
from mabreport.simulation import code_key
for run in sys.argv[1:]:
    policy, kind = run.split()
    print(code_key(Experiment(Environment(kind, 1), 1, 1, 0), Agent(policy, {})))
assert "numba" not in sys.modules
"""
RUNS = ("ucb bernoulli", "ucb data", "ucb student_t", "thompson gaussian", "bayes_ucb gaussian")


@pytest.mark.parametrize(
    ("edited", "rerun"),
    [
        ("policies/ucb.py", RUNS[:3]),
        ("policies/thompson.py", RUNS[3:]),
        ("rewards/bernoulli.py", RUNS[:2]),
        ("rewards/gaussian.py", RUNS[2:]),
        ("lockstep/packs_in_llvm.py", RUNS),
        ("simulation/moments.py", RUNS),
        ("simulation/user/compiled.py", ()),
    ],
)
def test_an_edit_changes_the_keys_of_just_the_runs_that_use_the_code(tmp_path, edited, rerun):
    def keys():
        command = [sys.executable, "-c", KEYS, *RUNS]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.split()

    shutil.copytree(ROOT / "src/mabreport", tmp_path / "mabreport", ignore=shutil.ignore_patterns("__pycache__"))
    before, file = keys(), tmp_path / "mabreport" / edited
    file.write_text(file.read_text("utf-8") + "\n# An edit.\n", "utf-8")
    assert tuple(run for run, old, new in zip(RUNS, before, keys(), strict=True) if old != new) == rerun
