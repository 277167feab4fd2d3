"""What an edit reruns, and that the results are always those of a clean build."""

import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from builds import jobs_in
from helpers import ROOT, THREE_ARMS, contents, execute, greedy, mabreport, replace_in, save, study

from mabreport.core.fingerprint import source_files
from mabreport.study.load import load_study
from mabreport.workflow.cleaning import clean
from mabreport.workflow.code import MODULES
from mabreport.workflow.planning import make_plan

pytestmark = pytest.mark.xdist_group("reruns")
SMALL = study(greedy([0.2, 0.6]), steps=30, episodes=20)
STUDY = SMALL | {"agents": [greedy(0.2), {"policy": "ucb"}], "text": "text.md"}
RENDER = {"render": 1, "check": 1}
ACROSS = {"compare": 1, "overview": 1} | RENDER


def chains(runs, first="simulate"):
    rules = ["simulate", "reduce", "plot"]
    return dict.fromkeys(rules[rules.index(first) :], runs)


def jobs_of(settings):
    return {job.file for job in make_plan(load_study(settings), Path(), Path(), Path()).jobs.values()}


def by_rule(files):
    return Counter(file.partition("/")[0] for file in files)


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        ({"title": "New", "authors": ["A. Person"]}, RENDER),
        ({"agents": [greedy([0.2, 0.6], label="Mine")]}, {"overview": 1} | RENDER),
        ({"pdf": True}, {"plot": 2, "overview": 1} | RENDER),
        ({"agents": [greedy([0.2, 0.4, 0.6])]}, chains(1) | ACROSS),
        ({"agents": [greedy(0.6)]}, ACROSS),
        ({"seed": 2}, chains(2) | ACROSS),
        ({"steps": 31}, chains(2) | ACROSS),
        ({"environment": {"kind": "bernoulli", "means": [0.5, 0.3, 0.7]}}, chains(2) | ACROSS),
    ],
)
def test_an_edit_to_the_study(change, jobs):
    assert by_rule(jobs_of(SMALL | change) - jobs_of(SMALL)) == jobs


def test_an_edit_to_a_policy_file_reruns_just_its_agents(tmp_path):
    policy = shutil.copy(ROOT / "config/count_bonus.py", tmp_path / "p.py")
    before = jobs_of(path := save(tmp_path, SMALL | {"agents": [greedy(0.3), {"policy": "p.py", "bonus": 1}]}))
    replace_in(policy, "+ bonus", "- bonus")
    assert by_rule(jobs_of(path) - before) == chains(1) | ACROSS


def test_adding_or_editing_an_environment_simulates_only_its_own_runs():
    def with_environments(*environments):
        return jobs_of({key: SMALL[key] for key in ("agents", "steps", "episodes")} | {"environments": environments})

    other = {"kind": "gaussian", "means": [0, 1]}
    two = with_environments(THREE_ARMS, other)
    assert by_rule(two - jobs_of(SMALL))["simulate"] == 2
    assert by_rule(with_environments(THREE_ARMS, other | {"noise": 2}) - two)["simulate"] == 2
    assert by_rule(with_environments(other | {"label": "New"}, THREE_ARMS) - two)["simulate"] == 0


