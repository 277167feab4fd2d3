"""freeze, verify, reproduce, cite and diff."""

import getpass
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import zipfile
from pathlib import Path

import bagit
import pytest
from helpers import ROOT, command, contents, greedy, mabreport, program, replace_in, save, study

from mabreport import MabreportError, evaluate, load
from mabreport.snapshot import bag, freezing
from mabreport.snapshot.archive import open_archive
from mabreport.snapshot.reproducing import reproduce

pytestmark = pytest.mark.xdist_group("snapshots")
STUDY = study(greedy([0.1, 0.5]), authors=["Zoë Example"], text="notes/é.md", float16_demo=True)
FORMAT_1 = Path(__file__).parent / "fixtures/format-1.zip"


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output([program("git"), *identity, *arguments], cwd=folder, text=True).strip()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A study under git, built, edited by hand in its results, and frozen as v1."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "notes").mkdir()
    (folder / "notes/é.md").write_text('{{ claim("It learns.", leader().mean_reward().low > 0.5) }}')
    (folder / "diary.txt").write_text("unrelated secret")
    (folder / ".gitignore").write_text("results/\n*.csv\n.mabreport\n.snakemake\n")
    (folder / ".gitattributes").write_text("* text=auto eol=crlf\n")
    save(folder, STUDY)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(folder, *arguments)
    mabreport(folder, "run")
    replace_in(folder / "results/study/report.html", "Findings", "Forged")
    mabreport(folder, "freeze", "v1")
    return folder


@pytest.fixture
def snapshot(home, tmp_path):
    return shutil.copytree(home / "frozen/v1", tmp_path / "copy")


def verify(path, cited_id=None):
    return bag.verify(open_archive(path), cited_id)


def forge(snapshot, edit):
    """A snapshot that is consistent in itself, with an id of its own."""
    old = verify(snapshot)["id"]
    edit(snapshot / "data")
    files = [(f"data/{name}", content) for name, content in contents(snapshot / "data").items() if content is not False]
    bag.write_bag(forged := snapshot.with_name("forged"), files, "2027-01-01", old)
    return forged


def edit_summary(change):
    def edit(data):
        summary = json.loads((data / "results/results.json").read_bytes())
        change(summary)
        (data / "results/results.json").write_text(json.dumps(summary))

    return edit


def test_it_holds_what_it_should_and_nothing_private(home):
    files = {name: content for name, content in contents(home / "frozen/v1").items() if content}
    about, report = verify(home / "frozen/v1.zip"), files["data/results/report.html"].decode()
    assert about["git"] == {"commit": git(home, "rev-parse", "HEAD"), "dirty": False}
    assert {"data/study/notes/é.md", "data/code/src/mabreport/simulation/kernel.py", "data/CITATION.cff"} < files.keys()
    assert re.search(rb"(?m)^llvmlite==\d", files["data/requirements.txt"])
    assert about["id"] in report
    assert '<meta name="citation_author" content="Example, Zoë">' in report
    assert "Forged" not in report
    private = [str(home), str(ROOT), f"/{getpass.getuser()}/", f" {socket.gethostname()} ", "unrelated secret"]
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
    replace_in(copy / "study.yaml", "0.7]", "0.9]")
    mabreport(copy, "run")
    mabreport(copy, "clean", "--all")
    assert "OK" in mabreport(copy, "verify", "frozen/v1", "--id", verify(home / "frozen/v1")["id"])
    assert "IDENTICAL" in mabreport(copy, "reproduce", "frozen/v1.zip")
    assert mabreport(copy, "cite", "frozen/v1.zip", "--format", "text").startswith("Zoë Example (20")
    difference = mabreport(copy, "diff", "frozen/v1.zip", "results/study")
    assert "environment.means: [0.3, 0.5, 0.7] → [0.3, 0.5, 0.9]" in difference
    assert re.search(r"ε = 0.5: mean_reward at the last step: .* MORE than sampling error", difference)
    assert "Numbers: no change" in mabreport(copy, "diff", "frozen/v1", "frozen/v1.zip")
    assert contents(copy / "frozen") == contents(home / "frozen")


def test_load_opens_the_folder_and_the_zip(home):
    direct = evaluate(home / "study.yaml")
    for stored in map(load, (home / "frozen/v1", home / "frozen/v1.zip")):
        assert stored.summary == direct.summary
        assert (stored.curves(1)["regret"] == direct.curves(1)["regret"]).all()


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


def test_a_killed_freeze_leaves_no_snapshot_and_can_be_repeated(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "copy")
    process = subprocess.Popen(command("mabreport", "freeze", "v2"), cwd=copy, start_new_session=True)
    while not (copy / "frozen/.partial/v2/data").exists():
        assert process.poll() is None
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert not list(copy.glob("frozen/v2*"))
    mabreport(copy, "freeze", "v2")
    assert sorted(path.name for path in (copy / "frozen").iterdir()) == ["v1", "v1.zip", "v2", "v2.zip"]
    verify(copy / "frozen/v2")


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


def test_reproduce_finds_another_engine_within_sampling_error(snapshot):
    def as_from_another_engine(data):
        replace_in(data / "study/study.yaml", "seed: 1", "seed: 2")
        edit_summary(lambda summary: summary["versions"].update(engine="older"))(data)

    agrees, lines = reproduce(open_archive(forge(snapshot, as_from_another_engine)), False)
    assert agrees
    assert lines[-1].startswith("WITHIN SAMPLING ERROR")
    assert "engine version (older →" in lines[-2]


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        (lambda data: replace_in(data / "study/study.yaml", "0.7]", "0.9]"), "MORE than sampling error"),
        (edit_summary(lambda summary: summary["agents"][0]["final"]["regret"].update(mean=1.5)), "regret.mean: 1.5 →"),
    ],
)
def test_reproduce_finds_different_numbers(snapshot, edit, shown):
    output = mabreport(snapshot, "reproduce", forge(snapshot, edit), status=1)
    assert shown in output
    assert "DIFFERENT" in output


def test_reproduce_runs_a_policy_only_when_told_to(snapshot, tmp_path):
    def add_policy(data):
        (data / "study/p.py").write_text(
            f"open({str(tmp_path / 'ran')!r}, 'w')\ndef choose(episode, rng):\n    return 0\n"
        )
        save(data / "study", study({"policy": "p.py"}))

    forged = open_archive(forge(snapshot, add_policy))
    with pytest.raises(MabreportError, match="--trust-policies"):
        reproduce(forged, False)
    assert not (tmp_path / "ran").exists()
    reproduce(forged, True)
    assert (tmp_path / "ran").exists()


def test_a_newer_format_gets_a_clear_message(snapshot):
    for name, path in (("results/results.json", snapshot / "data/results"), ("snapshot.json", snapshot)):
        replace_in(snapshot / "data" / name, '"format": 1', '"format": 2')
        with pytest.raises(MabreportError, match=r"format 2, newer than .* Upgrade mabreport"):
            load(path)


def test_format_1_still_opens_whole():
    assert verify(FORMAT_1)["format"] == 1
    results = load(FORMAT_1)
    assert results.summary["study"]["title"] == "A snapshot of format 1"
    assert results.curves(0)["step"].tolist() == [1, 2, 3, 4, 5]
    assert results.arms(0)["pulls"].sum(axis=1) == pytest.approx([1, 2, 3, 4, 5])
    assert results.episodes(0)["regret"].mean() == pytest.approx(
        results.summary["agents"][0]["final"]["regret"]["mean"]
    )
    assert reproduce(open_archive(FORMAT_1), False)[0]
