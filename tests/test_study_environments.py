"""Several environments in a study, sweeps, names and published values."""

import math
from itertools import combinations, product

import pytest
from helpers import THREE_ARMS, greedy, save, study
from hypothesis import given
from hypothesis import strategies as st

from mabreport.core.errors import StudyError
from mabreport.core.experiment import BetaPrior, Change, Environment, NormalPrior, UniformPrior
from mabreport.study.load import load_study
from mabreport.study.naming import value_texts

UCB = {"policy": "ucb"}
EASY = {"label": "easy", "kind": "bernoulli", "means": [0.9, 0.6]}
GAPS = {"kind": "gaussian", "arms": 2, "best": 0, "gap": [0.1, 0.2]}
CHANGE = {"step": 50, "means": [0.1, 0.2, 0.3]}


def several(environments, *agents, **more):
    return study(*agents or [UCB], environment=None, environments=environments, **more)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"kind": "bernoulli", "arms": 3, "best": 0.3, "gap": "10%"}, {"means": (0.3, 0.2, 0.2)}),
        ({"kind": "bernoulli", "arms": 3}, {"prior": UniformPrior(0, 1)}),
        ({"kind": "bernoulli", "arms": 3, "prior": {"alpha": 1, "beta": 8}}, {"prior": BetaPrior(1, 8)}),
        ({"kind": "exponential", "arms": 3, "prior": {"low": 0, "high": 2}}, {"prior": UniformPrior(0, 2)}),
        ({"kind": "poisson", "means": [1, "3/2", 2], "batch": 7}, {"means": (1, 1.5, 2), "batch": 7}),
        ({"kind": "gaussian", "arms": 3, "stds": [2, 1, 0]}, {"prior": NormalPrior(0, 1), "stds": (2, 1, 0)}),
        ({"kind": "student_t", "means": [0, 0, 1], "df": 3}, {"means": (0, 0, 1), "df": 3, "noise": 1}),
        (
            THREE_ARMS | {"changes": CHANGE, "delay": 5},
            {"means": (0.3, 0.5, 0.7), "changes": (Change(50, (0.1, 0.2, 0.3)),), "delay": 5},
        ),
    ],
)
def test_each_key_reaches_the_environment_and_is_written_back(tmp_path, keys, expected):
    loaded = load_study(study(environment=keys))
    assert loaded.runs[0].experiment.environment == Environment(keys["kind"], 3, **expected)
    assert load_study(save(tmp_path, loaded.settings)) == loaded


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"means": [[0.1], [0.2, 1.5]]}, r"means\[1\]\[1\] is 1.5"),
        ({"means": [0.1], "best": 1, "gap": 0}, "best is given beside means"),
        ({"arms": 2, "gap": 0.1}, "gap is given without best"),
        ({"arms": 2, "best": 0.1, "gap": [0.1, 0.25]}, "gives the other arms a mean of −0.15"),
        ({"arms": [2, 3], "names": ["a", "b"]}, "names has 2 values for 3 arms"),
        ({"arms": 2, "names": ["a", "a"]}, "names has a twice"),
        ({"arms": 2, "prior": {"mean": 0.5}}, "no prior for bernoulli arms"),
        ({"arms": 2, "prior": {"low": 0.6, "high": 0.5}}, "above high"),
        ({"arms": 2, "prior": {"alpha": [1, 2], "beta": 1}}, r"prior.alpha is \[1, 2\]"),
        ({"arms": 2, "drift": 0.1}, "drift .* is not a key here"),
        ({"arms": 2, "batch": [5, 5]}, "repeats a value"),
        ({"arms": 2, "changes": [CHANGE]}, r"changes\[0\].means has 3 values for 2 arms"),
        ({"arms": 3, "changes": [CHANGE, CHANGE]}, "not after the change before it"),
        ({"arms": 3, "changes": [CHANGE], "steps": 49}, "is 50, after the last step, 49"),
        ({"kind": "poisson", "arms": 2}, "prior is missing"),
        ({"kind": "exponential", "means": [0, 1]}, r"means\[0\] is 0"),
        ({"kind": "student_t", "arms": 2, "df": 2}, "above 2"),
        ({"kind": "gaussian", "arms": 1, "noise": 2, "stds": 1}, "stds is given beside noise"),
    ],
)
def test_an_environment_that_makes_no_sense_is_refused(keys, message):
    with pytest.raises(StudyError, match=message):
        load_study(study(environment={"kind": "bernoulli"} | keys))


