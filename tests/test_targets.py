"""The workflow as a Snakemake user meets it: targets, rules of their own, modules, dry runs and what is printed."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from builds import READS_ITS_ARM, jobs_in
from helpers import ROOT, command, contents, execute, greedy, mabreport, replace_in, save, study

from mabreport.study.load import load_study

pytestmark = pytest.mark.xdist_group("targets")
SMALL = study(greedy([0.25, 0.5]), steps=30, episodes=20)
EVERYTHING = {"simulate": 2, "reduce": 2, "plot": 2, "compare": 1, "overview": 1, "render": 1}
OWN_RULES = """
rule paper:
    input:
        "results/study/values.tex",
        "results/study/results.json",
        "results/study/report.html",
    output: "paper.txt"
    shell: "cat {input} > {output}"

rule slides:
    input:
        "results/study/figures/mean_reward.svg",
        "results/study/tables/summary.csv",
    output: "slides.txt"
    shell: "cat {input} > {output}"
"""


def snakemake(folder, *arguments, **options):
    return execute(folder, "snakemake", "--cores", 2, *arguments, **options)


def joined(folder, *names):
    return b"".join((folder / "results/study" / name).read_bytes() for name in names)


def assert_own_outputs_are_current(folder):
    assert (folder / "paper.txt").read_bytes() == joined(folder, "values.tex", "results.json", "report.html")
    assert (folder / "slides.txt").read_bytes() == joined(folder, "figures/mean_reward.svg", "tables/summary.csv")
    assert json.loads(joined(folder, "results.json"))["study"] == load_study(folder / "study.yaml").settings


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The folder that the first release's `init` made, with rules of the user's own, built from nothing."""
    folder = shutil.copytree(ROOT / "tests/fixtures/released-folder", tmp_path_factory.mktemp("own") / "folder")
    with (folder / "Snakefile").open("a") as snakefile:
        snakefile.write(OWN_RULES)
    save(folder, SMALL)
    assert jobs_in(snakemake(folder, "paper", "slides")) == EVERYTHING | {"exhibit": 2, "paper": 1, "slides": 1}
    return folder


@pytest.fixture
def built(original, tmp_path):
    return shutil.copytree(original, tmp_path / "built")


def test_a_folder_from_the_first_release_builds_and_prints_little(tmp_path):
    output = snakemake(shutil.copytree(ROOT / "tests/fixtures/released-folder", tmp_path / "folder"))
    assert output.endswith("Report: results/study/report.html\n")
    assert len(output.splitlines()) <= 40
    (log,) = tmp_path.glob("folder/.snakemake/log/*")
    assert log.read_text("utf-8").count("Finished jobid") > jobs_in(output).total()


def test_own_rules_follow_every_edit(built):
    assert_own_outputs_are_current(built)
    assert jobs_in(snakemake(built, "paper", "slides")) == {}
    save(built, SMALL | {"seed": 5})
    shutil.rmtree(built / ".snakemake")
    snakemake(built, "paper", "slides")
    assert_own_outputs_are_current(built)
    save(built, SMALL)  # every intermediate exists, and is older than the results
    assert jobs_in(snakemake(built, "results/study/report.html")) == {"render": 1}
    snakemake(built, "paper", "slides")
    assert_own_outputs_are_current(built)


def test_a_figure_that_the_study_does_not_make_is_named(built):
    output = snakemake(built, "results/study/figures/mean_reward.pdf", status=1)
    assert "makes no results/study/figures/mean_reward.pdf. PDF figures need `pdf: true`" in output
    assert "mean_reward.svg" in output


def test_a_false_claim_fails_a_run_whose_target_is_the_report(built):
    (built / "t.md").write_text('{{ claim("Regret is nil.", leader().regret() == 0) }}')
    save(built, SMALL | {"text": "t.md"})
    assert "FAILED" in snakemake(built, "results/study/report.html", status=1)


