"""What figures plot and tables hold, against the results and against independent truth."""

import io
import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, THREE_ARMS, greedy, parts_of, rendered, study, words_of
from scipy import stats

from mabreport import MabreportError, evaluate, load

pytestmark = pytest.mark.xdist_group("sections")
UCB = {"policy": "ucb"}
SEVERAL = {
    "steps": 300,
    "episodes": 3000,
    "environments": [
        {"label": "Three", **THREE_ARMS, "steps": 200, "names": ["red", "green", "blue"]},
        {"label": "Pair", "kind": "gaussian", "arms": 2, "best": 0, "gap": [0.3, 1]},
    ],
    "agents": [UCB, {"policy": "explore_first", "pulls": [5, 20]}, greedy(1, label="Blind", environments=["Three"])],
}
NARROW, WIDE = "Pair, gap = 0.3", "Pair, gap = 1"


def columns(content):
    return pd.read_csv(io.BytesIO(content))


def with_text(folder, settings, text):
    (folder / "t.md").write_text(text, "utf-8")
    return rendered(parts_of(settings | {"text": str(folder / "t.md")}))


def discussion(files):
    return words_of(re.search(rb'(?s)<section id="discussion">.*?</section>', files["report.html"])[0])


@pytest.fixture(scope="module")
def one():
    settings = study(greedy([0.05, 0.2, 0.6]), UCB, steps=1000, episodes=400, horizons=[300])
    return evaluate(settings), rendered(parts_of(settings))


@pytest.fixture(scope="module")
def several():
    return evaluate(SEVERAL), rendered(parts_of(SEVERAL))


@pytest.mark.parametrize(
    ("file", "curve"),
    [
        ("key", "regret"),
        ("regret-linear", "regret"),
        ("regret-log_step", "regret"),
        ("regret-log", "regret"),
        ("mean_reward", "mean_reward"),
        ("mean_reward_std", "mean_reward_std"),
        ("best_share", "best_share"),
        ("per_step-reward", "step_reward"),
        ("per_step-best_arm", "step_best"),
    ],
)
def test_each_line_is_its_own_agents_curve(one, file, curve):
    results, files = one
    plotted = columns(files[f"figures/{file}.csv"])
    for agent in results.summary["agents"]:
        truth = results.curves(agent["label"])[curve][: len(plotted)]
        assert plotted[agent["label"]].to_numpy() == pytest.approx(truth, rel=1e-8)


def test_the_stretches_are_even_and_add_up_to_the_total_reward(one):
    results, files = one
    plotted = columns(files["figures/per_step-reward_by_stretch.csv"])
    assert set(np.diff(plotted["step"])) == {10}
    assert plotted["UCB"].mean() == pytest.approx(results.curves("UCB")["mean_reward"][-1])


def test_quantiles_are_those_of_the_episodes(one):
    results, files = one
    table, boxes = (columns(files[name]) for name in ("tables/regret_quantiles.csv", "figures/regret_distribution.csv"))
    for agent in results.summary["agents"]:
        regrets, row = results.episodes(agent["label"])["regret"], table.set_index("Agent").loc[agent["label"]]
        truth = np.percentile(regrets, [5, 25, 50, 75, 95])
        assert list(agent["final"]["regret_quantiles"].values()) == pytest.approx(truth)
        assert row[["5%", "25%", "Median", "75%", "95%", "Worst"]].tolist() == pytest.approx([*truth, regrets.max()])
        assert sorted(boxes.set_index("agent").loc[agent["label"]].dropna()) == pytest.approx(truth)


def test_the_table_of_horizons_has_those_that_the_study_asks_for(one):
    results, files = one
    curves, row = results.curves("UCB"), columns(files["tables/horizons.csv"]).set_index("Agent").loc["UCB"]
    for step in (10, 300, 1000):
        assert row[f"Step {step:,}"] == pytest.approx(curves["regret"][curves["step"] == step][0])


def test_a_parameter_study_shows_regret_beside_the_unswept_agents(one):
    results, files = one
    regrets = [agent["final"]["regret"]["mean"] for agent in results.summary["agents"]]
    shared = columns(files["figures/parameters.csv"])
    assert shared["ε"].tolist() == [0.05, 0.2, 0.6]
    assert shared["ε-greedy by ε"].tolist() == pytest.approx(regrets[:3])
    assert shared["UCB"].dropna().tolist() == pytest.approx([regrets[3]] * 2)
    assert columns(files["figures/sweep-1000.csv"])["regret"].tolist() == pytest.approx(regrets[:3])
    assert f"lowest: ε = {[0.05, 0.2, 0.6][np.argmin(regrets[:3])]}" in files["figures/sweep-1000.svg"].decode()


def test_ucbs_spike_is_marked_in_the_testbed():
    files = rendered(parts_of(ROOT / "config/testbed.yaml"))
    assert b"spike at step 11" in files["figures/per_step-reward.svg"]
    assert re.search(r"spike in the reward of [^.]*UCB, c = 2", words_of(files["report.html"]))