def test_every_agent_plays_every_environment_unless_it_lists_some(tmp_path):
    hard = GAPS | {"label": "hard", "steps": 500}
    agents = [UCB, {"policy": "kl_ucb", "environments": "easy"}, greedy(0.1, environments=["hard"])]
    loaded = load_study(several([EASY, hard], *agents, horizons=[300, 70]))
    assert [run.id for run in loaded.runs] == [
        *("easy/ucb", "easy/kl-ucb"),
        *(f"hard-gap-{gap}/{agent}" for gap in (0.1, 0.2) for agent in ("ucb", "epsilon-greedy-epsilon-0.1")),
    ]
    assert [named.label for named in loaded.environments] == ["easy", "hard, gap = 0.1", "hard, gap = 0.2"]
    assert [named.experiment.extra_horizons for named in loaded.environments] == [(70,), (70, 300), (70, 300)]
    assert load_study(save(tmp_path, loaded.settings)) == loaded


def test_an_environment_depends_on_neither_its_label_nor_the_others():
    alone = load_study(study(UCB, environment=GAPS | {"gap": [0.2], "label": "other"}))
    assert alone.runs[0].id == "ucb"
    assert alone.runs[0].experiment == load_study(several([EASY, GAPS])).runs[2].experiment


def test_the_keys_of_an_environment_sweep_their_product():
    loaded = load_study(
        study(UCB, environment={"kind": "bernoulli", "means": [[0.9, 0.6], [0.5] * 9], "batch": [1, 9]})
    )
    assert [named.label for named in loaded.environments] == [
        f"Bernoulli, means = {means}, batch = {batch}" for batch in (1, 9) for means in ("[0.9, 0.6]", "[0.5 × 9]")
    ]
    assert [(named.settings["arms"], named.swept["batch"]) for named in loaded.environments[1:3]] == [(9, 1), (2, 9)]


def test_one_entry_takes_each_environments_own_parameters(tmp_path):
    loaded = load_study(several([EASY, GAPS | {"gap": 1}], {"policy": "thompson", "prior_std": 2}))
    expected = [{"prior_alpha": 1, "prior_beta": 1}, {"prior_mean": 0, "prior_std": 2}]
    assert [run.agent.params for run in loaded.runs] == expected
    assert {(run.label, run.agent_id) for run in loaded.runs} == {
        ("Thompson sampling, prior std = 2", "thompson-prior-std-2")
    }
    assert load_study(save(tmp_path, loaded.settings)) == loaded


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            several([EASY, GAPS], {"policy": "exp3", "gamma": 1}),
            "exp3, which cannot play “Gaussian, gap = 0.1”: it needs",
        ),
        (several([EASY, GAPS], {"policy": "thompson", "prior_std": [1, 2]}), "swept, but means nothing in “easy”"),
        (several([EASY], {"policy": "thompson", "prior_std": 2}), "prior_std .* is not a key here"),
        (several([EASY, GAPS], UCB | {"environments": ["Easy"]}), "Did you mean easy"),
        (several([EASY, GAPS], UCB | {"environments": ["easy"]}), "which no agent plays"),
        (several([EASY, EASY]), "a second environment called “easy”"),
        (study(environments=[EASY]), "environments is given beside environment"),
        (study(horizons=[101]), r"horizons\[0\] is 101, after the last step"),
        (study(name="../elsewhere"), "not a path"),
    ],
)
def test_a_study_whose_parts_do_not_fit_is_refused(settings, message):
    with pytest.raises(StudyError, match=message):
        load_study(settings)


def swept(environments, agents, arms=2, **more):
    environment = {"kind": "bernoulli", "arms": arms, "batch": range(1, environments + 1)}
    return study(UCB | {"c": range(agents)}, environment=environment, **more)


def with_agent(settings):
    """One more run, in the first environment."""
    return settings | {"agents": [*settings["agents"], greedy(0, environments="Bernoulli, batch = 1")]}


def changing(count):
    return study(environment=THREE_ARMS | {"changes": [CHANGE | {"step": 2 + n} for n in range(count)]}, steps=999)


def published(count):
    return [{"source": "A table", "agent": "UCB", "regret": 1}] * count


@pytest.mark.parametrize(
    ("largest", "past", "limit"),
    [
        (swept(1, 500), swept(1, 501), "501 agents, past the limit of 500"),
        (swept(200, 1), swept(201, 1), "201 environments, past the limit of 200"),
        (swept(20, 100), with_agent(swept(20, 100)), "2,001 runs .* limit of 2,000"),
        (swept(20, 20, 500), swept(20, 20, 501), "200,400 runs × arms, past the limit of 200,000"),
        (swept(2, 25, steps=10**9), swept(2, 25, steps=10**9, episodes=101), "limit of 10,000,000,000,000"),
        (study(environment=EASY | {"delay": 10**6}), study(environment=EASY | {"delay": 10**6 + 1}), "of 1,000,000"),
        (study(horizons=range(1, 51)), study(horizons=range(1, 52)), "51 values, past the limit of 50"),
        (study(UCB, published=published(1000)), study(UCB, published=published(1001)), "limit of 1,000"),
        (changing(200), changing(201), "201 values, past the limit of 200"),
    ],
)
def test_a_study_at_a_limit_loads_and_one_just_past_it_is_refused(largest, past, limit):
    assert load_study(largest).runs
    with pytest.raises(StudyError, match=limit):
        load_study(past)


