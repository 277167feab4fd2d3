"""reproduce holds each stored number to the data, whichever release wrote it, and diff judges what moved."""

import hashlib
import re
from functools import cache

import numpy as np
import pytest
from changed_numbers import changes
from helpers import TEN_DRAWN, THREE_ARMS, greedy, save, study
from snapshots import (
    FORMAT_1,
    FORMAT_2,
    POLICIES_1,
    SWEEPS_1,
    bagged,
    edit_file,
    edit_summary,
    forge,
    reproduced,
    unzipped,
)

from mabreport import MabreportError, evaluate, load
from mabreport.snapshot import bag, origin, reproducing
from mabreport.snapshot.archive import open_archive
from mabreport.snapshot.audit import Audit
from mabreport.snapshot.audit.outcomes import Differs
from mabreport.snapshot.differences import Build, differences
from mabreport.snapshot.movement import RISK, margin, moves
from mabreport.snapshot.opening import summary_to_compare

pytestmark = pytest.mark.xdist_group("reproduce")
RELEASED = pytest.mark.parametrize("path", [FORMAT_1, SWEEPS_1, POLICIES_1, FORMAT_2], ids=lambda path: path.stem)
ANOTHER_SEED = edit_file("study/study.yaml", "seed: 1", "seed: 2")


@cache
def simulated(path):
    return reproducing.simulated_again(open_archive(path), True)


@RELEASED
def test_every_number_of_a_released_snapshot_is_compared_and_identical(path, monkeypatch):
    fresh = simulated(path)
    monkeypatch.setattr(reproducing, "simulated_again", lambda *_: fresh)
    agrees, said = reproduced(path, trust=True)
    assert agrees
    assert said.startswith("IDENTICAL")
    assert "The report was not compared" in said or path == FORMAT_2
    assert not re.search(r"\.csv|results\.json|unknown", said)


@RELEASED
def test_a_change_to_any_kind_of_number_is_found(path, monkeypatch):
    """The first and the last number of each column, of each field of values.tex, and of each key of results.json."""
    monkeypatch.setattr(origin, "has_our_report_code", lambda snapshot: False)
    snapshot, tried, missed = open_archive(path), 0, []
    audit = Audit(snapshot, simulated(path))
    for name, member in snapshot.within(bag.RESULTS).items():
        kinds = changes(name, snapshot.read(member).decode()) if name.endswith((".csv", ".tex", ".json")) else {}
        for kind, changed in ((kind, each) for kind, found in kinds.items() for each in {found[0], found[-1]}):
            tried += 1
            outcomes = list(audit.compare(name, changed().encode()))
            # How a check samples the histories is up to its release, so the verdict only names such a number.
            named = any("a sample of its own" in str(outcome) for outcome in outcomes) and ".checks." in str(kind)
            if not named and not any(isinstance(outcome, Differs) for outcome in outcomes):
                missed.append((name, kind))
    assert tried > 300
    assert not missed


@pytest.mark.parametrize("same_code", [True, False])
def test_figures_that_name_the_agents_of_the_text_are_identical(with_many_agents, monkeypatch, same_code):
    monkeypatch.setattr(origin, "has_our_report_code", lambda snapshot: same_code)
    agrees, said = reproduced(with_many_agents)
    assert agrees
    assert ("The report was compared" in said, ".csv" in said) == (same_code, False)


@pytest.fixture(scope="module")
def with_many_agents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    (folder / "text.md").write_text('{{ agent(epsilon=0.34, environment="b").wrong_pick() }}[^1]\n\n[^1]: A note.')
    environments = [{"label": "a", **TEN_DRAWN}, {"label": "b", **THREE_ARMS, "names": ["1", "x & y", "z"]}]
    agents = greedy([number / 50 for number in range(21)]), {"policy": "ucb", "label": "=1 & <b>"}
    settings = study(*agents, environment=None, environments=environments, steps=3, episodes=20, text="text.md")
    return bagged(save(folder, settings | {"authors": ["Zoë Example"]}), folder / "snapshot")


