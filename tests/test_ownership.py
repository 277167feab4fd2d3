"""Nothing is lost: whose a results folder is, what `clean` keeps, and what `mabreport run` hands to Snakemake."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from builds import jobs_in
from helpers import contents, mabreport, save, study
from hypothesis import given
from hypothesis import strategies as st

from mabreport import MabreportError
from mabreport.study.load import load_study
from mabreport.workflow import launch, publishing, records
from mabreport.workflow.planning import make_plan

pytestmark = pytest.mark.xdist_group("ownership")
SMALL = study(steps=30, episodes=20)
STORE, FOLDER = Path(".mabreport"), Path("results/study")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    (folder / "a").mkdir()
    mabreport(folder, "run", save(folder / "a", SMALL | {"float16_demo": True}))
    return folder


@pytest.fixture
def built(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "built"))
    return Path()


def test_a_second_study_of_the_same_name_is_refused_while_the_first_exists(built):
    before = contents(built / "results")
    (built / "b").mkdir()
    output = mabreport(built, "run", save(built / "b", SMALL), status=1)
    assert "holds the results of another study, a/study.yaml" in output
    assert "`name: study-2`" in output
    assert contents(built / "results") == before
    (built / "a/study.yaml").replace(built / "b/study.yaml")
    assert jobs_in(mabreport(built, "run", "b/study.yaml")) == {}


def test_a_study_that_takes_another_name_gives_up_its_folder(built):
    plan = make_plan(load_study(path := save(built, SMALL)), path, STORE, FOLDER)
    with pytest.raises(MabreportError, match="another study"):
        records.refuse_anothers_results(plan, load_study)
    save(built / "a", SMALL | {"name": "first"})
    records.refuse_anothers_results(plan, load_study)


def test_clean_keeps_the_studys_own_build_after_a_trial(built):
    for name in ("results/study/figures/notes.txt", ".mabreport/plot/mine.txt"):
        (built / name).write_text("mine")
    for episodes in (5, 6):
        mabreport(built, "run", "a/study.yaml", "--config", f"episodes={episodes}")
    assert "in 14 files" in mabreport(built, "clean")  # the seven jobs of the first trial, with their logs
    assert jobs_in(mabreport(built, "run", "a/study.yaml")) == {"render": 1}
    results = contents(built / "results")
    mabreport(built, "clean", "--all")
    assert [path.name for path in built.glob(".mabreport/plot/*")] == ["mine.txt"]
    assert contents(built / "results") == results
    assert results["study/figures/notes.txt"] == b"mine"


def test_the_users_own_report_is_not_overwritten(tmp_path):
    (tmp_path / FOLDER).mkdir(parents=True)
    (tmp_path / FOLDER / "report.html").write_text("mine")
    assert "Nothing was overwritten" in mabreport(tmp_path, "run", save(tmp_path, SMALL), status=1)
    assert contents(tmp_path / FOLDER) == {"report.html": b"mine"}


def ours_now(*left_out):
    paths = (path for path in FOLDER.rglob("*") if path.is_file() and path.name != "SHA256SUMS")
    files = [(str(path.relative_to(FOLDER)), path.read_bytes()) for path in paths]
    return [(name, content) for name, content in files if not any(part in name for part in left_out)]


@pytest.mark.parametrize("theirs", ["figures/mean_reward.svg", "results.json", "values.tex", "SHA256SUMS"])
def test_in_a_folder_that_is_not_ours_no_file_is_overwritten(built, theirs):
    files = ours_now()
    shutil.rmtree(FOLDER)  # the store still remembers it
    (FOLDER / theirs).parent.mkdir(parents=True)
    (FOLDER / theirs).write_text('{"format": 1}')
    before = contents(built / "results")
    with pytest.raises(MabreportError, match=f"{theirs} exists"):
        publishing.publish(FOLDER, files, STORE)
    assert contents(built / "results") == before


@pytest.mark.parametrize("store_is_lost", [False, True])
def test_only_names_that_we_generate_are_removed(built, store_is_lost):
    (agent,) = (FOLDER / "agents").iterdir()
    files = [(name.replace(agent.name, "another"), content) for name, content in ours_now("float16", "spread")]
    mine = ["figures/mine.svg", "tables/old/summary.csv", "agents/notes.txt", "../../thesis.tex", "notes.csv"]
    mine += [f"agents/{agent.name}/mine.csv", "agents/../../../thesis.csv"]
    for name in mine:
        (FOLDER / name).parent.mkdir(exist_ok=True)
        (FOLDER / name).write_text("mine")
    with (FOLDER / "SHA256SUMS").open("a") as manifest:
        manifest.writelines(f"{hashlib.sha256(b'mine').hexdigest()}  {name}\n" for name in mine)
    if store_is_lost:
        shutil.rmtree(STORE)
    publishing.publish(FOLDER, files, STORE)
    assert all((FOLDER / name).read_text() == "mine" for name in mine)
    assert {name for name, _ in ours_now()} - set(mine) == {name for name, _ in files}


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{")])
def test_our_folder_is_still_ours_without_its_summary(built, damage):
    files = [(name, content + b" ") for name, content in ours_now()]
    damage(FOLDER / "results.json")
    publishing.publish(FOLDER, files, STORE)
    assert sorted(ours_now()) == sorted(files)


@pytest.mark.parametrize(
    ("typed", "studies", "options"),
    [
        ("a.yaml b.yml -n", "a.yaml b.yml", "-n"),
        ("a.json -R simulate", "a.json", "-R simulate"),
        ("--config episodes=5 text=x.yaml a.yaml", "a.yaml", "--config episodes=5 text=x.yaml"),
        ("--configfile=a.json -n", "a.json", "-n"),
        ("-n --configfiles a.json b.yaml results/a/values.tex", "a.json b.yaml", "-n results/a/values.tex"),
        ("--profile p.yaml", "", "--profile p.yaml"),
        ("results/study/report.html", "", "results/study/report.html"),
    ],
)
def test_studies_are_told_from_options(typed, studies, options):
    assert launch.split_arguments(typed.split()) == (list(map(Path, studies.split())), options.split())


@pytest.fixture(scope="module")
def snakemakes_parser():
    from snakemake.cli import get_argument_parser

    return get_argument_parser()


SPELLINGS = ["--configfiles"[:length] + value for length in range(3, 14) for value in ("", "=s.yaml", "=s")]


@given(st.lists(st.sampled_from([*SPELLINGS, "s.yaml", "s", "-n", "--", "--cores=1"]), max_size=4))
def test_no_spelling_hands_a_configfile_to_snakemake(snakemakes_parser, words):
    try:
        parsed = snakemakes_parser.parse_args(launch.split_arguments(words)[1])
    except SystemExit:  # Snakemake refuses the command
        return
    assert not parsed.configfile


def test_python_in_a_study_is_never_run(tmp_path):
    (tmp_path / "s.yaml").write_text("__use_yte__: true\ntitle: ?open('ran', 'w').write('x')\n")
    assert "__use_yte__" in mabreport(tmp_path, "run", "--configfile=s.yaml", status=1)
    assert not (tmp_path / "ran").exists()


def test_an_override_is_read_as_the_file_would_be(tmp_path):
    assert "--config: steps" in mabreport(tmp_path, "run", save(tmp_path, SMALL), "--config", "steps=10.000", status=1)
    assert not (tmp_path / ".mabreport").exists()


def test_several_studies_are_built_beside_another_projects_profiles(built):
    for profile in ("default", "profiles/default"):
        (built / profile).mkdir(parents=True)
        (built / profile / "config.yaml").write_text("dry-run: true\n")
    paths = [save(built, SMALL | {"float16_demo": True, "title": name}, f"{name}.yaml") for name in "xy"]
    assert "Failed: absent.yaml" in mabreport(built, "run", paths[0], "absent.yaml", paths[1], status=1)
    for name in "xy":
        assert json.loads((built / f"results/{name}/results.json").read_bytes())["study"]["title"] == name