class Checkout:
    """A copy of this one, whose code a test may edit."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("src", "scripts", "workflow", "report", "profiles"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "Snakefile", folder)
        (folder / "text.md").write_text("Regret is {{ leader().regret() }}.")
        save(folder, STUDY)

    def build(self, status=0):
        return execute(self.folder, "snakemake", "--cores", 4, status=status)

    def python(self, code, *arguments):
        variables = os.environ | {"PYTHONPATH": str(self.folder / "src")}
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=variables, text=True).splitlines()

    def read(self, name):
        return (self.folder / "results/study" / name).read_text("utf-8")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """Each test leaves it built and up to date."""
    copy = Checkout(tmp_path_factory.mktemp("checkout"))
    copy.build()
    return copy


def test_nothing_that_matters(checkout):
    save(checkout.folder, dict(reversed(STUDY.items())))
    replace_in(checkout.folder / "study.yaml", "steps:", "# A comment.\nsteps:")
    for path in sorted(checkout.folder.rglob("*"), reverse=True):
        if "src" not in path.parts:  # Numba would compile again in later tests
            os.utime(path)
    moved = checkout.folder.rename(checkout.folder.with_name("moved é"))
    shutil.rmtree(moved / ".snakemake")
    output = execute(moved, "snakemake", "--cores", 4)
    moved.rename(checkout.folder)
    assert "Nothing to be done" in output


def test_a_text_a_template_and_the_stylesheet_reach_the_report(checkout):
    replace_in(checkout.folder / "text.md", "Regret is", "Words:")
    assert jobs_in(checkout.build()) == RENDER
    with (checkout.folder / "report/style.css").open("a") as style:
        style.write("p { color: #123456 }")
    assert jobs_in(checkout.build()) == RENDER
    assert all(new in checkout.read("report.html") for new in ("Words:", "#123456"))


NEW_JOBS = """from pathlib import Path
from mabreport.study.load import load_study
from mabreport.workflow.planning import make_plan
plan = make_plan(load_study("study.yaml"), Path(), Path(".mabreport"), Path())
print(*(job.rule for job in plan.jobs.values() if not plan.output(job).exists()), sep="\\n")"""


@pytest.mark.parametrize(
    ("name", "jobs"),
    [
        ("report/report.html.j2", RENDER),
        ("src/mabreport/report/page.py", {"overview": 1} | RENDER),
        ("src/mabreport/analysis/statistics.py", chains(2, "reduce") | ACROSS),
        ("src/mabreport/policies/ucb.py", chains(1) | ACROSS),
        ("scripts/simulate.py", chains(2) | ACROSS),
    ],
)
def test_an_edit_to_our_code(checkout, name, jobs):
    path = checkout.folder / name
    kept = path.rename(path.with_suffix(".kept"))
    try:
        path.write_bytes(kept.read_bytes() + b"# Edited.\n")
        assert Counter(checkout.python(NEW_JOBS)) == jobs
    finally:
        kept.replace(path)


def test_a_fault_in_the_simulator_is_compiled_and_fails_every_run(checkout):
    helper, right, wrong = checkout.folder / "src/mabreport/rewards/bernoulli.py", " < world.mean[", " > world.mean["
    replace_in(helper, right, wrong)
    first, second = checkout.build(status=1), checkout.build(status=1)
    replace_in(helper, wrong, right)
    assert jobs_in(first) == chains(2) | ACROSS
    assert jobs_in(second) == {"check": 1}
    assert "FAILED" in second
    assert jobs_in(checkout.build()) == {"render": 1}


IMPORTS = """import runpy, sys
from pathlib import Path
from mabreport.workflow.plan import Plan
plan, rule = Plan.read(Path(".mabreport/plans/study.pickle")), sys.argv[1]
job = next(job for job in plan.jobs.values() if job.rule == rule)
runpy.run_path(f"scripts/{rule}.py")["main"](plan, job)
print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("mabreport.")), sep="\\n")"""


@pytest.mark.parametrize("rule", ["reduce", "compare", "plot", "overview", "render"])
def test_each_rules_key_covers_the_code_that_its_job_imports(checkout, rule):
    """The keys of a job's inputs count too. A simulation's covers the policy and the rewards that it uses."""
    imported = {Path(line).relative_to(checkout.folder) for line in checkout.python(IMPORTS, rule)}
    upstream = ["lockstep", "policies", "rewards", "simulation", *MODULES["overview" if rule == "render" else "reduce"]]
    plumbing = ["workflow/__init__.py", "workflow/plan.py", "workflow/store.py"]
    assert imported <= {path.relative_to(ROOT) for path in source_files(*MODULES[rule], *upstream, *plumbing)}


def spoil(pattern, how):
    def edit(folder, rng):
        if paths := sorted(filter(os.path.isfile, folder.glob(pattern))):
            how(rng.choice(paths))

    return edit


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


FILE_EDITS = [
    spoil("results/study/**/*", os.remove),
    spoil("results/study/**/*", flip_a_bit),
    spoil("results/study/*", os.remove),
    spoil(".mabreport/*/*", os.remove),
    spoil(".mabreport/*/*.npz", flip_a_bit),
    spoil(".mabreport/*/*.npz", lambda path: os.truncate(path, 100)),
    lambda folder, rng: shutil.rmtree(folder / rng.choice([".snakemake", ".mabreport"]), ignore_errors=True),
    lambda folder, rng: (folder / "text.md").write_text(rng.choice(["Words.", "{{ figure('regret') }}"])),
    lambda folder, rng: clean(everything=False),
]
STUDY_EDITS = {
    "agents": [[greedy(values)] for values in ([0.2], [0.6], [0.6, 0.2], [0, 0.2])],
    "seed": [1, 2],
    "steps": [30, 9],
    "title": ["A", "B"],
    "float16_demo": [True, False],
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("EDIT_SEQUENCES", "1"))))
def test_after_any_edits_the_results_equal_a_clean_builds(tmp_path_factory, monkeypatch, seed):
    folder, current, rng = tmp_path_factory.mktemp("edited"), dict(STUDY), random.Random(seed)
    monkeypatch.chdir(folder)
    (folder / "text.md").write_text("Start.")
    mabreport(folder, "run", save(folder, current))
    for _ in range(2):
        current |= {key: rng.choice(values) for key, values in STUDY_EDITS.items() if rng.random() < 0.35}
        for edit in rng.sample(FILE_EDITS, 3):
            edit(folder, rng)
        mabreport(folder, "run", save(folder, current))
        fresh = tmp_path_factory.mktemp("fresh")
        mabreport(fresh, "run", folder / "study.yaml")
        assert contents(folder / "results") == contents(fresh / "results")