def swap(one, other, *names):
    def edit(data):
        for path in (path for name in names for path in data.glob(f"results/{name}")):
            text = path.read_text("utf-8")
            path.write_text(text.replace(one, "\0").replace(other, one).replace("\0", other), "utf-8")

    return edit


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        (swap("ε = 0.3", "ε = 0.0", "tables/ranking.csv"), "ranking.csv: line"),
        (swap('0"', '0.3"', "figures/regret-log.csv"), "regret-log.csv: line"),
        (swap('= 0"', '= 0.3"', "**/*.csv", "*.json"), "stands on the numbers of"),
        (swap("epsilon-0/", "epsilon-0.3/", "values.tex"), "values.tex: epsilon-greedy"),
        (edit_file("results/values.tex", r"\mabepisodes{30}", r"\mabepisodes{3{,}000}"), "should be 30"),
        (edit_summary(lambda summary: summary["agents"][0]["final"]["regret"].update(mean="1.5")), "regret.mean"),
        (edit_summary(lambda summary: summary["agents"][0]["params"].update(epsilon=0.1)), "params.epsilon"),
        (edit_summary(lambda summary: summary["agents"].pop()), "of other agents"),
    ],
)
def test_true_numbers_under_the_wrong_name_are_found(tmp_path, edit, shown):
    agrees, said = reproduced(forge(unzipped(SWEEPS_1, tmp_path), edit))
    assert not agrees
    assert shown in said


def test_an_earlier_releases_verdicts_are_no_difference(tmp_path):
    def judge_otherwise(summary):
        summary["ranking"][1]["behind_leader"].update(separated=True, episodes_needed=7)
        summary["sweeps"][0]["best"][-1]["not_separated"] = []

    edits = edit_summary(judge_otherwise), edit_file("results/tables/summary.csv", ",pass", ",not_applicable")
    assert reproduced(forge(unzipped(SWEEPS_1, tmp_path), *edits))[0]


def test_numbers_that_today_has_no_name_for_are_named_in_the_verdict(tmp_path):
    edit = edit_file("results/tables/summary.csv", "Pulls on a best arm", "Luck")
    agrees, said = reproduced(forge(unzipped(FORMAT_1, tmp_path), edit))
    assert agrees
    assert "numbers under 'Luck' in tables/summary.csv (unknown to this release)" in said.splitlines()[-1]


def test_damaged_results_get_a_message(tmp_path):
    with pytest.raises(MabreportError, match="damaged"):
        reproduced(forge(unzipped(FORMAT_1, tmp_path), edit_summary(lambda summary: summary["method"].clear())))


@pytest.mark.parametrize("numpy", [np.__version__, "0.1"])
def test_the_naive_float16_figures_are_excused_only_by_another_numpy(tmp_path, numpy):
    def edit(summary):
        summary["agents"][0]["precision"]["naive_std"] *= 2
        summary["versions"]["numpy"] = numpy

    agrees, said = reproduced(forge(unzipped(SWEEPS_1, tmp_path), edit_summary(edit)))
    assert agrees == ("the float16 figures" in said) == (numpy == "0.1")


def test_a_policy_runs_as_it_was_recorded(tmp_path):
    assert all(run.agent.code.compiled for run in simulated(POLICIES_1).study.runs[-2:])
    snapshot = unzipped(POLICIES_1, tmp_path)
    summary = load(snapshot).summary
    summary["format"], summary["agents"][-1]["compiled"] = 2, False
    forged = forge(snapshot, edit_summary(lambda stored: stored.update(summary)))
    runs = reproducing.simulated_again(open_archive(forged), True).study.runs
    assert [run.agent.code.compiled for run in runs[-2:]] == [True, False]


@pytest.mark.parametrize("path", [FORMAT_1, FORMAT_2], ids=lambda path: path.stem)
def test_with_another_digest_the_means_agree_and_the_verdict_says_what_was_left_out(tmp_path, path):
    older = edit_summary(lambda summary: summary["versions"].update(engine="older"))
    agrees, said = reproduced(forge(unzipped(path, tmp_path), ANOTHER_SEED, older))
    assert agrees
    assert "engine version (older →" in said
    assert re.match("WITHIN SAMPLING ERROR: .* The report was not compared", said.splitlines()[-1])


@pytest.mark.parametrize(
    "name", ["tables/summary.csv", "tables/log/ranking.tex", "figures/log/regret-log.csv", "values.tex"]
)
def test_another_digest_is_no_cover_for_a_changed_file(tmp_path, name):
    snapshot = unzipped(FORMAT_2, tmp_path)
    path = snapshot / "data/results" / name
    kinds = changes(name, path.read_text("utf-8"))
    changed = kinds[("regret", 0, 0) if name == "values.tex" else list(kinds)[1]][-1]()
    agrees, said = reproduced(forge(snapshot, ANOTHER_SEED, lambda _: path.write_text(changed, "utf-8")))
    assert not agrees
    assert f"\n{name}: " in said
    assert said.endswith("do not agree with its own results.json.")