def test_changes_of_means_are_marked_and_resolved():
    environment = THREE_ARMS | {"changes": [{"step": 5001, "means": [0.9, 0.5, 0.7]}]}
    files = rendered(parts_of(study(UCB, environment=environment, steps=10_000, episodes=20)))
    assert b"means change" in files["figures/regret-linear.svg"]
    assert {5000, 5001, 5002, 5003} <= set(columns(files["figures/per_step-best_arm_by_stretch.csv"])["step"])


def test_the_list_of_agents_short_of_the_line_is_complete():
    words = words_of(rendered(parts_of(study(greedy([0, 0.05, 0.075, 1]), steps=500, episodes=20_000)))["report.html"])
    assert "falls short of the line for ε-greedy, ε = 0, 0.05 and 0.075." in words


def test_among_many_agents_those_that_the_text_or_findings_name_are_named(tmp_path):
    settings = study({"policy": "ucb", "c": [n / 10 for n in range(1, 26)]}, episodes=2000)
    files = with_text(tmp_path, settings, "{{ agent(c=1.3) }} and {{ agent(c=1.4).regret() }}")
    summary, drawn = json.loads(files["results.json"]), files["figures/mean_reward.svg"].decode()
    leader = summary["agents"][summary["ranking"][0]["agent"]]["label"]
    legend = re.findall(r"<text[^>]*>([^<]*)", drawn)
    assert {"UCB, c = 1.3", "UCB, c = 1.4", leader, "other agents"} <= set(legend)


def test_the_table_of_agents_by_environments_has_each_runs_regret_and_marks_the_leaders(several):
    results, files = several
    table = columns(files["tables/regret.csv"]).set_index("Agent")
    for agent in results.summary["agents"]:
        environment = results.summary["environments"][agent["environment"]]["label"]
        assert table.loc[agent["label"], environment] == pytest.approx(agent["final"]["regret"]["mean"])
    assert math.isnan(table.loc["Blind", WIDE])
    bold = {row.partition("}")[0][1:]: row.count("textbf") for row in files["tables/regret.tex"].decode().splitlines()}
    assert (bold["UCB"], bold["Blind"]) == (2, 0)
    assert "Provably the lowest regret on average:" in words_of(files["report.html"])


def test_regret_against_the_gap_has_explore_firsts_exact_curve(several):
    plotted = columns(several[1]["figures/regret_by_gap.csv"])
    gaps = plotted["gap"].to_numpy()
    exact = 20 * gaps + (300 - 40) * gaps * stats.norm.cdf(-gaps * math.sqrt(10))
    assert plotted["Explore first, pulls = 20 (exact)"].to_numpy() == pytest.approx(exact)
    assert plotted["Explore first, pulls = 20"].to_numpy() == pytest.approx(exact, rel=0.1)


def test_an_environments_numbers_and_comparisons_do_not_depend_on_the_others(several):
    alone = evaluate(SEVERAL | {"environments": SEVERAL["environments"][:1]}).summary
    together = several[0].summary
    assert [agent["final"] for agent in together["agents"][:4]] == [agent["final"] for agent in alone["agents"]]
    assert together["ranking"] == together["environments"][0]["ranking"] == alone["ranking"]

    def tolerance(summary):
        return next(check["tolerance"] for check in summary["agents"][0]["checks"] if check["name"] == "reward")

    assert tolerance(together) > tolerance(alone)  # the checks share one risk


def test_arms_go_by_their_names(several):
    files = several[1]
    assert columns(files["agents/three/ucb/final_arms.csv"])["Arm"].tolist() == ["red", "green", "blue"]
    assert "blue" in columns(files["agents/three/ucb/estimates.csv"])
    assert "the control, red, by" in words_of(files["report.html"])


def test_a_text_quotes_by_environment(several, tmp_path):
    text = (
        '{% set a = agent("UCB", environment="three") %}{{ a.regret().median }}; {{ a.regret().quantile(0.95) }}; '
        '{{ a.pulls("blue").mean }}; {{ agent("Blind").regret().mean }}; '
        f'{{{{ leader(environment="{WIDE}") }}}}'
        f'\n\n{{{{ figure("mean_reward", environment="{NARROW}") }}}}'
    )
    files = with_text(tmp_path, SEVERAL, text)
    median, tail, pulls, blind = map(float, re.findall(r"[\d.]+(?=;)", discussion(files))[:4])
    regrets = several[0].episodes("UCB", environment="Three")["regret"]
    assert (median, tail) == pytest.approx(np.quantile(regrets, [0.5, 0.95]), abs=0.006)
    assert pulls == pytest.approx(several[0].arms("three/ucb")["pulls"][-1, 2], abs=0.06)
    assert blind == pytest.approx(200 * 0.2, abs=0.2)
    assert f"Mean reward: {NARROW}" in discussion(files)
    assert rf"\mabset{{three/ucb/regret_median/200}}{{\mabfield{{{median:.2f}}}" in files["values.tex"].decode()


