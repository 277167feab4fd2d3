"""Starting a study folder, and the way from a log to a frozen report."""

import re
import runpy
import shlex
import shutil
import zipfile

import pytest
from helpers import ROOT, mabreport, parts_of, rendered, replace_in, words_of

from mabreport import evaluate
from mabreport.core.errors import MabreportError
from mabreport.starter import start
from mabreport.study.load import load_study

BUNDLED = sorted(path.stem for path in (ROOT / "config").glob("*.yaml"))
LOG = "Orders in March\n\n;Group: id;Revenue (€)\n" + "".join(f"{n};{['007', 'B'][n % 2]};{n},5\n" for n in range(280))


@pytest.mark.parametrize("name", BUNDLED)
def test_a_copy_of_a_bundled_study_has_its_runs(tmp_path, name):
    start(tmp_path, name)
    assert load_study(tmp_path / "study.yaml").runs == load_study(ROOT / f"config/{name}.yaml").runs


@pytest.mark.parametrize("example", [None, "ab_test"])
def test_a_policy_file_joins_the_agents(tmp_path, example):
    start(tmp_path, example, policy=True)
    assert load_study(tmp_path / "study.yaml").runs[-1].agent.code.class_name == "Mine"


def test_a_study_from_a_log_points_to_it_and_keeps_it_out_of_git(tmp_path):
    (log := tmp_path / "my  log [1].csv").write_text(LOG, "utf-8")
    written = start(tmp_path, data=log, arm="group: id", reward="Revenue (€)")
    assert not any(b"279,5" in path.read_bytes() for path in written)
    assert "/my\\ \\ log\\ \\[1\\].csv\n" in (tmp_path / ".gitignore").read_text()
    study = load_study(tmp_path / "study.yaml")
    assert [run.agent.policy for run in study.runs] == ["uniform", "thompson"] * 2
    assert [named.settings["means"] for named in study.environments] == [[139.5, 140.5], [140, 140]]
    assert {(e.names, e.settings["steps"], e.settings["batch"]) for e in study.environments} == {
        (("007", "B"), 280, 20)
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Its columns are:\n    'Group: id'\n    'Revenue \\(€\\)'$"),
        ({"arm": "Group", "reward": "Revenue (€)"}, "line 3: no column is called Group.\n  Did you mean Group: id"),
        ({"arm": "Group: id", "reward": "Group: id"}, "one column twice"),
        ({"example": "egreedy"}, "--data and --from"),
        ({"data": None, "arm": "Group: id"}, "Add --data"),
    ],
)
def test_without_the_right_columns_nothing_is_written(tmp_path, options, message):
    (tmp_path / "log.csv").write_text(LOG, "utf-8")
    with pytest.raises(MabreportError, match=message):
        start(tmp_path / "new", **{"data": tmp_path / "log.csv"} | options)
    assert not (tmp_path / "new").exists()


def test_the_bundled_log_is_what_its_script_writes(tmp_path):
    runpy.run_path(shutil.copy(ROOT / "config/ab_test.py", tmp_path))
    assert (tmp_path / "ab_test.csv").read_bytes() == (ROOT / "config/ab_test.csv").read_bytes()
    means = [named.settings["means"] for named in load_study(ROOT / "config/ab_test.yaml").environments]
    assert means == [[0.04, 0.045, 0.05], [0.045] * 3]


def test_a_log_of_zeros_and_ones_gives_the_episodes_of_bernoulli_arms():
    log = {"kind": "data", "file": ROOT / "config/ab_test.csv", "arm": "variant", "reward": "orders"}
    environments = [log | {"trials": "visitors"}, {"kind": "bernoulli", "means": ["4%", "4.5%", "5%"]}]
    results = evaluate({"environments": environments, "agents": {"policy": "thompson"}, "episodes": 20})
    logged, typed = (run["digest"] for run in results.summary["agents"])
    assert logged == typed


def test_the_commands_of_the_docs_lead_from_a_log_to_a_frozen_report(tmp_path):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/data.md").read_text("utf-8"))
    folder, printed = tmp_path, {}
    for program, *arguments in map(shlex.split, "".join(blocks).splitlines()):
        if program == "cd":
            folder /= arguments[0]
            replace_in(folder / "study.yaml", "authors: []", "authors: [Your Name]")
            replace_in(folder / "study.yaml", "episodes: 1000", "episodes: 50")
            with (tmp_path / "example/ab_test.csv").open("a") as log:
                log.write("a private note,Shorter form,12,\n")
        else:
            lists_columns = "--data" in arguments and "--arm" not in arguments
            printed["columns" if lists_columns else arguments[0]] = mabreport(folder, *arguments, status=lists_columns)

    assert printed["columns"].split()[-4:] == ["day", "variant", "visitors", "orders"]
    assert "left out 1 row whose reward is blank" in printed["run"]
    assert "publishes ab_test.tally.json" in printed["freeze"]
    assert "IDENTICAL" in printed["reproduce"]
    assert "Raises a false alarm on equal arms" in words_of((folder / "results/study/report.html").read_bytes())
    with zipfile.ZipFile(folder / "frozen/decision.zip") as snapshot:
        frozen = [snapshot.read(name) for name in snapshot.namelist()]
    built = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    assert not any(b"a private note" in content for content in frozen + built)


def test_the_starter_text_still_works_once_the_study_has_several_environments(tmp_path):
    start(tmp_path, None)
    replace_in(tmp_path / "study.yaml", "means: [0.3, 0.5, 0.7]", "means: [[0.3, 0.7], [0.5, 0.6]]")
    words = words_of(rendered(parts_of(tmp_path / "study.yaml"))["report.html"])
    assert words.count("the lowest regret of this sample is") == 2
