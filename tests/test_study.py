"""Reading a study: what people type works, and what is wrong is refused by name."""

import json
import re
import resource

import jsonschema
import pytest
from helpers import ROOT, greedy, mabreport, save, study
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from mabreport.core.errors import StudyError
from mabreport.policies import POLICIES
from mabreport.rewards import KINDS
from mabreport.study.json_schema import json_schema
from mabreport.study.load import load_study
from mabreport.study.writer import study_yaml

CLEAN = """title: 多腕バンディット
steps: 10000
environment:
  kind: bernoulli
  means: [0.3, 0.5]
agents:
  - policy: epsilon_greedy
    epsilon: [0.0001]
"""


def read(folder, text, encoding="utf-8"):
    (folder / "s.yaml").write_bytes(text.encode(encoding))
    return load_study(folder / "s.yaml")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.0001", "1e-4"),
        ("0.0001", "1/10000"),
        ("0.0001", "0.01%"),
        ("[0.3, 0.5]", "[30 %, 1 / 2]"),
        ("[0.3, 0.5]", "[[0.3, 0.5]]"),
        ("10000", "1e4"),
        ("10000", "10_000"),
        ("10000", "010000"),
        ("10000", "'10000'"),
        ("[0.0001]", "0.0001"),
        ("[0.3, 0.5]", "[.3,.5]"),
        ("bernoulli", "Bernoulli"),
        ("\n", "\r\n"),
        ("title", "\ufefftitle"),
        ("title", "---\n# a comment\ntitle"),
    ],
)
def test_what_people_type_reads_as_the_clean_study(tmp_path, old, new):
    assert read(tmp_path, CLEAN.replace(old, new)) == read(tmp_path, CLEAN)


def test_utf16_reads_as_the_clean_study(tmp_path):
    assert read(tmp_path, CLEAN, "utf-16") == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps", "stpes", r"line 2: stpes \(set to 10000\) is not a key here.\n  Did you mean steps\?"),
        ("steps: 10000", "steps: 1\nsteps: 2", "line 3: steps is given twice, first on line 2"),
        ("0.0001", "1.5", r"line 8: agents\[0\].epsilon\[0\] is 1.5.\n  Give a number from 0 to 1"),
        ("0.5]", "1.2]", r"line 5: environment.means\[1\] is 1.2"),
        ("[0.0001]", "[]", "epsilon is empty.\n  Give at least one value"),
        ("10000", "0", "steps is 0"),
        ("10000", "2.5", "steps is 2.5"),
        ("10000", "10.000", "could be 10 or 10000"),
        ("10000", "10,000", "without commas"),
        ("0.0001", ".nan", "is .nan"),
        ("0.0001", "NaN", "finite"),
        ("[0.0001]", "[0,25]", "0,25, which could be one number or two"),
        ("[0.0001]", "[0, 0,25]", "0,25, which could be one number or two"),
        ("[0.0001]", "0,25", "without commas"),
        ("[0.0001]", "[4,5%]", "4,5%, which could be one number or two"),
        ("0.0001", "1/0", "is 1/0"),
        ("[0.0001]", "[0.1, 0.1]", "repeats a value"),
        ("[0.3, 0.5]", "[0.3, 0.5", "not valid YAML"),
        ("epsilon_greedy", "egreedy", "Did you mean epsilon_greedy"),
        ("    epsilon: [0.0001]\n", "", "epsilon is missing"),
        ("steps: 10000", "authors: One Name, Other Name", "one author or several"),
        ("steps: 10000", "text: absent.md", "absent.md, which cannot be read"),
        ("10000", "1e10", "limit of 1,000,000,000"),
        ("steps: 10000", "steps: 1e9\nepisodes: 1e9", "past the limit of 10,000,000,000,000"),
        ("means: [0.3, 0.5]", "arms: 5000", "limit of 2,000"),
        ("10000", "[" * 50 + "]" * 50, "nested past the limit"),
        pytest.param("title", "#" * 300_000 + "\ntitle", "past the limit of 200,000 bytes", id="large"),
    ],
)
def test_a_wrong_study_is_refused_with_its_place_and_remedy(tmp_path, old, new, message):
    with pytest.raises(StudyError, match=message) as refusal:
        read(tmp_path, CLEAN.replace(old, new))
    assert "s.yaml" in str(refusal.value)
    assert len(str(refusal.value).splitlines()) <= 6