def test_another_problem_is_different(tmp_path):
    agrees, said = reproduced(forge(unzipped(FORMAT_2, tmp_path), edit_file("study/study.yaml", "0.3, 0.7", "0, 0.01")))
    assert not agrees
    assert "MORE than sampling error" in said
    assert said.splitlines()[-1].startswith("DIFFERENT")


def test_with_few_episodes_it_cannot_tell(tmp_path):
    snapshot = unzipped(POLICIES_1, tmp_path)
    agrees, said = reproduced(forge(snapshot, ANOTHER_SEED), trust=True)
    assert not agrees
    assert said.splitlines()[-1].startswith("CAN'T TELL")
    assert "sampling error" not in said


def diff(first, second):
    return "\n".join(differences(Build(first.result), Build(second.result), False))


@pytest.mark.parametrize("path", [FORMAT_1, SWEEPS_1], ids=lambda path: path.stem)
def test_format_1_does_not_differ_from_todays_build_of_its_study(tmp_path, path):
    def comment(data):
        name = load(path).summary["study"]["text"]
        (data / "study" / name).write_bytes(text := b"{# A comment. #}" + (data / "study" / name).read_bytes())
        edit_summary(lambda summary: summary["files"].update({name: hashlib.sha256(text).hexdigest()}))(data)

    frozen = forge(unzipped(path, tmp_path), comment)
    said = diff(summary_to_compare(frozen), evaluate(frozen / "data/study/study.yaml"))
    assert all(line in said for line in ("Study: no change", "Numbers: no change", "Digest: the same"))
    assert not re.search("(added|removed) (ε|UCB)", said)


def test_diff_pairs_environments_by_name_and_not_by_place():
    def built(*environments):
        entries = [{"label": label, "kind": "bernoulli", "means": [0.2, best]} for label, best in environments]
        return evaluate(study(greedy([0.1, 0.5]), environment=None, environments=entries, steps=20))

    said = diff(built(("a", 0.4), ("b", 0.6), ("c", 0.8)), built(("renamed", 0.8), ("a", 0.95)))
    assert "Environments:\n  removed b\n  c → renamed\nAgents: no change" in said
    assert re.search("ε = 0.5 in a: mean_reward at the last step: .* MORE than", said)
    assert not re.search(" in (b|c|renamed)", said)


def alarms(first, second, risk):
    """Of pairs of samples, one in each row, the share whose means are further apart than the margin."""
    limit = margin(1.0, min(first.shape[1], second.shape[1]), risk)
    gaps = np.abs(first.mean(axis=1) - second.mean(axis=1))
    return 0 if limit is None else np.mean(gaps > limit * (first.std(axis=1) + second.std(axis=1)))


@pytest.mark.parametrize("sizes", [(2, 2), (5, 5), (10, 10), (14, 14), (30, 30), (100, 100), (14, 300), (40, 300)])
@pytest.mark.parametrize("lock_in", [0.01, 0.05, 0.2, 0.5])
def test_rare_costly_episodes_raise_no_more_false_alarms_than_stated(sizes, lock_in):
    rng = np.random.default_rng(1)
    first, second = (1000 * (rng.random((4000, size)) < lock_in) + rng.random((4000, size)) for size in sizes)
    assert alarms(first, second, 0.01) <= 0.01


def test_a_shift_of_half_a_std_is_found_in_a_thousand_episodes():
    first, second = np.random.default_rng(1).standard_normal((2, 200, 1000))
    assert alarms(first, second + 0.5, RISK / 100) > 0.99


@pytest.mark.parametrize("episodes", [1, 2, 5, 30])
def test_two_seeds_of_a_study_with_lock_in_never_differ(episodes):
    settings = study(greedy(0), environment={"kind": "bernoulli", "means": [0.3, 0.5]}, steps=50, episodes=episodes)
    builds = [evaluate(settings | {"seed": seed}).result for seed in range(12)]
    found = [move for place, a in enumerate(builds) for b in builds[:place] for move in moves(a, b) if move.moved]
    assert not any(move.beyond_error for move in found)
    assert {move.margin is None for move in found} == {episodes < 30}