def test_forcing_a_rule_reruns_all_that_follows(built):
    before = contents(built / "results")
    assert jobs_in(snakemake(built, "-R", "simulate")) == EVERYTHING | {"check": 1}
    assert contents(built / "results") == before


def test_the_graph_the_dry_run_and_the_logs_name_the_agent(built):
    save(built, SMALL | {"seed": 5})
    assert snakemake(built, "--dag").count("agent: epsilon-greedy-epsilon-0.25") == 3
    assert snakemake(built, "--dry-run").count("wildcards: agent=epsilon-greedy-epsilon-0.25") == 3
    for rule in ("simulate", "reduce", "plot"):
        (log,) = built.glob(f".mabreport/logs/{rule}/*-0.25.*")
        assert "ε = 0.25" in log.read_text("utf-8")


@pytest.mark.parametrize("option", ["--dry-run", "--dag", "--lint", "--list-rules"])
def test_looking_changes_nothing(built, option):
    (built / "log.csv").write_text("variant,paid\n" + "A,0\nA,1\nB,1\nB,1\nB,0\n")
    (built / "p.py").write_text(READS_ITS_ARM)
    (built / "arm.txt").write_text("1")
    logged = {"kind": "data", "file": "log.csv", "arm": "variant", "reward": "paid"}
    save(built, study({"policy": "p.py:P"}, environment=logged) if option == "--dag" else SMALL)
    os.truncate(next(built.glob(".mabreport/reduce/*")), 100)
    (built / "results/study/report.html").write_text("edited")
    before = contents(built / ".mabreport"), contents(built / "results")
    snakemake(built, "--snakefile", ROOT / "Snakefile", option, "--config", "episodes=5")
    assert (contents(built / ".mabreport"), contents(built / "results")) == before


HOST = """
configfile: "host.yaml"

module bandits:
    snakefile: "%s"
    config: config
    prefix: "bandits"

use rule * from bandits as bandits_*

rule paper:
    input: "bandits/results/pilot/values.tex"
    output: "paper.txt"
    default_target: True
    shell: "echo {config[seed]} {config[samples]} | cat - {input} > {output}"
"""


def test_as_a_module_it_reads_only_its_own_config_key(tmp_path):
    save(tmp_path, SMALL, "pilot.yaml")
    (tmp_path / "Snakefile").write_text(HOST % (ROOT / "Snakefile"))
    (tmp_path / "host.yaml").write_text("seed: 99\nmabreport: {study: pilot.yaml, title: Given}\n")
    snakemake(tmp_path, "--force-use-threads", "--configfile", "host.yaml", "--config", "samples=12")
    summary = tmp_path / "bandits/results/pilot/results.json"
    assert json.loads(summary.read_bytes())["study"] == load_study(SMALL | {"title": "Given"}).settings
    assert (tmp_path / "paper.txt").read_text("utf-8").startswith("99 12\n")
    replace_in(tmp_path / "host.yaml", "Given", "Changed")
    snakemake(tmp_path, "--config", "samples=13")  # without threads, each job reads the Snakefile again
    assert json.loads(summary.read_bytes())["study"]["title"] == "Changed"
    assert (tmp_path / "paper.txt").read_text("utf-8").startswith("99 13\n")
    assert mabreport(tmp_path / "bandits", "clean").endswith("in 2 files.\n")  # the first render, and its log


def test_on_a_terminal_long_work_has_a_bar_with_the_time_left(tmp_path):
    save(tmp_path, study(steps=10**7, episodes=640))
    ours, theirs = pty.openpty()
    options = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(command("mabreport", "run"), cwd=tmp_path, **options) as process:
        os.close(theirs)
        shown = b""
        try:
            while not re.search(r"━.*\d+%.*about \d+ (seconds|minutes) left", shown.decode(errors="replace")):
                shown += os.read(ours, 4096)  # raises if the run ends first
        finally:
            process.kill()
            os.close(ours)