def test_a_pairing_that_makes_no_sense_is_refused_by_name():
    with pytest.raises(StudyError, match="kl_ucb, which cannot play gaussian arms"):
        load_study(study({"policy": "kl_ucb"}, environment={"kind": "gaussian", "arms": 2}))


ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
HUNDRED = [n / 100 for n in range(1, 101)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALIAS_BOMB, "limit of 50,000 values"),
        (study_yaml(study(greedy(HUNDRED, initial=HUNDRED, step_size=HUNDRED))), "1,000,000 agents, past the limit"),
    ],
    ids=["alias bomb", "a million agents"],
)
def test_a_study_past_a_limit_is_refused_under_a_memory_cap(tmp_path, text, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    (tmp_path / "study.yaml").write_text(text)
    assert message in mabreport(tmp_path, "run", status=1, preexec_fn=cap)
    assert not (tmp_path / ".mabreport").exists()


def test_several_lists_sweep_their_product_in_alphabetical_order():
    runs = load_study(study({"policy": "epsilon_greedy", "initial": [0, 1], "epsilon": [0.2, 0.1]})).runs
    values = [(run.agent.params["epsilon"], run.agent.params["initial"]) for run in runs]
    assert values == [(0.2, 0), (0.2, 1), (0.1, 0), (0.1, 1)]


def test_overrides_are_read_as_the_file_is(tmp_path):
    read(tmp_path, CLEAN + "horizons: [50, 5000]\ntext: s.yaml\n")
    overrides = {"steps": "1e2", "text": "null", "name": "pilot", "environments": "[{kind: poisson, means: [1/2]}]"}
    loaded = load_study(tmp_path / "s.yaml", overrides)
    assert (loaded.name, loaded.text, loaded.settings["horizons"]) == ("pilot", None, [50])
    assert loaded.runs[0].experiment.environment.means == (0.5,)
    for wrong, message in (
        ({"steps": "10.000"}, "could be 10 or 10000"),
        ({"horizons": "[0,25]"}, "one number or two"),
    ):
        with pytest.raises(StudyError, match=f"(?s)^--config.*{message}"):
            load_study(tmp_path / "s.yaml", wrong)


def test_a_users_parameters_may_be_text_null_or_lists_and_are_written_back(tmp_path):
    (tmp_path / "my.py").write_text("def choose(episode, rng, way=1, pair=2):\n    return 0\n")
    loaded = read(tmp_path, CLEAN + "  - {policy: my.py, way: [fast, '10', 10, 'no', null, 1/2], pair: [[1, 2]]}\n")
    assert [run.agent.params["way"] for run in loaded.runs[1:]] == ["fast", "10", 10, "no", None, 0.5]
    assert loaded.runs[1].label == "my, pair = [1, 2], way = fast"
    assert load_study(save(tmp_path, loaded.settings, "s.yaml")) == loaded


def test_a_figure_style_is_an_input_and_turns_pdf_on(tmp_path):
    (tmp_path / "paper.mplstyle").write_text("font.size: 8\n")
    loaded = read(tmp_path, CLEAN + "figure_style: paper.mplstyle\n")
    assert (loaded.files, loaded.settings["pdf"]) == ({"paper.mplstyle": b"font.size: 8\n"}, True)
    with pytest.raises(StudyError, match="pdf is false, but figure_style"):
        read(tmp_path, CLEAN + "figure_style: paper.mplstyle\npdf: false\n")


def test_the_docs_name_every_key_and_their_examples_load(tmp_path):
    docs = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("study.md", "data.md"))
    schema = json_schema()
    keys = {key for name, part in schema["$defs"].items() if name != "Author" for key in part["properties"]}
    words = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`.*?`", docs))))
    assert not {*schema["properties"], *keys, *POLICIES, *KINDS} - words
    first, several, published = re.findall(r"(?s)```yaml\n(.*?)```", docs)[:3]
    assert len(read(tmp_path, first).runs) == 3
    assert read(tmp_path, several + published).published[0].value == 253.18


LINES = st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"]), min_size=1).filter(str.strip)
LINES |= st.sampled_from(["null", "~", "no", "1e3", "a: b", "[x]", "*a", "# b", "0,25"])


@given(LINES, LINES, st.lists(st.floats(0, 1), min_size=1, max_size=4, unique=True), st.integers(0, 2**128))
def test_a_study_that_is_written_back_reads_the_same(tmp_path_factory, title, label, values, seed):
    environment = {"kind": "gaussian", "means": values, "noise": 0}
    entry = greedy(values, label=label, decay=[None, 5])
    loaded = load_study(study(entry, environment=environment, title=title, authors=[label, title], seed=seed))
    assert load_study(save(tmp_path_factory.mktemp("back"), loaded.settings)) == loaded


@given(st.data())
def test_no_damage_to_a_study_gives_a_traceback(tmp_path_factory, data):
    start = data.draw(st.integers(0, len(CLEAN)))
    damage = data.draw(st.text("[]{}:,-&*!|>'\"%?#\n\t 0e.xñ\0", max_size=4))
    try:
        assert read(
            tmp_path_factory.mktemp("damaged"), CLEAN[:start] + damage + CLEAN[start + data.draw(st.integers(0, 9)) :]
        ).runs
    except StudyError as refusal:
        assert "s.yaml" in str(refusal)


def test_the_published_schema_is_current_and_tells_right_from_wrong():
    schema = json.loads((ROOT / "docs/study.schema.json").read_text("utf-8"))
    assert schema == json_schema(), "Copy study.schema.json from a folder made by `mabreport init`."
    validator = jsonschema.Draft202012Validator(schema)
    for path in (ROOT / "config").glob("*.yaml"):
        validator.validate(YAML(typ="safe").load(path))
    assert not validator.is_valid(study(greedy(1.5)))
    assert not validator.is_valid(study(stpes=3))
