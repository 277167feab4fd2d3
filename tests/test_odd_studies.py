"""Studies unlike the bundled ones, whose reports must be as true."""

import io
import json
import re

import pandas as pd
import pytest
from helpers import THREE_ARMS, greedy, parts_of, rendered, study, words_of

from mabreport import MabreportError, evaluate

UCB = {"policy": "ucb"}


def page_of(settings):
    return words_of(rendered(parts_of(settings))["report.html"])


def test_a_rival_that_wins_most_episodes_is_not_called_level():
    rare_lock_in = {"kind": "bernoulli", "means": [0.02, 0.9]}
    findings = page_of(study(greedy([0, 0.01]), environment=rare_lock_in, steps=3000, episodes=30)).split("Figure 1")[0]
    assert re.search(r"Yet ε-greedy, ε = 0 did better than it in 2\d of 30 episodes, and the data do not", findings)
    assert "do not separate" not in findings


def test_a_median_of_zero_still_shows_the_worst_episode():
    lucky_start = study(greedy(0), environment={"kind": "gaussian", "means": [1] * 19 + [0.5], "noise": 0})
    assert "The median regret of ε-greedy, ε = 0 is 0.0, and the worst of 100 episodes cost 50.0" in page_of(
        lucky_start
    )


def test_a_tuned_agent_has_its_parameters_listed_for_each_environment():
    environments = [{"label": "Easy", **THREE_ARMS}, {"label": "Short", **THREE_ARMS, "steps": 10}]
    agents = [UCB | {"label": "Tuned", "c": c, "environments": [label]} for c, label in ((0.3, "Easy"), (2, "Short"))]
    words = page_of({"environments": environments, "agents": [*agents, UCB], "steps": 20, "episodes": 5})
    assert "Tuned ucb c = 0.3 “Easy” Tuned ucb c = 2 “Short” UCB ucb c = 1.414 all" in words


def test_one_episode_agrees_with_no_published_value():
    words = page_of(study(UCB, episodes=1, published=[{"source": "A paper", "agent": "UCB", "regret": 999}]))
    assert "One episode is too few to test 1 published value" in words
    assert "cannot tell" in words
    assert not re.search("agree with|✓ agrees", words)


def test_equal_arms_open_on_their_false_alarms():
    equal = {"kind": "bernoulli", "means": [0.2, 0.2], "batch": 100}
    files = rendered(parts_of(study({"policy": "uniform"}, greedy(0), environment=equal, steps=300)))
    rates = [100 * agent["decision"]["significant"]["mean"] for agent in json.loads(files["results.json"])["agents"]]
    assert pd.read_csv(io.BytesIO(files["figures/key.csv"]))["false alarms, % of episodes"].tolist() == pytest.approx(
        rates
    )
    assert "Up to step 100 no reward is known" in words_of(files["report.html"])


def test_the_setup_of_several_environments_shows_their_log(tmp_path):
    (log := tmp_path / "log.csv").write_text("arm,paid\nold,0\nold,1\nnew,\n" + "new,1\n" * 3)
    logged = {"kind": "data", "file": str(log), "arm": "arm", "reward": "paid", "pooled": [False, True]}
    words = page_of(study(UCB, environment=logged | {"batch": [1, 2, 3]}, steps=10, episodes=5))
    setup = words[words.index("The environments.") : words.index("In an episode")]
    assert setup.count("The study takes the log's means for the truth") == 1
    assert "1 row with a blank reward was left out" in setup
    assert re.search(r"old 50% \(1% to 99%\) 2 new 100% \(29% to 100%\) 3", setup)
    assert "The decision's table has the other runs" in words


def test_a_users_parameter_may_be_called_environment(tmp_path):
    class Mine:
        def __init__(self, environment): ...
        def choose(self):
            return 0

        def update(self, arm, reward): ...

    (text := tmp_path / "t.md").write_text("It is {{ agent(environment=2).params.environment }}.")
    assert "It is 2." in page_of(study({"policy": Mine, "environment": [1, 2]}, steps=5, episodes=2, text=str(text)))


def test_latex_has_the_steps_that_were_played():
    files = rendered(parts_of(study(UCB, environment=THREE_ARMS | {"steps": 7, "episodes": 3})))
    assert b"\\def\\mabsteps{7}\n\\def\\mabepisodes{3}" in files["values.tex"]


def test_environments_under_their_names_are_told_how_to_be_listed():
    with pytest.raises(MabreportError, match=r"under their names[\s\S]*`- label: easy`"):
        evaluate({"environments": {"easy": THREE_ARMS}, "agents": [UCB]})


def test_among_many_agents_every_sweep_keeps_its_name_and_a_colour_of_its_own():
    sweeps = UCB | {"c": [0.1 * n for n in range(1, 11)]}, greedy([0.7, 0.8, 0.9, 1], initial=[0, 1, 2])
    lines = evaluate(study(*sweeps, steps=50, episodes=100)).figure("parameters").legends[0]
    labels = [text.get_text() for text in lines.get_texts()]
    assert sorted(labels) == ["UCB by c", *(f"ε-greedy by ε, initial = {initial}" for initial in range(3))]
    assert len({line.get_color() for line in lines.get_lines()}) == 4


def test_the_decisions_regret_axis_starts_at_zero():
    results = evaluate(study(greedy([0.99, 1]), environment=THREE_ARMS | {"delay": 5}))
    assert results.figure("decision").axes[0].get_xlim()[0] <= 0


def test_a_sweep_whose_values_all_tie_marks_none_as_the_lowest():
    for pulls, is_marked in (([50, 60], False), ([2, 60], True)):
        files = rendered(parts_of(study({"policy": "explore_first", "pulls": pulls}, steps=90)))
        assert (b"lowest: pulls" in files["figures/sweep-90.svg"]) == is_marked


def test_a_wrong_pick_is_explained_where_the_means_move():
    moving = THREE_ARMS | {"changes": [{"step": 9, "means": [0.7, 0.5, 0.3]}]}
    assert "the best arm is that of the last step" in page_of(study(UCB, environment=moving, steps=20, episodes=5))
