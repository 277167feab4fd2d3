"""Kills, crashes, rivals, full disks and failing verdicts."""

import base64
import errno
import fcntl
import json
import os
import resource
import shutil
import signal
import threading

import psutil
import pytest
from builds import READS_ITS_ARM, jobs_in, start, stop, wait_until
from helpers import ROOT, contents, execute, greedy, mabreport, save, study

from mabreport import evaluate
from mabreport.core.locks import locked
from mabreport.simulation.shards import shards
from mabreport.study.load import load_study

pytestmark = pytest.mark.xdist_group("faults")
SMALL = study(steps=30, episodes=20)
LONG = study(steps=10**8, episodes=64)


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
    for rule in ("simulate", "plot", "render"):
        process = start(tmp_path, "mabreport", "run")
        wait_until(lambda rule=rule: any(tmp_path.glob(f".mabreport/logs/{rule}/*")))
        stop(process, signal.SIGKILL)
        assert process.returncode
    assert "simulate" not in jobs_in(mabreport(tmp_path, "run"))
    assert contents(tmp_path / "results") == contents(original / "results")


def test_a_sharded_run_resumes_and_matches_evaluate(tmp_path):
    settings = study(environment={"kind": "bernoulli", "means": [0.1] * 99 + [0.9]}, steps=200_000, episodes=200)
    (run,) = load_study(settings).runs
    assert len(shards(run.experiment, run.agent)) == 2
    process = start(tmp_path, "mabreport", "run", save(tmp_path, settings), "--cores", 1)
    wait_until(lambda: len(list(tmp_path.glob(".mabreport/logs/simulate/*"))) == 2)
    stop(process, signal.SIGKILL)
    assert "To simulate: 40,000,000 agent-steps in 2 jobs" in process.log.read_text()
    assert jobs_in(mabreport(tmp_path, "run"))["simulate"] == 1
    assert json.loads((tmp_path / "results/study/results.json").read_bytes()) == evaluate(settings).summary


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("whom", "how", "message"),
    [
        ("group", signal.SIGINT, "Interrupted. The same command goes on"),
        ("run", signal.SIGINT, "Interrupted. The same command goes on"),
        ("run", signal.SIGKILL, ""),
        ("worker", signal.SIGKILL, "simulate ε-greedy, ε = 0.3, episodes 1 to 64 was killed"),
        ("worker", signal.SIGSEGV, "crashed: Segmentation fault"),
    ],
)
def test_a_signal_in_a_long_job_gives_a_message_and_leaves_no_worker(tmp_path, whom, how, message):
    process = start(tmp_path, "mabreport", "run", save(tmp_path, LONG))
    wait_until(lambda: any(tmp_path.glob(".mabreport/logs/simulate/*")))
    family = psutil.Process(process.pid).children(recursive=True)
    (worker,) = (member for member in family if member.ppid() != process.pid)
    os.kill({"group": -process.pid, "run": process.pid, "worker": worker.pid}[whom], how)
    assert process.wait(60)
    wait_until(lambda: all(map(is_gone, family)))
    assert not any(tmp_path.glob(".mabreport/simulate/*"))  # so the workers did not just finish
    output = process.log.read_text("utf-8")
    assert message in output
    assert "Traceback" not in output
    assert "Error" not in output


def test_a_policy_leaves_nothing_behind_for_the_next_job(tmp_path):
    """Each marks a module that outlives it, and plays the worst arm if it finds the other's mark."""
    for name in "pq":
        source = f"import json\n\nARM = 2 * (vars(json).setdefault('mark', '{name}') == '{name}')\n"
        (tmp_path / f"{name}.py").write_text(f"{source}\n\ndef choose(episode, rng):\n    return ARM\n")
    mabreport(
        tmp_path, "run", save(tmp_path, SMALL | {"agents": [{"policy": "p.py"}, {"policy": "q.py"}]}), "--cores", 1
    )
    agents = json.loads((tmp_path / "results/study/results.json").read_bytes())["agents"]
    assert [agent["final"]["regret"]["mean"] for agent in agents] == [0, 0]


def test_locks_work_where_flock_does_not(tmp_path, monkeypatch):
    def as_on_nfs(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    def rival():
        with locked(tmp_path / "lock", lambda: events.append("waits")):
            events.append("enters")

    monkeypatch.setattr(fcntl, "flock", as_on_nfs)
    events, thread = [], threading.Thread(target=rival)
    with locked(tmp_path / "lock"):
        thread.start()
        wait_until(lambda: events)
        events.append("left")
    thread.join()
    assert events == ["waits", "left", "enters"]


def test_a_second_run_waits_for_the_first(original, tmp_path):
    with locked(tmp_path / ".mabreport/run.lock"):
        second = start(tmp_path, "mabreport", "run", save(tmp_path, SMALL))
        wait_until(lambda: "Waiting" in second.log.read_text())
        shutil.copytree(original, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("run.lock"))
    assert second.wait(60) == 0
    assert "Nothing to be done" in second.log.read_text()


def test_a_job_that_was_killed_after_writing_its_output_does_not_hide_the_rest(original, built):
    (output,) = built.glob(".mabreport/simulate/*")
    marker = built / ".snakemake/incomplete" / base64.urlsafe_b64encode(bytes(output.relative_to(built))).decode()
    marker.write_text('{"external_jobid": null}')
    shutil.rmtree(built / "results")
    assert jobs_in(mabreport(built, "run"))["simulate"] == 1
    assert contents(built / "results") == contents(original / "results")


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
    options = ("--directory", "built", "--configfile", save(built, SMALL, "other.yaml"), "--config", "title=1.10")
    assert execute(built.parent, *snakemake, *options).endswith("Report: built/results/other/report.html\n")
    summary = json.loads((built / "results/other/results.json").read_bytes())
    assert summary["study"] == load_study(SMALL | {"title": "1.10"}).settings


def test_watching_rebuilds_on_save_and_survives_a_broken_study(built):
    def edit(name, text):
        builds = process.log.read_text().count("Watching")
        (built / "new").write_text(text)
        (built / "new").replace(built / name)
        wait_until(lambda: process.log.read_text().count("Watching") > builds)

    (built / "p.py").write_text(READS_ITS_ARM)
    (built / "arm.txt").write_text("no number")
    process = start(built, "mabreport", "run", save(built, SMALL | {"steps": 0}), "--watch")
    try:
        wait_until(lambda: "Watching" in process.log.read_text())
        edit("study.yaml", json.dumps(SMALL | {"agents": [{"policy": "p.py:P"}]}))
        edit("arm.txt", "2")
    finally:
        stop(process, signal.SIGINT)
    assert "steps is 0" in process.log.read_text()
    assert "Traceback" not in process.log.read_text()
    assert "no number" in process.log.read_text()
    assert "p.py:P is interpreted" in process.log.read_text()
    assert json.loads((built / "results/study/results.json").read_bytes())["agents"][0]["final"]["regret"]["mean"] == 0


def test_a_wrong_figure_style_is_refused_before_any_job(tmp_path):
    (tmp_path / "paper.mplstyle").write_text("font.size: 8\nfigure.figsise: 3, 2\n")
    save(tmp_path, study(figure_style="paper.mplstyle"))
    output = mabreport(tmp_path, "run", status=1)
    assert "figure_style, line 2: matplotlib has no setting `figure.figsise`" in output
    assert not list(tmp_path.rglob("*.npz")) and not jobs_in(output)