def test_labels_have_few_digits_and_ids_have_all():
    agents = [UCB | {"c": [math.sqrt(3), 0.123451, 0.123459, "1/128"]}, greedy(0.999999, decay=123456.7)]
    runs = load_study(study(*agents)).runs
    values = ["c = 1.732", "c = 0.12345", "c = 0.12346", "c = 0.007812", "decay = 123,457, ε = 0.999999"]
    assert [run.label.partition(", ")[2] for run in runs] == values
    assert runs[0].id == "ucb-c-1.7320508075688772"


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: value + 0.0), unique=True, max_size=6))
def test_short_values_stay_distinct_and_close(values):
    values = list({*values, *(math.nextafter(value, 0) + 0.0 for value in values[:1])})
    texts = value_texts(values)
    assert len(set(texts)) == len(values)
    assert [float(text.replace(",", "").replace("−", "-")) for text in texts] == pytest.approx(values, rel=1e-3)


def assert_ids_never_pass(entries, ids_of):
    """From any choice of entries to any part of it, in either order."""
    choices = [part for size in range(len(entries)) for part in combinations(range(len(entries)), size + 1)]
    choices += [choice[::-1] for choice in choices]
    owners = {choice: dict(zip(ids_of([entries[i] for i in choice]), choice, strict=True)) for choice in choices}
    for before, after in product(choices, repeat=2):
        assert len(owners[before]) == len(before)
        if set(after) <= set(before):
            assert all(owners[before].get(name, owner) == owner for name, owner in owners[after].items())


def test_no_id_passes_to_another_agent_when_entries_are_removed_or_reordered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for version in ("v1", "v2"):
        (tmp_path / version).mkdir()
        (tmp_path / version / "policy.py").write_text("def choose(episode, rng):\n    return 0\n")
    labels = {"Old": "v1", "New": "v2", "new": "v1", "新": "v2"}
    entries = [{"policy": f"{folder}/policy.py", "label": label} for label, folder in labels.items()]
    assert_ids_never_pass(entries, lambda chosen: [run.id for run in load_study(study(*chosen)).runs])
    assert [run.id for run in load_study(study(*entries[:2])).runs] == ["policy--old", "policy--new"]
    unlabelled = load_study(study({"policy": "v1/policy.py"}, {"policy": "v2/policy.py"}, UCB)).runs
    assert [(run.label, run.id) for run in unlabelled[::2]] == [("v1/policy", "policy--v1-policy"), ("UCB", "ucb")]


def test_no_id_passes_to_another_environment():
    entries = [EASY, EASY | {"label": "Easy!"}, EASY | {"label": "易"}, THREE_ARMS, THREE_ARMS | {"steps": 7}]
    assert_ids_never_pass(entries, lambda chosen: [named.id for named in load_study(several(chosen)).environments])


@pytest.mark.parametrize(
    ("typed", "value", "rounding"),
    [("253.10", 253.1, 0.005), ("253", 253, 0.5), ("2.5e2", 250, 5), ("84.20%", 0.842, 5e-5), (0.25, 0.25, 0.005)],
)
def test_a_published_values_digits_give_its_rounding_also_when_written_back(tmp_path, typed, value, rounding):
    loaded = load_study(study(UCB, published=[{"source": "A table", "agent": "UCB", "mean_reward": typed}]))
    [found] = load_study(save(tmp_path, loaded.settings)).published
    assert (found.quantity, found.value, found.rounding, found.step) == ("mean_reward", value, rounding, 100)


def test_a_published_step_becomes_a_horizon_only_where_it_is_not_recorded():
    values = [
        {"source": "A table", "agent": "ucb", "environment": name, "regret": 9, "step": step}
        for name, step in (("easy", 300), ("Gaussian, gap = 0.2", 333))
    ]
    loaded = load_study(several([EASY, GAPS], steps=1000, published=values))
    assert [run.experiment.extra_horizons for run in loaded.runs] == [(), (), (333,)]
    assert [value.run for value in loaded.published] == [0, 2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"environment": None}, "environment is missing.\n  Give easy;"),
        ({"agent": "UBC"}, "Did you mean UCB"),
        ({"mean_reward": 1}, "has regret and mean_reward"),
        ({"regret": None, "best_share": 84.2}, "Give a share"),
        ({"regret": "1/3"}, "digits that were published"),
        ({"step": 101}, "after the last step"),
    ],
)
def test_a_published_value_that_fits_no_run_is_refused(keys, message):
    with pytest.raises(StudyError, match=message):
        load_study(several([EASY, GAPS], published=[published(1)[0] | {"environment": "easy"} | keys]))
