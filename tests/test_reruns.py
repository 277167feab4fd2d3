"""What an edit reruns, and that the results are always those of a clean build."""

import json
import os
import random
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, contents, execute, greedy, jobs_in, mabreport, replace_in, save, study

from mabreport.core.fingerprint import source_files
from mabreport.workflow.code import MODULES

STUDY = study(greedy([0.2, 0.6]), steps=30, episodes=20, text="text.md")
RENDER = {"render": 1, "check": 1}
ACROSS = {"compare": 1, "overview": 1} | RENDER


def chains(agents, *rules):
    return dict.fromkeys(rules, agents)


class Checkout:
    """A copy of this one, whose code a test may edit."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("src", "scripts", "workflow", "report", "profiles"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "environment.yml"):
            shutil.copy(ROOT / name, folder)
        (folder / "text.md").write_text("Regret is {{ leader().regret() }}.")

    def build(self, **changes):
        if changes:
            save(self.folder, STUDY | changes)
        return jobs_in(execute(self.folder, "snakemake", "--cores", 4))

    def edit(self, name, old, new):
        replace_in(self.folder / name, old, new)
        return self.build()

    def read(self, name):
        return (self.folder / "results/study" / name).read_text("utf-8")


@pytest.fixture(scope="module")
def shared_checkout(tmp_path_factory):
    return Checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture
def checkout(shared_checkout):
    """Built and up to date."""
    plan = shared_checkout.folder / "study.yaml"
    before = plan.read_bytes() if plan.exists() else None
    if save(shared_checkout.folder, STUDY).read_bytes() != before:
        shared_checkout.build()
    return shared_checkout


@pytest.mark.xdist_group("reruns")
class TestWhatReruns:
    def test_nothing_that_matters(self, checkout):
        assert checkout.build() == {}
        save(checkout.folder, dict(reversed(STUDY.items())))
        replace_in(checkout.folder / "study.yaml", "steps:", "# A comment.\nsteps:")
        for path in sorted(checkout.folder.rglob("*"), reverse=True):
            os.utime(path)
        checkout.folder = checkout.folder.rename(checkout.folder.with_name("moved é"))
        assert checkout.build() == {}
        shutil.rmtree(save(checkout.folder, STUDY).parent / ".snakemake")
        assert checkout.build() == {}

    def test_text_template_and_stylesheet(self, checkout):
        assert checkout.edit("text.md", "Regret is", "Words:") == RENDER
        assert checkout.edit("report/setup.html.j2", "from scratch", "afresh") == RENDER
        assert checkout.edit("report/style.css", "#0b5ea8", "#123456") == RENDER
        assert all(new in checkout.read("report.html") for new in ("Words:", "afresh", "#123456"))

    def test_figure_code(self, checkout):
        jobs = checkout.edit("src/mabreport/exhibits/figure.py", "#0072b2", "#fedcba")
        assert jobs == {"plot": 2, "overview": 1} | RENDER
        assert "#fedcba" in checkout.read("figures/mean_reward.svg")

    def test_statistics_code(self, checkout):
        assert (
            checkout.edit("src/mabreport/analysis/statistics.py", "POWER = 0.8", "POWER = 0.95")
            == chains(2, "reduce", "plot") | ACROSS
        )
        assert json.loads(checkout.read("results.json"))["method"]["power"] == 0.95

    def test_title_authors_and_label(self, checkout):
        assert checkout.build(title="New", authors=["A. Person"]) == RENDER
        assert checkout.build(agents=[greedy([0.2, 0.6], label="Mine")]) == {"overview": 1} | RENDER
        assert "Mine" in checkout.read("figures/mean_reward.svg")

    def test_adding_removing_and_going_back(self, checkout):
        assert checkout.build(agents=[greedy([0.2, 0.4, 0.6])]) == chains(1, "simulate", "reduce", "plot") | ACROSS
        assert checkout.build(agents=[greedy(0.6)]) == ACROSS
        assert os.listdir(checkout.folder / "results/study/agents") == ["epsilon-greedy-epsilon-0.6"]  # noqa: PTH208
        assert checkout.build(agents=[greedy([0.2, 0.6])]) == RENDER

    def test_a_fault_in_a_helper_of_the_kernel_is_compiled_and_fails_every_run(self, checkout):
        helper, right = checkout.folder / "src/mabreport/lockstep/streams.py", "return fraction(raw(stream, lane))"
        replace_in(helper, right, f"{right} / 2")
        first, second = (execute(checkout.folder, "snakemake", "--cores", 4, status=1) for _ in range(2))
        replace_in(helper, f"{right} / 2", right)
        assert jobs_in(first) == chains(2, "simulate", "reduce", "plot") | {"compare": 1, "overview": 1, "render": 1}
        assert "check reward is outside the tolerance" in second
        assert "✗ Failed" in checkout.read("report.html")
        assert checkout.build() == RENDER

    @pytest.mark.parametrize(
        "change", [{"seed": 2}, {"steps": 31}, {"environment": {"kind": "bernoulli", "means": [0.5, 0.3, 0.7]}}]
    )
    def test_the_experiment(self, shared_checkout, change):
        save(shared_checkout.folder, STUDY | change)
        assert "simulate        2" in execute(shared_checkout.folder, "snakemake", "--cores", 1, "--dry-run")


@pytest.mark.parametrize("rule", MODULES)
def test_each_rules_key_covers_the_code_that_it_imports(rule):
    """Only modules that cannot change an output are left out."""
    listing = """import runpy, sys
runpy.run_path(sys.argv[1])
print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("mabreport.")), sep="\\n")"""
    imported = subprocess.check_output(
        [sys.executable, "-c", listing, ROOT / f"scripts/{rule}.py"], text=True
    ).splitlines()
    upstream = {
        "simulate": [],
        "reduce": ["simulate"],
        "compare": ["simulate"],
        "plot": ["simulate", "reduce"],
        "overview": ["simulate", "reduce"],
    }
    covered = [part for name in (rule, *upstream.get(rule, MODULES)) for part in MODULES[name]]
    plumbing = [
        "bundle.py",
        "disk.py",
        "errors.py",
        "fingerprint.py",
        "versions.py",
        "workflow",
        "study/__init__.py",
        "study/model.py",
    ]
    assert set(imported) <= set(map(str, source_files(*covered, *plumbing)))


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
    lambda folder, rng: mabreport(folder, "clean"),
]
STUDY_EDITS = {
    "agents": [[greedy(values)] for values in ([0.2], [0.6], [0.6, 0.2], [0, 0.2])],
    "seed": [1, 2],
    "steps": [30, 9],
    "title": ["A", "B"],
    "float16_demo": [True, False],
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("EDIT_SEQUENCES", "1"))))
def test_after_any_edits_the_results_equal_a_clean_builds(tmp_path_factory, seed):
    folder, current, rng = tmp_path_factory.mktemp("edited"), dict(STUDY), random.Random(seed)
    (folder / "text.md").write_text("Start.")
    mabreport(folder, "run", save(folder, current))
    for _ in range(3):
        current |= {key: rng.choice(values) for key, values in STUDY_EDITS.items() if rng.random() < 0.35}
        for edit in rng.sample(FILE_EDITS, 3):
            edit(folder, rng)
        mabreport(folder, "run", save(folder, current))
        clean = tmp_path_factory.mktemp("clean")
        mabreport(clean, "run", folder / "study.yaml")
        assert contents(folder / "results") == contents(clean / "results")
