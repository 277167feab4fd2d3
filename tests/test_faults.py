"""Kills, rivals, full disks and failing verdicts."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest
from helpers import ROOT, command, contents, execute, greedy, jobs_in, mabreport, replace_in, save, study

from mabreport import evaluate
from mabreport.simulation.shards import shards
from mabreport.study.load import load_study
from mabreport.workflow import publishing

pytestmark = pytest.mark.xdist_group("faults")
SMALL = study(steps=30, episodes=20)


def start(folder, *arguments):
    with (log := folder / f"{time.monotonic_ns()}.out").open("w") as file:
        process = subprocess.Popen(
            command("mabreport", *arguments), cwd=folder, stdout=file, stderr=file, start_new_session=True
        )
    process.log = log
    return process


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stop(process, how):
    os.killpg(process.pid, how)
    process.wait(60)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    mabreport(folder, "run", save(folder, SMALL))
    return folder


@pytest.fixture
def built(original, tmp_path):
    return shutil.copytree(original, tmp_path / "built")


def test_after_a_kill_in_any_stage_the_same_command_finishes(original, tmp_path):
    save(tmp_path, SMALL)
    for rule, how in [
        ("simulate", signal.SIGKILL),
        ("reduce", signal.SIGINT),
        ("plot", signal.SIGKILL),
        ("render", signal.SIGKILL),
    ]:
        process = start(tmp_path, "run")
        wait_until(lambda rule=rule: any(tmp_path.glob(f".mabreport/logs/{rule}/*")))
        stop(process, how)
        assert process.returncode
    assert "simulate" not in jobs_in(mabreport(tmp_path, "run"))
    assert contents(tmp_path / "results") == contents(original / "results")


def test_a_sharded_run_resumes_and_matches_evaluate(tmp_path):
    settings = study(environment={"kind": "bernoulli", "means": [0.1] * 99 + [0.9]}, steps=200_000, episodes=200)
    loaded = load_study(settings)
    assert len(shards(loaded.experiment, loaded.agents[0])) == 2
    process = start(tmp_path, "run", save(tmp_path, settings), "--cores", 1)
    wait_until(lambda: "Rule: simulate" in process.log.read_text())
    stop(process, signal.SIGKILL)
    assert "To simulate: 40,000,000 agent-steps in 2 jobs" in process.log.read_text()
    assert jobs_in(mabreport(tmp_path, "run"))["simulate"] == 1
    assert json.loads((tmp_path / "results/study/results.json").read_bytes()) == evaluate(settings).summary


def test_a_second_run_waits_for_the_first(original, tmp_path):
    first = start(tmp_path, "run", save(tmp_path, SMALL))
    wait_until((tmp_path / ".mabreport/plans").exists)
    second = mabreport(tmp_path, "run")
    assert first.wait() == 0
    assert "Waiting" in second
    assert jobs_in(second) == {}
    assert contents(tmp_path / "results") == contents(original / "results")


def test_a_full_disk_leaves_the_last_good_report(original, built):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    save(built, SMALL | {"title": "New"})
    assert "could not be read or written" in mabreport(built, "run", status=1, preexec_fn=no_room)
    assert contents(built / "results") == contents(original / "results")


def test_a_damaged_intermediate_is_rebuilt(original, built):
    shutil.rmtree(built / "results")
    for rule in ("simulate", "reduce"):
        os.truncate(next(built.glob(f".mabreport/{rule}/*")), 1000)
    assert jobs_in(mabreport(built, "run"))["simulate"] == 1
    assert contents(built / "results") == contents(original / "results")


def test_a_wrong_study_text_or_policy_leaves_the_results_alone(original, built):
    (built / "t.md").write_text("{{ nobody }}")
    (built / "p.py").write_text("def choose(episode, rng):\n    return 3\n")
    for change, message in [
        ({"agents": [greedy(1.5)]}, "agents[0].epsilon is 1.5"),
        ({"text": "t.md"}, "t.md, line 1: 'nobody' is undefined"),
        ({"agents": [{"policy": "p.py"}]}, "p.py: at step 1 of episode 1, choose returned 3"),
    ]:
        assert message in mabreport(built, "run", save(built, SMALL | change), status=1)[-300:]
        assert contents(built / "results") == contents(original / "results")
    assert "absent.yaml: cannot read the study" in mabreport(built, "run", "absent.yaml", status=1)


def test_an_edit_to_a_policy_reruns_just_its_agents(built):
    shutil.copy(ROOT / "config/count_bonus.py", built / "p.py")
    mabreport(built, "run", save(built, SMALL | {"agents": [greedy(0.3), {"policy": "p.py", "bonus": 1}]}))
    before = json.loads((built / "results/study/results.json").read_bytes())["agents"]
    replace_in(built / "p.py", "+ bonus", "- bonus")
    assert jobs_in(mabreport(built, "run"))["simulate"] == 1
    after = json.loads((built / "results/study/results.json").read_bytes())["agents"]
    assert [a["digest"] == b["digest"] for a, b in zip(before, after, strict=True)] == [True, False]


def test_a_false_claim_fails_every_run_and_is_never_frozen(built):
    (built / "t.md").write_text('{{ claim("Regret is nil.", leader().regret() == 0) }}')
    save(built, SMALL | {"text": "t.md", "authors": ["A"]})
    for _ in range(2):
        assert "FAILED claim not supported: Regret is nil." in mabreport(built, "run", status=1)
    assert "Not supported" in (built / "results/study/report.html").read_text("utf-8")
    assert "Nothing was frozen" in mabreport(built, "freeze", "v1", status=1)
    assert not (built / "frozen").exists()


def test_a_configfile_stands_alone_and_config_overrides_it(built):
    snakemake = ("snakemake", "--snakefile", ROOT / "Snakefile", "--cores", 2)
    options = ("--directory", "built", "--configfile", save(built, SMALL, "other.yaml"), "--config", "title=Given")
    assert execute(built.parent, *snakemake, *options).endswith("Report: built/results/other/report.html\n")
    summary = json.loads((built / "results/other/results.json").read_bytes())
    assert summary["study"] == load_study(SMALL | {"title": "Given"}).settings


def test_clean_frees_only_what_is_unused(built):
    for name in ("results/study/figures/notes.txt", ".mabreport/plot/mine.txt"):
        (built / name).write_text("mine")
    mabreport(built, "run", save(built, SMALL | {"title": "New"}))
    results = contents(built / "results")
    assert "in 4 files" in mabreport(built, "clean")  # the earlier render and check, with their logs
    assert jobs_in(mabreport(built, "run")) == {}
    mabreport(built, "clean", "--all")
    assert [path.name for path in built.glob(".mabreport/plot/*")] == ["mine.txt"]
    assert contents(built / "results") == results
    assert results["study/figures/notes.txt"] == b"mine"


def test_a_tampered_manifest_removes_nothing_outside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "results/s/agents").mkdir(parents=True)
    (tmp_path / "thesis.tex").write_text("years of work")
    (folder.parent / "SHA256SUMS").write_text(f"{'0' * 64}  agents/../../../thesis.tex\n")
    publishing.publish(folder.parent, [("report.html", b"")])
    assert (tmp_path / "thesis.tex").exists()


def test_watching_rebuilds_on_save_and_survives_a_broken_study(built):
    process = start(built, "run", "--watch")
    try:
        for builds, change in enumerate([{"steps": 0}, {"title": "Mended"}, None], start=1):
            wait_until(lambda builds=builds: process.log.read_text().count("Watching") >= builds)
            if change:
                save(built, SMALL | change, "new.yaml").replace(built / "study.yaml")
    finally:
        stop(process, signal.SIGINT)
    assert "steps is 0" in process.log.read_text()
    assert "Traceback" not in process.log.read_text()
    assert "Mended" in (built / "results/study/report.html").read_text("utf-8")
