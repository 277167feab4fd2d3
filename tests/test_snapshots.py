"""freeze, verify, cite, diff and load, and the formats of snapshots."""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import bagit
import pytest
from helpers import ROOT, command, contents, mabreport, program, replace_in, save, study, words_of
from snapshots import FIXTURES, FORMAT_1, FORMAT_2, edit_file, edit_summary, forge, reproduced, unzipped, verify

from mabreport import MabreportError, evaluate, load
from mabreport.snapshot import bag, freezing

pytestmark = pytest.mark.xdist_group("snapshots")
COMMENTS = "\n{# a private note #}\n<!-- a private remark -->\n"


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output([program("git"), *identity, *arguments], cwd=folder, text=True).strip()


def freeze_and_kill(folder):
    """It is killed once the study is built, and the snapshot is being written."""
    process = subprocess.Popen(command("mabreport", "freeze", "v1"), cwd=folder, start_new_session=True)
    while not (folder / "frozen/.partial/v1/data").exists():
        assert process.poll() is None
        time.sleep(0.002)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A study of two environments under git, frozen as v1 after a killed attempt and an edit by hand in results/."""
    folder = shutil.copytree(FIXTURES / "format-2", tmp_path_factory.mktemp("home") / "work")
    (folder / "notes").mkdir()
    (folder / "notes/é.md").write_text((folder / "text.md").read_text("utf-8") + COMMENTS, "utf-8")
    replace_in(folder / "study.yaml", "text: text.md", "text: notes/é.md  # a private aside\nfloat16_demo: true")
    replace_in(folder / "study.yaml", "episodes: 40", "episodes: 200")
    (folder / "diary.txt").write_text("a private diary")
    (folder / ".gitignore").write_text("results/\n*.csv\n.mabreport\n.snakemake\n")
    (folder / ".gitattributes").write_text("* text=auto eol=crlf\n")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(folder, *arguments)
    freeze_and_kill(folder)
    assert not list(folder.glob("frozen/v1*"))
    replace_in(folder / "results/study/report.html", "Findings", "Forged")
    assert "publishes log.tally.json" in mabreport(folder, "freeze", "v1")
    return folder


@pytest.fixture
def snapshot(home, tmp_path):
    return shutil.copytree(home / "frozen/v1", tmp_path / "copy")


def test_it_holds_what_it_should_and_nothing_private(home):
    files = {name: content for name, content in contents(home / "frozen/v1").items() if content}
    about, report = verify(home / "frozen/v1.zip"), files["data/results/report.html"].decode()
    assert about["git"] == {"commit": git(home, "rev-parse", "HEAD"), "dirty": False}
    assert {"data/study/notes/é.md", "data/code/src/mabreport/simulation/kernel.py", "data/CITATION.cff"} < files.keys()
    assert re.search(rb"(?m)^llvmlite==\d", files["data/requirements.txt"])
    assert about["id"] in report
    assert '<meta name="citation_author" content="Example, Zoë">' in report
    assert "Forged" not in report
    assert "file: log.tally.json" in files["data/study/study.yaml"].decode()
    assert "data/study/log.csv" not in files
    private = [str(home), str(ROOT), f"/{getpass.getuser()}/", f" {socket.gethostname()} ", "private-1"]
    private += [f"a private {what}" for what in ("note", "remark", "aside", "diary")]
    assert not [(name, word) for name in files for word in private if word.encode() in files[name]]


def test_other_peoples_tools_accept_it(snapshot):
    bagit.Bag(str(snapshot)).validate()
    subprocess.run([program("sha256sum"), "-c", "--quiet", bag.MANIFEST, bag.TAG_MANIFEST], cwd=snapshot, check=True)


def test_it_verifies_in_a_git_clone(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "copy")
    for arguments in (
        ["add", "."],
        ["commit", "-qm", "Freeze"],
        ["clone", "-q", "-c", "core.autocrlf=true", ".", "../clone"],
    ):
        git(copy, *arguments)
    assert verify(tmp_path / "clone/frozen/v1") == verify(tmp_path / "clone/frozen/v1.zip")


def test_after_an_edit_it_still_reproduces_and_diff_names_the_edit(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "copy")
    replace_in(copy / "study.yaml", "0.7]", "1]")
    mabreport(copy, "run")
    shutil.rmtree(copy / ".mabreport")
    (copy / "log.csv").unlink()
    assert "OK" in mabreport(copy, "verify", "frozen/v1", "--id", verify(home / "frozen/v1")["id"])
    assert "IDENTICAL" in mabreport(copy, "reproduce", "frozen/v1.zip")
    difference = mabreport(copy, "diff", "frozen/v1.zip", "results/study")
    assert "environments[0].means: [0.3, 0.7] → [0.3, 1.0]" in difference
    assert re.search(r"ε = 0.5 in coins: mean_reward at the last step: .* MORE than sampling error", difference)
    assert " in log: " not in difference
    assert contents(copy / "frozen") == contents(home / "frozen")


def test_load_opens_the_folder_and_the_zip(home):
    direct = evaluate(home / "study.yaml")
    for stored in map(load, (home / "frozen/v1", home / "frozen/v1.zip")):
        assert stored.summary == direct.summary
        assert (stored.curves(1, "log")["regret"] == direct.curves(3)["regret"]).all()


@pytest.mark.parametrize(
    ("name", "message"),
    [("v1", "exists"), ("../out", "not a path"), ("a/b", "not a path"), ("/tmp", "not a path"), ("..", "not a path")],
)
def test_freeze_refuses_a_bad_name(home, monkeypatch, name, message):
    monkeypatch.chdir(home)
    with pytest.raises(MabreportError, match=message):
        freezing.freeze(name, Path("study.yaml"), [])


def test_freeze_refuses_a_study_without_authors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MabreportError, match="authors is missing"):
        freezing.freeze("v1", save(tmp_path, study()), [])


def test_a_freeze_tidies_up_after_one_that_was_killed(home):
    assert sorted(path.name for path in (home / "frozen").iterdir()) == ["v1", "v1.zip"]


def test_verify_names_each_fault(snapshot):
    replace_in(snapshot / "data/results/report.html", "Findings", "Fancies")
    (snapshot / "data/citation.bib").unlink()
    (snapshot / "extra.txt").touch()
    (snapshot / "data/README.md").unlink()
    (snapshot / "data/README.md").symlink_to(snapshot / "bagit.txt")
    assert mabreport(snapshot, "verify", ".", status=1).splitlines()[:-1] == [
        "changed: data/README.md",
        "missing: data/citation.bib",
        "changed: data/results/report.html",
        "added: extra.txt",
    ]


def test_rewritten_checksums_are_caught(snapshot):
    cited = verify(snapshot)["id"]
    forged = forge(snapshot, lambda data: replace_in(data / "results/report.html", "Findings", "Fancier!"))
    assert verify(forged)["id"] != cited
    with pytest.raises(MabreportError, match="NOT the snapshot that was cited"):
        verify(forged, cited)
    for manifest in (bag.MANIFEST, bag.TAG_MANIFEST):
        names = [line[66:] for line in (snapshot / manifest).read_text("utf-8").splitlines()]
        (snapshot / manifest).write_bytes(subprocess.check_output([program("sha256sum"), *names], cwd=snapshot))
    with pytest.raises(MabreportError, match="checksums were rewritten"):
        verify(snapshot, cited)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("../escape", 1, "would leave the folder"),
        ("/absolute", 1, "would leave the folder"),
        ("v1\\..\\..\\escape", 1, "would leave the folder"),
        ("v1/data/zeros", 50_000_000, "would expand"),
        ("v1/bagit.txt", 1, "stands twice"),
        ("beside", 1, r"added: \.\./beside"),
    ],
)
def test_a_hostile_zip_is_refused(home, tmp_path, name, size, message):
    with zipfile.ZipFile(copy := shutil.copy(home / "frozen/v1.zip", tmp_path), "a", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(name, bytes(size))
    with pytest.raises(MabreportError, match=message):
        verify(Path(copy))


def test_a_damaged_zip_is_refused(home, tmp_path):
    whole = (home / "frozen/v1.zip").read_bytes()
    for damaged in (whole[:-500], whole[:9000] + bytes(500) + whole[9500:], b""):
        (tmp_path / "v1.zip").write_bytes(damaged)
        with pytest.raises(MabreportError, match="damaged"):
            verify(tmp_path / "v1.zip")


def test_a_file_managers_litter_is_named_by_verify_and_stops_nothing_else(snapshot):
    for name in (".DS_Store", "data/results/tables/._summary.csv"):
        (snapshot / name).write_bytes(bytes(9))
    assert "added: .DS_Store" in mabreport(snapshot, "verify", ".", status=1)
    assert mabreport(snapshot, "cite", ".", "--format", "text").startswith("Zoë Example (2027)")
    assert reproduced(snapshot)[0]
    (snapshot / "data/results/notes.txt").touch()
    with pytest.raises(MabreportError, match=r"added: data/results/notes\.txt"):
        load(snapshot)


def test_the_report_is_compared_wherever_the_text_places_its_tables(snapshot):
    page = (snapshot / "data/results/report.html").read_text("utf-8")
    assert 'id="table-log-ranking"' in page.partition('<section id="discussion">')[2].partition("</section>")[0]
    assert "/regret/3}" in (snapshot / "data/results/values.tex").read_text("utf-8")
    agrees, said = reproduced(snapshot)
    assert agrees
    assert said.endswith("The report was compared too. Not compared: the author's text and its claims.")


@pytest.mark.parametrize(
    ("after", "number"),
    [
        ('id="table-regret"', r"\d(?=\s±)"),
        ('id="table-log-ranking"', r"\d(?=\s±)"),
        ('id="table-regret"', r"(?<=,0\.)\d"),  # in the data that the page offers
        ('id="coins-findings"', r"\d(?=\s±)"),
        ('class="banner', r"\d(?= checks)"),
        ('id="figure-key"', r'(?<= d="M)\d'),
    ],
)
def test_a_changed_number_in_the_report_is_found(snapshot, after, number):
    def edit(data):
        head, mark, rest = (data / "results/report.html").read_text("utf-8").partition(after)
        changed, count = re.subn(number, lambda digit: str((int(digit[0]) + 1) % 10), rest, count=1)
        assert count
        (data / "results/report.html").write_text(head + mark + changed, "utf-8")

    agrees, said = reproduced(forge(snapshot, edit))
    assert not agrees
    assert said.startswith("report.html")


def test_a_regret_that_is_changed_in_three_files_is_named_in_each(snapshot):
    regret = load(snapshot).result.agents[0].final.regret
    shown = regret.written(regret.mean)
    edits = [
        edit_file("results/report.html", f"{shown}\xa0±", "0.111\xa0±"),
        edit_file("results/tables/summary.csv", repr(regret.mean), "0.111"),
        edit_file("results/values.tex", f"mabfield{{{shown}}}", "mabfield{0.111}"),
    ]
    said = mabreport(snapshot, "reproduce", forge(snapshot, *edits), status=1)
    assert all(
        name in said
        for name in ("report.html#table-regret: ", "summary.csv: line 2, column Regret: 0.111 ", "values.tex: coins/")
    )
    assert said.splitlines()[-1].startswith("DIFFERENT")


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        (edit_summary(lambda summary: summary["ranking"][1]["behind_leader"].update(separated=True)), "separated"),
        (edit_file("results/values.tex", "\\def\\mabseed", "\\def\\mabget#1{1}\\def\\mabseed"), "no build writes"),
        (lambda data: (data / "results/tables/summary.csv").unlink(), "summary.csv: the file is missing"),
        (lambda data: (data / "results/tables/best.csv").write_text("Regret\n0\n"), "no build writes this file"),
    ],
)
def test_with_our_own_code_more_than_numbers_count(snapshot, edit, shown):
    agrees, said = reproduced(forge(snapshot, edit))
    assert not agrees
    assert shown in said


def test_with_other_templates_the_verdict_says_that_the_report_was_not_compared(snapshot, tmp_path):
    def plant(data):
        (data / "code/report/findings.html.j2").write_text("{{ 1 / 0 }}")
        (data / "code/src/mabreport/__init__.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        (data / "study/notes/é.md").write_text("{{ 1 / 0 }}")

    agrees, said = reproduced(forge(snapshot, plant))
    assert agrees
    assert re.fullmatch(r"IDENTICAL: .* The report was not compared, .* Nor were the pictures or the verdicts\.", said)
    assert not (tmp_path / "ran").exists()


def test_with_the_authors_templates_none_is_run_and_the_verdict_says_so(snapshot):
    def plant(data):
        (data / "study/mine").mkdir()
        (data / "study/mine/findings.html.j2").write_text("{{ 1 / 0 }}")

    named = edit_summary(lambda summary: summary["study"].update(templates="mine"))
    agrees, said = reproduced(
        forge(snapshot, plant, named, edit_file("study/study.yaml", "seed:", "templates: mine\nseed:"))
    )
    assert agrees
    assert "The report was not compared, since its study has templates of its own." in said


def test_a_newer_format_gets_a_clear_message(snapshot):
    for name, path in (("results/results.json", snapshot / "data/results"), ("snapshot.json", snapshot)):
        replace_in(snapshot / "data" / name, '"format": 2', '"format": 3')
        with pytest.raises(MabreportError, match=r"format 3, newer than .* Upgrade mabreport"):
            load(path)


POLICY = """
import bagit
from rules import favourite