@pytest.mark.parametrize("call", ['agent("UCB")', "leader()", "agents()", 'table("ranking")', 'agent(environment="x")'])
def test_leaving_the_environment_out_lists_the_choices(tmp_path, call):
    with pytest.raises(MabreportError, match=f'line 1: .*environment="Three"; "{NARROW}"; or "{WIDE}"'):
        with_text(tmp_path, SEVERAL | {"episodes": 2}, f"{{{{ {call} }}}}")


def test_stored_results_of_several_environments_load_as_they_were(several, tmp_path):
    results, files = several
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    stored = load(tmp_path)
    assert stored.summary == results.summary
    pd.testing.assert_frame_equal(pd.DataFrame(stored.table("curves")), pd.DataFrame(results.table("curves")))
    with pytest.raises(MabreportError, match=f"several environments. Add environment='Three'; '{NARROW}'"):
        stored.curves("UCB")


def test_in_a_notebook_results_give_tables_figures_and_a_display(several):
    results = several[0]
    episodes, summary = pd.DataFrame(results.table("episodes")), pd.DataFrame(results.table())
    means = episodes.groupby(["environment", "agent"])["regret"].mean()
    assert means.to_dict() == pytest.approx(summary.set_index(["environment", "agent"])["regret"].to_dict())
    assert len(pd.DataFrame(results.table("arms", environment=WIDE))) == 3 * 300 * 2
    plotted = [line.get_ydata() for line in results.figure("best_share", environment="Three").axes[0].lines]
    assert any(np.array_equal(line, results.curves("UCB", "Three")["best_share"]) for line in plotted)
    assert results.figure("overlaid", agent="Blind").axes
    shown = results._repr_html_()
    assert "<td>Blind in “Three”</td>" in shown
    assert "data:image/png" in shown
    with pytest.raises(MabreportError, match=r"no figure 'line'.*add environment="):
        results.figure("line")


AB_TEST = {
    "steps": 14_000,
    "episodes": 3000,
    "environments": [
        {"label": "Apart", "kind": "bernoulli", "means": [0.04, 0.045, 0.05], "batch": 1000},
        {"label": "Equal", "kind": "bernoulli", "means": [0.045] * 3, "batch": 1000},
    ],
    "agents": [{"policy": "uniform", "label": "Even"}, {"policy": "thompson", "label": "Bandit"}],
}


def test_the_decision_is_reported_in_plain_words_and_matches_an_independent_simulation(tmp_path):
    text = '{% set a = agent("Bandit", environment="Apart") %}{{ a.wrong_pick() }}; {{ a.bias(0) }}'
    files = with_text(tmp_path, AB_TEST, text)
    decisions = [agent["decision"] for agent in json.loads(files["results.json"])["agents"]]
    truth = [(0.129, 0.56, 0, 0.95), (0.124, 0.413, -0.0028, 0.916), (0, 0.05, 0.0001, 0.949), (0, 0.13, -0.002, 0.908)]
    for found, expected in zip(decisions, truth, strict=True):
        ours = (found["wrong_pick"], found["significant"], found["bias"][0], found["coverage"][0])
        for estimate, value, error in zip(ours, expected, (0.006, 0.006, 0.00007, 0.006), strict=True):
            assert abs(estimate["mean"] - value) <= 4 * math.hypot(error, estimate["std"] / math.sqrt(3000))
    assert decisions[2]["wrong_pick"]["ci"] == pytest.approx([0, 1 - 0.025 ** (1 / 3000)])

    findings = words_of(files["report.html"]).partition("Figure 1")[0]
    assert re.search(r"too many false alarms\..*?5% of episodes\. With Bandit in “Equal” it finds one in 1\d", findings)
    assert "Adaptive sampling biases the estimates of Bandit. " in findings
    assert "With Even" not in findings
    wrong = decisions[1]["wrong_pick"]
    assert f"{wrong['mean']:.1%} ({wrong['ci'][0]:.1%} to {wrong['ci'][1]:.1%}); −0.00" in discussion(files)
    assert rf"apart/thompson/wrong_pick/14000}}{{\mabfield{{{100 * wrong['mean']:.1f}\%" in files["values.tex"].decode()
    dot = columns(files["figures/decision.csv"]).set_index("series").loc["Bandit"]
    assert dot.iloc[:2].tolist() == [pytest.approx(35.5, abs=2), pytest.approx(100 * wrong["mean"])]


def test_an_even_split_of_rare_rewards_is_not_called_biased():
    rare = {"kind": "bernoulli", "means": [0.001, 0.002], "batch": 10}
    for seed in range(5):
        page = rendered(parts_of(study({"policy": "uniform"}, environment=rare, seed=seed)))["report.html"]
        assert "biases" not in words_of(page)


def test_the_python_example_in_the_docs_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/results.md").read_text("utf-8"))[1], names := {})
    assert names["results"].holds