class Fixed:
    def __init__(self, arms):
        self.arm = favourite()

    def choose(self):
        return self.arm

    def update(self, arm, reward):
        pass
"""
HELPER = """
from pathlib import Path

def favourite():
    return int((Path(__file__).parent / "arm.txt").read_text())
"""


@pytest.fixture(scope="module")
def with_a_policy(tmp_path_factory):
    """A snapshot whose policy needs a helper module, a data file, and a package that mabreport does not."""
    folder = tmp_path_factory.mktemp("policy")
    for name, text in {"mine.py": POLICY, "rules.py": HELPER, "arm.txt": "1"}.items():
        (folder / name).write_text(text)
    save(folder, study({"policy": "mine.py:Fixed"}, steps=5, episodes=3, authors=["Zoë Example"], name="pilot"))
    mabreport(folder, "freeze", "v1")
    for name in ("mine.py", "rules.py", "arm.txt"):
        (folder / name).unlink()
    return folder / "frozen/v1"


def test_all_that_a_policy_reads_is_frozen_and_runs_only_with_trust(with_a_policy, tmp_path):
    assert set(contents(with_a_policy / "data/study")) == {"study.yaml", "mine.py", "rules.py", "arm.txt"}
    assert f"bagit=={bagit.VERSION}\n" in (with_a_policy / "data/requirements.txt").read_text()
    agrees, said = reproduced(with_a_policy, trust=True)
    assert agrees
    assert said.endswith("The report was compared too.")

    planted = edit_file("study/mine.py", "import bagit", "1 / 0")
    forged = forge(shutil.copytree(with_a_policy, tmp_path / "copy"), planted)
    with pytest.raises(MabreportError, match=r"mine\.py.*\n.*--trust-policies"):
        reproduced(forged)
    with pytest.raises(MabreportError, match="ZeroDivisionError"):
        reproduced(forged, trust=True)


def test_a_policy_outside_the_snapshot_is_refused(with_a_policy, tmp_path):
    (outside := tmp_path / "mine.py").write_text(POLICY + "\nraise SystemExit\n")
    forged = forge(
        shutil.copytree(with_a_policy, tmp_path / "copy"), edit_file("study/study.yaml", "mine.py", str(outside))
    )
    with pytest.raises(MabreportError, match="which the snapshot does not hold"):
        reproduced(forged, trust=True)


def lend_compiled_kernels(checkout):
    """Numba takes a cached function only for a source file with the same size and time."""
    for source in checkout.glob("src/**/*.py"):
        shutil.copystat(ours := ROOT / source.relative_to(checkout), source)
        for cached in ours.parent.glob(f"__pycache__/{source.stem}.*.nb[ic]"):
            (source.parent / "__pycache__").mkdir(exist_ok=True)
            shutil.copy(cached, source.parent / "__pycache__")


def test_the_commands_of_its_readme_work(with_a_policy, tmp_path):
    """This environment stands in for the one that pip would make."""
    program("sha256sum")
    lend_compiled_kernels(shutil.copytree(with_a_policy, top := tmp_path / "v1") / "data/code")
    readme = (top / "data/README.md").read_text("utf-8")
    assert "`mabreport reproduce . --trust-policies`" in readme
    check, copy, build, compare = re.findall(r"(?m)^    ((?:sha256sum|copy=|venv/bin/python -m snake|diff).*)", readme)
    mark = "echo 'print(\"its own code\")' >> code/src/mabreport/bundle.py"
    script = [check, copy.replace("cp -R", "cp -Rp"), mark, build.replace("venv/bin/python", sys.executable), compare]
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(["sh", "-ec", "\n".join(script)], cwd=top, env=variables, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert b"its own code" in done.stdout


def test_format_1_still_opens_whole():
    assert verify(FORMAT_1)["format"] == 1
    results = load(FORMAT_1)
    assert results.summary["study"]["title"] == "A snapshot of format 1"
    assert results.curves(0)["step"].tolist() == [1, 2, 3, 4, 5]
    assert results.arms(0)["pulls"].sum(axis=1) == pytest.approx([1, 2, 3, 4, 5])
    assert results.episodes(0)["regret"].mean() == pytest.approx(
        results.summary["agents"][0]["final"]["regret"]["mean"]
    )
    assert "@misc" in mabreport(ROOT, "cite", FORMAT_1)
    assert re.fullmatch("IDENTICAL: .* The report was not compared.*", reproduced(FORMAT_1)[1])


def test_format_2_still_opens_whole(tmp_path):
    assert verify(FORMAT_2)["format"] == 2
    results = load(FORMAT_2)
    assert [environment["label"] for environment in results.summary["environments"]] == ["coins", "log"]
    assert results.summary["environments"][1]["settings"]["means"] == pytest.approx([1 / 3, 5 / 3])
    assert results.arms("ε-greedy, ε = 0.5", "log")["pulls"].sum(axis=1) == pytest.approx([1, 2, 3, 4, 5])
    assert results.episodes(1, "log")["regret"].mean() == pytest.approx(results.result.agents[3].final.regret.mean)
    assert results.summary["published"][0]["verdict"] == "agrees"
    assert "A snapshot of format 2" in words_of(
        (unzipped(FORMAT_2, tmp_path) / "data/results/report.html").read_bytes()
    )
    assert reproduced(FORMAT_2)[1].startswith("IDENTICAL")
